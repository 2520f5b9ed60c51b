"""Joining the parts that have the same columns into tables, each of which is a view."""

import hashlib
import re
import sqlite3
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from math import isclose
from typing import Any

import numpy as np

from fermi_mcts._documents.columns import GRAINS, ColumnValues, read_dates
from fermi_mcts._documents.database import MOST_VALUES, Column, Database, Table
from fermi_mcts._documents.dates import Period, period_in, without_dates
from fermi_mcts._documents.grids import Origin
from fermi_mcts._documents.parts import Part
from fermi_mcts._documents.passages import UNDER, stem_of
from fermi_mcts._documents.storage import SCHEMA, StoredColumn, StoredPart, add_part, summarize
from fermi_mcts._units.units import linear_factor

MOST_UNITED = 400
"""SQLite joins at most 500 queries at one level."""


@dataclass(frozen=True)
class _Cells:
    """What one part gives one column of a view: SQL for its three fields, and a summary."""

    summary: StoredColumn
    value: str = "NULL"
    unread: str = "NULL"
    unit: str = "NULL"


def in_memory(parts: Iterable[Part]) -> Database:
    with closing(sqlite3.connect(":memory:")) as database:
        database.executescript(SCHEMA)
        with database:
            for part in parts:
                add_part(database, 0, part)
            join_parts(database)
        return Database(database.serialize())


def join_parts(database: sqlite3.Connection) -> list[str]:
    """Make the views and their records anew. Returns notices of what is left in doubt."""
    for (record,) in database.execute("SELECT record FROM tables").fetchall():
        database.execute(f"DROP VIEW {Table.model_validate_json(record).sql}")
    database.execute("DELETE FROM tables")
    parts = [
        StoredPart.model_validate_json(record).model_copy(update={"id": number})
        for number, record in database.execute("SELECT id, record FROM parts ORDER BY id")
    ]
    notices: list[str] = []
    groups = list(_alike(database, sorted(parts, key=lambda each: each.origin.file), notices))
    names, used = {}, Counter[str]()
    for alike in sorted(groups, key=lambda group: -sum(each.rows for each in group)):
        used[name := _name(alike)] += 1
        names[alike[0].id] = f"{name} {used[name]}" if used[name] > 1 else name
    for alike in groups:
        table = _add_view(database, names[alike[0].id], alike, notices)
        database.execute("INSERT INTO tables VALUES (?)", (table.model_dump_json(),))
    return notices


def _alike(
    database: sqlite3.Connection, parts: Sequence[StoredPart], notices: list[str]
) -> Iterator[list[StoredPart]]:
    """Parts with the same columns. A copy counts once, and a summary of the others stays apart."""
    groups: list[list[StoredPart]] = []
    for part in parts:
        if not (group := next((x for x in groups if _belongs(part, x[0])), None)):
            groups.append([part])
        elif not (original := next((x for x in group if _is_copy(database, part, x)), None)):
            group.append(part)
        elif not _are_namesakes(part, original):
            notices.append(
                original.origin.notice("another file has the same rows. They count once.")
            )
    for group in groups:
        summary = _summary_among(group)
        yield [part for part in group if part is not summary]
        yield from [[summary]] if summary else []


def _belongs(part: StoredPart, first: StoredPart) -> bool:
    """Whether two parts are of one table. In a series of files, a column may come or go."""
    if part.is_totals != first.is_totals:
        return False
    shared, every = part.names & first.names, part.names | first.names
    if shared == every and not any(len(x.units) > 1 for x in (*part.columns, *first.columns)):
        return True
    if shared != every and len(shared) <= max(len(every) / 2, 2):
        return False
    one, other = (_coordinates(each.origin) for each in (part, first))
    is_series = all(without_dates(one[key]) == without_dates(other[key]) for key in one)
    return is_series and (shared == every or one != other)


def _is_copy(database: sqlite3.Connection, part: StoredPart, other: StoredPart) -> bool:
    """Whether a part repeats another file's rows, and not by chance.

    Two months can have the same rent, and two people can work eight hours on the same days.
    """
    is_alike = (part.rows, part.columns) == (other.rows, other.columns)
    if not is_alike or part.origin.file == other.origin.file:
        return False
    if _coordinates(part.origin)["file"] == _coordinates(other.origin)["file"]:  # An export.
        return True
    if part.rows < 3 or not any(each.grain == "day" for each in part.columns):
        return False
    fields = ", ".join(each.sql for each in part.columns)
    differing = f"SELECT {fields} FROM p{part.id} EXCEPT SELECT {fields} FROM p{other.id}"
    undated = (each.sql for each in part.columns if each.kind != "date")
    counts = (database.execute(f"SELECT count(DISTINCT {x}) FROM p{part.id}") for x in undated)
    is_no_chance = _are_namesakes(part, other) or any(each.fetchone()[0] > 2 for each in counts)
    return is_no_chance and not database.execute(differing).fetchone()


