"""From a file to its passages and tables."""

import json
import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain, groupby, islice, zip_longest

from fermi_mcts._documents import formats
from fermi_mcts._documents.cells import has_decimal_commas, with_decimal_points
from fermi_mcts._documents.grids import Grid, split
from fermi_mcts._documents.passages import LONGEST_PASSAGE, UNDER, Passage, pieces
from fermi_mcts._documents.sources import Source
from fermi_mcts._errors import InputError
from fermi_mcts._tables import RawRow, decode, find_delimiter, opening, read_rows, read_tables
from fermi_mcts._text import one_line

LONGEST_TITLE = 200
LONGEST_PARAGRAPH = 50 * LONGEST_PASSAGE
MOST_CELLS = 3_000_000
SAMPLED_LINES = 1000
NARROWEST_MARGIN = 45
"""A line of fewer characters than this was not wrapped for want of room."""

_HEADING = re.compile(r"(#{1,6}) +(.*)")
_ITEM = re.compile(r"(?:[-*+•>]|[0-9]{1,2}[.)]) +|・")
_LABEL = re.compile(r"[^:.]{1,60}: ")
_FIGURE = re.compile(r"[0-9]")
_UNFINISHED = re.compile(r"\b(?:the|of|in|at|to|and|our)$")
_RULE = re.compile(r"[-=*_|: ]{3,}|```.*")
_MARKUP = re.compile(
    r"\*\*|__|`|!?\[([^\[\]]*)\]\([^()]*\)|(?<!\w)[*_](?=[\w$])|(?<=[\w%.])[*_](?!\w)"
    r"|~~[^~]+~~|<!--[^<>]*-->|\\(?=[-$.#()])"
)
_CELL_END = re.compile(r"(?<!\\)\|")
_UNNAMED = re.compile(r"(?i)(?:sheet|tabelle|data) ?[0-9]*")
_TEXT_KEYS = ("text", "contents", "content", "body")


def read_source(source: Source, on_read: Callable[[int], None]) -> Iterator[Passage | Grid | str]:
    """A plain string is a notice of something that is left unread."""
    name = str(source.path)
    match source.kind:
        case "records":
            yield from _records(source, source.lines(on_read))
        case "prose":
            yield from _prose(source, source.lines(on_read))
        case "table":
            text = "\n".join(source.lines(on_read))
            delimiter = find_delimiter(text)
            blank = Grid(source.name, _heading(source), delimiter)
            yield from split(blank, _limited(read_rows(text, name, delimiter), name))
        case "workbook":
            for sheet in read_tables(source.content(), name):
                title = "" if _UNNAMED.fullmatch(sheet.sheet) else sheet.sheet
                blank = Grid(
                    one_line(f"{source.name}, sheet {sheet.sheet}"), _heading(source, title)
                )
                yield from split(blank, _limited(sheet.rows, name))
        case "pdf":
            yield from _pages(source, on_read)
        case "docx":
            yield from _prose(source, formats.from_docx(source.content(), name).split("\n"), "")
        case "html":
            content = source.content()
            with opening(content, name):
                text = formats.from_html(decode(content, name))
            yield from _prose(source, text.split("\n"), "")


def row_passages(grid: Grid) -> Iterator[Passage]:
    """For methods that read passages, and know no tables."""
    heading = one_line(" ".join([grid.heading, *grid.captions]))[:LONGEST_TITLE]
    for row in grid.rows:
        place = f"{grid.document}:{row.line}" if grid.has_lines else grid.document
        yield Passage(place, _labelled(grid.header, row.cells)[:LONGEST_PASSAGE], heading=heading)


def _limited(rows: Iterable[RawRow], name: str) -> Iterator[RawRow]:
    cells = 0
    for row in rows:
        if (cells := cells + len(row.cells)) > MOST_CELLS:
            raise InputError(f"{name} has a table of over {MOST_CELLS:,} cells. Split it.")
        yield row


