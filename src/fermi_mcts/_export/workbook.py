"""An estimate as a workbook to audit: inputs, conversions and live steps, with cases as columns."""

import io
import math
from collections.abc import Callable, Iterable, Sequence
from typing import Any

import numpy as np
from rich.cells import cell_len

from fermi_mcts._export.conversions import expression, unit_label
from fermi_mcts._export.ledger import LedgerEntry
from fermi_mcts._export.report import Report
from fermi_mcts._text import one_line
from fermi_mcts._units import PERCENT, Formula, Unknown, currency_of, physical
from fermi_mcts._units.arithmetic import ROUNDING_DIGITS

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


class Cells:
    """Rows and columns count from zero. A style is some of `_STYLES`, such as "row quiet"."""

    def __init__(self, book: Any, name: str) -> None:
        self.page = book.add_worksheet(name)
        self._book = book
        self._formats: dict[tuple[str, str], object] = {}
        self._heights: dict[int, float] = {}
        self.page.hide_gridlines(2)
        self.page.set_landscape()
        self.page.fit_to_pages(1, 0)

    def text(self, row: int, column: int, text: str, style: str, last: int | None = None) -> None:
        """It is never taken for a formula or a link. It spans the columns up to `last`."""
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
        """`value` is what a viewer shows if it does not calculate."""
        stored = value if math.isfinite(value) else "#NUM!"
        self.page.write_formula(row, column, f"={formula}", self._format(style, digits), stored)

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


ANSWER_ROW = 2
"""Counted from zero: the answer's cell is B3."""
MOST_SWEPT = 12
"""How many inputs, at most, are moved to their ends on the second worksheet."""
MAIN, SWEEP = "Estimate", "Sensitivity"
TEXT_WIDTH, LINE_HEIGHT = 44, 15

_FUNCTIONS = {
    "pi": "PI()",
    **{name: name.upper() + "({})" for name in ("sqrt", "log10", "exp", "abs", "min", "max")},
    "log": "LN({})",
    "log2": "LOG({}, 2)",
    "ceil": f"_xlfn.CEILING.MATH(ROUND({{}}, {ROUNDING_DIGITS}))",
    "floor": f"INT(ROUND({{}}, {ROUNDING_DIGITS}))",
    "round": f"ROUND(ROUND({{}}, {ROUNDING_DIGITS}), 0)",
}
_SIGNS = {"*": "×", "/": "÷", "-": "−"}


def workbook(report: Report) -> bytes:
    import xlsxwriter

    content = io.BytesIO()
    with xlsxwriter.Workbook(content, {"in_memory": True}) as book:
        _Layout(book, report).write()
    return content.getvalue()


