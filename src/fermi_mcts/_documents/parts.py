"""From a grid of cells to typed columns, with a row for each entry and none for its totals."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._documents.cells import is_ambiguous, is_figure, marks_shown
from fermi_mcts._documents.columns import (
    ColumnValues,
    find_kind,
    find_mark,
    read_dates,
    read_labels,
    read_numbers,
)
from fermi_mcts._documents.database import ColumnKind
from fermi_mcts._documents.dates import Period, period_in, read_period
from fermi_mcts._documents.grids import BATCH, Grid, Origin
from fermi_mcts._documents.headers import (
    COUNT,
    Header,
    is_unit,
    read_header,
    read_title,
    stated_by,
    unit_quantity,
)
from fermi_mcts._documents.passages import UNDER, stem_of
from fermi_mcts._documents.sums import TOTAL, find_totals
from fermi_mcts._text import one_line
from fermi_mcts._units import currency_of
from fermi_mcts._workbooks import Cell, Continued, text_of

MOST_COLUMNS = 600
"""A view has three columns for each, and SQLite allows 2,000."""
SAMPLE = 300
VALUE = "value"
"""The name of a column whose rows say what it measures."""

_VALUE = re.compile(r"(?i)values?|figure|wert|値")
_UNIT = re.compile(r"(?i)units?(?: of measure)?|uom|currency|ccy|einheit|währung|単位")
_MONTH = re.compile(r"(?i)month|monat|月")


@dataclass
class Part:
    """What one place in one file adds to a table."""

    origin: Origin
    columns: list[ColumnValues]
    lines: NDArray[np.int64]
    kept: NDArray[np.intp]
    """The rows that are its own."""
    is_totals: bool = False
    """Whether those are totals with names of their own, which make a table apart."""


def read_grid(grid: Grid) -> Iterator[Part | str]:
    """The grid's parts, and as plain strings, notices of what is left unread."""
    if not grid.lines:
        return
    samples = [_sample(grid, place) for place in range(grid.width)]
    if not (names := _names(grid, samples)):
        cause = "the columns need names above them, so the table is skipped."
        yield grid.origin.notice(cause, grid.lines[0])
        return
    titles = [read_header(each).name for each in grid.captions[:2] if len(each) <= 80]
    heading = one_line(UNDER.join(filter(None, [grid.origin.heading, *titles])))
    origin = grid.origin.model_copy(update={"heading": heading})
    reader = _GridReader(grid, names, samples)
    columns = reader.read()
    totals = find_totals(list(columns.values()))
    for row in totals.doubtful:
        for place, column in columns.items():
            if column.kind == "number" and not np.isnan(column.values[row]):
                column.unread[row] = f"a total of {text_of(grid.column(place)[row])}"
                column.values[row] = np.nan
    kept = np.delete(np.arange(len(grid.lines)), list(totals.rows))
    if grid.sections:
        columns[-1] = _sections(grid)
    _fill_down(list(columns.values()), kept)
    yield from _notices(grid, columns, kept, reader.unclear)
    lines = np.array(grid.lines)
    wholes = [Part(origin, [], lines, kept)]
    wholes += [Part(origin, [], lines, np.array(totals.named), True)] if totals.named else []
    for whole in wholes:
        for part in _lengthwise(whole, columns, reader):
            if len(part.columns) > MOST_COLUMNS:
                yield origin.notice(f"over {MOST_COLUMNS} columns, so the table is skipped.")
            elif len(part.kept):
                yield replace(part, columns=named_apart(part.columns))


