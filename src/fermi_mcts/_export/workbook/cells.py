"""Writing to a worksheet: styles, number formats, addresses and formulas."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable
from typing import Any, NamedTuple

from rich.cells import cell_len
from xlsxwriter.utility import quote_sheetname, xl_rowcol_to_cell

from fermi_mcts._errors import InputError
from fermi_mcts._export.conversions import expression
from fermi_mcts._sheet.lines import as_typed_names
from fermi_mcts._text import one_line
from fermi_mcts._units import Formula
from fermi_mcts._units.terms import ROUNDING_DIGITS

_RULE = {"bottom": 1, "bottom_color": "#D9D9D9"}
_STYLES: dict[str, dict[str, object]] = {
    "title": {"bold": True, "font_size": 14},
    "answer": {"bold": True, "font_size": 12, "bg_color": "#E8EFF7"},
    "heading": {"bold": True, "font_color": "#FFFFFF", "bg_color": "#33506E"},
    "row": _RULE,
    "total": {"bold": True, "top": 1},
    "input": {"font_color": "#0000C0", "bg_color": "#FFF9E0", **_RULE},
    "quiet": {"font_color": "#595959"},
    "bold": {"bold": True},
    "right": {"align": "right"},
    "indent": {"indent": 1},
    "wrap": {"text_wrap": True},
}
LONGEST_TEXT = 32_000
TEXT_WIDTH, LINE_HEIGHT = 44, 15
MOST_ARGUMENTS = 255
"""Of a function in Excel."""

_FUNCTIONS = {
    "pi": "PI()",
    **{name: name.upper() + "({})" for name in ("sqrt", "log10", "exp", "abs")},
    **{name: name.upper() + "({})" for name in ("sum", "min", "max")},
    "mean": "AVERAGE({})",
    "log": "LN({})",
    "log2": "LOG({}, 2)",
    "ceil": f"_xlfn.CEILING.MATH(ROUND({{}}, {ROUNDING_DIGITS}))",
    "floor": f"INT(ROUND({{}}, {ROUNDING_DIGITS}))",
    "round": f"ROUND(ROUND({{}}, {ROUNDING_DIGITS}), 0)",
}
_SIGNS = {"*": "×", "/": "÷", "-": "−"}


class Address(NamedTuple):
    """Rows and columns count from zero."""

    worksheet: str
    row: int
    column: int
    fixed: str = ""
    """What stays as a formula is copied: "row", "column", both or neither."""

    def seen_from(self, worksheet: str) -> str:
        if worksheet == self.worksheet:
            return self._cell(self.fixed)
        return f"{quote_sheetname(self.worksheet)}!{self._cell('row column')}"

    def through(self, last: Address, worksheet: str) -> str:
        """The range from this cell to `last`."""
        end = "" if last == self else f":{last.seen_from(worksheet).rpartition('!')[2]}"
        return self.seen_from(worksheet) + end

    def _cell(self, fixed: str) -> str:
        return str(xl_rowcol_to_cell(self.row, self.column, "row" in fixed, "column" in fixed))


class CellWriter:
    """Rows and columns count from zero. A style is some of `_STYLES`, such as "row quiet"."""

    def __init__(self, book: Any, name: str) -> None:
        self.name, self.page = name, book.add_worksheet(name)
        self._book = book
        self._formats: dict[tuple[str, str], object] = {}
        self._heights: dict[int, float] = {}
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)

    def text(self, row: int, column: int, text: str, style: str, last: int | None = None) -> None:
        """Write text, never as a formula or a link, across the columns up to `last`."""
        text = one_line(text)[:LONGEST_TEXT]
        # XlsxWriter takes text between <r> and </r> for markup, and would not escape it.
        text += " " if text.endswith("</r>") else ""
        if last is not None and last > column:
            self.page.merge_range(row, column, row, last, "", self._format(style))
        if text:
            self.page.write_string(row, column, text, self._format(style))
        else:
            self.page.write_blank(row, column, None, self._format(style))

    def number(self, row: int, column: int, value: float, style: str, digits: str) -> None:
        self.page.write_number(row, column, value, self._format(style, digits))

    def formula(
        self, row: int, column: int, formula: str, value: float, style: str, digits: str
    ) -> None:
        """Write a formula. `value` is what a viewer shows if it does not calculate."""
        stored = value if math.isfinite(value) else "#NUM!"
        self.page.write_formula(row, column, f"={formula}", self._format(style, digits), stored)

    def at(self, row: int, column: int, fixed: str = "") -> Address:
        return Address(self.name, row, column, fixed)

    def spelt(self, formula: Formula, address: Callable[[str], Address]) -> str:
        """The formula as a cell of this worksheet holds it."""
        return expression(
            formula,
            lambda name: address(name).seen_from(self.name),
            _FUNCTIONS,
            lambda names, _: _ranges(map(address, names), self.name),
        )

    def fit(self, row: int, height: float) -> None:
        """Make the row at least this tall, in points, as far as a row can be."""
        self._heights[row] = min(max(height + 3, self._heights.get(row, 0)), 400)
        self.page.set_row(row, self._heights[row])

    def _format(self, style: str, digits: str = "General") -> object:
        if (style, digits) not in self._formats:
            properties = {
                key: each for name in style.split() for key, each in _STYLES[name].items()
            }
            self._formats[style, digits] = self._book.add_format(
                {"valign": "vcenter", "num_format": digits, **properties}
            )
        return self._formats[style, digits]


def number_format(values: list[float], *, exact: bool, percent: bool, money: bool) -> str:
    """One format for a row. Exact inputs show all their digits, and the rest three or more."""
    sizes = [abs(each) * (100 if percent else 1) for each in values if each and math.isfinite(each)]
    if not sizes:
        return "0%" if percent else "General"
    if not (min(sizes) >= 1e-4 and max(sizes) < 1e13):
        return "0.00E+00"
    needed = next((n for n in range(8) if all(math.isclose(round(e, n), e) for e in sizes)), 8)
    enough = max(0, 2 - math.floor(math.log10(min(sizes))))
    decimals = needed if exact and needed < 8 else min(needed, enough)
    if money and decimals == 1:
        decimals = 2
    if not (decimals or percent) and max(sizes) < 1000 and exact:
        return "General"  # If 2.5 is typed over 2, it must not show as 3.
    return "#,##0" + ("." + "0" * decimals if decimals else "") + ("%" if percent else "")


def formula_words(formula: Formula) -> str:
    words = expression(
        formula, str, _SIGNS, lambda names, over: f"{names[0]} over {', '.join(over)}"
    )
    return as_typed_names(words)


def column_width(texts: Iterable[str], least: int) -> int:
    return min(max([least, *(cell_len(text) + 3 for text in texts)]), TEXT_WIDTH)


def _ranges(addresses: Iterable[Address], worksheet: str) -> str:
    """The cells as a function's arguments, with those that lie together as one range."""
    blocks = [(each, each) for each in sorted(addresses)]
    for down, across in ((0, 1), (1, 0)):
        ends: dict[tuple[Address, Address], Address] = {}
        for first, last in blocks:
            # The far edge of a block that this one would continue.
            before = first._replace(row=first.row - down, column=first.column - across)
            edge = (before, before._replace(column=last.column) if down else before)
            start = ends.pop(edge, first)
            ends[(first if down else last), last] = start
        blocks = [(start, last) for (_, last), start in ends.items()]
    if len(blocks) > MOST_ARGUMENTS:
        raise InputError(
            f"A workbook cannot total {len(blocks):,} cells that lie apart. Export to .csv, or "
            "declare the index with the most members second."
        )
    return ", ".join(first.through(last, worksheet) for first, last in blocks)
