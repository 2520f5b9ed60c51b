"""Writing an index. Passages stream to disk, and the finished file takes the old one's place."""

import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path

from filelock import FileLock, Timeout

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import replacing
from fermi_mcts._knowledge.documents.index import APPLICATION, FILE_NAME, FORMAT
from fermi_mcts._knowledge.documents.passages import Passage
from fermi_mcts._knowledge.documents.readers import read_passages
from fermi_mcts._knowledge.documents.sources import Source
from fermi_mcts._knowledge.documents.terms import terms

_LOCK = ".fermi-index.lock"
_UNFINISHED = ".fermi-index.*.sqlite"

# No journal: a file that is not finished is thrown away. `terms` has already cut the text into
# words, which the ascii tokenizer leaves as they are.
_START = f"""
PRAGMA journal_mode = OFF;
PRAGMA synchronous = OFF;
PRAGMA cache_size = -65536;
PRAGMA application_id = {APPLICATION};
PRAGMA user_version = {FORMAT};
CREATE TABLE passages (document TEXT, text TEXT, title TEXT, heading TEXT);
CREATE TABLE frequencies (term TEXT PRIMARY KEY, passages INTEGER) WITHOUT ROWID;
CREATE VIRTUAL TABLE postings USING fts5(title, text, content='', tokenize='ascii');
INSERT INTO postings (postings, rank) VALUES ('hashsize', 33554432);
"""
_FINISH = """
INSERT INTO postings (postings) VALUES ('optimize');
CREATE VIRTUAL TABLE temp.vocabulary USING fts5vocab(main, postings, row);
INSERT INTO frequencies SELECT term, doc FROM vocabulary;
"""


def build_index(
    sources: Sequence[Source], folder: Path, on_read: Callable[[int], None] = lambda _: None
) -> int:
    """Index the sources, and return the number of passages. `on_read` gets counts of bytes."""
    passages = (passage for source in sources for passage in read_passages(source, on_read))
    with _claimed(folder), replacing(folder / FILE_NAME) as scratch:
        try:
            count = _write(passages, scratch)
        except sqlite3.Error as error:
            raise FermiError(f"Could not write the index in {folder}: {error}.") from error
        if not count:
            raise InputError("There is nothing to index: the files hold no text.")
    return count


@contextmanager
def _claimed(folder: Path) -> Iterator[None]:
    """The sole use of a folder that is new, empty or an index."""
    is_new = not folder.exists()
    if not is_new and not _is_ours(folder):
        raise InputError(f"{folder} exists and is not an index. Name a new folder with --out.")
    try:
        folder.mkdir(parents=True, exist_ok=True)
        with FileLock(folder / _LOCK, timeout=0):
            for left_by_a_kill in folder.glob(_UNFINISHED):
                left_by_a_kill.unlink()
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


def _write(passages: Iterable[Passage], file: Path) -> int:
    count = 0
    with closing(sqlite3.connect(file)) as database:
        database.executescript(_START)
        for count, passage in enumerate(passages, 1):
            database.execute(
                "INSERT INTO passages (rowid, document, text, title, heading) VALUES (?,?,?,?,?)",
                (count, passage.document, passage.text, passage.title, passage.heading),
            )
            searched = (passage.title or passage.heading, passage.text)
            database.execute(
                "INSERT INTO postings (rowid, title, text) VALUES (?,?,?)",
                (count, *(" ".join(terms(part)) for part in searched)),
            )
        database.commit()
        database.executescript(_FINISH)
    return count
