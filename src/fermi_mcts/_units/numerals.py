"""One number at a position in a text, however it is written, with its scale."""

import math
import re
import unicodedata
from collections.abc import Iterable

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT
from fermi_mcts._units.number_words import (
    KANJI_NUMERALS,
    Number,
    match_japanese,
    match_scales,
    match_words,
    times,
)
from fermi_mcts._units.vocabulary import scales

VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
YEAR = "(?:1[5-9][0-9]{2}|20[0-9]{2}|2100)"
"""A pattern for the digits that may name a year."""


def any_of(spellings: Iterable[str]) -> str:
    """A pattern that takes the longest."""
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_DIGITS = re.compile(
    r"""(?:
      (?P<grouped> [1-9]\d{0,2} (?:,\d{3})+ (?:\.\d+)?          # 1,500,000.5
                 | [1-9]\d? (?:,\d\d)+ ,\d{3} (?:\.\d+)?        # 1,23,45,678
                 | [1-9]\d{0,2} (?:['_ ]\d{3})+ (?:\.\d+)? ) (?!,?\d)
    | (?P<comma>   [1-9]\d{0,2} (?:[.' ]\d{3})+ ,\d+            # 1.234,5
                 | [1-9]\d{0,2} (?:\.\d{3}){2,}                 # 1.500.000
                 | \d+,\d+ ) (?![.,]?\d)
    | (?P<plain>   \d+ (?:\.\d+)? | \.\d+ )
    ) (?:[eE](?P<exponent>[+-]?\d+))?""",
    re.VERBOSE | re.ASCII,
)
_EXPONENT = r"[+-]?[0-9]+(?:\.[0-9]+)?"
_POWER = re.compile(
    rf" ?(?:\^|\*\*) ?(?:({_EXPONENT})|[({{] ?({_EXPONENT}) ?[)}}])|({SUPERSCRIPT})|の(-?[0-9]+)乗"
)
_TIMES_TEN = re.compile(r" {0,3}(?:[x×X]|([*·]|times)) {0,3}10")
_OVER = re.compile(r"/(?=[0-9])")
# Typed, 1/2 is a division, unless it is a fraction that measures come in: 1/2 hour, 5/8".
_MEASURED = re.compile(r"[0-9]{1,2}/(?:[2348]|16|32|64)(?: ?[A-Za-z]|[\"”″']| ?[–-][0-9])")
_MIXED = re.compile(rf"[ -]([0-9]{{1,2}})/([0-9]{{1,2}})(?![0-9/])| ?([{VULGAR_FRACTIONS}])")
_INCHES = re.compile(r"[\"”″]| ?in")
_JAPANESE_SCALE = re.compile(r" ?[十百千万億兆京]")

_ANYWHERE, _JOINED, _MONEY, _RUPEES = map(scales, ("suffix", "joined", "money", "rupees"))
_SIZES = _ANYWHERE | _JOINED | _MONEY | _RUPEES
_ENDS = r"(?:(?![A-Za-z☉²³]|[23]\b)|(?=EUR|USD|GBP|CHF|[Tt]ok|PA\b))"
_NOUN = r" (?!(?:to|per|of|and|each|every|times|plus|minus|less|for|with|the)\b)[A-Za-z]{3}"
_SUFFIX = re.compile(
    rf" ?(?:{any_of(_ANYWHERE)}){_ENDS}|(?!B/)(?:{any_of(_JOINED)}){_ENDS}| L(?=PA\b)"
)
_BEFORE_NOUN = re.compile(rf" (?:{any_of(_JOINED)})(?={_NOUN})")
_MONEY_SUFFIX = re.compile(rf"(?! [bt]) ?(?:{any_of(_MONEY)}){_ENDS}")
_RUPEE_SUFFIX = re.compile(rf" ?(?:{any_of(_RUPEES)}){_ENDS}")
_MILLICORES = re.compile(r"m(?= (?:v?CPU|core)s?\b)")
# Metres are not followed by money, or by what is counted: "5m €", "40m users".
_LITTLE_M = re.compile(
    rf" ?m(?= ?[{MONEY_SIGNS}]| (?:USD|EUR|GBP|dollars|euros|pounds)\b)"
    r"|m(?= (?:(?!times|plus|minus|across|less)[a-z]{2,}[^\Ws]s|people|children|staff|[DM]AUs?)\b)"
)


