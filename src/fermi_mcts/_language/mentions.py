"""The quantities in running text, and the one of them that a reply states as its answer."""

import math
import re
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import lru_cache

from fermi_mcts._errors import InputError
from fermi_mcts._units import PERCENT, Unit
from fermi_mcts._units.amounts import Amount, scan_amount, with_shared_unit
from fermi_mcts._units.characters import plain
from fermi_mcts._units.dimensions import combine, write_powers
from fermi_mcts._units.errors import UnitError, quoted
from fermi_mcts._units.lexer import CURRENCY
from fermi_mcts._units.numerals import (
    FIRST_WORDS,
    JAPANESE_SCALES,
    KANJI_NUMERALS,
    VULGAR_FRACTIONS,
    YEAR,
)
from fermi_mcts._units.registry import split_multiple
from fermi_mcts._units.syntax import pattern
from fermi_mcts._units.units import Quantity, conversion_factor, dimension_of
from fermi_mcts._units.vocabulary import OWN_SIZES

MAX_TEXT_LENGTH = 100_000

_START = re.compile(
    r"(?P<sign>(?<![^\s(\[*=:~≈はが約])-|\b(?i:minus|negative) |マイナス)?"
    rf"(?P<sum>(?:(?<![A-Za-z])(?P<currency>{CURRENCY}) ?)?"
    rf"(?P<number>(?<![0-9.])\.?[0-9]|[0-9]|[{VULGAR_FRACTIONS}{KANJI_NUMERALS}]"
    rf"|\b(?i:{'|'.join(sorted(FIRST_WORDS))})\b))"
)
_NAME_BEFORE = re.compile(r"(?:[A-Za-z][-_]?|[#何数幾])$")
_REST_OF_NAME = re.compile(r"[A-Za-z0-9]+(?:[.,][0-9]+)*|.", re.DOTALL)
_LATIN = re.compile(r"(?!x(?![A-Za-z])|ish\b)[A-Za-z]|\.[0-9]")
_MODEL_NAME = re.compile(r"\b(?:[Aa]n?|[Tt]he) (?:i?[A-Z][a-z]+ )$")
_LIST_MARKER = re.compile(r"(?:(?<![^\n])|(?<=[Ss]tep ))[0-9]{1,2}[.):] +\S")
_PRONOUN = re.compile(r"\b(?:no|the|this|that|each|which|any|every|some) one$", re.IGNORECASE)
_PRONOUN_AFTER = re.compile(r" (?:of|another|can|could|would|might|must|may)\b|'s")
_COUNTER = re.compile(r"[人個台本枚杯回件軒校頭匹羽冊歳つ名店粒倍世。、\s]|$")
_LONGEST_RATE = 8

RANGE_JOINT = re.compile(r" ?[-–—~] ?| (?:to|or) |から")
ERROR_JOINT = re.compile(r" ?(?:±|\+/?-|plus or minus) ?")
_BETWEEN = re.compile(r"between (?:about |roughly |approximately )?$", re.IGNORECASE)

_MONTH = (
    r"(?:Jan(?:uary)?|Feb(?:ruary)?|Mar(?:ch)?|Apr(?:il)?|May|June?|July?|Aug(?:ust)?"
    r"|Sep(?:t|tember)?|Oct(?:ober)?|Nov(?:ember)?|Dec(?:ember)?)\b\.?"
)
_YEAR = re.compile(YEAR)
_DAY = r"[0-3]?[0-9](?:st|nd|rd|th)?\b"
_DATE = re.compile(
    rf"[0-9]{{4}}-[01][0-9]-[0-3][0-9]\b|[0-9]{{1,2}}/[0-9]{{1,2}}/[0-9]{{2,4}}\b"
    rf"|{_DAY}(?: of)? {_MONTH}|[0-9]{{1,2}}月(?:[0-9]{{1,2}}日)?"
    r"|[012]?[0-9]:[0-5][0-9]\b|1?[0-9] ?[ap]\.?m\b"
)
_DAY_OF_MONTH = re.compile(rf"{_DAY}(?![,.][0-9])")
_AFTER_MONTH = re.compile(rf"\b{_MONTH} $")
_CUE_BEFORE = re.compile(
    rf"(?:\b(?:(?i:in|since|by|until|till|during|before|after|year|as of|from|for|circa|early|late"
    rf"|mid|between|through|end of|start of)|{_MONTH}(?: {_DAY},?)?|AD)[ -]|\()$"
)
_DETERMINER = re.compile(r"(?:\b(?:the|a|its|their)|'s) $", re.IGNORECASE)
_CUE_AFTER = re.compile(r"'?s\b| ?(?:AD|BCE?|CE)\b|年(?!間)")
_PLURAL = re.compile(r" (?!(?:was|is|has|as|does|its|this|across)\b)(?:[a-z]+s|people|children)\b")


