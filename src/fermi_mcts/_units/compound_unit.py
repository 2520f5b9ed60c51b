"""A unit as the sheet computes with it: powers of physical units, and of counted things."""

from __future__ import annotations

from dataclasses import dataclass

from fermi_mcts._units.dimensions import Dimension, Powers, combine, raised
from fermi_mcts._units.registry import measure_symbol


@dataclass(frozen=True, slots=True)
class Unit:
    powers: Powers = ()
    things: Powers = ()
    """Counted things, which cancel like metres."""

    def __mul__(self, other: Unit) -> Unit:
        return Unit(combine(self.powers + other.powers), combine(self.things + other.things))

    def __truediv__(self, other: Unit) -> Unit:
        return self * other**-1

    def __pow__(self, exponent: float) -> Unit:
        return Unit(combine(raised(self.powers, exponent)), combine(raised(self.things, exponent)))

    def __bool__(self) -> bool:
        return bool(self.powers or self.things)

    @property
    def dimension(self) -> Dimension:
        parts = (raised(measure_symbol(name).dimension.powers, n) for name, n in self.powers)
        return Dimension.of(tuple(power for part in parts for power in part))

    @staticmethod
    def of(symbol: str) -> Unit:
        return Unit(((symbol, 1.0),))

    @staticmethod
    def counting(thing: str) -> Unit:
        return Unit((), ((thing, 1.0),) if thing else ())
