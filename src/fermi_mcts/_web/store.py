"""The estimates that the page keeps, in one SQLite file. `docs/web.md` describes it."""

import hashlib
import os
import sqlite3
import time
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path

import platformdirs
from pydantic import Field

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import check_format
from fermi_mcts._record import Record
from fermi_mcts._text import one_line
from fermi_mcts._web.draft import PageDraft

FORMAT = 1
PAGE = 30

_SCHEMA = f"""
BEGIN IMMEDIATE;
CREATE TABLE IF NOT EXISTS estimates (
    owner TEXT NOT NULL, id TEXT NOT NULL, changed REAL NOT NULL, title TEXT NOT NULL,
    words TEXT NOT NULL, figure TEXT NOT NULL, writer TEXT NOT NULL, serial INTEGER NOT NULL,
    draft TEXT NOT NULL, PRIMARY KEY (owner, id)
);
CREATE INDEX IF NOT EXISTS newest ON estimates (owner, changed);
PRAGMA user_version = {FORMAT};
COMMIT;
"""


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


class ListEntry(Record):
    id: str
    title: str
    figure: str
    changed: float


def data_folder() -> Path:
    return Path(os.environ.get("FERMI_DATA") or platformdirs.user_data_dir("fermi-mcts"))


class Store:
    def __init__(self, path: Path) -> None:
        """Refuses a file that is damaged or newer, and leaves it as it is."""
        self.path = path
        try:
            path.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            os.close(os.open(path, os.O_CREAT, 0o600))
        except OSError as error:
            raise FermiError(f"Could not keep estimates in {path}: {error.strerror}.") from error
        with self._opened() as database:
            if not database.execute("SELECT count(*) FROM sqlite_master").fetchone()[0]:
                database.executescript(_SCHEMA)
            check_format(database.execute("PRAGMA user_version").fetchone()[0], FORMAT, str(path))

    def save(self, owner: str, version: Version) -> str:
        """Returns its id: a new one if another tab has saved meanwhile, so that both are kept.

        A version that comes twice, or after a later one, changes nothing.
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
            title = one_line(draft.title or draft.question)
            words = f"{draft.title} {draft.question}".casefold()
            about = (time.time(), title, words, version.figure, stamp.writer, stamp.serial)
            database.execute(
                "REPLACE INTO estimates VALUES (?, ?, ?, ?, ?, ?, ?, ?, ?)",
                (owner, key, *about, draft.model_dump_json()),
            )
        return key

    def open(self, owner: str, key: str) -> Version:
        with self._opened() as database:
            found = database.execute(
                "SELECT writer, serial, figure, draft FROM estimates WHERE owner = ? AND id = ?",
                (owner, key),
            ).fetchone()
        if found is None:
            raise InputError("This estimate is not here. It may have been deleted.")
        writer, serial, figure, text = found
        draft = PageDraft.from_json(text.encode(), "This estimate")
        return Version(
            id=key, stamp=Stamp(writer=writer, serial=serial), figure=figure, draft=draft
        )

    def listed(self, owner: str, search: str = "", most: int = PAGE) -> list[ListEntry]:
        """The latest to be changed, among those whose title or question holds `search`."""
        with self._opened() as database:
            found = database.execute(
                "SELECT id, title, figure, changed FROM estimates"
                " WHERE owner = ? AND instr(words, ?) ORDER BY changed DESC LIMIT ?",
                (owner, search.strip().casefold(), most),
            ).fetchall()
        return [ListEntry(**dict(zip(ListEntry.model_fields, row, strict=True))) for row in found]

    def delete(self, owner: str, key: str) -> None:
        with self._opened() as database:
            database.execute("PRAGMA secure_delete = ON")
            database.execute("DELETE FROM estimates WHERE owner = ? AND id = ?", (owner, key))

    @contextmanager
    def _opened(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self.path, timeout=20)) as database, database:
                yield database
        except sqlite3.OperationalError as error:
            raise FermiError(f"Could not keep estimates in {self.path}: {error}.") from error
        except sqlite3.DatabaseError as error:
            raise FermiError(f"{self.path} is damaged: {error}.") from error
