"""A run's folder: its configuration, log, results and paths, with one writer at a time."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from filelock import FileLock, Timeout

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import write_text
from fermi_mcts._language.questions import Wanted, wanted_unit
from fermi_mcts._record import Stored
from fermi_mcts._research.configuration import CONFIGURATION, Configuration
from fermi_mcts._research.questions import Question, read_key
from fermi_mcts._research.results import (
    DECADES,
    LOG,
    RESULTS,
    LogEntry,
    Result,
    Scores,
    entries,
    mend,
    read_results,
    result_of,
    results_text,
    scores_of,
)
from fermi_mcts._search import paths as search_paths
from fermi_mcts._search.selection import is_sane, poll_of
from fermi_mcts._units import Quantity, natural_unit

FORMAT = 1
PATHS = "paths.jsonl"
FAILED: Scores = (0.0,) * len(DECADES)


class Ending(NamedTuple):
    value: float | None
    unit: str
    reward: float
    votes: float
    scores: Scores
    """What the question would score if this path answered it. The key itself is not kept."""


class Endings(Stored):
    format: int = FORMAT
    id: str
    wanted: str | None = None
    """The unit that the question asks for, and whether it names it."""
    named: bool = False
    is_arithmetic: bool = False
    least_share: float = 0.0
    paths: tuple[Ending, ...] = ()

    @classmethod
    def of(cls, entry: LogEntry) -> Endings:
        if (estimate := entry.estimate) is None or entry.key is None:
            return cls(id=entry.id)
        wanted, key = wanted_unit(estimate.question), read_key(entry.key)

        def ending(index: int, path: search_paths.Path) -> Ending:
            figure = Quantity(path.value or 0.0, path.unit)
            if not is_sane(figure):
                return Ending(None, "", 0.0, 0.0, FAILED)
            if index == estimate.chosen:
                shown = Quantity(estimate.value, estimate.unit)
            else:  # A stored path is in the unit of the answer that won.
                shown = figure if wanted.named else natural_unit(figure)
            value, reward, votes = (
                float(f"{n:.12g}") for n in (figure.value, path.reward, path.votes)
            )
            return Ending(value, path.unit, reward, votes, scores_of(shown, key))

        paths = tuple(ending(*each) for each in enumerate(estimate.paths))
        poll = poll_of(estimate.paths, wanted)
        return cls(
            id=entry.id,
            wanted=wanted.unit,
            named=wanted.named,
            is_arithmetic=bool(poll and poll.is_arithmetic),
            least_share=poll.least_share if poll else 0.0,
            paths=paths,
        )

    def scores(self, selection: str, bandwidth: float, count: int | None = None) -> Scores:
        """If the answer is chosen in this way, from the first `count` paths."""
        paths = [
            search_paths.Path(
                value=each.value, unit=each.unit, reward=each.reward, votes=each.votes, steps=()
            )
            for each in self.paths[:count]
        ]
        if not (poll := poll_of(paths, Wanted(self.wanted, self.named, None))):
            return FAILED
        poll = replace(poll, is_arithmetic=self.is_arithmetic, least_share=self.least_share)
        return self.paths[poll.winner(selection, bandwidth)].scores


def read_paths(folder: Path, ids: Collection[str]) -> dict[str, Endings]:
    """Of these questions, those that the folder has. The log supplies what the file lacks."""
    file, log = folder / PATHS, folder / LOG
    lines = enumerate(file.read_bytes().splitlines() if file.is_file() else [], 1)
    stored = (Endings.from_json(line, f"{file}, line {n},") for n, line in lines if line.strip())
    found = {each.id: each for each in stored}
    if (missing := set(ids) - found.keys()) and log.exists():
        found |= {entry.id: Endings.of(entry) for entry in entries(log) if entry.id in missing}
    return {id: found[id] for id in ids if id in found}


def write_paths(folder: Path, ids: Collection[str]) -> None:
    kept = read_paths(folder, ids).values()
    write_text(folder / PATHS, "".join(f"{each.model_dump_json()}\n" for each in kept))


def read_configuration(folder: Path) -> Configuration | None:
    path = folder / CONFIGURATION
    return Configuration.from_json(path.read_bytes(), str(path)) if path.is_file() else None


class RunFolder:
    def __init__(self, path: Path, questions: Sequence[Question]) -> None:
        self.path = path
        self._questions = {question.id: question for question in questions}
        stored = read_configuration(path)
        if stored is None and (theirs := [x for x in (LOG, RESULTS, PATHS) if (path / x).exists()]):
            raise InputError(
                f"{path} holds {theirs[0]} but no {CONFIGURATION}. Use another folder."
            )
        listed = read_results(path / RESULTS) if (path / RESULTS).exists() else []
        self.results = {result.id: result for result in listed}
        """By id, for the questions of the present file."""
        logged = self._take_in_log(stored)
        self.configuration = stored if self.results else None
        """None until there is a result that it would be wrong to mix with others."""
        strays = self.results.keys() - self._questions.keys()
        if strays - logged:
            raise InputError(
                f"{path} holds results for other questions, and no log of them. "
                "Give the same questions, or use another folder."
            )
        self.results = {
            id: result.model_copy(update={"row": question.row, "source": question.source})
            for id, result in self.results.items()
            if (question := self._questions.get(id))
        }

    def _take_in_log(self, stored: Configuration | None) -> set[str]:
        """Take the log's results, which outrank the file's, and give their ids."""
        logged = set()
        if (log := self.path / LOG).exists():
            for entry in entries(log):
                if stored and entry.configuration != stored.id:
                    raise InputError(f"{log} holds lines from another configuration's run.")
                self.results[entry.id] = result_of(entry)
                logged.add(entry.id)
        return logged

    def begin(self, configuration: Configuration) -> None:
        """Ready the files for more results."""
        self.configuration = configuration
        write_text(self.path / CONFIGURATION, configuration.model_dump_json(indent=2) + "\n")
        if (self.path / LOG).exists():
            mend(self.path / LOG)
        self.write_results()

    def add(self, entry: LogEntry) -> Result:
        _append(self.path / LOG, entry.model_dump_json() + "\n")
        result = self.results[entry.id] = result_of(entry)
        _append(self.path / RESULTS, results_text([result], header=False))
        return result

    def write_results(self) -> None:
        in_order = sorted(self.results.values(), key=lambda result: result.row)
        write_text(self.path / RESULTS, results_text(in_order))
        if self.configuration and self.configuration.questions:  # A batch has nothing to score.
            write_paths(self.path, [result.id for result in in_order])


@contextmanager
def holding(path: Path, questions: Sequence[Question]) -> Iterator[RunFolder]:
    """Open a folder for writing. The system frees the lock if the process is killed."""
    if path.exists() and not path.is_dir():
        raise InputError(f"{path} is a file, where a folder is needed.")
    lock = FileLock(path / ".lock")
    try:
        path.mkdir(parents=True, exist_ok=True)
        lock.acquire(blocking=False)
    except Timeout:
        raise FermiError(f"Another run is writing to {path}. Wait, or use another.") from None
    except OSError as error:
        raise FermiError(f"Could not write to {path}: {error.strerror}.") from error
    try:
        yield RunFolder(path, questions)
    finally:
        lock.release()


def _append(path: Path, text: str) -> None:
    try:
        with path.open("ab") as file:
            file.write(text.encode())
            file.flush()
            os.fsync(file.fileno())
    except OSError as error:
        raise FermiError(f"Could not write {path}: {error.strerror}.") from error
