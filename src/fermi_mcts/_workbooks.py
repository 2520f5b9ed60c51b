"""Excel and OpenDocument workbooks.

Calamine reads the values. It does not tell a cell's number format, nor whether a formula's value
was ever computed, so each kind of file has a second, lighter reading for those.
"""

import datetime
import io
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from html import unescape
from typing import NamedTuple, cast
from xml.etree import ElementTree
from zipfile import ZipFile

from fermi_mcts._errors import InputError
from fermi_mcts._tables import RawRow, opening

WORKBOOKS = (".xlsx", ".xlsm", ".xls", ".ods")
MOST_CELLS = 10_000_000
"""Of a sheet, from its first cell to its last that holds anything."""

_FORMAT_PART = re.compile(
    r'"(?P<quoted>[^"]*)"|\\(?P<escaped>.)|\[\$(?P<money>[^-\]]*)[^\]]*\]|\[[^\]]*\]|[_*].'
    r"|(?P<digits>(?i:general)|[#0?][#0?.,]*(?:[Ee][-+]0+)?)|(?P<plain>.)"
)
_BUILT_IN = {"9": "0%", "10": "0.00%"}
_SIZE = re.compile(rb'dimension ref="(?:\w+:)?([A-Z]+)(\d+)"')
_FILLED = re.compile(rb' r="([A-Z]+)(\d+)"[^>]*(?<!/)><(?!/)')
_MERGED = re.compile(rb'mergeCell ref="([A-Z]+)(\d+):[A-Z]+(\d+)"')
_UNSAVED = (
    rb' r="([A-Z]+)(\d+)"[^>]*>\s*<(?:\w+:)?f\b[^>]*>(?:([^<]*)</[\w:]+>)?\s*'
    rb"(?:</|<(?:\w+:)?v ?/>|<(?:\w+:)?v>%s<)"
)


class NumberFormat(NamedTuple):
    """What a format shows besides the digits."""

    before: str = ""
    after: str = ""
    divisor: float = 1.0
    """The cell's value over the number shown: 1,000 for `#,##0,`, and 0.01 for `0%`."""


class Formatted(NamedTuple):
    value: float
    format: NumberFormat


class Unreadable(NamedTuple):
    """A cell that should hold a value and does not, such as a formula that was never computed."""

    written: str


Cell = str | float | Formatted | Unreadable | datetime.date | datetime.time | datetime.timedelta


class NumericCell(str):
    """The text of a cell that is stored as a number: its point is a decimal point in any locale."""

    __slots__ = ()


class Continued(str):
    """A merged cell's text in its later rows. A label holds for each, and an amount counts once."""

    __slots__ = ()


@dataclass(frozen=True)
class Worksheet:
    name: str
    rows: list[list[Cell]]
    """From the cell A1, with a merged cell `Continued` in each of its rows."""

    def as_text(self) -> list[RawRow]:
        """The rows that are not blank."""
        rows = (RawRow(line, list(map(text_of, row))) for line, row in enumerate(self.rows, 1))
        return [row for row in rows if any(row.cells)]


@dataclass
class _Markup:
    """What a sheet says of its cells besides their values. Rows and columns count from 0."""

    formats: list[tuple[int, int, NumberFormat]] = field(default_factory=list)
    unsaved: list[tuple[int, int, str]] = field(default_factory=list)
    merged: list[tuple[int, int, int]] = field(default_factory=list)
    """A range's first row and column, and its last row."""
    cells: int = 0


def read_workbook(content: bytes, name: str) -> Iterator[Worksheet]:
    """Each visible sheet."""
    from python_calamine import CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

    with opening(content, name):
        markups = list(_markups(content))  # First, since Calamine sets aside room for every cell.
        if any(markup.cells > MOST_CELLS for markup in markups):
            raise InputError(f"{name} has a sheet of over {MOST_CELLS:,} cells. Save it as CSV.")
        book = CalamineWorkbook.from_filelike(io.BytesIO(content))
        for sheet, markup in zip(book.sheets_metadata, markups, strict=True):
            if (sheet.visible, sheet.typ) == (SheetVisibleEnum.Visible, SheetTypeEnum.WorkSheet):
                rows = book.get_sheet_by_name(sheet.name, load_merged_cells=False).to_python(False)
                yield Worksheet(sheet.name, _marked_up(cast(list[list[Cell]], rows), markup))


def text_of(cell: Cell) -> str:
    match cell:
        case str():
            return cell.strip()
        case bool():
            return str(cell).upper()
        case float() | int():
            return NumericCell(f"{cell:.15g}")
        case Formatted(value, shown):
            return NumericCell(f"{shown.before}{value / shown.divisor:.15g}{shown.after}".strip())
        case Unreadable(written):
            return written
        case datetime.timedelta():
            return NumericCell(f"{cell.total_seconds() / 3600:.15g} h")
    return cell.isoformat().removesuffix("T00:00:00")


