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
from fermi_mcts._evaluation.paths import Endings, read_paths
from fermi_mcts._evaluation.results import (
    RESULTS,
    Result,
    Scores,
    read_results,
)
from fermi_mcts._evaluation.variants import SEARCHES, VARIANTS, VARIED, WITH_INDEX, Variant
from fermi_mcts._inquiry.settings import PLAIN_READING, SYMBOLS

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
        if is_plain := PLAIN_READING.items() <= changes:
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
