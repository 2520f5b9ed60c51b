"""The grammar of one typed amount: "$4/1M tokens", "2 to 8 million people", "50 ± 10%"."""

import math
import re
from dataclasses import dataclass, replace

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT
from fermi_mcts._units.compound_unit import Unit
from fermi_mcts._units.dimensions import COUNT
from fermi_mcts._units.errors import FormulaError, quoted
from fermi_mcts._units.formula import Literal
from fermi_mcts._units.japanese import kilo, match_rate_before
from fermi_mcts._units.numerals import match_scaled
from fermi_mcts._units.quantity import Quantity
from fermi_mcts._units.scales import Number, shifted
from fermi_mcts._units.spreads import Spread
from fermi_mcts._units.trades import AMBIGUOUS
from fermi_mcts._units.unit_phrases import Place, match_phrase
from fermi_mcts._units.units import currency_of, measure, physical, read_unit
from fermi_mcts._units.vocabulary import CURRENCIES, CURRENCY_SIGN

PERCENT = Unit.of("percent")

_OPENING = re.compile(
    r" *(?i:(?:about|approx(?:imately|\.)?|around|roughly|circa|ca\.|c\.) ?|[~≈約] ?)?"
    r"(?:(?P<change>(?i:an? )?(?i:rise|change|difference|increase|drop) of |Δ ?))?"
    r"(?P<sign>[-–+]|(?i:minus) |マイナス)?"
    rf"(?:(?P<currency>{CURRENCY_SIGN}|(?:{'|'.join(sorted(CURRENCIES))})\b|Rs\.?)"
    r" ?(?P<late_sign>-)?)?"
)
_TEN_TO = (
    rf"10(?:(?:\^|\*\*)(?:([+-]?[0-9]{{1,4}})(?![0-9.^*])|\(([+-]?[0-9]{{1,4}})\))|({SUPERSCRIPT}))"
)
_POWER_OF_TEN = re.compile(_TEN_TO)
_TIMES_TEN = re.compile(rf" ?[x×] ?{_TEN_TO}")
_FRACTION = re.compile(r"([1-9])/([2348])(?= [A-Za-z])")
_OUT_OF = re.compile(r"[ -](?:in|out of)(?: every)?[ -]|分の")
_TENTHS = re.compile(r"割(?:([0-9])分)?")
_LITTLE_M = re.compile(
    rf"m(?= ?[{MONEY_SIGNS}]| (?!(?:to|x|per|an?|each|every|of|times|plus|minus)\b)[A-Za-z])"
)
_DEGREES = re.compile(r" ?(?:° |deg(?:rees?)? )?([CF])(?=$| ?[-–+*/)]| to )")
_FEET_AND_INCHES = re.compile(r"([0-9]{1,2})' ?([0-9]{1,2})(?:\"|''|”)")
_BETWEEN = re.compile(r" *(?i:between|from) ")
_TO = re.compile(r" ?(?:to(?![A-Za-z])|–|—|~|から|\.\.) ?")
_AND = re.compile(r" and ")
_HYPHEN = re.compile(r" ?- ?")
_MARGIN = re.compile(r" ?(?:±|\+/?-|plus or minus) ?")
_SMALL_CHANGE = re.compile(r",? ?(?:and )?(?=[0-9])")
_ROUGHLY = re.compile(r"-?ish\b| or so\b|くらい|ぐらい|程度")
_NEXT_WORD = re.compile(r" ?([A-Za-z]+)")
_FEWEST_BITS = 1000
"""Below this, "bps" are basis points: no link is that slow."""


@dataclass(frozen=True)
class Amount:
    value: float
    unit: Unit
    end: int
    scale: float = 1.0
    """Of a closing word such as "million", which the ends of a range may share."""


