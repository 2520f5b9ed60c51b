"""An estimate, as the library returns it, `--json` prints it and a run file stores it."""

from __future__ import annotations

import json
import os
import pathlib
from collections.abc import Iterator
from contextlib import suppress
from importlib import import_module
from typing import Any, Literal

import numpy as np
from pydantic import Field, JsonValue, computed_field, model_validator

from fermi_mcts._api.migrations import migrated
from fermi_mcts._api.privacy import (
    model_without_path,
    settings_without_paths,
    warnings_on_cited_files,
)
from fermi_mcts._errors import InputError
from fermi_mcts._files import read_at_most, write_for_program
from fermi_mcts._record import Stored, Usage
from fermi_mcts._search.paths import Branch, Path
from fermi_mcts._search.selection import is_doubted
from fermi_mcts._sheet import factors_of, formula_of
from fermi_mcts._sheet.checks import warnings_of
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.entries import in_case
from fermi_mcts._sheet.factors import Factor
from fermi_mcts._sheet.lines import LineError, Sheet
from fermi_mcts._sheet.propagation import (
    LEVEL,
    Distribution,
    Interval,
    distribution_of,
    fault_in_draws,
    headline_of,
    interval_of,
    share_lost,
    simulate,
)
from fermi_mcts._sheet.rows import Computed, Row
from fermi_mcts._sheet.typed import figure_for
from fermi_mcts._units import physical

FORMAT = 3
LARGEST_RUN_FILE = 50_000_000
UNCONFIRMED = "The formula that this began from was in doubt. Check it."


