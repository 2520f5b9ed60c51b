"""Numbers spelt out: "one and a half million", "two thirds", 1億2000万."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from fermi_mcts._units.characters import words
from fermi_mcts._units.vocabulary import scales

ENGLISH_SCALES = scales("word")
JAPANESE_SCALES = {"万": 1e4, "億": 1e8, "兆": 1e12, "京": 1e16}


class Number(NamedTuple):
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


def match_japanese(text: str, start: int) -> Number | None:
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
    return Number(total + group, end, scale) if end > start else None


def match_words(text: str, start: int) -> Number | None:
    """An English number at `start`."""
    if half := _HALF.match(text, start):
        return _fraction_of(text, Number(0.5, half.end()))
    if frequency := _FREQUENCY.match(text, start):
        return Number(_TIMES[frequency[1].lower()], frequency.end())
    if article := _ARTICLE.match(text, start):
        number = Number(_VAGUE.get((article[1] or "").lower(), 1), article.end())
    elif cardinal := _match_cardinal(text, start):
        number = cardinal
    else:
        return None
    if (part := _FRACTION.match(text, number.end)) and number.value < _PARTS[part[1].lower()]:
        return _fraction_of(text, Number(number.value / _PARTS[part[1].lower()], part.end()))
    return _add_groups(text, match_scales(text, number), below=float("inf"))


def match_scales(text: str, number: Number) -> Number:
    """Extend a number over "and a half" and over words such as "hundred thousand"."""
    value, end, scale = number
    if part := _AND_A_PART.match(text, end):
        value, end = value + 1 / _PARTS[part[1].lower()], part.end()
    while word := _SCALE.match(text, end):
        if " of" in word[0] and value >= 1:  # "3 of a million" is not 3 million
            break
        size = ENGLISH_SCALES[word[1].lower()]
        value, end, scale = times(value, size), word.end(), scale * size
    return Number(value, end, scale)


def _fraction_of(text: str, fraction: Number) -> Number:
    """Take in the article of "half an hour", which would otherwise read as "per hour"."""
    number = match_scales(text, fraction)
    article = _OF_A.match(text, number.end) if number == fraction else None
    return Number(number.value, article.end()) if article else number


def _match_cardinal(text: str, start: int) -> Number | None:
    if not (match := _CARDINAL.match(text, start)):
        return None
    whole = sum(_CARDINALS[word.lower()] for word in match.groups()[:3] if word)
    decimals = "".join(str(_CARDINALS[word]) for word in (match[4] or "").lower().split())
    return Number(float(f"{whole}.{decimals}"), match.end())


def _add_groups(text: str, number: Number, below: float) -> Number:
    """Add the smaller groups that follow: six million | three hundred | and five thousand."""
    number = _add_tens(text, number)
    if not 1000 <= number.scale < below or not (joint := _CONTINUES.match(text, number.end)):
        return number
    if not (cardinal := _match_cardinal(text, joint.end())):
        return number
    rest = _add_groups(text, match_scales(text, cardinal), below=number.scale)
    return Number(number.value + rest.value, rest.end) if rest.value < number.scale else number


def _add_tens(text: str, number: Number) -> Number:
    if number.scale != 100 or not (joint := _CONTINUES.match(text, number.end)):
        return number
    tens = _match_cardinal(text, joint.end())
    if (
        tens is None or match_scales(text, tens).scale % 1000 == 100
    ):  # "one hundred and two hundred"
        return number
    return match_scales(text, Number(number.value + tens.value, tens.end))
