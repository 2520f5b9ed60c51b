"""A table as the index keeps it: labels, dates and columns of figures."""

from functools import cached_property
from itertools import compress

from fermi_mcts._documents.periods import Period
from fermi_mcts._language.names import fold
from fermi_mcts._record import Record

VALUE = "value"
"""The name of a column whose rows say what it measures."""


class Measure(Record):
    values: list[float | None]
    units: list[str]
    document: str = ""
    """Where it is borrowed from, if from another table."""

    @cached_property
    def stated_units(self) -> set[str]:
        return {unit for unit, x in zip(self.units, self.values, strict=True) if x is not None}


class Table(Record):
    """Column by column. Every list has an item for each row."""

    document: str
    heading: str
    lines: list[int]
    """Empty where the file has no lines to cite, as in Word."""
    labels: dict[str, list[str]]
    measures: dict[str, Measure]
    periods: list[Period]
    is_total: list[bool]

    @cached_property
    def distinct(self) -> dict[str, dict[str, str]]:
        """Each column's labels, but for those of totals, with the text to search each by."""
        counted = [not each for each in self.is_total]
        return {
            name: {label: f" {fold(label)}" for label in dict.fromkeys(compress(cells, counted))}
            for name, cells in self.labels.items()
        }
