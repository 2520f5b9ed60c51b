"""Read one number at a position in a text, however it is written."""

import math
import re
import unicodedata

from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT
from fermi_mcts._units.japanese import KANJI_NUMERALS, match_japanese
from fermi_mcts._units.number_words import match_scales, match_words
from fermi_mcts._units.scales import Number, shifted

VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"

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
_EXPONENT = r"(?:\^|\*\*) ?[({]? ?([+-]?[0-9]+(?:\.[0-9]+)?)(?: ?[)}])?"
_POWER = re.compile(rf" ?{_EXPONENT}|({SUPERSCRIPT})|の(-?[0-9]+)乗")
_TIMES_TEN = re.compile(r" {0,3}(?:[x×X*·]|times) {0,3}10")
_OVER = re.compile(r"/(?=[0-9])")
_MIXED = re.compile(rf"[ -]([0-9]{{1,2}})/([0-9]{{1,2}})(?![0-9/])| ?([{VULGAR_FRACTIONS}])")
_JAPANESE_SCALE = re.compile(r" ?[十百千万億兆京]")
_SUFFIX = re.compile(r"(?:(k|K|M|B|T)| ?(bn|Bn|BN|mn|mln|mil|tn|trn|M|B))(?![A-Za-z/])")
_MONEY_SUFFIX = re.compile(r" ?(k|K|m|M|MM|mm|b|B|t|T)(?![A-Za-z])")
# With a space before it, K is kelvin, B bytes and T tesla, unless a noun follows.
_TYPED_SUFFIX = re.compile(
    r"(?:[KT]|B(?!/)| ?(?:[kM]|bn|Bn|BN|mn|Mn|MM|mln|mil|tn|trn|[Mm]io\.?|Mrd\.?)"
    r"| [KBT](?= (?!(?:to|per|of|each|every|times|plus|minus)\b)[A-Za-z]{3}))(?![A-Za-z☉])"
)
_LONE_SCALE = re.compile(r"(?:[kM]|bn|mn|MM)(?= [A-Za-z]{3})")
_SUFFIX_POWERS = {"k": 3, "m": 6, "b": 9, "t": 12}


def match_number(text: str, start: int, *, money: bool = False) -> Number | None:
    """An unsigned number. One that has no finite value, such as `1/0`, is nan or infinite.

    After a currency sign, `m` and `b` are million and billion rather than units.
    """
    if start >= len(text):
        return None
    if text[start] in KANJI_NUMERALS:
        return match_japanese(text, start)
    if text[start] in VULGAR_FRACTIONS:
        return match_scales(text, Number(unicodedata.numeric(text[start]), start + 1))
    if not (number := _match_digits(text, start)):
        return match_words(text, start)
    if _JAPANESE_SCALE.match(text, number.end):
        japanese = match_japanese(text, start)
        if japanese and japanese.end > number.end:
            return japanese
    number = _match_fraction(text, _match_powers(text, number))
    suffix = _MONEY_SUFFIX.match(text, number.end) if money else None
    if suffix := suffix or _SUFFIX.match(text, number.end):
        power = _SUFFIX_POWERS[suffix[0].strip()[0].lower()]
        return Number(shifted(number.value, power), suffix.end(), 10.0**power)
    return match_scales(text, number) if math.isfinite(number.value) else number


def match_scaled(text: str, start: int, *, money: bool = False) -> Number | None:
    """A typed number with its scale, such as `2.5 Mio.` or `40k`, and no arithmetic.

    The scale may stand alone, as in "per M tokens".
    """
    if not (number := _match_digits(text, start)):
        if lone := _LONE_SCALE.match(text, start):
            return Number(10.0 ** _SUFFIX_POWERS[lone[0][0].lower()], lone.end())
        return match_number(text, start)
    if _JAPANESE_SCALE.match(text, number.end):
        return match_number(text, start)
    suffix = (_MONEY_SUFFIX.match(text, number.end) if money else None) or _TYPED_SUFFIX.match(
        text, number.end
    )
    if suffix:
        word = suffix[0].strip().lower()
        power = 9 if word.startswith("mrd") else _SUFFIX_POWERS[word[0]]
        return Number(shifted(number.value, power), suffix.end(), 10.0**power)
    if _MIXED.match(text, number.end) and not text.startswith("-", number.end):
        number = _match_fraction(text, number)
    return match_scales(text, number) if math.isfinite(number.value) else number


def _match_digits(text: str, start: int) -> Number | None:
    if not (match := _DIGITS.match(text, start)):
        return None
    if match["comma"]:
        digits = re.sub(r"[.' ]", "", match["comma"]).replace(",", ".")
    else:
        digits = re.sub(r"[,'_ ]", "", match["grouped"] or match["plain"])
    return Number(float(f"{digits}e{match['exponent'] or 0}"), match.end())


def _match_powers(text: str, number: Number) -> Number:
    """`2.7 x 10^6`, `10⁻⁹` and `2^10`."""
    times_ten = _TIMES_TEN.match(text, number.end)
    if not (power := _POWER.match(text, times_ten.end() if times_ten else number.end)):
        return number
    if re.match(r" \*\*\S", power[0]):  # the start of bold type
        return number
    exponent = float(next(filter(None, power.groups())).translate(FROM_SUPERSCRIPT))
    mantissa, base = (number.value, 10.0) if times_ten else (1.0, number.value)
    try:
        exact = base == 10 and exponent.is_integer()
        value = shifted(mantissa, int(exponent)) if exact else mantissa * math.pow(base, exponent)
    except (OverflowError, ValueError):
        value = math.nan
    end = power.end()
    while tower := _POWER.match(text, end):
        value, end = math.nan, tower.end()
    return Number(value, end, value / mantissa if times_ten and mantissa else 1.0)


def _match_fraction(text: str, number: Number) -> Number:
    """`3/4`, `3 1/4` and `3¼`."""
    if _OVER.match(text, number.end) and (divisor := _match_digits(text, number.end + 1)):
        divisor = _match_powers(text, divisor)
        return Number(number.value / divisor.value if divisor.value else math.nan, divisor.end)
    if number.value.is_integer() and (part := _MIXED.match(text, number.end)):
        if part[3]:
            return Number(number.value + unicodedata.numeric(part[3]), part.end())
        if int(part[1]) < int(part[2]):
            return Number(number.value + int(part[1]) / int(part[2]), part.end())
    return number
