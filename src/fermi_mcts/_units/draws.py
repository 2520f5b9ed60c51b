"""A formula's value over many draws at once."""

from collections.abc import Callable, Collection, Iterable, Mapping, Sequence
from functools import reduce

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._units.formula import Call, Formula, Literal, Negation, Operation, Unknown, fold
from fermi_mcts._units.spreads import Z_95
from fermi_mcts._units.terms import ROUNDING_DIGITS
from fermi_mcts._units.units import Quantity, measure

Draws = NDArray[np.float64]

_FUNCTIONS: dict[str, Callable[..., Draws]] = {
    "+": np.add,
    "-": np.subtract,
    "*": np.multiply,
    "/": np.divide,
    "^": lambda a, b: np.where(np.isnan(a) | np.isnan(b), np.nan, np.power(a, b)),  # nan**0 is 1
    **{name: getattr(np, name) for name in ("sqrt", "log", "log10", "log2", "exp", "abs")},
    "sum": lambda *values: np.sum(np.broadcast_arrays(*values), axis=0),
    "mean": lambda *values: np.mean(np.broadcast_arrays(*values), axis=0),
    "min": lambda *values: reduce(np.minimum, values),
    "max": lambda *values: reduce(np.maximum, values),
    "ceil": lambda x: np.ceil(np.round(x, ROUNDING_DIGITS)),
    "floor": lambda x: np.floor(np.round(x, ROUNDING_DIGITS)),
    "round": lambda x: np.copysign(np.floor(np.round(np.abs(x) + 0.5, ROUNDING_DIGITS)), x),
}


def median_of(literal: Literal) -> Draws:
    return np.asarray(literal.quantity.si)


def evaluate_draws(
    formula: Formula,
    values: Mapping[str, Draws],
    draw: Callable[[Literal], Draws] = median_of,
    indexes: Collection[str] = (),
) -> Draws:
    """The SI value of a `Term`'s formula for each draw, or nan where it has none.

    `draw` is called for each uncertain literal, from left to right. The draws are along the last
    axis, after one for each of the sheet's `indexes`. Without those, a total has its cells as
    arguments.
    """

    def visit(node: Formula, parts: list[Draws]) -> Draws:
        match node:
            case Literal():
                return draw(node) if node.spread else median_of(node)
            case Unknown(name):
                return values[name]
            case Negation():
                return -parts[0]
            case Call(function, _, over) if over and indexes:
                return reduced(function, parts[0], over, indexes)
            case Call(function) | Operation(function):
                return applied(function, parts)
        return np.asarray(np.pi)

    with np.errstate(all="ignore"):
        return fold(formula, visit)


def applied(function: str, arguments: Sequence[Draws]) -> Draws:
    return _finite(_FUNCTIONS[function](*arguments))


def reduced(function: str, values: Draws, over: Collection[str], indexes: Iterable[str]) -> Draws:
    axes = tuple(axis for axis, name in enumerate(indexes) if name in over)
    return _finite(getattr(np, function)(values, axes, keepdims=True))


def _finite(values: Draws) -> Draws:
    is_finite = np.isfinite(values)
    return np.asarray(values) if is_finite.all() else np.where(is_finite, values, np.nan)


def at_scores(literal: Literal, scores: Draws) -> Draws:
    """An uncertain literal's SI values at these standard normal scores."""
    assert literal.spread is not None
    scale, _, offset = measure(literal.quantity.unit)
    with np.errstate(all="ignore"):
        values = literal.spread.at(scores) * scale + offset
    return np.minimum(values, 1.0) if is_share(literal) else values


def range_ends(literal: Literal) -> tuple[float, float]:
    """An uncertain literal's 5th and 95th percentiles, in SI units."""
    low, high = at_scores(literal, np.array([-Z_95, Z_95]))
    return low, high


def is_share(literal: Literal) -> bool:
    """Whether it is a plain range that ends at or below 1, and so is never drawn above it."""
    spread, unit = literal.spread, literal.quantity.unit
    if spread is None or spread.kind != "range" or unit not in ("", "percent"):
        return False
    return Quantity(spread.parameters[-1], unit).si <= 1
