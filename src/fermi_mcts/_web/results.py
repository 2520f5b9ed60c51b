"""What a draft comes to: its answer and curve in each case, and the run that is downloaded."""

import math
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import TypedDict

import numpy as np

from fermi_mcts._api import Estimate, estimate_of
from fermi_mcts._api.result import UNCONFIRMED, doubts_on_solution, is_in_doubt, threshold_of
from fermi_mcts._api.summary import speaker
from fermi_mcts._errors import InputError
from fermi_mcts._export.charts import ChartAxis
from fermi_mcts._sheet import (
    Case,
    Computed,
    Line,
    Sheet,
    compute,
    folded,
    names_in,
    simulate,
    unit_warnings,
    warnings_of,
    with_values,
)
from fermi_mcts._sheet.propagation import (
    distribution_of,
    fault_in_draws,
    headline_of,
    interval_of,
    share_lost,
)
from fermi_mcts._units import Quantity, physical, split_name
from fermi_mcts._units.draws import Draws
from fermi_mcts._web.draft import PageDraft
from fermi_mcts._web.reading import ParsedDraft
from fermi_mcts._web.routes import sheet_of

_OF_THE_SEARCH = ("paths", "tree", "usage", "model", "host", "method", "settings")

BINS = 72
WIDE = 12
"""Answers that span more than this factor get a logarithmic axis."""
_SMOOTHING = np.exp(-0.5 * (np.arange(-4, 5) / 1.6) ** 2)


@dataclass(frozen=True)
class CaseResult:
    estimate: Estimate
    draws: Draws


def pruned(computed: Computed) -> Computed | None:
    """Without the lines at fault, if the answer does not need them. One member's fault is the
    whole line's. What is left is solved, or says why it cannot be."""
    if not (faulty := {split_name(name)[0] for name in computed.errors} - {""}):
        return computed
    lines = [e for e in computed.sheet.lines if e.name in computed.rows and e.stem not in faulty]
    if all(line.name != computed.goal_name for line in lines):
        return None
    return compute(computed.sheet.model_copy(update={"lines": tuple(lines)}))


def sound_part(computed: Computed) -> Computed | None:
    """The sheet without its lines at fault, if it then has an answer."""
    part = pruned(computed)
    return part if part and not part.errors and not math.isnan(part.goal.value) else None


def with_draws_checked(computed: Computed, seed: int) -> Computed:
    """The sheet with a fault at any line that has no value in many draws."""
    if (sound := sound_part(computed)) is None:
        return computed
    fault = fault_in_draws(sound, simulate(sound, physical(sound.answer.unit), seed), seed)
    if sound.solution:  # A sheet with any fault is not solved.
        computed = replace(sound, sheet=computed.sheet, errors=computed.errors)
    return computed.refusing(fault) if fault else computed


def needed_names(sheet: Sheet) -> set[str]:
    """The answer's name and those that a line or a case uses, folded and without members."""
    values = [each for case in sheet.cases for each in case.values]
    texts = [*((line.name, line.text) for line in sheet.lines), *values]
    used = {
        each
        for name, text in texts
        for each in {*map(folded_stem, names_in(text))} - {folded_stem(name)}
    }
    return used | {folded_stem(compute(sheet.model_copy(update={"cases": ()})).goal_name)}


def folded_stem(name: str) -> str:
    return split_name(folded(name))[0]


def blank_lines(sheet: Sheet) -> list[Line]:
    """The lines that have no value yet, and that nothing uses."""
    needed = needed_names(sheet) | {folded(n) for case in sheet.cases for n, _ in case.values}
    return [line for line in sheet.lines if not line.text and folded(line.name) not in needed]


def without_blanks(sheet: Sheet) -> Sheet:
    blanks = blank_lines(sheet)
    return sheet.model_copy(update={"lines": tuple(e for e in sheet.lines if e not in blanks)})


def case_of(sheet: Sheet, case: Case, seed: int) -> tuple[Computed, dict[str, str]]:
    """The sheet in that case, and what is wrong with the case's own values, by line."""
    empty = {line.name for line in sheet.lines if not line.text}
    faults = {
        n: "A case needs a value of yours."
        for n, text in case.values
        if Line(name=n, text=text).is_unknown
    }
    faults |= {
        n: "The line has no value for this to replace." for n, _ in case.values if n in empty
    }
    values = {name: text for name, text in case.values if name not in faults}
    for name, text in list(values.items()):
        try:
            with_values(sheet, {name: text})
        except InputError as error:
            faults[name] = getattr(error, "cause", str(error))
            del values[name]
    try:
        computed = compute(with_values(sheet, values))
    except InputError as error:
        return compute(sheet), dict.fromkeys(values, str(error)) | faults
    computed = with_draws_checked(computed, seed)
    shared = with_draws_checked(compute(sheet), seed).errors
    own = {
        name or sheet.solve or "": error.cause
        for name, error in computed.errors.items()
        if name not in shared
    }
    return computed, faults | own


def result_of(computed: Computed, draft: PageDraft, unit: str) -> CaseResult:
    run, value = draft.run, computed.answer.value_in(unit)
    seed = run.seed if run else 0
    draws = simulate(computed, unit, seed)
    value = headline_of(draws, value)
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
        warnings=(*doubts_on_solution(computed, share_lost(draws)), *unit_warnings(computed)),
        model="none",
        method="worksheet",
        seed=seed,
        settings={},
    )
    return CaseResult(_with_search(estimate, draft), draws[np.isfinite(draws)])


