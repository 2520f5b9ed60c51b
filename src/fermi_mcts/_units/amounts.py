"""What an `amount` of the grammar means, and the range or the margin that amounts make."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fermi_mcts._errors import InputError
from fermi_mcts._units.dimensions import COUNT, LENGTH, TIME
from fermi_mcts._units.errors import FormulaError, quoted
from fermi_mcts._units.formula import Literal
from fermi_mcts._units.lexer import Clock, Token
from fermi_mcts._units.lexicon import PERIODS, Place
from fermi_mcts._units.numerals import times
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.spreads import Z_95, Spread
from fermi_mcts._units.syntax import branches, leaves, scan, tokens_of
from fermi_mcts._units.things import listed_thing
from fermi_mcts._units.units import PERCENT, Quantity, currency_of, measure, physical, unit_of

if TYPE_CHECKING:
    from lark import Tree

_METRE, _MINUTE, _HOUR = map(Unit.of, ("m", "minute", "hour"))
_BITS_A_SECOND = Unit.of("bit") / Unit.of("s")
_FEWEST_BITS = 1000
"""Below this, "bps" are basis points: no link is that slow."""
_FEWEST_PESOS = 20
_UNSAID = {Unit.of("ft"): Unit.of("inch"), _HOUR: _MINUTE, _MINUTE: Unit.of("s")}
_UNSAID |= {Unit.of("stone"): Unit.of("lb")}
"""The unit of the second number in 5'10 and in 1hr 15."""


@dataclass(frozen=True)
class Amount:
    value: float
    unit: Unit
    digits: range = range(0)
    """Where its first number stands, with its scale."""
    end: int = 0
    scale: float = 1.0
    """Of a closing word such as "million", which the ends of a range may share."""
    added: float = 0.0
    """The part of the value that follows its first number, as the inches of 5 ft 10 in do."""

    @property
    def written(self) -> float:
        return abs(self.value) if not self.added else round(abs(self.value) - self.added, 9)

    def to(self, unit: Unit) -> float:
        if self.unit.powers == unit.powers:
            return self.value
        return Quantity(self.value, physical(self.unit)).to(physical(unit)).value


def amount_of(tree: Tree[Token], place: Place) -> Amount:
    tokens, (first, *others) = leaves(tree), branches(tree)
    amount = _part(first, place, is_money="CURRENCY" in tokens)
    for other in others:
        amount = _with_smaller_part(amount, _part(other, place), tree, place)
    value, unit = amount.value, amount.unit
    half = 0.5 * ("HALF" in tokens)
    if currency := tokens.get("CURRENCY"):
        if currency.text.startswith("COP") and value < _FEWEST_PESOS:
            raise FormulaError("COP could be pesos, or a coefficient of performance.")
        unit = _in_currency(currency, unit)
        value = -value if currency.text.endswith("-") else value
    if rate := tokens.get("RATE"):
        period = next((PERIODS[each] for each in rate.text if each in PERIODS), None)
        unit /= Unit.of(period) if period else _counted(rate.text[1], place)
    end = tokens_of(tree)[-1].end
    return replace(amount, value=value + half, unit=unit, end=end, added=amount.added + half)


def scan_amount(text: str, start: int) -> Amount | None:
    """The longest amount at a position in running text."""
    for tree in scan(text, start, "amount"):
        try:
            amount = amount_of(tree, "prose")
            measure(physical(amount.unit))
        except InputError:
            continue
        return amount
    return None


def as_change(unit: Unit) -> Unit:
    """The unit of a difference on the same scale: a rise of 10 °C is 10 K, and not 283."""
    return Unit.of(f"delta_{physical(unit)}") if measure(physical(unit)).offset else unit


def finite(amount: float | Spread, unit: Unit) -> Literal:
    literal = Literal.of(amount, unit)
    numbers = (literal.quantity.si, *(literal.spread.parameters if literal.spread else ()))
    if not all(map(math.isfinite, numbers)):
        raise FormulaError("A number is too large.")
    return literal


