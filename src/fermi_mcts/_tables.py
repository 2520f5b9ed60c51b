"""Text and CSV files, however Excel, Windows or an editor saved them."""

import csv
import io
import zipfile
from collections.abc import Iterator
from contextlib import contextmanager
from typing import NamedTuple

from fermi_mcts._errors import FermiError, InputError

DELIMITERS = ",;\t|"
LARGEST_UNZIPPED = 500_000_000
"""In bytes. An office file is a zip archive, which can be a thousand times its size."""

_SNIFFED = 8000


class RawRow(NamedTuple):
    line: int
    """Where the row starts in the file or sheet, counted from 1."""
    cells: list[str]


def decode(content: bytes, name: str) -> str:
    """The text of a file in any usual encoding, with plain line ends."""
    import chardet

    found = chardet.detect(
        content,
        encoding_era=chardet.EncodingEra.MODERN_WEB,
        exclude_encodings=["big5hkscs"],  # Western text with a few accents passes for it.
        max_bytes=len(content) + 1,
    )
    if not found["encoding"]:
        raise InputError(f"{name} is not a text file. Save it as text or CSV.")
    try:
        text = content.decode(found["encoding"])
    except UnicodeDecodeError:
        raise InputError(f"{name} is damaged, or in an unknown encoding. Save as UTF-8.") from None
    for line_end in ("\r\r\n", "\r\n", "\r"):
        text = text.replace(line_end, "\n") if "\r" in text else text
    return text.replace("\ufeff", "").replace("\0", " ").removesuffix("\x1a")


def find_delimiter(text: str) -> str:
    import clevercsv

    start = text if len(text) <= _SNIFFED else text[:_SNIFFED].rpartition("\n")[0]
    dialect = clevercsv.Detector().detect(start, delimiters=list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def read_rows(text: str, name: str, delimiter: str | None = None) -> Iterator[RawRow]:
    """The rows of a decoded CSV file that are not blank, with their cells trimmed."""
    for line, cells in csv_rows(text, name, delimiter or find_delimiter(text)):
        if any(trimmed := [cell.strip() for cell in cells]):
            yield RawRow(line, trimmed)


def csv_rows(text: str, name: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Every row as it is written, with the line that it starts on."""
    lines = io.TextIOWrapper(io.BytesIO(text.encode()), "utf-8")  # A quarter of StringIO's size.
    del text

    def until_closed() -> Iterator[str]:
        yield from lines
        lines.close()  # Shows that the reader ran out inside a cell, which it would not report.

    reader = csv.reader(until_closed(), delimiter=delimiter, skipinitialspace=True)
    start = 1
    try:
        for cells in reader:
            if lines.closed:
                raise InputError(f"{name}, line {start}: a quotation mark is never closed.")
            yield start, cells
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: {error}.") from None


def as_cell(text: str) -> str:
    """With an apostrophe before it, if a spreadsheet would run it as a formula."""
    return f"'{text}" if text.lstrip().startswith(tuple("=+-@＝＋－＠")) else text


@contextmanager
def opening(content: bytes, name: str) -> Iterator[None]:
    """Around a library that reads an office file, each of which fails in ways of its own."""
    try:
        if content.startswith(b"PK"):
            parts = zipfile.ZipFile(io.BytesIO(content)).infolist()
            if sum(part.file_size for part in parts) > LARGEST_UNZIPPED:
                raise InputError(f"{name} is over {LARGEST_UNZIPPED:,} bytes unzipped. Split it.")
        yield
    except FermiError:
        raise
    except Exception as error:
        if "EncryptedPackage".encode("utf-16-le") in content or "password" in str(error).lower():
            raise InputError(f"{name} is locked with a password.") from error
        raise InputError(f"{name} is damaged, or not what its name says.") from error
