"""Text files and CSV tables, however Excel, Windows or an editor saved them."""

import codecs
import csv
import io
import re
from collections import Counter
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import islice

from fermi_mcts._errors import InputError

DELIMITERS = ",;\t|"

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32"),  # It begins with UTF-16's mark, so it comes first.
    (codecs.BOM_UTF32_BE, "utf-32"),
    (codecs.BOM_UTF16_LE, "utf-16"),
    (codecs.BOM_UTF16_BE, "utf-16"),
    (codecs.BOM_UTF8, "utf-8"),
)
_BINARY_STARTS = (b"PK\x03\x04", b"\xd0\xcf\x11\xe0", b"%PDF-", b"\x1f\x8b", b"\x89PNG")
_CONTROLS = re.compile(r"[\x00-\x08\x0e-\x19]")
# Western accents can pass for a kanji or two in Shift-JIS, but not for kana or a longer run.
_JAPANESE = re.compile(r"[\u3041-\u30ff]|[\u4e00-\u9fff]{3}")
_NOT_WESTERN = re.compile(rb"[\xc0-\xff]{4}|[\xc2\xc3][\x80-\xbf]|[\xe2-\xe9][\x80-\xbf]{2}")
_DECLARED_DELIMITER = re.compile(r'"?sep=(.)"?\n', re.IGNORECASE)


@dataclass(frozen=True)
class Row:
    line: int
    """Where the row starts in the file, counted from 1."""
    cells: list[str]


def decode(content: bytes, name: str) -> str:
    """The text of a UTF-8, UTF-16, Shift-JIS or Windows-1252 file, with plain line ends."""
    text = None if content.startswith(_BINARY_STARTS) else _decoded(content, name)
    if text is None or "\0" in text or len(_CONTROLS.findall(text)) > 1 + len(text) // 100:
        raise InputError(f"{name} is not a text file. Save it as text or CSV.")
    text = text.replace("\ufeff", "").removesuffix("\x1a")
    return re.sub(r"\r+\n?", lambda end: "\n" if "\n" in end[0] else "\n" * len(end[0]), text)


def _decoded(content: bytes, name: str) -> str | None:
    stated = next((codec for mark, codec in _MARKS if content.startswith(mark)), None)
    if not stated and b"\0" in content:
        even, odd = content[::2].count(0), content[1::2].count(0)
        if min(even, odd) * 4 > max(even, odd):
            return None
        with suppress(UnicodeDecodeError):
            text = content.decode("utf-16-le" if odd > even else "utf-16-be")
            # ASCII with a stray zero byte decodes too, but to nothing like lines of words.
            return text if re.search(r"[ ,\r\n]|^[ -~]+$", text) else None
        return None
    try:
        return content.decode(stated or "utf-8")
    except UnicodeDecodeError as error:
        line = content.count(b"\n", 0, error.start) + 1
    if not stated:
        with suppress(UnicodeDecodeError):
            if _JAPANESE.search(text := content.decode("cp932")):
                return text
        with suppress(UnicodeDecodeError):
            if not _NOT_WESTERN.search(content):
                return content.decode("cp1252")
    raise InputError(f"{name}, line {line}: damaged text or an unknown encoding. Save as UTF-8.")


def find_delimiter(text: str) -> str:
    """The one that the file declares, or else the one that splits most rows equally."""
    if declared := _DECLARED_DELIMITER.match(text):
        return declared[1]

    def evenness(delimiter: str) -> int:
        widths: Counter[int] = Counter()
        with suppress(InputError):
            widths.update(len(row.cells) for row in islice(read_rows(text, "", delimiter), 200))
        return max((rows for width, rows in widths.items() if width > 1), default=0)

    # Commas also stand in prose and decimals, so in a tie the rarer sign wins.
    best = max("\t;|,", key=evenness)
    return best if evenness(best) else ","


def read_rows(text: str, name: str, delimiter: str | None = None) -> Iterator[Row]:
    """The rows of a decoded CSV file that are not blank, with their cells trimmed."""
    delimiter = delimiter or find_delimiter(text)
    lines = _Lines(text)
    reader = csv.reader(lines, delimiter=delimiter, skipinitialspace=True)
    if _DECLARED_DELIMITER.match(text):
        next(reader)
    start = reader.line_num + 1
    try:
        for cells in reader:
            if lines.exhausted:
                raise InputError(f"{name}, line {start}: a quotation mark is never closed.")
            if any(trimmed := [cell.strip() for cell in cells]):
                yield Row(start, trimmed)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: {error}.") from None


class _Lines:
    """Shows when the CSV reader ran out of lines inside a cell, which it would not report."""

    def __init__(self, text: str) -> None:
        self._text = text
        self.exhausted = False

    def __iter__(self) -> Iterator[str]:
        yield from io.StringIO(self._text)
        self.exhausted = True