@dataclass(frozen=True, slots=True)
class Mention:
    """A quantity at `text[start:end]`, and the amount as it is written there."""

    quantity: Quantity
    start: int
    end: int
    amount: Amount
    is_year: bool = False


def find_quantities(text: str) -> list[Mention]:
    """All quantities, in order. Each end of a range is a mention of its own."""
    check_length(text)
    text = plain(text)
    mentions = list(_scan(text))
    for index in range(len(mentions) - 1):
        low, high = mentions[index : index + 2]
        if is_range(text, low, high):
            mentions[index : index + 2] = _as_range(low, high)
        elif ERROR_JOINT.fullmatch(text, low.end, high.start):
            mentions[index] = _with_error(low, high.amount)
    return [each for each in mentions if math.isfinite(each.quantity.si)]


def check_length(text: str) -> None:
    if len(text) > MAX_TEXT_LENGTH:
        raise InputError(f"Text may have at most {MAX_TEXT_LENGTH:,} characters.")


def is_range(text: str, low: Mention, high: Mention) -> bool:
    joint = text[low.end : high.start]
    if joint == " and ":
        return bool(_BETWEEN.search(text, max(0, low.start - 30), low.start))
    return bool(RANGE_JOINT.fullmatch(joint))


def _scan(text: str) -> Iterator[Mention]:
    position, previous_end = 0, -2
    while opening := _START.search(text, position):
        digits = opening.start("number")
        if date := _date(text, digits):
            position = date.end()
            yield from (_year(each) for each in _YEAR.finditer(text, digits, position))
        elif rate := pattern("RATE").match(text, digits):  # The 1日 of 1日あたり2リットル.
            position = digits + 1
            if not _START.match(text, rate.end()) and (mention := _read(text, opening, True)):
                yield mention
                position = previous_end = mention.end
        elif mention := _read(text, opening, follows_number=opening.start() <= previous_end + 1):
            yield mention
            position = previous_end = mention.end
        else:
            rest = _REST_OF_NAME.match(text, digits)
            position = rest.end() if rest else opening.end()


def _read(text: str, opening: re.Match[str], follows_number: bool) -> Mention | None:
    start, digits = opening.start(), opening.start("number")
    # The 3 of "5x3" and the 8 of "2kg-8kg" follow a letter, but are in no name.
    after_letter = _NAME_BEFORE.search(text, max(0, start - 2), start)
    in_name = after_letter and not (opening["currency"] or follows_number)
    if in_name or _LIST_MARKER.match(text, start):
        return None
    first = opening.start("sum")
    rates = pattern("RATE").finditer(text, max(0, first - _LONGEST_RATE), first)
    first = next((each.start() for each in rates if each.end() == first), first)
    if not (amount := scan_amount(text, first)):
        return None
    if not opening["currency"]:
        if (year := _YEAR.fullmatch(text, digits, amount.digits.stop)) and _is_year(year, amount):
            return _year(year)
        if amount.end == amount.digits.stop and _is_no_number(text, digits, amount.end):
            return None
    return _mention(replace(amount, value=-amount.value) if opening["sign"] else amount, start)