def run_of(reading: ParsedDraft) -> Estimate:
    """The estimate that is on the screen. Raises `InputError` while a line is at fault."""
    if reading.index_fault:
        raise InputError(reading.index_fault)
    run = reading.draft.run
    estimate = estimate_of(without_blanks(reading.sheet), run.seed if run else 0)
    return _with_search(estimate, reading.draft)


def search_warnings(run: Estimate) -> list[str]:
    """A run's warnings that do not follow from its sheet, such as those on its files."""
    own = warnings_of(run.computed) if run.computed else []
    return [each for each in run.warnings if each not in own]


def _with_search(estimate: Estimate, draft: PageDraft) -> Estimate:
    """The estimate with the search's verdicts and warnings, as far as they still apply."""
    run = None if draft.practice else draft.run
    said = [*estimate.warnings, *(each for row in draft.rows for each in row.warnings)]
    kept = {field: getattr(run, field) for field in _OF_THE_SEARCH if run}
    kept["host"] = draft.host or (run.host if run else None)
    if run and _is_as_found(estimate, run):
        said += search_warnings(run)
        # Cases and chances come from the inputs' ranges, and the page shows one kind at a time.
        if run.interval.kind == "unconfirmed" or not (draft.cases or draft.above.strip()):
            kept |= _verdicts(run, estimate.unit)
    elif run and any(row.citation for row in draft.rows) and not run.is_outdated:
        before = speaker(estimate)("Before your changes: ", "変更前：")
        said += [before + each for each in search_warnings(run)]
    if run and is_in_doubt(run) and "chosen" not in kept and _has_its_formula(estimate, draft):
        said.insert(0, UNCONFIRMED)
    return estimate.model_copy(update=kept | {"warnings": tuple(dict.fromkeys(said))})


def _has_its_formula(estimate: Estimate, draft: PageDraft) -> bool:
    """Whether the person has changed only the search's figures, or followed them up."""
    is_followed = any(0 in each.routes for each in draft.follow_ups) and draft.route == 0
    return is_followed or bool(draft.run and estimate.formula == draft.run.formula)


def _verdicts(run: Estimate, unit: str) -> dict[str, object]:
    kept = {field: getattr(run, field) for field in ("basis", "second_opinion", "chosen", "doubt")}
    if run.interval.kind == "propagated":
        return kept
    ends = {
        end: Quantity(getattr(run.interval, end), run.unit).to(unit).value
        for end in ("low", "high")
    }
    return kept | {"interval": run.interval.model_copy(update=ends), "distribution": None}


def _is_as_found(estimate: Estimate, run: Estimate) -> bool:
    if (now := estimate.computed) is None or run.is_outdated:
        return False
    then = compute(sheet_of(run))
    return (
        now.sheet.solve == then.sheet.solve
        and Quantity(1, physical(now.answer.unit)).fits(run.unit)
        and math.isclose(now.answer.term.si, then.answer.term.si)
        and Counter(row.term.formula for row in now.inputs)
        == Counter(row.term.formula for row in then.inputs)
    )


class Curve(TypedDict):
    heights: list[float]
    """Empty where the range is the search's, which has no distribution."""
    low: float
    value: float
    high: float
    attempts: list[float]
    threshold: float | None


def axis_of(results: Sequence[CaseResult]) -> ChartAxis | None:
    """None if there is nothing to draw, as everything comes to one number."""
    spots: list[float] = []
    for result in results:
        found, estimate = result.estimate.distribution, result.estimate
        spots += [estimate.value, estimate.interval.low, estimate.interval.high]
        spots += np.quantile(result.draws[::8], [0.004, 0.996]).tolist() if _varies(result) else []
        spots += [found.threshold] if found and found.threshold is not None else []
    low, high = min(spots, default=0), max(spots, default=0)
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-250) or max(-low, high) > 1e250:
        return None
    if 0 < low < high / WIDE:
        return ChartAxis.around([low, high], 1 / 16)
    margin = (high - low) / 16
    start = max(low - margin, 0) if low >= 0 else low - margin
    return ChartAxis(start, high + margin, logarithmic=False)


def curve_of(result: CaseResult, axis: ChartAxis) -> Curve:
    estimate, found = result.estimate, result.estimate.distribution
    heights = np.zeros(0)
    if _varies(result):
        counts, _ = np.histogram(axis.shares(result.draws), BINS, (0, 1))
        heights = np.convolve(counts, _SMOOTHING, "same")
    interval, threshold = estimate.interval, found.threshold if found else None
    low, value, high, bar = axis.shares(
        [interval.low, estimate.value, interval.high, threshold or 0]
    ).tolist()
    paths = estimate.paths if estimate.chosen is not None else ()
    attempts = axis.shares([p.value for p in paths if p.value and p.unit == estimate.unit])
    return Curve(
        heights=(heights / (heights.max(initial=0) or 1)).round(3).tolist(),
        low=low,
        value=value,
        high=high,
        attempts=attempts[(attempts >= 0) & (attempts <= 1)].tolist(),
        threshold=None if threshold is None else bar,
    )


def _varies(result: CaseResult) -> bool:
    interval = result.estimate.interval
    return interval.kind == "propagated" and interval.low < interval.high
