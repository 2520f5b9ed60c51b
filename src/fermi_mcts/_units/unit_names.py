"""Recognise one named unit, with its power, at a position in a text."""

import re
from typing import NamedTuple

from fermi_mcts._units.characters import FROM_SUPERSCRIPT, SUPERSCRIPT
from fermi_mcts._units.dimensions import Powers, raised
from fermi_mcts._units.registry import rare_unit
from fermi_mcts._units.vocabulary import JAPANESE, NAMES, NOT_IN_PROSE, SYMBOLS

MAX_UNIT_POWER = 12

_LETTERS = r"[A-Za-zµÅåöΩℓ]{1,30}"
_WORDS = re.compile(rf"({_LETTERS})(?:(?:[ _-]|(?<=fl)\. ?)({_LETTERS}))?(?:[ _-]({_LETTERS}))?")
_IDENTIFIER = re.compile(r"[A-Za-z][A-Za-z_]{0,40}")
_PREFIX = re.compile(
    r"quecto|ronto|yocto|zepto|atto|femto|pico|nano|micro|milli|centi|deci|deca|hecto|kilo|mega"
    r"|giga|tera|peta|exa|zetta|yotta|ronna|quetta"
)
_SIGNS = {text: powers for text, powers in SYMBOLS.items() if not re.fullmatch(_LETTERS, text)}
_SIGNS |= JAPANESE
_SIGN = re.compile("|".join(map(re.escape, sorted(_SIGNS, key=len, reverse=True))))
_POWER_BEFORE = re.compile(
    r"(?P<square>(?:square|sq\.?)[ _-]|平方)|(?:cubic|cu\.?)[ _-]|立方", re.IGNORECASE
)
_IN_WORD = re.compile(r"[A-Za-z]{2}")
_EXPONENT = r"-?[0-9]{1,3}(?:\.[0-9]{1,9})?"
_POWER_AFTER = re.compile(
    rf"(?:\^|\*\*)(?:({_EXPONENT})|[({{]({_EXPONENT})[)}}])|({SUPERSCRIPT})| (squared|cubed)\b"
)
_BARE_POWER = re.compile(r"[23](?![0-9A-Za-z]|[.,][0-9])")
_BARE_SIGNED_POWER = re.compile(r"-?[1-4](?![0-9A-Za-z.])")


class UnitMatch(NamedTuple):
    powers: Powers
    end: int


def match_unit(text: str, start: int, *, prose: bool, rare: bool = False) -> UnitMatch | None:
    """Read a unit such as `km²`, `square miles` or `light-years`.

    Outside prose a unit is expected, so the likes of "cup" and "d" are read as well.
    With `rare`, so is any unit of Pint's that is spelt out in full.
    """
    exponent = 1.0
    if before := _POWER_BEFORE.match(text, start):
        exponent, start = 2 if before["square"] else 3, before.end()
    name = _match_name(text, start, prose) or (_match_rare_name(text, start) if rare else None)
    if name is None:
        return None
    power, end = match_power(text, name.end)
    if bare := (_BARE_POWER if prose else _BARE_SIGNED_POWER).match(text, name.end):
        power, end = float(bare[0]), bare.end()
    if abs(power) > MAX_UNIT_POWER:
        return None
    return UnitMatch(raised(name.powers, exponent * power), end)


def match_power(text: str, start: int) -> tuple[float, int]:
    """The exponent written at `start`, or 1, and where it ends."""
    if not (match := _POWER_AFTER.match(text, start)):
        return 1, start
    written = next(group for group in match.groups() if group).translate(FROM_SUPERSCRIPT)
    return {"squared": 2, "cubed": 3}.get(written) or float(written), match.end()


def _match_name(text: str, start: int, prose: bool) -> UnitMatch | None:
    if (sign := _SIGN.match(text, start)) and not (
        not prose and _IN_WORD.match(text, sign.end() - 1)
    ):
        return None if prose and sign[0] in NOT_IN_PROSE else UnitMatch(_SIGNS[sign[0]], sign.end())
    if not (match := _WORDS.match(text, start)):
        return None
    words = [word for word in match.groups() if word]
    for count in range(len(words), 0, -1):  # the longest name wins: "light year", "pound force"
        phrase, end = " ".join(words[:count]), match.end(count)
        if text.startswith("_", end) and not prose:
            continue
        if phrase in SYMBOLS and not (prose and phrase in NOT_IN_PROSE):
            return UnitMatch(SYMBOLS[phrase], end)
        for name in _singulars(phrase):
            if name in NAMES and not (prose and NOT_IN_PROSE.intersection((name, phrase))):
                return UnitMatch(NAMES[name], end)
    return _match_prefixed(words[0].lower(), match.end(1))


def _match_prefixed(word: str, end: int) -> UnitMatch | None:
    """Any prefix, spelt out, before a known name: "petalitres", "kiloparsecs"."""
    prefix = _PREFIX.match(word)
    is_known = prefix and any(name in NAMES for name in _singulars(word[prefix.end() :]))
    name = rare_unit(word) if is_known else None
    return UnitMatch(((name, 1.0),), end) if name else None


def _match_rare_name(text: str, start: int) -> UnitMatch | None:
    if not (word := _IDENTIFIER.match(text, start)):
        return None
    name = rare_unit(word[0])
    return UnitMatch(((name, 1.0),), word.end()) if name else None


def _singulars(phrase: str) -> tuple[str, ...]:
    name = phrase.lower()
    sibilant = name.endswith(("ches", "sses"))
    return name, name.removesuffix("es" if sibilant else "s")
