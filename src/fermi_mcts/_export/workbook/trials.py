"""The steps worked again in columns, with other values for an input, so that those stay live."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from fermi_mcts._export.canvas import LIGHT, MAIN
from fermi_mcts._export.numeric import Equation, NumericEntry
from fermi_mcts._export.workbook.book import Book, nudged
from fermi_mcts._export.workbook.cells import LINE_HEIGHT, Address, CellWriter, column_width
from fermi_mcts._units import Formula, Unknown, unknowns
from fermi_mcts._units.draws import Draws, evaluate_draws

SECANT_STEPS = 12
TOLERANCE = 1e-7
"""A solution may miss the target by this share of what the first two trials miss it by."""


class _Trials:
    """A row for each step that follows from the inputs that are `moved`, and one for `result`."""

    def __init__(
        self, book: Book, cells: CellWriter, case: int, moved: Mapping[str, Draws], result: Formula
    ) -> None:
        self._book, self._cells, self._case, self._result = book, cells, case, result
        column, changed = book.numeric.columns[case], set(moved)
        self._values = book.numeric.values(column, moved)
        self.results = evaluate_draws(result, self._values)
        self.steps: list[NumericEntry] = []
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


class SolveWorksheet:
    """The secant method, so that the input that is solved for follows the others."""

    def __init__(self, book: Book) -> None:
        self._book, self._cells = book, CellWriter(book.file, "Solve")

    def write(self) -> None:
        book, cells, say = self._book, self._cells, self._book.say
        cells.page.set_column(0, 0, column_width(book.numeric.columns[0].entries, 24))
        cells.page.set_column(1, SECANT_STEPS, book.number_width)
        cells.text(0, 0, say("Solving by trial", "試行による逆算"), "title")
        advice = say(
            "Each trial improves on the two before it. If they do not reach the target, the "
            "answer shows an error: type a closer guess over the first two.",
            "各試行は直前の二つを改良します。目標値に届かないと答えはエラーになります。"
            "そのときは最初の二つに近い値を入れてください。",
        )
        cells.text(1, 0, advice, "quiet")
        top = 3
        for case, column in enumerate(book.numeric.columns):
            if column.equation:
                top = self._write_case(case, column.equation, top) + 2

    def _write_case(self, case: int, equation: Equation, top: int) -> int:
        """Gives its last row."""
        book, cells, say, name = self._book, self._cells, self._book.say, equation.input
        root, digits = float(book.values[case][name]), book.digits([name])
        tried = np.array([nudged(root), *[root] * (SECANT_STEPS - 1)])
        trials = _Trials(book, cells, case, {name: tried}, Unknown(equation.goal))
        inputs = [cells.at(top + 1, 1 + place) for place in range(SECANT_STEPS)]
        goal_digits = book.digits([equation.goal])
        goal = trials.write(top + 2, [{name: each} for each in inputs], equation.goal, goal_digits)
        gaps = np.broadcast_to(trials.results, SECANT_STEPS) - book.values[case][equation.target]
        target = book.addresses[case][equation.target].seen_from(cells.name)
        x, gap = (
            [cells.at(row, each.column).seen_from(cells.name) for each in inputs]
            for row in (top + 1, goal + 1)
        )
        close = cells.at(goal + 2, 1, "row column").seen_from(cells.name)
        for n, (_, row, column, _) in enumerate(inputs):
            cells.text(top, column, say(f"Trial {n + 1}", f"試行{n + 1}"), "heading right")
            if n < 2:
                cells.number(row, column, tried[n], "input", digits)
            else:
                step = f"{gap[n - 1]} * ({x[n - 1]} - {x[n - 2]}) / ({gap[n - 1]} - {gap[n - 2]})"
                formula = f"IF(ABS({gap[n - 1]}) <= {close}, {x[n - 1]}, {x[n - 1]} - {step})"
                cells.formula(row, column, formula, root, "row", digits)
            missed = f"{cells.at(goal, column).seen_from(cells.name)} - {target}"
            cells.formula(goal + 1, column, missed, gaps[n], "row", goal_digits)
        allowed = f"{TOLERANCE:.0E} * (ABS({gap[0]}) + ABS({gap[1]}))"
        cells.formula(goal + 2, 1, allowed, TOLERANCE * np.abs(gaps[:2]).sum(), "row", "0.0E+00")
        found = f"IF(ABS({gap[-1]}) <= {close}, {x[-1]}, NA())"
        cells.formula(goal + 3, 1, found, root, "total", digits)
        book.solutions[case, name] = cells.at(goal + 3, 1)
        cells.text(top, 0, book.case_names[case], "heading")
        cells.text(top + 1, 0, name, "row")
        cells.text(goal + 1, 0, say("above the target by", "目標値との差"), "row")
        cells.text(goal + 2, 0, say("close enough", "許容する差"), "row")
        cells.text(goal + 3, 0, say("Solution", "解"), "total")
        return goal + 3


class SensitivityWorksheet:
    """The answer at each end of each input, above the steps that lead to it."""

    TOP = 3

    def __init__(self, book: Book) -> None:
        self._book, self._swept, self._cells = (
            book,
            book.swept,
            CellWriter(book.file, "Sensitivity"),
        )

    def write(self) -> dict[Address, tuple[Address, float]]:
        """Gives, by the cell of an input's end, the cell and value of the answer there."""
        book, cells, say, swept = self._book, self._cells, self._book.say, self._swept
        moved = {e.name: np.full(2 * len(swept), book.values[0][e.name]) for e in swept}
        for place, entry in enumerate(swept):
            moved[entry.name][2 * place : 2 * place + 2] = entry.ends
        trials = _Trials(book, cells, 0, moved, book.numeric.columns[0].answer)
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
        base = cells.spelt(book.numeric.columns[0].answer, book.addresses[0].__getitem__)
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
