"""A known quantity, where it comes from, and what can be asked for one."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from fermi_mcts._record import Record
from fermi_mcts._sheet.lines import Citation, Source
from fermi_mcts._units import Quantity, from_zero

_MARGINS = {"almanac": 1.2, "reference": 1.1}


class Factor(Record):
    """An input of the sheet."""

    name: str
    value: float
    unit: str
    low: float
    high: float
    """With `low`, the 5th and 95th percentiles. Both equal `value` for an exact figure."""
    source: Source
    confidence: float | None = None
    """How well a guess's samples agreed: their entropy reward, from 0 to 1."""
    citation: Citation | None = None
    supplied: bool = False


def are_given(factors: Sequence[Factor]) -> bool:
    """Arithmetic on such figures alone is right or wrong, so no calibrated range suits it."""
    return bool(factors) and all(e.source in ("question", "user", "document") for e in factors)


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
