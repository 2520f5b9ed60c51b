"""The words that values are written in, loaded from the tables in `words/`."""

import re
from collections.abc import Iterator
from pathlib import Path

from fermi_mcts._units.dimensions import Powers

PREFIXES = {
    "f": ("femto", 1e-15),
    "p": ("pico", 1e-12),
    "n": ("nano", 1e-9),
    "u": ("micro", 1e-6),
    "m": ("milli", 1e-3),
    "c": ("centi", 1e-2),
    "d": ("deci", 1e-1),
    "h": ("hecto", 1e2),
    "k": ("kilo", 1e3),
    "M": ("mega", 1e6),
    "G": ("giga", 1e9),
    "T": ("tera", 1e12),
    "P": ("peta", 1e15),
    "E": ("exa", 1e18),
    "Z": ("zetta", 1e21),
}
_THOUSANDS = "fpnumkMGTPEZ"
_FACTOR = re.compile(r"([*/]?)([^*/^]+)(?:\^([0-9]))?")


def table(name: str) -> Iterator[list[str]]:
    """The rows of a table, as cells."""
    text = (Path(__file__).parent / "words" / f"{name}.txt").read_text(encoding="utf-8")
    for row in text.splitlines():
        if row and not row.startswith("#"):
            yield [cell.strip() for cell in row.split("|")]


def word_list(name: str) -> frozenset[str]:
    return frozenset(word for key, words in _LISTS if key == name for word in words.split())


def _powers(product: str) -> Powers:
    """Of a table's cell, such as `kg*m/s^2`."""
    return tuple(
        (symbol, float(exponent or 1) * (-1 if sign == "/" else 1))
        for sign, symbol, exponent in _FACTOR.findall(product)
        if symbol != "1"
    )


_LISTS = list(table("lists"))
CURRENCIES = word_list("currencies")

SIZES: dict[str, tuple[float, Powers]] = {}
"""Each unit but the base units, as so many of others."""
OWN_SIZES: dict[str, tuple[float, str]] = {}
"""The units that Pint lacks, as so many of one that it has."""
SYMBOLS: dict[str, Powers] = {code: _powers(code) for code in CURRENCIES}
NAMES: dict[str, Powers] = {}
JAPANESE: dict[str, Powers] = {}
JAPANESE_NAME: dict[str, str] = {}


def _add_unit(unit: str, size: str, prefixes: str, spelt: str, named: str, japanese: str) -> None:
    powers, symbols, names = _powers(unit), spelt.split(), named.split(", ") if named else []
    if size:
        number, _, of = size.removeprefix("!").partition(" ")
        SIZES[unit] = (float(number), _powers(of))
        if size.startswith("!"):
            OWN_SIZES[unit] = (float(number), of)
    SYMBOLS.update(dict.fromkeys([*symbols, unit] if unit.isidentifier() else symbols, powers))
    NAMES.update(dict.fromkeys(names, powers))
    JAPANESE.update(dict.fromkeys(japanese.split(), powers))
    if japanese:
        JAPANESE_NAME[unit] = japanese.split()[0]
    for prefix in prefixes.replace("*", _THOUSANDS):
        _add_prefixed(prefix, powers, symbols, names)


def _add_prefixed(prefix: str, unit: Powers, symbols: list[str], names: list[str]) -> None:
    word, size = PREFIXES[prefix]
    canonical = prefix + symbols[0]
    if canonical == "pm":  # Stored files call it `picometer`.
        return
    if canonical != "kg":
        SIZES[canonical] = (size, unit)
    powers = ((canonical, 1.0),)
    for letter in ("u", "µ") if prefix == "u" else (prefix,):
        # Of the other symbols only those in common use take a prefix: ml and kΩ, but not kgm.
        for symbol in (symbols[0], *{"l", "Ω", "Ohm", "sec"}.intersection(symbols)):
            SYMBOLS.setdefault(letter + symbol, powers)
    NAMES.update({word + name: powers for name in names})


for _row in table("units"):
    _add_unit(*_row)

SHORTHAND: dict[str, Powers] = {}
"""What a trade's spelling stands for, in units and counted things."""
FREQUENCIES: dict[str, Powers] = {}
"""What a spelling after an amount divides it by: the year of "p.a."."""

for _meaning, _spellings in table("shorthand"):
    _kind = FREQUENCIES if _meaning.startswith("/") else SHORTHAND
    _kind.update(dict.fromkeys(_spellings.split(), _powers(_meaning)))

CURRENCY_SIGN = "|".join(
    re.escape(symbol)
    for symbol in sorted(SYMBOLS, key=len, reverse=True)
    if SYMBOLS[symbol][0][0] in CURRENCIES and not symbol.isalpha()
)
"""A pattern for any sign that can stand before an amount of money."""


def scales(place: str) -> dict[str, float]:
    """The spellings that multiply a number in one of the places that `scales.txt` describes."""
    return {
        spelling: float(size)
        for size, where, spellings in table("scales")
        for spelling in spellings.split()
        if where == place
    }
