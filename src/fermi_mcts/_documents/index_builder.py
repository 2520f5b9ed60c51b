"""Writing an index. Passages stream to disk, and the finished file takes the old one's place."""

import sqlite3
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path

from filelock import FileLock, Timeout

from fermi_mcts._documents.columns import read_table
from fermi_mcts._documents.index import APPLICATION, FILE_NAME, FIRST_ROW, FORMAT
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.readers import read_source, row_passages
from fermi_mcts._documents.sources import Source
from fermi_mcts._documents.tables import Table
from fermi_mcts._documents.terms import terms
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import replacing
from fermi_mcts._text import one_line

_LOCK = ".fermi-index.lock"

# The journal only undoes a file that fails halfway. `terms` has already cut the text into
# words, which the ascii tokenizer leaves as they are.
_START = f"""
PRAGMA journal_mode = MEMORY;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE passages (document TEXT, text TEXT, title TEXT, heading TEXT);
CREATE TABLE frequencies (term TEXT PRIMARY KEY, passages INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE postings USING fts5(title, text, content='', tokenize='ascii');
CREATE TABLE tables (record TEXT);
CREATE VIRTUAL TABLE catalogue USING fts5(words, content='', tokenize='ascii');
CREATE TABLE notices (text TEXT);
CREATE TABLE origin (fingerprint TEXT);
INSERT INTO postings (postings, rank) VALUES ('hashsize', 33554432);
"""
_FINISH = """
INSERT INTO postings (postings) VALUES ('optimize');
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, postings, row);
INSERT INTO frequencies SELECT term, doc FROM vocabulary;
"""


@dataclass
class Built:
    passages: int = 0
    rows: int = 0
    files: int = 0
    notices: list[str] = field(default_factory=list)
    """What was left unread, and why."""


def build_index(
    sources: Sequence[Source],
    folder: Path,
    on_read: Callable[[int], None] = lambda _: None,
    *,
    skipped: Sequence[str] = (),
    fingerprint: str = "",
) -> Built:
    """Index the sources, skipping any that cannot be read. `on_read` gets counts of bytes."""
    built = Built()
    with _claimed(folder), replacing(folder / FILE_NAME) as scratch:
        try:
            with closing(sqlite3.connect(scratch)) as database:
                database.executescript(_START)
                for source in sources:
                    _add(database, source, built, on_read)
                built.notices += skipped
                notices = [(one_line(notice),) for notice in built.notices]
                database.executemany("INSERT INTO notices VALUES (?)", notices)
                database.execute("INSERT INTO origin VALUES (?)", (fingerprint,))
                database.executescript(_FINISH)
        except sqlite3.Error as error:
            raise FermiError(f"Could not write the index in {folder}: {error}.") from error
        if not built.files:
            raise InputError(f"There is nothing to index. {' '.join(built.notices[:5])}")
    return built


def _add(
    database: sqlite3.Connection, source: Source, built: Built, on_read: Callable[[int], None]
) -> None:
    """All of a file, or none of it."""
    passages, rows, notices, read = built.passages, built.rows, [], 0

    def advance(size: int) -> None:
        nonlocal read
        read += size
        on_read(size)

    try:
        with database:
            for part in read_source(source, advance):
                if isinstance(part, Passage):
                    passages += 1
                    _add_passage(database, passages, part)
                elif isinstance(part, str):
                    notices.append(part)
                else:
                    if table := read_table(part):
                        _add_table(database, table)
                        for passage in row_passages(part):
                            rows += 1
                            _add_passage(database, FIRST_ROW + rows, passage)
                    notices += part.notices
        if (passages, rows) != (built.passages, built.rows):
            built.passages, built.rows, built.files = passages, rows, built.files + 1
        elif not notices:
            raise InputError(f"{source.path} holds no text or rows of data.")
        built.notices += notices
    except InputError as error:
        built.notices.append(f"Skipped: {error}")
    on_read(source.size - read)


def _add_passage(database: sqlite3.Connection, number: int, passage: Passage) -> None:
    database.execute(
        "INSERT INTO passages (rowid, document, text, title, heading) VALUES (?,?,?,?,?)",
        (number, passage.document, passage.text, passage.title, passage.heading),
    )
    searched = (passage.title or passage.heading, passage.text)
    database.execute(
        "INSERT INTO postings (rowid, title, text) VALUES (?,?,?)",
        (number, *(" ".join(terms(part)) for part in searched)),
    )


def _add_table(database: sqlite3.Connection, table: Table) -> None:
    added = database.execute("INSERT INTO tables VALUES (?)", (table.model_dump_json(),))
    labels = {label for column in table.labels.values() for label in column}
    words = set(terms(" ".join([table.heading, *table.labels, *table.measures, *labels])))
    entry = (added.lastrowid, " ".join(sorted(words)))
    database.execute("INSERT INTO catalogue (rowid, words) VALUES (?,?)", entry)


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """The sole use of a folder that is new, empty or an index."""
    is_new = not folder.exists()
    if not is_new and not _is_ours(folder):
        raise InputError(f"{folder} exists and is not an index. Name a new folder with --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            yield
    except Timeout:
        raise FermiError(f"Another `fermi index` is writing to {folder}.") from None
    except OSError as error:
        raise FermiError(f"Could not write to {folder}: {error.strerror}.") from error
    finally:
        if is_new and not any(folder.glob("*.sqlite")):
            with suppress(OSError):
                (folder / _LOCK).unlink(missing_ok=True)
                folder.rmdir()


def _is_ours(folder: Path) -> bool:
    if not folder.is_dir():
        return False
    others = (path for path in folder.iterdir() if not path.name.startswith(".fermi-index."))
    return (folder / FILE_NAME).is_file() or not any(others)
