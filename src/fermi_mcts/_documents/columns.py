"""Reading a grid column by column: which hold labels, which dates, and which figures."""

import re
from collections.abc import Iterable, Sequence

from fermi_mcts._documents.cells import (
    is_ambiguous,
    is_figure,
    is_missing,
    marks_shown,
    read_cell,
)
from fermi_mcts._documents.grids import Grid
from fermi_mcts._documents.headers import (
    is_unit,
    read_header,
    read_title,
    read_unit,
    stated_by,
)
from fermi_mcts._documents.passages import UNDER
from fermi_mcts._documents.periods import Period, from_serial, read_period, read_periods
from fermi_mcts._documents.tables import VALUE, Measure, Table
from fermi_mcts._language.names import meaning
from fermi_mcts._text import one_line

_VALUE = re.compile(r"(?i)|values?|figure|wert|値")
_UNIT = re.compile(r"(?i)units?(?: of measure)?|uom|currency|einheit|単位")
_YEAR = re.compile(r"(?i)(?:fiscal |financial )?year|fy|jahr|年度?")
_DATE = re.compile(r"(?i)(?:.* )?date|month|datum|日付")
_IDENTIFIER = re.compile(
    r"(?i)(?:.* )?(?:id|no\.?|nr\.?|#|code|zip|postcode|phone|sku|ref)|week|month|quarter|floor"
    r"|(?:invoice|order|item|account|part|week)(?: number)?|built|opened|founded"
    r"|year (?:of )?\w+"
)
_REMARK = re.compile(r"(?i)sources?|notes?|comments?|remarks?")
_TOTAL = re.compile(
    r"(?i)(?:.* )?(?:sub-?)?totals?\b.*|sum(?:me)?:?|gesamt.*|all|average|mean|合計"
)
_OF_NO_SUBJECT = meaning("figures amounts values EUR USD GBP euros pounds dollars")
_HUNDREDS = re.compile(r"[1-9]\d\d")
_ROUND = re.compile(r"\d\.\d00\b")


def read_table(grid: Grid) -> Table | None:
    """The grid's figures. What cannot be read for sure is left out, with a notice."""
    if not (columns := _columns(grid)):
        return None
    labels: dict[str, list[str]] = {}
    figures: dict[str, list[str]] = {}
    periods = [Period()] * len(grid.rows)
    first = next(iter(columns.values()))
    is_total = [bool(_TOTAL.fullmatch(cell)) for cell in first]
    for name, cells in columns.items():
        plain = name.replace("_", " ")
        if _DATE.fullmatch(plain):
            cells = list(map(from_serial, cells))
        dated = [cell if not total else "" for cell, total in zip(cells, is_total, strict=True)]
        is_numeric = _is_numeric(cells) and not _YEAR.fullmatch(plain)
        if not is_numeric and (read := read_periods(dated)):
            periods = list(map(_joined, periods, read[0]))
            if odd := [i for i, cell in enumerate(dated) if cell and read[0][i] == Period()]:
                what = f"{dated[odd[0]][:40]!r} is no date, and totals by date leave out"
                grid.notice(f"{what} {len(odd):,} such.", grid.rows[odd[0]])
            if not read[1]:
                grid.notice(f"do the dates in {name!r} start with the day? Only years are used.")
        elif is_numeric and not _IDENTIFIER.fullmatch(plain):
            figures[name] = cells
        elif not _REMARK.fullmatch(plain):
            labels[name] = [one_line(cell)[:200] for cell in cells]
    units = next(
        (labels.pop(name) for name in list(labels) if _is_unit_column(name, labels, figures)), None
    )
    for cells in list(labels.values())[:2]:
        is_total = [a or bool(_TOTAL.fullmatch(b)) for a, b in zip(is_total, cells, strict=True)]
    if figures and first in labels.values() and first[0]:
        _note_unlabelled(grid, first, is_total)
    shown = marks_shown(cell for cells in figures.values() for cell in cells)
    across = [name for name in figures if read_period(read_header(name).name)]
    measures = {}
    for name, cells in figures.items():
        if mark := _decimal_mark(grid, name, cells, shown):
            is_bare = name in across or len(figures) == 1 or _VALUE.fullmatch(name)
            own = [*labels.values()][-1] if is_bare and labels else None
            measures[name] = _measure(grid, name, cells, mark, units, own)
    if not measures and not labels:
        return None
    table = Table.model_construct(
        document=grid.document,
        heading=one_line(UNDER.join([grid.heading, *_titles(grid)]))[-300:],
        lines=[row.line for row in grid.rows] if grid.has_lines else [],
        labels={one_line(name.replace("_", " ")): cells for name, cells in labels.items()},
        measures={_name(name): each for name, each in measures.items()},
        periods=periods,
        is_total=is_total,
    )
    return _lengthwise(table, {name: measures[name] for name in across if name in measures})


def _note_unlabelled(grid: Grid, labels: list[str], is_total: list[bool]) -> None:
    """A label that is merged down several rows of a workbook stands only in the first."""
    rows = zip(grid.rows, labels, is_total, strict=True)
    if bare := [row for row, label, total in rows if not label and not total]:
        what = "the first cell is blank or merged, and totals by its column leave out"
        grid.notice(f"{what} {len(bare):,} such.", bare[0])


def _titles(grid: Grid) -> list[str]:
    """The captions that say what the table is about, the first of them last."""
    names = (read_header(caption).name for caption in reversed(grid.captions[:3]))
    return [name for name in names if meaning(name) - _OF_NO_SUBJECT and len(name) <= 60]


