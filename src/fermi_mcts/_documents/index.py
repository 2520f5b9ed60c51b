"""Searching an index: one SQLite file with an FTS5 table, which is never changed once written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

from fermi_mcts._documents.database import Database
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.sources import INDEX_FILE
from fermi_mcts._documents.tables import Table
from fermi_mcts._documents.terms import terms
from fermi_mcts._errors import FermiError, SetupError
from fermi_mcts._files import check_format

FORMAT = 2
"""Format 1 has no tables: their rows are passages like any other."""
APPLICATION = int.from_bytes(b"FMCI")
FILE_NAME = INDEX_FILE
FIRST_ROW = 2**32
"""Passages that are rows of tables are numbered from here, so that a search can leave them out."""
MOST_POSTINGS = 200_000
"""A query drops its commonest terms to score at most this many: they hardly count in BM25."""
MOST_TERMS = 64
MOST_TABLES = 24

_BEST = """
SELECT document, text, title, heading
FROM (
    SELECT rowid, bm25(postings, 2, 1) AS score FROM postings(?)
    WHERE rowid < ? ORDER BY score, rowid LIMIT ?
) AS best
JOIN passages ON passages.rowid = best.rowid
ORDER BY score, best.rowid
"""


@dataclass(frozen=True)
class Index:
    """Each search maps the file anew, so it sees a rebuilt index, and threads share nothing."""

    folder: Path

    def search(
        self, query: str, limit: int, *, phrases: bool = False, rows: bool = True
    ) -> list[Passage]:
        """The best passages by BM25. A term in a title or heading counts twice.

        With `phrases`, so do terms that follow each other as they do in the query.
        """
        with self._connected() as database:
            if not (chosen := _telling_terms(database, query)):
                return []
            if phrases:
                pairs = dict.fromkeys(pairwise(terms(query)[:MOST_TERMS]))
                chosen += [" ".join(pair) for pair in pairs if set(pair) <= set(chosen)]
            match = " OR ".join(f'"{term}"' for term in chosen)
            found = database.execute(_BEST, (match, 2**62 if rows else FIRST_ROW, limit))
            return [Passage(*map(str, row)) for row in found]

    def tables(self, query: str) -> list[Table]:
        """Those whose titles, headers and labels have most of the query's words."""
        match = " OR ".join(f'"{term}"' for term in dict.fromkeys(terms(query))) or '""'
        best = "SELECT rowid FROM catalogue(?) ORDER BY rank, rowid LIMIT ?"
        numbers = self._since_format_2(best, match, MOST_TABLES)
        written = (self.folder / FILE_NAME).stat().st_mtime_ns
        return [_table(self, written, number) for number in numbers]

    @property
    def database(self) -> Database:
        """Its tables."""
        from fermi_mcts._documents.loading import from_records

        records = self._since_format_2("SELECT record FROM tables")
        return from_records(map(Table.model_validate_json, records))

    def mentions(self, query: str) -> bool:
        """Whether any of the query's words stands anywhere."""
        with self._connected() as database:
            return bool(_telling_terms(database, query))

    @property
    def notices(self) -> list[str]:
        return self._since_format_2("SELECT text FROM notices")

    @property
    def fingerprint(self) -> str:
        return "".join(self._since_format_2("SELECT fingerprint FROM origin"))

    def _since_format_2(self, query: str, *values: object) -> list[str]:
        with self._connected() as database:
            if database.execute("PRAGMA user_version").fetchone() == (1,):
                return []
            return [str(value) for (value,) in database.execute(query, values)]

    def check(self) -> None:
        with self._connected() as database:
            int(database.execute("SELECT max(rowid) FROM passages").fetchone()[0])

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        file = self.folder / FILE_NAME
        if not file.is_file():
            raise SetupError(f"There is no index in {self.folder}. Build one with `fermi index`.")
        try:
            address = f"{file.resolve().as_uri()}?mode=ro&immutable=1"
            with closing(sqlite3.connect(address, uri=True)) as database:
                self._check_format(database)
                database.execute(f"PRAGMA mmap_size = {file.stat().st_size}")
                yield database
        # A damaged cell can be of any type, and SQLite quotes damaged bytes in its own errors.
        except (sqlite3.DatabaseError, TypeError, UnicodeError) as error:
            raise FermiError(
                f"The index in {self.folder} is damaged ({error}). Rebuild it with `fermi index`."
            ) from error

    def _check_format(self, database: sqlite3.Connection) -> None:
        if database.execute("PRAGMA application_id").fetchone() != (APPLICATION,):
            raise sqlite3.DatabaseError("its header is missing")
        (version,) = database.execute("PRAGMA user_version").fetchone()
        check_format(version, FORMAT, f"The index in {self.folder}")


def open_index(folder: Path) -> Index:
    """Raises a `FermiError` if the index is missing, cut short or of a newer format."""
    index = Index(folder)
    index.check()
    return index


@lru_cache(maxsize=MOST_TABLES)
def _table(index: Index, written: int, number: str) -> Table:
    """`written` tells a rebuilt index from the one before."""
    record = "".join(index._since_format_2("SELECT record FROM tables WHERE rowid = ?", number))
    try:
        return Table.model_validate_json(record)
    except ValueError as error:
        raise FermiError(f"The index in {index.folder} is damaged. Rebuild it.") from error


def _telling_terms(database: sqlite3.Connection, query: str) -> list[str]:
    wanted = list(dict.fromkeys(terms(query)))[:MOST_TERMS]
    rarest_first = database.execute(
        f"SELECT term, passages FROM frequencies WHERE term IN ({','.join('?' * len(wanted))}) "
        "ORDER BY passages, term",
        wanted,
    ).fetchall()
    affordable = sum(total <= MOST_POSTINGS for total in accumulate(n for _, n in rarest_first))
    return [term for term, _ in rarest_first[: max(affordable, 1)]]
