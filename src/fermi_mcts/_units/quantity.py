"""A number with its unit."""

from __future__ import annotations

from dataclasses import dataclass

from fermi_mcts._units.units import conversion_factor, dimension_of, measure, parse_unit


@dataclass(frozen=True, slots=True)
class Quantity:
    """`unit` is empty for a count; otherwise text that Pint reads, with ISO currency codes."""

    value: float
    unit: str = ""

    @property
    def si(self) -> float:
        """The magnitude in SI base units, with data in bits and money in its own currency."""
        scale, _, offset = measure(self.unit)
        return self.value * scale + offset

    def fits(self, unit: str) -> bool:
        """Whether this can be expressed in `unit`."""
        return dimension_of(self.unit) == dimension_of(unit)

    def to(self, unit: str) -> Quantity:
        """The same quantity in another unit. Raises `UnitError` if the dimensions differ."""
        factor = conversion_factor(self.unit, unit)
        shift = (measure(self.unit).offset - measure(unit).offset) / measure(unit).scale
        return Quantity(self.value * factor + shift, parse_unit(unit))


def as_difference(quantity: Quantity) -> Quantity:
    """A rise of 10 °C is 10 K. Any other quantity is itself."""
    scale, _, offset = measure(quantity.unit)
    return Quantity(quantity.value * scale, "K") if offset else quantity


def from_zero(quantity: Quantity) -> Quantity:
    """In kelvin if it is in °C or °F, so that ratios mean something. Otherwise itself."""
    return quantity.to("K") if measure(quantity.unit).offset else quantity
