"""What a draft comes to: its answer in each case, and the run that is downloaded."""

import math
from collections import Counter
from dataclasses import dataclass

import numpy as np

from fermi_mcts._api import Estimate, estimate_of
from fermi_mcts._api.result import threshold_of
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Case, Computed, Line, LineError, Sheet, compute, in_case, simulate
from fermi_mcts._sheet.propagation import distribution_of, interval_of
from fermi_mcts._units import Quantity, physical
from fermi_mcts._units.draws import Draws
from fermi_mcts._web.draft import Draft, Reading, sheet_of

_OF_THE_SEARCH = ("paths", "tree", "usage", "model", "method", "settings")


@dataclass(frozen=True)
class Outcome:
    estimate: Estimate
    """Enough of one to be put into words. It has no flattened form."""
    draws: Draws


def sound_part(computed: Computed) -> Computed | None:
    """Without the lines at fault, if the answer does not need them."""
    answer = computed.rows.get(computed.answer_name)
    if answer is None or math.isnan(answer.value):
        return None
    if not computed.errors:
        return computed
    lines = tuple(line for line in computed.sheet.lines if line.name in computed.rows)
    return compute(computed.sheet.model_copy(update={"lines": lines}))


def case_of(sheet: Sheet, case: Case) -> tuple[Computed, dict[str, str]]:
    """The sheet in that case, and what is wrong with the case's own values, by line."""
    values = {name: text for name, text in case.values if not Line(name=name, text=text).is_unknown}
    faults = {
        name: "A case needs a value of yours." for name, _ in case.values if name not in values
    }
    while True:
        try:
            computed = compute(in_case(sheet, Case(name=case.name, values=tuple(values.items()))))
            break
        except LineError as error:
            del values[error.name]
            faults[error.name] = error.cause
    shared = compute(sheet).errors
    own = {name: e.cause for name, e in computed.errors.items() if name not in shared}
    return computed, faults | own


def outcome_of(computed: Computed, draft: Draft, unit: str) -> Outcome:
    run, value = draft.run, computed.answer.value_in(unit)
    seed = run.seed if run else 0
    draws = simulate(computed, unit, seed)
    try:
        threshold = threshold_of(computed, unit)
    except InputError:
        threshold = None  # The view says why, at its field.
    estimate = Estimate(
        question=computed.sheet.question,
        value=value,
        unit=unit,
        interval=interval_of(draws, value),
        distribution=distribution_of(draws, threshold),
        basis="formula",
        sheet=computed.sheet,
        model="none",
        method="worksheet",
        seed=seed,
        settings={},
    )
    return Outcome(_with_search(estimate, draft), draws[np.isfinite(draws)])


def run_of(reading: Reading) -> Estimate:
    """The estimate that is on the screen. Raises `InputError` while a line is at fault."""
    run = reading.draft.run
    return _with_search(estimate_of(reading.sheet, run.seed if run else 0), reading.draft)


def _with_search(estimate: Estimate, draft: Draft) -> Estimate:
    """While the figures are still the search's, so is the range, which allows for a wrong route."""
    run = draft.run
    if run is None or draft.practice:
        return estimate
    kept = {field: getattr(run, field) for field in _OF_THE_SEARCH}
    # Cases and chances come from the inputs' ranges, and the page shows one kind at a time.
    if not (draft.cases or draft.above.strip()) and _is_as_found(estimate, run):
        ends = {
            end: Quantity(getattr(run.interval, end), run.unit).to(estimate.unit).value
            for end in ("low", "high")
        }
        verdicts = ("basis", "second_opinion", "chosen", "doubt", "warnings")
        kept |= {field: getattr(run, field) for field in verdicts}
        kept |= {"interval": run.interval.model_copy(update=ends), "distribution": None}
    return estimate.model_copy(update=kept)


def _is_as_found(estimate: Estimate, run: Estimate) -> bool:
    sheet = estimate.sheet
    if sheet is None or run.interval.kind == "propagated":
        return False
    now, then = compute(sheet), compute(sheet_of(run))
    return (
        Quantity(1, physical(now.answer.unit)).fits(run.unit)
        and math.isclose(now.answer.term.si, then.answer.term.si)
        and Counter(row.term.formula for row in now.inputs)
        == Counter(row.term.formula for row in then.inputs)
    )