class Estimate(Stored):
    """A figure, its range, and how it came about. `unit` is empty for a plain count."""

    format: int = FORMAT
    question: str
    value: float
    unit: str
    interval: Interval
    basis: Literal["formula", "guess", "prose"]
    """What `value` rests on: arithmetic, a figure that the model recalled, or its prose."""
    sheet: Sheet | None = None
    """Its answer is `value`. None only beside prose."""
    second_opinion: Sheet | None = None
    """Another route's sheet, beside a recalled or an unconfirmed figure."""
    distribution: Distribution | None = None
    """None beside a search's range, and where nothing varies."""
    is_outdated: bool = False
    """Whether `value` is the stored figure of a sheet that is now refused, or read otherwise."""
    paths: tuple[Path, ...] = ()
    chosen: int | None = None
    """The index of the path that gave `value`; None once edited."""
    doubt: float = 0.0
    """How far the paths and their guesses scatter, in decades. Calibration scales it."""
    tree: Branch | None = None
    warnings: tuple[str, ...] = ()
    hints: tuple[str, ...] = Field(default=(), exclude=True)
    """For the asker alone, since they quote files that the answer does not cite. Never stored."""
    changes: tuple[str, ...] = ()
    """What a follow-up changed, in words."""
    usage: Usage = Usage()
    model: str
    host: str | None = None
    """The server that the model was asked at, with any port. None if it ran in this process."""
    method: str
    seed: int
    settings: dict[str, JsonValue]

    @computed_field  # type: ignore[prop-decorator]
    @property
    def formula(self) -> str | None:
        """The sheet flattened to its inputs, which are `factors`, named in square brackets."""
        return formula_of(self.sheet) if self.sheet else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def factors(self) -> tuple[Factor, ...]:
        return factors_of(self.sheet) if self.sheet else ()

    @property
    def computed(self) -> Computed | None:
        """The arithmetic that gives `value`. None beside prose, and for an outdated sheet."""
        return compute(self.sheet) if self.sheet and not self.is_outdated else None

    @model_validator(mode="before")
    @classmethod
    def _migrated(cls, fields: Any) -> Any:
        return migrated(fields) if isinstance(fields, dict) else fields

    @property
    def worked_out(self) -> Sheet | None:
        """Its own sheet or, beside a recalled figure, the one that has arithmetic to change."""
        return (self.basis == "guess" and self.second_opinion) or self.sheet

    def save(self, path: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a run file. It replaces an earlier one, and other files only with `overwrite`."""
        path = pathlib.Path(path)
        write_for_program(path, run_file(self), overwrite=overwrite or _is_run_file(path))

    def _repr_html_(self) -> str:
        # Imported by name, when a notebook asks, since the exports are built on this module.
        return str(import_module("fermi_mcts._export.page").notebook_html(self))


def run_file(estimate: Estimate) -> bytes:
    return f"{handed_on(estimate).model_dump_json(indent=2)}\n".encode()


def handed_on(estimate: Estimate) -> Estimate:
    """With no path, and naming only the files that it cites. A stored run may hold both."""
    lines = estimate.sheet.lines if estimate.sheet else ()
    cited = [line.citation.document for line in lines if line.citation]
    return estimate.model_copy(
        update={
            "model": model_without_path(estimate.model),
            "settings": settings_without_paths(estimate.settings),
            "warnings": warnings_on_cited_files(estimate.warnings, cited),
        }
    )


def _is_run_file(path: pathlib.Path) -> bool:
    with suppress(OSError, ValueError, RecursionError):
        fields = path.is_file() and json.loads(read_at_most(path, LARGEST_RUN_FILE))
        return isinstance(fields, dict) and {"format", "question", "interval"} <= fields.keys()
    return False


def estimate_of(sheet: Sheet, seed: int = 0, unit: str | None = None) -> Estimate:
    """A person's own sheet as an estimate, by default in the unit that its answer is shown in."""
    blank = Estimate(
        question=sheet.question,
        value=0,
        unit=physical(compute(sheet).answer.unit) if unit is None else unit,
        interval=Interval(low=0, high=0, level=LEVEL),
        basis="formula",
        model="none",
        method="worksheet",
        seed=seed,
        settings={},
    )
    return recomputed(blank, sheet)


def recomputed(estimate: Estimate, sheet: Sheet) -> Estimate:
    """The estimate resting on this sheet. The search's paths stay, and its verdicts go."""
    computed = compute(sheet)
    if unknown := next(iter(unknowns_used(computed)), None):
        raise LineError(unknown.line.name, "It has no value yet.")
    is_other = estimate.sheet is not None and estimate.sheet.solve != sheet.solve
    if is_other or (estimate.is_outdated and not computed.answer.quantity.fits(estimate.unit)):
        estimate = estimate.model_copy(update={"unit": physical(computed.answer.unit), "value": 0})
    value = computed.answer.value_in(estimate.unit)
    for case in sheet.cases:
        try:
            if np.isnan(compute(in_case(sheet, case)).answer.value_in(estimate.unit)):
                raise InputError("A case needs a value of yours, and cannot hold a '?'.")
        except InputError as error:
            raise InputError(f"Case {case.name!r}: {error}") from error
    answers = simulate(computed, estimate.unit, estimate.seed)
    value, warnings = headline_of(answers, value), warnings_of(computed)
    if fault := fault_in_draws(computed, answers, estimate.seed):
        raise fault
    if computed.solution:
        warnings[:0] = doubts_on_solution(computed, share_lost(answers))
    if value < 0 < estimate.value:
        warnings.append("The answer is now negative.")
    if is_in_doubt(estimate) and formula_of(sheet) == estimate.formula:
        warnings.insert(0, UNCONFIRMED)
    return estimate.model_copy(
        update={
            "sheet": sheet,
            "is_outdated": False,
            "value": value,
            "interval": interval_of(answers, value),
            "distribution": distribution_of(answers, threshold_of(computed, estimate.unit)),
            "basis": "guess" if sheet.is_recalled else "formula",
            "second_opinion": None,
            "chosen": None,
            "doubt": 0.0,
            "changes": (),
            "hints": (),
            "warnings": tuple(warnings),
        }
    )


def unknowns_used(computed: Computed) -> list[Row]:
    """Raises the first fault of any line."""
    waiting = set(computed.sheet.unknowns)
    return [row for row in computed.used if row.line.is_unknown and row.line in waiting]


def doubts_on_solution(computed: Computed, unsolved: float) -> Iterator[str]:
    name, others = computed.answer_name, computed.solution.others if computed.solution else ()
    if unsolved:
        yield f"In {unsolved:.0%} of draws, no value of {name!r} gives the target."
    if others:
        yield f"Outside the range given to {name!r}, the target is also met at {'; '.join(others)}."


def is_in_doubt(estimate: Estimate) -> bool:
    """Other figures do not mend a formula, so the doubt about it outlasts their change."""
    is_unconfirmed = estimate.interval.kind == "unconfirmed" or UNCONFIRMED in estimate.warnings
    return is_unconfirmed or may_be_senseless(estimate)


def may_be_senseless(estimate: Estimate) -> bool:
    """Whether the probe doubts the formula that answered."""
    return estimate.chosen is not None and is_doubted(estimate.paths[estimate.chosen])


def with_work_of(estimate: Estimate, other: Estimate) -> Estimate:
    """Counting what a model did for a part of it. A server that was once asked stays named."""
    asked = other if other.host or (other.usage.requests and not estimate.host) else estimate
    usage = estimate.usage + other.usage
    return estimate.model_copy(update={"usage": usage, "model": asked.model, "host": asked.host})


def threshold_of(computed: Computed, unit: str) -> float | None:
    """The sheet's `above`, in `unit`. A bare number is in the unit that the answer is shown in."""
    if computed.sheet.above is None:
        return None
    return figure_for("above", computed.sheet.above, computed.answer, compute).value_in(unit)
