"""Writing parts into SQLite, each with a summary of its columns.

Each part is a plain table, so that a file can be added or dropped alone. A cell that could not be
read is stored as a blob of its text, which no number, date or label is.
"""

import sqlite3
from collections import Counter
from typing import Any

import numpy as np
from numpy.typing import NDArray

from fermi_mcts._documents.columns import ColumnValues
from fermi_mcts._documents.database import MOST_VALUES, Column
from fermi_mcts._documents.dates import DateOrder
from fermi_mcts._documents.grids import BATCH, Origin
from fermi_mcts._documents.parts import Part
from fermi_mcts._record import Record

SCHEMA = """
CREATE TABLE parts (id INTEGER PRIMARY KEY AUTOINCREMENT, file INTEGER, record TEXT);
CREATE TABLE tables (record TEXT);
"""


class StoredColumn(Column):
    filled: int = 0
    total: float = 0
    counts: tuple[int, ...] = ()
    """Of each of its `values`."""
    order: DateOrder | None = None


class StoredPart(Record):
    origin: Origin
    rows: int
    columns: tuple[StoredColumn, ...]
    is_totals: bool
    id: int = 0

    @property
    def names(self) -> frozenset[str]:
        return frozenset(each.name.casefold() for each in self.columns)

    def column(self, name: str) -> StoredColumn | None:
        return next((x for x in self.columns if x.name.casefold() == name.casefold()), None)


def add_part(database: sqlite3.Connection, file: int, part: Part) -> None:
    summaries = [summarize(each, part.kept, place) for place, each in enumerate(part.columns)]
    stored = StoredPart(
        origin=part.origin, rows=len(part.kept), columns=tuple(summaries), is_totals=part.is_totals
    )
    entry = (file, stored.model_dump_json())
    number = database.execute("INSERT INTO parts VALUES (NULL, ?, ?)", entry).lastrowid
    fields: dict[str, NDArray[Any]] = {"line": part.lines}
    for column, summary in zip(part.columns, summaries, strict=True):
        fields[summary.sql] = column.values.astype(object) if column.unread else column.values
        for row, written in column.unread.items():
            fields[summary.sql][row] = written[:200].encode()
        if not isinstance(column.units, str):
            fields[summary.unit_sql] = column.units
    # SQLite stores a whole REAL in as few bytes as an integer.
    numbers = {each.sql for each in summaries if each.kind == "number"}
    typed = (f"{name} REAL" if name in numbers else name for name in fields)
    database.execute(f"CREATE TABLE p{number} ({', '.join(typed)})")
    insert = f"INSERT INTO p{number} VALUES ({','.join('?' * len(fields))})"
    for start in range(0, len(part.kept), BATCH):
        rows = part.kept[start : start + BATCH]
        database.executemany(insert, zip(*(x[rows].tolist() for x in fields.values()), strict=True))


def drop_parts(database: sqlite3.Connection, file: int) -> None:
    for (number,) in database.execute("SELECT id FROM parts WHERE file = ?", (file,)).fetchall():
        database.execute(f"DROP TABLE p{number:d}")
    database.execute("DELETE FROM parts WHERE file = ?", (file,))


def summarize(column: ColumnValues, kept: NDArray[np.intp], position: int) -> StoredColumn:
    values = column.values[kept]
    found: dict[str, Any]
    if column.kind == "number":
        values = values[is_known := ~np.isnan(values)]
        own = column.units
        units = [own] if isinstance(own, str) else sorted(set(own[kept][is_known]))
        found = {"filled": len(values), "units": units, "total": values.sum()}
        if len(values):
            found |= {"low": values.min(), "high": values.max()}
    else:
        counts = Counter(values.tolist())
        found = {"filled": len(values) - counts.pop(None, 0)}
        if column.kind == "label":
            found |= _commonest(counts)
        elif counts:
            found |= {"low": min(counts), "high": max(counts)}
    return StoredColumn(
        name=column.name,
        kind=column.kind,
        position=position,
        grain=column.grain,
        order=column.order,
        unreadable=int(np.isin(list(column.unread), kept).sum()) if column.unread else 0,
        **found,
    )


def _commonest(counts: Counter[str]) -> dict[str, Any]:
    common = dict(counts.most_common(MOST_VALUES))
    is_cut = len(counts) > MOST_VALUES
    return {"values": tuple(common), "counts": tuple(common.values()), "has_more_values": is_cut}
