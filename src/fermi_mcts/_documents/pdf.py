"""A PDF's pages as paragraphs and tables.

PDFium gives the characters, in the order that they were drawn, and where each is. Words that follow
each other make a line, lines that wrap make a box, and boxes that stand side by side make a row.
"""

import math
import re
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, field
from itertools import combinations, pairwise, takewhile
from statistics import mode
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
CELL_GAP = 0.8
TIGHT_CELL_GAP = 0.3
"""Enough where no space was drawn, on a page that draws its spaces."""
LINE_GAP = 1.55
PROSE_LINE_GAP = 2.5
TABLE_GAP = 4

_ONE_THREAD = threading.Lock()
"""PDFium may not be called from two at once."""


@dataclass
class _Line:
    """Text on one baseline, measured along and down the direction that it is written in."""

    text: str
    start: float
    end: float
    depth: float
    size: float


@dataclass
class _Box:
    """A cell or a paragraph."""

    lines: list[_Line]

    def __post_init__(self) -> None:
        self.text = " ".join(line.text for line in self.lines)
        self.start, self.end = min(x.start for x in self.lines), max(x.end for x in self.lines)
        self.top, self.bottom, self.size = (
            self.lines[0].depth,
            self.lines[-1].depth,
            self.lines[0].size,
        )


@dataclass
class _Stretch:
    """Rows that follow each other: a table, or a paragraph as one row of one box."""

    rows: list[list[_Box]] = field(default_factory=list)
    last_page: int = 0

    @property
    def width(self) -> int:
        return max(mode(map(len, self.rows)), *map(len, self.rows[:2]))

    @property
    def words(self) -> set[str]:
        return set(re.findall(r"[^\W\d]+", " ".join(x.text for x in self.rows[0]).lower()))

    def is_running_head(self, words_before: set[str]) -> bool:
        is_entry = len(self.rows[0]) > 2 and _has_figures(self.rows[0])
        return not (self.rows[1:] or is_entry or self.words - words_before)


def from_pdf(content: bytes, name: str, on_page: Callable[[float], None]) -> list[list[Block]]:
    """Each page's blocks. `on_page` is told of each one's share of the file."""
    import pypdfium2

    pages: list[list[_Stretch]] = []
    with _ONE_THREAD, opening(content, name), closing(pypdfium2.PdfDocument(content)) as document:
        if (count := len(document)) > MOST_PAGES:
            raise InputError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
        document.init_forms()
        for number in range(count):
            with closing(document[number]) as page:
                pypdfium2.raw.FPDFPage_Flatten(page, 0)  # What was typed into a form becomes text.
            with closing(document[number]) as page:
                directions = _lines(page).values()
            pages.append([x for lines in directions for x in _stretches(_rows(_boxes(lines)))])
            on_page(1 / count)
    is_blank = [not page for page in pages]
    _join_tables(pages)
    return [
        [_block(each, number) for each in page] or ([] if blank else [Paragraph(0, [])])
        for number, (page, blank) in enumerate(zip(pages, is_blank, strict=True), 1)
    ]


