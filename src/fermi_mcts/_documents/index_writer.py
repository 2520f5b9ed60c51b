"""Adding files to an open index, and dropping them from it."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import islice

from fermi_mcts._documents import storage
from fermi_mcts._documents.grids import Grid
from fermi_mcts._documents.index import APPLICATION, FIRST_ROW, FORMAT
from fermi_mcts._documents.parts import read_grid
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.readers import read_source, row_passages
from fermi_mcts._documents.sources import SourceFile
from fermi_mcts._documents.terms import terms
from fermi_mcts._documents.views import join_parts
from fermi_mcts._errors import InputError
from fermi_mcts._text import one_line
from fermi_mcts._version import __version__

MOST_PASSAGE_CELLS = 3_000_000
"""Of one table, whose rows are passages too for the methods that read only those."""

# The journal only undoes a file that fails halfway. What is deleted is overwritten.
_SETTINGS = """
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
PRAGMA secure_delete = ON;
"""
# `terms` has already cut the text into words, which the ascii tokenizer leaves as they are.
_SCHEMA = f"""
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE files (id INTEGER PRIMARY KEY, state TEXT, is_read INTEGER);
CREATE TABLE passages (document TEXT, text TEXT, title TEXT, heading TEXT, file INTEGER);
CREATE TABLE frequencies (term TEXT PRIMARY KEY, passages INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE postings USING fts5(title, text, content='', tokenize='ascii');
CREATE TABLE notices (text TEXT, file INTEGER);
CREATE TABLE origin (fingerprint TEXT);
INSERT INTO postings (postings, rank) VALUES ('hashsize', 33554432);
{storage.SCHEMA}
"""
_FINISH = """
INSERT INTO postings (postings) VALUES ('optimize');
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, postings, row);
DELETE FROM frequencies;
INSERT INTO frequencies SELECT term, doc FROM vocabulary;
"""


@dataclass
class Built:
    passages: int = 0
    files: int = 0
    notices: list[str] = field(default_factory=list)
    """What was left unread, and why."""


@dataclass
class IndexWriter:
    database: sqlite3.Connection
    on_read: Callable[[int], None]
    with_rows: bool

    def start(self, *, is_new: bool) -> None:
        self.database.executescript(_SETTINGS + _SCHEMA if is_new else _SETTINGS)

    def keep_only(self, sources: Sequence[SourceFile]) -> set[SourceFile]:
        """Drop each file but these, as they are now. Returns those that it still holds."""
        states = {_state(source): source for source in sources}
        held = dict(self.database.execute("SELECT id, state FROM files"))
        for file in [file for file, state in held.items() if state not in states]:
            own = "SELECT rowid, document, text, title, heading FROM passages WHERE file = ?"
            for number, *passage in self.database.execute(own, (file,)):
                self._post("delete", number, Passage(*passage))
            for table, key in (("passages", "file"), ("notices", "file"), ("files", "id")):
                self.database.execute(f"DELETE FROM {table} WHERE {key} = ?", (file,))
            storage.drop_parts(self.database, file)
        self.database.commit()
        return {states[state] for state in held.values() if state in states}

    def add(self, source: SourceFile) -> str:
        """All of a file, or none of it. Returns why, if none."""
        entry = self.database.execute("INSERT INTO files VALUES (NULL, ?, 0)", (_state(source),))
        file, read = entry.lastrowid or 0, 0
        self.database.commit()

        def advance(size: int) -> None:
            nonlocal read
            read += size
            self.on_read(size)

        notices: list[str] = []
        is_read = False
        try:
            with self.database:
                self.database.execute("BEGIN")
                is_read = self._read(file, read_source(source, advance), notices)
                if not (is_read or notices):
                    raise InputError(f"{source.path} holds no text or rows of data.")
        except InputError as error:
            notices = [f"Skipped: {error}"]
        self.database.execute("UPDATE files SET is_read = ? WHERE id = ?", (is_read, file))
        self._notify(notices, file)
        self.on_read(source.size - read)
        return "" if is_read else notices[0].removeprefix("Skipped: ")

    def finish(self, skipped: Sequence[str], fingerprint: str = "") -> Built:
        self.database.execute("DELETE FROM notices WHERE file IS NULL")
        self._notify([*join_parts(self.database), *skipped], None)
        self.database.execute("DELETE FROM origin")
        self.database.execute("INSERT INTO origin VALUES (?)", (fingerprint,))
        self.database.executescript(_FINISH)
        counts = "SELECT (SELECT count(*) FROM passages), count(*) FROM files WHERE is_read"
        passages, files = self.database.execute(counts).fetchone()
        notices = [text for (text,) in self.database.execute("SELECT text FROM notices")]
        if not files:
            raise InputError(f"There is nothing to index. {' '.join(notices[:5])}")
        return Built(passages, files, notices)

    def _read(self, file: int, found: Iterator[Passage | Grid | str], notices: list[str]) -> bool:
        """Whether the file holds anything."""
        is_read = False
        for each in found:
            if isinstance(each, Passage):
                self._add_passage(file, each, range(FIRST_ROW))
                is_read = True
            elif isinstance(each, str):
                notices.append(each)
            else:
                is_read |= self._add_grid(file, each, notices)
        return is_read

    def _add_grid(self, file: int, grid: Grid, notices: list[str]) -> bool:
        is_read = False
        for part in read_grid(grid):
            if isinstance(part, str):
                notices.append(part)
            else:
                storage.add_part(self.database, file, part)
                is_read = True
        if is_read and self.with_rows:
            most = MOST_PASSAGE_CELLS // grid.width
            for passage in islice(row_passages(grid), most):
                self._add_passage(file, passage, range(FIRST_ROW, 2**62))
            if len(grid.lines) > most:
                notices.append(grid.origin.notice(f"mcr and spring see only {most:,} of its rows."))
        return is_read

    def _add_passage(self, file: int, passage: Passage, numbers: range) -> None:
        last = "SELECT max(rowid) FROM passages WHERE rowid < ?"
        number = max(self.database.execute(last, (numbers.stop,)).fetchone()[0] or 0, numbers.start)
        self.database.execute(
            "INSERT INTO passages (rowid, document, text, title, heading, file) "
            "VALUES (?,?,?,?,?,?)",
            (number + 1, passage.document, passage.text, passage.title, passage.heading, file),
        )
        self._post(None, number + 1, passage)

    def _post(self, command: str | None, number: int, passage: Passage) -> None:
        searched = (passage.title or passage.heading, passage.text)
        self.database.execute(
            "INSERT INTO postings (postings, rowid, title, text) VALUES (?,?,?,?)",
            (command, number, *(" ".join(terms(part)) for part in searched)),
        )

    def _notify(self, notices: Sequence[str], file: int | None) -> None:
        entries = [(one_line(notice), file) for notice in notices]
        self.database.executemany("INSERT INTO notices VALUES (?, ?)", entries)


def _state(source: SourceFile) -> str:
    """What tells that a file must be read again, as it must by another release."""
    return f"{__version__} {source.state}"
