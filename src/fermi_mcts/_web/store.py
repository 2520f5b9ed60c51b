"""The estimates that the page keeps, in one SQLite file. `docs/web.md` describes it."""

import hashlib
import os
import secrets
import sqlite3
import time
import unicodedata
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from itertools import chain
from pathlib import Path

import platformdirs
from pydantic import Field

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import check_format, write_text
from fermi_mcts._record import Record
from fermi_mcts._text import one_line
from fermi_mcts._web.draft import PageDraft

PAGE = 30
BIN_SECONDS = 30 * 24 * 3600
"""How long a deleted estimate or file can be restored."""

_MIGRATIONS = (
    (
        """CREATE TABLE estimates (
            owner TEXT NOT NULL, id TEXT NOT NULL, changed REAL NOT NULL, title TEXT NOT NULL,
            words TEXT NOT NULL, figure TEXT NOT NULL, writer TEXT NOT NULL,
            serial INTEGER NOT NULL, draft TEXT NOT NULL, PRIMARY KEY (owner, id)
        )""",
        "CREATE INDEX newest ON estimates (owner, changed)",
    ),
    (
        "ALTER TABLE estimates ADD deleted REAL",
        "ALTER TABLE estimates ADD history TEXT NOT NULL DEFAULT ''",
        "CREATE INDEX bin ON estimates (deleted) WHERE deleted IS NOT NULL",
        "UPDATE estimates SET words = searchable(words)",
    ),
)
"""The statements that lead to each format from the one before."""
FORMAT = len(_MIGRATIONS)


class Stamp(Record):
    """Which tab wrote a version, and its count of those that it has written."""

    writer: str = Field(max_length=40)
    serial: int = Field(ge=0, lt=2**53)


class Version(Record):
    id: str = Field(pattern=r"^[0-9a-f]{12}$")
    stamp: Stamp
    base: Stamp | None = None
    """The version that it was made from."""
    figure: str = Field(default="", max_length=1000)
    """Its answer, for the list."""
    draft: PageDraft
    history: str = ""
    """Its steps of undo and redo, which `static/history.js` writes and reads."""
    is_deleted: bool = False


class ListEntry(Record):
    id: str
    title: str
    figure: str
    changed: float


def data_folder() -> Path:
    return Path(os.environ.get("FERMI_DATA") or platformdirs.user_data_dir("fermi-mcts"))


def page_key() -> str:
    """The page's secret. It is kept, so that open tabs and bookmarks outlast a restart."""
    with suppress(OSError, ValueError):
        if key := (data_folder() / "key").read_text("ascii").strip():
            return key
    write_private("key", key := secrets.token_hex(24))
    return key


def write_private(name: str, text: str) -> Path:
    write_text(path := _private_file(data_folder() / name), text)
    return path


def _private_file(path: Path) -> Path:
    try:
        path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        os.close(os.open(path, os.O_CREAT, 0o600))
    except OSError as error:
        raise FermiError(f"Could not keep estimates in {path.parent}: {error.strerror}.") from error
    return path


def _searchable(text: str) -> str:
    """The same in any case or width, and with or without accents."""
    letters = unicodedata.normalize("NFKD", text).casefold()
    return "".join(each for each in letters if not unicodedata.combining(each))