def _pages(source: Source, on_read: Callable[[int], None]) -> Iterator[Passage | Grid | str]:
    blank, number, start = [], 0, 0
    held: list[Grid] = []  # The last table of the page before, which may run on.
    for number, (text, share) in enumerate(formats.from_pdf(source.content(), str(source.path)), 1):
        parts = list(_prose(source, text.split("\n"), f", page {number}"))
        yield from (part for part in parts if isinstance(part, Passage))
        grids = [part for part in parts if isinstance(part, Grid)]
        if held and grids and _runs_on(held[0], grids[0]):
            held[0].rows += grids[0].rows
            held[0].document = one_line(f"{source.name}, pages {start}-{number}")
            grids[0] = held.pop()
            start = start if len(grids) == 1 else number
        else:
            start = number
        yield from held + grids[:-1]
        held = grids[-1:]
        blank += [] if text.strip() else [number]
        on_read(int(share * source.size))
    yield from held
    if len(blank) == number:
        raise InputError(f"{source.path} holds no text: it may be a scan, which needs OCR.")
    if blank:
        yield f"{source.name}: no text on {len(blank)} of {number} pages, from page {blank[0]}."


def _runs_on(table: Grid, rest: Grid) -> bool:
    """Whether `rest` has the same columns, and no title of its own."""
    return (
        rest.header in ([], table.header)
        and {len(row.cells) for row in rest.rows} == {len(table.header)}
        and set(rest.captions) <= {"", *table.captions}
    )


def _prose(
    source: Source, lines: Iterable[str], place: str | None = None
) -> Iterator[Passage | Grid]:
    """`place` is what follows the file's name in a citation, where that is not the line."""
    headings: dict[int, str] = {}
    before, rest = "", iter(lines)
    first = list(islice(rest, SAMPLED_LINES))
    as_read = with_decimal_points if has_decimal_commas(" ".join(first)) else str
    for is_table, blocks in groupby(
        _blocks(chain(first, rest)), lambda block: block[1].startswith("|")
    ):
        if is_table:
            document, heading = (
                one_line(source.name + (place or "")),
                _heading(source, *headings.values()),
            )
            blank = Grid(document, heading, has_lines=place is None, captions=[before])
            rows = [RawRow(number, _cells(block)) for number, block in blocks]
            yield from split(blank, (row for row in rows if any(row.cells)))
            continue
        for number, block in blocks:
            if marked := _HEADING.fullmatch(block):
                level, before = len(marked[1]), ""
                headings = {above: text for above, text in headings.items() if above < level}
                headings[level] = marked[2]
            elif block:
                before = block if len(block) < LONGEST_TITLE else ""
                where = f":{number}" if place is None else place
                yield from _noted(source, where, as_read(block), headings.values())


def _blocks(lines: Iterable[str]) -> Iterator[tuple[int, str]]:
    """Paragraphs, list items, headings and table rows, each unwrapped, with its first line."""
    start, block, in_table = 1, "", False
    for number, written in enumerate(lines, 1):
        line = written.strip()
        if _RULE.fullmatch(line):
            if in_table := "|" in line:
                block = _as_row(block)
                continue
            line = ""
        if in_table := in_table and "|" in line:
            line = _as_row(line)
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
    is_a_fact = len(block) < NARROWEST_MARGIN and all(map(_FIGURE.search, (block, line)))
    return not (line[0].isupper() or is_a_fact) or bool(_UNFINISHED.search(block[-5:]))


def _as_row(line: str) -> str:
    """Markdown lets a table leave out its outer bars."""
    return f"|{line.removeprefix('|')}" if "|" in line else line


def _cells(row: str) -> list[str]:
    cells = _CELL_END.split(row[1:].removesuffix("|"))
    return [cell.strip().replace("\\|", "|") for cell in cells]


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


def _noted(source: Source, place: str, text: str, headings: Iterable[str]) -> Iterator[Passage]:
    for piece in pieces(text):
        yield Passage(one_line(source.name + place), piece, heading=_heading(source, *headings))


def _heading(source: Source, *headings: str) -> str:
    name = re.sub(r"[-_]", " ", source.stem)
    return one_line(UNDER.join(filter(None, [name, *headings])))[-LONGEST_TITLE:]
