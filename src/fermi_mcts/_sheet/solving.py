"""The value of one input at which a sheet gives a target: at the medians, and in each draw."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._errors import InputError
from fermi_mcts._language.hints import names_a_share
from fermi_mcts._sheet.flow import Draw, RangeKey, draws_of
from fermi_mcts._sheet.lines import Line, Sheet, find_name, folded
from fermi_mcts._sheet.typed import figure_for
from fermi_mcts._units import (
    Literal,
    Quantity,
    Spread,
    currency_of,
    format_formula,
    format_quantity,
    physical,
)
from fermi_mcts._units.dimensions import COUNT
from fermi_mcts._units.draws import Draws, median_of, range_ends

if TYPE_CHECKING:
    from fermi_mcts._sheet.rows import Computed, Row

DECADES = np.concatenate([np.linspace(-15, 15, 121), np.linspace(-3, 3, 385)])
"""Where solutions are looked for, either side of zero, as powers of ten of the input's size."""
STRIDES = 0.05 * 3.0 ** np.arange(20)
"""How far a draw's solution is looked for from that of the medians, in multiples of that."""
ZOOMS = 3
MOST_STEPS = 200
NEGLIGIBLE = 1e-9
MOST_NAMED = 4

Gap = Callable[[Draws], Draws]
"""For SI values of the input, how far the sheet's last line is above the target."""


@dataclass(frozen=True)
class Solution:
    goal_name: str
    target: float
    """In SI units."""
    is_rising: bool
    """Whether the goal rises with the input there."""
    others: tuple[str, ...] = ()
    """In words, other solutions, which lie outside the range that the input was given."""


def solved(plain: Computed, compute: Callable[[Sheet], Computed]) -> Computed:
    """The sheet with the input at its solution, as its answer. Raises `InputError` unless there
    is just one."""
    sheet, goal = plain.sheet, plain.answer
    if sheet.solve is None or sheet.target is None:
        raise InputError("Solving needs both a line to solve for and a target for the answer.")
    row = _input(plain, sheet.solve)
    target = figure_for("target", sheet.target, goal, compute).term.si
    if any(e.line.is_unknown for e in plain.used if e is not row):
        return replace(
            plain, answer_name=row.line.name, solution=Solution(goal.line.name, target, True)
        )
    gap = _gap(plain, row, target, lambda _, literal: median_of(literal))
    root, is_rising, others = _only_root(gap, row, goal, target)
    text = format_formula(Literal.of(_in_unit(row, root), row.unit))
    line = Line(name=row.line.name, text=text, unit=row.line.unit, heading=row.line.heading)
    found = compute(sheet.with_lines(line))
    reached = found.answer.term.si
    if not abs(reached - target - gap(np.array([root]))[0]) <= _noise(gap, root, target):
        raise InputError(f"The sheet reads otherwise at {text}. Give {line.name!r} a unit.")
    solution = Solution(goal.line.name, target, is_rising, others)
    return replace(found, sheet=sheet, answer_name=line.name, solution=solution)


def solutions(computed: Computed, draw: Draw, size: int) -> Draws:
    """For each draw, the input's SI value that gives the target, or nan where none does."""
    row, solution = computed.answer, computed.solution
    assert solution is not None
    gap, (least, most) = _gap(computed, row, solution.target, draw), _bounds(row)
    near = np.full(size, start := row.term.si)
    if not computed.goal.term.varies:
        return near
    if np.isnan(gap(np.zeros(size))).all():  # It is a divisor, so it stays on its side of zero.
        least, most = (0, most) if start > 0 else (least, 0)
    far, at_far = near, (at_near := gap(near))
    way = np.where((at_near < 0) == solution.is_rising, 1, -1) * (abs(start) or _size(row))
    for stride in STRIDES:
        if not (is_open := at_near * at_far > 0).any():
            break
        near, at_near = np.where(is_open, far, near), np.where(is_open, at_far, at_near)
        # It only approaches a bound, at which the sheet may have no value.
        further = np.clip(start + way * stride, (near + 3 * least) / 4, (near + 3 * most) / 4)
        at_far = gap(far := np.where(is_open, further, far))
    roots, left = _narrowed(gap, (near, at_near), (far, at_far), 1e-7)
    is_found = (at_near * at_far <= 0) & (np.abs(left) <= np.abs(at_near) + np.abs(at_far))
    return np.where(is_found, roots, np.nan)


