"""The answers of all cases on one axis. Places run from 0 to 1, and the page draws them."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TypedDict

import numpy as np

from fermi_mcts._units.draws import Draws
from fermi_mcts._web.outcomes import Outcome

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
class Axis:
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


def axis_of(outcomes: Sequence[Outcome]) -> Axis | None:
    """None if there is nothing to draw, as everything comes to one number."""
    spots: list[float] = []
    for outcome in outcomes:
        found, estimate = outcome.estimate.distribution, outcome.estimate
        spots += [estimate.value, estimate.interval.low, estimate.interval.high]
        spots += (
            np.quantile(outcome.draws[::8], [0.004, 0.996]).tolist() if _varies(outcome) else []
        )
        spots += [found.threshold] if found and found.threshold is not None else []
    low, high = min(spots, default=0), max(spots, default=0)
    if math.isclose(low, high, rel_tol=1e-6, abs_tol=1e-250) or max(-low, high) > 1e250:
        return None
    if 0 < low < high / WIDE:
        margin = math.exp((math.log(high) - math.log(low)) / 16)
        return Axis(low / margin, high * margin, is_log=True)
    margin = (high - low) / 16
    return Axis(max(low - margin, 0) if low >= 0 else low - margin, high + margin, is_log=False)


def curve_of(outcome: Outcome, axis: Axis) -> Curve:
    estimate, found = outcome.estimate, outcome.estimate.distribution
    heights = np.zeros(0)
    if _varies(outcome):
        counts, _ = np.histogram(axis.place(outcome.draws), BINS, (0, 1))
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


def _varies(outcome: Outcome) -> bool:
    interval = outcome.estimate.interval
    return interval.kind == "propagated" and interval.low < interval.high
