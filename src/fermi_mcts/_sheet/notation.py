"""A sheet as text: the `.fermi` file. `docs/sheets.md` describes it."""

import json
import os
import re
from pathlib import Path
from typing import get_args

from pydantic import ValidationError

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import check_format, read_at_most
from fermi_mcts._sheet.indexes import layout_of, read_index, write_index
from fermi_mcts._sheet.lines import (
    MAX_CASES,
    MAX_LINES,
    Case,
    Citation,
    Index,
    Line,
    Sheet,
    Source,
    checked_question,
)
from fermi_mcts._tables import decode
from fermi_mcts._text import one_line
from fermi_mcts._units import checked_name, literals, write_unit
from fermi_mcts._units.line_syntax import BRACKETED, QUERY, QUOTED, with_query_apart

FORMAT = 2
"""A sheet that has no index or query, and is not solved, is written as format 1."""
LARGEST_FILE = 2_000_000

_SETTING = re.compile(r"(want|above|solve|target|format)\s*[:：](.*)", re.IGNORECASE)
_FORMAT = re.compile(r"^\ufeff?[ \t]*format[ \t]*:[ \t]*(\S*)", re.IGNORECASE | re.MULTILINE)
_CASE = re.compile(r"case ([^\[\]:=]{1,60}):(.*)", re.IGNORECASE)
_EACH = re.compile(r"(?:for )?each ([^\[\]:：=]+)[:：](.*)", re.IGNORECASE)
_LINE = re.compile(rf"({BRACKETED}|[^=＝]*?)\s*[=＝](.*)")
_CODE = re.compile(rf'(?:{QUERY}|{BRACKETED}|"[^"\[\]#]*"|[^#])*+')
_ARROW = re.compile(r"(.*)(?:->|→)([^\[\]]*)")
_QUERIED = re.compile(rf"([^\[\]:]{{0,200}}?) ?({QUERY})")
_ORIGIN = re.compile(
    r"from (?P<source>[a-z]+)(?P<supplied>, supplied)?(?:, confidence (?P<confidence>[0-9.e-]+))?"
    rf"(?:, (?P<document>{QUOTED}): (?P<quote>{QUOTED}))?(?:$| # )"
)
_SOURCES = get_args(Source)


def read_sheet(text: str) -> Sheet:
    """The lines of a text. Their values are read when the sheet is computed."""
    if len(text) > LARGEST_FILE:
        raise InputError(f"A sheet may have at most {LARGEST_FILE:,} characters.")
    if stated := _FORMAT.search(text):
        check_format(stated[1], FORMAT, "The sheet")
    settings: dict[str, str] = {}
    indexes: list[Index] = []
    lines: list[Line] = []
    cases: dict[str, list[tuple[str, str]]] = {}
    comments: list[str] = []
    for number, row in enumerate(text.removeprefix("\ufeff").splitlines(), start=1):
        code, comment = _code_and_comment(one_line(row))
        try:
            if setting := _SETTING.fullmatch(code):
                if (
                    settings.setdefault(setting[1].lower(), setting[2].strip())
                    != setting[2].strip()
                ):
                    raise InputError(f"'{setting[1]}:' is given twice.")
            elif each := _EACH.fullmatch(code):
                indexes.append(read_index(each[1], each[2]))
                layout_of(tuple(indexes))
            elif case := _CASE.fullmatch(code):
                changed = [_line(case[2].strip(), "", "")] if case[2].strip() else []
                cases.setdefault(case[1].strip(), []).extend((e.name, e.text) for e in changed)
            elif code:
                lines.append(_line(code, comment or "", "\n".join(comments)))
                comments = []
            elif comment is not None and not (lines or comments or "question" in settings):
                settings["question"] = comment and checked_question(comment)
            elif comment is not None:
                comments.append(comment)
        except InputError as error:
            raise InputError(f"Line {number}: {error}") from error
        if len(lines) > MAX_LINES:
            raise InputError(f"A sheet may have at most {MAX_LINES:,} lines.")
    if len(cases) > MAX_CASES:
        raise InputError(f"A sheet may have at most {MAX_CASES} cases.")
    variants = tuple(Case(name=name, values=tuple(values)) for name, values in cases.items())
    settings.pop("format", None)
    return Sheet(indexes=tuple(indexes), lines=tuple(lines), cases=variants, **settings)