class Store:
    def __init__(self, path: Path) -> None:
        """Refuses a file that is damaged or newer, and leaves it as it is."""
        self.path = _private_file(path)
        with self._opened() as database:
            if self._format(database) < FORMAT:
                database.create_function("searchable", 1, _searchable)
                database.execute("BEGIN IMMEDIATE")  # Another request may have come first.
                for statement in chain(*_MIGRATIONS[self._format(database) :]):
                    database.execute(statement)
                database.execute(f"PRAGMA user_version = {FORMAT}")
            database.execute("DELETE FROM estimates WHERE deleted < ?", [time.time() - BIN_SECONDS])

    def save(self, owner: str, version: Version) -> str:
        """Store a version, and return its id: a new one if another tab has saved meanwhile.

        A version that comes twice, or after a later one, changes nothing. Any other takes its
        estimate out of the bin.
        """
        key, stamp, draft = version.id, version.stamp, version.draft
        with self._opened() as database:
            database.execute("BEGIN IMMEDIATE")
            while held := database.execute(
                "SELECT writer, serial FROM estimates WHERE owner = ? AND id = ?", (owner, key)
            ).fetchone():
                kept = Stamp(writer=held[0], serial=held[1])
                if kept.writer == stamp.writer and kept.serial >= stamp.serial:
                    return key
                if kept.writer == stamp.writer or kept == version.base:
                    break
                key = hashlib.sha256(f"{key} {stamp.writer}".encode()).hexdigest()[:12]
            title = one_line(draft.title or draft.asked or draft.question)
            words = _searchable(f"{draft.title} {draft.asked} {draft.question}")
            about = (time.time(), title, words, version.figure, stamp.writer, stamp.serial)
            database.execute(
                "REPLACE INTO estimates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?, NULL, ?)",
                (owner, key, *about, draft.model_dump_json(), version.history),
            )
        return key

    def open(self, owner: str, key: str) -> Version:
        with self._opened() as database:
            found = database.execute(
                "SELECT writer, serial, figure, draft, history, deleted FROM estimates"
                " WHERE owner = ? AND id = ?",
                (owner, key),
            ).fetchone()
        if found is None:
            raise InputError("This estimate is not here. It may have been deleted.")
        writer, serial, figure, text, history, deleted = found
        return Version(
            id=key,
            stamp=Stamp(writer=writer, serial=serial),
            figure=figure,
            draft=PageDraft.from_json(text.encode(), "This estimate"),
            history=history,
            is_deleted=deleted is not None,
        )

    def listed(self, owner: str, search: str = "", most: int = PAGE) -> list[ListEntry]:
        """The latest to be changed, among those whose title or question holds each word."""
        words = _searchable(search).split()
        return self._entries(
            "SELECT id, title, figure, changed FROM estimates WHERE owner = ?"
            + " AND instr(words, ?)" * len(words)
            + " AND deleted IS NULL ORDER BY changed DESC LIMIT ?",
            (owner, *words, most),
        )

    def in_bin(self, owner: str) -> list[ListEntry]:
        return self._entries(
            "SELECT id, title, figure, deleted FROM estimates INDEXED BY bin"
            " WHERE owner = ? AND deleted IS NOT NULL ORDER BY deleted DESC",
            (owner,),
        )

    def delete(self, owner: str, key: str) -> None:
        self._set_deleted(owner, key, time.time())

    def restore(self, owner: str, key: str) -> None:
        self._set_deleted(owner, key, None)

    def empty_bin(self, owner: str) -> None:
        with self._opened() as database:
            database.execute("DELETE FROM estimates WHERE owner = ? AND deleted NOT NULL", [owner])

    def _set_deleted(self, owner: str, key: str, when: float | None) -> None:
        with self._opened() as database:
            database.execute(
                "UPDATE estimates SET deleted = ? WHERE owner = ? AND id = ?", (when, owner, key)
            )

    def _entries(self, query: str, values: tuple[object, ...]) -> list[ListEntry]:
        with self._opened() as database:
            found = database.execute(query, values).fetchall()
        return [ListEntry(**dict(zip(ListEntry.model_fields, row, strict=True))) for row in found]

    def _format(self, database: sqlite3.Connection) -> int:
        """The file's format, or 0 while it is empty."""
        if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
            return 0
        stated: int = database.execute("PRAGMA user_version").fetchone()[0]
        check_format(stated, FORMAT, str(self.path))
        return stated

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=20)) as database, database:
                database.execute("PRAGMA secure_delete = ON")
                yield database
        except sqlite3.OperationalError as error:
            raise FermiError(f"Could not keep estimates in {self.path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise FermiError(f"{self.path} is damaged: {error}.") from error
