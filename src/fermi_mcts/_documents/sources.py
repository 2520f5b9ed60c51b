"""Finding the files to index, and reading their lines."""

import gzip
import hashlib
import io
import os
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from fermi_mcts._errors import InputError
from fermi_mcts._tables import decode
from fermi_mcts._workbooks import WORKBOOKS

WHOLE_FILE = 50_000_000
"""A file of up to this many bytes is read at once, so that its encoding can be told."""
LARGEST_TABLE = 400_000_000
"""The bytes of a CSV file, which is always read at once."""
LONGEST_LINE = 10_000_000
INDEX_FILE = "fermi-index.sqlite"
_LEADS_OUT = "it is a link that leads out of the folder. Name it too, to have it read."

FileKind = Literal["prose", "table", "records", "workbook", "pdf", "docx", "html"]
KINDS: dict[str, FileKind] = {
    ".txt": "prose",
    ".md": "prose",
    ".markdown": "prose",
    ".csv": "table",
    ".tsv": "table",
    ".jsonl": "records",
    ".ndjson": "records",
    **dict.fromkeys(WORKBOOKS, "workbook"),
    ".pdf": "pdf",
    ".docx": "docx",
    ".html": "html",
    ".htm": "html",
}
READABLE = "spreadsheet, CSV, PDF, Word, HTML, Markdown, text or JSON Lines"


@dataclass(frozen=True)
class SourceFile:
    path: Path
    name: str
    """What citations call it: its path from the folder that was named."""
    kind: FileKind
    size: int

    @property
    def state(self) -> str:
        """Differs once the file has been written to, replaced or renamed."""
        found = self.path.stat()
        state = (str(self.path), self.name, found.st_size, found.st_ctime_ns, found.st_mtime_ns)
        return hashlib.sha256(ascii(state).encode()).hexdigest()

    def content(self) -> bytes:
        limit = LARGEST_TABLE if self.kind == "table" else WHOLE_FILE
        with self._opened() as (_, file):
            if self.size > limit or len(content := file.read(limit + 1)) > limit:
                raise InputError(f"{self.path} is over {limit:,} bytes. Split it.")
        return content

    def lines(self, on_read: Callable[[int], None]) -> Iterator[str]:
        """`on_read` is told of each further number of the file's bytes that is dealt with."""
        with self._opened() as (file, content):
            if len(start := content.read(WHOLE_FILE + 1)) <= WHOLE_FILE:
                yield from self._whole(start, on_read)
                return
            content.seek(0)
            done = 0
            for line in self._streamed(content):
                yield line
                on_read(file.tell() - done)
                done = file.tell()

    @contextmanager
    def _opened(self) -> Iterator[tuple[io.BufferedIOBase, io.BufferedIOBase]]:
        """The file, and its content, which differs if it is gzipped."""
        try:
            with self.path.open("rb") as file:
                is_gzipped = file.peek(2).startswith(b"\x1f\x8b")
                yield file, gzip.GzipFile(fileobj=file) if is_gzipped else file
        except (gzip.BadGzipFile, EOFError, zlib.error) as error:
            raise InputError(f"{self.path} is a damaged gzip file: {error}.") from error
        except OSError as error:
            raise InputError(f"Could not read {self.path}: {error.strerror}.") from error

    def _whole(self, content: bytes, on_read: Callable[[int], None]) -> Iterator[str]:
        lines = decode(content, str(self.path)).split("\n")
        each, rest = divmod(self.size, len(lines))
        for line in lines:
            yield line
            on_read(each)
        on_read(rest)

    def _streamed(self, content: io.BufferedIOBase) -> Iterator[str]:
        large = f"over {WHOLE_FILE // 10**6} MB"
        for number, line in enumerate(iter(lambda: content.readline(LONGEST_LINE + 2), b""), 1):
            place = f"{self.path}, line {number}"
            if len(line := line.rstrip(b"\r\n")) > LONGEST_LINE:
                raise InputError(f"{place}: longer than {LONGEST_LINE:,} bytes.")
            try:
                if b"\0" in line:  # Binary data, or UTF-16 without its mark, can pass for UTF-8.
                    raise UnicodeError
                yield line.decode("utf-8-sig")
            except UnicodeError:
                raise InputError(f"{place}: not UTF-8, which a file {large} must be.") from None


def find_sources(paths: Sequence[Path]) -> tuple[list[SourceFile], list[str]]:
    """The files to read, each once, and a notice for each that is passed over."""
    sources: dict[Path, SourceFile] = {}
    skipped: list[str] = []
    named = [Path(os.path.realpath(path)) for path in paths]
    for path in paths:
        if not path.exists():
            raise InputError(f"There is no file or folder {path}.")
        is_folder = path.is_dir()
        found = {}
        for file in _files_in(path, named, skipped) if is_folder else [path]:
            kind = KINDS.get(Path(file.name.lower().removesuffix(".gz")).suffix)
            if kind and file.is_file():
                name = file.relative_to(path).as_posix() if is_folder else file.name
                found[file.resolve()] = SourceFile(file, name, kind, file.stat().st_size)
            elif file.name != INDEX_FILE:
                skipped.append(f"Skipped {file}: it is not a {READABLE} file.")
        if not found:
            lack = f"{path} {'holds no' if is_folder else 'is not a'} {READABLE} file."
            raise InputError(
                " ".join([lack, *(each for each in skipped if _LEADS_OUT in each)][:3])
            )
        sources |= found
    return list(sources.values()), skipped


def _files_in(folder: Path, named: Sequence[Path], skipped: list[str]) -> Iterator[Path]:
    """In a fixed order, without hidden files, office programs' locks, and links out of `named`."""

    def note(error: OSError) -> None:
        skipped.append(f"Skipped {error.filename}: {error.strerror}.")

    def is_wanted(path: Path) -> bool:
        if path.name.startswith((".", "~$")):
            return False
        if not (is_inside := any(map(Path(os.path.realpath(path)).is_relative_to, named))):
            skipped.append(f"Skipped {path}: {_LEADS_OUT}")
        return is_inside

    for parent, folders, files in os.walk(folder, onerror=note):
        folders[:] = [name for name in sorted(folders) if is_wanted(Path(parent, name))]
        yield from filter(is_wanted, (Path(parent, name) for name in sorted(files)))
