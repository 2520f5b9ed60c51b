"""Telling a temperature from a difference of two, and how far off a guessed one may be."""

import math
from collections.abc import Iterable
from dataclasses import replace
from typing import Literal as Choice

from fermi_mcts._language.hints import names_a_change
from fermi_mcts._units import (
    Literal,
    Quantity,
    Term,
    TwoReadings,
    Unit,
    dimension_of,
    physical,
    sum_terms,
)
from fermi_mcts._units.dimensions import TEMPERATURE
from fermi_mcts._units.spreads import Z_95

Degrees = Choice["differences", "absolute"] | None

ABSOLUTE_CONSTANTS = (8.314, 1.381e-23, 287.05, 5.670e-8, 2.898e-3)
"""In SI units: the gas constant, Boltzmann's, dry air's, Stefan's and Wien's."""
COLDEST = 150
"""A result of fewer kelvin than this is hardly a temperature to be stated in °C."""
ROOM = 293
"""In kelvin."""


def is_temperature(name: str, value: Quantity) -> bool:
    return value.fits("K") and value.si > 0 and not names_a_change(name)


def temperature_spread(kelvin: float) -> float:
    """A guess's standard deviation in decades: a few degrees at room temperature, more far from it.

    These figures are a judgement. Those for amounts are fitted, but would freeze a cup of coffee.
    """
    return 0.01 + 0.1 * abs(math.log10(kelvin / ROOM))


def temperature_reach(kelvin: float) -> float:
    """The factor by which such a guess's 90% range reaches either way."""
    return math.pow(10, Z_95 * temperature_spread(kelvin))


def degrees_in(written: Iterable[Literal]) -> Degrees:
    """What the sheet's physics multiplies: differences for a U-value, absolute for a gas law."""
    amounts = [(each.quantity, dimension_of(each.quantity.unit)) for each in written]
    per_degree = [e for e, kind in amounts if kind != TEMPERATURE and "K" in dict(kind.powers)]
    constants = [
        each
        for each in per_degree
        if any(math.isclose(each.si, known, rel_tol=5e-3) for known in ABSOLUTE_CONSTANTS)
    ]
    pressure = dimension_of("Pa")
    has_pressure = any(kind == pressure for _, kind in amounts)
    if len(constants) == len(per_degree):
        return "absolute" if constants or has_pressure else None
    may_be_a_gas = has_pressure and any(e.fits("J/kg/K") and "K" in e.unit for e in per_degree)
    return None if constants or may_be_a_gas else "differences"


def settled_product(term: Term, other: Term, multiplied: Term, degrees: Degrees) -> Term:
    """The product to use, of `term` and `other`, which read a temperature in either way.

    In a weighted mean they agree. Raises `TwoReadings` if it matters and `degrees` does not tell.
    """
    scale = Unit(multiplied.unit.powers)
    zero = Quantity(0, physical(scale)).si
    if term.dimension == TEMPERATURE and math.isclose(abs(term.si - other.si), zero):
        return replace(max(term, other, key=lambda each: each.si), unit=scale, readings=1.0)
    if degrees is None:
        value = Quantity(multiplied.si, "K").to(physical(scale)).value
        typed = f"{value:.6g} °{physical(scale)[-1]}"
        raise TwoReadings(
            f"The {typed} may be a difference, or a temperature. "
            f"Write `a rise of {typed}`, or `{multiplied.si:.6g} K`."
        )
    return term


def settled_kelvin(name: str, term: Term, degrees: Degrees) -> Term:
    """Kelvin to be shown in °C or °F, as a rise or a temperature: 80 K is 80 °C or -193 °C."""
    is_typed = isinstance(term.formula, Literal)
    is_derived = degrees == "differences" and not any(
        isinstance(each, Literal) and each.quantity.fits("K") for _, each in sum_terms(term.formula)
    )
    if names_a_change(name) or (
        is_derived and (term.si < COLDEST or not sum_terms(term.formula)[1:])
    ):
        return replace(term, readings=0.0)
    if is_typed or degrees == "absolute" or not term.si < COLDEST:
        return term
    raise TwoReadings(
        f"The {term.si:.6g} K may be a difference, or a temperature. For a difference, ask for "
        f"`K`, or name the line a rise. For a temperature, write `{term.si - 273.15:.6g} °C`."
    )
