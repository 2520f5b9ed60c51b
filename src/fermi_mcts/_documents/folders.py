"""The index behind `--docs`, which stays in the cache for as long as its files stay as they are."""

import hashlib
import json
import os
import shutil
from collections.abc import Callable, Sequence
from contextlib import suppress
from pathlib import Path

from filelock import FileLock

from fermi_mcts._documents.index import FILE_NAME, FORMAT, FileIndex, open_index
from fermi_mcts._documents.index_builder import update_index
from fermi_mcts._documents.sources import find_sources
from fermi_mcts._errors import FermiError, InputError, SetupError
from fermi_mcts._files import (
    INDEX_NAME_LENGTH,
    INDEX_STATES,
    cache_folder,
    forget_changed_files,
    is_current_index,
    state_of,
    write_text,
)
from fermi_mcts._version import __version__

OnProgress = Callable[[int, int], None]
"""Told of the bytes read so far, and of how many there are."""


def index_of(paths: Sequence[Path], on_progress: OnProgress = lambda *_: None) -> FileIndex:
    named = _digest([path.resolve() for path in paths])
    folder = cache_folder() / "documents" / named
    try:
        sources, skipped = find_sources(paths)
        fingerprint = _digest([__version__, FORMAT, [x.state for x in sources], skipped])
        folder.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
        with FileLock(folder.with_suffix(".lock")):
            with suppress(FermiError):
                if is_current_index(folder) and open_index(folder).fingerprint == fingerprint:
                    return FileIndex(folder)
            if not is_current_index(folder):  # It may be damaged, or hold what has gone.
                shutil.rmtree(folder, ignore_errors=True)
            done, total = 0, sum(source.size for source in sources)

            def on_read(size: int) -> None:
                nonlocal done
                on_progress(done := done + size, total)

            held = {str(each.path.absolute()): state_of(each.path) for each in sources}
            update_index(sources, folder, on_read, skipped=skipped, fingerprint=fingerprint)
            held[str(folder.absolute() / FILE_NAME)] = state_of(folder / FILE_NAME)
            write_text(folder / INDEX_STATES, json.dumps(held))
    except InputError as error:
        raise SetupError(str(error)) from error
    except OSError as error:
        raise FermiError(f"Could not index {error.filename}: {error.strerror}.") from error
    finally:
        forget_changed_files()  # Last, so that other threads never find this index missing.
    return FileIndex(folder)


def _digest(value: object) -> str:
    return hashlib.sha256(os.fsencode(repr(value))).hexdigest()[:INDEX_NAME_LENGTH]
