"""Searching an index: one SQLite file with an FTS5 table, which is never changed once written."""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path

from fermi_mcts._errors import FermiError, SetupError
from fermi_mcts._files import check_format
from fermi_mcts._knowledge.documents.passages import Passage
from fermi_mcts._knowledge.documents.terms import terms

FORMAT = 1
APPLICATION = int.from_bytes(b"FMCI")
FILE_NAME = "fermi-index.sqlite"
MOST_POSTINGS = 200_000
"""A query drops its commonest terms to score at most this many: they hardly count in BM25."""
MOST_TERMS = 64

_BEST = """
SELECT document, text, title, heading
FROM (SELECT rowid, bm25(postings, 2, 1) AS score FROM postings(?) ORDER BY score, rowid LIMIT ?)
    AS best
JOIN passages ON passages.rowid = best.rowid
ORDER BY score, best.rowid
"""


@dataclass(frozen=True)
class Index:
    """Each search maps the file anew, so it sees a rebuilt index, and threads share nothing."""

    folder: Path

    def search(self, query: str, limit: int, *, phrases: bool = False) -> list[Passage]:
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
            return [Passage(*map(str, row)) for row in database.execute(_BEST, (match, limit))]

    def __len__(self) -> int:
        with self._connected() as database:
            return int(database.execute("SELECT max(rowid) FROM passages").fetchone()[0])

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
    len(index)
    return index


def _telling_terms(database: sqlite3.Connection, query: str) -> list[str]:
    wanted = list(dict.fromkeys(terms(query)))[:MOST_TERMS]
    rarest_first = database.execute(
        f"SELECT term, passages FROM frequencies WHERE term IN ({','.join('?' * len(wanted))}) "
        "ORDER BY passages, term",
        wanted,
    ).fetchall()
    affordable = sum(total <= MOST_POSTINGS for total in accumulate(n for _, n in rarest_first))
    return [term for term, _ in rarest_first[: max(affordable, 1)]]
