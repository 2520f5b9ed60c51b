"""The steps worked again in columns, with other values for an input, so that those stay live."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fermi_mcts._export.canvas import LIGHT, MAIN
from fermi_mcts._export.ledger import LedgerEntry, evaluated
from fermi_mcts._export.workbook.book import Book
from fermi_mcts._export.workbook.cells import LINE_HEIGHT, Address, Cells, column_width
from fermi_mcts._units import Formula, Unknown, unknowns
from fermi_mcts._units.draws import Draws

MOST_SWEPT = 12
MOST_STEPS = 500
"""A sheet with more steps, counting each cell of a table, is not worked again for each end."""


def swept_inputs(book: Book) -> list[LedgerEntry]:
    """Those that matter most."""
    entries = book.ledger.columns[0].entries.values()
    order = {name: place for place, name in enumerate(book.report.influences)}
    uncertain = [each for each in entries if each.line.name in order and each.ends]
    if sum(not each.is_input for each in entries) > MOST_STEPS:
        return []
    return sorted(uncertain, key=lambda each: order[each.line.name])[:MOST_SWEPT]


class _Trials:
    """A row for each step that follows from the inputs that are `moved`, and one for `result`."""

    def __init__(
        self, book: Book, cells: Cells, case: int, moved: Mapping[str, Draws], result: Formula
    ) -> None:
        self._book, self._cells, self._case, self._result = book, cells, case, result
        column, changed = book.ledger.columns[case], set(moved)
        self._values = book.ledger.values(column, moved)
        self.results = evaluated(result, self._values)
        self.steps: list[LedgerEntry] = []
        for entry in column.entries.values():
            if any(each.name in changed for each in unknowns(entry.formula)):
                changed.add(entry.name)
                self.steps.append(entry)
        if self.steps and result == Unknown(self.steps[-1].name):
            self._result = self.steps.pop().formula

    def write(
        self, top: int, sources: Sequence[Mapping[str, Address]], label: str, digits: str
    ) -> int:
        """`sources` has, for each column, the cells of what it moves. Gives the result's row."""
        book, cells = self._book, self._cells
        rows = [
            (e.name, e.formula, self._values[e.name], book.digits([e.name])) for e in self.steps
        ]
        rows.append((label, self._result, self.results, digits))
        last = top + len(self.steps)
        for row, (name, *_) in enumerate(rows, top):
            cells.text(row, 0, name, "total" if row == last else "row")
        for place, source in enumerate(sources):
            own = {step.name: cells.at(row, 1 + place) for row, step in enumerate(self.steps, top)}
            address = {**book.addresses[self._case], **own, **source}.__getitem__
            for row, (_, formula, values, shown) in enumerate(rows, top):
                value = float(np.broadcast_to(values, len(sources))[place])
                style = "total" if row == last else "row"
                cells.formula(row, 1 + place, cells.spelt(formula, address), value, style, shown)
        return last


class SensitivityWorksheet:
    """The answer at each end of each input, above the steps that lead to it."""

    TOP = 3

    def __init__(self, book: Book, swept: Sequence[LedgerEntry]) -> None:
        self._book, self._swept, self._cells = book, swept, Cells(book.file, "Sensitivity")

    def write(self) -> dict[Address, tuple[Address, float]]:
        """Gives, by the cell of an input's end, the cell and value of the answer there."""
        book, cells, say, swept = self._book, self._cells, self._book.say, self._swept
        moved = {e.name: np.full(2 * len(swept), book.values[0][e.name]) for e in swept}
        for place, entry in enumerate(swept):
            moved[entry.name][2 * place : 2 * place + 2] = entry.ends
        trials = _Trials(book, cells, 0, moved, book.ledger.columns[0].answer)
        names = [each.name for each in [*swept, *trials.steps]]
        cells.page.set_column(0, 0, column_width(names, 24))
        cells.page.set_column(1, max(2 * len(swept), 4), book.number_width)

        top = self.TOP + len(swept) + 1
        title = say("The steps, with one input at a time at its ends", "入力を一つずつ動かした計算")
        cells.text(top, 0, title, "bold")
        cells.page.set_row(top + 1, 2 * LINE_HEIGHT)
        for row in (top + 1, top + 2):
            cells.text(row, 0, "", "heading")
        for place, entry in enumerate(swept):
            cells.text(top + 1, 1 + 2 * place, entry.name, "heading right wrap", 2 + 2 * place)
            cells.text(top + 2, 1 + 2 * place, say("low", "下限"), "heading right")
            cells.text(top + 2, 2 + 2 * place, say("high", "上限"), "heading right")
        ends = [(each.name, end) for each in swept for end in book.ends[each.name]]
        sources = [{name: end} for name, end in ends]
        last = trials.write(top + 3, sources, say("Answer", "答え"), book.answer_digits)
        values = map(float, np.broadcast_to(trials.results, len(ends)))
        answers = [(cells.at(last, column), value) for column, value in enumerate(values, 1)]
        self._write_summary(answers)
        return {end: answer for (_, end), answer in zip(ends, answers, strict=True)}

    def _write_summary(self, answers: Sequence[tuple[Address, float]]) -> None:
        book, cells, say = self._book, self._cells, self._book.say
        title = say("How far each input moves the answer", "各要素が答えを動かす幅")
        cells.text(0, 0, title + (f" ({book.report.unit})" if book.report.unit else ""), "title")
        headings = say(
            "Answer at low,Answer at high,Change at low,Change at high",
            "下限での答え,上限での答え,下限での変化,上限での変化",
        )
        cells.text(self.TOP - 1, 0, say("Input", "入力"), "heading")
        for column, heading in enumerate(headings.split(","), 1):
            cells.text(self.TOP - 1, column, heading, "heading right")
        base = cells.spelt(book.ledger.columns[0].answer, book.addresses[0].__getitem__)
        for place, (answer, value) in enumerate(answers):
            row, column, cell = self.TOP + place // 2, 1 + place % 2, answer.seen_from(cells.name)
            change = value - float(book.values[0][""])
            cells.text(row, 0, self._swept[place // 2].name, "row")
            cells.formula(row, column, cell, value, "row", book.answer_digits)
            cells.formula(row, column + 2, f"{cell} - ({base})", change, "row", book.answer_digits)

    def chart(self) -> Any:
        """A tornado."""
        name, last = self._cells.name, self.TOP + len(self._swept) - 1
        chart = self._book.chart({"type": "bar"}, self._cells.at(0, 0), self._book.answer_digits)
        for column, colour in ((3, LIGHT), (4, MAIN)):
            chart.add_series(
                {
                    "name": [name, self.TOP - 1, column],
                    "categories": [name, self.TOP, 0, last, 0],
                    "values": [name, self.TOP, column, last, column],
                    "fill": {"color": colour},
                    "overlap": 100,
                    "gap": 60,
                }
            )
        chart.set_y_axis({"reverse": True, "label_position": "low"})
        return chart
