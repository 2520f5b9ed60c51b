"""Each question's result: whole in the log, and as a short row that is fit to commit."""

import csv
import io
import json
import math
import os
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Self

from pydantic import Field, model_validator

from fermi_mcts._api import Estimate
from fermi_mcts._errors import FermiError
from fermi_mcts._language.questions import Wanted
from fermi_mcts._record import Record, Stored, Usage
from fermi_mcts._research.configuration import FORMAT
from fermi_mcts._research.questions import comparable, read_key
from fermi_mcts._scoring import fp_score
from fermi_mcts._search.calibration import evidence_of
from fermi_mcts._search.selection import poll_of
from fermi_mcts._sheet import are_given
from fermi_mcts._tables import as_cell, decode, read_rows
from fermi_mcts._units import Quantity

LOG = "log.jsonl"


class Failure(Record):
    reason: str
    usage: Usage = Usage()


class LogEntry(Stored):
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


def read_log(path: str | os.PathLike[str]) -> list[LogEntry]:
    """The entries of a log file, or of a run folder's log."""
    path = Path(path)
    return list(entries(path / LOG if path.is_dir() else path))


def entries(path: Path) -> Iterator[LogEntry]:
    """One at a time. A last line that a crash tore, or that is still being written, is left out."""
    try:
        with path.open("rb") as file:
            for number, line in enumerate(file, 1):
                if line.strip() and not _is_torn(line):
                    yield LogEntry.from_json(line, f"{path}, line {number},")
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


RESULTS = "results.csv"
DECADES = (3, 5, 10)
"""The k of each fp@k."""

Scores = tuple[float, ...]
"""One question's fp@k, for each of `DECADES`."""


class Result(Stored):
    format: int = FORMAT
    id: str
    row: int
    source: str = ""
    value: float | None = None
    """None for a failure."""
    unit: str = ""
    low: float | None = None
    high: float | None = None
    doubt: float | None = Field(default=None, ge=0)
    """None for plain arithmetic too, which a calibration leaves out."""
    error: float | None = Field(default=None, gt=-700, lt=700)
    """log10 of the estimate over the key. None where that does not exist."""
    fp3: float = 0.0
    fp5: float = 0.0
    fp10: float = 0.0
    covered: bool = False
    mismatch: bool = False
    """Whether the key has a unit of another dimension."""
    tokens: int = Field(lt=2**63)
    seconds: float
    dissent: float | None = Field(default=None, ge=0)
    ignorance: float | None = Field(default=None, ge=0)
    confusion: float | None = Field(default=None, ge=0)
    """With `doubt`, the evidence that a calibration is fitted to."""

    @property
    def scores(self) -> Scores:
        return self.fp3, self.fp5, self.fp10


def scores_of(figure: Quantity, key: Quantity) -> Scores:
    return tuple(round(fp_score(comparable(figure, key), key.si, k), 6) for k in DECADES)


def result_of(entry: LogEntry) -> Result:
    fields: dict[str, object] = entry.model_dump(include={"format", "id", "row", "source"})
    fields |= {"tokens": entry.usage.tokens, "seconds": entry.usage.seconds}
    if estimate := entry.estimate:
        figure = Quantity(estimate.value, estimate.unit)
        low, high = estimate.interval.low, estimate.interval.high
        numbers = {"value": figure.value, "low": low, "high": high}
        if estimate.interval.kind == "calibrated" or not are_given(estimate.factors):
            numbers |= _evidence(estimate)
        fields |= {name: float(f"{number:.6g}") for name, number in numbers.items()}
        fields["unit"] = figure.unit
        if entry.key is not None:
            fields |= _against(read_key(entry.key), figure, low, high)
    return Result.from_fields(fields, f"The log's line for question {entry.row}")


def _evidence(estimate: Estimate) -> dict[str, float]:
    poll = poll_of(estimate.paths, Wanted(estimate.unit, True, None))
    if not (poll and estimate.chosen in poll.indices):
        return {}
    evidence = evidence_of(poll, poll.indices.index(estimate.chosen), estimate.paths)
    return evidence._replace(doubt=estimate.doubt)._asdict()


def _against(key: Quantity, figure: Quantity, low: float, high: float) -> dict[str, object]:
    predicted, least, most = (
        comparable(Quantity(value, figure.unit), key) for value in (figure.value, low, high)
    )
    fields: dict[str, object] = {
        "covered": least * (1 - 1e-9) <= key.si <= most * (1 + 1e-9),
        "mismatch": bool(key.unit) and not figure.fits(key.unit),
    }
    if 0 < predicted < math.inf and 0 < key.si < math.inf:
        fields["error"] = round(math.log10(predicted) - math.log10(key.si), 6)
    return fields | {f"fp{k}": fp for k, fp in zip(DECADES, scores_of(figure, key), strict=True)}


def csv_text(rows: Iterable[Iterable[object]]) -> str:
    """CSV in which no text can become a spreadsheet's formula."""
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(map(_cell, row) for row in rows)
    return text.getvalue()


def _cell(value: object) -> object:
    if isinstance(value, str):
        return as_cell(value)
    return int(value) if isinstance(value, bool) else value


def results_text(results: Iterable[Result], *, header: bool = True) -> str:
    rows = [list(result.model_dump().values()) for result in results]
    return csv_text([list(Result.model_fields), *rows] if header else rows)


def read_results(path: Path) -> list[Result]:
    """Without a last row that a crash tore, even inside a character or a quoted cell."""
    content = path.read_bytes()
    try:
        return _results_in(content, str(path))
    except FermiError:
        if content.endswith(b"\n") or b"\n" not in content:
            raise
    return _results_in(content[: content.rindex(b"\n") + 1], str(path))


def _results_in(content: bytes, name: str) -> list[Result]:
    rows = list(read_rows(decode(content, name), name))
    results = []
    for row in rows[1:]:
        cells = zip(rows[0].cells, row.cells, strict=False)
        fields = {column: cell.removeprefix("'") for column, cell in cells if cell}
        results.append(Result.from_fields(fields, f"{name}, line {row.line},"))
    return results