def _input(computed: Computed, typed: str) -> Row:
    row = computed.rows[find_name(typed, computed.rows)]
    name = row.line.name
    if row.parts:
        raise InputError(f"{name!r} varies. Solve for one member, such as {row.parts[-1]!r}.")
    if row.uses or row.is_implied or folded(name) == folded(computed.answer_name):
        raise InputError(f"{name!r} is no input of the answer. Solve for a line that is a figure.")
    if all(each is not row for each in computed.used):
        raise InputError(f"The answer does not use {name!r}, so no value of it gives the target.")
    return row


def _gap(computed: Computed, row: Row, target: float, draw: Draw) -> Gap:
    """How far the goal is from the target, as a function of the input's value."""
    stand_in = Literal(Quantity(1.0), (), Spread.between(1, 2))
    freed = {row.line.name: replace(row, term=replace(row.term, formula=stand_in, varies=True))}
    for name, each in computed.rows.items():
        if not freed.keys().isdisjoint(each.uses):
            freed[name] = replace(each, term=replace(each.term, varies=True))
    free = replace(computed, rows={**computed.rows, **freed})

    def gap(values: Draws) -> Draws:
        def drawn(key: RangeKey, literal: Literal) -> Draws:
            return values if key[0] == row.line.name else draw(key, literal)

        with np.errstate(all="ignore"):
            return draws_of(free, free.goal, drawn, len(values)).ravel() - target

    return gap


def _only_root(gap: Gap, row: Row, goal: Row, target: float) -> tuple[float, bool, tuple[str, ...]]:
    """The solution, whether the answer rises there, and others outside the input's range."""
    name, wanted, (least, most) = row.line.name, _said(goal, target), _bounds(row)
    tried, gaps = _scan(gap, row)
    is_allowed = (least <= tried) & (tried <= most) & np.isfinite(gaps)
    if not is_allowed.any() or not np.ptp(gaps[is_allowed]):
        raise InputError(f"The answer does not change with {name!r}, so it cannot be solved for.")
    roots, rising, is_jump = _crossings(gap, tried, gaps, target)
    fits = (least <= roots) & (roots <= most)
    found = np.flatnonzero(fits & ~is_jump)
    for root in roots[found][:MOST_NAMED]:
        if not gap(root + np.array([-1e-5, 1e-5]) * (abs(root) or _size(row))).all():
            raise InputError(f"A whole stretch of values of {name!r} gives {wanted}.")
    if not found.size:
        nearest = gaps[is_allowed][np.argmin(np.abs(gaps[is_allowed]))]
        if (fits & is_jump).any():
            cause = f"The answer jumps past it at {_said(row, roots[fits & is_jump][0])}."
        elif not is_jump.all():
            cause = f"It would take {_said(row, roots[~is_jump][-1])}."
        elif abs(nearest) < NEGLIGIBLE * abs(goal.term.si - target):
            cause = "The answer only comes ever nearer to it."
        else:
            cause = f"The answer comes no nearer than {_said(goal, nearest + target)}."
        raise InputError(f"No value of {name!r} gives {wanted}. {cause}")
    meant = found if found.size == 1 else found[_is_in_range(row, roots[found])]
    if meant.size != 1:
        named = [_said(row, each) for each in roots[found][:MOST_NAMED]]
        more = ", and more" if found.size > MOST_NAMED else ""
        raise InputError(
            f"More than one value of {name!r} gives {wanted}: {'; '.join(named)}{more}. "
            "Give the line a range around the one that you mean."
        )
    others = tuple(_said(row, roots[n]) for n in found[found != meant[0]][:MOST_NAMED])
    return float(roots[meant[0]]), bool(rising[meant[0]]), others


def _scan(gap: Gap, row: Row) -> tuple[Draws, Draws]:
    """Values of the input in order, closer together where the answer turns toward the target."""
    sizes, zero = _size(row) * 10**DECADES, row.scale_in(physical(row.unit))[1]
    ends = [each for each in _bounds(row) if math.isfinite(each)]
    tried = np.unique(np.concatenate([zero - sizes, [zero, *ends], zero + sizes]))
    gaps = gap(tried)
    depths = np.abs(gaps[_dips(gaps) + 1])
    for _ in range(ZOOMS if depths.size else 0):
        dips = _dips(gaps)
        closer = np.linspace(tried[dips - 1], tried[dips + 1], 64)[1:-1].ravel()
        tried, order = np.unique(np.concatenate([tried, closer]), return_index=True)
        gaps = np.concatenate([gaps, gap(closer) if closer.size else closer])[order]
    for dip in _dips(gaps):
        if abs(gaps[dip]) <= 1e-6 * depths.min(initial=math.inf):
            tried[dip], gaps[dip] = float(f"{tried[dip]:.5g}"), 0  # The answer touches the target.
    return tried, gaps


