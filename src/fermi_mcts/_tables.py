"""Text files and tables, however Excel, Windows or an editor saved them."""

import csv
import datetime
import io
import re
import warnings
import zipfile
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from pathlib import PurePath

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._text import MONEY_SIGNS

DELIMITERS = ",;\t|"
WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
LARGEST_UNZIPPED = 500_000_000
"""In bytes. An office file is a zip archive, which can be a thousand times its size."""

# Among all that exist, a short Western file with one € in it passes for Arabic or Hebrew.
_ENCODINGS = (
    *("ascii", "utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32"),
    *("cp1252", "cp1251", "cp932", "euc-jp"),
)
_SNIFFED = 8000
_SHOWN_SIGN = re.compile(f"[%{MONEY_SIGNS}]")
_LOCALE_TAG = re.compile(r"\[\$([^-\]]*)[^\]]*\]")


class NumericCell(str):
    """A cell that a workbook stores as a number: its point is a decimal point, in any locale.

    It keeps the sign that its format shows, as in `60%` and `€1200`.
    """

    __slots__ = ()


@dataclass(frozen=True)
class RawRow:
    line: int
    """Where the row starts in the file or sheet, counted from 1."""
    cells: list[str]


@dataclass(frozen=True)
class RawTable:
    sheet: str
    """Empty for a CSV file."""
    rows: Iterator[RawRow]
    """Those that are not blank, with their cells trimmed. Read them before the next table."""
    delimiter: str | None = None
    """Of a CSV file, where it hints at the decimal mark."""


def decode(content: bytes, name: str) -> str:
    """The text of a file in any usual encoding, with plain line ends."""
    import chardet

    encoding = chardet.detect(content, include_encodings=_ENCODINGS, max_bytes=len(content) + 1)
    if not encoding["encoding"]:
        raise InputError(f"{name} is not a text file. Save it as text or CSV.")
    try:
        text = content.decode(encoding["encoding"])
    except UnicodeDecodeError:
        raise InputError(f"{name} is damaged, or in an unknown encoding. Save as UTF-8.") from None
    return re.sub(
        r"\r*\n|\r", "\n", text.replace("\ufeff", "").replace("\0", " ").removesuffix("\x1a")
    )


def find_delimiter(text: str) -> str:
    import clevercsv

    start = text if len(text) <= _SNIFFED else text[:_SNIFFED].rpartition("\n")[0]
    dialect = clevercsv.Detector().detect(start, delimiters=list(DELIMITERS))
    return (dialect and dialect.delimiter) or ","


def read_tables(content: bytes, name: str) -> Iterator[RawTable]:
    """Each visible sheet of a workbook, or a CSV file's one table. `name`'s suffix says which."""
    suffix = PurePath(name).suffix.lower()
    if suffix in WORKBOOKS:
        with opening(content, name):
            sheets = _excel_sheets if suffix in (".xlsx", ".xlsm") else _other_sheets
            for sheet, rows in sheets(content):
                yield RawTable(sheet, _filled(rows, content, name))
    else:
        text = decode(content, name)
        delimiter = find_delimiter(text)
        yield RawTable("", read_rows(text, name, delimiter), delimiter)


def read_rows(text: str, name: str, delimiter: str | None = None) -> Iterator[RawRow]:
    """The rows of a decoded CSV file that are not blank, with their cells trimmed."""
    lines = io.StringIO(text)

    def until_closed() -> Iterator[str]:
        yield from lines
        lines.close()  # Shows that the reader ran out inside a cell, which it would not report.

    reader = csv.reader(
        until_closed(), delimiter=delimiter or find_delimiter(text), skipinitialspace=True
    )
    start = 1
    try:
        for cells in reader:
            if lines.closed:
                raise InputError(f"{name}, line {start}: a quotation mark is never closed.")
            if any(trimmed := [cell.strip() for cell in cells]):
                yield RawRow(start, trimmed)
            start = reader.line_num + 1
    except csv.Error as error:
        raise InputError(f"{name}, line {start}: {error}.") from None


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


def _excel_sheets(content: bytes) -> Iterator[tuple[str, Iterable[list[str]]]]:
    """By openpyxl, which streams, and gives the formats that hold a cell's % or currency."""
    import openpyxl

    warnings.filterwarnings("ignore", module="openpyxl")  # Of styles, which we do not read.
    file = io.BytesIO(content)
    with closing(openpyxl.load_workbook(file, read_only=True, data_only=True)) as workbook:
        for sheet in workbook.worksheets:
            if sheet.sheet_state == "visible":
                sheet.reset_dimensions()  # Some programs state them wrongly.
                rows = sheet.iter_rows()
                yield sheet.title, ([_text(c.value, c.number_format) for c in row] for row in rows)


def _other_sheets(content: bytes) -> Iterator[tuple[str, Iterable[list[str]]]]:
    from python_calamine import CalamineWorkbook, SheetVisibleEnum

    workbook = CalamineWorkbook.from_filelike(io.BytesIO(content))
    for sheet in workbook.sheets_metadata:
        if sheet.visible == SheetVisibleEnum.Visible:
            rows = workbook.get_sheet_by_name(sheet.name).to_python(skip_empty_area=False)
            yield sheet.name, ([_text(value) for value in row] for row in rows)


def _filled(rows: Iterable[list[str]], content: bytes, name: str) -> Iterator[RawRow]:
    with opening(content, name):
        yield from (RawRow(line, cells) for line, cells in enumerate(rows, 1) if any(cells))


def _text(value: object, number_format: str | None = None) -> str:
    if isinstance(value, datetime.date):
        return value.isoformat().removesuffix("T00:00:00")
    if isinstance(value, bool) or not isinstance(value, int | float):
        return "" if value is None else str(value).strip()
    shown = _SHOWN_SIGN.search(_LOCALE_TAG.sub(r"\1", number_format or ""))
    if shown and shown[0] == "%":
        is_literal = '"%"' in shown.string or "\\%" in shown.string
        return NumericCell(f"{value * (1 if is_literal else 100):.15g}%")
    return NumericCell(f"{shown[0] if shown else ''}{value:.15g}")
