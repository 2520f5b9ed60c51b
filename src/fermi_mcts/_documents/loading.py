"""Tables into a database."""

import sqlite3
from collections import Counter
from collections.abc import Iterable, Mapping
from pathlib import Path
from tempfile import TemporaryDirectory

from fermi_mcts._documents import tables
from fermi_mcts._documents.columns import read_table
from fermi_mcts._documents.database import MOST_VALUES, Column, Database, Table
from fermi_mcts._documents.grids import Grid
from fermi_mcts._documents.passages import file_of
from fermi_mcts._documents.readers import read_source
from fermi_mcts._documents.sources import find_sources


def database_of(files: Mapping[str, bytes]) -> Database:
    """The tables in files that are given by name and content, such as {"fleet.csv": b"..."}."""
    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, Path(name).name).write_bytes(content)
        sources, _ = find_sources([Path(folder)])
        parts = (part for source in sources for part in read_source(source, lambda _: None))
        return from_records(filter(None, (read_table(x) for x in parts if isinstance(x, Grid))))


def from_records(records: Iterable[tables.Table]) -> Database:
    connection = sqlite3.connect(":memory:")
    connection.execute("CREATE TABLE tables (record TEXT)")
    for number, old in enumerate(records):
        kept = [i for i, is_total in enumerate(old.is_total) if not is_total]
        blank = [None] * len(old.is_total)
        columns: list[Column] = []
        cells: list[list[object]] = [[old.document] * len(blank), [*(old.lines or blank)]]
        if any(each.year for each in old.periods):
            days = [
                f"{x.year}-{x.month or 1:02}-{x.day or 1:02}" if x.year else None
                for x in old.periods
            ]
            first = next(each for each in old.periods if each.year)
            columns.append(
                Column(
                    name="date",
                    kind="date",
                    low=min(filter(None, days)),
                    high=max(filter(None, days)),
                    grain="day" if first.day else "month" if first.month else "year",
                )
            )
            cells += [[*days], [*blank], [*blank]]
        for name, labels in old.labels.items():
            common = [x for x, _ in Counter(labels[i] for i in kept).most_common() if x]
            columns.append(Column(name=name, kind="label", values=tuple(common[:MOST_VALUES])))
            cells += [[x or None for x in labels], [*blank], [*blank]]
        for name, measure in old.measures.items():
            known = [x for i in kept if (x := measure.values[i]) is not None]
            columns.append(
                Column(
                    name=name,
                    kind="number",
                    units=tuple(sorted(measure.stated_units)),
                    low=min(known, default=None),
                    high=max(known, default=None),
                )
            )
            cells += [[*measure.values], [*blank], [*measure.units]]
        table = Table(
            name=old.heading,
            sql=f"t{number}",
            places=(old.document,),
            files=(file_of(old.document),),
            rows=len(kept),
            columns=tuple(x.model_copy(update={"position": i}) for i, x in enumerate(columns)),
        )
        names = ", ".join(f"{x.sql}, {x.unread_sql}, {x.unit_sql}" for x in table.columns)
        connection.execute(f"CREATE TABLE {table.sql} (place, line, {names})")
        rows = ([column[i] for column in cells] for i in kept)
        connection.executemany(f"INSERT INTO {table.sql} VALUES (?{',?' * (len(cells) - 1)})", rows)
        connection.execute("INSERT INTO tables VALUES (?)", (table.model_dump_json(),))
    connection.commit()
    return Database(connection.serialize())
