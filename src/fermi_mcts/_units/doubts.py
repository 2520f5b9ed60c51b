"""Spellings with several meanings, such as `ton` and `1.200`, and what a sheet shows of them."""

from __future__ import annotations

import re
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from functools import cache, lru_cache, partial

from fermi_mcts._units.characters import plain
from fermi_mcts._units.dimensions import LENGTH
from fermi_mcts._units.lexer import CURRENCY
from fermi_mcts._units.lexicon import match_unit
from fermi_mcts._units.line_syntax import BRACKETED
from fermi_mcts._units.numerals import EITHER_WAY, any_of, decimal_mark
from fermi_mcts._units.vocabulary import SYMBOLS, table, word_list

AS_TYPED = "-"

_NOT_VALUE = re.compile(rf'{BRACKETED}|(?<![0-9])"[^"]*"')
_WORD_START = re.compile(rf"(?<![A-Za-z_])[A-Za-zµ]|[°℃¢]|{CURRENCY}")
_SCALED_MONEY = re.compile(rf"(?:{CURRENCY}) ?[0-9.,]+ ?$")
_LETTERS = re.compile(r"[A-Za-z]+(?:/s\b)?")
_POWER_WORD = re.compile(r"(?i)(?:square|sq|cubic|cu)\b")
_NUMERAL = re.compile(r"(?<![0-9A-Za-z^])[0-9]+(?:[.,][0-9]+)+")
_ARGUMENTS = re.compile(r"[a-z]\([^()]*\)")
_SIDE = r"[0-9]*[.,]?[0-9]+"
_SIDES = re.compile(rf"(?<![\w.,/^$£€])({_SIDE})( ?[x×X] ?)(?:({_SIDE})\2)?({_SIDE}) ?")
_NO_SIDE = re.compile(r"[/^²³0-9]|\*\*| (?:per|an?|each|every|[a-z]+s|[a-z]+ly)\b")
"""After a length, these make it a rate, an area, or the size of things that are counted."""
_DOTTED_CURRENCIES = word_list("dotted currencies")
_FINELY_PRICED = frozenset({"L", "gallon", "kWh", "USD", "GBP", "CHF"})
"""What is priced to three decimals: fuel, electricity and other currencies."""


@dataclass(frozen=True)
class Ambiguity:
    spelling: str
    """As it is first typed."""
    meanings: tuple[str, ...]
    """What can be written in its place."""
    shown: tuple[str, ...]
    """The meanings that the sheet leaves open. If there is one, it is meant."""
    respell: Callable[[str, str], str]
    """A text with one of the meanings spelt out."""
    hinted: tuple[str, ...] = ()
    """The meanings to try next, if the sheet computes with none that is shown."""

    def is_in(self, text: str) -> bool:
        return self.respell(text, self.meanings[-1]) != text


def ambiguities(values: Sequence[str], wanted: Sequence[str], names: str) -> list[Ambiguity]:
    """Those of a sheet's values and of the units wanted of them. `names` is the rest of it."""
    whole = _masked("\n".join([*values, *wanted]))
    found = [*_of_marks(whole.splitlines()), *_of_sides(whole)]
    if not _any_spelling().search(whole):
        return found
    words = [word for value in (*values, *wanted) for word in _words(value)]
    given = {f"={unit}" for value in values for word in _words(value) for unit in word.units}
    prose = re.findall(r"[a-z][a-z0-9]*", f"{names} {whole}".lower())
    for spellings, rows in _table().items():
        if typed := next((each.text for each in words if each.is_one_of(spellings)), None):
            units = {u for each in words if not each.is_one_of(spellings) for u in each.units}
            signs = units | {s for word in prose for s in (word, word.removesuffix("s")) if s[2:]}
            shown, hinted = _shown(rows, signs | given | {"uk"}.intersection(prose))
            found.append(Ambiguity(typed, tuple(rows), shown, _respeller(spellings), hinted))
    return found


@cache
def _table() -> dict[frozenset[str], dict[str, list[str]]]:
    rows: dict[frozenset[str], dict[str, list[str]]] = {}
    for spellings, meaning, signs in table("doubts"):
        spaced = frozenset(each.replace("_", " ") for each in spellings.split())
        rows.setdefault(spaced, {})[meaning] = signs.split()
    return rows


@cache
def _any_spelling() -> re.Pattern[str]:
    spellings = any_of(each for group in _table() for each in group)
    return re.compile(rf"(?<![A-Za-z])(?:{spellings})(?![A-Za-z])", re.IGNORECASE)


def _shown(
    rows: dict[str, list[str]], present: set[str]
) -> tuple[tuple[str, ...], tuple[str, ...]]:
    def having(mark: str) -> list[str]:
        return [
            meaning
            for meaning, signs in rows.items()
            if any(present.issuperset(sign.removeprefix(mark).split("+")) for sign in signs)
        ]

    usual = [meaning for meaning, signs in rows.items() if "usual" in signs]
    shown = having("") or usual or having("~") or list(rows)
    return tuple(dict.fromkeys(shown + having("?"))), tuple(having("~"))


@dataclass(frozen=True)
class _Spelt:
    """A word of a value, with the units that it names."""

    text: str
    start: int
    units: tuple[str, ...]
    is_doubtful: bool = True

    def is_one_of(self, spellings: frozenset[str]) -> bool:
        if not self.is_doubtful or self.text in spellings:
            return self.is_doubtful
        lower = self.text.lower()  # GAL is a gal, but Cal is no cal, nor Mb/s an mb/s.
        if lower not in spellings or "/" in lower or (len(lower) < 3 and lower != "oz"):
            return False
        return self.text not in SYMBOLS or SYMBOLS[self.text] == SYMBOLS.get(lower)


