"""Japanese numbers, and the rates that Japanese writes before a number: 1億2000万, 時速60キロ."""

import re

from fermi_mcts._units.dimensions import Powers
from fermi_mcts._units.scales import JAPANESE_SCALES, Number, shifted

PERIODS = {
    "秒": "s",
    "分": "minute",
    "時": "hour",
    "日": "day",
    "週": "week",
    "月": "month",
    "年": "year",
}

_DIGITS = "〇一二三四五六七八九"
_TENS = {"十": 1, "百": 2, "千": 3}
KANJI_NUMERALS = _DIGITS + "".join(_TENS)

_FROM_KANJI = str.maketrans(_DIGITS, "0123456789", ",")
_TERM = re.compile(
    rf"([0-9]{{1,16}}(?:,[0-9]{{3}}){{0,5}}(?:\.[0-9]+)?|[{_DIGITS}]{{1,16}})?"
    rf"(?: ?([十百千])?([{''.join(JAPANESE_SCALES)}])?(?<! ))?"
)
_LONGEST_NUMBER = 60
_COUNTER = re.compile(r"[人個台本枚杯回件軒校頭匹羽冊歳つ名店粒倍世。、\s]|$")

_ONE = r"(?<![0-9十.])[1一]"
_PER_ONE = rf"{_ONE}(?:[かヶカ]?([秒分時日週月年])間?(?:あたり|当たり|に|で)|(日))"
_RATE = rf"(?:{_PER_ONE}|毎([秒分時日週月年])|(年)間|([秒分時])速)約?"
_RATE_BEFORE = re.compile(rf"{_RATE}$")
_RATE_FIRST = re.compile(rf"{_RATE}(?=[0-9{KANJI_NUMERALS}])")
_BASIS = re.compile(rf"(?:{_PER_ONE}|{_ONE}[人台個](?:あたり|当たり)?)(?=約?[0-9{KANJI_NUMERALS}])")


def match_japanese(text: str, start: int) -> Number | None:
    """A number in kanji, or in digits with kanji multipliers."""
    total = group = 0.0  # `group` is the part below 10,000 that awaits its 万 or 億
    end, scale = start, 1.0
    while end - start < _LONGEST_NUMBER and (term := _TERM.match(text, end)):
        digits, tens, myriad = term.groups()
        if not (digits or tens):
            break
        group += shifted(float((digits or "1").translate(_FROM_KANJI)), _TENS.get(tens, 0))
        end, scale = term.end(), 10.0 ** JAPANESE_SCALES.get(myriad, 0)
        if myriad:
            total, group = total + shifted(group, JAPANESE_SCALES[myriad]), 0.0
        elif not tens:
            break
    return Number(total + group, end, scale) if end > start else None


def is_part_of_word(text: str, start: int, end: int) -> bool:
    """A lone kanji numeral with no counter belongs to a word: 一般, 九州, 千葉."""
    return text[start] in KANJI_NUMERALS and end - start == 1 and not _COUNTER.match(text, end)


def is_basis_of_rate(text: str, start: int) -> bool:
    """Whether the number is the "per one" of the next: the 1日 of 1日あたり2リットル."""
    return bool(_BASIS.match(text, start))


def rate_before(text: str, start: int) -> Powers:
    """The "per day" in 1日あたり2リットル, for the number at `start`."""
    rate = _RATE_BEFORE.search(text, max(0, start - 8), start)
    return ((PERIODS[next(filter(None, rate.groups()))], -1.0),) if rate else ()


def match_rate_before(text: str, start: int) -> tuple[Powers, int]:
    """The same at the start of a typed value, and where its number starts."""
    rate = _RATE_FIRST.match(text, start)
    return (rate_before(text, rate.end()), rate.end()) if rate else ((), start)


def kilo(context: str) -> Powers:
    """A bare キロ is short for either unit, and only the words around it can tell which."""
    return (("km" if re.search("[速距長走歩道周]", context) else "kg", 1.0),)
