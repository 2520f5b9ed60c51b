"""Stored files: never left half written, and never misread by an older release."""

import errno
import os
import re
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import platformdirs

from fermi_mcts._errors import FermiError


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


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """Yield a scratch path to write, which takes the place of `path` only once it is whole."""
    if os.path.exists(path) and not path.is_file():
        raise FermiError(f"Could not write {path}: it is not an ordinary file.")
    path = path.resolve() if os.path.islink(path) else path
    scratch = path.parent / f".{path.stem[:64]}.{uuid.uuid4().hex[:8]}{path.suffix}"
    try:
        path.parent.mkdir(parents=True, exist_ok=True)
        yield scratch
        with scratch.open("rb+") as written:
            os.fsync(written.fileno())
        scratch.replace(path)
    except OSError as error:
        raise FermiError(f"Could not write {path}: {error.strerror or error}.") from error
    finally:
        if os.path.exists(scratch):
            scratch.unlink()


def write_text(path: Path, text: str) -> None:
    with replacing(path) as scratch:
        scratch.write_text(text, encoding="utf-8", newline="")
