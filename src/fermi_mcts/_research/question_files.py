"""The records of a question file, each with its place, and the lines that were passed over."""

import json
import re
import unicodedata
from collections import Counter, defaultdict
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from itertools import islice
from pathlib import PurePath

from fermi_mcts._errors import InputError
from fermi_mcts._tables import DELIMITERS, RawRow, decode, read_rows
from fermi_mcts._workbooks import WORKBOOKS, read_workbook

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
_MARKUP = {
    "HTML or XML": rb"\s*<[!?a-zA-Z][^>]*>",
    "rich text (RTF)": rb"\{\\rtf",
    "a PDF": rb"%PDF-",
    "a word processor's document": rb"(?s)PK\x03\x04.*(?:word/document|opendocument\.text)",
    "LaTeX": rb"\s*\\documentclass",
}
_FENCE = re.compile(r"^```\w* *$", re.MULTILINE)
_HEADING = re.compile(r"#+ [^?？]*|[-=*_]{3,}")
_BULLET = re.compile(r"^(?:[-*•]|\d{1,4}[.)]) +")
_TOTAL = re.compile(r"(?:grand |sub)?totals?:?|sum:?|合計", re.IGNORECASE)
_NONE = (0, 0, 0)
_NO_DELIMITER = "\x1f"
_BETWEEN_VALUES = re.compile(r"(?:[\s,\x1e]|(?:#|//)[^\n]*)*")


@dataclass(frozen=True)
class QuestionRecord:
    place: str
    fields: dict[str, str] = field(default_factory=dict)
    """Of `question`, `answer`, `unit` and `source`, those that it has."""
    fault: str = ""


@dataclass
class Contents:
    records: list[QuestionRecord] = field(default_factory=list)
    skipped: dict[str, list[str]] = field(default_factory=lambda: defaultdict(list))
    """The places of the lines that are no questions, by the reason."""
    delimiter: str | None = None
    """Of a CSV file, where it hints at the decimal mark. A workbook's is empty."""


def read_contents(content: bytes, name: str, *, keyed: bool) -> Contents:
    suffix = PurePath(name).suffix.lower()
    if suffix in WORKBOOKS:
        return _workbook(content, name, keyed=keyed)
    _refuse_markup(content, name)
    text = _FENCE.sub("", decode(content, name))  # As pasted from a chat. The line numbers stay.
    _refuse_markup(text[:1000].encode(), name)
    if suffix in (".json", ".jsonl", ".ndjson") or re.match(r'\s*(\{\s*"|\[\s*[{"])', text):
        return Contents([_json_record(f"line {n}", each) for n, each in _json_values(text, name)])
    contents = Contents(delimiter=_header_delimiter(text))
    if contents.delimiter:
        rows = list(read_rows(text, name, contents.delimiter))
    elif suffix in (".csv", ".tsv"):
        rows = _one_column(text, name, None)
    else:
        _one_column(text.replace('"', ""), name, "\t")
        lines = enumerate(map(str.strip, text.split("\n")), 1)
        rows = [RawRow(number, [line]) for number, line in lines if line]
    _add_rows(contents, rows, name, "line ", keyed=keyed)
    return contents


def _refuse_markup(content: bytes, name: str) -> None:
    for kind, start in _MARKUP.items():
        if re.match(start, content):
            raise InputError(f"{name} is {kind}. Save the questions as plain text, CSV or xlsx.")


def _workbook(content: bytes, name: str, *, keyed: bool) -> Contents:
    sheets = {sheet.name: sheet.as_text() for sheet in read_workbook(content, name)}
    headed = [sheet for sheet, rows in sheets.items() if _header(rows)]
    chosen = headed or [sheet for sheet, rows in sheets.items() if rows][:1]
    contents = Contents(delimiter="")
    for sheet, rows in sheets.items():
        place = f"sheet {sheet}, row "
        if sheet not in chosen:
            contents.skipped["on a sheet with no question column"] += [
                f"{place}{row.line}" for row in rows
            ]
            continue
        if not headed:
            rows = [RawRow(row.line, list(filter(None, row.cells))) for row in rows]
            if any(len(row.cells) > 1 for row in rows):
                raise _unheaded(name)
        _add_rows(contents, rows, name, place, keyed=keyed)
    return contents


