"""From a file to its passages and tables."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, islice, zip_longest

from fermi_mcts._documents.cells import has_decimal_commas, with_decimal_points
from fermi_mcts._documents.formats import (
    Block,
    Heading,
    Paragraph,
    Rows,
    from_docx,
    from_html,
    from_markdown,
)
from fermi_mcts._documents.grids import Grid, GridRow, Origin, find_grids
from fermi_mcts._documents.passages import LONGEST_PASSAGE, UNDER, Passage, pieces, stem_of
from fermi_mcts._documents.pdf import from_pdf
from fermi_mcts._documents.sources import SourceFile
from fermi_mcts._errors import InputError
from fermi_mcts._tables import csv_rows, decode, find_delimiter, opening
from fermi_mcts._text import one_line
from fermi_mcts._workbooks import read_workbook, text_of

LONGEST_TITLE = 200
LONGEST_PARAGRAPH = 50 * LONGEST_PASSAGE
MOST_CSV_CELLS = 40_000_000
MOST_CSV_ROWS = 4_000_000
SAMPLED_BLOCKS = 500
NARROWEST_MARGIN = 45
"""A line of fewer characters than this was not wrapped for want of room."""

_ITEM = re.compile(r"(?:[-*+•>]|[0-9]{1,2}[.)]) +|[・•]")
_LABEL = re.compile(r"[^:.]{1,60}: ")
_FIGURE = re.compile(r"[0-9]")
_UNFINISHED = re.compile(r"\b(?:the|of|in|at|to|and|our)$")
_UNNAMED = re.compile(r"(?i)(?:sheet|tabelle|data) ?[0-9]*")
_TEXT_KEYS = ("text", "contents", "content", "body")


def read_source(
    source: SourceFile, on_read: Callable[[int], None]
) -> Iterator[Passage | Grid | str]:
    """A file's passages and tables, and as plain strings, notices of what is left unread."""
    name, file = str(source.path), one_line(source.name)
    match source.kind:
        case "records":
            yield from _records(source, source.lines(on_read))
        case "prose":
            yield from _prose(source, from_markdown(source.lines(on_read)))
        case "table":
            delimiter, rows = _csv(decode(source.content(), name), name)
            yield from _sheet(source, Origin(file=file, place=file, delimiter=delimiter), rows)
        case "workbook":
            for sheet in read_workbook(source.content(), name):
                tab = "" if _UNNAMED.fullmatch(sheet.name) else one_line(sheet.name)
                origin = Origin(file=file, place=one_line(f"{file}, sheet {sheet.name}"), tab=tab)
                yield from _sheet(source, origin, enumerate(sheet.rows, 1))
        case "pdf":
            yield from _pages(source, on_read)
        case "docx" | "html":
            with opening(content := source.content(), name):
                blocks = list((from_docx if source.kind == "docx" else from_html)(content))
            yield from _prose(source, blocks, "")


def row_passages(grid: Grid) -> Iterator[Passage]:
    """Each row as a passage, for methods that know no tables."""
    origin = grid.origin
    about = UNDER.join(filter(None, [stem_of(origin.file), origin.tab, origin.heading]))
    heading = one_line(" ".join([about, *grid.captions, *grid.footnotes]))[:LONGEST_TITLE]
    for line, cells in grid.rows():
        place = f"{origin.place}:{line}" if origin.has_lines else origin.place
        text = _labelled(grid.header, list(map(text_of, cells)))
        yield Passage(place, text[:LONGEST_PASSAGE], heading=heading)


def _sheet(source: SourceFile, origin: Origin, rows: Iterable[GridRow]) -> Iterator[Passage | Grid]:
    """Its tables, and any sentence with a figure that stands in a row of its own."""
    for grid in find_grids(origin, rows):
        yield grid
        for note in (*grid.captions, *grid.footnotes):
            if _FIGURE.search(note) and len(note.split()) > 3:
                heading = _heading(source, origin.tab)
                yield from (Passage(origin.place, x, heading=heading) for x in pieces(note))