def _masked(text: str) -> str:
    """Without the names of lines, and with every character in its place."""
    return _NOT_VALUE.sub(lambda name: "#" * len(name[0]), plain(text))


@lru_cache(maxsize=8192)
def _words(value: str) -> tuple[_Spelt, ...]:
    """A value's words with their units. The longest name wins, so "short ton" holds no "ton"."""
    text, position, found = _masked(value), 0, []
    while first := _WORD_START.search(text, position):
        start, letters = first.start(), _LETTERS.match(text, first.start())
        unit = None if _POWER_WORD.match(text, start) else match_unit(text, start, "formula")
        position = max(unit.end if unit else 0, first.end())
        if letters and (_any_spelling().fullmatch(letters[0]) or not unit):
            position = max(position, letters.end())
        if _SCALED_MONEY.search(text, max(0, start - 24), start) and position == start + 1:
            continue
        spelt, before, after = text[start:position], text[:start].rstrip(), text[position:]
        # A letter is a scale only after a number, and surely one before a noun: "5M users".
        is_scale = before[-1:].isdigit() and not re.match(r" (?!to\b|x\b)[a-z]", after)
        units = tuple(symbol for symbol, _ in unit.unit.powers + unit.unit.things) if unit else ()
        is_scale &= not re.search(r"[A-Za-z][23]$", text[max(0, start - 2) : start])  # W/m2K
        if spelt == "M":  # "2 M glucose" and "6220/M/cm" may be molar.
            is_scale = not re.match(r" (?:[a-z]+[^\Wsu]s|people)\b|\^|⁻", after)
        if spelt == "m":  # "40m users", or "6m lengths"
            is_scale = text[:start][-1:].isdigit() and bool(re.match(r" [a-z]{3,}s\b", after))
        found.append(_Spelt(spelt, start, units, is_scale or spelt not in ("K", "M", "B", "m")))
    return tuple(found)


def _respeller(spellings: frozenset[str]) -> Callable[[str, str], str]:
    def respell(text: str, meaning: str) -> str:
        for word in reversed(_words(text)) if meaning != AS_TYPED else ():
            if word.is_one_of(spellings):
                space = " " * text[: word.start][-1:].isdigit()
                text = text[: word.start] + space + meaning + text[word.start + len(word.text) :]
        return text

    return respell


def _of_sides(text: str) -> Iterator[Ambiguity]:
    """The doubts on sides: `50 x 40 x 30 cm` is a volume, but `4 x 5 m` may be four lengths."""
    first = {len(sides): typed for typed, sides, _ in reversed(list(_sides_in(text)))}
    for count, typed in first.items():
        meanings = tuple(map(str, range(count, 0, -1)))  # How many of the numbers are lengths.
        shown = meanings[:1] if count == 3 else meanings
        yield Ambiguity(typed, meanings, shown, partial(_with_sides, count))


def _sides_in(text: str) -> Iterator[tuple[str, list[str], str]]:
    """Each as it is typed, with its numbers and their one unit."""
    for found in _SIDES.finditer(text):
        word = match_unit(text, found.end(), "value")
        if word and word.unit.dimension == LENGTH and not _NO_SIDE.match(text, word.end):
            sides = [each for each in found.group(1, 3, 4) if each]
            yield text[found.start() : word.end], sides, text[found.end(4) : word.end]


def _with_sides(count: int, text: str, meaning: str) -> str:
    for typed, sides, unit in _sides_in(_masked(text)):
        if len(sides) == count:
            lengths = [side + unit for side in sides[-int(meaning) :]]
            spelt = " * ".join(sides[: -int(meaning)] + lengths)
            start = _masked(text).index(typed)
            text = text[:start] + spelt + text[start + len(typed) :]
    return text


def _of_marks(values: list[str]) -> Iterator[Ambiguity]:
    """Numbers such as 1.200, where the sheet's other numbers do not show the usual reading."""
    numerals = [(each[0], value) for value in values for each in _NUMERAL.finditer(value)]
    marks = {
        mark
        for numeral, value in numerals
        if (mark := decimal_mark(numeral))
        and not any(numeral in call for call in _ARGUMENTS.findall(value))
    }
    doubtful = {
        numeral: None
        for numeral, value in numerals
        if EITHER_WAY.fullmatch(numeral) and _may_be_continental(numeral, value, marks)
    }
    for numeral in doubtful:
        whole, decimal = numeral[:-4] + numeral[-3:], f"{numeral[:-4]}.{numeral[-3:]}".rstrip("0")
        decimal = decimal.rstrip(".") + "0" * (len(decimal) == len(numeral))
        continental = whole if "." in numeral else decimal
        shown = (continental,) if marks == {","} else (whole, decimal)
        yield Ambiguity(numeral, (whole, decimal), shown, _renumberer(numeral))


def _may_be_continental(numeral: str, value: str, marks: set[str]) -> bool:
    if "," in marks:
        return True
    units = {unit for word in _words(value) for unit in word.units}
    is_price = units & _FINELY_PRICED and "/" in value.replace(" per ", "/")
    if units & _DOTTED_CURRENCIES:  # €85.000, and €1,659 a litre
        is_fine = bool(is_price) and len(numeral) == 5
        return is_fine if "," in numeral else not is_fine
    # Few write 1.500 for one and a half, but for machinists and chemists.
    return re.search(r"\..00$", numeral) is not None and not (marks or "inch" in units)


def _renumberer(numeral: str) -> Callable[[str, str], str]:
    def respell(text: str, meaning: str) -> str:
        for each in reversed(list(_NUMERAL.finditer(_masked(text)))):
            text = (
                text[: each.start()] + meaning + text[each.end() :] if each[0] == numeral else text
            )
        return text

    return respell
