"""From a sheet to the figures of an estimate. No model is loaded."""

from typing import Any

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._quantities import physical
from fermi_mcts._sheet.checks import warnings_of
from fermi_mcts._sheet.computation import Computed, LineError, compute
from fermi_mcts._sheet.entries import entered, in_case
from fermi_mcts._sheet.flat import factors_of, flat_formula
from fermi_mcts._sheet.lines import Sheet
from fermi_mcts._sheet.propagation import LEVEL, distribution_of, interval_of, simulate
from fermi_mcts._sheet.record import Estimate, Interval


def sheet_fields(sheet: Sheet) -> dict[str, Any]:
    """What an `Estimate` or a `Path` holds of a sheet: itself, and its flattened form."""
    computed = compute(sheet)
    return {"sheet": sheet, "formula": flat_formula(computed), "factors": factors_of(computed)}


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
    if unknown := next((row.line for row in computed.used if row.line.is_unknown), None):
        raise LineError(unknown.name, "It has no value yet.")
    value = computed.answer.value_in(estimate.unit)
    for case in sheet.cases:
        try:
            if np.isnan(compute(in_case(sheet, case)).answer.value_in(estimate.unit)):
                raise InputError("A case needs a value of yours, and cannot hold a '?'.")
        except InputError as error:
            raise InputError(f"Case {case.name!r}: {error}") from error
    answers = simulate(computed, estimate.unit, estimate.seed)
    warnings = warnings_of(computed)
    if (lost := np.mean(~np.isfinite(answers))) >= 0.01:
        warnings.append(
            f"The range leaves out {lost:.0%} of draws, where the formula has no value."
        )
    if value < 0 < estimate.value:
        warnings.append("The answer is now negative.")
    is_recalled = len(sheet.lines) == 1 and sheet.lines[0].source == "model"
    return estimate.model_copy(
        update=sheet_fields(sheet)
        | {
            "value": value,
            "interval": interval_of(answers, value),
            "distribution": distribution_of(answers, threshold_of(computed, estimate.unit)),
            "basis": "guess" if is_recalled else "formula",
            "second_opinion": None,
            "chosen": None,
            "doubt": 0.0,
            "changes": (),
            "warnings": tuple(warnings),
        }
    )


def threshold_of(computed: Computed, unit: str) -> float | None:
    """The sheet's `above`, in `unit`. A bare number is in the unit that the answer is shown in."""
    if computed.sheet.above is None:
        return None
    answer = computed.answer
    row = compute(Sheet(lines=(entered("above", computed.sheet.above, answer.unit),))).answer
    if row.term.varies:
        raise InputError("The figure to pass is one number, not a range.")
    return row.value_in(unit)
