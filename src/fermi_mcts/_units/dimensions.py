"""Dimensions: what a unit measures, as powers of base units."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import dataclass
from functools import lru_cache

from fermi_mcts._units.characters import words

Powers = tuple[tuple[str, float], ...]
"""Unit symbols with their exponents: `(("km", 1), ("hour", -1))`."""

MAX_UNIT_POWER = 12

# Currencies are base units too, and sort before these.
_BASE_ORDER = {base: rank for rank, base in enumerate(words("bit kg m s A K mol cd"), start=1)}


def combine(powers: Iterable[tuple[str, float]]) -> Powers:
    """Add up the exponents of each symbol, and drop those that cancel."""
    totals: dict[str, float] = {}
    for symbol, exponent in powers:
        totals[symbol] = totals.get(symbol, 0) + exponent
    snapped = ((symbol, _snap(exponent)) for symbol, exponent in totals.items())
    return tuple((symbol, exponent) for symbol, exponent in snapped if exponent)


def raised(powers: Powers, exponent: float) -> Powers:
    return tuple((symbol, power * exponent) for symbol, power in powers)


def positive(powers: Powers) -> Powers:
    return tuple((symbol, power) for symbol, power in powers if power > 0)


def write_powers(powers: Powers) -> str:
    """Canonical unit text, in Pint's syntax: `kg*m/s**2`, `1/day`, or nothing for a count."""
    above = "*".join(_write_power(symbol, power) for symbol, power in powers if power > 0)
    below = [_write_power(symbol, -power) for symbol, power in powers if power < 0]
    return "/".join([above or "1", *below]) if below else above


def _write_power(symbol: str, exponent: float) -> str:
    return symbol if exponent == 1 else f"{symbol}**{exponent:.5f}".rstrip("0").rstrip(".")


def _snap(exponent: float) -> float:
    """Round to a simple fraction, so that three cube roots of a metre make exactly a metre."""
    fraction = round(exponent * 840) / 840  # 840 is a multiple of every denominator up to 8
    return fraction if abs(fraction - exponent) < 1e-4 else round(exponent, 5)


@dataclass(frozen=True, order=True, slots=True)
class Dimension:
    """Powers of the SI base units, the bit and each currency. A count has none."""

    powers: Powers = ()

    @staticmethod
    @lru_cache(maxsize=4096)
    def of(powers: Powers) -> Dimension:
        ordered = sorted(combine(powers), key=lambda power: (_BASE_ORDER.get(power[0], 0), power))
        return Dimension(tuple(ordered))

    def __mul__(self, other: Dimension) -> Dimension:
        return Dimension.of(self.powers + other.powers)

    def __truediv__(self, other: Dimension) -> Dimension:
        return Dimension.of(self.powers + raised(other.powers, -1))

    def __pow__(self, exponent: float) -> Dimension:
        return Dimension.of(raised(self.powers, exponent))

    @property
    def unit(self) -> str:
        """The coherent SI unit, in base units."""
        return write_powers(self.powers)

    def describe(self) -> str:
        """A noun phrase for messages: "a mass", "a volume per time", "money in USD"."""
        names = _NAMES | {
            _dimension(**{base: 1}): f"money in {base}"
            for base, _ in self.powers
            if base not in _BASE_ORDER
        }
        if self in names:
            return names[self]
        for divisor in _DIVISORS:
            if self * divisor in names:
                return f"{names[self * divisor]} per {names[divisor].split()[-1]}"
        return f"a quantity in {self.unit}"


def _dimension(**exponents: float) -> Dimension:
    return Dimension.of(tuple(exponents.items()))


COUNT = Dimension()
TIME = _dimension(s=1)
LENGTH = _dimension(m=1)
MASS = _dimension(kg=1)
ENERGY = _dimension(kg=1, m=2, s=-2)
INFORMATION = _dimension(bit=1)
TEMPERATURE = _dimension(K=1)

_NAMES = {
    COUNT: "a count",
    TIME: "a time",
    LENGTH: "a length",
    MASS: "a mass",
    ENERGY: "an energy",
    INFORMATION: "an amount of data",
    LENGTH**2: "an area",
    LENGTH**3: "a volume",
    LENGTH / TIME: "a speed",
    LENGTH / TIME**2: "an acceleration",
    MASS / LENGTH**3: "a density",
    ENERGY / TIME: "a power",
    ENERGY / LENGTH: "a force",
    ENERGY / LENGTH**3: "a pressure",
    TEMPERATURE: "a temperature",
    _dimension(mol=1): "an amount of substance",
    _dimension(A=1): "an electric current",
    _dimension(A=1, s=1): "an electric charge",
    _dimension(kg=1, m=2, s=-3, A=-1): "a voltage",
}
_DIVISORS = (TIME, MASS, LENGTH**2, LENGTH**3, LENGTH, ENERGY, INFORMATION)