def match_literal(text: str, start: int, place: Place) -> tuple[Literal, int] | None:
    """An amount, a range or a margin, and where it ends."""
    between = _BETWEEN.match(text, start)
    if not (first := match_amount(text, between.end() if between else start, place)):
        return None
    if margin := _MARGIN.match(text, first.end):
        return _with_margin(first, _required(text, margin, place))
    ends = [first]
    joint = (_AND.match(text, first.end) if between else None) or _TO.match(text, first.end)
    while joint and len(ends) < 3:
        ends.append(_required(text, joint, place))
        joint = _TO.match(text, ends[-1].end)
    if len(ends) == 1 and place == "value":
        ends += _after_hyphen(text, start, first)
    if len(ends) == 1:
        return None if between else (finite(first.value, first.unit), first.end)
    return _range(ends), ends[-1].end


def finite(amount: float | Spread, unit: Unit) -> Literal:
    literal = Literal.of(amount, unit)
    numbers = (literal.quantity.si, *(literal.spread.parameters if literal.spread else ()))
    if not all(map(math.isfinite, numbers)):
        raise FormulaError("A number is too large.")
    return literal


def match_amount(text: str, start: int, place: Place) -> Amount | None:
    rate, start = match_rate_before(text, start)
    opening = _OPENING.match(text, start)
    assert opening is not None, "all of its parts are optional"
    if height := _FEET_AND_INCHES.match(text, opening.end()):
        return Amount(12.0 * int(height[1]) + int(height[2]), Unit.of("inch"), height.end())
    if not (number := _number(text, opening.end(), place, money=bool(opening["currency"]))):
        return None
    if place == "value":
        _refuse_if_ambiguous(text, opening["currency"], number)
    amount = _with_small_change(text, _with_unit(text, number, place), place)
    unit = amount.unit * Unit(rate)
    if opening["currency"]:
        unit = _in_currency(opening["currency"], unit)
    if opening["change"]:
        unit = as_change(unit)
    is_negative = opening["late_sign"] or opening["sign"] not in (None, "+")
    roughly = _ROUGHLY.match(text, amount.end)
    end = roughly.end() if roughly else amount.end
    return Amount(-amount.value if is_negative else amount.value, unit, end, amount.scale)


def as_change(unit: Unit) -> Unit:
    """A rise of 10 °C is 10 K, and not 283."""
    return Unit.of(f"delta_{physical(unit)}") if measure(physical(unit)).offset else unit


def _refuse_if_ambiguous(text: str, currency: str | None, number: Number) -> None:
    word = _NEXT_WORD.match(text, number.end)
    for spelling in (currency, word and word[1]):
        # No sum in pesos is as small as a heat pump's coefficient.
        if spelling in AMBIGUOUS and not (spelling == "COP" and abs(number.value) >= 20):
            raise FormulaError(f"{spelling!r} could be {AMBIGUOUS[spelling]}. Spell it out.")


def _number(text: str, start: int, place: Place, *, money: bool) -> Number | None:
    if power := _POWER_OF_TEN.match(text, start):
        return Number(_times_ten(1.0, power), power.end())
    if place == "value" and not money and (fraction := _FRACTION.match(text, start)):
        is_divisor = text[:start].rstrip().endswith(("/", "^"))
        if int(fraction[1]) < int(fraction[2]) and not is_divisor:  # "1/2 hour"
            return Number(int(fraction[1]) / int(fraction[2]), fraction.end())
    if text[start : start + 1] in ("k", "M") or not (
        number := match_scaled(text, start, money=money)
    ):
        return None
    if place == "value" and (power := _TIMES_TEN.match(text, number.end)):
        return Number(_times_ten(number.value, power), power.end(), _times_ten(1.0, power))
    if tenths := _TENTHS.match(text, number.end):
        return Number((10 * number.value + int(tenths[1] or 0)) / 100, tenths.end(), 0.1)
    if (joint := _OUT_OF.match(text, number.end)) and (other := match_scaled(text, joint.end())):
        part, whole = (other, number) if joint[0] == "分の" else (number, other)
        is_year = part.value != 1 and re.fullmatch(r"(?:19|20)\d\d", text[joint.end() : other.end])
        is_measure = match_phrase(text, other.end, place).unit.powers
        if 0 <= part.value <= whole.value > 0 and not (is_year or is_measure):
            return Number(part.value / whole.value, other.end)
    return number


