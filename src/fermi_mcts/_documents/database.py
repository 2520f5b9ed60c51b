"""The user's tables, as typed columns in SQLite.

Each `Table` is a view named `Table.sql`. Every name in the SQL is ours (`t1f`, `c3`), so a file's
text is only ever a value. A view has a row for each row of data, with the file's own totals left
out, and these columns:

    place        what a citation names: "fleet.csv", "book.xlsx, sheet May", "report.pdf, page 2"
    line         the row's number there, or NULL where there is none to cite, as in Word
    Column.sql   a label as text; a number as a float, with any scale applied and 15% as 0.15;
                 a date as "2025-03-01", the first day of the month, quarter or year if it names
                 one. NULL if the cell is blank, or could not be read. Labels compare in any case.
    Column.unread_sql   what a cell said that could not be read ("about 450"), and else NULL
    Column.unit_sql     the unit of the row's number

So `SELECT sum(c3), count(x3), count(DISTINCT u3) FROM t1f` gives a total, the number of cells that
it lacks, and whether it adds like to like.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Literal

from pydantic import ValidationError

from fermi_mcts._errors import FermiError, SetupError
from fermi_mcts._record import Record

MOST_VALUES = 1000

ColumnKind = Literal["label", "number", "date"]
Grain = Literal["day", "month", "quarter", "year"]


class Column(Record):
    name: str
    """As in the header, without a unit in brackets. No two in a table are the same."""
    kind: ColumnKind
    position: int = 0
    units: tuple[str, ...] = ()
    """Of numbers: "kg", "EUR/L", "%" for a fraction, "" for none. Several if the rows differ."""
    values: tuple[str, ...] = ()
    """Of labels: the commonest first, and at most `MOST_VALUES`."""
    has_more_values: bool = False
    low: float | str | None = None
    high: float | str | None = None
    """The range of numbers or of dates."""
    grain: Grain | None = None
    """Of dates: the longest period that one of them names."""
    unreadable: int = 0

    @property
    def unit(self) -> str | None:
        """None where the rows differ, as in a list of facts or a ledger in two currencies."""
        return None if len(self.units) > 1 else "".join(self.units)

    @property
    def sql(self) -> str:
        return f"c{self.position}"

    @property
    def unread_sql(self) -> str:
        return f"x{self.position}"

    @property
    def unit_sql(self) -> str:
        return f"u{self.position}"


class Table(Record):
    """Files or tabs with the same columns are one table, whose last columns say which is which."""

    name: str
    """From its file's name, its tab, and the headings and title above it."""
    sql: str
    places: tuple[str, ...]
    """The values of its `place` column."""
    files: tuple[str, ...]
    rows: int
    columns: tuple[Column, ...]

    def column(self, name: str) -> Column | None:
        return next((each for each in self.columns if each.name == name), None)


@dataclass(frozen=True)
class Database:
    """Get one from `Index.database`, or from `database_of` for files that are in memory."""

    stored: Path | bytes

    @cached_property
    def tables(self) -> tuple[Table, ...]:
        with self.connect() as connection:
            records = connection.execute("SELECT record FROM tables ORDER BY rowid")
            return tuple(Table.model_validate_json(record) for (record,) in records)

    @contextmanager
    def connect(self) -> Iterator[sqlite3.Connection]:
        """A connection that cannot write, for one thread."""
        if isinstance(self.stored, Path):
            with reading(self.stored) as connection:
                yield connection
        else:
            with closing(sqlite3.connect(":memory:")) as connection:
                connection.deserialize(self.stored)
                connection.execute("PRAGMA query_only = ON")
                yield connection


@contextmanager
def reading(file: Path) -> Iterator[sqlite3.Connection]:
    """Map an index's file, which is replaced whole and never changed, and so needs no locks."""
    if not file.is_file():
        raise SetupError(f"There is no index in {file.parent}. Build one with `fermi index`.")
    try:
        address = f"{file.resolve().as_uri()}?mode=ro&immutable=1"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            connection.execute(f"PRAGMA mmap_size = {file.stat().st_size}")
            yield connection
    # A damaged cell can be of any type, and SQLite quotes damaged bytes in its own errors.
    except (sqlite3.DatabaseError, TypeError, UnicodeError, ValidationError) as error:
        cause = "a record is not valid" if isinstance(error, ValidationError) else error
        raise FermiError(
            f"The index in {file.parent} is damaged ({cause}). Rebuild it with `fermi index`."
        ) from error
