"""A known quantity, where it comes from, and what can be asked for one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Protocol

from fermi_mcts._quantities import Quantity, from_zero
from fermi_mcts._sheet import Citation, Factor, Source

_MARGINS = {"almanac": 1.2, "reference": 1.1}


@dataclass(frozen=True)
class Figure:
    name: str
    quantity: Quantity
    source: Source
    citation: Citation | None = None
    bounds: tuple[float, float] | None = None
    """In the quantity's unit: the range that the source states, or that its rivals span."""
    rivals: tuple[Figure, ...] = ()
    """Other values that the same files give for the same thing."""
    blanks: int = 0
    """The rows that a total leaves out, as they have no figure."""

    @staticmethod
    def of(factor: Factor) -> Figure:
        quantity, bounds = Quantity(factor.value, factor.unit), (factor.low, factor.high)
        return Figure(factor.name, quantity, factor.source, factor.citation, bounds)

    def factor(self, name: str | None = None) -> Factor:
        """As an input of an estimate. Only a typical or an undated figure is given a margin."""
        quantity = from_zero(self.quantity) if self.source in _MARGINS else self.quantity
        margin = _MARGINS.get(self.source, 1.0)
        low, high = self.bounds or _around(quantity.value, margin)
        return Factor(
            name=name or self.name,
            value=quantity.value,
            unit=quantity.unit,
            low=low,
            high=high,
            source=self.source,
            citation=self.citation,
        )


def _around(value: float, margin: float) -> tuple[float, float]:
    """To three figures, since people see these ends in the sheet."""
    ends = [value] if margin == 1 else [float(f"{value * m:.3g}") for m in (1 / margin, margin)]
    return min(ends), max(ends)


class Shelf(Protocol):
    def __call__(self, name: str, unit: str | None, /) -> Figure | None:
        """The figure that is the same quantity as `name` and fits `unit` (None: any)."""