def _are_namesakes(*parts: StoredPart) -> bool:
    """Whether two files are named alike, as "costs", "costs (1)" and "backup/costs" are."""
    one, other = ({*re.findall(r"[^\W_]+", _coordinates(x.origin)["file"].lower())} for x in parts)
    return one <= other or other <= one


def _summary_among(group: Sequence[StoredPart]) -> StoredPart | None:
    """The part whose every column adds up to all the others', as a year's tab does."""
    periods = {_period(part) for part in group}
    grains = {each.grain if any(each) else None for each in periods}
    if len(periods) == len(group) and len(grains) == 1:  # March is no summary of other months.
        return None
    totals = [{x.name.casefold(): x.total for x in part.columns if x.total} for part in group]
    whole = {name: sum(own.get(name, 0) for own in totals) for name in set().union(*totals)}
    # Of three, two that are equal and one that is twice as large may be three months.
    if len(group) < 4 and len({tuple(own.values()) for own in totals}) < 3:
        return None
    for part, own in zip(group, totals, strict=True):
        if part.rows > 1 and own and all(isclose(2 * x, whole[name]) for name, x in own.items()):
            return part
    return None


def _coordinates(origin: Origin) -> dict[str, str]:
    file = origin.file.removesuffix(".gz").rpartition(".")[0]
    return {"file": file, "tab": origin.tab, "section": origin.heading}


def _period(part: StoredPart) -> Period:
    return period_in(" | ".join(_coordinates(part.origin).values()))


def _name(parts: Sequence[StoredPart]) -> str:
    """What the parts' files, tabs and headings have in common."""
    names = [[stem_of(x.origin.file), x.origin.tab, x.origin.heading] for x in parts]
    common = []
    for first, *others in zip(*names, strict=True):
        words = [word for word in first.split() if all(word in x.split() for x in others)]
        common.append(" ".join(words).strip(UNDER))
    stems = list(dict.fromkeys(stem for stem, *_ in names))
    listed = ", ".join(stems[:3]) + ", ..." * (len(stems) > 3)
    name = UNDER.join(dict.fromkeys(filter(None, common)))[-200:] or listed
    return f"{name}{UNDER}totals" if parts[0].is_totals else name


def _add_view(
    database: sqlite3.Connection, name: str, parts: Sequence[StoredPart], notices: list[str]
) -> Table:
    names = {x.name.casefold(): x.name for part in reversed(parts) for x in part.columns}
    in_order = dict.fromkeys(x.name.casefold() for part in parts for x in part.columns)
    by_column = {names[x]: _column(database, names[x], parts, notices) for x in in_order}
    has_dates = any(x.summary.kind == "date" for cells in by_column.values() for x in cells)
    for key, cells in _which_part(parts, has_dates):
        by_column[f"source {key}" if key in names else key] = cells
    columns = [_joined(*each, place) for place, each in enumerate(by_column.items())]
    selects = []
    for part, *cells in zip(parts, *by_column.values(), strict=True):
        fields = [f"{_literal(part.origin.place)} AS place"]
        fields += [f"{'line' if part.origin.has_lines else 'NULL'} AS line"]
        for column, own in zip(columns, cells, strict=True):
            value = f"{own.value} COLLATE NOCASE" if column.kind == "label" else own.value
            fields += [f"{value} AS {column.sql}", f"{own.unread} AS {column.unread_sql}"]
            fields += [f"{own.unit} AS {column.unit_sql}"]
        selects.append(f"SELECT {', '.join(fields)} FROM p{part.id}")
    while len(selects) > MOST_UNITED:
        selects[:MOST_UNITED] = [f"SELECT * FROM ({' UNION ALL '.join(selects[:MOST_UNITED])})"]
    query = " UNION ALL ".join(selects)
    # Named for its content, so that no query from before a rebuild can meet another table.
    view = f"t{hashlib.sha256(query.encode()).hexdigest()[:12]}"
    database.execute(f"CREATE VIEW {view} AS {query}")
    return Table(
        name=name,
        sql=view,
        places=tuple(dict.fromkeys(each.origin.place for each in parts)),
        files=tuple(dict.fromkeys(each.origin.file for each in parts)),
        rows=sum(each.rows for each in parts),
        columns=tuple(columns),
    )