def _mention(amount: Amount, start: int) -> Mention:
    """An amount in plain units: a share as a fraction, cents as dollars, 11 L/100km in L/km."""
    value, powers = amount.value, []
    for symbol, power in amount.unit.powers:
        size, base = split_multiple(symbol)
        if base in ("percent", "cent", "pence"):
            size, base = size * OWN_SIZES[base][0], OWN_SIZES[base][1]
        value = value if size == 1 else float(f"{value * size**power:.15g}")
        powers += [(base, power)] if base else []
    return Mention(Quantity(value, write_powers(combine(powers))), start, amount.end, amount)


def _is_no_number(text: str, start: int, end: int) -> bool:
    """Whether what reads as a bare count is really a name ("3D"), a pronoun or part of a word."""
    if text[start:end].lower() == "one":
        return bool(
            _PRONOUN.search(text, max(0, start - 6), end) or _PRONOUN_AFTER.match(text, end)
        )
    if text[start:end].isdigit() and _MODEL_NAME.search(text, max(0, start - 24), start):
        return True  # a Boeing 747
    if text[start] in KANJI_NUMERALS and end - start == 1:  # 一般, 九州
        return not _COUNTER.match(text, end)
    return text[end - 1] not in JAPANESE_SCALES and bool(_LATIN.match(text, end))  # Not 80万PV.


def _as_range(low: Mention, high: Mention) -> tuple[Mention, Mention]:
    if low.is_year and not high.amount.unit:
        first, last = low.quantity.value, high.quantity.value
        last += first // 100 * 100 if last < 100 else 0  # 2021–22
        if high.is_year or (first < last and _YEAR.fullmatch(f"{last:g}")):
            return low, replace(high, quantity=Quantity(last), is_year=True)
    lower, higher = with_shared_unit(low.amount, high.amount)
    return _mention(lower, low.start), _mention(higher, high.start)


def _with_error(middle: Mention, error: Amount) -> Mention:
    """The middle of "5 ± 1 million kg", with the scale and the unit that follow its margin."""
    amount = middle.amount
    if amount.unit or amount.scale != 1:
        return middle
    unit = Unit() if error.unit == PERCENT and amount.value > 100 else error.unit
    return _mention(replace(amount, value=amount.value * error.scale, unit=unit), middle.start)


def _date(text: str, start: int) -> re.Match[str] | None:
    """A date or a time of day."""
    is_after_month = _AFTER_MONTH.search(text, max(0, start - 12), start)
    return _DATE.match(text, start) or (is_after_month and _DAY_OF_MONTH.match(text, start))


def _year(digits: re.Match[str]) -> Mention:
    value, (start, end) = float(digits[0]), digits.span()
    amount = Amount(value, Unit(), range(start, end), end)
    return Mention(Quantity(value), start, end, amount, is_year=True)


def _is_year(digits: re.Match[str], amount: Amount) -> bool:
    """Whether four digits are a year: "in 2020", but not "in 2000 homes" or "1950 kg"."""
    text, (start, end) = digits.string, digits.span()
    if _CUE_AFTER.match(text, end):
        return True
    is_round, is_count = digits[0].endswith("00"), _PLURAL.match(text, end)
    if any(power > 0 for _, power in amount.unit.powers) or (is_round and is_count):
        return False
    before = max(0, start - 24)
    if _CUE_BEFORE.search(text, before, start) or _DETERMINER.search(text, before, start):
        return True
    return not (is_round or is_count or amount.unit or digits[0] < "19")


_LATEX = [
    (re.compile(command), replacement)
    for command, replacement in [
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
    return _stated(text)[1]


def parse_range(text: str) -> tuple[Quantity, Quantity]:
    """The low and high ends, in one unit. For a single value they are equal."""
    low, _, high = _stated(text)
    if not low.fits(high.unit):
        ends = f"{dimension_of(low.unit).describe()} to {dimension_of(high.unit).describe()}"
        raise UnitError(f"A range cannot run from {ends}.")
    return low, high


def _stated(written: str) -> tuple[Quantity, Quantity, Quantity]:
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
        for command, replacement in _LATEX:
            text = command.sub(replacement, text)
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
