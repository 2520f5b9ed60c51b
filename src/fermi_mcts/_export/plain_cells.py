"""An estimate as CSV: the answer and each line in a row, then each table, then the notes."""

import csv
import io
import math
from collections.abc import Iterable, Iterator, Sequence

import numpy as np

from fermi_mcts._api import Estimate
from fermi_mcts._api.remarks import what_was_solved
from fermi_mcts._export.conversions import titled
from fermi_mcts._export.grids import in_rows, index_across, labels_of
from fermi_mcts._export.report import Report
from fermi_mcts._sheet import Breakdown, Row, breakdowns, compute
from fermi_mcts._sheet.propagation import ends_of
from fermi_mcts._tables import as_cell
from fermi_mcts._text import one_line
from fermi_mcts._units import physical, unit_label

CsvRow = Sequence[str | float]


def plain_cells(report: Report) -> str:
    """The CSV text, with a byte order mark, without which Excel misreads all but ASCII."""
    rows = list(_lines(report))
    for line in breakdowns(compute(report.sheet)):
        rows += [[], *_table(report, line)]
    rows += [[], *([each] for each in [report.title, *report.afterword])]
    width, content = max(map(len, rows)), io.StringIO()
    csv.writer(content).writerows([*map(_cell, row), *[""] * (width - len(row))] for row in rows)
    return f"\ufeff{content.getvalue()}"


def _lines(report: Report) -> Iterator[CsvRow]:
    say, answer = report.say, report.say("Answer", "答え")
    header = say("Line,Value,Low,High,Unit,Formula,Source", "要素,値,下限,上限,単位,式,根拠")
    yield [*header.split(",")]
    about = " ".join([*report.doubts, *what_was_solved(report.estimate)])
    yield [answer, *_answer(report.estimate), report.unit, "", about]
    for name, case in report.case_estimates.items():
        yield [f"{answer}: {name}", *_answer(case), report.unit]
    computed = compute(report.sheet)
    rows = {**computed.rows, computed.goal_name: computed.goal_reached}
    for line in report.sheet.lines:
        figures = _figures(rows[line.name]) if line.name in rows else ["", "", "", ""]
        if line.uses:
            yield [line.name, *figures, line.text, line.note]
        else:
            yield [line.name, *figures, "", report.origin(line)]


def _table(report: Report, line: Breakdown) -> Iterator[CsvRow]:
    """An index in columns, any others in rows, and such totals as mean something."""
    axis = index_across(line.computed, line.indexes)
    down = [each for each in line.indexes if each != axis]
    below = line.total(*(each.name for each in down)) if down else None
    beside = line.total(axis.name)

    def rows(part: Breakdown, labels: Iterable[str]) -> Iterator[CsvRow]:
        cells = in_rows(part.values, part.indexes, axis)
        if beside and (totals := part.total(axis.name)):
            cells = np.column_stack([cells, totals.values.ravel()])
        return ([label, *row] for label, row in zip(labels, cells.tolist(), strict=True))

    total = report.say("Total", "合計")
    yield [
        titled(line.name, line.unit),
        *axis.members,
        *([titled(total, beside.unit)] if beside else []),
    ]
    yield from rows(line, (each or line.name for each in labels_of(down)))
    yield from rows(below, [titled(total, below.unit)]) if below else ()


def _answer(estimate: Estimate) -> CsvRow:
    low, high = estimate.interval.low, estimate.interval.high
    return [estimate.value, low, high] if low < high else [estimate.value, "", ""]


def _figures(row: Row) -> CsvRow:
    """Its value, the ends of an uncertain input, and the unit of all three."""
    if row.over:
        return ["", "", "", unit_label(row.unit)]
    is_range = row.term.varies and not row.uses and not row.line.is_unknown
    ends: CsvRow = (
        [row.from_si(end, physical(row.unit)) for end in ends_of(row)] if is_range else ["", ""]
    )
    return [row.value, *ends, unit_label(row.unit)]


def _cell(content: str | float) -> str:
    if isinstance(content, str):
        return as_cell(one_line(content))
    return f"{content + 0.0:.12g}" if math.isfinite(content) else ""
