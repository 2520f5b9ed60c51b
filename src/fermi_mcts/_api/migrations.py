"""Runs that earlier releases stored, brought up to the present format before they are validated.

Format 1 has a formula and its factors, and no sheet. Format 2 has both, and a person may have
edited either. From format 3 the sheet alone counts.
"""

import math
from contextlib import suppress
from typing import Any

from fermi_mcts._errors import InputError
from fermi_mcts._record import Record
from fermi_mcts._sheet import (
    Factor,
    Line,
    Sheet,
    compute,
    factors_of,
    formula_of,
    gives,
    line_of,
    recalled,
    sheet_of_formula,
    simulate,
)
from fermi_mcts._sheet.propagation import interval_of
from fermi_mcts._units import Literal, Quantity, evaluate, format_quantity, parse_formula

Fields = dict[str, Any]

BEFORE_THEY_WERE_SETTINGS: Fields = {
    "chat": False,
    "independent": False,
    "judge_examples": True,
    "step_context": True,
    "force_number": False,
    "second_reading": False,
}
"""What was built in, for a run folder that is older than one of these settings."""


class FlatRecord(Record):
    """What formats 1 and 2 hold of the arithmetic, in a run and in each of its paths."""

    value: float | None
    unit: str
    formula: str | None = None
    factors: tuple[Factor, ...] = ()
    sheet: Sheet | None = None

    def as_sheet(self, question: str) -> Sheet | None:
        if self.formula is None:
            return None
        lines = [line_of(each) for each in self.factors]
        try:
            return sheet_of_formula(parse_formula(self.formula), lines, self.unit, question)
        except InputError:  # It opens all the same, with that line at fault.
            answer = Line(name="answer", text=self.formula)
            return Sheet(question=question, want=self.unit or "count", lines=(*lines, answer))


class FlatRun(FlatRecord):
    value: float
    question: str
    basis: str
    paths: tuple[FlatRecord, ...] = ()
    chosen: int | None = None
    warnings: tuple[str, ...] = ()
    seed: int


def migrated(fields: Fields) -> Fields:
    """A run's stored JSON, in the present format."""
    if fields.get("format") not in (1, 2):
        return fields
    run = FlatRun.model_validate(fields)
    changes = _with_flat_edits(run, run.sheet) if run.sheet else _with_sheets(run, fields)
    return fields | changes | {"format": 3}


def _with_sheets(run: FlatRun, fields: Fields) -> Fields:
    """Beside a recalled figure, format 1 has the formula of another route."""
    sheets = [_sheet_of_path(path, run.question) for path in run.paths]
    paths = [
        dict(path) | {"sheet": sheet}
        for path, sheet in zip(fields.get("paths", ()), sheets, strict=True)
    ]
    worked_out = run.as_sheet(run.question)
    if run.basis != "guess":
        is_reread = worked_out and _flat_gives_its_figure(run)
        changes = _as_read_now(run, worked_out, []) if worked_out and is_reread else {}
        return {"paths": paths, "sheet": worked_out} | changes
    own = dict(enumerate(sheets)).get(-1 if run.chosen is None else run.chosen)
    if own is None or not gives(own, run.value, run.unit):
        own = recalled(Factor.exact(run.value, run.unit), run.question)
    return {"paths": paths, "sheet": own, "second_opinion": worked_out}


def _sheet_of_path(path: FlatRecord, question: str) -> Sheet | None:
    if path.sheet or path.value is None:
        return path.sheet
    if path.formula is None and len(path.factors) == 1:
        return Sheet(question=question, want=path.unit or "count", lines=(line_of(*path.factors),))
    return path.as_sheet(question)


def _with_flat_edits(run: FlatRun, sheet: Sheet) -> Fields:
    """Any change that was made to `formula` or `factors` is carried into the sheet."""
    if run.basis != "formula" or run.formula is None or compute(sheet).errors:
        return {}
    own = {each.name: each for each in factors_of(sheet)}
    changed = [each for each in run.factors if not _is_same(each, own.get(each.name))]
    is_reshaped = {each.name for each in run.factors} != own.keys()
    if not gives(sheet, run.value, run.unit):
        is_edited = is_reshaped or any(_is_retyped(each, sheet) for each in changed)
        return {} if is_edited else _as_read_now(run, sheet, changed)
    if (is_reshaped or run.formula != formula_of(sheet)) and not _flat_gives_its_figure(run):
        return {"sheet": run.as_sheet(run.question)}
    if not (lines := [line_of(each) for each in changed if each.name in own]):
        return {}
    changes: Fields = {"sheet": (sheet := sheet.with_lines(*lines))}
    if run.chosen is None and gives(sheet, run.value, run.unit):  # Only a range was edited.
        draws = simulate(compute(sheet), run.unit, run.seed)
        changes |= {"interval": interval_of(draws, run.value), "distribution": None}
    return changes


def _as_read_now(run: FlatRun, sheet: Sheet, reread: list[Factor]) -> Fields:
    """A sheet that nobody edited keeps its figure, and the lines that now differ are marked."""
    if gives(sheet, run.value, run.unit) or compute(sheet).errors:
        return {}
    with suppress(InputError):
        value = compute(sheet).answer.value_in(run.unit)
        if math.isclose(value, run.value, rel_tol=1e-5):  # A unit's size was made more exact.
            return {"value": value}
    stored = {each.name: Quantity(each.value, each.unit) for each in reread} or {
        compute(sheet).answer_name: Quantity(run.value, run.unit)
    }
    marks = [
        f"In {name!r}: it was read as {format_quantity(was, figures=5)} when it was saved."
        for name, was in stored.items()
    ]
    return {"is_outdated": True, "warnings": (*marks, *run.warnings)}


def _flat_gives_its_figure(run: FlatRun) -> bool:
    values = {each.name: Quantity(each.value, each.unit) for each in run.factors}
    with suppress(InputError):
        found = evaluate(parse_formula(run.formula or ""), values)
        return math.isclose(found.si, Quantity(run.value, run.unit).si, rel_tol=1e-9)
    return False


def _is_retyped(stored: Factor, sheet: Sheet) -> bool:
    """Whether its line has another number now, which no change in our reading would explain."""
    typed = compute(sheet).rows[stored.name].term.formula
    if not isinstance(typed, Literal) or typed.quantity.unit != stored.unit:
        return False
    top = typed.spread.parameters[-1] if typed.spread else typed.quantity.value
    return not math.isclose(top, stored.high)


def _is_same(factor: Factor, other: Factor | None) -> bool:
    if other is None or (factor.source, factor.citation) != (other.source, other.citation):
        return False
    ends = (
        [Quantity(end, each.unit) for end in (each.low, each.value, each.high)]
        for each in (factor, other)
    )
    return all(
        a.fits(b.unit) and math.isclose(a.si, b.si, rel_tol=1e-9)
        for a, b in zip(*ends, strict=True)
    )
