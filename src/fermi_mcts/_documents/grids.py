"""Finding the tables among a file's rows, each with its header and the notes around it."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

from fermi_mcts._documents.cells import is_blank, is_figure, is_missing
from fermi_mcts._documents.dates import read_period
from fermi_mcts._documents.headers import Header, read_header
from fermi_mcts._record import Record
from fermi_mcts._text import one_line
from fermi_mcts._workbooks import Cell, Unreadable, text_of

BATCH = 512
"""Rows. So many stay in the processor's cache while they are turned into columns."""
LONGEST_PREAMBLE = 20

GridRow = tuple[int, Sequence[Cell]]
"""A line's number, and its cells."""


class Origin(Record):
    """Where a table stands."""

    file: str
    place: str
    """What a citation names, up to the row."""
    tab: str = ""
    heading: str = ""
    """The headings above it."""
    has_lines: bool = True
    delimiter: str | None = None
    """Of a CSV file, where it hints at the decimal mark."""

    def notice(self, text: str, line: int = 0) -> str:
        return one_line(f"{self.place}{f', row {line}' if line and self.has_lines else ''}: {text}")


@dataclass
class Grid:
    """One table as it was written, with the notes above and below it."""

    origin: Origin
    captions: list[str] = field(default_factory=list)
    footnotes: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    lines: list[int] = field(default_factory=list)
    sections: dict[int, str] = field(default_factory=dict)
    """A lone label between rows, by the place of the row that follows it."""
    width: int = 0
    _rows: list[Sequence[Cell]] = field(default_factory=list)
    _batches: list[tuple[int, Sequence[Sequence[Cell]]]] = field(default_factory=list)

    def add(self, line: int, cells: Sequence[Cell]) -> None:
        self.lines.append(line)
        self._rows.append(cells)
        if len(self._rows) == BATCH:
            self.pack()

    def pack(self) -> None:
        """Turn the latest rows into columns. A CSV file's are joined, at a tenth of the size."""
        cells = zip_longest(*self._rows, fillvalue="")
        columns = list(map(_packed, cells) if self.origin.delimiter else cells)
        self._batches.append((len(self._rows), columns))
        self.width, self._rows = max(self.width, len(columns)), []

    def column(self, place: int, step: int = 1) -> list[Cell]:
        """With a `step`, a sample of it."""
        cells: list[Cell] = []
        for height, columns in self._batches[::step]:
            packed = columns[place] if place < len(columns) else [""] * height
            cells += packed.split("\0") if isinstance(packed, str) else packed
        return cells

    def rows(self) -> Iterator[GridRow]:
        return zip(self.lines, zip(*map(self.column, range(self.width)), strict=True), strict=True)


def _packed(cells: tuple[Cell, ...]) -> Sequence[Cell]:
    """The cells joined by nulls, which decoding leaves none of, if all are text."""
    try:
        return "\0".join(cells)  # type: ignore[arg-type]
    except TypeError:
        return cells


def find_grids(
    origin: Origin, rows: Iterable[GridRow], captions: Iterable[str] = ()
) -> Iterator[Grid]:
    """A sheet's tables. A row of names after a blank row starts another."""
    grid = Grid(origin, list(filter(None, captions)))
    notes: list[GridRow] = []
    last = widest = width = 0
    for line, cells in rows:
        follows = line == last + 1 and not notes
        # Most rows of a large table: one that is filled from end to end, under many like it.
        if follows and len(cells) == width > 1 and cells[-1] != "" != cells[0] != grid.header[0]:
            grid.add(last := line, cells)
            continue
        texts = list(map(text_of, cells))
        while texts and not texts[-1]:
            texts.pop()
        if not (filled := [cell for cell, text in zip(cells, texts, strict=False) if text]):
            continue
        last = line
        if texts == grid.header:
            continue
        if _is_units(grid, texts):
            grid.header = _with_units(grid.header, texts)
        elif len(filled) == 1 and _is_note(filled[0]):
            notes.append((line, cells[: len(texts)]))
        elif follows and _continues_header(grid, texts, filled):
            grid.header = _under(grid.header, texts)
        elif _is_header(grid, filled, follows, widest):
            if grid.lines:
                yield from _finished(grid, [])
                grid, widest, width = Grid(origin), 0, 0
            grid.captions += [*filter(None, grid.header), *map(_text, notes)]
            grid.header, notes = texts, []
        else:
            _take_notes(grid, notes)
            grid.add(line, _fitted(grid, cells[: len(texts)]))
            notes, widest = [], max(widest, len(filled))
            width = len(grid.header) if len(grid.lines) > 2 else 0
    yield from _finished(grid, notes)


def _text(note: GridRow) -> str:
    return text_of(note[1][-1])


def _is_note(cell: Cell) -> bool:
    return isinstance(cell, str) and not is_figure(cell)


def _take_notes(grid: Grid, notes: Sequence[GridRow]) -> None:
    """Take in lone labels: as sections if one stands above the first row, or else as rows."""
    if not notes:
        return
    if not grid.lines:
        grid.captions += map(_text, notes)
    if grid.header and (grid.sections or not grid.lines):
        grid.sections[len(grid.lines)] = _text(notes[-1])
    elif grid.header:
        for note in notes:
            grid.add(*note)


def _fitted(grid: Grid, cells: Sequence[Cell]) -> Sequence[Cell]:
    """A row's cells, unreadable if a CSV row has too many, since nothing tells which is which."""
    if not (grid.origin.delimiter and 0 < len(grid.header) < len(cells)):
        return cells
    rest = Unreadable(grid.origin.delimiter.join(map(text_of, cells[1:])))
    return [cells[0], *[rest] * (len(grid.header) - 1)]


