"""Numbers spelt out: "one and a half million", "two thirds", "十二万", "1億2000万"."""

import re
from typing import NamedTuple

from fermi_mcts._quantities.scales import ENGLISH_SCALES, JAPANESE_SCALES, shifted


class Number(NamedTuple):
    value: float
    end: int
    scale: float = 1.0  # of a closing word such as "million", which a range's ends may share


_ONES = """zero one two three four five six seven eight nine ten eleven twelve thirteen fourteen
    fifteen sixteen seventeen eighteen nineteen""".split()
_TENS = "twenty thirty forty fifty sixty seventy eighty ninety".split()
_CARDINALS = {word: n for n, word in enumerate(_ONES)} | {
    word: 10 * n for n, word in enumerate(_TENS, start=2)
}
_MULTIPLIERS = {word: 10.0**power for word, power in ENGLISH_SCALES.items()} | {"dozen": 12.0}
_PARTS = {
    **{"half": 2, "third": 3, "quarter": 4, "fourth": 4, "fifth": 5, "sixth": 6, "eighth": 8},
    **{"tenth": 10, "hundredth": 100, "thousandth": 1e3, "millionth": 1e6, "billionth": 1e9},
}
_VAGUE = {"couple": 2, "few": 3, "several": 5}

_DIGIT = "|".join(_ONES[:10])
_MULTIPLIER = "|".join(_MULTIPLIERS)
_PART = "|".join(_PARTS)
FIRST_WORDS = frozenset({*_CARDINALS, *_MULTIPLIERS, *_VAGUE, "a", "half"})

_CARDINAL = re.compile(
    rf"(?:({'|'.join(_TENS)})[ -]({_DIGIT})|({'|'.join(_CARDINALS)}))\b"
    rf"(?: point((?: (?:{_DIGIT})\b){{1,9}}))?",
    re.I | re.A,
)
# "a" and its like are numbers only before a word such as "million".
_ARTICLE = re.compile(
    rf"(?:a )?(?:(couple|few|several)(?: of)? )(?=(?:{_MULTIPLIER})\b)"
    rf"|a(?= (?:{_MULTIPLIER})\b| (?:{_PART})(?:$|[^ \w-]| of\b| an?\b| (?:{_MULTIPLIER})\b))"
    rf"|(?=(?:{_MULTIPLIER})\b)",
    re.I | re.A,
)
_HALF = re.compile(r"(?:a )?half\b(?![ -]li[fv]e|-(?!an?\b))", re.I | re.A)
_FRACTION = re.compile(rf"[ -]({_PART})s?\b", re.I | re.A)
_AND_A_PART = re.compile(r"[ -]and[ -](?:a|one)[ -](half|quarter|third)\b", re.I | re.A)
_SCALE = re.compile(rf"(?: of)?(?: an?)?[ -]?({_MULTIPLIER})s?\b", re.I | re.A)
_CONTINUES = re.compile(r",?(?: and)? ", re.I)


def match_words(text: str, start: int) -> Number | None:
    """An English number at `start`."""
    if half := _HALF.match(text, start):
        return match_scales(text, Number(0.5, half.end()))
    if article := _ARTICLE.match(text, start):
        number = Number(_VAGUE.get((article[1] or "").lower(), 1), article.end())
    elif cardinal := _match_cardinal(text, start):
        number = cardinal
    else:
        return None
    if (part := _FRACTION.match(text, number.end)) and number.value < _PARTS[part[1].lower()]:
        return match_scales(text, Number(number.value / _PARTS[part[1].lower()], part.end()))
    return _add_groups(text, match_scales(text, number), below=float("inf"))


def match_scales(text: str, number: Number) -> Number:
    """Extend a number over "and a half" and over words such as "hundred thousand"."""
    value, end, scale = number
    if part := _AND_A_PART.match(text, end):
        value, end = value + 1 / _PARTS[part[1].lower()], part.end()
    while word := _SCALE.match(text, end):
        if " of" in word[0] and value >= 1:  # "3 of a million" is not 3 million
            break
        name = word[1].lower()
        value = value * 12 if name == "dozen" else shifted(value, ENGLISH_SCALES[name])
        end, scale = word.end(), scale * _MULTIPLIERS[name]
    return Number(value, end, scale)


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


KANJI_DIGITS = "〇一二三四五六七八九"
_KANJI_TENS = {"十": 1, "百": 2, "千": 3}
KANJI_NUMERALS = KANJI_DIGITS + "".join(_KANJI_TENS)
_FROM_KANJI = str.maketrans(KANJI_DIGITS, "0123456789", ",")
_JAPANESE_TERM = re.compile(
    rf"([0-9]{{1,16}}(?:,[0-9]{{3}})*(?:\.[0-9]+)?|[{KANJI_DIGITS}]{{1,16}})?"
    rf"(?: ?([十百千])?([{''.join(JAPANESE_SCALES)}])?(?<! ))?"
)


def match_japanese(text: str, start: int) -> Number | None:
    """A number in kanji, or in digits with kanji multipliers."""
    total = group = 0.0  # `group` is the part below 10,000 that awaits its 万 or 億
    end, scale = start, 1.0
    while end - start < 60 and (term := _JAPANESE_TERM.match(text, end)):
        digits, tens, myriad = term.groups()
        if not (digits or tens or (myriad and total and end == term.start(3))):
            break
        if digits or tens:
            group += shifted(
                float((digits or "1").translate(_FROM_KANJI)), _KANJI_TENS.get(tens, 0)
            )
        else:  # 万億: a second multiplier applies to all that came before
            total, group = 0.0, total
        end, scale = term.end(), 1.0
        if myriad:
            scale = 10.0 ** JAPANESE_SCALES[myriad]
            total, group = total + shifted(group, JAPANESE_SCALES[myriad]), 0.0
        elif not tens:
            break
    return Number(total + group, end, scale) if end > start else None
