"""What one word after a number means: a unit, a counted thing, or a word that describes one."""

from __future__ import annotations

import difflib
import re
import unicodedata
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Literal, NamedTuple

from fermi_mcts._text import MONEY_SIGNS
from fermi_mcts._units import things
from fermi_mcts._units.dimensions import TIME, Powers
from fermi_mcts._units.errors import UnitError, quoted
from fermi_mcts._units.numerals import ENGLISH_SCALES, FIRST_WORDS, SCALE_NAMES, any_of
from fermi_mcts._units.registry import Unit, rare_unit
from fermi_mcts._units.vocabulary import (
    CURRENCIES,
    FREQUENCIES,
    JAPANESE,
    NAMES,
    PREFIXES,
    SHORTHAND,
    SYMBOLS,
    table,
    word_list,
)

Place = Literal["value", "formula", "alone", "physical", "prose"]
"""Where a text stands. In a `value`, "cups" and "barns" are things, and in a `formula` units. A
unit that stands `alone` has no arithmetic around it, and a `physical` one takes only the listed
things. In `prose`, any noun is a thing."""

PERIODS = dict(
    zip("秒分時日週月年", ("s", "minute", "hour", "day", "week", "month", "year"), strict=True)
)

_KEYWORDS = word_list("keywords")
_LABELS = word_list("labels")
_FUNCTION_WORDS = word_list("function words") | FIRST_WORDS
_NOT_IN_PROSE = word_list("not in prose")
_THINGS_IN_VALUES = word_list("things in values")

_LETTERS = r"[A-Za-zµÅåöłΩℓ]{1,30}"
_NAME = re.compile(rf"({_LETTERS})(?:(?:[ _-]|(?<=fl)\. ?)({_LETTERS}))?(?:[ _-]({_LETTERS}))?")
_WORD = re.compile(r"[A-Za-zµÀ-ÖØ-öø-ÿ][A-Za-z0-9₂µÀ-ÖØ-öø-ÿ]{0,40}")
_HYPHENATED = re.compile(r"[A-Za-z][A-Za-z0-9]{0,20}-[a-z]{2,20}")
_PROSE_NOUN = re.compile(
    r"(?<![0-9])[A-Za-z][A-Za-z0-9₂'-]{0,30}|[人個台世帯本回件]{1,2}|[一-鿿]{1,2}?(?=[/毎])"
)
_IDENTIFIER = re.compile(r"[A-Za-zµ][A-Za-z0-9²_]{0,40}")
_QUOTED = re.compile(r'"([^"\[\]#]{1,40})"')
_JAPANESE_NOUN = re.compile(
    r"(?:(?![以半未強弱割分約程超毎倍万億兆千百十〜前後])[一-鿿]){1,4}|[ァ-ー]{2,12}|[つ倍]"
)
_SIGNS = {s: unit for s, unit in SYMBOLS.items() if not s.isascii() or not s.isidentifier()}
_SIGNS = {s: unit for s, unit in _SIGNS.items() if not s.isalpha()} | JAPANESE
_SIGN = re.compile(rf"(?:{any_of(_SIGNS)})(?!(?<=[A-Za-z])[A-Za-z])")
_MARK = re.compile(r"(?<=[0-9¼-¾⅐-⅞])(?:(\"|''|”)|'(?![A-Za-wyz]))")
_DEGREES = re.compile(r"(?:° ([CF])|(?:(?<=[0-9])|(?<=[0-9] ))([CF]))\b(?![$'/]|-[A-Za-z])")
_POWER_BEFORE = re.compile(r"(?i)((?:square|sq\.?)[ _-]|sq\.|平方)|(?:cubic|cu\.?)[ _-]|cu\.|立方")
_KIND = re.compile(
    rf"(?i)(?:({any_of(word_list('working kinds'))})|{any_of(word_list('plain kinds'))})[ -]"
)
_COUNTRY = re.compile(r" ?\((UK|US|imperial|imp|metric|short|long)\)", re.IGNORECASE)
_MASS_OF = re.compile(rf"(k?g|[kMG]?t|lbs?)({any_of(things.SUBSTANCES)})(?:q|-eq)?\b")
_FLOP = re.compile(r"(?:([kMGTPEZ]) ?)?(?:FLOP|[Ff]lop)(?:(S)|s)?\b")
_STRENGTH = re.compile(r"% ?\(?(?:(w/v)|v/v|w/w)\)?")
_PER_MOLAR = re.compile(r"M(?=\^[({]?-|⁻)")
_MULTIPLE = re.compile(r"(?<![^*])([0-9]+(?:e\+[0-9]+)?)([A-Za-z_]*)")
_ABBREVIATED = re.compile(r"\.(?:$|[ /)])")
_FREQUENCY = re.compile(
    rf"(?<![A-Za-z]{{2}})(?:({any_of(FREQUENCIES)})"
    r"|[qQ]([1-9][0-9]?) ?(?:h|H|hrs?))(?![A-Za-z0-9/])"
)
_ACTIVE = re.compile(r"(?:daily|weekly|monthly)(?= active )")
_NOT_INCHES = re.compile(
    r"in(?![ -](?i:w[cg]|hg|lbs?)\b)"
    rf"(?:-| +(?!(?:to|x|per|of|in|OC|wide|long|thick|deep)\b)[\w{MONEY_SIGNS}])"
)
_FALSE_FRIEND = re.compile(  # "25 in a classroom", "2 second-hand cars", "40 T-shirts"
    rf"in(?:-| +[\w(\"'*{MONEY_SIGNS}])|seconds?[ -]hand|A [a-z]+ [a-z]"
    r"|[A-Za-z]['-](?:s\b|[A-Za-z]{4})"
)
_AGENT = re.compile(r"[A-Za-z]{2,20}-(?=(?:hour|day|week|month|year|minute|mile|km|kilomet))")