def _counted(counter: str, place: Place) -> Unit:
    return Unit() if place == "prose" else Unit.counting(listed_thing(counter) or counter)


def _part(tree: Tree[Token], place: Place, *, is_money: bool = False) -> Amount:
    number, *words = tokens_of(tree)
    unit = next((unit_of(each, place) for each in branches(tree)), Unit())
    digits, end = range(number.start, number.end), (words or [number])[-1].end
    if isinstance(number.meaning, Clock):
        return Amount(number.meaning.value, _of_clock(number, unit), digits, end)
    value, _, scale = number.meaning
    if words and words[0].text == "bps" and value < _FEWEST_BITS:
        unit = unit / _BITS_A_SECOND * Unit.of("basis_point")
    match [each.text for each in words[:2]]:
        case ["m", noun] if place != "prose" and words[1].type == "WORD" and not is_money:
            if words[1].meaning.kind == "thing" and noun.endswith(("s", "people")):
                written = quoted(f"{number.text} m {noun}")
                raise FormulaError(f"In {written}, write 'million', or 'm of' for metres.")
    return Amount(value, unit, digits, end, scale)


def _of_clock(clock: Token, unit: Unit) -> Unit:
    """The unit of a time with colons: hours for 1:30 h and 1:30:00, minutes for 4:30 min/km."""
    head = Unit(unit.numerator.powers)
    if head == _HOUR or (head == _MINUTE and clock.meaning.fields == 2):
        return unit
    if clock.meaning.fields == 3 and not head:
        return _HOUR * unit
    first, second = clock.text.split(":")[:2]
    raise FormulaError(
        f"Write '{first}:{second} h' for hours and minutes, '{first}:{second} min' for minutes and "
        f"seconds, or '{first}/{second}' for a ratio."
    )


def _with_smaller_part(whole: Amount, part: Amount, tree: Tree[Token], place: Place) -> Amount:
    """One amount of "5 ft 10 in", "2h 45m" and "11 stone 4 lb"."""
    head, unit = Unit(part.unit.powers[:1]), whole.unit
    rest = part.unit / head
    if unit == Unit.counting("stone"):
        unit = Unit.of("stone")
    elif head == _METRE and unit.dimension == TIME:
        head = _MINUTE
    elif unit == _METRE and head == Unit.of("s"):
        unit = _MINUTE
    elif not part.unit and (part.digits.start == whole.end or place != "prose"):
        head = _UNSAID.get(unit, head)
    is_alike = head != unit and head.dimension == unit.dimension != COUNT
    if is_alike and not measure(physical(head)).offset:
        change = Amount(part.value, head).to(unit)
        if 0 <= change < 1:
            value, added = whole.value + change, whole.added + change
            return replace(whole, value=value, unit=unit * rest, end=part.end, added=added)
    written = " ".join(filter(None, (each.text for each in tokens_of(tree))))
    raise FormulaError(f"In {quoted(written)}, the numbers need an operator between them.")


def _in_currency(sign: Token, unit: Unit) -> Unit:
    """The unit after a currency's sign. In "$20 CAD", the code says which dollar."""
    currency: Unit = sign.meaning
    named = currency_of(physical(unit))
    if named and (Unit.of(named) == currency or sign.text[0] in "$¥"):
        return unit
    if named or any(power > 0 for _, power in unit.powers):
        raise FormulaError(f"An amount in {sign.text.strip()} cannot also be in {physical(unit)}.")
    # "$5 tickets" are no product of dollars and tickets.
    return currency * Unit(unit.powers, tuple(each for each in unit.things if each[1] < 0))


