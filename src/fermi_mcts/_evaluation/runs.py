"""Finished or half-finished runs, as a report reads them."""

from __future__ import annotations

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from pydantic import JsonValue

from fermi_mcts._errors import InputError
from fermi_mcts._evaluation.configuration import CONFIGURATION, Configuration
from fermi_mcts._evaluation.folder import read_configuration
from fermi_mcts._evaluation.keys import read_key
from fermi_mcts._evaluation.log import LOG, Entry, entries
from fermi_mcts._evaluation.results import (
    DECADES,
    RESULTS,
    Result,
    Scores,
    read_results,
    scores_of,
)
from fermi_mcts._evaluation.variants import SEARCHES, VARIANTS, VARIED, WITH_INDEX, Variant
from fermi_mcts._inquiry.selection import choose
from fermi_mcts._inquiry.settings import SYMBOLS
from fermi_mcts._language import wanted_unit
from fermi_mcts._quantities import Quantity, natural_unit

_LETTERS = {name: letter for letter, name in SYMBOLS.items()}
_FAILED = (0.0,) * len(DECADES)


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
        stated = self.configuration.settings.items()
        return {name: value for name, value in stated if value != defaults.get(name, value)}

    @cached_property
    def _varied(self) -> dict[str, JsonValue]:
        names = VARIED if self.method in SEARCHES else ()
        return {name: value for name, value in self._changes.items() if name in names}

    @property
    def budget(self) -> str:
        """The other settings that are not the method's own, such as "N=8, K=3"."""
        unsaid = {*self._varied, "index", "checkpoint", "calibration"}
        changes = self._changes.items()
        return ", ".join(f"{_LETTERS.get(k, k)}={v}" for k, v in changes if k not in unsaid)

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
    def log(self) -> list[Entry] | None:
        """None unless it covers every result."""
        path = self.folder / LOG
        found = [each for each in entries(path) if each.id in self.results] if path.exists() else []
        return found if len(found) == len(self.results) else None

    def rescored(self, selection: str | None = None, paths: int | None = None) -> dict[str, Scores]:
        """The scores if the answer were chosen another way, or from the first paths only."""
        settings = self.configuration.all_settings()
        selection, bandwidth = selection or str(settings["selection"]), str(settings["bandwidth"])
        return {e.id: _rescored(e, selection, float(bandwidth), paths) for e in self.log or ()}


def _rescored(entry: Entry, selection: str, bandwidth: float, count: int | None) -> Scores:
    if (estimate := entry.estimate) is None or entry.key is None:
        return _FAILED
    wanted = wanted_unit(estimate.question)
    index = choose(estimate.paths[:count], wanted, selection, bandwidth)
    if index is None:
        return _FAILED
    figure = Quantity(estimate.paths[index].value or 0.0, estimate.paths[index].unit)
    if index == estimate.chosen:
        figure = Quantity(estimate.value, estimate.unit)
    elif not wanted.named:  # A stored path is in the unit of the answer that won.
        figure = natural_unit(figure)
    return scores_of(figure, read_key(entry.key))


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