def _times_ten(mantissa: float, power: re.Match[str]) -> float:
    return shifted(mantissa, int(next(filter(None, power.groups())).translate(FROM_SUPERSCRIPT)))


def _with_unit(text: str, number: Number, place: Place) -> Amount:
    value, end, scale = number
    if (degrees := _DEGREES.match(text, end)) and (place == "value" or len(degrees[0]) > 2):
        return Amount(value, Unit.of(f"deg{degrees[1]}"), degrees.end())
    if text.startswith("キロ", end) and not text[end + 2 : end + 3].isalpha():
        return Amount(value, Unit(kilo(text)), end + 2, scale)
    little_m = _LITTLE_M.match(text, end + text.startswith(" ", end))
    if little_m and (rest := match_phrase(text, little_m.end(), place)).unit:
        word = text[little_m.end() :].split()[0].partition("/")[0]
        is_money = currency_of(physical(rest.unit))
        is_plural = word.endswith("s") or word in ("people", "children", "staff", "DAU", "MAU")
        if is_money or (is_plural and len(word) > 2 and little_m.start() == end):
            return Amount(shifted(value, 6), rest.unit, rest.end, 1e6)  # "40m users"
        if rest.unit.things:
            raise FormulaError(
                f"In {quoted(text[: rest.end].strip())}, write 'million', or 'm of' for metres."
            )
    unit, unit_end = match_phrase(text, end, place)
    if place == "value" and abs(value) < _FEWEST_BITS and text[end:unit_end].strip()[:3] == "bps":
        unit = unit / read_unit("bit/s") * Unit.of("basis_point")
    return Amount(value, unit, unit_end, scale)


def _with_small_change(text: str, whole: Amount, place: Place) -> Amount:
    """One amount of "5 ft 10 in" and of "2 hours 30 minutes"."""
    while len(whole.unit.powers) == 1 and whole.unit.dimension != COUNT:
        joint = _SMALL_CHANGE.match(text, whole.end)
        if not joint or not (number := match_scaled(text, joint.end())):
            break
        part = _with_unit(text, number, place)
        head = Unit(part.unit.powers[:1])
        if head.dimension != whole.unit.dimension or measure(physical(head)).offset:
            break
        change = Quantity(part.value, physical(head)).to(physical(whole.unit)).value
        if not (head != whole.unit and 0 <= change < 1):
            break
        whole = Amount(whole.value + change, whole.unit * part.unit / head, part.end)
    return whole


def _in_currency(sign: str, unit: Unit) -> Unit:
    """In "$20 CAD", the code says which dollar."""
    currency = read_unit(sign.rstrip("."))
    named = currency_of(physical(unit))
    if named and (Unit.of(named) == currency or sign in ("$", "¥")):
        return unit
    if named or any(power > 0 for _, power in unit.powers):
        raise FormulaError(f"An amount in {sign} cannot also be in {physical(unit)}.")
    # "$5 tickets" are no product of dollars and tickets.
    return currency * Unit(unit.powers, tuple(each for each in unit.things if each[1] < 0))


def _required(text: str, joint: re.Match[str], place: Place) -> Amount:
    if amount := match_amount(text, joint.end(), place):
        return amount
    raise FormulaError(f"A number must follow {joint[0].strip()!r}.")


