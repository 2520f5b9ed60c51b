"""Finding the tables among a file's rows, each with its header and the notes around it."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import accumulate

from fermi_mcts._documents.cells import (
    is_figure,
    is_missing,
)
from fermi_mcts._documents.headers import (
    read_header,
)
from fermi_mcts._documents.periods import read_period
from fermi_mcts._tables import RawRow
from fermi_mcts._text import one_line


@dataclass
class Grid:
    """One table as it was written, with the notes above and below it."""

    document: str
    heading: str
    delimiter: str | None = None
    has_lines: bool = True
    captions: list[str] = field(default_factory=list)
    header: list[str] = field(default_factory=list)
    rows: list[RawRow] = field(default_factory=list)
    notices: list[str] = field(default_factory=list)

    def notice(self, text: str, row: RawRow | None = None) -> None:
        place = f"{self.document}, row {row.line}" if row and self.has_lines else self.document
        self.notices.append(one_line(f"{place}: {text}"))


def split(blank: Grid, rows: Iterable[RawRow]) -> Iterator[Grid]:
    """A sheet's tables. A row of names after a blank row starts another."""
    grid, notes, last = replace(blank, captions=[*blank.captions], rows=[], notices=[]), [], 0
    for row in rows:
        filled = [cell for cell in row.cells if cell]
        is_apart, last = row.line > last + 1, row.line
        if len(filled) == 1 and not is_figure(filled[0]) and not _is_units(grid, row):
            notes.append(filled[0])
        elif row.cells == grid.header:
            continue
        elif _is_units(grid, row):
            pairs = zip(grid.header, [*row.cells, *[""] * len(grid.header)], strict=False)
            grid.header = [
                f"{name} ({unit.strip('()[]')})" if unit else name for name, unit in pairs
            ]
        elif _is_header(grid, filled, is_apart or bool(notes)):
            if grid.rows:
                yield grid
                grid = replace(blank, captions=[], rows=[], notices=[])
            if len(set(filled)) < len(filled) and grid.header:  # Under names that span columns.
                spanning: list[str] = [*grid.header, *[""] * len(row.cells)]
                above = accumulate(spanning, _own_or_left)
                grid.header = [f"{a} {b}".strip() for a, b in zip(above, row.cells, strict=False)]
            else:
                grid.captions += [*filter(None, grid.header), *notes]
                grid.header = row.cells
            notes = []
        else:
            if not grid.rows:
                grid.captions, notes = grid.captions + notes, []
            grid.rows.append(row)
            notes = []
    grid.captions += notes
    yield grid


def _is_header(grid: Grid, filled: list[str], is_apart: bool) -> bool:
    """Names, or years in order. A row that fills no more cells than the header is the first."""
    if any(map(is_missing, filled)) or (grid.rows and not is_apart):
        return False
    if numbers := [cell for cell in filled if is_figure(cell)]:
        years = sorted({date.year for cell in numbers if (date := read_period(cell))})
        is_dated = all(map(read_period, numbers)) and years[-1] - years[0] < len(years)
        return is_dated and (len(years) > 1 or not (grid.header or grid.rows))
    return is_apart or len(filled) > sum(map(bool, grid.header))


def _is_units(grid: Grid, row: RawRow) -> bool:
    """Whether this is a row of units or scales under the header."""
    if not grid.header or grid.rows or any(map(is_figure, row.cells)):
        return False
    headers = [read_header(f"({cell.strip('()[]')})") for cell in row.cells if cell]
    return 2 * sum(not each.name for each in headers) >= len(headers)


def _own_or_left(left: str, name: str) -> str:
    return name or left
