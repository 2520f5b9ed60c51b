"""The one door to Pint. Only single names pass it, so Pint's evaluator never sees outside text."""

from __future__ import annotations

import json
import re
from functools import cache, lru_cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from fermi_mcts._units.dimensions import COUNT, Dimension
from fermi_mcts._units.vocabulary import CURRENCIES, OWN_SIZES

if TYPE_CHECKING:
    from pint import UnitRegistry

# Pint's root units, as ours. Its other roots (radian, count) have no dimension.
_BASES = {
    "gram": "kg",
    "meter": "m",
    "second": "s",
    "ampere": "A",
    "kelvin": "K",
    "mole": "mol",
    "candela": "cd",
    "bit": "bit",
}
_MULTIPLE = re.compile(r"[0-9.]+(?:e[+-][0-9]+)?")

SIZES = Path(__file__).with_name("sizes.json")
"""Pint's sizes of our vocabulary's units, since starting Pint takes longer than most sheets do."""

Size = tuple[float, dict[str, float]]


class Measure(NamedTuple):
    """A unit in SI terms: `si = value * scale + offset`. Only temperatures have an offset."""

    scale: float
    dimension: Dimension
    offset: float = 0.0


@cache
def _registry() -> UnitRegistry[Any]:
    from pint import UnitRegistry  # slow to import and to build, so left until it is needed

    return UnitRegistry()


def split_multiple(symbol: str) -> tuple[float, str]:
    """A symbol may be a multiple, as in L/100km, or a bare number, as in "per 1,000 people"."""
    multiple = _MULTIPLE.match(symbol)
    return (float(multiple[0]), symbol[multiple.end() :]) if multiple else (1.0, symbol)


@lru_cache(maxsize=1024)
def measure_symbol(symbol: str) -> Measure:
    """The size and dimension of one canonical symbol."""
    if symbol in CURRENCIES:
        return Measure(1.0, Dimension(((symbol, 1.0),)))
    size, base = OWN_SIZES.get(symbol) or split_multiple(symbol)
    if base != symbol:
        scale, dimension, _ = measure_symbol(base) if base else Measure(1.0, COUNT)
        return Measure(size * scale, dimension)
    scale, powers = _stored_sizes().get(symbol) or pint_size(symbol)
    offset = {"degC": 273.15, "degF": 459.67 * 5 / 9}.get(symbol, 0.0)
    return Measure(scale, Dimension.of(tuple(powers.items())), offset)


def pint_size(symbol: str) -> Size:
    from pint.util import to_units_container

    factor, root = _registry().get_root_units(symbol, check_nonmult=False)
    roots: dict[str, Any] = dict(to_units_container(root))
    powers = {_BASES[name]: float(power) for name, power in roots.items() if name in _BASES}
    return cast(float, factor) / 1000 ** roots.get("gram", 0), powers


@cache
def _stored_sizes() -> dict[str, Size]:
    return cast(dict[str, Size], json.loads(SIZES.read_bytes()))


@lru_cache(maxsize=1024)
def rare_unit(word: str) -> str | None:
    """Pint's name for a unit outside our vocabulary, if `word` spells that name out in full."""
    if not (word.isascii() and word.isidentifier()):
        return None
    spelling = word.lower().replace("metre", "meter").replace("litre", "liter")
    for prefix, name, _ in _registry().parse_unit_name(spelling):
        full_name: str = prefix + name
        is_unit = name != "pi" and _is_proportional(name)  # Pint counts the number as one.
        if spelling in (full_name, full_name + "s") and is_unit:
            return full_name
    return None


def _is_proportional(name: str) -> bool:
    """Decibels and the rarer temperature scales have no one factor to multiply by."""
    try:
        return bool(_registry().Quantity(0.0, name).to_root_units().magnitude == 0)
    except (ArithmeticError, TypeError, ValueError):
        return False
