"""A computed sheet: a row for each line, with its value and its unit."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property

from fermi_mcts._errors import InputError
from fermi_mcts._sheet.indexes import Layout, layout_of
from fermi_mcts._sheet.lines import ANSWER, Line, LineError, Sheet
from fermi_mcts._sheet.solving import Solution
from fermi_mcts._units import (
    EACH,
    Call,
    Formula,
    Literal,
    Quantity,
    Term,
    Unit,
    describe_measure,
    dimension_of,
    physical,
    read_unit,
)
from fermi_mcts._units.addends import rate_hint
from fermi_mcts._units.cells import Place
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.rates import Timeline
from fermi_mcts._units.units import angles_in, measure, turns_in


class Misfit(InputError):
    """A value has another dimension than the unit that it is wanted in."""


@dataclass(frozen=True)
class Row:
    """A line, computed."""

    line: Line
    term: Term
    """Its formula names other lines exactly as they are spelt."""
    value: float
    """In `unit`. It is nan while an unknown under it has no value. Of several, the largest."""
    unit: Unit
    uses: tuple[str, ...]
    warnings: tuple[str, ...]
    at: Place = field(default_factory=dict)
    """The members that its name narrows its formula to."""
    is_implied: bool = False
    """Whether its line is not in the sheet, but follows from the indexes. See `Formulas`."""
    size: int = 1
    """The most cells that any part of its formula has."""

    @property
    def over(self) -> tuple[str, ...]:
        """The indexes that it varies by."""
        return self.term.cells.over if self.term.cells else ()

    @property
    def parts(self) -> tuple[str, ...]:
        """The lines that it gathers, of which a later one counts where two are for one cell."""
        return self.uses if gathers(self.term.formula) else ()

    @property
    def is_index(self) -> bool:
        return self.is_implied and not self.uses

    @property
    def quantity(self) -> Quantity:
        return Quantity(self.value, physical(self.unit))

    def scale_in(self, unit: str) -> tuple[float, float]:
        """What to multiply a value in `unit` by, and then add, to reach SI units."""
        scale, _, offset = measure(unit)
        return scale, 0.0 if self.term.readings == 0 else offset

    def from_si(self, si: float, unit: str) -> float:
        """One of its values in `unit`, without the noise of the trip through SI units."""
        scale, offset = self.scale_in(unit)
        return float(f"{(si - offset) / scale:.14g}")

    def value_in(self, unit: str) -> float:
        """Raises `Misfit` if the unit measures something else."""
        if dimension_of(unit) != self.term.dimension:
            raise Misfit(_misfit(self.term, unit))
        if turns_in(self.term.unit) and angles_in(read_unit(unit, "physical")):
            raise Misfit(
                "Turns become an angle only by a line of their own: 360 degree/revolution."
            )
        value = self.from_si(self.term.si, unit)
        if math.isinf(value):
            raise InputError(f"The value is too large to state in {unit}.")
        return round(value, 10) if measure(unit).offset or self.term.readings == 0 else value


@dataclass(frozen=True)
class Computed:
    sheet: Sheet
    rows: Mapping[str, Row]
    """The lines that could be computed, each after those that it uses."""
    errors: Mapping[str, LineError]
    """By line, for those at fault themselves. A line that only uses one is in neither."""
    answer_name: str
    supplied: tuple[tuple[str, Literal], ...] = ()
    """By line, the bare numbers that were given the unit that the sheet shows them to have."""
    solution: Solution | None = None
    """Where the sheet is solved for an input, which is then its answer."""
    timeline: Timeline = field(default_factory=Timeline)

    def check(self) -> None:
        """Raises the first fault of any line."""
        for error in self.errors.values():
            raise error

    @property
    def answer(self) -> Row:
        """Raises as `check` does."""
        self.check()
        return self.rows[self.answer_name]

    @property
    def goal_name(self) -> str:
        return self.solution.goal_name if self.solution else self.answer_name

    @property
    def goal(self) -> Row:
        """The end of the arithmetic. It is the answer, unless the sheet is solved for an input."""
        return self.rows[self.solution.goal_name] if self.solution else self.answer

    @property
    def goal_reached(self) -> Row:
        """In a solved sheet, at the target itself, which its arithmetic misses by a rounding."""
        if self.solution is None:
            return self.goal
        goal = replace(
            self.goal, term=replace(self.goal.term, si=self.solution.target, varies=False)
        )
        return replace(goal, value=goal.value_in(physical(goal.unit)))

    @property
    def layout(self) -> Layout:
        return layout_of(self.sheet.indexes)

    def refusing(self, *faults: LineError) -> Computed:
        """Without these lines' rows, and those that use them."""
        errors = {each.name: each for each in faults}
        rows: dict[str, Row] = {}
        for name, row in self.rows.items():
            if name not in errors and all(each in rows for each in row.uses):
                rows[name] = row
        return replace(self, rows=rows, errors={**errors, **self.errors} | errors)

    @cached_property
    def used(self) -> list[Row]:
        """The goal and the lines under it, each after those that it uses, in reading order."""
        return self.under(self.goal)

    def under(self, top: Row) -> list[Row]:
        order: dict[str, Row] = {}
        waiting = [(top, False)]
        while waiting:
            row, is_ready = waiting.pop()
            if is_ready:
                order.setdefault(row.line.name, row)
            elif row.line.name not in order:
                waiting += [(row, True), *((self.rows[name], False) for name in row.uses[::-1])]
        return list(order.values())

    @property
    def inputs(self) -> list[Row]:
        """The used lines that use no other. Plain arithmetic in the answer itself is no input."""
        return [e for e in self.used if not (e.uses or e.is_implied) and e.line.name != ANSWER]


def gathers(formula: Formula) -> bool:
    return isinstance(formula, Call) and formula.function == EACH


def mismatch(term: Term, unit: str) -> str:
    gives, wanted = describe_measure(term.unit), describe_measure(read_unit(unit, "physical"))
    return f"The formula gives {gives}, but the answer is {wanted}."


def _misfit(term: Term, unit: str) -> str:
    said, missing = mismatch(term, unit), dimension_of(unit) / term.dimension
    if missing in (TIME, TIME**-1):
        action = "Multiply" if missing == TIME else "Divide"
        return f"{said} {action} it by a time, or give a bare number its unit of time."
    return said + rate_hint(missing)
