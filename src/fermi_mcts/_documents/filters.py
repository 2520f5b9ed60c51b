"""A query's conditions as SQL. Every value, whether typed or from a file, is a bound parameter."""

import calendar
import json
import operator
import re
import sqlite3
import unicodedata
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from datetime import date, timedelta
from functools import partial

from fermi_mcts._documents.database import Column, Table
from fermi_mcts._documents.query import (
    BETWEEN,
    COMPARISONS,
    DATE_TESTS,
    IS,
    IS_NOT,
    PERIODS,
    STATES,
    TEXT_TESTS,
    Condition,
)
from fermi_mcts._errors import InputError
from fermi_mcts._sheet.lines import folded
from fermi_mcts._text import one_line
from fermi_mcts._units import Literal, Quantity, currency_of, parse_value
from fermi_mcts._units.units import linear_factor

MONTHS, WEEKDAYS = (
    ("January", "February", "March", "April", "May", "June", "July", "August", "September",
     "October", "November", "December"),
    ("Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday"),
)  # fmt: skip
NAMES_SHOWN = 12

_PERIOD = re.compile(r"([12]\d{3})(?:-Q([1-4])|-(\d\d)(?:-(\d\d))?)?")
_FIRST_NUMBER = re.compile(r"\d{1,3}(?:,\d{3})+|\d+(?:\.\d+)?")
_COMPARE = {">": operator.gt, "<": operator.lt, ">=": operator.ge, "<=": operator.le}
_NEGATIVE = (IS_NOT, "is not in", "lacks")


class CannotTell(InputError):
    """The query is sound, and the files do not hold what it asks for."""


def column_named(table: Table, name: str) -> Column:
    found = table.column(name) or next(
        (each for each in table.columns if folded(each.name) == folded(name)), None
    )
    if not found:
        names = some_names([each.name for each in table.columns])
        raise InputError(f"{table.name} has no column {name!r}. It has {names}.")
    return found


def some_names(names: Sequence[str]) -> str:
    shown = ", ".join(repr(one_line(each)[:40]) for each in names[:NAMES_SHOWN])
    return shown + " and more" * (len(names) > NAMES_SHOWN)


def plain_label(text: str) -> str:
    """A label as it is compared: the same for any case, spacing or accents."""
    letters = unicodedata.normalize("NFKD", text)
    return one_line(re.sub(r"[\u0300-\u036f]", "", letters)).casefold()


def factor_between(unit: str, wanted: str) -> float:
    """What puts a column's figures in the unit of others. Raises `InputError` if nothing does."""
    if unit == wanted:
        return 1
    if "%" in (unit, wanted) or not (factor := linear_factor(unit, wanted)):
        units = " and ".join(each or "no unit" for each in (wanted, unit))
        raise InputError(f"The query would mix figures in {units}. Choose rows of one kind.")
    return factor