@lru_cache(maxsize=1024)
def read_format(code: str) -> NumberFormat | None:
    """Of a code such as `"R$" #,##0.00` or `0.0,,"m"`. None if it shows only the number."""
    sides, divisor = [""], 1.0
    for part in _FORMAT_PART.finditer(code):
        if part["plain"] == ";":  # The rest is for negative numbers, zero and text.
            break
        if digits := part["digits"]:
            divisor *= 1000 ** (len(digits) - len(digits.rstrip(",")))
            sides[1:] = [""]
        elif part.lastgroup:
            divisor /= 100 if part["plain"] == "%" else 1
            sides[-1] += part[part.lastgroup]
    shown = NumberFormat(sides[0].strip(" \xa0+-("), sides[-1].rstrip(" \xa0)"), divisor)
    return shown if sides[1:] and shown != NumberFormat() else None


def _marked_up(rows: list[list[Cell]], markup: _Markup) -> list[list[Cell]]:
    def cell_at(row: int, column: int) -> Cell:
        return rows[row][column] if row < len(rows) and column < len(rows[row]) else ""

    def put(row: int, column: int, cell: Cell) -> None:
        rows.extend([] for _ in range(row + 1 - len(rows)))
        rows[row] += [""] * (column + 1 - len(rows[row]))
        rows[row][column] = cell

    for row, column, shown in markup.formats:
        if isinstance(value := cell_at(row, column), float | int):
            rows[row][column] = Formatted(value, shown)
    for row, column, written in markup.unsaved:
        put(row, column, Unreadable(written))
    for row, column, last in markup.merged:
        if not isinstance(cell := cell_at(row, column), Unreadable):
            for below in range(row + 1, min(last + 1, len(rows))):
                put(below, column, Continued(text_of(cell)))
    return rows


def _markups(content: bytes) -> Iterator[_Markup]:
    if not content.startswith(b"PK"):
        return _xls_markups(content)
    archive = ZipFile(io.BytesIO(content))
    return (_ods_markups if "content.xml" in archive.namelist() else _xlsx_markups)(archive)


def _xlsx_markups(archive: ZipFile) -> Iterator[_Markup]:
    """Sheets are searched, not parsed: parsing one takes several times as long as Calamine does."""
    book = ElementTree.fromstring(archive.read("xl/workbook.xml"))
    links = ElementTree.fromstring(archive.read("xl/_rels/workbook.xml.rels"))
    targets = {link.get("Id"): link.attrib["Target"] for link in links}
    formats = _xlsx_formats(archive)
    # A program that computes nothing saves 0 for each formula, and asks Excel to compute them.
    is_stale = any(x.get("fullCalcOnLoad") in ("1", "true") for x in book.iterfind("{*}calcPr"))
    for sheet in book.iterfind("{*}sheets/{*}sheet"):
        target = targets[_attributes(sheet)["id"]]
        xml = archive.read(target[1:] if target.startswith("/") else f"xl/{target}")
        markup = _Markup(cells=_extent(xml))
        if formats:
            styled = rb' r="([A-Z]+)(\d+)"[^>]* s="(%s)"' % b"|".join(formats)
            found = re.findall(styled, xml)
            markup.formats = [(int(row) - 1, _column(x), formats[s]) for x, row, s in found]
        # One byte is found many times as fast as two, and plain cells have neither of these.
        cells = (xml.find(b"sheetData"), xml.rfind(b"sheetData>"))
        if xml.find(b"f", *cells) > 0 and b"f>" in xml:
            found = re.findall(_UNSAVED % (b"0?" if is_stale else b""), xml)
            markup.unsaved = [
                (int(row) - 1, _column(x), f"={unescape(formula.decode())}")
                for x, row, formula in found
            ]
        if xml.find(b"#", *cells) > 0:
            found = re.findall(rb' r="([A-Z]+)(\d+)"[^>]* t="e".*?v>(#[^<]*)', xml)
            markup.unsaved += [(int(row) - 1, _column(x), e.decode()) for x, row, e in found]
        found = _MERGED.findall(xml, max(cells[1], 0))
        markup.merged = [(int(row) - 1, _column(x), int(last) - 1) for x, row, last in found]
        del xml
        yield markup


def _xlsx_formats(archive: ZipFile) -> dict[bytes, NumberFormat]:
    """By the number of each style that shows more than digits."""
    if "xl/styles.xml" not in archive.namelist():
        return {}
    styles = ElementTree.fromstring(archive.read("xl/styles.xml"))
    own = styles.iterfind("{*}numFmts/*")
    codes = _BUILT_IN | {each.attrib["numFmtId"]: each.attrib["formatCode"] for each in own}
    used = (codes.get(each.get("numFmtId", ""), "") for each in styles.iterfind("{*}cellXfs/*"))
    return {b"%d" % n: shown for n, code in enumerate(used) if (shown := read_format(code))}


