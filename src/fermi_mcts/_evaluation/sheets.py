"""The records of a question file in JSON, JSON Lines, CSV or plain text, each with its line."""

import json
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from fermi_mcts._errors import InputError
from fermi_mcts._tables import DELIMITERS, Row, find_delimiter, read_rows

HEADER_WITHIN = 30
"""Rows of titles and notes that may stand above the header."""

_COLUMNS = {
    spelling: column
    for column, spellings in {
        "question": "question questions 質問 問題",
        "answer": "answer answers 答え 正解 回答",
        "unit": "unit units 単位",
        "source": "source 出典",
    }.items()
    for spelling in spellings.split()
}
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|合計", re.IGNORECASE)
_NO_DELIMITER = "\x1f"
_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e]|(?:#|//)[^\n]*)*")


@dataclass(frozen=True)
class Record:
    line: int
    fields: dict[str, str] = field(default_factory=dict)
    """Of `question`, `answer`, `unit` and `source`, those that it has."""
    fault: str = ""


@dataclass(frozen=True)
class Sheet:
    records: list[Record]
    delimiter: str | None = None
    """Of a CSV file, where it hints at the decimal mark."""


def read_sheet(text: str, name: str, *, keyed: bool) -> Sheet:
    text = _FENCE.sub("", text)  # As pasted from a chat. The line numbers stay.
    suffix = PurePath(name).suffix.lower()
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\{\s*"|\[\s*[{"])', text):
        return Sheet([_json_record(line, value) for line, value in _json_values(text, name)])
    if found := _find_header(text):
        return _table(text, name, *found, keyed=keyed)
    if keyed:
        raise InputError(f"{name} needs a header row with the columns question and answer.")
    if suffix not in (".csv", ".tsv"):
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        return Sheet([Record(n, {"question": line}) for n, line in lines if line])
    rows = list(read_rows(text, name))
    if rows and all(len(row.cells) > 1 for row in rows) and any(any(r.cells[1:]) for r in rows):
        raise InputError(f"{name} has several columns, and none is headed question.")
    if any(any(row.cells[1:]) for row in rows):  # Commas in the questions themselves.
        rows = list(read_rows(text, name, _NO_DELIMITER))
    return Sheet([Record(row.line, {"question": row.cells[0]}) for row in rows])


def _column(heading: str) -> str | None:
    return _COLUMNS.get(unicodedata.normalize("NFKC", heading).strip(" \t#*:").lower())


def _find_header(text: str) -> tuple[str, Row] | None:
    """The delimiter and the row that give the most known columns, one of them the question."""
    candidates = []
    for delimiter in dict.fromkeys(find_delimiter(text) + DELIMITERS):
        with suppress(InputError):
            for row in islice(read_rows(text, "", delimiter), HEADER_WITHIN):
                if "question" in (known := set(map(_column, row.cells)) - {None}):
                    merit = len(known), sum(map(bool, row.cells)), len(row.cells)
                    candidates.append((merit, delimiter, row))
    return max(candidates, key=lambda each: each[0])[1:] if candidates else None


def _table(text: str, name: str, delimiter: str, header: Row, *, keyed: bool) -> Sheet:
    columns = [_column(cell) for cell in header.cells]
    for column in ("question", "answer")[: 1 + keyed]:
        if (count := columns.count(column)) != 1:
            many = "more than one" if count else "no"
            raise InputError(f"{name}, line {header.line}: the header has {many} {column} column.")
    width = len(columns)
    records = []
    for row in read_rows(text, name, delimiter if width > 1 else _NO_DELIMITER):
        fields = {column: cell for column, cell in zip(columns, row.cells, strict=False) if column}
        question = fields.get("question", "")
        if row.line <= header.line or _column(question) == "question" or _TOTAL.fullmatch(question):
            continue
        fault = f"It has more cells than the header. Quote any text that holds {delimiter!r}."
        records.append(Record(row.line, fields, fault if any(row.cells[width:]) else ""))
    return Sheet(records, delimiter)


def _json_values(text: str, name: str) -> Iterator[tuple[int, object]]:
    """The items of one array, or values that follow one another."""
    # Numbers stay as written, so that they are read like any other key.
    decoder = json.JSONDecoder(parse_float=str, parse_int=str, strict=False)
    text = text.rstrip()
    place, line, counted = _next_value(text, 0), 1, 0
    if text.startswith("[", place):
        if not text.endswith("]"):
            raise InputError(f"{name} is cut short: its JSON array never closes.")
        text, place = text[:-1], _next_value(text, place + 1)
    while place < len(text):
        line, counted = line + text.count("\n", counted, place), place
        try:
            value, end = decoder.raw_decode(text, place)
        except (json.JSONDecodeError, RecursionError) as error:
            cause = getattr(error, "msg", "nested too deeply").removesuffix(" at")
            raise InputError(f"{name}, line {line}: this is not valid JSON ({cause}).") from None
        yield from ((line, item) for item in _unwrapped(value))
        place = _next_value(text, end)


def _next_value(text: str, place: int) -> int:
    gap = _BETWEEN_VALUES.match(text, place)
    return gap.end() if gap else place


def _unwrapped(value: object) -> list[object]:
    """The list in `{"questions": [...]}`, or else the value alone."""
    if isinstance(value, dict):
        lists = [each for each in value.values() if isinstance(each, list)]
        asks = any(_column(k) == "question" and not isinstance(v, list) for k, v in value.items())
        if len(lists) == 1 and not asks:
            return lists[0]
    return [value]


def _json_record(line: int, value: object) -> Record:
    if isinstance(value, str):
        return Record(line, {"question": value})
    if not isinstance(value, dict):
        return Record(line, fault="It is not a JSON object.")
    fields = {}
    for heading, content in value.items():
        if (column := _column(heading)) and isinstance(content, str):
            fields[column] = content.strip()
    return Record(line, fields)
