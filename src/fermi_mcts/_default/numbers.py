"""The numbers that stand in a question. A given line holds one of them, and no other."""

import math
import re
from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date

from fermi_mcts._language import find_quantities
from fermi_mcts._units import Literal, Quantity
from fermi_mcts._units.characters import plain
from fermi_mcts._units.numerals import match_number

FREE_NUMERALS = (1, 2, 3, 4, 5, 6, 10, 0.5)
"""What geometry and physics need in a step. None of them converts a common unit."""

_SUFFIXES = {"k": 1e3, "K": 1e3, "M": 1e6, "m": 1e6, "bn": 1e9}
_BASES = {"hundred": 1e2, "thousand": 1e3, "million": 1e6, "billion": 1e9}
_DIGITS = re.compile(
    rf"(?<![0-9.])([0-9]+(?:,[0-9]{{3}})*(?:\.[0-9]+)?)(?:({'|'.join(_SUFFIXES)})(?![A-Za-z]))?"
)
_BASIS = re.compile(rf"(?:per |/ ?)({'|'.join(_BASES)})")
_SMALL_CHANGE = re.compile(r"[0-9.]+ ?(?:p|c|ct|¢|pence|cents?)\b")
_MULTIPLES = {"doubl|twice": 2, "tripl|trebl|thrice": 3, "quadrupl": 4}
_PARTS = {"hal[fv]|半": 2, "third": 3, "quarter": 4}
_TIMES = re.compile(r"([0-9.]+) ?(?:x\b|×|times|-?fold|倍)|(?:\bx|×|times|factor of) ?([0-9.]+)")
_PERCENT = re.compile(r" ?(?:%|percent|per cent|pct|パーセント)")
_PERCENT_LATER = re.compile(rf"[^0-9]{{1,6}}[0-9.]+{_PERCENT.pattern}")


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
    is_this_year: bool = False
    """The question implies it, and does not state it."""

    @property
    def is_year(self) -> bool:
        return bool(re.fullmatch(r"19[0-9]{2}|20[0-9][1-9]|20[1-9]0", self.text))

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
    text = plain(question)
    found: list[Number] = []
    covered: list[range] = []
    for mention in find_quantities(text):
        words = text[mention.start : mention.end]
        quantity = None if mention.is_year else mention.quantity
        value, end = _leading_number(text, mention.start, mention.end) or (None, mention.start)
        whole = abs(mention.quantity.value)
        is_percent = bool(_PERCENT.match(text, end))
        if value is None:
            value = whole
        elif not is_percent and not text[end : mention.end].strip():
            # The low end of a range takes its scale or its sign from the high: "2-8 million".
            is_percent = value > whole and bool(_PERCENT_LATER.match(text, end))
            value = max(value, whole)
        found.append(Number(words, value, mention.start, is_percent, quantity))
        covered.append(range(mention.start, end))
    for digits in _DIGITS.finditer(text):
        start, value = digits.start(), float(digits[1].replace(",", ""))
        is_read = any(start in span for span in covered)
        if digits[2] or not is_read or text.startswith("/", digits.end()):  # "$20/1M tokens"
            found.append(Number(digits[0], value * _SUFFIXES.get(digits[2], 1), start))
        if change := _SMALL_CHANGE.match(text, start):
            found.append(Number(change[0], value / 100, start))
    found += [Number(each[1], _BASES[each[1]], each.start(1)) for each in _BASIS.finditer(text)]
    found = list({(each.start, each.value): each for each in found[::-1]}.values())
    return sorted((each for each in found if math.isfinite(each.value)), key=lambda n: n.start)


def with_this_year(numbers: Sequence[Number]) -> list[Number]:
    """Where the one year that is named is yet to come, the years to it are counted from now."""
    years, now = {each.value for each in numbers if each.is_year}, date.today().year
    if len(years) == 1 and years.pop() > now:
        return [*numbers, Number(str(now), now, start=-1, is_this_year=True)]
    return list(numbers)


def scalings_in(text: str) -> list[str]:
    """How a follow-up may scale a line, for "double", "3x" or "by a third".

    A multiple may divide, as "twice as fast" does a time.
    """

    def named(words: dict[str, int]) -> list[str]:
        return [str(n) for stems, n in words.items() if re.search(stems, text, re.IGNORECASE)]

    multiples = named(_MULTIPLES) + ["".join(each) for each in _TIMES.findall(plain(text))]
    ways = [f" {sign} {n}" for n in multiples for sign in "*/"]
    if re.search(r"\b(?:by|more|less|fewer|off|up|down|extra)\b", text, re.IGNORECASE):
        return ways + [f" * (1 {sign} 1 / {n})" for n in named(_PARTS) for sign in "+-"]
    return ways + [f" / {n}" for n in named(_PARTS)]


def stands_in(literal: Literal, numbers: Sequence[Number]) -> bool:
    """One of anything may be written, as in `1 bed/patient` or `1 year`."""
    unit = literal.quantity.unit
    return all(
        value == 1 or any(number.is_value(value, unit) for number in numbers)
        for value in _values(literal)
    )


def _leading_number(text: str, start: int, end: int) -> tuple[float, int] | None:
    for position in range(start, end):
        if number := match_number(text, position, money=position > start):
            return number.value, number.end
    return None


def _values(literal: Literal) -> list[float]:
    """Of a range, the two ends: its middle is not written."""
    if spread := literal.spread:
        return [spread.parameters[0], spread.parameters[-1]]
    return [literal.quantity.value]


def _close(a: float, b: float) -> bool:
    return math.isclose(a, b, rel_tol=1e-6)
