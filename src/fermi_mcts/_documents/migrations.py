"""The tables in an index of format 2, which stored each as JSON."""

import numpy as np

from fermi_mcts._documents.columns import ColumnValues, read_dates, read_labels
from fermi_mcts._documents.dates import Period
from fermi_mcts._documents.grids import Origin
from fermi_mcts._documents.parts import Part, named_apart
from fermi_mcts._documents.passages import UNDER, file_of
from fermi_mcts._record import Record


class _Measure(Record):
    values: list[float | None]
    units: list[str]


class _TableRecord(Record):
    """Column by column. Every list has an item for each row."""

    document: str
    heading: str
    lines: list[int]
    labels: dict[str, list[str]]
    measures: dict[str, _Measure]
    periods: list[Period]
    is_total: list[bool]


def part_of_format_2(record: str) -> Part:
    old = _TableRecord.model_validate_json(record)
    columns = [read_labels(name or "item", cells) for name, cells in old.labels.items()]
    if any(map(any, old.periods)):
        columns.insert(0, read_dates("date", list(map(str, old.periods)), Period()))
    for name, measure in old.measures.items():
        values, units = np.array(measure.values, float), np.array(measure.units, object)
        columns.append(ColumnValues(name, "number", values, units=units))
    origin = Origin(
        file=file_of(old.document),
        place=old.document,
        heading=old.heading.partition(UNDER)[2],
        has_lines=bool(old.lines),
    )
    lines = np.array(old.lines or [0] * len(old.is_total))
    return Part(origin, named_apart(columns), lines, np.flatnonzero(np.logical_not(old.is_total)))
