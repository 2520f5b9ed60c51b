"""The log: one line for each question, with the whole estimate or the reason that there is none."""

import json
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Self

from pydantic import model_validator

from fermi_mcts._errors import FermiError
from fermi_mcts._evaluation.configuration import FORMAT
from fermi_mcts._record import Record, Stored
from fermi_mcts._sheet import Estimate, Usage

LOG = "log.jsonl"


class Failure(Record):
    reason: str
    usage: Usage = Usage()


class Entry(Stored):
    format: int = FORMAT
    configuration: str
    id: str
    row: int
    question: str
    key: str | None = None
    source: str = ""
    estimate: Estimate | None = None
    failure: Failure | None = None

    @model_validator(mode="after")
    def _has_one_outcome(self) -> Self:
        if (self.estimate is None) == (self.failure is None):
            raise ValueError("it needs either an estimate or a failure")
        return self

    @property
    def usage(self) -> Usage:
        outcome = self.estimate or self.failure
        return outcome.usage if outcome else Usage()


def read_log(path: str | os.PathLike[str]) -> list[Entry]:
    """The entries of a log file, or of a run folder's log."""
    path = Path(path)
    return list(entries(path / LOG if path.is_dir() else path))


def entries(path: Path) -> Iterator[Entry]:
    """One at a time. A last line that a crash tore, or that is still being written, is left out."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip() and not _is_torn(line):
                    yield Entry.from_json(line, f"{path}, line {number},")
    except OSError as error:
        raise FermiError(f"Could not read {path}: {error.strerror}.") from error


def mend(path: Path) -> None:
    """Make the log end with a whole line, so that the next one can follow."""
    with path.open("rb+") as file:
        last = b""
        for last in file:  # noqa: B007
            pass
        if _is_torn(last):
            file.truncate(file.tell() - len(last))
        elif not last.endswith(b"\n"):
            file.write(b"\n")


def _is_torn(line: bytes) -> bool:
    if line.endswith(b"\n"):
        return False
    try:
        json.loads(line)
    except (ValueError, RecursionError):
        return True
    return False
