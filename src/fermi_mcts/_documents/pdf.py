"""A PDF's pages as paragraphs and tables. PDFium finds the text, and where each run of it is."""

import math
import re
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

from fermi_mcts._documents.cells import is_figure
from fermi_mcts._documents.formats import RAISED, Block, Paragraph, Rows
from fermi_mcts._errors import InputError
from fermi_mcts._tables import RawRow, opening

if TYPE_CHECKING:
    from pypdfium2 import PdfPage

MOST_PAGES = 5000
# These are in the size of the type.
WORD_GAP = 0.15
CELL_GAP = 0.75
PARAGRAPH_GAP = 1.8
TABLE_GAP = 4

_ONE_THREAD = threading.RLock()
"""PDFium may not be called from two at once."""


@dataclass
class _Run:
    """Text on one baseline, measured along and down the direction that it is written in."""

    text: str
    start: float
    end: float
    depth: float
    size: float


_Line = list[_Run]


def from_pdf(content: bytes, name: str) -> Iterator[tuple[list[Block], float]]:
    """Each page's blocks, and its share of the file."""
    import pypdfium2

    with _ONE_THREAD, opening(content, name), closing(pypdfium2.PdfDocument(content)) as document:
        if (count := len(document)) > MOST_PAGES:
            raise InputError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
        document.init_forms()
        for number in range(count):
            with closing(document[number]) as page:
                pypdfium2.raw.FPDFPage_Flatten(page, 0)  # What was typed into a form becomes text.
            with closing(document[number]) as page:
                directions = _runs(page).values()
            yield [block for runs in directions for block in _blocks(_lines(runs))], 1 / count


def _runs(page: "PdfPage") -> dict[int, list[_Run]]:
    """The page's words, by the angle that they are written at."""
    from pypdfium2 import raw

    found: dict[int, list[_Run]] = {}
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    with closing(page.get_textpage()) as text:
        handle = text.raw
        characters = "".join(
            chr(raw.FPDFText_GetUnicode(handle, place)) for place in range(text.count_chars())
        )
        # Digits are runs of their own, since a raised one is a footnote's mark or a power.
        for word in re.finditer(r"\d|[^\s\d\0\ud800-\udfff]+", characters):
            raw.FPDFText_GetMatrix(handle, word.start(), matrix)
            angle = math.atan2(matrix.b, matrix.a)
            cos, sin = math.cos(angle), math.sin(angle)
            along = []
            for place in {word.start(), word.end() - 1}:
                raw.FPDFText_GetLooseCharBox(handle, place, box)
                along += [
                    x * cos + y * sin for x in (box.left, box.right) for y in (box.top, box.bottom)
                ]
            size = raw.FPDFText_GetFontSize(handle, word.start()) * math.hypot(matrix.c, matrix.d)
            depth = matrix.e * sin - matrix.f * cos
            run = _Run(word[0].replace("\x02", "-"), min(along), max(along), depth, abs(size) or 1)
            found.setdefault(round(math.degrees(angle) / 10) % 36, []).append(run)
    return found


def _lines(runs: Sequence[_Run]) -> list[_Line]:
    """From the top, each with its words joined into cells."""
    lines: list[_Line] = []
    for run in sorted(runs, key=lambda each: each.depth):
        if lines and run.depth - lines[-1][0].depth < 0.6 * max(run.size, lines[-1][0].size):
            lines[-1].append(run)
        else:
            lines.append([run])
    return [_cells(sorted(line, key=lambda each: each.start)) for line in lines]


def _cells(line: _Line) -> _Line:
    cells = line[:1]
    for run in line[1:]:
        last = cells[-1]
        gap = (run.start - last.end) / last.size
        is_mark = len(cells) == 1 and re.fullmatch(r"[^\w#]|\d\d?[.)]", last.text)  # Of a list.
        if gap > CELL_GAP and not (is_mark or last.text in "$€£¥"):
            cells.append(run)
            continue
        is_raised = last.depth - run.depth > 0.15 * last.size
        last.text += " " * (gap > WORD_GAP) + (
            run.text.translate(RAISED) if is_raised else run.text
        )
        last.end = run.end
        if run.size > last.size:
            last.depth, last.size = run.depth, run.size
    return cells


def _blocks(lines: Sequence[_Line]) -> Iterator[Block]:
    """Lines that wide gaps cut into cells are the rows of a table."""
    runs: list[list[_Line]] = []
    for above, line, below in zip([[], *lines], lines, [*lines[1:], []], strict=False):
        gap = (line[0].depth - above[0].depth) / line[0].size if above else math.inf
        is_in_table = bool(runs) and len(runs[-1][0]) > 1
        if is_in_table and len(line) == 1:  # A label that is wrapped, or that heads a section.
            goes_on = len(below) == len(runs[-1][-1]) and not _is_names(below) and gap < TABLE_GAP
        else:
            limit = TABLE_GAP if is_in_table else PARAGRAPH_GAP
            goes_on = is_in_table == (len(line) > 1) and gap < limit
        if goes_on:
            runs[-1].append(line)
        else:
            runs.append([line])
    for run in runs:
        rows = _aligned(run) or [[cell.text for cell in line] for line in run]
        for width, alike in groupby(rows, len):
            table = list(alike)
            # A stray row of figures is a table too, so that it is joined to the rest or reported.
            has_figures = any(is_figure(cell) for row in table for cell in row[1:])
            if width > 1 and (has_figures or len(table) > 2):
                yield Rows([RawRow(line, cells) for line, cells in enumerate(table, 1)])
            else:
                yield Paragraph(0, [" ".join(row) for row in table])


def _is_names(line: _Line) -> bool:
    return not any(is_figure(cell.text) for cell in line)


def _aligned(lines: Sequence[_Line]) -> list[list[str]] | None:
    """The rows with their blank cells put back, if each cell is under just one column."""
    width = max(map(len, lines))
    columns = [
        (min(cell.start for cell in cells), max(cell.end for cell in cells))
        for cells in zip(*(line for line in lines if len(line) == width), strict=True)
    ]
    rows: list[list[str]] = []
    for line in lines:
        under = [[x.text for x in line if x.start < end and x.end > at] for at, end in columns]
        if len(line) == width:
            under = [[cell.text] for cell in line]
        if [cells[0] for cells in under if cells] != [cell.text for cell in line]:
            return None
        row = ["".join(cells) for cells in under]
        if rows and len(line) == 1 < width and line[0].text[0].islower():
            rows[-1] = [" ".join(parts).strip() for parts in zip(rows[-1], row, strict=True)]
        else:
            rows.append(row)
    head = list(takewhile(lambda row: not any(map(is_figure, row)), rows))
    if 1 < len(head) < min(len(rows), 5) and not all(head[0]):  # Names that are wrapped.
        rows[: len(head)] = [[" ".join(parts).strip() for parts in zip(*head, strict=True)]]
    return rows
