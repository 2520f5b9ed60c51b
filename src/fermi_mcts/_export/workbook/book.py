"""What the worksheets of one workbook share: where each figure stands, and how it is written."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fermi_mcts._export.canvas import RULE
from fermi_mcts._export.numeric import NumericEntry
from fermi_mcts._export.report import Report
from fermi_mcts._export.workbook.cells import Address, CellWriter, number_format
from fermi_mcts._units import currency_of, physical
from fermi_mcts._units.draws import Draws

MOST_SWEPT = 12
MOST_STEPS = 500
"""A sheet with more steps, counting each cell of a table, is not worked again for each end."""


def nudged(value: float) -> float:
    return value * 1.01 or 0.01


class Book:
    """A `case` is a position in `numeric.columns`, where 0 is the sheet itself."""

    def __init__(self, file: Any, report: Report) -> None:
        self.file, self.report, self.say, self.numeric = file, report, report.say, report.numeric
        self.values = [self.numeric.values(column) for column in self.numeric.columns]
        self.addresses: list[dict[str, Address]] = [{} for _ in self.numeric.columns]
        self.ends: dict[str, tuple[Address, Address]] = {}
        """Of the uncertain inputs."""
        self.solutions: dict[tuple[int, str], Address] = {}
        """By case and name, where an input that is solved for comes from."""
        self.swept = self._most_uncertain()
        """The inputs at whose ends the answer is worked out."""
        self._typical = [self._off_the_solution(case) for case in range(len(self.values))]
        sizes = np.abs([each for values in self.values for each in values.values()])
        self.number_width = 16 if np.nanmax(sizes) < 1e9 else 21  # Too narrow a cell shows ###.

    def _most_uncertain(self) -> list[NumericEntry]:
        entries = self.numeric.columns[0].entries.values()
        if self.report.sheet.solve or sum(not each.is_input for each in entries) > MOST_STEPS:
            return []
        order = {name: place for place, name in enumerate(self.report.influences)}
        uncertain = [each for each in entries if each.line.name in order and each.ends]
        return sorted(uncertain, key=lambda each: order[each.line.name])[:MOST_SWEPT]

    def _off_the_solution(self, case: int) -> dict[str, Draws]:
        """The values just off a solution, to set formats by, as a profit there is only noise."""
        column, values = self.numeric.columns[case], self.values[case]
        if column.equation is None:
            return values
        name = column.equation.input
        return self.numeric.values(column, {name: np.asarray(nudged(float(values[name])))})

    @property
    def case_names(self) -> list[str]:
        columns = self.numeric.columns
        own = self.say("Base", "基準") if len(columns) > 1 else self.say("Value", "値")
        return [column.name or own for column in columns]

    def write(self, cells: CellWriter, case: int, name: str, style: str, digits: str) -> None:
        """An entry in its cell. An input that a case leaves alone refers to the sheet's own."""
        entry, base = self.numeric.columns[case].entries[name], self.numeric.columns[0].entries
        _, row, column, _ = self.addresses[case][name]
        value = float(self.values[case][name])
        if solution := self.solutions.get((case, name)):
            cells.formula(row, column, solution.seen_from(cells.name), value, style, digits)
        elif not entry.is_input:
            formula = cells.spelt(entry.formula, self.addresses[case].__getitem__)
            cells.formula(row, column, formula, value, style, digits)
        elif entry.copies or (case and name in base and entry.is_like(base[name])):
            source = self.addresses[0][entry.copies or name]._replace(fixed="column")
            cells.formula(
                row, column, source.seen_from(cells.name), value, f"{style} quiet", digits
            )
        else:
            cells.number(row, column, value, "input", digits)

    def write_ends(self, cells: CellWriter, entry: NumericEntry, digits: str) -> None:
        for place, end in zip(self.ends.get(entry.name, ()), entry.ends or (), strict=False):
            if place.worksheet == cells.name:
                style = "input" if entry in self.swept else "row quiet"
                cells.number(place.row, place.column, end, style, digits)

    def digits(self, names: Iterable[str]) -> str:
        """One number format for these entries, in every case."""
        found = [
            (column.entries[name], float(values[name]))
            for name in names
            for column, values in zip(self.numeric.columns, self._typical, strict=True)
            if name in column.entries
        ]
        first, equation = found[0][0], self.numeric.columns[0].equation
        is_solved = equation and any(entry.name == equation.input for entry, _ in found)
        return number_format(
            [each for entry, value in found for each in (value, *(entry.ends or ()))],
            exact=not is_solved and all(e.literal and not e.literal.spread for e, _ in found),
            percent=first.is_percentage,
            money=bool(currency_of(physical(first.unit))),
        )

    @property
    def answer_digits(self) -> str:
        values, unit = [float(each[""]) for each in self.values], self.report.estimate.unit
        return number_format(values, exact=False, percent=False, money=bool(currency_of(unit)))

    def chart(
        self, kind: dict[str, str], title: Address, digits: str, unit: Address | None = None
    ) -> Any:
        """An empty chart. It takes its texts from cells, so that no name is read as a formula."""
        chart = self.file.add_chart(kind)
        chart.set_title({"name": [*title[:3]], "name_font": {"size": 12}})
        chart.set_legend({"position": "bottom"})
        grid = {"visible": True, "line": {"color": RULE}}
        values: dict[str, object] = {
            "num_format": digits,
            "major_gridlines": grid,
            "line": {"none": True},
        }
        values |= {"name": [*unit[:3]], "name_font": {"bold": False}} if unit else {}
        (chart.set_x_axis if kind["type"] == "bar" else chart.set_y_axis)(values)
        return chart
