"""The first worksheet: the answer, and the lines that are one figure, with cases as columns."""

import math
from collections.abc import Iterable, Mapping, Sequence
from typing import Any

from rich.cells import cell_len

from fermi_mcts._export.numeric import NumericEntry
from fermi_mcts._export.workbook.book import Book
from fermi_mcts._export.workbook.cells import (
    LINE_HEIGHT,
    TEXT_WIDTH,
    Address,
    CellWriter,
    column_width,
    formula_words,
    number_format,
)
from fermi_mcts._units import unit_label

ANSWER_ROW = 2
"""Counted from zero: the answer's cell is B3."""
CHART_ROWS = 17


class EstimateWorksheet:
    """Columns: name, a value for each case, unit, low, high, the answer at each, and source."""

    def __init__(self, book: Book) -> None:
        self._book, self._report, self._say = book, book.report, book.say
        self._cells, numeric = CellWriter(book.file, "Estimate"), book.numeric
        self._figures = [column.single_figures() for column in numeric.columns]
        entries: dict[str, NumericEntry] = {}
        for figures in self._figures:
            entries |= {name: each for name, each in figures.items() if name not in entries}
        self._inputs = book.report.inputs(entries.values())
        self._steps = [each for each in entries.values() if not each.is_input]
        self._unit_column = 1 + len(numeric.columns)
        self._range_columns = (4 if book.swept else 2) * any(each.ends for each in self._inputs)
        self._last = self._unit_column + self._range_columns + 1
        self._widths = [
            column_width([*entries, *numeric.conversions], 24),
            *[book.number_width] * len(numeric.columns),
            column_width([book.report.unit, *(unit_label(e.unit) for e in entries.values())], 10),
            *[book.number_width] * self._range_columns,
            TEXT_WIDTH if self._range_columns else TEXT_WIDTH + 20,
        ]
        self._rows: dict[str, int] = {}
        self._groups: dict[int, str] = {}
        self._end = ANSWER_ROW + 1
        for section in (self._inputs, numeric.conversions, self._steps):
            self._place(section)

    def _place(self, section: Iterable[NumericEntry | str]) -> None:
        book, at = self._book, self._cells.at
        for place, each in enumerate(section):
            self._end += 1 if place else 3
            if isinstance(each, NumericEntry) and each.is_input and (group := _group(each)):
                self._groups[self._end] = group
                self._end += 1
            name, row = each if isinstance(each, str) else each.name, self._end
            self._rows[name] = row
            for case, figures in enumerate(self._figures):
                if isinstance(each, str):
                    book.addresses[case][name] = at(row, 1, "row column")
                elif name in figures:
                    book.addresses[case][name] = at(row, 1 + case)
            if isinstance(each, NumericEntry) and each.ends and not each.copies:
                book.ends[name] = at(row, self._unit_column + 1), at(row, self._unit_column + 2)

    def write(self) -> None:
        for column, width in enumerate(self._widths):
            self._cells.page.set_column(column, column, width)
        self._write_answer()
        self._write_inputs()
        self._write_conversions()
        self._write_steps()
        self._cells.page.freeze_panes(ANSWER_ROW + 1, 0)

    def write_answers_at_ends(self, answers: Mapping[Address, tuple[Address, float]]) -> None:
        """Write the answer beside each input's end, from its cell and value by that end's cell."""
        cells, digits = self._cells, self._book.answer_digits
        for end, (answer, value) in answers.items():
            if end.worksheet == cells.name:
                formula = answer.seen_from(cells.name)
                cells.formula(end.row, end.column + 2, formula, value, "row", digits)

    def finish(self, chart: Any | None) -> None:
        """Add the chart, and then the notes that no cell can work out."""
        row = self._end + 2
        if chart:
            chart.set_size({"width": 720, "height": 20 * (CHART_ROWS - 1)})
            self._cells.page.insert_chart(row, 0, chart)
            row += CHART_ROWS
        title = self._say(
            "As exported (these notes do not follow the cells)",
            "書き出した時点の内容（セルを変えても更新されません）",
        )
        self._cells.text(row, 0, title, "bold")
        for below, note in enumerate(self._report.afterword, row + 1):
            self._text(below, 0, note, "quiet", self._last)

    def _write_answer(self) -> None:
        book, cells, report, say = self._book, self._cells, self._report, self._say
        has_cases = len(self._figures) > 1
        self._text(0, 0, report.title, "title", self._last, size=1.4)
        if doubts := " ".join(report.doubts):
            last = None if has_cases else self._last  # Cases are named in that row.
            self._text(ANSWER_ROW - 1, 0, doubts, "bold", last)
        self._text(ANSWER_ROW, 0, say("Answer", "答え"), "answer", size=1.5)
        for case, column in enumerate(book.numeric.columns):
            if has_cases:
                cells.text(ANSWER_ROW - 1, 1 + case, book.case_names[case], "quiet right")
            formula = cells.spelt(column.answer, book.addresses[case].__getitem__)
            value = float(book.values[case][""])
            cells.formula(ANSWER_ROW, 1 + case, formula, value, "answer", book.answer_digits)
        cells.text(ANSWER_ROW, self._unit_column, report.unit, "answer indent")
        advice = say(
            "Change the blue figures. The steps and the answer follow.",
            "青い数値を変えると、途中の計算と答えが更新されます。",
        )
        if equation := book.numeric.columns[0].equation:
            name, goal, _ = equation
            advice += say(
                f" It is the value of {name!r} at which {goal!r} meets the target.",
                f"答えは、{goal}が目標値になる{name}です。",
            )
        if book.numeric.columns[0].tables:
            advice += say(" Lines that vary are under Tables.", "表は Tables にあります。")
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
            self._book.write_ends(cells, entry, self._book.digits([entry.name]))
            self._text(row, self._last, self._report.origin(entry), "row quiet indent")
        for row, group in self._groups.items():
            cells.text(row, 0, group, "bold")

    def _write_conversions(self) -> None:
        for place, (name, size) in enumerate(self._book.numeric.conversions.items()):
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
            style = "total" if entry.name == self._report.goal_name else "row"
            row = self._write_entry(entry, style)
            words = formula_words(entry.written) + (
                f" ({entry.line.note})" if entry.line.note else ""
            )
            self._text(row, self._unit_column + 1, words, f"{style} quiet indent", self._last)

    def _write_entry(self, entry: NumericEntry, style: str) -> int:
        cells, row, digits = self._cells, self._rows[entry.name], self._book.digits([entry.name])
        self._text(row, 0, entry.name, style)
        for case, figures in enumerate(self._figures):
            if entry.name in figures:
                self._book.write(cells, case, entry.name, style, digits)
            else:
                cells.text(row, 1 + case, "", style)
        cells.text(row, self._unit_column, unit_label(entry.scale.unit), f"{style} indent")
        return row

    def _heading(self, below: int, title: str, last: str, ranges: Sequence[str] = ()) -> None:
        row, unit = below - 1, self._unit_column
        ranges = ranges[: self._range_columns]
        self._cells.text(row, 0, title, "heading")
        for column, text in [*enumerate(self._book.case_names, 1), *enumerate(ranges, unit + 1)]:
            self._text(row, column, text, "heading right")
        self._cells.text(row, unit, self._say("Unit", "単位"), "heading indent")
        self._cells.text(row, unit + 1 + len(ranges), last, "heading indent", self._last)

    def _text(
        self, row: int, column: int, text: str, style: str, last: int | None = None, size: float = 1
    ) -> None:
        """Write wrapped text and size its row, which no program does itself for merged cells."""
        self._cells.text(row, column, text, f"{style} wrap", last)
        room = sum(self._widths[column : (last or column) + 1]) - 1
        self._cells.fit(row, size * LINE_HEIGHT * math.ceil(size * cell_len(text or " ") / room))


def _group(entry: NumericEntry) -> str:
    return entry.line.heading if entry.name == entry.line.name else ""
