"""Reading a student's sheet as they meant it, and putting it through the checks that ours gets."""

import re
import statistics
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from fermi_mcts import _units as quantities
from fermi_mcts._api import Estimate
from fermi_mcts._language.hints import periods_named
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._sheet import (
    Computed,
    Line,
    LineError,
    Row,
    Sheet,
    compute,
    over_period,
    verdict,
    want_of,
)
from fermi_mcts._sheet.names import span_named
from fermi_mcts._units import PERCENT, Quantity, Unit, format_formula, literals, physical
from fermi_mcts._units.dimensions import TIME
from fermi_mcts._units.things import thing_named

Units = Literal["cancel", "physical", "bare", "doubtful", "misfit"]
"""A sheet's verdicts, with two more: no figure has a unit, or it measures something else."""

_PER_WORD = re.compile(r"\bper (\w+)")


@dataclass(frozen=True)
class Attempt:
    typed: Computed
    read: Computed
    """With the units that its names state, and the period that the question does."""
    units: Units
    answer: Quantity
    """In the estimate's unit, unless it is a misfit."""

    @property
    def units_ok(self) -> bool:
        return self.units not in ("doubtful", "misfit")

    @property
    def additions(self) -> list[Row]:
        """The inputs that we added, or gave a unit."""
        return [row for row in self.read.inputs if row.line not in self.typed.sheet.lines]


def check_attempt(sheet: Sheet) -> Sheet:
    """The sheet less its own unit and cases. Raises `InputError` unless every line has a value."""
    sheet = sheet.model_copy(update={"want": None, "cases": ()})
    if unknown := next((row.line for row in compute(sheet).used if row.line.is_unknown), None):
        raise LineError(unknown.name, "In practice, the guess is yours to make.")
    return sheet


def read_attempt(estimate: Estimate, sheet: Sheet) -> Attempt:
    """Raises `InputError` for a line that cannot be computed, but not for a misfit."""
    typed = compute(check_attempt(sheet.model_copy(update={"question": estimate.question})))
    answer = typed.answer
    written = [each.unit for row in typed.used for each in literals(row.term.formula)]
    is_bare = all(unit.powers in ((), PERCENT.powers) for unit in written)
    if is_bare and not answer.quantity.fits(estimate.unit):
        taken = Quantity(answer.term.si, physical(shown_unit(estimate)))
        return Attempt(typed, typed, "bare", taken.to(estimate.unit))

    want = _want(estimate)
    for reading in _readings(estimate, typed, want, by_name=not is_bare):
        if not (read := compute(reading)).errors and read.answer.quantity.fits(estimate.unit):
            units: Units = verdict(read)
            if units != "doubtful" and not any(each.things for each in written):
                is_count = not any(each.powers for each in written if each != PERCENT)
                units = "bare" if is_count else "physical"
            value = read.answer.value_in(estimate.unit)
            return Attempt(typed, read, units, Quantity(value, estimate.unit))
        for error in read.errors.values():
            if isinstance(error.__cause__, quantities.TwoReadings):
                raise error
    return Attempt(typed, typed, "misfit", quantities.natural_unit(answer.quantity))


def _want(estimate: Estimate) -> str | None:
    """A recalled figure counts nothing, so the sheets beside it say what the question counts."""
    worked = [path.sheet for path in estimate.paths if path.formula and path.unit == estimate.unit]
    sheets = worked if worked and estimate.basis == "guess" else [estimate.sheet]
    wants = [sheet.want for sheet in sheets if sheet and sheet.want]
    return statistics.mode(wants) if wants else want_of(estimate.unit)


def shown_unit(estimate: Estimate) -> Unit:
    """What a bare answer is taken to be in."""
    if estimate.computed:
        return estimate.computed.answer.unit
    return quantities.read_unit(estimate.unit, "physical")


def unstated_period(row: Row) -> str | None:
    """The day of "milk per day = 0.25 L", which the name has and the unit has not."""
    is_rate = any(power < 0 and Unit.of(name).dimension == TIME for name, power in row.unit.powers)
    return None if is_rate else next(iter(periods_named(row.line.name)), None)


def _readings(
    estimate: Estimate, typed: Computed, want: str | None, *, by_name: bool
) -> Iterator[Sheet]:
    """The student's own arithmetic comes before any that needs a period from us."""
    plain = typed.sheet.model_copy(update={"want": want})
    counted = {name for row in typed.inputs for name, power in row.unit.things if power > 0}
    named = [line for row in typed.inputs if by_name and (line := _as_named(row, counted))]
    sheets = [plain.with_lines(*named), plain] if named else [plain]
    yield from sheets
    period, wanted = wanted_unit(estimate.question).period, quantities.dimension_of(estimate.unit)
    for sheet in sheets:
        free = compute(sheet.model_copy(update={"want": None}))
        # A rate is taken over the period. Dividing by one would only hide a slip.
        if not free.errors and free.answer.term.dimension * TIME == wanted:
            yield over_period(sheet, period)


def _as_named(row: Row, counted: set[str]) -> Line | None:
    """With its name's unit: "days = 190" is 190 days, and "milk per day = 1 L" is 1 L/day."""
    literal, unit = row.term.formula, row.unit
    if not isinstance(literal, quantities.Literal):
        return None
    if not unit and (span := span_named(row.line.name)):
        unit = Unit(span.powers[:1])
    if period := unstated_period(row):
        unit /= Unit.of(period)
    for thing in counted & set(map(thing_named, _PER_WORD.findall(row.line.name))):
        unit /= Unit() if thing in dict(unit.things) else Unit.counting(thing)
    if unit == row.unit or row.unit != literal.unit or Quantity(0, physical(row.unit)).si:
        return None
    amount = literal.spread or literal.quantity.value
    text = format_formula(quantities.Literal.of(amount, unit))
    return row.line.model_copy(update={"text": text})
