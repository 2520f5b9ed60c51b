"""The files that one person has given the page, for the model to take figures from."""

import re
import shutil
import threading
import time
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from tempfile import TemporaryDirectory

from fermi_mcts._documents import find_sources, open_index, update_index
from fermi_mcts._documents.sources import KINDS, READABLE, WHOLE_FILE
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._files import replacing
from fermi_mcts._web.store import BIN_SECONDS, ListEntry

MOST_FILES = 30

_ONE_AT_A_TIME = threading.Lock()


@dataclass(frozen=True)
class Uploads:
    folder: Path

    @property
    def files(self) -> Path:
        return self.folder / "files"

    @property
    def index(self) -> Path:
        return self.folder / "index"

    @property
    def bin(self) -> Path:
        """Holds each removed or replaced file in a folder named after the nanosecond it went."""
        return self.folder / "bin"

    @property
    def names(self) -> list[str]:
        return sorted(path.name for path in self.files.glob("[!.]*"))

    @property
    def notices(self) -> list[str]:
        """What could not be read, and why."""
        notices = open_index(self.index).notices if self.index.exists() else []
        return [_without_folder(each, self.files) for each in notices]

    def add(self, name: str, content: bytes) -> None:
        """Any path in the name is dropped. A file that is refused changes nothing."""
        if PurePosixPath(name).suffix.lower() not in KINDS:
            raise InputError(f"{name} is not a {READABLE} file.")
        plain = re.sub(r"[^\w .,()&+-]", "_", re.split(r"[/\\]", name)[-1]).lstrip(". ")[-80:]
        if len(content) > WHOLE_FILE:
            raise InputError(f"{plain} is over {WHOLE_FILE:,} bytes.")
        self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with _ONE_AT_A_TIME, TemporaryDirectory(dir=self.folder) as scratch:
            with replacing(path := Path(scratch, plain)) as written:
                written.write_bytes(content)
            self._take(path)

    def remove(self, name: str) -> None:
        with _ONE_AT_A_TIME:
            self._discard(name)
            self._reindex()

    def in_bin(self) -> list[ListEntry]:
        """Newest first. What has been there too long is erased."""
        entries = []
        with _ONE_AT_A_TIME:
            for key, path in sorted(self._binned().items(), reverse=True):
                if (when := int(key) / 1e9) < time.time() - BIN_SECONDS:
                    shutil.rmtree(path.parent)
                else:
                    entries.append(ListEntry(id=key, title=path.name, figure="", changed=when))
        return entries

    def restore(self, key: str) -> None:
        with _ONE_AT_A_TIME:
            if path := self._binned().get(key):
                self._take(path)
                shutil.rmtree(path.parent)

    def empty_bin(self) -> None:
        with _ONE_AT_A_TIME:
            for path in self._binned().values():
                shutil.rmtree(path.parent)

    def _binned(self) -> dict[str, Path]:
        return {path.parent.name: path for path in self.bin.glob("[0-9]*/[!.]*")}

    def _take(self, path: Path) -> None:
        if len(self.names) >= MOST_FILES and path.name not in self.names:
            raise InputError(f"The page keeps at most {MOST_FILES} files. Remove one first.")
        replaced = self._discard(path.name)
        self.files.mkdir(exist_ok=True)
        new = path.replace(self.files / path.name)
        try:
            self._reindex(needed=new)
        except FermiError:
            new.replace(path)
            if replaced:
                replaced.replace(new)
                replaced.parent.rmdir()
            raise

    def _discard(self, name: str) -> Path | None:
        if name not in self.names:
            return None
        (place := self.bin / str(time.time_ns())).mkdir(parents=True)
        return (self.files / name).rename(place / name)

    def _reindex(self, needed: Path | None = None) -> None:
        try:
            sources, skipped = find_sources([self.files])
            update_index(sources, self.index, skipped=skipped, needed=needed)
        except InputError as error:
            if needed:
                raise InputError(_without_folder(str(error), self.files)) from error
            shutil.rmtree(self.index, ignore_errors=True)  # Nothing that is left can be read.


def _without_folder(text: str, folder: Path) -> str:
    return text.replace(str(folder / "_")[:-1], "")
