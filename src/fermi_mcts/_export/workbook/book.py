"""What the worksheets of one workbook share: where each figure stands, and how it is written."""

from collections.abc import Iterable
from typing import Any

import numpy as np

from fermi_mcts._export.canvas import RULE
from fermi_mcts._export.ledger import LedgerEntry
from fermi_mcts._export.report import Report
from fermi_mcts._export.workbook.cells import Address, Cells, number_format
from fermi_mcts._units import currency_of, physical


class Book:
    """A `case` is a position in `ledger.columns`, where 0 is the sheet itself."""

    def __init__(self, file: Any, report: Report) -> None:
        self.file, self.report, self.say, self.ledger = file, report, report.say, report.ledger
        self.values = [self.ledger.values(column) for column in self.ledger.columns]
        self.addresses: list[dict[str, Address]] = [{} for _ in self.ledger.columns]
        self.ends: dict[str, tuple[Address, Address]] = {}
        """Of the uncertain inputs."""
        sizes = np.abs([each for values in self.values for each in values.values()])
        self.number_width = 16 if np.nanmax(sizes) < 1e9 else 21  # Too narrow a cell shows ###.

    @property
    def case_names(self) -> list[str]:
        columns = self.ledger.columns
        own = self.say("Base", "基準") if len(columns) > 1 else self.say("Value", "値")
        return [column.name or own for column in columns]

    def write(self, cells: Cells, case: int, name: str, style: str, digits: str) -> None:
        """An entry in its cell. An input that a case leaves alone refers to the sheet's own."""
        entry, base = self.ledger.columns[case].entries[name], self.ledger.columns[0].entries
        _, row, column, _ = self.addresses[case][name]
        value = float(self.values[case][name])
        if not entry.is_input:
            formula = cells.spelt(entry.formula, self.addresses[case].__getitem__)
            cells.formula(row, column, formula, value, style, digits)
        elif entry.copies or (case and name in base and entry.is_like(base[name])):
            source = self.addresses[0][entry.copies or name]._replace(fixed="column")
            cells.formula(
                row, column, source.seen_from(cells.name), value, f"{style} quiet", digits
            )
        else:
            cells.number(row, column, value, "input", digits)

    def write_ends(self, cells: Cells, entry: LedgerEntry, digits: str) -> None:
        for place, end in zip(self.ends.get(entry.name, ()), entry.ends or (), strict=False):
            cells.number(place.row, place.column, end, "input", digits)

    def digits(self, names: Iterable[str]) -> str:
        """One number format for these entries, in every case."""
        found = [
            (column.entries[name], float(values[name]))
            for name in names
            for column, values in zip(self.ledger.columns, self.values, strict=True)
            if name in column.entries
        ]
        first = found[0][0]
        return number_format(
            [each for entry, value in found for each in (value, *(entry.ends or ()))],
            exact=all(entry.literal and not entry.literal.spread for entry, _ in found),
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
        """An empty one. It takes its texts from cells, so that no name is read as a formula."""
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