def _columns(grid: Grid) -> dict[str, list[str]]:
    if not grid.rows:
        return {}
    width = max(len(row.cells) for row in grid.rows)
    header = grid.header
    if not header:  # A list of names, each with its figure and perhaps a unit.
        first = grid.rows[0].cells
        places = [place for place, cell in enumerate(first) if cell]
        shape = [is_figure(first[place]) for place in places[:3]]
        if len(places) < 2 or shape[:2].count(True) != 1 or any(shape[2:]):
            grid.notice("the columns need names above them, so the table is skipped.", grid.rows[0])
            return {}
        header = [*[""] * places[0], "item", VALUE, "unit"]
    elif grid.delimiter and (
        long := next((r for r in grid.rows if any(r.cells[len(header) :])), None)
    ):
        grid.notice("more cells than columns, so the table is skipped. Quote 4,200.", long)
        return {}
    columns: dict[str, list[str]] = {}
    for place, name in enumerate(header[:width]):
        cells = [row.cells[place] if place < len(row.cells) else "" for row in grid.rows]
        if any(cells) and (name or not columns):
            columns[f"{name} {place + 1}" if name in columns else name] = cells
    return columns


def _is_numeric(cells: Sequence[str]) -> bool:
    sample = [cell for cell in cells[:: len(cells) // 200 + 1] if not is_missing(cell)]
    sample = sample or [cell for cell in cells if not is_missing(cell)][:200]
    return 2 * sum(map(is_figure, sample)) > len(sample)


def _is_unit_column(name: str, labels: dict[str, list[str]], figures: Iterable[str]) -> bool:
    """A hospital's column "unit" holds none, and a stock list's holds boxes and doses."""
    if not _UNIT.fullmatch(name):
        return False
    units = [read_unit(cell) for cell in set(labels[name][:5000]) - {""}]
    measuring = sum(bool(each and (each.unit or each.value != 1)) for each in units)
    return any(map(_VALUE.fullmatch, figures)) or 2 * measuring >= len(units) > 0


def _joined(one: Period, other: Period) -> Period:
    """A column of years and one of months make one date. Of two dates, the first counts."""
    return (one if one.month else other)._replace(year=one.year or other.year)


def _name(header: str) -> str:
    name = read_header(header).name
    return VALUE if _VALUE.fullmatch(name) else one_line(name)


def _decimal_mark(grid: Grid, name: str, cells: list[str], in_table: set[str]) -> str | None:
    """What the column shows, or else the table; otherwise a point, unless something hints not."""
    if len(shown := marks_shown(cells)) == 1:
        return min(shown)
    shown = shown or in_table
    unclear = [place for place, cell in enumerate(cells) if is_ambiguous(cell)]
    # Beside a plain 900, 1,400 may be thousands even where the prices have decimal commas.
    is_odd = any(min(shown, default="") in cells[i] for i in unclear) and any(
        map(_HUNDREDS.fullmatch, cells)
    )
    if len(shown) == 1 and not is_odd:
        return min(shown)
    if unclear and (
        shown or grid.delimiter == ";" or any(_ROUND.search(cells[i]) for i in unclear)
    ):
        example = f"does {cells[unclear[0]]} have decimals or thousands?"
        advice = "Write it with no thousands separators. The column is skipped."
        grid.notice(f"in the column {name!r}, {example} {advice}", grid.rows[unclear[0]])
        return None
    return "."


def _measure(
    grid: Grid,
    name: str,
    cells: list[str],
    mark: str,
    units: list[str] | None,
    labels: list[str] | None,
) -> Measure:
    """A cell's unit is its own, or else that of its row, its column or the table's title."""
    title = read_title([grid.heading, *grid.captions])
    measure = Measure.model_construct(values=[], units=[])
    unread = []
    for place, cell in enumerate(cells):
        unit = units[place] if units else ""
        stated = stated_by(name, unit, labels[place] if labels else "", title)
        if read := is_unit(unit) and read_cell(cell, mark):
            quantity = stated.applied(*read)
        elif not is_missing(cell):
            unread.append(place)
        measure.values.append(quantity.value if read else None)
        measure.units.append(quantity.unit if read else "")
    if unread:
        written = f"{cells[unread[0]]} {units[unread[0]] if units else ''}".strip()
        what = f"{written[:40]!r} in the column {name!r} is not understood"
        grid.notice(f"{what}, and totals leave out {len(unread):,} such.", grid.rows[unread[0]])
    return measure


def _lengthwise(table: Table, across: dict[str, Measure]) -> Table:
    """A table with a column for each month or year, as one with a row for each."""
    if not across:
        return table
    dates = [read_period(read_header(name).name) or Period() for name in across]
    blank = [None] * len(table.periods) * (len(dates) - 1)
    others = {
        name: Measure(values=[*each.values, *blank], units=each.units * len(dates))
        for name, each in table.measures.items()
        if name not in map(_name, across) and not _TOTAL.fullmatch(name)
    }
    long = Measure(
        values=[value for each in across.values() for value in each.values],
        units=[unit for each in across.values() for unit in each.units],
    )
    changes = {
        "lines": table.lines * len(dates),
        "labels": {name: cells * len(dates) for name, cells in table.labels.items()},
        "measures": {**others, VALUE: long},
        "periods": [_joined(own, date) for date in dates for own in table.periods],
        "is_total": table.is_total * len(dates),
    }
    return table.model_copy(update=changes)
