"""A unit and its size. Pint is loaded only for a rare unit that is spelt out in full."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cache, lru_cache
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, cast

from fermi_mcts._units.dimensions import COUNT, Dimension, Powers, combine, positive, raised
from fermi_mcts._units.vocabulary import CURRENCIES, SIZES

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

_OFFSETS = {"degC": 273.15, "degF": 459.67 * 5 / 9}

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
    """A symbol's size and unit: 100 and km for the `100km` of L/100km, or 1,000 and none."""
    multiple = _MULTIPLE.match(symbol)
    return (float(multiple[0]), symbol[multiple.end() :]) if multiple else (1.0, symbol)


@lru_cache(maxsize=1024)
def measure_symbol(symbol: str) -> Measure:
    """The size and dimension of one canonical symbol."""
    if symbol in CURRENCIES or symbol in _BASES.values():
        return Measure(1.0, Dimension(((symbol, 1.0),)))
    multiple, base = split_multiple(symbol)
    powers: Powers
    if base != symbol:
        scale, powers = multiple, ((base, 1.0),) if base else ()
    elif symbol in SIZES:
        scale, powers = SIZES[symbol]
    else:
        scale, bases = pint_size(symbol)
        powers = tuple(bases.items())
    dimension = COUNT
    for name, power in powers:
        part = measure_symbol(name)
        scale, dimension = scale * part.scale**power, dimension * part.dimension**power
    return Measure(float(f"{scale:.16g}"), dimension, _OFFSETS.get(symbol, 0.0))


def pint_size(symbol: str) -> Size:
    from pint.util import to_units_container

    factor, root = _registry().get_root_units(symbol, check_nonmult=False)
    roots: dict[str, Any] = dict(to_units_container(root))
    powers = {_BASES[name]: float(power) for name, power in roots.items() if name in _BASES}
    return cast(float, factor) / 1000 ** roots.get("gram", 0), powers


@lru_cache(maxsize=1024)
def rare_unit(word: str) -> str | None:
    """Pint's name for a unit outside our vocabulary, if `word` spells that name out in full."""
    if not (word.isascii() and word.isidentifier()):
        return None
    spelling = word.lower().replace("metre", "meter").replace("litre", "liter")
    if not _defined_names().fullmatch(spelling):  # Most are counted things, and Pint loads slowly.
        return None
    for prefix, name, _ in _registry().parse_unit_name(spelling):
        full_name: str = prefix + name
        is_unit = name != "pi" and _is_proportional(name)  # Pint counts the number as one.
        if spelling in (full_name, full_name + "s") and is_unit:
            return full_name
    return None


@cache
def _defined_names() -> re.Pattern[str]:
    """Any name that Pint's files define, with any prefix or plural."""
    [folder] = cast(Any, find_spec("pint")).submodule_search_locations
    text = "".join(file.read_text("utf-8") for file in Path(folder).glob("*_en.txt"))
    prefixes, names = (re.findall(rf"(?m)^ *(\w+){end} *=", text) for end in ("-", ""))
    return re.compile(f"(?:{'|'.join(prefixes)})?(?:delta_)?(?:{'|'.join(names)})s?")


def _is_proportional(name: str) -> bool:
    """Whether one factor converts the unit, unlike decibels and rare temperature scales."""
    try:
        return bool(_registry().Quantity(0.0, name).to_root_units().magnitude == 0)
    except (ArithmeticError, TypeError, ValueError):
        return False


@dataclass(frozen=True, slots=True)
class Unit:
    powers: Powers = ()
    things: Powers = ()
    """Counted things, which cancel like metres."""

    def __mul__(self, other: Unit) -> Unit:
        return _product(self, other)

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float) -> Unit:
        return _power(self, exponent)

    def __bool__(self) -> bool:
        return bool(self.powers or self.things)

    @property
    def dimension(self) -> Dimension:
        parts = (raised(measure_symbol(name).dimension.powers, n) for name, n in self.powers)
        return Dimension.of(tuple(power for part in parts for power in part))

    @property
    def numerator(self) -> Unit:
        return Unit(positive(self.powers), positive(self.things))

    @property
    def denominator(self) -> Unit:
        """What it is per, with positive powers."""
        return self.numerator / self

    @staticmethod
    def of(symbol: str) -> Unit:
        return Unit(((symbol, 1.0),))

    @staticmethod
    def counting(thing: str) -> Unit:
        return Unit((), ((thing, 1.0),) if thing else ())


@lru_cache(maxsize=4096)  # A long sheet joins the same few units again and again.
def _product(a: Unit, b: Unit) -> Unit:
    return Unit(combine(a.powers + b.powers), combine(a.things + b.things))


@lru_cache(maxsize=4096)
def _power(unit: Unit, exponent: float) -> Unit:
    return Unit(combine(raised(unit.powers, exponent)), combine(raised(unit.things, exponent)))
