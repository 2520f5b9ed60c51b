"""Stored files: never left half written, replaced unasked, or misread by an older release."""

import errno
import hashlib
import json
import os
import re
import shutil
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import platformdirs

from fermi_mcts._errors import FermiError, FileTakenError

INDEX_NAME_LENGTH = 24
INDEX_STATES = "states.json"
"""Beside a cached index: the state of each file that it holds, and its own."""


def cache_folder() -> Path:
    """Where everything that can be rebuilt is kept."""
    return Path(os.environ.get("FERMI_CACHE") or platformdirs.user_cache_dir("fermi-mcts"))


def read_at_most(path: Path, limit: int) -> bytes:
    """A huge file that is named by mistake must not fill the memory."""
    with path.open("rb") as file:
        content = file.read(limit + 1)
    if len(content) > limit:
        raise OSError(errno.EFBIG, f"it is over {limit:,} bytes")
    return content


def check_format(stated: object, known: int, name: str) -> None:
    """Comes before any other check, since a newer file may differ in all else."""
    if not re.fullmatch(r"[1-9][0-9]{0,8}", str(stated)):
        raise FermiError(f"{name} is damaged, or another kind of file: it states no format.")
    if int(str(stated)) > known:
        raise FermiError(f"{name} has the newer format {stated}. Upgrade fermi-mcts.")


def check_output(path: Path, *, overwrite: bool, rerun: bool = False) -> None:
    """Refuse a name that cannot be written, or that a file with any content has already.

    With `rerun`, a file that is still as the last run left it may be replaced.
    """
    _check_writable(path)
    is_taken = os.path.exists(path) and path.stat().st_size
    if is_taken and not (overwrite or (rerun and _is_as_written(path))):
        raise FileTakenError(f"{path} exists. Use another name, or --overwrite to replace it.")


class Destination:
    """A file that the user has named for output.

    It is checked before the work starts, so that a refusal wastes nothing, and again as it is
    written, so that another program's change in the meantime is not lost.
    """

    def __init__(self, path: Path, *, overwrite: bool, rerun: bool = False) -> None:
        self.path, self._rerun, self._state = path, rerun, state_of(path)
        check_output(path, overwrite=overwrite, rerun=rerun)

    @property
    def is_unchanged(self) -> bool:
        """Since it was checked, or last written here."""
        return state_of(self.path) == self._state

    def write(self, content: bytes) -> None:
        with replacing(self.path) as scratch:
            if not self.is_unchanged:
                raise FermiError(f"Another program has just changed {self.path}. It is left so.")
            scratch.write_bytes(content)
            written = state_of(scratch)
        self._state = written
        if self._rerun:
            with suppress(FermiError):  # Without its checksum, the next run needs --overwrite.
                write_text(_checksum_file(self.path), hashlib.sha256(content).hexdigest())


def write_for_program(path: Path, content: bytes, *, overwrite: bool, rerun: bool = False) -> None:
    """Write to a `Destination` at once, for a caller who has a keyword and no flag."""
    try:
        Destination(path, overwrite=overwrite, rerun=rerun).write(content)
    except FileTakenError:
        raise FileTakenError(f"{path} exists. Use another name, or overwrite=True.") from None


def is_same_file(existing: Path, other: Path) -> bool:
    return other.exists() and other.samefile(existing)


def state_of(path: Path) -> tuple[int, int, int] | None:
    """Differs once the file has been written to or replaced. None if there is no file."""
    try:
        found = path.stat()
    except OSError:
        return None
    return found.st_ino, found.st_size, found.st_mtime_ns


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of `path` only once it is whole.

    The file keeps its mode and owner. Its writers take turns, so they can share one name for the
    scratch file, and each clears away what a killed one has left.
    """
    from filelock import FileLock  # It imports asyncio, and most commands write nothing.

    _check_writable(path)
    path = Path(os.path.realpath(path))
    scratch = path.with_name(f".{path.stem[:48]}.fermi-part{path.suffix}")
    lock = scratch.with_name(f"{scratch.name}.lock")
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(lock):
            try:
                _create_like(path, scratch)
                yield scratch
                with scratch.open("rb+") as written:
                    os.fsync(written.fileno())
                scratch.replace(path)
            finally:
                scratch.unlink(missing_ok=True)
                with suppress(OSError):  # On Windows, it goes as it is released.
                    lock.unlink()
    except OSError as error:
        raise FermiError(f"Could not write {path}: {error.strerror or error}.") from error


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")


def _check_writable(path: Path) -> None:
    nearest = next(each for each in (path, *path.absolute().parents) if os.path.exists(each))
    if nearest is path and not path.is_file():
        raise FermiError(f"Could not write {path}: it is not an ordinary file.")
    if nearest is not path and not nearest.is_dir():
        raise FermiError(f"Could not write {path}: {nearest} is not a folder.")
    # Renaming over a file ignores its mode, and so does `access` for the superuser.
    if not (os.access(nearest, os.W_OK) and nearest.stat().st_mode & 0o222):
        raise FermiError(f"Could not write {path}: {nearest} is read-only.")


def _is_as_written(path: Path) -> bool:
    with suppress(OSError), path.open("rb") as file:
        stored = _checksum_file(path).read_bytes()
        return stored == hashlib.file_digest(file, "sha256").hexdigest().encode()
    return False


def _checksum_file(path: Path) -> Path:
    return cache_folder() / "written" / hashlib.sha256(os.fsencode(path.resolve())).hexdigest()[:24]


def _create_like(path: Path, scratch: Path) -> None:
    """Empty, so that no content is ever open to more readers than the file that it replaces."""
    scratch.unlink(missing_ok=True)
    if not path.exists():
        scratch.touch(exist_ok=False)
        return
    old = path.stat()
    scratch.touch(0o600, exist_ok=False)
    with suppress(OSError, AttributeError):  # Windows has no `chown`.
        os.chown(scratch, old.st_uid if os.geteuid() == 0 else -1, old.st_gid)
    with suppress(PermissionError):  # Some drives have no modes.
        scratch.chmod(stat.S_IMODE(old.st_mode))


def forget_changed_files() -> None:
    """Delete each cached index that is damaged, or holds a file that has changed or gone."""
    for folder in (cache_folder() / "documents").glob("[0-9a-f]" * INDEX_NAME_LENGTH):
        if not is_current_index(folder):
            from filelock import FileLock

            # One that is being built is locked, and the time-out is an `OSError`.
            with suppress(OSError), FileLock(folder.with_suffix(".lock"), timeout=0):
                if not is_current_index(folder):
                    shutil.rmtree(folder)


def is_current_index(folder: Path) -> bool:
    with suppress(OSError, ValueError, TypeError, AttributeError):
        held = json.loads((folder / INDEX_STATES).read_bytes())
        return all(state_of(Path(name)) == tuple(state) for name, state in held.items())
    return False