class Word(NamedTuple):
    unit: Unit
    end: int
    kind: Literal["unit", "thing", "label"] = "unit"


def match_word(text: str, start: int, place: Place) -> Word | None:
    """A word of a typed unit. None at a word of the grammar, or at one that is not understood."""
    word = _WORD.match(text, start)
    if text.startswith("o.c.", start):  # on centres
        return Word(Unit(), start + 4, "label")
    if active := _ACTIVE.match(text, start):  # "monthly active users" are no rate
        return Word(Unit(), active.end(), "label")
    if _NOT_INCHES.match(text, start) or (word and word[0] in _KEYWORDS - {"per"}):
        return None
    if found := match_unit(text, start, place):
        return found
    if word and word[0] in _LABELS and things.listed_thing(word[0]) is None and place != "physical":
        return Word(Unit(), word.end(), "label")
    if (
        word
        and things.listed_thing(word[0]) is None
        and (powers := _miscased().get(word[0].lower()))
    ):
        return Word(_with_things(powers), word.end())
    if found := _thing(text, start, place):
        return found
    if not word or word[0] in _KEYWORDS:
        return None
    if place != "physical":
        for label in filter(None, (_HYPHENATED.match(text, start), word)):
            if things.can_describe(label[0]):
                return Word(Unit(), label.end(), "label")
    return _rare(text, start)


def match_prose_word(text: str, start: int, *, may_be_unit: bool) -> Word | None:
    """A word after a number in running text, where a noun has no unit."""
    if may_be_unit and not _FALSE_FRIEND.match(text, start):
        agent = _AGENT.match(text, start)  # GPU-hours are hours.
        found = match_unit(text, start, "prose") or (
            agent and match_unit(text, agent.end(), "prose")
        )
        if found and found.unit.powers:
            return Word(Unit(found.unit.powers), found.end)
    noun = _PROSE_NOUN.match(text, start)
    return Word(Unit(), noun.end(), "thing") if noun and noun[0] not in _FUNCTION_WORDS else None


def match_unit(text: str, start: int, place: Place) -> Word | None:
    """A unit of the vocabulary, such as `km`, `square miles`, `gCO2e` or `working days`."""
    if (before := _POWER_BEFORE.match(text, start)) and (
        found := _named(text, before.end(), place)
    ):
        return Word(found.unit ** (2 if before[1] else 3), found.end)
    if place != "prose" and (kind := _KIND.match(text, start)):
        found = match_unit(text, kind.end(), place) if not _KIND.match(text, kind.end()) else None
        if found and (not kind[1] or found.unit.dimension == TIME):
            return Word(found.unit * Unit.counting(things.WORKING if kind[1] else ""), found.end)
    return _special(text, start, place) or _named(text, start, place)


