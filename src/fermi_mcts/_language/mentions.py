"""Find every quantity in a question or a passage."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import pairwise

from fermi_mcts._errors import InputError
from fermi_mcts._language.prose_units import match_unit_phrase
from fermi_mcts._language.years import LAST_YEAR, is_year, match_date
from fermi_mcts._units.characters import plain, words
from fermi_mcts._units.dimensions import Powers, write_powers
from fermi_mcts._units.errors import UnitError
from fermi_mcts._units.japanese import (
    KANJI_NUMERALS,
    is_basis_of_rate,
    is_part_of_word,
    rate_before,
)
from fermi_mcts._units.number_words import FIRST_WORDS
from fermi_mcts._units.numerals import VULGAR_FRACTIONS, match_number
from fermi_mcts._units.quantity import Quantity
from fermi_mcts._units.scales import JAPANESE_SCALES, Number
from fermi_mcts._units.units import conversion_factor, unit_powers
from fermi_mcts._units.vocabulary import CURRENCIES, CURRENCY_SIGN

MAX_TEXT_LENGTH = 100_000

_CURRENCY = rf"{CURRENCY_SIGN}|(?:{'|'.join(sorted(CURRENCIES))}) ?\$?|Rs\.?"
_START = re.compile(
    r"(?P<sign>(?<![^\s(\[*=:~≈はが約])-|\b(?i:minus|negative) |マイナス)?"
    rf"(?:(?<![A-Za-z])(?P<currency>{_CURRENCY}) ?)?"
    rf"(?P<number>(?<![0-9.])\.?[0-9]|[0-9]|[{VULGAR_FRACTIONS}{KANJI_NUMERALS}]"
    rf"|\b(?i:{'|'.join(sorted(FIRST_WORDS))})\b)"
)
_NAME_BEFORE = re.compile(r"(?:[A-Za-z][-_]?|[#何数幾])$")
_REST_OF_NAME = re.compile(r"[A-Za-z0-9]+(?:[.,][0-9]+)*|.", re.DOTALL)
_LATIN = re.compile(r"(?!x(?![A-Za-z])|ish\b)[A-Za-z]|\.[0-9]")
_MODEL_NAME = re.compile(r"\b(?:[Aa]n?|[Tt]he) (?:i?[A-Z][a-z]+ )$")
_LIST_MARKER = re.compile(r"(?:(?<![^\n])|(?<=[Ss]tep ))[0-9]{1,2}[.):] +\S")
_PRONOUN = re.compile(r"\b(?:no|the|this|that|each|which|any|every|some) one$", re.IGNORECASE)
_PRONOUN_AFTER = re.compile(r" (?:of|another|can|could|would|might|must|may)\b|'s")
_OUT_OF = re.compile(r"[ -](?:in|out of)(?: every)?[ -]")
_PARTS_OF = re.compile(r"分の")
_TENTHS = re.compile(r"割(?:([0-9])分)?")
_AND_HALF = re.compile(r" and a half\b|半")
_COMPOUND_JOINT = re.compile(r",? ?(?:and )?")
_COMPOUND_UNITS = frozenset(words("year month week day hour minute s ft inch lb oz"))
_FEET_AND_INCHES = re.compile(r"([0-9]{1,2})' ?([0-9]{1,2})(?:\"|''|”)")

RANGE_JOINT = re.compile(r" ?[-–—~] ?| (?:to|or) |から")
ERROR_JOINT = re.compile(r" ?(?:±|\+/?-|plus or minus) ?")
_BETWEEN = re.compile(r"between (?:about |roughly |approximately )?$", re.IGNORECASE)


@dataclass(frozen=True, slots=True)
class Mention:
    """A quantity at `text[start:end]`."""

    quantity: Quantity
    start: int
    end: int
    is_year: bool = False


@dataclass(frozen=True, slots=True)
class _Reading:
    """A mention in its parts, since the low end of "2-8 million kg" borrows from the high end."""

    value: float
    scale: float
    powers: Powers
    factor: float
    start: int
    end: int
    is_year: bool = False

    @property
    def unit(self) -> str:
        return write_powers(self.powers)


def find_quantities(text: str) -> list[Mention]:
    """All quantities, in order. Each end of a range is a mention of its own."""
    check_length(text)
    text = plain(text)
    readings = _join_compounds(text, list(_scan(text)))
    for index, (low, high) in enumerate(pairwise(readings)):
        if is_range(text, low, high):
            readings[index : index + 2] = _share(low, high)
        elif ERROR_JOINT.fullmatch(text, low.end, high.start):
            readings[index] = _share_with_error(low, high)
    return [mention for reading in readings if (mention := _finish(reading))]


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"Text may have at most {MAX_TEXT_LENGTH:,} characters.")


def is_range(text: str, low: Mention | _Reading, high: Mention | _Reading) -> bool:
    joint = text[low.end : high.start]
    if joint == " and ":
        return bool(_BETWEEN.search(text, max(0, low.start - 30), low.start))
    return bool(RANGE_JOINT.fullmatch(joint))


def _scan(text: str) -> Iterator[_Reading]:
    position, previous_end = 0, -math.inf
    while opening := _START.search(text, position):
        if date := match_date(text, opening.start("number")):
            year, position = date
            if year:
                yield _Reading(float(year[0]), 1, (), 1, year.start(), year.end(), is_year=True)
        elif reading := _read(text, opening, follows_number=opening.start() <= previous_end + 1):
            yield reading
            position = previous_end = reading.end
        else:
            rest = _REST_OF_NAME.match(text, opening.start("number"))
            position = rest.end() if rest else opening.end()


def _read(text: str, opening: re.Match[str], follows_number: bool) -> _Reading | None:
    start, digits = opening.start(), opening.start("number")
    # The 3 of "5x3" and the 8 of "2kg-8kg" follow a letter, but are in no name.
    after_letter = _NAME_BEFORE.search(text, max(0, start - 2), start)
    in_name = after_letter and not (opening["currency"] or follows_number)
    if in_name or _LIST_MARKER.match(text, start) or is_basis_of_rate(text, start):
        return None
    if height := _FEET_AND_INCHES.match(text, digits):
        inches = 12.0 * int(height[1]) + int(height[2])
        return _Reading(inches, 1, unit_powers("inch"), 1, start, height.end())
    if not (number := match_number(text, digits, money=bool(opening["currency"]))):
        return None
    number = _match_ratio(text, number)
    currency = _currency(opening["currency"]) if opening["currency"] else ()
    powers, end, factor = match_unit_phrase(text, number.end, currency)
    has_unit = any(power > 0 for _, power in powers)
    if not currency and is_year(text, digits, number.end, has_unit=has_unit):
        return _Reading(number.value, 1, (), 1, digits, number.end, is_year=True)
    if end == number.end and not currency and _is_no_number(text, digits, end):
        return None
    value = number.value
    if end > number.end and (half := _AND_HALF.match(text, end)):
        value, end = value + 0.5, half.end()
    powers += rate_before(text, start)
    return _Reading(-value if opening["sign"] else value, number.scale, powers, factor, start, end)


def _currency(sign: str) -> Powers:
    return unit_powers(sign[:3] if sign[:3] in CURRENCIES else sign)


def _match_ratio(text: str, number: Number) -> Number:
    """Shares: "1 in 500", "3分の1" and "3割"."""
    if tenths := _TENTHS.match(text, number.end):
        return Number((10 * number.value + int(tenths[1] or 0)) / 100, tenths.end(), 0.1)
    if (joint := _PARTS_OF.match(text, number.end)) and (part := match_number(text, joint.end())):
        return Number(part.value / number.value if number.value else math.nan, part.end)
    if (joint := _OUT_OF.match(text, number.end)) and (whole := match_number(text, joint.end())):
        is_date = number.value != 1 and is_year(text, joint.end(), whole.end)
        is_measure = match_unit_phrase(text, whole.end).powers  # "3 in 10 minutes"
        if 0 <= number.value < whole.value and not is_date and not is_measure:
            return Number(number.value / whole.value, whole.end)
    return number


def _is_no_number(text: str, start: int, end: int) -> bool:
    """Whether what reads as a bare count is really a name ("3D"), a pronoun or part of a word."""
    if text[start:end].lower() == "one":
        return bool(
            _PRONOUN.search(text, max(0, start - 6), end) or _PRONOUN_AFTER.match(text, end)
        )
    if text[start:end].isdigit() and _MODEL_NAME.search(text, max(0, start - 24), start):
        return True  # a Boeing 747
    runs_on = text[end - 1] not in JAPANESE_SCALES and _LATIN.match(text, end)  # Not 80万PV.
    return is_part_of_word(text, start, end) or bool(runs_on)


def _join_compounds(text: str, readings: list[_Reading]) -> list[_Reading]:
    """Make one quantity of "5 ft 10 in" and of "2 hours 30 minutes"."""
    joined: list[_Reading] = []
    for reading in readings:
        whole = joined[-1] if joined else None
        if whole and _COMPOUND_JOINT.fullmatch(text, whole.end, reading.start):
            part = _as_part_of(whole, reading)
            if part is not None:
                value = whole.value + part
                joined[-1] = replace(
                    whole,
                    value=value,
                    powers=whole.powers[:1] + reading.powers[1:],
                    end=reading.end,
                )
                continue
        joined.append(reading)
    return joined


def _as_part_of(whole: _Reading, part: _Reading) -> float | None:
    """`part` in the unit of `whole`, if it is the smaller change that such a unit comes with."""
    unit = write_powers(part.powers[:1])
    if whole.unit == unit or not {whole.unit, unit} <= _COMPOUND_UNITS:
        return None
    if not Quantity(1, unit).fits(whole.unit):
        return None
    value = part.value * conversion_factor(unit, whole.unit)
    return value if 0 <= value < 1 else None


def _share(low: _Reading, high: _Reading) -> tuple[_Reading, _Reading]:
    """Lend a scale and a unit that were written once to the other end of a range."""
    if low.is_year and high.is_year:
        return low, high
    if low.is_year and not high.powers:
        last = high.value + (low.value // 100 * 100 if high.value < 100 else 0)  # 2021–22
        if low.value < last <= LAST_YEAR:
            return low, replace(high, value=last, is_year=True)
    low, high = replace(low, is_year=False), replace(high, is_year=False)
    if high.powers[: len(low.powers)] == low.powers:  # "2-8 kg", "2 kg to 8 kg a day"
        powers = high.powers
    elif all(power < 0 for _, power in high.powers):  # "$20-30", "$20 to 30 a month"
        powers = low.powers + high.powers
    else:
        return low, high
    # "2-8 million" starts at 2 million, and "500 to 2 million" at 500.
    if low.scale == 1 and 0 < low.value * high.scale <= high.value:
        low = replace(low, value=low.value * high.scale)
    return replace(low, powers=powers, factor=high.factor), replace(high, powers=powers)


def _share_with_error(middle: _Reading, error: _Reading) -> _Reading:
    """The scale and unit of "5 ± 1 million kg" belong to the 5 as well."""
    if middle.powers or middle.scale != 1:
        return middle
    is_relative = error.unit == "percent" and middle.value > 100
    powers = () if is_relative else error.powers
    return replace(middle, value=middle.value * error.scale, powers=powers, is_year=False)


def _finish(reading: _Reading) -> Mention | None:
    value, powers = reading.value * reading.factor, reading.powers
    if powers[:1] == (("percent", 1),):
        value, powers = value / 100, powers[1:]
    elif powers[:1] == (("cent", 1),):
        value, powers = value / 100, (("USD", 1.0), *powers[1:])
    try:
        quantity = Quantity(value, write_powers(unit_powers(write_powers(powers))))
        is_finite = math.isfinite(quantity.si)
    except UnitError:  # powers past the limit, such as m^9·m^9
        return None
    return Mention(quantity, reading.start, reading.end, reading.is_year) if is_finite else None
