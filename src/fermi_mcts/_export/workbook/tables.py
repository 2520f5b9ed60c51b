"""The lines that vary, in one case: an index in columns, and any others in rows."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import product
from typing import Any

from fermi_mcts._export.canvas import COLOURS, MAIN
from fermi_mcts._export.conversions import numeral, titled
from fermi_mcts._export.grids import NumericTable, in_rows, is_series, labels_of
from fermi_mcts._export.workbook.book import Book
from fermi_mcts._export.workbook.cells import CellWriter, column_width, formula_words, number_format
from fermi_mcts._sheet import Breakdown, Index
from fermi_mcts._units import currency_of, physical, unit_label

FIRST = 2
"""The column of the first member, after those of the label and the unit."""
MOST_SERIES = 12


@dataclass
class _Block:
    """A table as it is laid out."""

    table: NumericTable
    across: Index
    down: list[Index]
    header: int = 0
    rows: dict[int, tuple[str, list[str]]] = field(default_factory=dict)
    """By row, its label and the names of its entries."""

    @staticmethod
    def of(table: NumericTable) -> "_Block":
        across = table.axis
        return _Block(table, across, [each for each in table.indexes if each != across])

    def members(self) -> Iterator[tuple[str, list[str]]]:
        rows = in_rows(self.table.cells, self.table.indexes, self.across)
        for label, row in zip(labels_of(self.down), rows, strict=True):
            yield label or self.table.name, list(row)

    @property
    def last(self) -> int:
        """The column of the last member."""
        return FIRST + len(self.across.members) - 1


class TablesWorksheet:
    """Lines that vary by the same one index share a header. Each larger table has its own."""

    def __init__(self, book: Book, case: int) -> None:
        self._book, self._case, self._say = book, case, book.say
        self._column = column = book.numeric.columns[case]
        plain = " ".join(re.findall(r"\w+", column.name))[:20].strip()  # As a worksheet is named.
        self._cells = CellWriter(book.file, f"Tables {case} {plain}".strip() if case else "Tables")
        self._blocks = [_Block.of(each) for each in column.tables.values() if not each.is_index]
        order = {line.stem: place for place, line in enumerate(book.report.sheet.lines)}
        self._blocks.sort(key=lambda each: order.get(each.table.line.stem, len(order)))
        self._blocks.sort(key=lambda each: (1, "") if each.down else (0, each.across.name))
        self._end_rows: dict[int, str] = {}
        self._end = 1
        for place, block in enumerate(self._blocks):
            earlier = self._blocks[place - 1] if place and not block.down else None
            is_joined = earlier and earlier.across == block.across
            self._place(block, earlier.header if earlier and is_joined else None)
        for table in column.tables.values():
            if table.is_index:
                self._place_index(table)

    def _place(self, block: _Block, header: int | None) -> None:
        book, at = self._book, self._cells.at
        if header is None:
            header, self._end = self._end + 1, self._end + 2
        block.header = header
        for row, (label, names) in enumerate(block.members(), self._end):
            block.rows[row] = label, names
            for column, name in enumerate(names, FIRST):
                book.addresses[self._case][name] = at(row, column)
        self._end += len(block.rows) + bool(block.down)
        for label, names in () if self._case else block.rows.values():
            ranged = [(n, e) for n, e in enumerate(names, FIRST) if self._column.entries[e].ends]
            for column, name in ranged:
                book.ends[name] = at(self._end, column), at(self._end + 1, column)
            sides = [self._say("low (5%)", "下限 (5%)"), self._say("high (95%)", "上限 (95%)")]
            for side in sides if ranged else ():
                self._end_rows[self._end] = f"{label}, {side}" if block.down else side
                self._end += 1

    def _place_index(self, table: NumericTable) -> None:
        """Give an index's numbers their cells: those of the first header that it runs across."""
        block = next((each for each in self._blocks if each.across == table.axis), None)
        if block is None:
            self._blocks.append(block := _Block.of(table))
            self._place(block, None)
            return
        for column, name in enumerate(table.cells, FIRST):
            self._book.addresses[self._case][name] = self._cells.at(block.header, column, "row")

    def write(self) -> None:
        book, cells = self._book, self._cells
        labels = [e for b in self._blocks for e in (b.table.name, *(r[0] for r in b.rows.values()))]
        members = [member for block in self._blocks for member in block.across.members]
        units = [unit_label(block.table.scale.unit) for block in self._blocks]
        last = max(block.last for block in self._blocks) + 1
        cells.page.set_column(0, 0, column_width(labels, 22))
        cells.page.set_column(1, 1, column_width(units, 8))
        cells.page.set_column(FIRST, last, column_width(members, book.number_width - 2))
        cells.page.freeze_panes(0, 1)
        cells.page.ignore_errors({"number_stored_as_text": "A1:XFD1048576"})  # Members are labels.
        case = self._say(f"Case: {self._column.name}", f"ケース：{self._column.name}")
        cells.text(0, 0, case if self._case else book.report.title, "title")
        for block in self._blocks:
            if min(block.rows) == block.header + 1:
                self._write_header(block)
            self._write_rows(block)
            self._write_totals(block)
        for row, label in self._end_rows.items():
            cells.text(row, 0, label, "quiet indent")

    def _write_header(self, block: _Block) -> None:
        cells, say, row, index = self._cells, self._say, block.header, block.across
        title = block.table.name if block.down else say(f"By {index.name}", f"{index.name}別")
        cells.text(row, 0, title, "heading")
        cells.text(row, 1, say("Unit", "単位"), "heading")
        for column, member in enumerate(index.members, FIRST):
            if index.name in self._column.tables:
                cells.number(row, column, float(member), "heading right", "General")
            else:
                cells.text(row, column, member, "heading right")
        sharing = [each for each in self._blocks if each.header == row]
        has_totals = any(each.table.total([index]) for each in sharing)
        total = (block.down and self._total_in(block)) or say("Total", "合計")
        cells.text(row, block.last + 1, total * has_totals, "heading right")

    def _write_rows(self, block: _Block) -> None:
        book, cells, table = self._book, self._cells, block.table
        digits = "General" if table.is_index else book.digits(table.cells.flat)
        for row, (label, names) in block.rows.items():
            cells.text(row, 0, label, "row")
            cells.text(row, 1, unit_label(table.scale.unit), "row quiet")
            cells.text(row, block.last + 1, "", "row")
            for name in names:
                book.write(cells, self._case, name, "row", digits)
                if not self._case:
                    book.write_ends(cells, self._column.entries[name], digits)
        said = ["" if block.down else self._total_in(block), self._note(block)]
        note = "" if table.is_index else ". ".join(filter(None, said))
        cells.text(
            block.header if block.down else min(block.rows), block.last + 2, note, "quiet indent"
        )

    def _note(self, block: _Block) -> str:
        """Its formula, or its members' sources."""
        table, say = block.table, self._say
        if table.written:
            return "; ".join(filter(None, [formula_words(table.written), table.line.note]))
        members: dict[str, list[str]] = {}
        labels = product(*(each.members for each in table.indexes))
        for label, name in zip(labels, table.cells.flat, strict=True):
            entry = self._column.entries[name]
            origin = (
                self._book.report.origin(entry) if entry.is_input else formula_words(entry.written)
            )
            members.setdefault(origin, []).append(" ".join(label))
        *rare, usual = sorted(members, key=lambda origin: len(members[origin]))
        if len(members[usual]) == 1:
            return ". ".join(f"{label}: {origin}" for origin, [label] in members.items())
        said = [f"{', '.join(members[origin])}: {origin}" for origin in rare]
        return ". ".join([*said, say(f"The rest: {usual}", f"その他：{usual}") if rare else usual])

    def _total_in(self, block: _Block) -> str:
        """Such as "Total (EUR)", where a row's total has another unit than its cells."""
        total = block.table.total([block.across])
        is_other = total and total.unit and total.unit != block.table.scale.unit
        return titled(self._say("Total", "合計"), total.unit) if total and is_other else ""

    def _write_totals(self, block: _Block) -> None:
        table, first, below = block.table, min(block.rows), max(block.rows) + 1
        for row in block.rows:
            self._write_total(block, [block.across], (row, FIRST), (row, block.last), row, "bold")
        if block.down and (total := table.total(block.down)):
            self._cells.text(below, 0, self._say("Total", "合計"), "total")
            self._cells.text(below, 1, unit_label(total.unit), "total")
            self._cells.text(below, block.last + 1, "", "total")
            for column in range(FIRST, block.last + 1):
                self._write_total(block, block.down, (first, column), (below - 1, column), below)
            self._write_total(block, table.indexes, (first, FIRST), (below - 1, block.last), below)

    def _write_total(
        self,
        block: _Block,
        over: Sequence[Index],
        start: tuple[int, int],
        end: tuple[int, int],
        row: int,
        style: str = "total",
    ) -> None:
        """Total the cells from `start` to `end`, beside or below them, if they add up."""
        if (total := block.table.total(over)) is None:
            return
        cells, values = self._cells, self._book.values[self._case]
        rows = [block.rows[each][1] for each in range(start[0], end[0] + 1)]
        names = [name for names in rows for name in names[start[1] - FIRST : end[1] - FIRST + 1]]
        value = total.factor * sum(float(values[name]) for name in names)
        formula = f"SUM({cells.at(*start).through(cells.at(*end), cells.name)})"
        formula += "" if total.factor == 1 else f" * {numeral(total.factor)}"
        money = bool(currency_of(physical(total.unit)))
        digits = number_format([value], exact=False, percent=False, money=money)
        column = block.last + 1 if block.across in over else start[1]
        cells.formula(row, column, formula, value, "row bold" if style == "bold" else style, digits)

    def chart(self, main: Breakdown) -> Any | None:
        """A table's chart: stacked where its rows add up, and else lines or columns."""
        book, cells, name = self._book, self._cells, self._cells.name
        [block] = [e for e in self._blocks if e.table.breakdown and e.table.line == main.row.line]
        rows, adds_up = list(block.rows), bool(block.down and block.table.total(block.down))
        if len(rows) > MOST_SERIES:
            if not adds_up:
                return None
            rows = [rows[-1] + 1]
        is_line = is_series(main.computed, block.across) and not (adds_up and len(rows) > 1)
        kind = {"type": "line" if is_line else "column"}
        kind |= {"subtype": "stacked"} if adds_up and not is_line else {}
        unit = cells.at(rows[0], 1) if block.table.scale.unit else None
        title = cells.at(block.header if block.down else rows[0], 0)
        chart = book.chart(kind, title, book.digits(block.table.cells.flat), unit)
        colours = [MAIN] if len(rows) == 1 else COLOURS
        for place, row in enumerate(rows):
            series = {
                "name": [name, row, 0],
                "categories": [name, block.header, FIRST, block.header, block.last],
                "values": [name, row, FIRST, row, block.last],
                "gap": 60,
            }
            if place < len(colours):
                series["line" if is_line else "fill"] = {"color": colours[place]}
            chart.add_series(series)
        chart.set_x_axis({"label_position": "low"})
        chart.set_legend({"position": "bottom"} if len(rows) > 1 else {"none": True})
        return chart