def match_frequency(text: str, start: int, place: Place) -> Word | None:
    """Such as "daily" or "p.a.", as the unit that it multiplies an amount by."""
    often = _FREQUENCY.match(text, start)
    if not often or _ACTIVE.match(text, start) or (place == "prose" and often[0] in _NOT_IN_PROSE):
        return None
    powers = FREQUENCIES[often[1]] if often[1] else ((f"{often[2]}hour", -1.0),)
    return Word(_with_things(powers), often.end())


def kilo(context: str) -> Unit:
    """The unit that a bare キロ is short for, going by the words around it."""
    return Unit.of("km" if re.search("[速距長走歩道周]", context) else "kg")


def _special(text: str, start: int, place: Place) -> Word | None:
    if mark := _MARK.match(text, start):
        is_quote = place == "prose" and not re.search(
            r"[0-9]' ?[0-9]{1,2}[\"'”]", text[max(0, start - 5) : start + 6]
        )
        return None if is_quote else Word(Unit.of("inch" if mark[1] else "ft"), mark.end())
    if (degrees := _DEGREES.match(text, start)) and place != "formula":
        return Word(Unit.of(f"deg{degrees[1] or degrees[2]}"), degrees.end())
    mass = _MASS_OF.match(text, start)
    if mass and not (
        mass[2] == "K" and text.endswith(("/", "/("), 0, start)
    ):  # kJ/kgK is by kelvin.
        return Word(Unit(SYMBOLS[mass[1]]) * Unit.counting(mass[2]), mass.end())
    if flop := _FLOP.match(text, start):
        unit = Unit(SYMBOLS[f"{flop[1]}FLOP"] if flop[1] else (), (("FLOP", 1.0),))
        return Word(unit / Unit.of("s") if flop[2] else unit, flop.end())
    if strength := _STRENGTH.match(text, start):
        unit = Unit.of("g") / Unit.of("100mL") if strength[1] else Unit.of("percent")
        return Word(unit, strength.end())
    if _PER_MOLAR.match(text, start):
        return Word(Unit(NAMES["molar"]), start + 1)
    if place == "physical" and (multiple := _MULTIPLE.match(text, start)):  # 1000GBP, for £k
        is_known = float(multiple[1]) in SCALE_NAMES and (multiple[2] or "m") in SYMBOLS
        return Word(Unit.of(multiple[0]), multiple.end()) if is_known else None
    if text.startswith("キロ", start) and not _SIGN.match(text, start):
        return Word(kilo(text[max(0, start - 16) : start + 6]), start + 2)
    return None


def _named(text: str, start: int, place: Place) -> Word | None:
    barred = {"prose": _NOT_IN_PROSE, "value": _THINGS_IN_VALUES}.get(place, frozenset())
    if sign := _SIGN.match(text, start):
        return None if sign[0] in barred else Word(Unit(_SIGNS[sign[0]]), sign.end())
    whole = _IDENTIFIER.match(text, start)
    if whole and whole[0] in SHORTHAND and whole[0] not in barred:
        return Word(_with_things(SHORTHAND[whole[0]]), whole.end())
    if whole and not whole[0].isalpha() and whole[0] in SYMBOLS and whole[0] not in barred:
        return Word(Unit(SYMBOLS[whole[0]]), whole.end())
    if not (match := _NAME.match(text, start)):
        return None
    words = [word for word in match.groups() if word]
    for count in range(len(words), 0, -1):  # The longest name wins: "light year", "pound force".
        phrase, end = " ".join(words[:count]), match.end(count)
        if place != "prose" and re.match(r"[_À-ÖØ-öø-ÿ]|[0-9]+[A-Z]", text[end : end + 3]):
            continue
        if (powers := _look_up(phrase, barred)) is not None:
            country = _COUNTRY.match(text, end)
            if country and (local := _look_up(f"{country[1]} {phrase}", barred)):
                return Word(Unit(local), country.end())
            is_abbreviated = place != "prose" and _ABBREVIATED.match(text, end)
            return Word(Unit(powers), end + bool(is_abbreviated))
    return None


def _look_up(phrase: str, barred: frozenset[str]) -> Powers | None:
    if phrase in barred:
        return None
    if phrase in SYMBOLS:
        return SYMBOLS[phrase]
    name = phrase.lower()
    for singular in (name, name.removesuffix("es" if name.endswith(("ches", "sses")) else "s")):
        if singular in NAMES and singular not in barred:
            return NAMES[singular]
    stem = phrase.removesuffix("s")  # "kohms", "Mbits"
    return SYMBOLS.get(stem) if len(stem) > 3 and stem not in barred and stem not in NAMES else None


