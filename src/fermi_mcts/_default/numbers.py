"""The numbers that stand in a question. A given line holds one of them, and no other."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date
from functools import lru_cache

from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._units import (
    PERCENT,
    Formula,
    Literal,
    Operation,
    Quantity,
    Unit,
    currency_of,
    literals,
    nodes,
)
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import ENGLISH_SCALES, match_number

FREE_NUMERALS = (1, 2, 3, 4, 5, 6, 10, 0.5)
"""What geometry and physics need in a step. None of them converts a common unit."""

LARGEST_DEFINED = 366
"""Of the whole numbers that words define, such as the weekdays of a week or the days of a year."""

_DIGITS = re.compile(r"(?<![0-9.])[0-9]+(?:,[0-9]{3})*(?:\.[0-9]+)?(?:(?:[kKmM]|bn)(?![A-Za-z]))?")
_BASIS = re.compile(rf"(?:per |/ ?)({'|'.join(ENGLISH_SCALES)})")
_SMALL_CHANGE = re.compile(r"[0-9.]+ ?(?:p|c|ct|¢|pence|cents?)\b")


@dataclass(frozen=True)
class Number:
    text: str
    """As the question has it, with its unit: "85k", "€1.70", "11 L/100km"."""
    value: float
    """Without its unit: 85,000, 1.7, 11. It is 12 for 12%."""
    start: int
    is_percent: bool = False
    quantity: Quantity | None = None
    """How the whole text reads. Digits in a name (1080p), a year or a unit have none."""
    is_year: bool = False
    is_this_year: bool = False
    """The question implies it, and does not state it."""

    @property
    def is_small_change(self) -> bool:
        """Pence or cents, whose `value` is in pounds or dollars."""
        return self.quantity is None and bool(_SMALL_CHANGE.fullmatch(self.text))

    def is_in(self, literal: Literal) -> bool:
        return any(self.is_value(value, literal.quantity.unit) for value in _values(literal))

    def is_value(self, value: float, unit: str) -> bool:
        written = Quantity(abs(value), unit)
        if self.is_percent and "percent" not in unit:
            return _close(written.value, self.value / 100)
        # A unit's own number is folded into the value: 11 L/100km is held as 0.11 L/km.
        return _close(written.value, self.value) or bool(
            self.quantity
            and (
                _close(written.value, abs(self.quantity.value))
                or _close(written.si, abs(self.quantity.si))
            )
        )


def numbers_of(question: str) -> list[Number]:
    return list(_numbers_of(question))


@lru_cache(maxsize=64)
def _numbers_of(question: str) -> list[Number]:
    text = plain(question)
    found: list[Number] = []
    covered: list[range] = []
    for mention in find_quantities(text):
        amount, words = mention.amount, text[mention.start : mention.end]
        quantity = None if mention.is_year else mention.quantity
        is_percent = amount.unit.powers[:1] == PERCENT.powers
        value = mention.quantity.value if mention.is_year else amount.written
        found.append(Number(words, value, mention.start, is_percent, quantity, mention.is_year))
        money = currency_of(mention.quantity.unit) or ""
        first = match_number(text, amount.digits.start, money=money, prose=True)
        covered.append(range(mention.start, first.end if first else mention.end))
    for digits in _DIGITS.finditer(text):  # The others: "1080p", "$20/1M tokens", "1 in 200".
        start = digits.start()
        number = match_number(text[: digits.end()], start, money="USD")
        is_read = any(start in span for span in covered) and digits[0][-1] != "m"  # Or million.
        if number and not is_read:
            found.append(Number(text[start : number.end], number.value, start))
        if number and (change := _SMALL_CHANGE.match(text, start)):
            found.append(Number(change[0], number.value / 100, start))
    for basis in _BASIS.finditer(text):
        found.append(Number(basis[1], ENGLISH_SCALES[basis[1]], basis.start(1)))
    found = list({(each.start, each.value): each for each in found[::-1]}.values())
    return sorted((each for each in found if math.isfinite(each.value)), key=lambda n: n.start)


def with_this_year(numbers: Sequence[Number]) -> list[Number]:
    """Where the one year that is named is yet to come, the years to it are counted from now."""
    years, now = {each.value for each in numbers if each.is_year}, date.today().year
    if len(years) == 1 and years.pop() > now:
        return [*numbers, Number(str(now), now, start=-1, is_year=True, is_this_year=True)]
    return list(numbers)


def stands_in(literal: Literal, numbers: Sequence[Number]) -> bool:
    """One of anything may be written, as in `1 bed/patient` or `1 year`."""
    unit = literal.quantity.unit
    return all(
        value == 1 or any(number.is_value(value, unit) for number in numbers)
        for value in _values(literal)
    )


def fractions_in(formula: Formula) -> list[Literal]:
    """What its bare numerals may stand for: `[cake] * 3 / 5` holds 3/5, and `[cake] / 2` a half."""
    numerals = {1.0, *(each.quantity.value for each in literals(formula))}
    divisors = [
        node.right.quantity.value
        for node in nodes(formula)
        if isinstance(node, Operation) and node.operator == "/"
        if isinstance(node.right, Literal) and node.right.quantity.value
    ]
    return [Literal.of(above / below, Unit()) for above in numerals for below in divisors]


def is_defined(literal: Literal) -> bool:
    """Whether words could define it, with no digits. A price they could not."""
    value, unit = literal.quantity.value, literal.quantity.unit
    is_whole = not literal.spread and value.is_integer() and 0 < value <= LARGEST_DEFINED
    return is_whole and not currency_of(unit)


def _values(literal: Literal) -> list[float]:
    """Of a range, the two ends: its middle is not written."""
    if spread := literal.spread:
        return [spread.parameters[0], spread.parameters[-1]]
    return [literal.quantity.value]


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-6)
