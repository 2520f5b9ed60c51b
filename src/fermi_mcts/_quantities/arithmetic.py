"""The value and the dimension of a formula, worked on SI magnitudes."""

from __future__ import annotations

import math
import operator
from collections.abc import Callable, Mapping
from typing import TYPE_CHECKING, TypeVar

from fermi_mcts._quantities.dimensions import COUNT, Dimension
from fermi_mcts._quantities.errors import FormulaError, quoted
from fermi_mcts._quantities.formula import (
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Pi,
    Unknown,
    unknowns,
)
from fermi_mcts._quantities.quantity import Quantity
from fermi_mcts._quantities.unit_names import MAX_UNIT_POWER
from fermi_mcts._quantities.units import dimension_of

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_Value = TypeVar("_Value")

_OPERATORS: dict[str, Callable[[float, float], float]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "/": operator.truediv,
    "^": math.pow,  # unlike `**`, it raises rather than go complex
}
_UFUNCS = {"+": "add", "-": "subtract", "*": "multiply", "/": "divide", "^": "power"}


def formula_unit(formula: Formula, units: Mapping[str, str] | None = None) -> str:
    """The result's SI unit. `units` overrides declarations, and the default is a count."""
    declared = {unknown.name: unknown.unit or "" for unknown in unknowns(formula)}
    dimensions = {
        name: dimension_of((units or {}).get(name, unit)) for name, unit in declared.items()
    }
    return _dimension(formula, dimensions, None).unit


def evaluate(formula: Formula, values: Mapping[str, Quantity]) -> Quantity:
    """The result in SI base units. It is finite and real, or this raises `FormulaError`."""
    used = {unknown.name: _look_up(unknown.name, values) for unknown in unknowns(formula)}
    magnitudes = {name: quantity.si for name, quantity in used.items()}
    dimensions = {name: dimension_of(quantity.unit) for name, quantity in used.items()}
    unit = _dimension(formula, dimensions, magnitudes).unit
    return Quantity(_magnitude(formula, magnitudes), unit)


def evaluate_draws(
    formula: Formula, si_values: Mapping[str, NDArray[np.float64]]
) -> NDArray[np.float64]:
    """The SI magnitude for each draw, or nan where `evaluate` would refuse. Units are unchecked."""
    import numpy as np  # the rest of this package starts faster without it

    def draws(node: Formula) -> NDArray[np.float64]:
        match node:
            case Literal() | Pi():
                result = np.asarray(_magnitude(node, {}))
            case Unknown(name):
                result = np.asarray(_look_up(name, si_values), dtype=np.float64)
            case Negation(operand):
                result = -draws(operand)
            case Call(function, argument):
                result = getattr(np, function)(draws(argument))
            case Operation(symbol, left, right):
                a, b = draws(left), draws(right)
                result = getattr(np, _UFUNCS[symbol])(a, b)
                if symbol == "^":  # nan**0 and 1**nan are both 1
                    result = np.where(np.isnan(a) | np.isnan(b), np.nan, result)
        return np.where(np.isfinite(result), result, np.nan)

    shape = np.broadcast_shapes(*(np.shape(values) for values in si_values.values()))
    with np.errstate(all="ignore"):
        return np.broadcast_to(draws(formula), shape).copy()


def _look_up(name: str, values: Mapping[str, _Value]) -> _Value:
    if name not in values:
        raise FormulaError(f"The unknown {quoted(name)} has no value.")
    return values[name]


def _magnitude(formula: Formula, magnitudes: Mapping[str, float]) -> float:
    match formula:
        case Literal(quantity):
            result = quantity.si
        case Unknown(name):
            result = magnitudes[name]
        case Pi():
            result = math.pi
        case Negation(operand):
            result = -_magnitude(operand, magnitudes)
        case Call(function, argument):
            result = _apply(getattr(math, function), _magnitude(argument, magnitudes))
        case Operation(symbol, left, right):
            operands = _magnitude(left, magnitudes), _magnitude(right, magnitudes)
            result = _apply(_OPERATORS[symbol], *operands)
    if not math.isfinite(result):
        raise FormulaError("The formula overflows: its value is not finite.")
    return result


def _apply(function: Callable[..., float], *arguments: float) -> float:
    try:
        return function(*arguments)
    except OverflowError:
        return math.inf
    except ZeroDivisionError:
        raise FormulaError("The formula divides by zero.") from None
    except ValueError:
        raise FormulaError("A root, power or logarithm in the formula has no real value.") from None


def _dimension(
    formula: Formula, dimensions: Mapping[str, Dimension], magnitudes: Mapping[str, float] | None
) -> Dimension:
    """`magnitudes`, where known, settle the exponents that hold an unknown."""

    def of(node: Formula) -> Dimension:
        match node:
            case Literal(quantity):
                return dimension_of(quantity.unit)
            case Unknown(name):
                return dimensions[name]
            case Pi():
                return COUNT
            case Negation(operand):
                return of(operand)
            case Call("sqrt", argument):
                return of(argument) ** 0.5
            case Call(function, argument):
                return _plain_number(of(argument), f"The argument of {function}")
            case Operation("*", left, right):
                return of(left) * of(right)
            case Operation("/", left, right):
                return of(left) / of(right)
            case Operation("^", base, exponent):
                _plain_number(of(exponent), "An exponent")
                return _raised(of(base), exponent, magnitudes)
            case Operation(_, left, right):
                a, b = of(left), of(right)
                if a != b:
                    raise FormulaError(f"Cannot add or subtract {a.describe()} and {b.describe()}.")
                return a

    return _within_limits(of(formula))


def _plain_number(dimension: Dimension, role: str) -> Dimension:
    if dimension != COUNT:
        raise FormulaError(f"{role} must be a plain number, not {dimension.describe()}.")
    return dimension


def _raised(
    base: Dimension, exponent: Formula, magnitudes: Mapping[str, float] | None
) -> Dimension:
    if base == COUNT:
        return base
    if magnitudes is None and unknowns(exponent):
        raise FormulaError(f"Cannot raise {base.describe()} to an unknown power.")
    power = _magnitude(exponent, magnitudes or {})
    if abs(power) > MAX_UNIT_POWER:
        raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
    return base**power


def _within_limits(dimension: Dimension) -> Dimension:
    """Keeps every result's unit readable by `parse_unit`."""
    if any(abs(power) > MAX_UNIT_POWER for _, power in dimension.powers):
        raise FormulaError(f"A unit's power may be at most {MAX_UNIT_POWER}.")
    return dimension