@cache
def _miscased() -> dict[str, Powers]:
    """By its lower case, each symbol that has one meaning in any case: kwh, but not mwh.

    Short symbols, currencies and rare prefixes are left out, as they spell words and initials.
    """
    meanings: dict[str, set[Powers]] = {}
    for symbol, powers in (SYMBOLS | SHORTHAND).items():
        meanings.setdefault(symbol.lower(), set()).add(powers)
    return {
        symbol: powers
        for symbol, (powers, *others) in meanings.items()
        if not others
        and (len(symbol) > 2 or (len(symbol) == 2 and symbol[0] == "k"))
        and symbol.upper() not in CURRENCIES
        and not (symbol[0] in "fpndhez" and symbol[1:] in meanings and symbol not in SYMBOLS)
    }


def _with_things(powers: Powers) -> Unit:
    """A table's meaning, in which whatever is no unit is a counted thing."""
    units = tuple(each for each in powers if each[0] in SYMBOLS or each[0][0].isdigit())
    return Unit(units, tuple(each for each in powers if each not in units))


def _thing(text: str, start: int, place: Place) -> Word | None:
    named: Callable[[str], str | None]
    named = things.listed_thing if place == "physical" else things.thing_named
    if joined := _HYPHENATED.match(text, start):  # "e-bikes", "sign-ups"
        for spelling in (joined[0], joined[0].replace("-", "")):
            if name := things.listed_thing(spelling):
                return Word(Unit.counting(name), joined.end(), "thing")
        if things.can_describe(joined[0]):
            return None
    if word := _WORD.match(text, start):
        if word[0] in things.SUBSTANCES:
            return Word(Unit.counting(word[0]), word.end(), "thing")
        is_listed = things.listed_thing(word[0]) is not None
        may_be_rare = not is_listed and (place != "value" or text.startswith("_", word.end()))
        if may_be_rare and (rare := _rare(text, start)):
            return rare
        name = named(unicodedata.normalize("NFKD", word[0]).encode("ascii", "ignore").decode())
    elif word := _QUOTED.match(text, start) or _JAPANESE_NOUN.match(text, start):
        spelling = word[0].strip('"')
        name = things.listed_thing(spelling)
        name = things.singular(spelling) if name is None and place != "physical" else name
    else:
        return None
    end = word.end() + bool(len(word[0]) < 4 and _ABBREVIATED.match(text, word.end()))  # "pcs."
    return None if name is None else Word(Unit.counting(name), end, "thing")


def _rare(text: str, start: int) -> Word | None:
    word = _IDENTIFIER.match(text, start)
    name = rare_unit(word[0]) if word else None
    return Word(Unit.of(name), word.end()) if word and name else None


class UnknownWord(UnitError):
    """`is_slip` says that the word is nearly a unit or a scale, and so is no counted thing."""

    def __init__(self, word: str) -> None:
        self.word = word
        meanings = [meaning for spelt, meaning, _ in table("doubts") if word in spelt.split()]
        nearest = meanings or _nearest(word)
        self.is_slip = bool(nearest)
        offer = f" Did you mean {' or '.join(map(repr, nearest))}?" if nearest else ""
        escape = "" if nearest else " If it is a thing that you count, put it in double quotes."
        super().__init__(f"Unknown unit or word {quoted(word)}.{offer}{escape}")


@lru_cache(maxsize=1024)
def _nearest(word: str) -> list[str]:
    """What a slip was meant for. One guess at another size would be worse than none."""
    if word in SYMBOLS:
        return []
    if cased := [each for each in (*SYMBOLS, *SHORTHAND) if each.lower() == word.lower()]:
        return list({SYMBOLS.get(each, each): each for each in cased[::-1]}.values())[::-1]
    known = [name for name in (*NAMES, *ENGLISH_SCALES) if _size(name) == _size(word.lower())]
    return (
        difflib.get_close_matches(word.lower().removesuffix("s"), known, 1, 0.8) if word[3:] else []
    )


def _size(name: str) -> str:
    """The part of a name that a suggestion must keep: its first letter, and any prefix."""
    return next((prefix[:3] for prefix, _ in PREFIXES.values() if name[:3] == prefix[:3]), name[:1])
