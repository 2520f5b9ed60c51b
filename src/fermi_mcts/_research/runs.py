"""Runs as a report reads them: their scores, and the difference between two."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from statistics import fmean, median, stdev
from typing import Any

import numpy as np
from pydantic import JsonValue

from fermi_mcts._api.methods import METHODS
from fermi_mcts._errors import InputError
from fermi_mcts._research.configuration import CONFIGURATION, Configuration
from fermi_mcts._research.folder import Endings, read_configuration, read_paths
from fermi_mcts._research.grid import SEARCHES, VARIANTS, VARIED, WITH_INDEX, Variant
from fermi_mcts._research.results import DECADES, RESULTS, Result, Scores, read_results
from fermi_mcts._search.settings import PLAIN_READING, SYMBOLS

_PROMPTED = ("paper", "direct", "cot", "cot-sc", "cot-median", "tot", "mcr")
"""The methods whose prompts follow a reading of the paper."""
_LETTERS = {name: letter for letter, name in SYMBOLS.items()}


@dataclass(frozen=True, eq=False)
class Run:
    folder: Path
    configuration: Configuration
    results: Mapping[str, Result]

    @property
    def method(self) -> str:
        return self.configuration.method

    @property
    def scores(self) -> dict[str, Scores]:
        return {id: result.scores for id, result in self.results.items()}

    @cached_property
    def _changes(self) -> dict[str, JsonValue]:
        defaults = self.configuration.defaults() | {"effort": "medium"}
        reading = PLAIN_READING if self.method in _PROMPTED else {}
        stated = (reading | self.configuration.settings).items()
        changed = {name: value for name, value in stated if value != defaults.get(name, value)}
        return self._own(changed)

    def _own(self, settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
        """The settings that act under this run's method. A stored run may state others."""
        takes = METHODS[self.method].takes if self.method in METHODS else settings
        return {name: value for name, value in settings.items() if name in takes}

    @cached_property
    def _varied(self) -> dict[str, JsonValue]:
        names = VARIED if self.method in SEARCHES else ()
        return {name: value for name, value in self._changes.items() if name in names}

    @property
    def budget(self) -> str:
        """The other settings that are not the method's own, such as "N=8, K=3"."""
        unsaid = {*self._varied, "index", "checkpoint", "calibration"}
        changes = self._changes.items()
        plain = self._own(PLAIN_READING).items()
        if is_plain := bool(plain) and plain <= changes:
            unsaid |= PLAIN_READING.keys()
        said = [f"{_LETTERS.get(k, k)}={v}" for k, v in changes if k not in unsaid]
        return ", ".join(said + ["plain reading"] * is_plain)

    @property
    def variant(self) -> Variant | None:
        """None for a method as it stands."""
        if not self._varied:
            return None
        known = next((each for each in VARIANTS if each.changes == self._varied), None)
        words = (WITH_INDEX if k == "index" else f"{k}={v}" for k, v in self._varied.items())
        return known or Variant(", ".join(words), self._varied)

    @property
    def setting(self) -> tuple[str, str, int]:
        """Runs are compared only where the questions, the model and the seed are the same."""
        return self.configuration.questions, self.configuration.model.name, self.configuration.seed

    @cached_property
    def paths(self) -> list[Endings]:
        """Empty unless they cover every result."""
        found = read_paths(self.folder, self.results)
        return list(found.values()) if len(found) == len(self.results) else []

    def rescored(
        self, selection: str | None = None, paths: int | None = None, bandwidth: float | None = None
    ) -> dict[str, Scores]:
        """The scores if the answer were chosen another way, or from the first paths only."""
        settings = self.configuration.all_settings()
        selection = selection or str(settings["selection"])
        bandwidth = bandwidth or float(str(settings["bandwidth"]))
        return {each.id: each.scores(selection, bandwidth, paths) for each in self.paths}


def load_runs(folders: Iterable[Path]) -> list[Run]:
    """Each folder is a run, or holds runs. One that has no result yet is passed over."""
    runs: dict[Path, Run] = {}
    for folder in folders:
        if not folder.is_dir():
            raise InputError(f"There is no folder {folder}.")
        found = [*folder.glob(CONFIGURATION)] or sorted(folder.glob(f"*/{CONFIGURATION}"))
        if not found:
            raise InputError(f"{folder} holds no run of `fermi eval`.")
        for path in (each.parent for each in found):
            if not (configuration := read_configuration(path)) or not (path / RESULTS).is_file():
                continue
            if results := {result.id: result for result in read_results(path / RESULTS)}:
                if not configuration.questions:
                    raise InputError(f"{path} is a batch, which has no known answers to score.")
                runs[path.resolve()] = Run(path.resolve(), configuration, results)
    if not runs:
        raise InputError("No run has a result yet.")
    return list(runs.values())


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
    """The summary figures. A failure scores 0, lies outside its range and is infinitely off."""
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