def _after_hyphen(text: str, start: int, low: Amount) -> list[Amount]:
    """The high end of "2-8 million". Where the hyphen could be either, the value is refused."""
    hyphen = _HYPHEN.match(text, low.end)
    if not hyphen or not (high := match_amount(text, hyphen.end(), "value")):
        return []
    try:
        (first, last), _ = _in_one_unit([low, high])
    except FormulaError:
        return []
    is_whole, is_tight = not (text[:start] + text[high.end :]).strip(), hyphen[0] == "-"
    is_remainder = (low.value, low.unit, high.unit) == (1, Unit(), PERCENT) and not is_tight
    if is_whole and first < last and not is_remainder:
        return [high]
    if is_tight and (is_whole or first < last):
        raise FormulaError(
            f"In {quoted(text[start : high.end].strip())}, write 'to' for a range, "
            "or put spaces around a minus."
        )
    return []


def _in_one_unit(ends: list[Amount]) -> tuple[list[float], Unit]:
    """Lend a scale and a unit that were written once to the other ends of a range."""
    first, last = ends[0], ends[-1]
    unit = last.unit
    if (all(power < 0 for _, power in unit.powers) and not unit.things) or currency_of(
        physical(first.unit)
    ):
        lent = tuple(each for each in first.unit.powers if each[1] > 0)
        if not any(power > 0 for _, power in unit.powers):  # "$20 to 30 a month"
            unit = Unit(lent) * unit if unit else first.unit
    values = []
    for end in ends:
        if end.unit == Unit.of("m") and last.scale >= 1e6 and unit.dimension != end.unit.dimension:
            end = replace(end, value=shifted(end.value, 6), unit=Unit(), scale=1e6)
        value, above = end.value, Unit(tuple(each for each in unit.powers if each[1] > 0))
        # "2-8 million" starts at 2 million, and "500 to 2 million" at 500.
        if end.scale == 1 and abs(value) * last.scale <= abs(last.value):
            value = float(f"{value * last.scale:.15g}")
        if end.unit.powers and end.unit.powers != unit.powers and end is not last:
            target = unit if end.unit.dimension == unit.dimension else above
            if end.unit.dimension != target.dimension:
                kinds = (each.dimension.describe() for each in (end.unit, unit))
                raise FormulaError("A range cannot run from {} to {}.".format(*kinds))
            value = Quantity(value, physical(end.unit)).to(physical(target)).value
        if end.unit.things and unit.things and not set(end.unit.things) <= set(unit.things):
            raise FormulaError("The ends of a range count different things.")
        values.append(value)
    return values, Unit(unit.powers, unit.things or first.unit.things)


def _range(ends: list[Amount]) -> Literal:
    values, unit = _in_one_unit(ends)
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


def _with_margin(middle: Amount, margin: Amount) -> tuple[Literal, int]:
    """Beside a share, a margin in percent is in points: 1% ± 3%. Elsewhere it is relative."""
    value, unit = middle.value, middle.unit
    is_percent = margin.unit.powers[:1] == PERCENT.powers
    if is_percent and unit.powers[:1] != PERCENT.powers:
        reach, unit = abs(value * margin.value / 100), unit * margin.unit / PERCENT
    elif measure(physical(unit)).offset and margin.unit:
        reach = measure(physical(margin.unit)).scale / measure(physical(unit)).scale * margin.value
        _in_one_unit([middle, margin])
    elif unit.powers and margin.unit.dimension == unit.dimension and margin.unit.powers:
        reach = Quantity(margin.value, physical(margin.unit)).to(physical(unit)).value
    else:
        if middle.scale == 1 and abs(value) * margin.scale <= 100 * abs(margin.value):
            value *= margin.scale  # "5 ± 1 million"
        if margin.scale == 1 and abs(margin.value) * middle.scale <= abs(value):
            margin = replace(margin, value=margin.value * middle.scale)  # "5 million ± 1"
        (value, reach), unit = _in_one_unit([replace(middle, value=value, scale=0), margin])
    if not reach:
        return finite(value, unit), margin.end
    low, high = (float(f"{value + sign * abs(reach):.15g}") for sign in (-1, 1))
    even = bool(measure(physical(unit)).offset)
    return finite(
        Spread.between(min(low, value), max(high, value), value, even=even), unit
    ), margin.end
