"""PDF, Word and HTML files as Markdown, which is then read like any note."""

import io
import logging
import re
from collections.abc import Iterator
from copy import copy
from itertools import groupby, takewhile
from typing import TYPE_CHECKING

from fermi_mcts._documents.cells import is_figure
from fermi_mcts._documents.periods import read_period
from fermi_mcts._errors import InputError
from fermi_mcts._tables import opening

if TYPE_CHECKING:
    from bs4 import Tag

MOST_PAGES = 5000

_CELL = re.compile(r"[^ \t]+(?: [^ \t]+)*")
_FAR_APART = re.compile(r"\n(?: *\n){5,}")
_UNSEEN = (
    "head, nav, template, del, s, strike, [hidden], "
    "[style*='display:none'], [style*='display: none']"
)
_RAISED = str.maketrans("0123456789-", "⁰¹²³⁴⁵⁶⁷⁸⁹⁻")


def from_html(html: str) -> str:
    from bs4 import BeautifulSoup
    from markdownify import MarkdownConverter

    page = BeautifulSoup(html, "html.parser")
    for raised in page("sup"):  # Or footnote 2 would become a digit of the number before it.
        raised.replace_with(raised.get_text().translate(_RAISED))
    for unseen in page.select(_UNSEEN):
        unseen.decompose()
    for table in page("table"):
        _square(table)
    converter = MarkdownConverter(
        heading_style="atx",
        table_infer_header=True,
        escape_asterisks=False,
        escape_underscores=False,
        strip=["a", "img", "b", "strong", "i", "em"],
    )
    return str(converter.convert_soup(page))


def _square(table: "Tag") -> None:
    """Make a table one that Markdown can hold, with each cell under its column's name."""
    if table.table or len(table(["td", "th"], limit=2)) == 1:  # It only lays out the page.
        for part in [x for x in table(["tr", "td", "th"]) if x.find_parent("table") is table]:
            part.name = "div"
        table.name = "div"
        return
    for line_end in table("br"):  # One space would join 85 and 120 into 85 120.
        line_end.replace_with("\N{NO-BREAK SPACE} ")
    for text in table(string=re.compile(r"\|")):
        text.replace_with(text.replace("|", "\\|"))
    rows: list[tuple[Tag, list[Tag]]] = []
    for part in table(["tr", "td", "th"]):  # Without end tags, each is inside the one before.
        if part.name == "tr":
            rows.append((part.extract(), []))
        elif rows:
            rows[-1][1].append(part.extract())
    spanning: dict[int, tuple[Tag, int]] = {}
    for number, (row, own) in enumerate(rows):
        row.clear()
        table.append(row)
        column = 0
        spanning = {place: span for place, span in spanning.items() if span[1] > number}
        while own or column in spanning:
            if column in spanning:
                cell = copy(spanning[column][0])
                if is_figure(cell.get_text().strip()) and not read_period(cell.get_text()):
                    cell.clear()  # A label holds for each row, and an amount counts once.
            else:
                cell = own.pop(0)
                spanning[column] = cell, number + _span(cell, "rowspan")
            row.append(cell)
            column += _span(cell, "colspan")


def _span(cell: "Tag", name: str) -> int:
    written = str(cell.get(name))
    return max(int(written[:4]), 1) if written.isdecimal() else 1


def from_docx(content: bytes, name: str) -> str:
    import mammoth

    with opening(content, name):
        no_images = mammoth.images.img_element(lambda _: {})
        return from_html(
            mammoth.convert_to_html(io.BytesIO(content), convert_image=no_images).value
        )


def from_pdf(content: bytes, name: str) -> Iterator[tuple[str, float]]:
    """Each page's text, and its share of the file."""
    import pypdf

    logging.getLogger("pypdf").setLevel(logging.CRITICAL)
    with opening(content, name):
        reader = pypdf.PdfReader(io.BytesIO(content))
        if reader.is_encrypted and not reader.decrypt(""):
            raise InputError(f"{name} is locked with a password.")
        if (count := len(reader.pages)) > MOST_PAGES:
            raise InputError(f"{name} has over {MOST_PAGES:,} pages. Split it.")
        for page in reader.pages:
            text = page.extract_text(extraction_mode="layout") if "/Contents" in page else ""
            parts = _FAR_APART.split(text)  # Or a page's number would be a row of its table.
            yield "\n\n".join("\n".join(_with_tables(part)) for part in parts), 1 / count


def _with_tables(text: str) -> Iterator[str]:
    """Lines that wide gaps cut into cells are the rows of a table."""
    cut = [list(_CELL.finditer(line)) for line in text.splitlines() if line.strip()]
    for has_gaps, run in groupby(cut, lambda cells: len(cells) > 1):
        lines = list(run)
        rows = (has_gaps and _aligned(lines)) or [[cell[0] for cell in line] for line in lines]
        for width, alike in groupby(rows, len):
            table = list(alike)
            # A stray row of figures is a table too, so that it is joined to the rest or reported.
            if width > 1 and (table[1:] or 2 * sum(map(is_figure, table[0])) > width):
                escaped = ([cell.replace("|", "\\|") for cell in row] for row in table)
                yield from (f"| {' | '.join(row)} |" for row in escaped)
                yield ""
            else:
                yield from map(" ".join, table)


def _aligned(lines: list[list[re.Match[str]]]) -> list[list[str]] | None:
    """The rows with their blank cells put back, if each cell is under just one column."""
    width = max(map(len, lines))
    columns = [
        (min(cell.start() for cell in cells), max(cell.end() for cell in cells))
        for cells in zip(*(line for line in lines if len(line) == width), strict=True)
    ]
    rows = []
    for line in lines:
        under = [[x[0] for x in line if x.start() < end and x.end() > at] for at, end in columns]
        if len(line) == width:
            under = [[cell[0]] for cell in line]
        if [cells[0] for cells in under if cells] != [cell[0] for cell in line]:
            return None
        rows.append(["".join(cells) for cells in under])
    head = list(takewhile(lambda row: not any(map(is_figure, row)), rows))
    if 1 < len(head) < min(len(rows), 5) and not all(head[0]):  # Names that are wrapped.
        rows[: len(head)] = [[" ".join(parts).strip() for parts in zip(*head, strict=True)]]
    return rows