@dataclass
class Selection:
    """The rows of one table that some conditions leave."""

    connection: sqlite3.Connection
    table: Table
    clauses: list[str] = field(default_factory=list)
    parameters: dict[str, object] = field(default_factory=dict)

    @property
    def sql(self) -> str:
        return f"FROM {self.table.sql} WHERE {' AND '.join(self.clauses) or 1}"

    def bound(self, value: object) -> str:
        name = f"p{len(self.parameters)}"
        self.parameters[name] = value
        return f":{name}"

    def looked_up(self, values: Mapping[object, float], key: Column) -> str:
        """The SQL for each row's value, by its key."""
        function = f"f{self.bound(None)[1:]}"
        self.connection.create_function(function, 1, values.get, deterministic=True)
        return f"{function}({key.sql})"

    def select(self, columns: str, rest: str = "") -> sqlite3.Cursor:
        return self.connection.execute(f"SELECT {columns} {self.sql} {rest}", self.parameters)

    def labels(self, column: Column) -> Sequence[str]:
        if not column.has_more_values:
            return column.values
        every = f"SELECT DISTINCT {column.sql} FROM {self.table.sql} WHERE {column.sql} NOT NULL"
        return [label for (label,) in self.connection.execute(every)]

    def in_one_unit(self, column: Column) -> tuple[str, str]:
        """The SQL of a column's numbers in these rows, all in one unit, and that unit."""
        if column.unit is not None:
            return column.sql, column.unit
        found = self.select(f"DISTINCT {column.unit_sql}", f"AND {column.sql} NOT NULL")
        units = [each or "" for (each,) in found] or [""]
        cases = " ".join(
            f"WHEN {self.bound(each)} THEN {self.bound(factor_between(each, units[0]))}"
            for each in units
        )
        return f"({column.sql} * CASE coalesce({column.unit_sql}, '') {cases} END)", units[0]

    def narrow(self, conditions: Sequence[Condition]) -> None:
        """Apply conditions: labels first, so that only their rows' cells matter; extremes last."""

        def order(condition: Condition) -> tuple[bool, bool]:
            is_label = column_named(self.table, condition.column).kind == "label"
            return condition.test in STATES[2:], not is_label

        for condition in sorted(conditions, key=order):
            column = column_named(self.table, condition.column)
            if column.unreadable and condition.test not in STATES[:2]:
                self.refuse_unread(column, "*[0-9=]*")
            self.clauses.append(f"({self._clause(column, condition)})")

    def refuse_unread(self, column: Column, pattern: str = "*") -> None:
        unread = f"AND {column.unread_sql} GLOB {self.bound(pattern)}"
        count, text, place, line = self.select(
            f"count(*), {column.unread_sql}, place, line", unread
        ).fetchone()
        if count:
            row = f", row {line}" if line else ""
            raise CannotTell(
                f"{count:,} of the cells under {column.name!r} could not be read, such as "
                f"{one_line(text)[:40]!r} in {place}{row}. Mend the file, or leave such rows out "
                f"of the query with '{column.name} is not empty'."
            )

    def _clause(self, column: Column, condition: Condition) -> str:
        test, cell = condition.test, column.sql
        if test in STATES[:2]:
            return f"{cell} {'NOT NULL' if 'not' in test else 'IS NULL'}"
        if test in STATES and column.kind != "label":
            extreme = "max" if test == "is largest" else "min"
            cell, _ = self.in_one_unit(column)
            return f"{cell} = (SELECT {extreme}({cell}) {self.sql})"
        kinds = {"label": self._on_labels, "number": self._on_numbers, "date": self._on_dates}
        if not (clause := kinds[column.kind](column, condition)):
            raise InputError(f"{column.name!r} holds {column.kind}s, so {test!r} does not apply.")
        return f"NOT coalesce({clause}, 0)" if test in _NEGATIVE else clause

    def _on_labels(self, column: Column, condition: Condition) -> str:
        test, labels = condition.test, {each: plain_label(each) for each in self.labels(column)}
        if test in COMPARISONS or test == BETWEEN:  # As of "12th" or "size 42".
            ends = [(sign, _figure(value).value) for sign, value in _ends(condition)]
            numbers = ((each, _FIRST_NUMBER.search(each)) for each in labels)
            chosen = [
                label
                for label, found in numbers
                if found and all(_COMPARE[s](float(found[0].replace(",", "")), n) for s, n in ends)
            ]
        elif test in (IS, IS_NOT, *TEXT_TESTS):
            chosen = []
            for value in condition.values:
                fits = _text_test(test, plain_label(value))
                if not (found := [label for label, plain in labels.items() if fits(plain)]):
                    fault = InputError if test in _NEGATIVE else CannotTell
                    raise fault(
                        f"No row of {self.table.name} has {value!r} under {column.name!r}, "
                        f"which holds {some_names([*labels])}."
                    )
                chosen += found
        else:
            return ""
        return f"{column.sql} IN (SELECT value FROM json_each({self.bound(json.dumps(chosen))}))"

    def _on_numbers(self, column: Column, condition: Condition) -> str:
        if condition.test in (IS, IS_NOT, *DATE_TESTS):
            return " OR ".join(self._compared(column, "=", each) for each in condition.values)
        return " AND ".join(self._compared(column, *each) for each in _ends(condition))

    def _compared(self, column: Column, sign: str, value: str) -> str:
        """A column against another or against a figure. A bare number is in each row's own unit."""
        other = self.table.column(value)
        if other and other.kind == "number" and not _FIRST_NUMBER.fullmatch(value):
            (left, unit), (right, other_unit) = map(self.in_one_unit, (column, other))
            factor = factor_between(other_unit, unit) if _are_alike(unit, other_unit) else 1
            return f"{left} {sign} {right} * {self.bound(factor)}"
        figure = _figure(value)
        cell, unit = self.in_one_unit(column) if figure.unit else (column.sql, column.unit or "")
        return f"{cell} {sign} {self.bound(_in_unit(figure, unit))}"

    def _on_dates(self, column: Column, condition: Condition) -> str:
        test, values = condition.test, condition.values
        if test in (IS, IS_NOT, *DATE_TESTS):
            return " OR ".join(map(partial(self._within, column), values))
        return " AND ".join(
            f"{column.sql} {sign} {self.bound(_days_of(column, period)[sign in ('>', '<=')])}"
            for sign, period in _ends(condition)
        )

    def _within(self, column: Column, period: str) -> str:
        for names, grain, code, first in ((MONTHS, "month", "m", 1), (WEEKDAYS, "day", "w", 0)):
            if period.title() in names:
                _check_grain(column, grain)
                number = self.bound(names.index(period.title()) + first)
                return f"CAST(strftime('%{code}', {column.sql}) AS INTEGER) = {number}"
        start, end = _days_of(column, period)
        return f"{column.sql} BETWEEN {self.bound(start)} AND {self.bound(end)}"


