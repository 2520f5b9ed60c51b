"""From the lines of a note, a table or a JSON Lines file to passages."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from fermi_mcts._errors import InputError
from fermi_mcts._knowledge.documents.passages import LONGEST_PASSAGE, Passage, pieces
from fermi_mcts._knowledge.documents.sources import Source
from fermi_mcts._tables import Row, find_delimiter, read_rows
from fermi_mcts._text import one_line

LONGEST_TITLE = 200
LONGEST_PARAGRAPH = 50 * LONGEST_PASSAGE
ROWS_ABOVE_HEADER = 10

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_ITEM = re.compile(r"(?:[-*+•>]|[0-9]{1,2}[.)]) +|・")
_LABEL = re.compile(r"[^:.]{1,60}: ")
_RULE = re.compile(r"[-=*_|: ]{3,}|```.*")
_MARKUP = re.compile(
    r"\*\*|__|`|!?\[([^\[\]]*)\]\([^()]*\)|(?<!\w)[*_](?=[\w$])|(?<=[\w%.])[*_](?!\w)"
)
_NUMBER = re.compile(r"[-+$€£¥(]?[0-9][0-9 .,%)]*")
_DECIMAL_COMMA = re.compile(r'(?<![^;\t"\n])-?[0-9][0-9.]*,[0-9]{1,2}(?![^;\t"\n])')
_DECIMAL_POINT = re.compile(r"(?<![0-9.])[0-9]+\.[0-9]{1,2}(?![0-9.])")
_CONTINENTAL = re.compile(r"-?(?:[1-9][0-9]{0,2}(?:\.[0-9]{3})+|[0-9]+)(?:,[0-9]+)?")
_AMBIGUOUS = re.compile(r"-?[1-9][0-9]{0,2}\.[0-9]{3}")
_TEXT_KEYS = ("text", "contents", "content", "body")


def read_passages(source: Source, on_read: Callable[[int], None]) -> Iterator[Passage]:
    reader = {"prose": _prose, "table": _table, "records": _records}[source.kind]
    return reader(source, source.lines(on_read))


def _prose(source: Source, lines: Iterable[str]) -> Iterator[Passage]:
    headings: dict[int, str] = {}
    columns: list[str] = []
    for number, block in _blocks(lines):
        if not block.startswith("|"):
            columns = []
        elif columns:
            block = _labelled(columns, _cells(block))
        else:
            columns = _cells(block)
            continue
        if heading := _HEADING.fullmatch(block):
            level = len(heading[1])
            headings = {above: text for above, text in headings.items() if above < level}
            headings[level] = heading[2]
        else:
            yield from _noted(source, number, block, headings.values())


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items, headings and table rows, each unwrapped, with its first line."""
    start, block = 1, ""
    for number, written in enumerate(lines, 1):
        line = written.strip()
        if _RULE.fullmatch(line):
            if line.startswith("|"):
                continue
            line = ""
        item = _ITEM.match(line)
        line = _MARKUP.sub(lambda markup: markup[1] or "", line[item.end() if item else 0 :])
        if not item and _continues(block, line):
            block += f" {line}" if line[0].isascii() or block[-1].isascii() else line
        else:
            yield start, block
            start, block = number, line
    yield start, block


def _continues(block: str, line: str) -> bool:
    """Whether the line break is only wrapping. Notes often give each fact a line, unpunctuated."""
    if not line or not 0 < len(block) < LONGEST_PARAGRAPH or {block[0], line[0]} & set("#|"):
        return False
    if _LABEL.match(line) or block.endswith("。"):
        return False
    return not line[0].isupper() or bool(re.search(r"\b(?:the|of|in|at|to|and|our)$", block[-5:]))


def _cells(row: str) -> list[str]:
    return [cell.strip() for cell in row.strip("|").split("|")]