class _GridReader:
    """Reads each column in the light of the others: their decimal marks, units and years."""

    def __init__(self, grid: Grid, names: dict[int, str], samples: Sequence[list[Cell]]) -> None:
        self.grid, self.names, self.samples = grid, names, samples
        self.kinds: dict[int, ColumnKind] = {
            place: find_kind(name, samples[place]) for place, name in names.items()
        }
        self.figures = [place for place, kind in self.kinds.items() if kind == "number"]
        dated = [x for x in self.figures if read_period(read_header(names[x]).name)]
        self.across = dated if len(dated) > 1 else []
        """The columns that are each of one period."""
        about = [stem_of(grid.origin.file), grid.origin.tab, *grid.origin.heading.split(UNDER)]
        about += grid.captions
        self.period = period_in(" | ".join(about))
        self.title = read_title([*reversed(about), *grid.footnotes])
        self.unclear: list[int] = []
        """The columns whose decimal mark nothing tells."""

    def read(self) -> dict[int, ColumnValues]:
        columns = {}
        for place, kind in self.kinds.items():
            name = one_line(self.names[place].replace("_", " "))
            if kind == "label":
                columns[place] = read_labels(name, self.grid.column(place))
        shown = marks_shown(cell for place in self.figures for cell in self.samples[place][:50])
        dates = [place for place, kind in self.kinds.items() if kind == "date"]
        for place in dates:
            name = one_line(self.names[place].replace("_", " "))
            columns[place] = read_dates(name, self.grid.column(place), self.period)
        for place in self.figures:
            columns[place] = self._numbers(place, columns, shown)
        self._join_year_and_month(columns, dates)
        return dict(sorted(columns.items()))

    def _numbers(
        self, place: int, columns: dict[int, ColumnValues], shown: set[str]
    ) -> ColumnValues:
        name = self.names[place]
        mark = find_mark(self.samples[place], shown, self.grid.origin.delimiter)
        self.unclear += [] if mark else [place]
        is_list = place in self.across or bool(_VALUE.fullmatch(name))
        labels = {at: each for at, each in columns.items() if each.kind == "label"}
        units = next((x for at, x in labels.items() if self._has_units(at, x, place)), None)
        # Where a column is the only one of figures, each row may be of another thing.
        named = [x for at, x in sorted(labels.items()) if at < place and x is not units][-1:]
        if len(self.grid.lines) > BATCH or not (is_list or len(self.figures) == 1):
            named = []

        @cache
        def stated(unit: str | None, label: str | None) -> Header | None:
            is_known = is_unit(unit or "")
            return stated_by(name, unit or "", label or "", self.title) if is_known else None

        headers: Header | list[Header | None] = stated_by(name, "", "", self.title)
        if units or named:
            blank = [None] * len(self.grid.lines)
            by_row = (units.values if units else blank, named[0].values if named else blank)
            headers = list(map(stated, *by_row))
        is_list = is_list or (bool(named) and len(set(named[0].values)) == len(named[0].values))
        is_list = is_list and not read_header(name).unit
        plain = one_line(read_header(name).name) or VALUE
        cells = self.grid.column(place)
        if not self.grid.origin.delimiter:  # A CSV file has no merged cells, and may be huge.
            cells = ["" if type(cell) is Continued else cell for cell in cells]
        return read_numbers(plain, cells, mark, headers, is_one_measure=not is_list)

    def _has_units(self, at: int, labels: ColumnValues, place: int) -> bool:
        """Whether a column gives the units of the figures at `place`.

        A hospital's column "unit" holds none, and a stock list's holds boxes and doses.
        """
        if not _UNIT.fullmatch(labels.name):
            return False
        name = self.names[place]
        ones = [unit_quantity(each) for each in set(labels.values[:5000]) - {None}]
        measuring = [one for one in ones if one and (one.unit or one.value != 1)]
        if _VALUE.fullmatch(name) or place in self.across:
            return True
        if not 2 * len(measuring) >= len(ones) > 0:
            return False
        if all(currency_of(one.unit) for one in measuring):
            return not COUNT.search(name)
        return place == min(self.figures, key=lambda other: abs(other - at))

    def _join_year_and_month(self, columns: dict[int, ColumnValues], dates: Sequence[int]) -> None:
        """Make dates of a column of months or quarters that stands beside one of years."""
        years = next((columns[x] for x in dates if columns[x].grain == "year"), None)
        for place, column in columns.items():
            is_numbered = column.kind == "number" and _MONTH.fullmatch(column.name)
            if years and (is_numbered or (place in dates and column.kind == "label")):
                cells = zip(map(text_of, self.grid.column(place)), years.values, strict=True)
                gap = "/" if is_numbered else " "
                joined = [f"{own}{gap}{year[:4]}" if own and year else own for own, year in cells]
                columns[place] = read_dates(column.name, joined, Period())