def with_shared_unit(low: Amount, high: Amount) -> tuple[Amount, Amount]:
    """The ends of a range, with a scale or a unit that was written once lent to the other."""
    if low.unit == _METRE and high.scale >= 1e6 and high.unit.dimension != LENGTH:  # "2m to 8m"
        low = replace(low, value=times(low.value, 1e6), unit=Unit(), scale=1e6)
    # "2-8 million" starts at 2 million. "500 to 2 million" and "2 kg to 8 million kg" do not.
    is_open = low.end == low.digits.stop or low.unit == PERCENT
    if is_open and low.scale == 1 and abs(low.value) * high.scale < abs(high.value):
        low = replace(low, value=times(low.value, high.scale))
    above, below = low.unit.numerator, low.unit.denominator
    high_above, high_below = high.unit.numerator, high.unit.denominator
    if not high_above or (high_above == above and not high_below):  # "$20 to 30 a month"
        high = replace(high, unit=above / (high_below or below))
    if not low.unit or low.unit.dimension != high.unit.dimension or above == high_above:
        low = replace(low, unit=(above or high_above) / (below or high_below))
    return low, high


def in_one_unit(ends: list[Amount]) -> tuple[list[float], Unit]:
    """The values of a range's ends, in the unit of the last."""
    last = with_shared_unit(ends[0], ends[-1])[1]
    ends = [*(with_shared_unit(each, last)[0] for each in ends[:-1]), last]
    unit = Unit(last.unit.powers, last.unit.things or ends[0].unit.things)
    for end in ends:
        if end.unit.dimension != unit.dimension:
            kinds = (each.dimension.describe() for each in (end.unit, unit))
            raise FormulaError("A range cannot run from {} to {}.".format(*kinds))
        if not set(end.unit.things) <= set(unit.things):
            raise FormulaError("The ends of a range count different things.")
    return [end.to(unit) for end in ends], unit


def range_of(ends: list[Amount]) -> Literal:
    values, unit = in_one_unit(ends)
    low, high = sorted((values[0], values[-1]))
    if low == high:
        return finite(low, unit)
    even = bool(measure(physical(unit)).offset)
    if low == 0 and not even:
        raise FormulaError(
            "A range needs a positive low end, such as 1 rather than 0. "
            f"If every value from zero up is as likely, write uniform(0, {high:g})."
        )
    middle = values[1] if len(values) == 3 else None
    return finite(Spread.between(low, high, middle, even=even), unit)


def with_margin(middle: Amount, margin: Amount) -> Literal:
    """The range of `middle ± margin`. A percentage is relative, but points beside a share."""
    value, unit = middle.value, middle.unit
    is_percent = margin.unit.powers[:1] == PERCENT.powers
    if is_percent and unit.powers[:1] != PERCENT.powers:
        reach, unit = abs(value * margin.value / 100), unit * margin.unit / PERCENT
    elif measure(physical(unit)).offset and margin.unit:
        reach = measure(physical(margin.unit)).scale / measure(physical(unit)).scale * margin.value
        in_one_unit([middle, margin])
    elif unit.powers and margin.unit.dimension == unit.dimension and margin.unit.powers:
        reach = margin.to(unit)
    else:
        if middle.scale == 1 and abs(value) * margin.scale <= 100 * abs(margin.value):
            value *= margin.scale  # "5 ± 1 million"
        if margin.scale == 1 and abs(margin.value) * middle.scale <= abs(value):
            margin = replace(margin, value=margin.value * middle.scale)  # "5 million ± 1"
        (value, reach), unit = in_one_unit([replace(middle, value=value, scale=0), margin])
    low, high = (float(f"{value + sign * abs(reach):.15g}") for sign in (-1, 1))
    if low == high:
        return finite(value, unit)
    even = bool(measure(physical(unit)).offset)
    if low == 0 and not even:  # The same distribution, which cannot be written from zero.
        return finite(Spread.named("normal", (value, abs(reach) / Z_95)), unit)
    return finite(Spread.between(min(low, value), max(high, value), value, even=even), unit)
