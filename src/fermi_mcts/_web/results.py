"""What a draft comes to: its answer and curve in each case, and the run that is downloaded."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from fermi_mcts._api import Estimate, estimate_of
from fermi_mcts._api.result import threshold_of
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Case, Computed, Line, LineError, Sheet, compute, in_case, simulate
from fermi_mcts._sheet.propagation import distribution_of, interval_of
from fermi_mcts._units import Quantity, physical
from fermi_mcts._units.draws import Draws
from fermi_mcts._web.draft import PageDraft, Reading, sheet_of

_OF_THE_SEARCH = ("paths", "tree", "usage", "model", "host", "method", "settings")


@dataclass(frozen=True)
class CaseResult:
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


def result_of(computed: Computed, draft: PageDraft, unit: str) -> CaseResult:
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
    return CaseResult(_with_search(estimate, draft), draws[np.isfinite(draws)])


def run_of(reading: Reading) -> Estimate:
    """The estimate that is on the screen. Raises `InputError` while a line is at fault."""
    run = reading.draft.run
    return _with_search(estimate_of(reading.sheet, run.seed if run else 0), reading.draft)


def _with_search(estimate: Estimate, draft: PageDraft) -> Estimate:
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


BINS = 72
AXIS_CHARACTERS = 36
WIDE = 12
"""Answers that span more than this factor get a logarithmic axis."""
_SMOOTHING = np.exp(-0.5 * (np.arange(-4, 5) / 1.6) ** 2)


class Curve(TypedDict):
    heights: list[float]
    """Empty where the range is the search's, which has no distribution."""
    low: float
    value: float
    high: float
    attempts: list[float]
    threshold: float | None


@dataclass(frozen=True)
class PageAxis:
    low: float
    high: float
    is_log: bool

    def place(self, values: Draws | Sequence[float]) -> Draws:
        ends = np.array([self.low, self.high])
        with np.errstate(all="ignore"):
            spots, (low, high) = (np.log(values), np.log(ends)) if self.is_log else (values, ends)
            places: Draws = np.nan_to_num((np.asarray(spots) - low) / (high - low), nan=-1)
        return places

    def ticks(self, label: Callable[[float], str]) -> list[tuple[float, str]]:
        values = [each for each in self._round_values() if self.low <= each <= self.high]
        ticks = [(float(at), label(e)) for at, e in zip(self.place(values), values, strict=True)]
        fitting = max(AXIS_CHARACTERS // (max((len(t) for _, t in ticks), default=0) + 2), 2)
        return ticks[:: math.ceil(len(ticks) / fitting) or 1]

    def _round_values(self) -> list[float]:
        if self.is_log:
            first, last = (math.floor(math.log10(end)) for end in (self.low, self.high))
            digits = (1, 3) if self.high < 100 * self.low else (1,)
            return [digit * 10.0**power for power in range(first, last + 1) for digit in digits]
        rough = (self.high - self.low) / 4.5
        power = 10.0 ** math.floor(math.log10(rough))
        step = next(digit * power for digit in (1, 2, 5, 10) if digit * power >= rough)
        return [step * (math.ceil(self.low / step) + n) for n in range(5)]


def axis_of(results: Sequence[CaseResult]) -> PageAxis | None:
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
        margin = math.exp((math.log(high) - math.log(low)) / 16)
        return PageAxis(low / margin, high * margin, is_log=True)
    margin = (high - low) / 16
    return PageAxis(max(low - margin, 0) if low >= 0 else low - margin, high + margin, is_log=False)


def curve_of(result: CaseResult, axis: PageAxis) -> Curve:
    estimate, found = result.estimate, result.estimate.distribution
    heights = np.zeros(0)
    if _varies(result):
        counts, _ = np.histogram(axis.place(result.draws), BINS, (0, 1))
        heights = np.convolve(counts, _SMOOTHING, "same")
    interval, threshold = estimate.interval, found.threshold if found else None
    low, value, high, bar = axis.place(
        [interval.low, estimate.value, interval.high, threshold or 0]
    ).tolist()
    paths = estimate.paths if estimate.chosen is not None else ()
    attempts = axis.place([p.value for p in paths if p.value and p.unit == estimate.unit])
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