def _column(heading: str) -> str | None:
    return _COLUMNS.get(unicodedata.normalize("NFKC", heading).strip(" \t#*:").lower())


def _header_score(row: RawRow) -> tuple[int, int, int]:
    """How well a row serves as the header. One with no question column scores nothing."""
    known = set(map(_column, row.cells)) - {None}
    return (len(known), sum(map(bool, row.cells)), len(row.cells)) if "question" in known else _NONE


def _header(rows: list[RawRow]) -> RawRow | None:
    return max(
        (row for row in rows[:HEADER_WITHIN] if any(_header_score(row))),
        key=_header_score,
        default=None,
    )


def _header_delimiter(text: str) -> str | None:
    """The one that splits a header into columns best. Guessing from the prose below could fail."""
    scores = dict.fromkeys(DELIMITERS, _NONE)
    for delimiter in DELIMITERS:
        with suppress(InputError):
            for row in islice(read_rows(text, "", delimiter), HEADER_WITHIN):
                scores[delimiter] = max(scores[delimiter], _header_score(row))
    best = max(scores, key=scores.__getitem__)
    return best if scores[best][-1] > 1 else None


def _one_column(text: str, name: str, delimiter: str | None) -> list[RawRow]:
    """The rows of a list, whose commas are its questions' own. Raises if it is a table."""
    rows = list(read_rows(text, name, delimiter))
    widths = Counter(len(row.cells) for row in rows if sum(map(bool, row.cells)) > 1)
    if 2 * max(widths.values(), default=0) > len(rows) and not _header(rows):
        raise _unheaded(name)
    return (
        list(read_rows(text, name, _NO_DELIMITER)) if any(any(r.cells[1:]) for r in rows) else rows
    )


def _unheaded(name: str) -> InputError:
    return InputError(f"{name} has several columns, and none has the header 'question'.")


def _add_rows(
    contents: Contents, rows: list[RawRow], name: str, prefix: str, *, keyed: bool
) -> None:
    header = _header(rows)
    columns = [_column(cell) for cell in header.cells] if header else ["question"]
    if keyed and not header:
        raise InputError(f"{name} needs a header row with the columns question and answer.")
    for column in ("question", "answer")[: 1 + keyed]:
        if header and (count := columns.count(column)) != 1:
            many = "more than one" if count else "no"
            raise InputError(
                f"{name}, {prefix}{header.line}: the header has {many} {column} column."
            )
    is_list = len(columns) == 1
    # In a list, "Questions" may be one heading among others, with questions above it.
    above = (row.cells[0] for row in rows if header and row.line < header.line)
    asks_above = any(line.endswith(("?", "？")) for line in above)
    for row in (row for row in rows if row is not header or (is_list and asks_above)):
        place = f"{prefix}{row.line}"
        fields = {column: cell for column, cell in zip(columns, row.cells, strict=False) if column}
        question = fields.get("question", "")
        if _column(question) == "question" or (is_list and _HEADING.fullmatch(question)):
            contents.skipped["as headings"].append(place)
        elif header and row.line < header.line and not (is_list and asks_above):
            contents.skipped["as titles above the header"].append(place)
        elif _TOTAL.fullmatch(question or next(filter(None, row.cells))):
            contents.skipped["as totals"].append(place)
        elif any(row.cells[len(columns) :]) and contents.delimiter:
            remedy = f"Quote any text that holds {contents.delimiter!r}."
            fault = f"It has more cells than the header. {remedy}"
            contents.records.append(QuestionRecord(place, fault=fault))
        else:
            fields["question"] = _BULLET.sub("", question) if is_list else question
            contents.records.append(QuestionRecord(place, fields))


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


def _json_record(place: str, value: object) -> QuestionRecord:
    if isinstance(value, str):
        return QuestionRecord(place, {"question": value})
    if not isinstance(value, dict):
        return QuestionRecord(place, fault="It is not a JSON object.")
    fields = {}
    for heading, content in value.items():
        if (column := _column(heading)) and isinstance(content, str):
            fields[column] = content.strip()
    return QuestionRecord(place, fields)