def match_number(text: str, start: int, *, money: str = "", prose: bool = False) -> Number | None:
    """An unsigned number. One that has no finite value, such as `1/0`, is nan or infinite.

    `money` is the currency before it. Running text has no arithmetic, so in `prose` any power or
    fraction is part of the number.
    """
    if start >= len(text):
        return None
    if text[start] in KANJI_NUMERALS:
        return match_japanese(text, start)
    if text[start] in VULGAR_FRACTIONS:
        return match_scales(text, Number(unicodedata.numeric(text[start]), start + 1))
    if not (number := match_digits(text, start)):
        return match_words(text, start)
    if _JAPANESE_SCALE.match(text, number.end):
        japanese = match_japanese(text, start)
        if japanese and japanese.end > number.end:
            return japanese
    number = _with_power(text, number, prose)
    is_measured = text[start - 1 : start] not in ("/", "^") and _MEASURED.match(text, start)
    divides = bool(prose or is_measured) and not money
    number = _with_fraction(text, number, divides, prose)
    return with_scale(text, number, money, prose) if math.isfinite(number.value) else number


def match_digits(text: str, start: int) -> Number | None:
    if not (match := _DIGITS.match(text, start)):
        return None
    if match["comma"]:
        digits = re.sub(r"[.' ]", "", match["comma"]).replace(",", ".")
    else:
        digits = re.sub(r"[,'_ ]", "", match["grouped"] or match["plain"])
    return Number(float(f"{digits}e{match['exponent'] or 0}"), match.end())


def with_scale(text: str, number: Number, money: str = "", prose: bool = False) -> Number:
    """Extend a number over "k", "Mio." or "hundred thousand"."""
    if millicores := _MILLICORES.match(text, number.end):
        return Number(number.value / 1000, millicores.end())
    places = [_MONEY_SUFFIX] * bool(money) + [_RUPEE_SUFFIX] * (money == "INR")
    for place in (*places, _SUFFIX, _LITTLE_M, *[_BEFORE_NOUN] * (not prose)):
        if suffix := place.match(text, number.end):
            size = _SIZES[suffix[0].strip()]
            return match_scales(text, Number(times(number.value, size), suffix.end(), size))
    return match_scales(text, number)


def _with_power(text: str, number: Number, prose: bool) -> Number:
    """`2.7 x 10^6` and `10⁻⁹`, and in prose `2^10`."""
    times_ten = _TIMES_TEN.match(text, number.end)
    if not (power := _POWER.match(text, times_ten.end() if times_ten else number.end)):
        return number
    if re.match(r" \*\*\S", power[0]):  # the start of bold type
        return number
    exponent = float(next(filter(None, power.groups())).translate(FROM_SUPERSCRIPT))
    mantissa, base = (number.value, 10.0) if times_ten else (1.0, number.value)
    is_scientific = base == 10 and exponent.is_integer() and abs(exponent) < 1000
    tower = _POWER.match(text, power.end())
    if not prose and (tower or not is_scientific or (times_ten and times_ten[1])):
        return number
    try:
        size = float(f"1e{exponent:.0f}") if is_scientific else math.pow(base, exponent)
    except (OverflowError, ValueError):
        size = math.nan
    end = power.end()
    while tower := _POWER.match(text, end):
        size, end = math.nan, tower.end()
    return Number(times(mantissa, size), end, size if times_ten else 1.0)


def _with_fraction(text: str, number: Number, divides: bool, prose: bool) -> Number:
    """`3/4`, `3 1/4` and `3¼`."""
    if divides and _OVER.match(text, number.end) and (under := match_digits(text, number.end + 1)):
        under = _with_power(text, under, prose)
        if prose or number.value < under.value:
            return Number(number.value / under.value if under.value else math.nan, under.end)
    if number.value.is_integer() and (part := _MIXED.match(text, number.end)):
        if part[3]:
            return Number(number.value + unicodedata.numeric(part[3]), part.end())
        is_mixed = prose or part[0][0] == " " or _INCHES.match(text, part.end())  # 1-1/2"
        if is_mixed and int(part[1]) < int(part[2]):
            return Number(number.value + int(part[1]) / int(part[2]), part.end())
    return number