class _Layout:
    """Columns: name, a value for each case, unit, low, high, the answer at each, and source."""

    def __init__(self, book: Any, report: Report) -> None:
        self._book, self._report, self._say = book, report, report.say
        self._cells = Cells(book, MAIN)
        self._ledger = ledger = report.ledger
        self._columns, self._base = ledger.columns, ledger.columns[0]
        self._values = [ledger.values(column) for column in ledger.columns]
        entries: dict[str, LedgerEntry] = {}
        for column in ledger.columns:
            entries |= {name: each for name, each in column.entries.items() if name not in entries}
        self._inputs = report.inputs(entries.values())
        self._steps = [each for each in entries.values() if not each.is_input]
        order = {name: place for place, name in enumerate(report.influences)}
        uncertain = [e for e in self._base.entries.values() if e.ends and e.line.name in order]
        self._swept = sorted(uncertain, key=lambda each: order[each.line.name])[:MOST_SWEPT]
        self._unit_column = 1 + len(self._columns)
        self._has_ranges = any(each.ends for each in self._inputs)
        self._last = self._unit_column + (5 if self._has_ranges else 1)
        largest = max(abs(float(each)) for values in self._values for each in values.values())
        self._number_width = 16 if largest < 1e9 else 21  # A number that does not fit shows as ###.
        self._widths = [
            _width([*entries, *ledger.conversions], 24),
            *[self._number_width] * len(self._columns),
            _width([report.unit, *(unit_label(each.unit) for each in entries.values())], 10),
            *[self._number_width] * (4 * self._has_ranges),
            TEXT_WIDTH if self._has_ranges else TEXT_WIDTH + 20,
        ]
        self._rows: dict[str, int] = {}
        self._groups: dict[int, str] = {}
        self._end = ANSWER_ROW + 1
        for section in (self._inputs, ledger.conversions, self._steps):
            self._place(section)

    def _place(self, section: Iterable[LedgerEntry | str]) -> None:
        """Rows come first, as a case's input may refer to a step below it."""
        for place, each in enumerate(section):
            self._end += 1 if place else 3
            if isinstance(each, LedgerEntry) and each.is_input and (group := _group(each)):
                self._groups[self._end] = group
                self._end += 1
            self._rows[each if isinstance(each, str) else each.name] = self._end

    def write(self) -> None:
        for column, width in enumerate(self._widths):
            self._cells.page.set_column(column, column, width)
        self._write_answer()
        self._write_inputs()
        self._write_conversions()
        self._write_steps()
        self._write_notes()
        if self._swept:
            self._write_sweep()
        self._cells.page.freeze_panes(ANSWER_ROW + 1, 0)

    def _write_answer(self) -> None:
        cells, report, say = self._cells, self._report, self._say
        self._text(0, 0, report.title, "title", self._last, size=1.4)
        if doubts := " ".join(report.doubts):
            last = self._last if len(self._columns) == 1 else None  # Cases are named in that row.
            self._text(ANSWER_ROW - 1, 0, doubts, "bold", last)
        self._text(ANSWER_ROW, 0, say("Answer", "答え"), "answer", size=1.5)
        for place, column in enumerate(self._columns, 1):
            if len(self._columns) > 1:
                cells.text(ANSWER_ROW - 1, place, self._case_names[place - 1], "quiet right")
            formula, value = self._in_cells(column.answer, place), self._values[place - 1][""]
            cells.formula(ANSWER_ROW, place, formula, float(value), "answer", self._answer_format)
        cells.text(ANSWER_ROW, self._unit_column, report.unit, "answer indent")
        advice = say(
            "Change the blue figures. The steps and the answer follow.",
            "青い数値を変えると、途中の計算と答えが更新されます。",
        )
        cells.text(ANSWER_ROW + 1, 0, advice, "quiet")

    def _write_inputs(self) -> None:
        cells, say, unit = self._cells, self._say, self._unit_column
        ranges = [
            say("Low (5%)", "下限 (5%)"),
            say("High (95%)", "上限 (95%)"),
            say("Answer at low", "下限での答え"),
            say("Answer at high", "上限での答え"),
        ]
        for place, entry in enumerate(self._inputs):
            if not place:
                first = self._rows[entry.name] - bool(_group(entry))
                self._heading(first, say("Inputs", "入力"), say("Source", "根拠"), ranges)
            row = self._write_entry(entry, "row")
            for column in range(unit + 1, self._last):
                cells.text(row, column, "", "row")
            for column, end in enumerate(entry.ends or (), unit + 1):
                cells.number(row, column, end, "input", self._format(entry))
            self._text(row, self._last, self._report.origin(entry), "row quiet indent")
        for row, group in self._groups.items():
            cells.text(row, 0, group, "bold")

    def _write_conversions(self) -> None:
        for place, (name, size) in enumerate(self._ledger.conversions.items()):
            row = self._rows[name]
            if not place:
                title = self._say("Unit conversions", "単位の換算")
                for column in range(self._last + 1):
                    self._cells.text(row - 1, column, "" if column else title, "heading")
            self._text(row, 0, name, "row")
            digits = number_format([size], exact=True, percent=False, money=False)
            self._cells.number(row, 1, size, "row", digits)
            self._cells.text(row, 2, "", "row", self._last)

    def _write_steps(self) -> None:
        say = self._say
        for place, entry in enumerate(self._steps):
            if not place:
                self._heading(self._rows[entry.name], say("Steps", "計算"), say("Formula", "式"))
            style = "total" if entry.name == self._report.answer_name else "row"
            row = self._write_entry(entry, style)
            words = expression(entry.formula, str, _SIGNS)
            words += f" ({entry.line.note})" if entry.line.note else ""
            self._text(row, self._unit_column + 1, words, f"{style} quiet indent", self._last)

    def _write_entry(self, entry: LedgerEntry, style: str) -> int:
        cells, row, digits = self._cells, self._rows[entry.name], self._format(entry)
        self._text(row, 0, entry.name, style)
        base = self._base.entries.get(entry.name)
        for place, column in enumerate(self._columns, 1):
            if (own := column.entries.get(entry.name)) is None:
                cells.text(row, place, "", style)
                continue
            value = float(self._values[place - 1][entry.name])
            if not own.is_input:
                cells.formula(row, place, self._in_cells(own.formula, place), value, style, digits)
            elif own.copies or (place > 1 and base and own.is_like(base)):
                source = self._rows[own.copies or entry.name]
                cells.formula(row, place, f"$B{source + 1}", value, f"{style} quiet", digits)
            else:
                cells.number(row, place, value, "input", digits)
        unit = unit_label(entry.unit / PERCENT if entry.is_percentage else entry.unit)
        cells.text(row, self._unit_column, unit, f"{style} indent")
        return row

    def _write_notes(self) -> None:
        title = self._say(
            "As exported (these notes do not follow the cells)",
            "書き出した時点の内容（セルを変えても更新されません）",
        )
        self._cells.text(self._end + 2, 0, title, "bold")
        for row, note in enumerate(self._report.afterword, self._end + 3):
            self._text(row, 0, note, "quiet", self._last)

    def _write_sweep(self) -> None:
        """The steps again, in a column for each end of each input, so that those stay live too."""
        cells, say, count = Cells(self._book, SWEEP), self._say, 2 * len(self._swept)
        moved = {e.name: np.full(count, self._values[0][e.name]) for e in self._swept}
        for place, entry in enumerate(self._swept):
            moved[entry.name][2 * place : 2 * place + 2] = entry.ends
        values = self._ledger.values(self._base, moved)
        steps = [each for each in self._base.entries.values() if not each.is_input]
        answer = self._base.answer
        if steps and answer == Unknown(steps[-1].name):
            answer = steps.pop().formula
        rows = {each.name: row for row, each in enumerate(steps, 4)}
        cells.page.set_column(0, 0, self._widths[0])
        cells.page.set_column(1, count, self._number_width)
        cells.page.set_row(2, 2 * LINE_HEIGHT)
        title = say("The steps, with one input at a time at its ends", "入力を一つずつ動かした計算")
        cells.text(0, 0, title, "title")
        for row in (2, 3):
            cells.text(row, 0, "", "heading")
        for step in steps:
            cells.text(rows[step.name], 0, step.name, "row")
        cells.text(4 + len(rows), 0, say("Answer", "答え"), "total")
        for place in range(count):
            entry, side, column = self._swept[place // 2], place % 2, place + 1

            def cell(
                name: str, entry: LedgerEntry = entry, side: int = side, column: int = column
            ) -> str:
                if name in rows:
                    return _cell(rows[name], column)
                source = self._unit_column + 1 + side if name == entry.name else 1
                return f"{MAIN}!{_cell(self._rows[name], source)}"

            if not side:
                cells.text(2, column, entry.name, "heading right wrap", column + 1)
            cells.text(
                3, column, say("high", "上限") if side else say("low", "下限"), "heading right"
            )
            for step in steps:
                value = float(np.broadcast_to(values[step.name], count)[place])
                formula = _formula(step.formula, cell)
                cells.formula(rows[step.name], column, formula, value, "row", self._format(step))
            row, value = 4 + len(rows), float(np.broadcast_to(values[""], count)[place])
            formula, digits = _formula(answer, cell), self._answer_format
            cells.formula(row, column, formula, value, "total", digits)
            home = self._rows[entry.name], self._unit_column + 3 + side
            self._cells.formula(*home, f"{SWEEP}!{_cell(row, column)}", value, "row", digits)

    def _heading(self, below: int, title: str, last: str, ranges: Sequence[str] = ()) -> None:
        row, unit = below - 1, self._unit_column
        ranges = ranges if self._has_ranges else ()
        self._cells.text(row, 0, title, "heading")
        for column, text in [*enumerate(self._case_names, 1), *enumerate(ranges, unit + 1)]:
            self._text(row, column, text, "heading right")
        self._cells.text(row, unit, self._say("Unit", "単位"), "heading indent")
        self._cells.text(row, unit + 1 + len(ranges), last, "heading indent", self._last)

    def _text(
        self, row: int, column: int, text: str, style: str, last: int | None = None, size: float = 1
    ) -> None:
        """Wrapped, in a row that is tall enough: no program sizes one with merged cells itself."""
        self._cells.text(row, column, text, f"{style} wrap", last)
        room = sum(self._widths[column : (last or column) + 1]) - 1
        self._cells.fit(row, size * LINE_HEIGHT * math.ceil(size * cell_len(text or " ") / room))

    def _in_cells(self, formula: Formula, column: int) -> str:
        def cell(name: str) -> str:
            is_shared = name in self._ledger.conversions
            return f"$B${self._rows[name] + 1}" if is_shared else _cell(self._rows[name], column)

        return _formula(formula, cell)

    def _format(self, entry: LedgerEntry) -> str:
        values = [float(each[entry.name]) for each in self._values if entry.name in each]
        owns = [each.entries[entry.name] for each in self._columns if entry.name in each.entries]
        return number_format(
            [*values, *(entry.ends or ())],
            exact=all(each.literal and not each.literal.spread for each in owns),
            percent=entry.is_percentage,
            money=bool(currency_of(physical(entry.unit))),
        )

    @property
    def _answer_format(self) -> str:
        values, unit = [float(each[""]) for each in self._values], self._report.estimate.unit
        return number_format(values, exact=False, percent=False, money=bool(currency_of(unit)))

    @property
    def _case_names(self) -> list[str]:
        own = self._say("Base", "基準") if len(self._columns) > 1 else self._say("Value", "値")
        return [column.name or own for column in self._columns]


def _group(entry: LedgerEntry) -> str:
    return entry.line.heading if entry.name == entry.line.name else ""


def _formula(formula: Formula, cell: Callable[[str], str]) -> str:
    return expression(formula, cell, _FUNCTIONS)


def _cell(row: int, column: int) -> str:
    from xlsxwriter.utility import xl_rowcol_to_cell

    return str(xl_rowcol_to_cell(row, column))


def _width(texts: Iterable[str], least: int) -> int:
    return min(max(least, *(cell_len(text) + 3 for text in texts)), TEXT_WIDTH)
