"""The files that one person has given the page, for the model to take figures from."""

import shutil
import threading
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

from fermi_mcts._documents import open_index, store_uploads
from fermi_mcts._documents.sources import KINDS, READABLE
from fermi_mcts._errors import InputError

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
    def names(self) -> list[str]:
        return sorted(path.name for path in self.files.glob("[!.]*"))

    @property
    def notices(self) -> list[str]:
        """What could not be read, and why, without this machine's folders."""
        notices = open_index(self.index).notices if self.names else []
        return [self._without_folder(each) for each in notices]

    def add(self, name: str, content: bytes) -> None:
        if PurePosixPath(name).suffix.lower() not in KINDS:
            raise InputError(f"{name} is not a {READABLE} file.")
        with _ONE_AT_A_TIME:
            if len(before := self.names) >= MOST_FILES and name not in before:
                raise InputError(f"The page keeps at most {MOST_FILES} files. Remove one first.")
            self.folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            try:
                store_uploads({name: content}, self.folder)
            except InputError as error:
                self._keep(before)
                raise InputError(self._without_folder(str(error))) from error

    def remove(self, name: str) -> None:
        with _ONE_AT_A_TIME:
            self._keep([each for each in self.names if each != name])

    def _keep(self, names: list[str]) -> None:
        for other in set(self.names) - set(names):
            (self.files / other).unlink()
        try:
            store_uploads({}, self.folder)
        except InputError:  # Nothing that is left can be read.
            shutil.rmtree(self.folder, ignore_errors=True)

    def _without_folder(self, text: str) -> str:
        return text.replace(str(self.files / "_")[:-1], "")
