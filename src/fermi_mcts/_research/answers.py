"""The file that `fermi batch` writes."""

import json
from collections.abc import Sequence
from pathlib import Path

from fermi_mcts._api import working
from fermi_mcts._api.result import handed_on
from fermi_mcts._errors import InputError
from fermi_mcts._research.results import LogEntry, csv_text
from fermi_mcts._research.runner import Loss

_COLUMNS = ("row", "question", "value", "unit", "low", "high", "formula", "warnings", "error")


def check_destination(path: Path, source: Path) -> None:
    if path.suffix.lower() not in (".csv", ".jsonl") or path.is_dir():
        raise InputError(f"--out must be a .csv or .jsonl file, not {path}.")
    if path.exists() and source.exists() and path.samefile(source):
        raise InputError(f"--out would overwrite the questions in {source}.")


def answers_file(entries: Sequence[LogEntry | Loss], suffix: str) -> bytes:
    if suffix.lower() == ".jsonl":
        lines = (json.dumps(_fields(entry), ensure_ascii=False) + "\n" for entry in entries)
        return "".join(lines).encode()
    text = csv_text([_COLUMNS, *map(_cells, entries)])
    # Without the mark, Excel reads anything beyond ASCII in a local code page.
    return text.encode("utf-8" if text.isascii() else "utf-8-sig")


def _fields(entry: LogEntry | Loss) -> dict[str, object]:
    if isinstance(entry, Loss):
        asked = entry.question
        return {"row": asked.row, "question": asked.text, "value": None, "error": entry.reason}
    found = entry.estimate and handed_on(entry.estimate)
    estimate = found.model_dump(mode="json") if found else {"value": None}
    error = entry.failure.reason if entry.failure else None
    return {"row": entry.row, "question": entry.question, **estimate, "error": error}


def _cells(entry: LogEntry | Loss) -> list[object]:
    fields = _fields(entry)
    if isinstance(entry, LogEntry) and entry.estimate:
        estimate = handed_on(entry.estimate)
        figures = {"value": estimate.value} | estimate.interval.model_dump(include={"low", "high"})
        doubts, interval = working.doubts(estimate), estimate.interval
        digits = 15 if interval.kind == "unconfirmed" or interval.low == interval.high else 6
        fields |= {name: float(f"{figure:.{digits}g}") for name, figure in figures.items()}
        fields["warnings"] = " ".join([*doubts, *estimate.warnings])
        # Beside a direct guess the formula is a cross-check, and would not give the value.
        fields["formula"] = estimate.formula if estimate.basis == "formula" else None
    return [fields.get(column) for column in _COLUMNS]
