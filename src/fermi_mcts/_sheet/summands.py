"""The lines that an answer adds up, which are shown in its unit."""

from __future__ import annotations

from collections.abc import Mapping
from contextlib import suppress
from dataclasses import replace
from typing import TYPE_CHECKING

from fermi_mcts._errors import InputError
from fermi_mcts._units import (
    PERCENT,
    Call,
    Formula,
    Literal,
    Negation,
    Operation,
    Unit,
    Unknown,
    fold,
    physical,
)
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.units import without_scale

if TYPE_CHECKING:
    from fermi_mcts._sheet.rows import Computed, Row


def summands(computed: Computed) -> set[str]:
    """The lines that reach the goal through sums, totals, bounds and plain factors alone."""
    rows, waiting = computed.rows, [computed.goal.term.formula]
    names: set[str] = set()
    while waiting:
        match waiting.pop():
            case Unknown(name) if name not in names:
                names.add(name)
                waiting.append(rows[name].term.formula)
            case Call(_, arguments):
                waiting += arguments
            case Negation(inner):
                waiting.append(inner)
            case Operation("+" | "-", left, right):
                waiting += [left, right]
            case Operation("*", Call() as total, Literal() as time) if time.unit.dimension == TIME:
                waiting.append(total)
            case Operation("*" | "/", left, right) if _is_plain(right, rows):
                waiting.append(left)
            case Operation("*", left, right) if _is_plain(left, rows):
                waiting.append(right)
    return names


def in_goal_unit(computed: Computed, row: Row) -> Row:
    """In the goal's unit or, if it is a rate that is summed over time, in that for each period."""
    goal, span = without_scale(computed.goal.unit)[1], computed.goal.term.span
    period = computed.timeline.shortest(row.over) or (span and span.unit)
    if period and row.term.dimension == goal.dimension / TIME:
        goal /= period
    if row.term.dimension != goal.dimension or row.term.readings is not None or not goal.powers:
        return row
    unit = Unit(goal.powers, row.unit.things)
    with suppress(InputError):  # Turns are no angle, and a value may be too large for the unit.
        return replace(row, unit=unit, value=row.value_in(physical(unit)))
    return row


def with_steps_in_goal_unit(computed: Computed) -> Computed:
    """With each summand that varies in the goal's unit, unless it has one of its own."""
    if computed.errors or not computed.sheet.indexes:
        return computed
    rows = dict(computed.rows)
    for row in (rows[name] for name in summands(computed)):
        if row.over and _is_free(row, rows):
            rows[row.line.name] = in_goal_unit(computed, row)
    return replace(computed, rows=rows)


def _is_free(row: Row, rows: Mapping[str, Row]) -> bool:
    if not row.is_implied:
        return row.line.unit is None
    parts = [rows[name] for name in row.uses]
    is_asked = any(each.line.unit is not None for each in parts)
    return not is_asked and any(each.uses and _is_free(each, rows) for each in parts)


def _is_plain(formula: Formula, rows: Mapping[str, Row]) -> bool:
    """Whether it is a number or a percentage."""

    def visit(node: Formula, parts: list[bool]) -> bool:
        match node:
            case Literal():
                return node.unit in (Unit(), PERCENT)
            case Unknown(name):
                return rows[name].unit in (Unit(), PERCENT)
            case Operation("^", _, exponent) if not isinstance(exponent, Literal):
                return True  # A growth, whatever its rate is per.
        return all(parts)

    return fold(formula, visit)