def _dips(gaps: Draws) -> NDArray[np.intp]:
    """The few places where the answer comes nearest to the target and turns back."""
    before, here, after = (
        gaps[:-2] * (sign := np.sign(gaps[1:-1])),
        abs(gaps[1:-1]),
        gaps[2:] * sign,
    )
    dips = np.flatnonzero((here < before) & (here < after))
    return dips[np.argsort(here[dips])][:MOST_NAMED] + 1


def _crossings(
    gap: Gap, tried: Draws, gaps: Draws, target: float
) -> tuple[Draws, NDArray[np.bool_], NDArray[np.bool_]]:
    """Where the answer meets the target or passes it, whether it rises, and whether by a jump."""
    is_hit = (gaps[1:] == 0) & ((gaps[:-1] != 0) | (tried[:-1] == tried[0]))
    low = np.flatnonzero((np.sign(gaps[:-1]) * np.sign(gaps[1:]) < 0) | is_hit)
    if not low.size:
        return tried[low], low > 0, low > 0
    roots, left = _narrowed(gap, (tried[low], gaps[low]), (tried[low + 1], gaps[low + 1]), 1e-15)
    width = np.fmax(np.abs(gaps[low]), np.abs(gaps[low + 1]))
    is_met = np.abs(left) <= NEGLIGIBLE * width + 1e-13 * abs(target)
    is_pole = ~(np.abs(left) <= width)
    return roots[~is_pole], ~(gaps[low] > 0)[~is_pole], ~is_met[~is_pole]


def _narrowed(
    gap: Gap, one: tuple[Draws, Draws], other: tuple[Draws, Draws], tolerance: float
) -> tuple[Draws, Draws]:
    """The crossing between each pair of values, with their gaps, and the gap that is left at it.

    It is false position, which is exact for a straight line, with every third step a bisection.
    """
    (a, at_a), (b, at_b) = one, other
    small = tolerance * np.minimum(np.abs(at_a), np.abs(at_b))
    with np.errstate(all="ignore"):
        for step in range(MOST_STEPS):
            is_open = (np.sign(at_a) * np.sign(at_b) < 0) & (np.abs(at_b) > small)
            if not (is_open := is_open & (np.abs(b - a) > tolerance * np.abs(b))).any():
                break
            share = 0.5 if step % 3 == 2 else at_b / (at_b - at_a)
            at_c = gap(c := np.where(is_open, b + (a - b) * share, b))
            is_past = is_open & (np.sign(at_c) != np.sign(at_b))
            a, at_a, b, at_b = np.where(is_past, b, a), np.where(is_past, at_b, at_a), c, at_c
    is_a = np.abs(at_a) < np.abs(at_b)
    return np.where(is_a, a, b), np.where(is_a, at_a, at_b)


def _noise(gap: Gap, root: float, target: float) -> float:
    """How far the answer may move when the solution is rounded."""
    near = gap(root * np.array([1 - 1e-6, 1 + 1e-6]) + [-1e-12, 1e-12])
    return float(np.nansum(np.abs(near))) + 1e-9 * abs(target)


def _bounds(row: Row) -> tuple[float, float]:
    """The SI values that an input can have. A count or a measure keeps its sign."""
    unit, symbols = row.unit, physical(row.unit)
    if names_a_share(row.line.stem) and row.term.dimension == COUNT:
        return 0, 1
    if "percent" in symbols:  # Nothing falls by more than all of it.
        return min(Quantity(-100, symbols).si, _median(row)), math.inf
    if not unit and 0 < abs(_median(row)) < 1:
        return -1, math.inf
    is_signed = not unit or currency_of(symbols) or row.term.readings == 0 or _median(row) < 0
    return -math.inf if is_signed else 0, math.inf


def _median(row: Row) -> float:
    return 0 if math.isnan(row.term.si) else row.term.si


def _size(row: Row) -> float:
    scale, offset = row.scale_in(physical(row.unit))
    return abs(_median(row) - offset) or scale


def _is_in_range(row: Row, values: Draws) -> NDArray[np.bool_]:
    literal = row.term.formula
    low = high = math.nan
    if isinstance(literal, Literal) and literal.spread:
        low, high = range_ends(literal)
    return np.asarray((low <= values) & (values <= high))


def _in_unit(row: Row, si: float) -> float:
    scale, offset = row.scale_in(physical(row.unit))
    return float(f"{(si - offset) / scale:.12g}")


def _said(row: Row, si: float) -> str:
    quantity = Quantity(_in_unit(row, si), physical(row.unit))
    return format_quantity(quantity, row.unit.things, figures=5)