def open_sheet(path: str | os.PathLike[str]) -> Sheet:
    try:
        return read_sheet(decode(read_at_most(Path(path), LARGEST_FILE), str(path)))
    except OSError as error:
        kind = FermiError if isinstance(error, PermissionError) else InputError
        raise kind(f"Could not read {path}: {error.strerror}.") from error


def write_sheet(sheet: Sheet) -> str:
    """Text that `read_sheet` reads back as the same sheet."""
    has_heading = bool(sheet.lines and sheet.lines[0].heading)
    rows = [f"# {one_line(sheet.question)}".rstrip()] if sheet.question or has_heading else []
    is_plain = not (sheet.indexes or sheet.solve or any(line.query for line in sheet.lines))
    rows.append(f"format: {1 if is_plain else FORMAT}")
    settings = {"want": sheet.want, "above": sheet.above}
    settings |= {"solve": sheet.solve, "target": sheet.target}
    rows += [
        f"{key}: {one_line(text)}".rstrip() for key, text in settings.items() if text is not None
    ]
    rows += map(write_index, sheet.indexes)
    for line in sheet.lines:
        rows += (
            ["", *(f"# {one_line(row)}" for row in line.heading.splitlines())]
            if line.heading
            else []
        )
        comment = " # ".join(filter(None, (_origin(line), one_line(line.note))))
        code = write_line(line) + (f" {line.query}" if line.query and not line.is_unknown else "")
        rows.append(code + (f"  # {comment}" if comment else ""))
    for case in sheet.cases:
        changes = [write_line(Line(name=name, text=text)) for name, text in case.values] or [""]
        rows += ["", *(f"case {one_line(case.name)}: {each}".rstrip() for each in changes)]
    return "\n".join(rows) + "\n"


def write_line(line: Line) -> str:
    """`name = value`, without its comment."""
    name = f"[{line.name}]" if set(line.name) & set("=＝#") else line.name
    value, query = with_query_apart(line.text)
    return one_line(f"{name} = {value}{'' if line.unit is None else f' -> {line.unit}'} {query}")


def _code_and_comment(row: str) -> tuple[str, str | None]:
    code = _CODE.match(row)
    end = code.end() if code else 0
    return row[:end].strip(), row[end + 1 :].strip() if end < len(row) else None


def _line(code: str, comment: str, heading: str) -> Line:
    if not (parts := _LINE.fullmatch(code)):
        raise InputError(f"{code[:40]!r} is not 'name = value', 'want: unit' or a '# comment'.")
    name = parts[1][1:-1] if parts[1].startswith("[") and parts[1].endswith("]") else parts[1]
    queried = _QUERIED.fullmatch(parts[2])
    value, query = queried.groups() if queried else (parts[2], "")
    shown = _ARROW.fullmatch(value)
    text, unit = (shown[1], shown[2].strip()) if shown else (value, None)
    line = Line(
        name=checked_name(name), text=text.strip(), unit=unit, note=comment, heading=heading
    )
    line = _with_origin(line)
    return line if query in ("", line.query) else reopened(line, query)


def reopened(line: Line, query: str) -> Line:
    """The line without its value, which this query is to give."""
    unit = line.open_unit if line.is_unknown else ""
    if line.text and not line.is_unknown:
        unit = "".join(write_unit(each.unit) for each in literals(line.formula)[:1])
    text = one_line(f"? {unit} {query}")
    return line.model_copy(update={"text": text, "source": "user", "citation": None})


def _with_origin(line: Line) -> Line:
    comment = line.note
    origin = _ORIGIN.match(comment)
    if not origin or origin["source"] not in _SOURCES:
        return line
    try:
        cited = origin["document"] and Citation(
            document=json.loads(origin["document"]), quote=json.loads(origin["quote"])
        )
        found = {"source": origin["source"], "supplied": bool(origin["supplied"])}
        found |= {"confidence": origin["confidence"], "citation": cited or None}
        return Line.model_validate(dict(line) | found | {"note": comment[origin.end() :]})
    except (ValueError, ValidationError):
        return line  # A comment that only looks like ours is a note.


def _origin(line: Line) -> str:
    parts = [f"from {line.source}", *["supplied"] * line.supplied]
    if line.confidence is not None:
        parts.append(f"confidence {line.confidence!r}")
    if cited := line.citation:
        parts.append(": ".join(_quoted(each) for each in (cited.document, cited.quote)))
    return "" if parts == ["from user"] and not _ORIGIN.match(line.note) else ", ".join(parts)


def _quoted(text: str) -> str:
    return json.dumps(one_line(text), ensure_ascii=False)