def _csv(text: str, name: str) -> tuple[str, Iterator[GridRow]]:
    delimiter = find_delimiter(text)
    if (rows := text.count("\n")) > MOST_CSV_ROWS or rows + text.count(delimiter) > MOST_CSV_CELLS:
        limits = f"{MOST_CSV_ROWS:,} rows or {MOST_CSV_CELLS:,} cells"
        raise InputError(f"{name} has over {limits}. Split it.")
    return delimiter, csv_rows(text, name, delimiter)


def _pages(source: SourceFile, on_read: Callable[[int], None]) -> Iterator[Passage | Grid | str]:
    def on_page(share: float) -> None:
        on_read(int(share * source.size))

    pages = from_pdf(source.content(), str(source.path), on_page)
    blank = [number for number, blocks in enumerate(pages, 1) if not blocks]
    if len(blank) == len(pages):
        raise InputError(f"{source.path} holds no text: it may be a scan, which needs OCR.")
    for number, blocks in enumerate(pages, 1):
        yield from _prose(source, blocks, f", page {number}")
    if blank:
        yield f"{source.name}: no text on {len(blank)} of {len(pages)} pages, from page {blank[0]}."


def _prose(
    source: SourceFile, blocks: Iterable[Block], place: str | None = None
) -> Iterator[Passage | Grid]:
    """The blocks' passages and tables. `place` follows the file's name in a citation, if given."""
    headings: dict[int, str] = {}
    before, rest = "", iter(blocks)
    first = list(islice(rest, SAMPLED_BLOCKS))
    sample = " ".join(line for x in first if isinstance(x, Paragraph) for line in x.lines)
    as_read = with_decimal_points if has_decimal_commas(sample[:100_000]) else str
    for block in chain(first, rest):
        match block:
            case Heading(level, text):
                headings = {above: text for above, text in headings.items() if above < level}
                headings[level], before = text, ""
            case Rows(rows):
                origin = Origin(
                    file=one_line(source.name),
                    place=one_line(source.name + (block.place or place or "")),
                    heading=one_line(UNDER.join(headings.values()))[-LONGEST_TITLE:],
                    has_lines=place is None,
                )
                yield from find_grids(origin, rows, [before])
                before = ""
            case Paragraph():
                for line, text in _unwrapped(block):
                    before = text if len(text) < LONGEST_TITLE else ""
                    where = f":{line}" if place is None else place
                    yield from _noted(source, where, as_read(text), headings.values())


def _unwrapped(paragraph: Paragraph) -> Iterator[tuple[int, str]]:
    """Its statements and list items, each with its first line."""
    start, block = 0, ""
    for number, written in enumerate(paragraph.lines, paragraph.line):
        item = _ITEM.match(line := written.strip())
        line = line[item.end() if item else 0 :]
        if not item and _continues(block, line):
            block += f" {line}" if line[0].isascii() or block[-1].isascii() else line
        else:
            yield from [(start, block)] if block else []
            start, block = number, line
    yield from [(start, block)] if block else []


def _continues(block: str, line: str) -> bool:
    """Whether the line break is only wrapping. Notes often give each fact a line, unpunctuated."""
    if not line or not 0 < len(block) < LONGEST_PARAGRAPH:
        return False
    if _LABEL.match(line) or block.endswith("。"):
        return False
    is_a_fact = len(block) < NARROWEST_MARGIN and all(map(_FIGURE.search, (block, line)))
    return not (line[0].isupper() or is_a_fact) or bool(_UNFINISHED.search(block[-5:]))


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


def _records(source: SourceFile, lines: Iterable[str]) -> Iterator[Passage]:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        record = _record(line, f"{source.path}, line {number}")
        text = next((record[key] for key in _TEXT_KEYS if key in record), None)
        if text is None:
            row = _labelled(list(record), list(record.values()))
            yield from _noted(source, f":{number}", row, [])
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


def _noted(source: SourceFile, place: str, text: str, headings: Iterable[str]) -> Iterator[Passage]:
    for piece in pieces(text):
        yield Passage(one_line(source.name + place), piece, heading=_heading(source, *headings))


def _heading(source: SourceFile, *headings: str) -> str:
    return one_line(UNDER.join(filter(None, [stem_of(source.name), *headings])))[-LONGEST_TITLE:]
