"""A run's scores, and the difference between two runs."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from statistics import fmean, median, stdev
from typing import Any

import numpy as np

from fermi_mcts._evaluation.results import DECADES, Result, Scores

RESAMPLES = 10_000
FEWEST_PAIRS = 10
"""A bootstrap of fewer questions gives intervals that are far too narrow to decide anything."""


def summarize(results: Sequence[Result]) -> dict[str, Any]:
    """What `fermi eval --json` prints."""
    by_source = defaultdict(list)
    for result in results:
        if result.source:
            by_source[result.source].append(result)
    sources = {source: _figures(each) for source, each in sorted(by_source.items())}
    return _figures(results) | {"sources": sources}


def _figures(results: Sequence[Result]) -> dict[str, Any]:
    """A failure scores 0, lies outside its range and is infinitely far off."""
    misses = [_miss(result) for result in results]
    widths = [
        math.log10(r.high / r.low) for r in results if r.low and r.high and 0 < r.low <= r.high
    ]
    figures: dict[str, Any] = {"n": len(results), "failed": sum(r.value is None for r in results)}
    for k, scores in zip(DECADES, zip(*(r.scores for r in results), strict=True), strict=True):
        figures |= {f"fp@{k}": fmean(scores), f"fp@{k}_se": standard_error(scores)}
    return figures | {
        "median_error": _finite_median(misses),
        "within_2x": fmean(miss <= math.log10(2) + 1e-6 for miss in misses),
        "within_10x": fmean(miss <= 1 for miss in misses),
        "coverage": fmean(result.covered for result in results),
        "median_width": _finite_median(widths),
        "unit_mismatches": sum(result.mismatch for result in results),
        "tokens_per_question": fmean(result.tokens for result in results),
        "seconds_per_question": fmean(result.seconds for result in results),
    }


def _miss(result: Result) -> float:
    return math.inf if result.error is None else abs(result.error)


def _finite_median(values: Sequence[float]) -> float | None:
    return middle if values and math.isfinite(middle := median(values)) else None


def standard_error(scores: Iterable[float]) -> float | None:
    values = list(scores)
    return stdev(values) / math.sqrt(len(values)) if len(values) > 1 else None


@dataclass(frozen=True)
class Difference:
    """A mean difference on the same questions, with its 95% bootstrap interval."""

    pairs: int
    mean: float
    low: float
    high: float

    @property
    def verdict(self) -> str:
        if self.pairs < FEWEST_PAIRS:
            return "too few questions"
        low, high = round(self.low, 3), round(self.high, 3)  # A gain too small to print is none.
        return "better" if low > 0 else "worse" if high < 0 else "not decided"

    def __str__(self) -> str:
        return f"{self.mean:+.3f} ({self.low:+.3f} to {self.high:+.3f}), {self.verdict}"


def paired_differences(
    scores: Mapping[str, Scores], reference: Mapping[str, Scores]
) -> list[Difference]:
    """For each fp@k, over the questions that both have. Empty if there are none."""
    shared = sorted(scores.keys() & reference.keys())
    if not shared:
        return []
    gaps = np.subtract([scores[id] for id in shared], [reference[id] for id in shared])
    random, count = np.random.default_rng(0), len(shared)
    # In blocks, so that memory stays small however many questions there are.
    draws = (random.integers(count, size=(100, count)) for _ in range(RESAMPLES // 100))
    means = np.concatenate([gaps[block].mean(axis=1) for block in draws])
    lows, highs = np.quantile(means, [0.025, 0.975], axis=0)
    columns = zip(gaps.mean(axis=0), lows, highs, strict=True)
    return [Difference(count, *map(float, column)) for column in columns]