def _finished(grid: Grid, notes: Sequence[GridRow]) -> Iterator[Grid]:
    is_a_list = len(notes) > 2 and all(len(_text(note).split()) < 5 for note in notes)
    if is_a_list and not (grid.header or grid.lines):
        grid.header = list(map(text_of, notes[0][1]))
        for note in notes[1:]:
            grid.add(*note)
        notes = []
    for note in notes:
        text, follows = _text(note), grid.lines[-1:] == [note[0] - 1]
        is_a_name = len(text.split()) < 3 and read_header(text) == Header(text) and ":" not in text
        is_a_name = is_a_name and text[0].isalnum()
        if grid.header and follows and is_a_name:
            grid.add(*note)
        else:
            grid.footnotes.append(text)
    grid.pack()
    if len(grid.sections) > 1:
        grid.captions = [each for each in grid.captions if each != grid.sections.get(0)]
    elif grid.sections:
        grid.sections = {}
    yield from _side_by_side(grid)


def _side_by_side(grid: Grid) -> Iterator[Grid]:
    """The grid, or its two halves if an empty column parts two tables with their own labels."""
    for gap in range(2, min(len(grid.header), grid.width) - 2):
        if grid.header[gap] or not grid.header[gap + 1] or any(grid.column(gap)):
            continue
        left, right = ([text_of(x) for x in grid.column(place)] for place in (0, gap + 1))
        is_repeated = grid.header[gap + 1] in grid.header[:gap]
        if not any(map(is_figure, right)) and (is_repeated or bool(left[-1]) != bool(right[-1])):
            for side in (slice(gap), slice(gap + 1, None)):
                rows = [(0, grid.header), *grid.rows()]
                halves = ((line or grid.lines[0] - 1, cells[side]) for line, cells in rows)
                yield from find_grids(grid.origin, halves, grid.captions)
            return
    yield grid


def _is_header(grid: Grid, filled: Sequence[Cell], follows: bool, widest: int) -> bool:
    """Whether a row is a header: names, or periods in order, or wider than a short preamble."""
    is_wider = len(filled) > max(widest, sum(map(bool, grid.header)))
    is_first = not (grid.header or grid.lines)
    if len(grid.lines) > (LONGEST_PREAMBLE if is_wider else 0) and follows:
        return False
    if any(map(is_missing, filled)) and not (is_first and all(map(_is_note, filled))):
        return False
    dated = [period for cell in filled if (period := read_period(text_of(cell)))]
    numbers = [cell for cell in filled if is_figure(cell)]
    if not all(read_period(text_of(cell)) for cell in numbers):
        # Among several names, "1st leg" and "100s" are names too.
        is_worded = all(isinstance(x, str) and re.fullmatch(r"\d+ ?[^\W\d].*", x) for x in numbers)
        return is_first and is_worded and len(filled) - len(numbers) > 2
    if len(dated) > 1:
        years = {each.year for each in dated}
        is_series = not numbers or max(years) - min(years) < len(years) or is_first
        return is_series and (is_wider or (not follows and len(dated) > len(filled) / 2))
    if numbers or (dated and dated[0].day):
        return is_first
    return is_wider or (not follows and not _has_labels_of(grid, filled))


def _has_labels_of(grid: Grid, filled: Sequence[Cell]) -> bool:
    """Whether a row of words after a gap only goes on with a table whose rows are all words."""
    rows = grid._rows[-3:]
    return len(filled) == len(grid.header) and not any(is_figure(x) for row in rows for x in row)


def _continues_header(grid: Grid, texts: Sequence[str], filled: Sequence[Cell]) -> bool:
    """Whether these are the names under others that span several columns."""
    if not grid.header or grid.lines or len(filled) < 2:
        return False
    if any(is_figure(text) and not re.fullmatch(r"(?:19|20)\d\d", text) for text in texts):
        return False
    pairs = list(zip_longest(grid.header, texts, fillvalue=""))
    spans = any(own and above in ("", left) for (left, _), (above, own) in pairwise(pairs))
    is_joined = pairs[0][0] in ("", pairs[0][1]) or not pairs[0][1] or len({*filled}) < len(filled)
    return spans and is_joined


def _under(header: Sequence[str], names: Sequence[str]) -> list[str]:
    """Each name joined to the one above it, which spans the columns up to the next."""
    joined, spanning = [], ""
    for above, name in zip_longest(header, names, fillvalue=""):
        spanning = above or spanning
        joined.append(name if name == spanning else f"{spanning} {name}".strip())
    return joined


def _with_units(header: Sequence[str], units: Sequence[str]) -> list[str]:
    pairs = zip_longest(header, units, fillvalue="")
    return [name if is_blank(unit) else f"{name} ({unit.strip('()[]')})" for name, unit in pairs]


def _is_units(grid: Grid, texts: Sequence[str]) -> bool:
    """Whether this is a row of units or scales under the header."""
    is_under_names = len(texts) <= len(grid.header) and not grid.lines
    if not is_under_names or any(is_figure(text) and text != "000" for text in texts):
        return False
    names = [read_header(f"({text.strip('()[]')})").name for text in texts if not is_blank(text)]
    is_labelled = (
        texts[0].lower().strip(":") not in ("", "unit", "units") and texts[0][0] not in "(["
    )
    if is_labelled:  # The first row of data may well read "A, L".
        return len(names) > 1 and not any(names) and max(map(len, texts[1:]), default=0) > 1
    return 2 * names.count("") >= len(names) > 0
