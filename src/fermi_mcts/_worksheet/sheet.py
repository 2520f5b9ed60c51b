"""A formula with its factors, and the check that a run file holds a sound one."""

from __future__ import annotations

import math
from collections.abc import Iterable
from dataclasses import dataclass, replace

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._language import wanted_unit
from fermi_mcts._quantities import (
    Formula,
    Literal,
    Operation,
    Quantity,
    describe_dimension,
    dimension_of,
    evaluate,
    parse_formula,
    unknowns,
)
from fermi_mcts._record import Estimate, Factor


@dataclass(frozen=True)
class Sheet:
    formula: Formula
    factors: tuple[Factor, ...]
    """One for each name in the formula, in order of appearance."""

    @staticmethod
    def of(formula: Formula, factors: Iterable[Factor]) -> Sheet:
        """Of two factors with one name, the later counts."""
        by_name = {factor.name: factor for factor in factors}
        names = [unknown.name for unknown in unknowns(formula)]
        if missing := [name for name in names if name not in by_name]:
            raise InputError(f"The formula needs a value for {', '.join(map(repr, missing))}.")
        return Sheet(formula, tuple(by_name[name] for name in names))

    def result(self) -> Quantity:
        """The formula at the factors' medians, in SI units."""
        values = {factor.name: Quantity(factor.value, factor.unit) for factor in self.factors}
        return evaluate(self.formula, values)

    def value_in(self, unit: str) -> float:
        if not (result := self.result()).fits(unit):
            raise InputError(
                f"The formula gives {describe_dimension(result.unit)}, "
                f"but the answer is {describe_dimension(unit)}."
            )
        # Rounding drops the noise of the trip through SI units: 112, not 111.99999999999999.
        if not math.isfinite(value := float(f"{result.to(unit).value:.14g}")):
            raise InputError(f"The formula's value is too large to state in {unit}.")
        return value

    def over_period(self, question: str, unit: str) -> Sheet:
        """Litres per day answer "How many litres a day?". Add the period if `unit` needs it."""
        result = self.result()
        if not result.fits(unit) and (period := wanted_unit(question).period):
            for operator in "*/":
                mended = replace(self, formula=Operation(operator, self.formula, Literal(period)))
                if mended.result().fits(unit):
                    return mended
        return self


def sheet_of(estimate: Estimate) -> Sheet | None:
    """The estimate's sheet, or None unless it has a formula that gives the answer's unit."""
    check_run(estimate)
    if estimate.formula is None:
        return None
    sheet = Sheet.of(parse_formula(estimate.formula), estimate.factors)
    try:
        sheet.value_in(estimate.unit)
    except InputError:
        return None
    return sheet


def check_run(estimate: Estimate) -> None:
    """Raise `FermiError` if the parts of a run, which anyone may have written, do not agree."""
    try:
        dimension_of(estimate.unit)
        for path in estimate.paths:
            dimension_of(path.unit)
            if path.votes < 0 or path.reward < 0:
                raise InputError("A path has negative votes or a negative reward.")
        if estimate.chosen is not None and not 0 <= estimate.chosen < len(estimate.paths):
            raise InputError("The chosen path is missing.")
        for factor in estimate.factors:
            check_factor(factor)
        if estimate.formula is not None:
            Sheet.of(parse_formula(estimate.formula), estimate.factors)
    except InputError as error:
        raise FermiError(f"The run is damaged. {error}") from error


def check_factor(factor: Factor) -> None:
    dimension_of(factor.unit)
    ends = factor.low, factor.value, factor.high
    if factor.low != factor.high and min(ends) <= 0 <= max(ends):
        raise InputError(f"The range of {factor.name!r} reaches zero, which no lognormal does.")