def _extent(xml: bytes) -> int:
    """How many cells a sheet spans. The size that it states includes formatted blanks."""
    stated = _SIZE.search(xml, 0, 5000)
    if stated and 1 < (cells := (_column(stated[1]) + 1) * int(stated[2])) <= MOST_CELLS:
        return cells
    width = height = 0
    for cell in _FILLED.finditer(xml):
        width, height = max(width, _column(cell[1]) + 1), int(cell[2])
        if width * height > MOST_CELLS:
            break
    return width * height


@lru_cache(maxsize=1024)
def _column(letters: bytes) -> int:
    return sum((letter - 64) * 26**place for place, letter in enumerate(reversed(letters))) - 1


def _xls_markups(content: bytes) -> Iterator[_Markup]:
    import xlrd

    book = xlrd.open_workbook(file_contents=content, formatting_info=True, logfile=io.StringIO())
    formats = [read_format(book.format_map[x.format_key].format_str or "") for x in book.xf_list]
    for sheet in book.sheets():
        markup = _Markup(merged=[(top, left, end - 1) for top, end, left, _ in sheet.merged_cells])
        for row in range(sheet.nrows):
            for column, cell in enumerate(sheet.row(row)):
                if cell.ctype == xlrd.XL_CELL_ERROR:
                    markup.unsaved.append((row, column, xlrd.error_text_from_code[cell.value]))
                elif shown := formats[cell.xf_index]:
                    markup.formats.append((row, column, shown))
        yield markup


def _ods_markups(archive: ZipFile) -> Iterator[_Markup]:
    parts = [name for name in ("styles.xml", "content.xml") if name in archive.namelist()]
    roots = [ElementTree.fromstring(archive.read(name)) for name in parts]
    formats = _ods_formats(roots)
    for sheet in roots[-1].iterfind("{*}body/*/{*}table"):
        markup = _Markup()
        columns = _repeated(sheet, ".//{*}table-column", "number-columns-repeated")
        defaults = {x: of.get("default-cell-style-name") for at, _, of in columns for x in at}
        for rows, row, _ in _repeated(sheet, ".//{*}table-row", "number-rows-repeated"):
            for places, cell, of in _repeated(row, "*", "number-columns-repeated"):
                if not len(cell) and not of.keys() & {"value-type", "formula"}:
                    continue
                markup.cells = max(markup.cells, rows.stop * places.stop)
                if markup.cells > MOST_CELLS:
                    break
                if (height := int(of.get("number-rows-spanned", 1))) > 1:
                    markup.merged.append((rows.start, places.start, rows.start + height - 1))
                for y, x in ((y, x) for y in rows for x in places):
                    if "formula" in of and of.get("value-type", "error") == "error":
                        markup.unsaved.append((y, x, of["formula"].removeprefix("of:")))
                    elif shown := formats.get(of.get("style-name") or defaults.get(x) or ""):
                        markup.formats.append((y, x, shown))
                    elif of.get("value-type") == "percentage":
                        markup.formats.append((y, x, NumberFormat("", "%", 0.01)))
        yield markup


def _ods_formats(roots: list[ElementTree.Element]) -> dict[str, NumberFormat | None]:
    """By the name of each cell style, through the code that Excel would have for it."""
    codes, styles = {}, []
    for style in (each for root in roots for each in root.iterfind("*/*")):
        of, code = _attributes(style), ""
        for part in style:
            if part.tag.endswith("}number"):
                code += "0" + "," * (len(_attributes(part).get("display-factor", "")) // 3)
            elif part.text:
                is_share = style.tag.endswith("percentage-style")
                code += part.text if is_share else f'"{part.text}"'
        codes[of.get("name")] = code
        styles += [of] if "data-style-name" in of else []
    return {of["name"]: read_format(codes.get(of["data-style-name"], "")) for of in styles}


def _repeated(
    parent: ElementTree.Element, path: str, count: str
) -> Iterator[tuple[range, ElementTree.Element, dict[str, str]]]:
    """Each row, column or cell, with the places that it stands for and its attributes."""
    places = range(0)
    for element in parent.iterfind(path):
        of = _attributes(element)
        places = range(places.stop, places.stop + int(of.get(count, 1)))
        yield places, element, of


def _attributes(element: ElementTree.Element) -> dict[str, str]:
    """Without their namespaces."""
    return {name.rpartition("}")[2]: value for name, value in element.items()}