def _text_test(test: str, text: str) -> Callable[[str], object]:
    if test in (IS, IS_NOT):
        return text.__eq__
    pattern = re.compile(rf"(?<![a-z0-9]){re.escape(text)}")
    return pattern.match if test == "starts with" else pattern.search


def _ends(condition: Condition) -> list[tuple[str, str]]:
    if condition.test == BETWEEN:
        return list(zip((">=", "<="), condition.values, strict=True))
    sign = COMPARISONS.get(condition.test)
    return [(sign, condition.values[0])] if sign else []


def _are_alike(unit: str, other: str) -> bool:
    """Whether both are money, or of one dimension. A header may leave part of a unit unsaid."""
    is_money = currency_of(unit) == unit and currency_of(other) == other
    return bool(unit and other) and (is_money or Quantity(1, unit).fits(other))


def _figure(value: str) -> Quantity:
    literal = parse_value(value)
    if not isinstance(literal, Literal) or literal.spread:
        raise InputError(f"{value!r} is not a number, nor a column of numbers.")
    return literal.quantity


def _in_unit(figure: Quantity, unit: str) -> float:
    """In a column's unit, which a bare number is taken to be in."""
    if unit == "%":
        return float(f"{figure.si if figure.unit else figure.value / 100:.12g}")
    return float(f"{figure.to(unit).value:.12g}") if figure.unit and unit else figure.value


def _days_of(column: Column, period: str) -> tuple[str, str]:
    """A period's first and last day."""
    try:
        if not (found := _PERIOD.fullmatch(period)):
            raise ValueError(period)
        year, quarter, month, day = (int(each) if each else 0 for each in found.groups())
        grain = "day" if day else "month" if month else "quarter" if quarter else "year"
        first = date(year, month or max(3 * quarter - 2, 1), day or 1)
    except ValueError:
        forms = "2026, 2026-Q2, 2026-03 or 2026-03-15"
        raise InputError(f"{period!r} is not a period such as {forms}.") from None
    _check_grain(column, grain)
    return first.isoformat(), (day_after(first, grain) - timedelta(1)).isoformat()


def day_after(first: date, grain: str) -> date:
    """The day after the period of this grain that begins on `first`."""
    if grain == "day":
        return first + timedelta(1)
    for _ in range({"month": 1, "quarter": 3, "year": 12}[grain]):
        first += timedelta(calendar.monthrange(first.year, first.month)[1])
    return first


def _check_grain(column: Column, grain: str) -> None:
    if column.grain and PERIODS.index(grain) < PERIODS.index(column.grain):
        raise CannotTell(f"{column.name!r} names each {column.grain}, and no single {grain}.")