def _table(source: Source, lines: Iterable[str]) -> Iterator[Passage]:
    rows = _plainly_numbered("\n".join(lines), str(source.path))
    if not (first := list(islice(rows, ROWS_ABOVE_HEADER))):
        return
    # A report's title and notes come first, and fill fewer cells than the header does.
    widest = max(map(_filled, first))
    enough = max(min(2, widest), widest - 1)
    start = next(index for index, row in enumerate(first) if _filled(row) >= enough)
    header, captions = first[start], [" ".join(row.cells) for row in first[:start]]
    if any(_NUMBER.fullmatch(cell) and not re.fullmatch(r"\d{4}", cell) for cell in header.cells):
        raise InputError(f"{source.path}, line {header.line}: the columns need names above them.")
    for row in chain(first[start + 1 :], rows):
        if any(row.cells[len(header.cells) :]):
            raise InputError(
                f"{source.path}, line {row.line}: more cells than the {len(header.cells)} columns. "
                "Put quotation marks around a cell such as 4,200."
            )
        if row.cells != header.cells:
            yield from _noted(source, row.line, _labelled(header.cells, row.cells), captions)


def _plainly_numbered(text: str, name: str) -> Iterator[Row]:
    """A table's rows. Where it has decimal commas, 7.500 is 7500 and 7,500 is 7.5."""
    delimiter = find_delimiter(text)
    has_commas = delimiter != "," and _DECIMAL_COMMA.search(text)
    is_unclear = delimiter == ";" and not has_commas and not _DECIMAL_POINT.search(text)
    for row in read_rows(text, name, delimiter):
        if is_unclear and (cell := next(filter(_AMBIGUOUS.fullmatch, row.cells), None)):
            raise InputError(
                f"{name}, line {row.line}: is the point in {cell} a decimal mark? "
                "Save the table with commas between cells, and no thousands separators."
            )
        yield Row(row.line, list(map(_with_point, row.cells))) if has_commas else row


def _with_point(cell: str) -> str:
    return cell.replace(".", "").replace(",", ".") if _CONTINENTAL.fullmatch(cell) else cell


def _filled(row: Row) -> int:
    return sum(map(bool, row.cells))


def _labelled(columns: Sequence[str], cells: Sequence[str]) -> str:
    """A row as "site: Leeds; staff: 35". A column of units joins the figure before it."""
    parts: list[str] = []
    for column, cell in zip_longest(columns, cells, fillvalue=""):
        column, cell = one_line(column.replace("_", " ")), one_line(cell.replace(";", ","))
        if cell and parts and column.lower() in ("unit", "units", "単位"):
            parts[-1] += f" {cell}"
        elif cell:
            parts.append(f"{column}: {cell}" if column else cell)
    return "; ".join(parts)


def _records(source: Source, lines: Iterable[str]) -> Iterator[Passage]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record = _record(line, f"{source.path}, line {number}")
        text = next((record[key] for key in _TEXT_KEYS if key in record), None)
        if text is None:
            row = _labelled(list(record), list(record.values()))
            yield from _noted(source, number, row, [])
            continue
        title = one_line(record.get("title", ""))[:LONGEST_TITLE]
        key = one_line(record.get("docid") or record.get("id", ""))[:LONGEST_TITLE]
        place = f"{source.name} #{key}" if key else f"{source.name}:{number}"
        for piece in pieces(text):
            yield Passage(one_line(f"{title}, {place}" if title else place), piece, title)


def _record(line: str, place: str) -> dict[str, str]:
    """The fields that hold a text or a number, by their names in lower case."""
    try:
        fields = json.loads(line)
    except json.JSONDecodeError as error:
        raise InputError(f"{place}: not JSON ({error.msg}, column {error.colno}).") from None
    except (ValueError, RecursionError):
        raise InputError(f"{place}: a number is too long, or the nesting too deep.") from None
    if not isinstance(fields, dict):
        raise InputError(f'{place}: expected an object, such as {{"title": "...", "text": "..."}}.')
    if isinstance(fields.get("text"), list | dict):
        raise InputError(f'{place}: "text" must be a string.')
    return {
        key.lower(): str(value)
        for key, value in fields.items()
        if isinstance(value, str | int | float)
    }


def _noted(source: Source, line: int, text: str, headings: Iterable[str]) -> Iterator[Passage]:
    name = re.sub(r"[-_]", " ", source.stem)
    heading = one_line(" ".join([name, *headings]))[:LONGEST_TITLE]
    for piece in pieces(text):
        yield Passage(one_line(f"{source.name}:{line}"), piece, heading=heading)
