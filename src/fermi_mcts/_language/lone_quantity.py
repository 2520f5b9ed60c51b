"""Read the one quantity, or the one range, that a reply or a user's entry states."""

import math
import re
from functools import lru_cache

from fermi_mcts._errors import InputError
from fermi_mcts._language.mentions import (
    ERROR_JOINT,
    Mention,
    check_length,
    find_quantities,
    is_range,
)
from fermi_mcts._units.characters import plain
from fermi_mcts._units.errors import UnitError, quoted
from fermi_mcts._units.quantity import Quantity
from fermi_mcts._units.units import conversion_factor, dimension_of

_LATEX = [
    (re.compile(pattern), replacement)
    for pattern, replacement in [
        (r"\\(?:times|cdot)", "×"),
        (r"\\pm", "±"),
        (r"\\approx", "≈"),
        (r"\\d?frac\{([0-9]{1,20})\}\{([0-9]{1,20})\}", r"\1/\2"),
        (r" ?\\(?:text|mathrm|textbf|mathbf)\{ ?([^{}]{0,60})\}", r" \1"),
        (r"\\boxed\{", "answer: "),
        (r"\{,\}", ","),
        (r" ?\\[,;! ] ?", " "),
        (r"(?<!\\)\$([0-9][^$\n]{0,80}(?<=[^\s\\-]))\$(?![0-9])", r"\1"),  # maths, not dollars
        (r"\\([%$])", r"\1"),
    ]
]
_CONCLUSION = re.compile(r"=|\banswer(?: is|:|\*\*)|答えは?", re.IGNORECASE)
_BOLD = re.compile(r"(?<![0-9A-Za-z)])\*\*[^*\n]{1,80}\*\*")
_HEDGE = re.compile(
    r"(?:\b(?:about|approximately|around|roughly|nearly|between) |[≈~約] ?)$", re.IGNORECASE
)
_CLAUSE_BREAK = re.compile(r"[,;(\n。]|\. | or ")
_ARTICLE = re.compile(r"\ban?\b(?= )", re.IGNORECASE)


@lru_cache(maxsize=4096)
def parse_quantity(text: str) -> Quantity:
    """The quantity that a text states. A range gives its geometric mean, and a percentage a share.

    Raises `InputError`, which is a `ValueError`, if the text states none.
    """
    return _read(text)[1]


def parse_range(text: str) -> tuple[Quantity, Quantity]:
    """The low and high ends, in one unit. For a single value they are equal."""
    low, _, high = _read(text)
    if not low.fits(high.unit):
        ends = f"{dimension_of(low.unit).describe()} to {dimension_of(high.unit).describe()}"
        raise UnitError(f"A range cannot run from {ends}.")
    return low, high


def _read(written: str) -> tuple[Quantity, Quantity, Quantity]:
    """The low end, the middle and the high end."""
    check_length(written)
    text = _without_latex(plain(written))
    mentions = find_quantities(text) or _article_as_one(text)
    if not mentions:
        raise InputError(f"There is no quantity in {quoted(written)}.")
    index = _choose(text, mentions)
    first = mentions[index]
    value = first.quantity
    if index + 1 < len(mentions):
        second = mentions[index + 1]
        if ERROR_JOINT.fullmatch(text, first.end, second.start):
            is_relative = text[second.end - 1] == "%" and not (
                0 < value.value <= 1 and not value.unit
            )
            return _around(value, second.quantity, is_relative)
        if is_range(text, first, second):
            return _between(value, second.quantity)
    return value, value, value


def _without_latex(text: str) -> str:
    if "\\" in text or "^" in text or "{,}" in text:
        for pattern, replacement in _LATEX:
            text = pattern.sub(replacement, text)
    return text


def _article_as_one(text: str) -> list[Mention]:
    """Read "about an hour" as a quantity. In a longer text, "a year" is seldom the answer."""
    if len(text.split()) > 5:
        return []
    return [found for found in find_quantities(_ARTICLE.sub("1", text)) if found.quantity.unit][:1]


def _choose(text: str, mentions: list[Mention]) -> int:
    """Which mention is the answer: the concluding, the bold or the hedged one, else the first."""
    candidates = [i for i, mention in enumerate(mentions) if not mention.is_year] or [0]
    last_start = mentions[candidates[-1]].start
    conclusion = max((m.end() for m in _CONCLUSION.finditer(text, 0, last_start)), default=0)
    candidates = [i for i in candidates if mentions[i].start >= conclusion]
    bold = {place for span in _BOLD.finditer(text) for place in range(*span.span())}
    for index in candidates:
        if mentions[index].start in bold:
            return index
    # "A 5 kg bag holds about 240,000 grains", but not "2.7 million, about 30% of the state".
    clause = _CLAUSE_BREAK.search(text, mentions[candidates[0]].end)
    for index in candidates:
        start = mentions[index].start
        if clause and start > clause.start():
            break
        in_range = index > 0 and is_range(text, mentions[index - 1], mentions[index])
        if _HEDGE.search(text, max(0, start - 16), start) and not in_range:
            return index
    return candidates[0]


def _between(first: Quantity, second: Quantity) -> tuple[Quantity, Quantity, Quantity]:
    if not first.fits(second.unit):
        return first, first, second
    low, high = sorted((first.to(second.unit).value, second.value))
    if not math.isfinite(high - low):
        return first, first, first
    middle = math.sqrt(low) * math.sqrt(high) if low > 0 else low / 2 + high / 2
    unit = second.unit
    return Quantity(low, unit), Quantity(float(f"{middle:.15g}"), unit), Quantity(high, unit)


def _around(
    middle: Quantity, error: Quantity, is_relative: bool
) -> tuple[Quantity, Quantity, Quantity]:
    if is_relative:
        margin = abs(error.value * middle.value)
    elif error.fits(middle.unit):
        margin = abs(error.value) * conversion_factor(error.unit, middle.unit)
    else:
        return middle, middle, error
    if not math.isfinite(abs(middle.value) + margin):
        return middle, middle, middle
    low, high = (Quantity(middle.value + sign * margin, middle.unit) for sign in (-1, 1))
    return low, middle, high
