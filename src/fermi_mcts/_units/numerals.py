"""One number at a position in a text, in digits, English words or kanji, with its scale."""

import math
import re
import unicodedata
from collections.abc import Iterable
from decimal import Decimal
from typing import NamedTuple

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT, words
from fermi_mcts._units.vocabulary import scales

ENGLISH_SCALES = scales("word")
SCALE_NAMES = {size: word for word, size in reversed(ENGLISH_SCALES.items()) if size != 100}
"""The scales that a unit may have. The 100 of 100km is that unit's own."""
JAPANESE_SCALES = {"万": 1e4, "億": 1e8, "兆": 1e12, "京": 1e16}


class Numeral(NamedTuple):
    """A number read from a text, and where it ends."""

    value: float
    end: int
    scale: float = 1.0
    """Of a closing word such as "million", which the ends of a range may share."""


def times(value: float, size: float) -> float:
    """The product without binary noise, so that 8.1 billion is exactly 8.1e9."""
    return float(Decimal(repr(value)) * Decimal(repr(size))) if 0 < size < math.inf else math.nan


_ONES = words("""
    zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen
""")
_TENS = words("twenty thirty forty fifty sixty seventy eighty ninety")
_CARDINALS = {word: n for n, word in enumerate(_ONES)} | {
    word: 10 * n for n, word in enumerate(_TENS, start=2)
}
_PARTS = {"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8}
_PARTS |= {"tenth": 10, "hundredth": 100, "thousandth": 1000, "millionth": 10**6}
_TIMES = {"once": 1, "twice": 2, "thrice": 3}
_VAGUE = {"couple": 2, "few": 3, "several": 5}

_DIGIT = "|".join(_ONES[:10])
_MULTIPLIER = "|".join(ENGLISH_SCALES)
_PART = "|".join(_PARTS)
FIRST_WORDS = frozenset({*_CARDINALS, *ENGLISH_SCALES, *_VAGUE, *_TIMES, "a", "an", "half"})

_CARDINAL = re.compile(
    rf"(?:({'|'.join(_TENS)})[ -]({_DIGIT})|({'|'.join(_CARDINALS)}))\b"
    rf"(?: point((?: (?:{_DIGIT})\b){{1,9}}))?",
    re.IGNORECASE | re.ASCII,
)
# "a" and its like are numbers only before a word such as "million".
_ARTICLE = re.compile(
    rf"(?:a )?(?:(couple|few|several)(?: of)? )(?=(?:{_MULTIPLIER})\b)"
    rf"|a(?= (?:{_MULTIPLIER})\b| (?:{_PART})(?:$|[^ \w-]| of\b| an?\b| (?:{_MULTIPLIER})\b))"
    rf"|an?(?= [a-z]{{2,12}} and a half\b)|(?=(?:{_MULTIPLIER})\b)",
    re.IGNORECASE | re.ASCII,
)
_FREQUENCY = re.compile(
    r"(once|twice|thrice)(?= (?:an?|per|each|every|daily|weekly)\b)", re.IGNORECASE | re.ASCII
)
_OF_A = re.compile(r"(?: of)? an?(?= )", re.IGNORECASE)
_HALF = re.compile(r"(?:a )?half\b(?![ -]li[fv]e|-(?!an?\b))", re.IGNORECASE | re.ASCII)
_FRACTION = re.compile(rf"[ -]({_PART})s?\b", re.IGNORECASE | re.ASCII)
_AND_A_PART = re.compile(
    r"[ -]and[ -](?:a|one)[ -](half|quarter|third)\b", re.IGNORECASE | re.ASCII
)
_SCALE = re.compile(rf"(?: of)?(?: an?)?[ -]?({_MULTIPLIER})s?\b", re.IGNORECASE | re.ASCII)
_CONTINUES = re.compile(r",?(?: and)? ", re.IGNORECASE)

_KANJI_DIGITS = "〇一二三四五六七八九"
_KANJI_TENS = {"十": 10.0, "百": 100.0, "千": 1000.0}
KANJI_NUMERALS = _KANJI_DIGITS + "".join(_KANJI_TENS)
_FROM_KANJI = str.maketrans(_KANJI_DIGITS, "0123456789", ",")
_KANJI_TERM = re.compile(
    rf"([0-9]{{1,16}}(?:,[0-9]{{3}}){{0,5}}(?:\.[0-9]+)?|[{_KANJI_DIGITS}]{{1,16}})?"
    rf"(?: ?([十百千])?([{''.join(JAPANESE_SCALES)}])?(?<! ))?"
)
_LONGEST_KANJI_NUMBER = 60


def match_japanese(text: str, start: int) -> Numeral | None:
    """A number in kanji, or in digits with kanji multipliers."""
    total = group = 0.0  # `group` is the part below 10,000 that awaits its 万 or 億
    end, scale = start, 1.0
    while end - start < _LONGEST_KANJI_NUMBER and (term := _KANJI_TERM.match(text, end)):
        digits, tens, myriad = term.groups()
        if not (digits or tens):
            break
        group += times(float((digits or "1").translate(_FROM_KANJI)), _KANJI_TENS.get(tens, 1.0))
        end, scale = term.end(), JAPANESE_SCALES.get(myriad, 1.0)
        if myriad:
            total, group = total + times(group, scale), 0.0
        elif not tens:
            break
    return Numeral(total + group, end, scale) if end > start else None


def match_words(text: str, start: int) -> Numeral | None:
    """An English number at `start`."""
    if half := _HALF.match(text, start):
        return _fraction_of(text, Numeral(0.5, half.end()))
    if frequency := _FREQUENCY.match(text, start):
        return Numeral(_TIMES[frequency[1].lower()], frequency.end())
    if article := _ARTICLE.match(text, start):
        number = Numeral(_VAGUE.get((article[1] or "").lower(), 1), article.end())
    elif cardinal := _match_cardinal(text, start):
        number = cardinal
    else:
        return None
    if (part := _FRACTION.match(text, number.end)) and number.value < _PARTS[part[1].lower()]:
        return _fraction_of(text, Numeral(number.value / _PARTS[part[1].lower()], part.end()))
    return _add_groups(text, match_scales(text, number), below=float("inf"))


def match_scales(text: str, number: Numeral) -> Numeral:
    """Extend a number over "and a half" and over words such as "hundred thousand"."""
    value, end, scale = number
    if part := _AND_A_PART.match(text, end):
        value, end = value + 1 / _PARTS[part[1].lower()], part.end()
    while word := _SCALE.match(text, end):
        if " of" in word[0] and value >= 1:  # "3 of a million" is not 3 million
            break
        size = ENGLISH_SCALES[word[1].lower()]
        value, end, scale = times(value, size), word.end(), scale * size
    return Numeral(value, end, scale)


def _fraction_of(text: str, fraction: Numeral) -> Numeral:
    """Take in the article of "half an hour", which would otherwise read as "per hour"."""
    number = match_scales(text, fraction)
    article = _OF_A.match(text, number.end) if number == fraction else None
    return Numeral(number.value, article.end()) if article else number


def _match_cardinal(text: str, start: int) -> Numeral | None:
    if not (match := _CARDINAL.match(text, start)):
        return None
    whole = sum(_CARDINALS[word.lower()] for word in match.groups()[:3] if word)
    decimals = "".join(str(_CARDINALS[word]) for word in (match[4] or "").lower().split())
    return Numeral(float(f"{whole}.{decimals}"), match.end())


def _add_groups(text: str, number: Numeral, below: float) -> Numeral:
    """Add the smaller groups that follow: six million | three hundred | and five thousand."""
    number = _add_tens(text, number)
    if not 1000 <= number.scale < below or not (joint := _CONTINUES.match(text, number.end)):
        return number
    if not (cardinal := _match_cardinal(text, joint.end())):
        return number
    rest = _add_groups(text, match_scales(text, cardinal), below=number.scale)
    return Numeral(number.value + rest.value, rest.end) if rest.value < number.scale else number


def _add_tens(text: str, number: Numeral) -> Numeral:
    if number.scale != 100 or not (joint := _CONTINUES.match(text, number.end)):
        return number
    tens = _match_cardinal(text, joint.end())
    if (
        tens is None or match_scales(text, tens).scale % 1000 == 100
    ):  # "one hundred and two hundred"
        return number
    return match_scales(text, Numeral(number.value + tens.value, tens.end))


VULGAR_FRACTIONS = "¼½¾⅐⅑⅒⅓⅔⅕⅖⅗⅘⅙⅚⅛⅜⅝⅞"
YEAR = "(?:1[7-9][0-9]{2}|20[0-9]{2}|2100)"
"""A pattern for the digits that may name a year."""


def any_of(spellings: Iterable[str]) -> str:
    """A pattern that takes the longest."""
    return "|".join(map(re.escape, sorted(spellings, key=len, reverse=True)))


_DIGITS = re.compile(
    r"""(?:
      (?P<grouped> [1-9]\d{0,2} (?:,\d{3})+ (?:\.\d+)?          # 1,500,000.5
                 | [1-9]\d? (?:,\d\d)+ ,\d{3} (?:\.\d+)?        # 1,23,45,678
                 | [1-9]\d{0,2} (?:['_ ]\d{3})+ (?!['_ ]\d{3}\b) (?:\.\d+)? ) (?!,?\d)
    | (?P<comma>   [1-9]\d{0,2} (?:[.' ]\d{3})+ ,\d+            # 1.234,5
                 | [1-9]\d{0,2} (?:\.\d{3}){2,}                 # 1.500.000
                 | \d+,\d+ ) (?![.,]?\d)
    | (?P<plain>   \d+ (?:\.\d+)? | \.\d+ )
    ) (?:[eE](?P<exponent>[+-]?\d+))?""",
    re.VERBOSE | re.ASCII,
)
EITHER_WAY = re.compile(r"[1-9][0-9]{0,2}[.,][0-9]{3}")
"""A number whose mark may be a decimal one, or may group thousands."""
_EXPONENT = r"[+-]?[0-9]+(?:\.[0-9]+)?"
_POWER = re.compile(
    rf" ?(?:\^|\*\*) ?(?:({_EXPONENT})|[({{] ?({_EXPONENT}) ?[)}}])|({SUPERSCRIPT})|の(-?[0-9]+)乗"
)
_TIMES_TEN = re.compile(r" {0,3}(?:[x×X]|([*·]|times)) {0,3}10")
_OVER = re.compile(r"/(?=[0-9])")
# Typed, 1/2 is a division, unless it is a fraction that measures come in: 1/2 hour, 5/8".
# Nobody divides by a rate without a space, so 2/5 L/day is a fraction too.
_MEASURED = re.compile(
    r"[0-9]{1,2}/(?:[2348]|16|32|64)(?: ?[A-Za-z]|[\"”″']| ?[–-][0-9])"
    r"|[0-9]{1,2}/[0-9]{1,2} [A-Za-z]+/[A-Za-z]"
)
_MIXED = re.compile(rf"[ -]([0-9]{{1,2}})/([0-9]{{1,2}})(?![0-9/])| ?([{VULGAR_FRACTIONS}])")
_INCHES = re.compile(r"[\"”″]| ?in")
_JAPANESE_SCALE = re.compile(r" ?[十百千万億兆京]")

_ANYWHERE, _JOINED, _MONEY, _RUPEES = map(scales, ("suffix", "joined", "money", "rupees"))
_SIZES = _ANYWHERE | _JOINED | _MONEY | _RUPEES
_ENDS = r"(?:(?![A-Za-z☉²³⁻]|[23]\b|\^[({]?-)|(?=EUR|USD|GBP|CHF|[Tt]ok|PA\b))"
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


def match_number(text: str, start: int, *, money: str = "", prose: bool = False) -> Numeral | None:
    """An unsigned number. One that has no finite value, such as `1/0`, is nan or infinite.

    `money` is the currency before it. Running text has no arithmetic, so in `prose` any power or
    fraction is part of the number.
    """
    if start >= len(text):
        return None
    if text[start] in KANJI_NUMERALS:
        return match_japanese(text, start)
    if text[start] in VULGAR_FRACTIONS:
        return match_scales(text, Numeral(unicodedata.numeric(text[start]), start + 1))
    if not (number := match_digits(text, start)):
        return match_words(text, start)
    if _JAPANESE_SCALE.match(text, number.end):
        japanese = match_japanese(text, start)
        if japanese and japanese.end > number.end:
            return japanese
    is_operand = text.endswith(("/", "^", "**"), 0, start)
    number = _with_power(text, number, prose, is_operand)
    is_measured = not is_operand and _MEASURED.match(text, start)
    divides = bool(prose or is_measured) and not money
    number = _with_fraction(text, number, divides, prose)
    return with_scale(text, number, money, prose) if math.isfinite(number.value) else number


def decimal_mark(numeral: str) -> str | None:
    """The one that a number shows beyond doubt. A mark that repeats groups thousands."""
    last = max(".,", key=numeral.rfind)
    if last not in numeral or EITHER_WAY.fullmatch(numeral):
        return None
    return last if numeral.count(last) == 1 else ".,".replace(last, "")


def match_digits(text: str, start: int, mark: str = "") -> Numeral | None:
    """Where the decimal `mark` is known, it settles 1.200, and a number with the other is none."""
    if not (match := _DIGITS.match(text, start)):
        return None
    numeral = match["grouped"] or match["comma"] or match["plain"]
    if mark and decimal_mark(numeral) not in (None, mark):
        return None
    if match["comma"] or mark == ",":
        digits = re.sub(r"[.'_ ]", "", numeral).replace(",", ".")
    else:
        digits = re.sub(r"[,'_ ]", "", numeral)
    return Numeral(float(f"{digits}e{match['exponent'] or 0}"), match.end())


def with_scale(text: str, number: Numeral, money: str = "", prose: bool = False) -> Numeral:
    """Extend a number over "k", "Mio." or "hundred thousand"."""
    if millicores := _MILLICORES.match(text, number.end):
        return Numeral(number.value / 1000, millicores.end())
    places = [_MONEY_SUFFIX] * bool(money) + [_RUPEE_SUFFIX] * (money == "INR")
    for place in (*places, _SUFFIX, _LITTLE_M, *[_BEFORE_NOUN] * (not prose)):
        if suffix := place.match(text, number.end):
            size = _SIZES[suffix[0].strip()]
            return match_scales(text, Numeral(times(number.value, size), suffix.end(), size))
    return match_scales(text, number)


def _with_power(text: str, number: Numeral, prose: bool, is_operand: bool = False) -> Numeral:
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
    is_product = times_ten and times_ten[1] and (is_operand or " " in times_ten[0])  # "3 * 10^8"
    if not prose and (tower or not is_scientific or is_product):
        return number
    try:
        size = float(f"1e{exponent:.0f}") if is_scientific else math.pow(base, exponent)
    except (OverflowError, ValueError):
        size = math.nan
    end = power.end()
    while tower := _POWER.match(text, end):
        size, end = math.nan, tower.end()
    return Numeral(times(mantissa, size), end, size if times_ten else 1.0)


def _with_fraction(text: str, number: Numeral, divides: bool, prose: bool) -> Numeral:
    """`3/4`, `3 1/4` and `3¼`."""
    if divides and _OVER.match(text, number.end) and (under := match_digits(text, number.end + 1)):
        under = _with_power(text, under, prose)
        if prose or number.value < under.value:
            return Numeral(number.value / under.value if under.value else math.nan, under.end)
    if number.value.is_integer() and (part := _MIXED.match(text, number.end)):
        if part[3]:
            return Numeral(number.value + unicodedata.numeric(part[3]), part.end())
        is_mixed = prose or part[0][0] == " " or _INCHES.match(text, part.end())  # 1-1/2"
        if is_mixed and int(part[1]) < int(part[2]):
            return Numeral(number.value + int(part[1]) / int(part[2]), part.end())
    return number