def _lines(page: "PdfPage") -> dict[int, list[_Line]]:
    """A page's lines, by the angle that they are written at."""
    from pypdfium2 import raw

    found: dict[int, list[_Line]] = {}
    box, matrix = raw.FS_RECTF(), raw.FS_MATRIX()
    with closing(page.get_textpage()) as text:
        handle = text.raw
        codes = (raw.FPDFText_GetUnicode(handle, place) for place in range(text.count_chars()))
        characters = "".join(map(chr, codes))
        spaces = (each.start() for each in re.finditer(" ", characters))
        drawn = {place for place in spaces if not raw.FPDFText_IsGenerated(handle, place)}
        # Each digit is placed alone, since a raised one is a footnote's mark or a power.
        for word in re.finditer(r"\d|[^\s\d\0\x02\ud800-\udfff]+", characters):
            raw.FPDFText_GetMatrix(handle, first := word.start(), matrix)
            angle = math.atan2(matrix.b, matrix.a)
            cos, sin, along = math.cos(angle), math.sin(angle), list[float]()
            for place in {first, word.end() - 1}:
                raw.FPDFText_GetLooseCharBox(handle, place, box)
                along += [box.left * cos + box.top * sin, box.right * cos + box.bottom * sin]
            size = abs(raw.FPDFText_GetFontSize(handle, first)) * math.hypot(matrix.c, matrix.d)
            run = _Line(word[0], min(along), max(along), matrix.e * sin - matrix.f * cos, size or 1)
            lines = found.setdefault(round(math.degrees(angle) / 10) % 36, [])
            widest = TIGHT_CELL_GAP if drawn and first - 1 not in drawn else CELL_GAP
            if not (lines and _extend(lines[-1], run, widest)):
                lines.append(run)
    return found


def _extend(line: _Line, run: _Line, widest: float) -> bool:
    """Add a run to the line, if it goes on with it."""
    size = max(line.size, run.size)
    gap, rise = (run.start - line.end) / size, (line.depth - run.depth) / size
    is_mark = re.fullmatch(r"[^\w#%–—-]|\d\d?[.)]", line.text)  # A bullet, or a currency's sign.
    if abs(rise) > 0.6 or gap < -1 or (gap > widest and not is_mark):
        return False
    line.text += " " * (gap > WORD_GAP) + (run.text.translate(RAISED) if rise > 0.15 else run.text)
    line.end = run.end
    if run.size > line.size:
        line.depth, line.size = run.depth, run.size
    return True


def _boxes(lines: Sequence[_Line]) -> Iterator[_Box]:
    """The lines in boxes. One that was drawn next, just under the one before, wraps it."""
    box: list[_Line] = []
    for line, following in zip(lines, [*lines[1:], None], strict=True):
        # A row's first cell is no part of the title or the section's name above it.
        starts_row = following and abs(following.depth - line.depth) < 0.2 * line.size
        if box and (not _wraps(box[-1], line) or (starts_row and not line.text[0].islower())):
            yield _Box(box)
            box = []
        box.append(line)
    yield _Box(box)


def _wraps(above: _Line, line: _Line) -> bool:
    widest = PROSE_LINE_GAP if _is_unfinished(above, line) else LINE_GAP
    is_under = 0.6 < (line.depth - above.depth) / line.size < widest and _overlap(above, line) > 0
    is_alike = math.isclose(above.size, line.size, rel_tol=0.1)
    return is_under and is_alike and not (is_figure(above.text) and is_figure(line.text))


def _is_unfinished(above: _Line, line: _Line) -> bool:
    """Whether a sentence goes on from one line to the next."""
    return above.text.count(" ") > 5 and above.text[-1] != "." and line.text[0].islower()


def _overlap(one: _Line | _Box, other: _Line | _Box) -> float:
    return min(one.end, other.end) - max(one.start, other.start)


def _rows(boxes: Iterator[_Box]) -> Iterator[list[_Box]]:
    """Boxes at the same height, from the left. Columns of prose are no row."""
    bands: list[list[_Box]] = []
    bottom = -math.inf
    for box in sorted(boxes, key=lambda each: each.top):
        if box.top > bottom + 0.7 * box.size:
            bands.append([])
        bands[-1].append(box)
        bottom = max(bottom, box.bottom)
    for band in (sorted(band, key=lambda each: each.start) for band in bands):
        is_stacked = any(_overlap(one, other) > 0 for one, other in combinations(band, 2))
        if all(len(box.text.split()) > 4 for box in band) or (
            is_stacked and not any(is_figure(box.text) for box in band)
        ):
            yield from ([box] for box in band)
        elif is_stacked and any(box.lines[1:] for box in band):  # It was drawn a column at a time.
            yield from _rows(_Box([line]) for box in band for line in box.lines)
        else:
            yield band


