"""Writing an index. Its files stream to disk, and the finished one takes the old one's place."""

import shutil
import sqlite3
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import TYPE_CHECKING

from filelock import FileLock, Timeout

from fermi_mcts._documents.database import Database, reading
from fermi_mcts._documents.index import FILE_NAME, FORMAT, open_index
from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.sources import SourceFile, find_sources
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import replacing

if TYPE_CHECKING:
    from fermi_mcts._documents.index_writer import Built, IndexWriter

_LOCK = ".fermi-index.lock"


def build_index(
    sources: Sequence[SourceFile],
    folder: Path,
    on_read: Callable[[int], None] = lambda _: None,
    *,
    skipped: Sequence[str] = (),
) -> "Built":
    """Index the sources, skipping any that cannot be read. `on_read` gets counts of bytes."""
    with _writing(folder, on_read, with_rows=True) as writer:
        for source in sources:
            writer.add(source)
        return writer.finish(skipped)


def update_index(
    sources: Sequence[SourceFile],
    folder: Path,
    on_read: Callable[[int], None] = lambda _: None,
    *,
    skipped: Sequence[str] = (),
    fingerprint: str = "",
    needed: Path | None = None,
) -> None:
    """Read only the files that the index lacks as they are now. Its tables' rows are no passages.

    If the `needed` file cannot be read, that is an error, and the index stays as it was.
    """
    with _writing(folder, on_read, with_rows=False) as writer:
        held = writer.keep_only(sources)
        for source in sources:
            if source in held:
                on_read(source.size)
            elif (refusal := writer.add(source)) and source.path == needed:
                raise InputError(refusal)
        writer.finish(skipped, fingerprint)


def database_of(files: Mapping[str, bytes]) -> Database:
    """The tables in files that are given by name and content, such as {"fleet.csv": b"..."}."""
    from fermi_mcts._documents.parts import read_grid
    from fermi_mcts._documents.readers import read_source
    from fermi_mcts._documents.views import in_memory

    with TemporaryDirectory() as folder:
        for name, content in files.items():
            Path(folder, Path(name).name).write_bytes(content)
        sources, _ = find_sources([Path(folder)])
        found = (x for source in sources for x in read_source(source, lambda _: None))
        parts = (
            x for grid in found if not isinstance(grid, Passage | str) for x in read_grid(grid)
        )
        return in_memory(part for part in parts if not isinstance(part, str))


@contextmanager
def _writing(
    folder: Path, on_read: Callable[[int], None], *, with_rows: bool
) -> Iterator["IndexWriter"]:
    """A writer for a new index: empty if rows are to be passages, and else a copy of the last."""
    from fermi_mcts._documents.index_writer import IndexWriter  # It imports NumPy and the readers.

    with _claimed(folder), replacing(folder / FILE_NAME) as scratch:
        if is_copy := not with_rows and _can_grow(folder):
            shutil.copyfile(folder / FILE_NAME, scratch)
        try:
            with closing(sqlite3.connect(scratch)) as database:
                writer = IndexWriter(database, on_read, with_rows)
                writer.start(is_new=not is_copy)
                yield writer
        except sqlite3.Error as error:
            raise FermiError(f"Could not write the index in {folder}: {error}.") from error


def _can_grow(folder: Path) -> bool:
    with suppress(FermiError), reading(folder / FILE_NAME) as database:
        is_sound = database.execute("PRAGMA quick_check").fetchall() == [("ok",)]
        return is_sound and open_index(folder).format == FORMAT
    return False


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