def _sample(grid: Grid, place: int) -> list[Cell]:
    """Some of the cells that are not empty, from all over the column."""
    for step in (len(grid.lines) // (8 * BATCH) + 1, 1):
        if cells := [cell for cell in grid.column(place, step) if cell != ""]:
            return cells[:: len(cells) // SAMPLE + 1]
    return []


def _names(grid: Grid, samples: Sequence[list[Cell]]) -> dict[int, str]:
    """By the place of each column that holds anything."""
    places = [place for place, sample in enumerate(samples) if sample]
    if grid.header:
        header = dict(enumerate(grid.header))
        unnamed = {x: f"column {x + 1}" for x in places} | {places[0]: "item"}
        return {x: header.get(x, "")[:200] or unnamed[x] for x in places}
    if len(places) == 1 and grid.captions:
        return {places[0]: grid.captions[-1][:200]}
    # A list of names, each with its figure and perhaps a unit.
    shape = [any(map(is_figure, samples[place])) for place in places]
    is_list = shape[:2] == [False, True] and not any(shape[2:3])
    return dict(zip(places, ["item", VALUE, "unit"], strict=False)) if is_list else {}


def _sections(grid: Grid) -> ColumnValues:
    starts = sorted(grid.sections)
    heights = np.diff([*starts, len(grid.lines)])
    return read_labels("section", np.repeat([grid.sections[x] for x in starts], heights).tolist())


def _fill_down(columns: Sequence[ColumnValues], kept: NDArray[np.intp]) -> None:
    """Repeat a first column's label down its group, where an outline names each group once."""
    if len(columns) < 3 or columns[0].kind == "number" or columns[0].unread:
        return
    values = columns[0].values[kept]
    starts = np.flatnonzero(np.not_equal(values, np.array(None)))
    is_outline = 0 < len(starts) <= 0.75 * len(kept) and not starts[0]
    if is_outline and len(set(values[starts])) == len(starts):
        columns[0].values[kept] = np.repeat(values[starts], np.diff([*starts, len(kept)]))


def _notices(
    grid: Grid, columns: dict[int, ColumnValues], kept: NDArray[np.intp], unclear: Sequence[int]
) -> Iterator[str]:
    for place, column in columns.items():
        if column.unread and len(rows := np.intersect1d(list(column.unread), kept)):
            written = column.unread[first := int(rows[0])]
            if place in unclear and is_ambiguous(written):
                cause = "may have decimals or thousands. Write it with no thousands separators"
            elif written.startswith("="):
                cause = "has no saved value. Open the workbook and save it again"
            elif written.startswith("a total"):
                cause = "is not the sum of the rows above it"
            else:
                cause = "is not understood"
            what = f"{written[:40]!r} in the column {column.name!r} {cause}"
            yield grid.origin.notice(f"{what}. Cells unread: {len(rows):,}.", grid.lines[first])


def _lengthwise(
    part: Part, columns: dict[int, ColumnValues], reader: _GridReader
) -> Iterator[Part]:
    """A table with a column for each month or year becomes one with a row for each.

    Its other figures, such as a price, would then count many times, so they stay apart.
    """
    if not reader.across:
        yield replace(part, columns=list(columns.values()))
        return
    across = [columns[place] for place in reader.across]
    labels = [each for each in columns.values() if each.kind != "number"]
    height, times = len(part.lines), len(across)
    periods = read_dates("period", [x.name for x in across for _ in range(height)], reader.period)
    long = [*(_stacked(each.name, [each] * times) for each in labels), periods]
    kept = (part.kept[:, None] + height * np.arange(times)).ravel()
    lines = np.tile(part.lines, times)
    yield replace(part, columns=[*long, _stacked(VALUE, across)], lines=lines, kept=kept)
    sums = np.nansum([each.values for each in across], 0)[part.kept]
    others = [
        column
        for place, column in columns.items()
        if column.kind == "number" and place not in reader.across
        if not np.allclose(column.values[part.kept], sums, rtol=0.005)
        if not (column.unread and TOTAL.search(column.name))
    ]
    if others:
        yield replace(part, columns=[*labels, *others])


def _stacked(name: str, columns: Sequence[ColumnValues]) -> ColumnValues:
    height = len(columns[0].values)
    units: NDArray[Any] = np.concatenate([np.full(height, x.units, object) for x in columns])
    return replace(
        columns[0],
        name=name,
        values=np.concatenate([each.values for each in columns]),
        unread={
            n * height + i: x for n, each in enumerate(columns) for i, x in each.unread.items()
        },
        units=units if len(set(units)) > 1 else units[0],
    )


def named_apart(columns: Sequence[ColumnValues]) -> list[ColumnValues]:
    """The columns, with any two of one name told apart by their units or their places."""
    names = [each.name.casefold() for each in columns]
    apart: dict[str, ColumnValues] = {}
    for place, column in enumerate(columns):
        name = column.name
        if names.count(name.casefold()) > 1 and isinstance(column.units, str) and column.units:
            name = f"{name} {column.units}"
        while name.casefold() in apart:
            name = f"{name} {place + 1}"
        apart[name.casefold()] = replace(column, name=name)
    return list(apart.values())
