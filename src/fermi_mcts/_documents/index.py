"""Searching an index: one SQLite file of passages and tables, never changed once written."""

import sqlite3
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import lru_cache
from itertools import accumulate, pairwise
from pathlib import Path

from fermi_mcts._documents.database import Database, reading
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.sources import INDEX_FILE
from fermi_mcts._documents.terms import terms
from fermi_mcts._files import check_format, state_of

FORMAT = 3
"""Format 1 has no tables: their rows are passages like any other. Format 2 has them as JSON."""
APPLICATION = int.from_bytes(b"FMCI")
FILE_NAME = INDEX_FILE
FIRST_ROW = 2**32
"""Passages that are rows of tables are numbered from here, so that a search can leave them out."""
MOST_POSTINGS = 200_000
"""A query drops its commonest terms to score at most this many: they hardly count in BM25."""
MOST_TERMS = 64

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
class FileIndex:
    """Each search maps the file anew, so it sees a rebuilt index, and threads share nothing."""

    folder: Path

    def search(
        self, query: str, limit: int, *, phrases: bool = False, rows: bool = True
    ) -> list[Passage]:
        """The best passages by BM25. A term in a title or heading counts twice.

        With `phrases`, so do terms that follow each other as they do in the query.
        """
        with self._connected() as database:
            if not (chosen := _rarest_terms(database, query)):
                return []
            if phrases:
                pairs = dict.fromkeys(pairwise(terms(query)[:MOST_TERMS]))
                chosen += [" ".join(pair) for pair in pairs if set(pair) <= set(chosen)]
            match = " OR ".join(f'"{term}"' for term in chosen)
            found = database.execute(_BEST, (match, 2**62 if rows else FIRST_ROW, limit))
            return [Passage(*map(str, row)) for row in found]

    @property
    def database(self) -> Database:
        """Its tables."""
        return _database(self, state_of(self.folder / FILE_NAME))

    def prose(self, limit: int) -> list[Passage]:
        """The first passages that are no rows of tables."""
        first = "SELECT document, text, title, heading FROM passages WHERE rowid < ? LIMIT ?"
        with self._connected() as database:
            return [Passage(*map(str, row)) for row in database.execute(first, (FIRST_ROW, limit))]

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

    @property
    def format(self) -> int:
        with self._connected() as database:
            return int(database.execute("PRAGMA user_version").fetchone()[0])

    def check(self) -> None:
        with self._connected() as database:
            database.execute("SELECT max(rowid) FROM passages").fetchone()

    @contextmanager
    def _connected(self) -> Iterator[sqlite3.Connection]:
        with reading(self.folder / FILE_NAME) as database:
            if database.execute("PRAGMA application_id").fetchone() != (APPLICATION,):
                raise sqlite3.DatabaseError("its header is missing")
            (version,) = database.execute("PRAGMA user_version").fetchone()
            check_format(version, FORMAT, f"The index in {self.folder}")
            yield database


def open_index(folder: Path) -> FileIndex:
    """Raises a `FermiError` if the index is missing, cut short or of a newer format."""
    index = FileIndex(folder)
    index.check()
    return index


@lru_cache(maxsize=4)
def _database(index: FileIndex, state: object) -> Database:
    """An index's tables. `state` tells a rebuilt index from the one before."""
    if index.format == FORMAT:
        return Database(index.folder / FILE_NAME)
    from fermi_mcts._documents.migrations import part_of_format_2
    from fermi_mcts._documents.views import in_memory

    with index._connected():  # So that a record that is not valid is reported as damage.
        return in_memory(map(part_of_format_2, index._since_format_2("SELECT record FROM tables")))


def _rarest_terms(database: sqlite3.Connection, query: str) -> list[str]:
    wanted = list(dict.fromkeys(terms(query)))[:MOST_TERMS]
    rarest_first = database.execute(
        f"SELECT term, passages FROM frequencies WHERE term IN ({','.join('?' * len(wanted))}) "
        "ORDER BY passages, term",
        wanted,
    ).fetchall()
    affordable = sum(total <= MOST_POSTINGS for total in accumulate(n for _, n in rarest_first))
    return [term for term, _ in rarest_first[: max(affordable, 1)]]
