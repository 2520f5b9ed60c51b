"""A run's folder: its configuration, its log and its results, with one writer at a time."""

import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._evaluation.configuration import CONFIGURATION, Configuration
from fermi_mcts._evaluation.log import LOG, Entry, entries, mend
from fermi_mcts._evaluation.paths import write_paths
from fermi_mcts._evaluation.questions import Question
from fermi_mcts._evaluation.results import RESULTS, Result, read_results, result_of, results_text
from fermi_mcts._files import write_text


def read_configuration(folder: Path) -> Configuration | None:
    path = folder / CONFIGURATION
    return Configuration.from_json(path.read_bytes(), str(path)) if path.is_file() else None


class RunFolder:
    def __init__(self, path: Path, questions: Sequence[Question]) -> None:
        self.path = path
        self._questions = {question.id: question for question in questions}
        stored = read_configuration(path)
        listed = read_results(path / RESULTS) if (path / RESULTS).exists() else []
        self.results = {result.id: result for result in listed}
        """By id, for the questions of the present file."""
        logged = self._take_in_log(stored)
        if self.results and stored is None:
            raise InputError(f"{path} holds results but no {CONFIGURATION}. Use another folder.")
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
        """The log outranks the results, which may lag behind it."""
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

    def add(self, entry: Entry) -> Result:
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
