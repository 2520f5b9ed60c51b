"""A part of a formula, worked out, and the plain arithmetic that joins such parts."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

from fermi_mcts._units.dimensions import Dimension
from fermi_mcts._units.errors import FormulaError
from fermi_mcts._units.formula import (
    Call,
    Formula,
    Literal,
    Operation,
    Unknown,
    format_formula,
    sum_terms,
    with_operands,
)
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.units import PERCENT, Quantity, measure

if TYPE_CHECKING:
    from fermi_mcts._units.cells import Cells

ROUNDING_DIGITS = 9
"""Decimals kept before `ceil` and `floor`, so that 3.0000000000000004 buses are 3."""
_FUNCTIONS: dict[str, Callable[..., float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,  # Unlike `**`, it raises rather than go complex.
    **{name: getattr(math, name) for name in ("sqrt", "log", "log10", "log2", "exp")},
    "abs": abs,
    "min": min,
    "max": max,
    "ceil": lambda x: math.ceil(round(x, ROUNDING_DIGITS)),
    "floor": lambda x: math.floor(round(x, ROUNDING_DIGITS)),
    "round": lambda x: math.copysign(math.floor(round(abs(x) + 0.5, ROUNDING_DIGITS)), x),
}


class TwoReadings(FormulaError):
    """A line could mean either of two things. The message spells both."""


@dataclass(frozen=True, slots=True)
class Term:
    """A part of a formula, worked out."""

    formula: Formula
    """Rewritten so that it means only what it says."""
    si: float
    """With uncertain values at their medians. It is nan while an unknown has no value."""
    unit: Unit
    dimension: Dimension
    varies: bool = False
    readings: float | None = None
    """How many readings in °C or °F it adds up to: 1 is a temperature, and 0 a difference."""
    period: Unit | None = None
    """That of a growth, such as `1 + 6% a year`."""
    counts: Unit | None = None
    """The unit of time that a bare number counts, going by its name."""
    scaled: float = 1.0
    """The bare numbers that it was multiplied by: a twelfth, in `1 + [rate] / 12`."""
    bare_counts: int = 0
    """How many numbers that may count something multiply it, less those that divide it."""
    cells: Cells | None = None
    """Where it varies by an index. `si` is then the largest, which settles how all are read."""
    summed_over: Unit | None = None
    """The period that a sum of rates was multiplied by."""
    span: Literal | None = None
    """The time that it is a total over, such as 3 years."""

    def with_cells(self, cells: Cells, *, is_known: bool = True) -> Term:
        """The term with these cells, or as one figure if they vary by no index."""
        si = cells.largest if is_known else math.nan
        if is_known and not cells.over and math.isnan(si):
            raise FormulaError("The formula has no finite, real value.")
        return replace(self, si=si, cells=cells if cells.over else None)

    @staticmethod
    def of(literal: Literal) -> Term:
        size = measure(literal.quantity.unit)
        is_change = literal.quantity.unit.startswith("delta_")
        readings = 1.0 if size.offset else 0.0 if is_change else None
        varies = literal.spread is not None
        if literal.spread and math.isinf(2 * size.scale * sum(map(abs, literal.spread.parameters))):
            raise FormulaError("Its range is too wide to compute with.")
        return Term(literal, literal.quantity.si, literal.unit, size.dimension, varies, readings)

    @staticmethod
    def unknown(name: str, unit: Unit) -> Term:
        return replace(Term.of(Literal.of(math.nan, unit)), formula=Unknown(name), varies=True)


def combined(
    how: str | Call,
    parts: list[Term],
    unit: Unit,
    dimension: Dimension,
    readings: float | None = None,
) -> Term:
    formulas = [each.formula for each in parts]
    formula = Operation(how, *formulas) if isinstance(how, str) else with_operands(how, formulas)
    function = how if isinstance(how, str) else how.function
    varies = any(each.varies for each in parts)
    span = next((each.span for each in parts if each.span), None)
    if cells := next((each.cells for each in parts if each.cells), None):
        return Term(formula, math.nan, unit, dimension, varies, readings, span=span).with_cells(
            cells.joined(function, [each.cells or each.si for each in parts]),
            is_known=not any(math.isnan(each.si) for each in parts),
        )
    si = calculated(function, *(each.si for each in parts))
    return Term(formula, si, unit, dimension, varies, readings, span=span)


def calculated(function: str, *arguments: float) -> float:
    if any(map(math.isnan, arguments)):
        return math.nan
    try:
        result = float(_FUNCTIONS[function](*arguments))
    except OverflowError:
        result = math.inf
    except ZeroDivisionError:
        raise FormulaError("The formula divides by zero.") from None
    except ValueError:
        raise FormulaError("A root, power or logarithm in the formula has no real value.") from None
    if not math.isfinite(result):
        raise FormulaError("The formula overflows: its value is not finite.")
    return result


def number(value: float) -> Term:
    return Term.of(Literal(Quantity(value)))


def is_one(term: Term) -> bool:
    return isinstance(term.formula, Literal) and term.si == 1 and term.unit in (Unit(), PERCENT)


def as_operand(term: Term) -> str:
    """The term's text for a message, bracketed so that it can be pasted into a product."""
    text = format_formula(term.formula)
    text = text if len(text) <= 80 else f"{text[:80]}…"
    return f"({text})" if len(sum_terms(term.formula)) > 1 else text