def _column(
    database: sqlite3.Connection, name: str, parts: Sequence[StoredPart], notices: list[str]
) -> list[_Cells]:
    """Each part's cells, in the kind, the unit and the order of dates that most of them have."""
    found = [x for part in parts if (x := part.column(name))]
    kinds = dict.fromkeys(each.kind for each in found)
    kind = max(kinds, key=lambda each: sum(x.filled for x in found if x.kind == each))
    unit = next((each.unit for each in found if each.unit and each.filled), "")
    orders = {each.order for each in found} - {None, "unsure"}
    cells = []
    for part in parts:
        if not (own := part.column(name)):
            cells.append(_Cells(StoredColumn(name=name, kind=kind)))
            continue
        value, unread = own.sql, "NULL"
        if own.unreadable:
            value = f"CASE typeof({own.sql}) WHEN 'blob' THEN NULL ELSE {own.sql} END"
            unread = f"CASE typeof({own.sql}) WHEN 'blob' THEN CAST({own.sql} AS TEXT) END"
        if own.kind != kind and kind != "label":
            summary = StoredColumn(name=name, kind=kind, unreadable=own.filled + own.unreadable)
            cells.append(_Cells(summary, unread=f"CAST({own.sql} AS TEXT)"))
            continue
        changes: dict[str, Any] = {}
        if own.kind != kind:
            value = f"CAST({value} AS TEXT)"
            value = f"rtrim(rtrim({value}, '0'), '.')" if own.kind == "number" else value
            changes = {"kind": kind, "grain": None}
        elif own.order == "unsure" and orders == {"month"}:
            value = f"substr({value}, 1, 4) || substr({value}, 8, 3) || substr({value}, 5, 3)"
            changes = {"kind": kind}
        elif own.order == "unsure" and orders != {"day"}:
            value, changes = f"substr({value}, 1, 4) || '-01-01'", {"grain": "year"}
            doubt = f"do the dates in {name!r} start with the day? Only their years are used."
            notices.append(part.origin.notice(f"{doubt} Write them as 2025-03-14."))
        elif unit and own.unit and own.unit != unit and (factor := linear_factor(own.unit, unit)):
            value, changes = f"{value} * {factor!r}", {"units": unit}
        if changes:
            values = [x for (x,) in database.execute(f"SELECT {value} FROM p{part.id}")]
            array = np.array(values, float if kind == "number" else object)
            series = replace(ColumnValues(name, kind, array, grain=own.grain), **changes)
            summary = summarize(series, np.arange(len(array)), own.position)
            own = summary.model_copy(update={"unreadable": own.unreadable})
        in_unit = own.unit_sql if own.unit is None else _literal(own.unit)
        cells.append(_Cells(own, value, unread, in_unit if kind == "number" else "NULL"))
    return cells


def _which_part(parts: Sequence[StoredPart], has_dates: bool) -> Iterator[tuple[str, list[_Cells]]]:
    """A column for the file, the tab or the heading where they differ, and for their dates."""
    coordinates = [_coordinates(part.origin) for part in parts]
    columns = []
    for key in coordinates[0]:
        labels = [each[key] or None for each in coordinates]
        if len(set(labels)) > 1:
            columns.append(ColumnValues(key, "label", np.array(labels, object)))
    periods = list(map(_period, parts))
    if not has_dates and len(set(periods)) > 1 and all(each.year for each in periods):
        columns.insert(0, read_dates("period", list(map(str, periods)), Period()))
    for column in columns:
        summaries = (summarize(column, np.full(x.rows, n), 0) for n, x in enumerate(parts))
        values = zip(summaries, column.values, strict=True)
        yield column.name, [_Cells(summary, _literal(value)) for summary, value in values]


def _joined(name: str, cells: Sequence[_Cells], position: int) -> Column:
    summaries = [each.summary for each in cells]
    filled = [each for each in summaries if each.filled] or summaries
    spellings: dict[bytes, str] = {}
    counts: Counter[str] = Counter()
    for each in summaries:
        for value, count in zip(each.values, each.counts, strict=True):
            counts[spellings.setdefault(value.encode().lower(), value)] += count  # As NOCASE does.
    ends: list[Any] = [end for each in filled for end in (each.low, each.high) if end is not None]
    return Column(
        name=name,
        kind=filled[0].kind,
        position=position,
        units=tuple(dict.fromkeys(unit for each in filled for unit in each.units)),
        values=tuple(value for value, _ in counts.most_common(MOST_VALUES)),
        has_more_values=len(counts) > MOST_VALUES or any(x.has_more_values for x in summaries),
        low=min(ends, default=None),
        high=max(ends, default=None),
        grain=max((each.grain for each in filled if each.grain), key=GRAINS.index, default=None),
        unreadable=sum(each.unreadable for each in summaries),
    )


def _literal(text: str | None) -> str:
    """Text as SQL, in hexadecimal, since a view takes no bound values."""
    return "NULL" if text is None else f"CAST(x'{text.encode().hex()}' AS TEXT)"