def _stretches(found: Iterator[list[_Box]]) -> list[_Stretch]:
    rows = list(found)
    stretches: list[_Stretch] = []
    for above, row, below in zip([[], *rows], rows, [*rows[1:], []], strict=False):
        goes_on = bool(above) and len(stretches[-1].rows[0]) > 1
        if goes_on:
            gap = min(x.top for x in row) - max(x.bottom for x in above)
            # One box is of the table if it heads a section, or holds nothing but a sum.
            is_inside = is_figure(row[0].text) or (len(below) > 1 and _has_figures(below))
            goes_on = gap < TABLE_GAP * row[0].size and (len(row) > 1 or is_inside)
        if not goes_on:
            stretches.append(_Stretch())
        stretches[-1].rows.append(row)
    return stretches


def _has_figures(row: Sequence[_Box]) -> bool:
    """Whether a row has figures other than years, which may be the names of columns."""
    return any(is_figure(x.text) and not re.fullmatch(r"(?:19|20)\d\d", x.text) for x in row)


def _join_tables(pages: Sequence[list[_Stretch]]) -> None:
    """Join each table that runs on over pages, so that a total at its end has all its rows."""
    table, seen = None, set[str]()
    for number, page in enumerate(pages, 1):
        rest = next((x for x in page if not x.is_running_head(seen)), None)
        if table and rest and _runs_on(table, rest):
            table.rows += rest.rows
            table.last_page = number
            page.remove(rest)
        elif page:
            table = None
        table = next((each for each in reversed(page) if each.rows[1:]), table)
        seen = {"page", "of", "continued"}.union(*(x.words for x in page if not x.rows[1:]))


def _runs_on(table: _Stretch, rest: _Stretch) -> bool:
    first = rest.rows[0]
    is_repeated = [box.text for box in first] == [box.text for box in table.rows[0]]
    is_under = all(any(_overlap(x, y) > 0 for row in table.rows[-20:] for y in row) for x in first)
    return is_repeated or (1 < len(first) <= table.width and is_under and _has_figures(first))


def _block(stretch: _Stretch, page: int) -> Block:
    first = stretch.rows[0]
    if not stretch.rows[1:]:
        lines = [line for box in first for line in box.lines]
        breaks = [" " if first[1:] or _is_unfinished(*pair) else "\n" for pair in pairwise(lines)]
        text = "".join(line.text + end for line, end in zip(lines, [*breaks, ""], strict=True))
        return Paragraph(0, text.split("\n"))
    place = f", pages {page}-{stretch.last_page}" if stretch.last_page else ""
    return Rows([RawRow(line, cells) for line, cells in enumerate(_aligned(stretch), 1)], place)


def _aligned(table: _Stretch) -> list[list[str]]:
    """The rows with their blank cells put back."""
    width = table.width
    full = (row for row in table.rows if len(row) == width)
    columns = [_Box([x for box in boxes for x in box.lines]) for boxes in zip(*full, strict=True)]
    rows: list[list[str]] = []
    for boxes in table.rows:
        cells: list[list[str]] = [[] for _ in columns]
        for place, box in enumerate(boxes):
            if len(boxes) != width:
                place = max(range(width), key=lambda each: _overlap(box, columns[each]))
            cells[place].append(box.text)
        row = ["; ".join(texts) for texts in cells]  # Two figures in one cell must stay two.
        if rows and len(boxes) == 1 and boxes[0].text[0].islower():
            rows[-1] = [" ".join(parts).strip() for parts in zip(rows[-1], row, strict=True)]
        else:
            rows.append(row)
    head = list(takewhile(lambda row: not any(map(is_figure, row)), rows))
    if 1 < len(head) < min(len(rows), 5) and not all(head[0]):  # Names that are wrapped.
        rows[: len(head)] = [[" ".join(parts).strip() for parts in zip(*head, strict=True)]]
    return rows
