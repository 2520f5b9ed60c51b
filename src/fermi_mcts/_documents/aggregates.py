"""Running a query: the figure that it comes to, and the rows that it is from."""

import math
import statistics
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from itertools import combinations, pairwise, product

from fermi_mcts._documents import query as words
from fermi_mcts._documents.database import Column, Database, Table
from fermi_mcts._documents.filters import (
    CannotTell,
    Selection,
    column_named,
    day_after,
    factor_between,
    plain_label,
    some_names,
)
from fermi_mcts._documents.passages import UNDER
from fermi_mcts._documents.query import Grouping, Operand, Query
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import Citation, folded
from fermi_mcts._text import so_many
from fermi_mcts._units import (
    PERCENT,
    Quantity,
    Unit,
    as_change,
    currency_of,
    divide_units,
    multiply_units,
    physical,
    read_unit,
)
from fermi_mcts._units.dimensions import COUNT
from fermi_mcts._units.registry import measure_symbol, split_multiple
from fermi_mcts._units.units import linear_factor

MOST_GROUPS = 100_000
LONGEST_NAME = 40
ROWS_CITED = 12
PLACES_CITED = 3
DAYS_AT_AN_EDGE = 4
"""A log that starts and ends this near the edges of months covers those whole months."""

_FUNCTIONS = {words.SUM: "sum", words.MEAN: "avg", words.LARGEST: "max", words.SMALLEST: "min"}
_GROUPS = {
    "": "{0}",
    "day": "{0}",
    "week": "date({0}, '-6 days', 'weekday 1')",
    "month": "substr({0}, 1, 7)",
    "quarter": "substr({0}, 1, 5) || 'Q' || ((substr({0}, 6, 2) + 2) / 3)",
    "year": "substr({0}, 1, 4)",
}
_CALENDAR = ("week", "month", "quarter", "year")
_PICKS: dict[str, Callable[[Iterable[float]], float]] = {
    "largest": max,
    "smallest": min,
    "mean": statistics.fmean,
}


class SeveralRows(InputError):
    """A query asks for one value, and its rows have several."""


@dataclass(frozen=True)
class Outcome:
    values: dict[str, float]
    """By each group's label. A query that comes to one figure has it under no label."""
    unit: str
    """The table's own, and "%" for fractions."""
    citation: Citation
    signs: tuple[str, ...] = ()
    """The words that joined its columns, such as "times"."""

    def measured_in(self, unit: Unit) -> tuple[float, Unit] | None:
        """The factor that puts the values in a unit, or None if they cannot be in it.

        The unit may say what a header leaves out: what is counted, and what it is for each of.
        """
        if self.unit == "%":
            return 100, unit if ("percent", 1) in unit.powers else Unit(PERCENT.powers, unit.things)
        if not self.unit:
            return (1 / _multiple_in(unit) if "over" in self.signs else 1), unit
        own = read_unit(self.unit)
        if self.unit.startswith("delta_"):
            unit = as_change(unit)
        versions = [own, own * Unit.of("day")] if ("night", -1) in unit.things else [own]
        if self.unit.startswith("1/"):
            versions.append(own * Unit(unit.numerator.powers))
        if self.signs:  # The other column may be of kilos or hours without saying so.
            kept = (each for each in own.powers if each[1] > 0 or each[0] in _CALENDAR)
            versions.append(Unit(tuple(kept)))
            money = [each for each in unit.powers if currency_of(each[0])]
            if money and not currency_of(self.unit) and "minute" not in self.unit:  # Or of money.
                versions.append(Unit(tuple(money)) / Unit(own.denominator.powers))
        bases = [each for each in unit.powers if each[1] < 0]
        for count, version in product(range(len(bases) + 1), versions):
            for added in combinations(bases, count):
                stated = physical(unit / Unit(added))
                if stated and Quantity(1, physical(version)).fits(stated):
                    factor = linear_factor(physical(version), stated)
                    return (factor, unit) if factor else None
        return None


@dataclass(frozen=True)
class Catalog:
    """The tables of all the user's files, by the names that a query calls them."""

    tables: dict[str, tuple[Database, Table]]

    @staticmethod
    def of(databases: Sequence[Database]) -> "Catalog":
        """Each table is called by the first part of its name that no other table has."""
        every = [(database, table) for database in databases for table in database.tables]
        uses = Counter(part for _, table in every for part in {*map(folded, _parts(table))})
        tables: dict[str, tuple[Database, Table]] = {}
        for database, table in every:
            name = next((each for each in _parts(table) if uses[folded(each)] == 1), table.name)
            name = name if len(name) <= LONGEST_NAME else name[:LONGEST_NAME].rsplit(" ", 1)[0]
            tables[f"{name} {len(tables) + 1}" if name in tables else name] = database, table
        return Catalog(tables)

    def named(self, name: str) -> tuple[Database, Table]:
        if name in self.tables:
            return self.tables[name]
        found = [
            (database, table)
            for short, (database, table) in self.tables.items()
            if folded(name) in map(folded, [short, table.name, *table.files, *_parts(table)])
        ]
        if len(found) != 1:
            fault = "Several tables are" if found else "No table is"
            raise InputError(
                f"{fault} called {name!r}. The files have {some_names([*self.tables])}."
            )
        return found[0]

    def run(self, query: Query) -> Outcome:
        """Raises `CannotTell` if the files lack what it asks for, and else `InputError`."""
        database, table = self.named(query.table)
        with database.connect() as connection:
            rows = Selection(connection, table)
            rows.narrow(query.conditions)
            if not rows.select("1", "LIMIT 1").fetchone():
                raise CannotTell(_no_rows(table, query))
            measure, unit = self._measure(rows, query)
            if query.aggregate == words.SPAN:
                span = _span(rows, column_named(table, query.measure[0].column))
                values, unit = {"": span.value}, span.unit
            else:
                values = _aggregated(rows, query, measure)
            if query.grouping and query.grouping.pick and values:
                values = {"": _PICKS[query.grouping.pick](values.values())}
            if not values:
                raise CannotTell(f"The rows of {table.name} that were asked for are blank there.")
            signs = tuple(each.sign for each in query.measure[1:])
            return Outcome(values, unit, _citation(rows, query, measure), signs)

    def _measure(self, rows: Selection, query: Query) -> tuple[str, str]:
        """Its SQL and its unit. Operands are joined from left to right."""
        if query.aggregate == words.COUNT:
            return "1", ""
        if query.aggregate not in words.AGGREGATES:
            return column_named(rows.table, query.measure[0].column).sql, ""
        sql, unit = self._operand(rows, query.measure[0])
        for operand in query.measure[1:]:
            other, other_unit = self._operand(rows, operand)
            sign = words.SIGNS[operand.sign]
            if sign in "*/":
                sql, unit = f"({sql} {sign} {other})", _joined_unit(unit, sign, other_unit)
            else:  # A blank adds nothing, unless both are blank.
                unit = unit or other_unit
                other = f"{sign}{other} * {rows.bound(factor_between(other_unit or unit, unit))}"
                sql = f"coalesce({sql} + {other}, {sql}, {other})"
                if sign == "-" and other_unit == unit in ("degC", "degF"):
                    unit = f"delta_{unit}"
        return sql, unit

    def _operand(self, rows: Selection, operand: Operand) -> tuple[str, str]:
        if not operand.table:
            return _numbers(rows, column_named(rows.table, operand.column))
        database, table = self.named(operand.table)
        key = column_named(rows.table, operand.key)
        needed = [each for (each,) in rows.select(f"DISTINCT {key.sql}")]
        with database.connect() as connection:
            others = Selection(connection, table)
            sql, unit = _numbers(others, column_named(table, operand.column))
            prices = _by_label(others, sql, needed)
        return rows.looked_up(prices, key), unit


def _parts(table: Table) -> list[str]:
    return table.name.split(UNDER)


def _no_rows(table: Table, query: Query) -> str:
    tested = [column_named(table, each.column) for each in query.conditions]
    dates = {
        f" Its dates run from {each.low} to {each.high}." for each in tested if each.kind == "date"
    }
    where = " and ".join(map(str, query.conditions))
    return f"{table.name} has no row" + (where and f" where {where}") + "." + "".join(dates)


def _multiple_in(unit: Unit) -> float:
    """What a unit scales a plain ratio by: a hundredth, for both `%` and `L/100km`."""
    return math.prod(
        (size.scale if size.dimension == COUNT else split_multiple(symbol)[0]) ** power
        for symbol, power in unit.powers
        for size in [measure_symbol(symbol)]
    )


def _joined_unit(one: str, sign: str, other: str) -> str:
    """The unit of two columns that are multiplied or divided. A share of a share is one too."""
    if (one, sign, other) == ("%", "*", "%"):
        return "%"
    units = (each.replace("%", "") for each in (one, other))
    return (_unit_of_product if sign == "*" else divide_units)(*units)


def _unit_of_product(one: str, other: str) -> str:
    """The unit of two columns multiplied. A price with no basis is per the other's unit."""
    for price, amount in ((one, other), (other, one)):
        basis = amount.partition("/")[0]
        if price and currency_of(price) == price and basis not in ("", "1"):
            if basis in ("s", "second", "minute") or currency_of(basis):
                raise InputError(f"A price in {price} is multiplied by {basis}, and is not per it.")
            return multiply_units(divide_units(price, basis), amount)
    return multiply_units(one, other)


def _numbers(rows: Selection, column: Column) -> tuple[str, str]:
    """The SQL of a column's numbers, all in one unit, and that unit."""
    if column.kind != "number":
        raise InputError(f"{column.name!r} holds {column.kind}s, and no numbers.")
    if column.unreadable:
        rows.refuse_unread(column)
    return rows.in_one_unit(column)


def _by_label(rows: Selection, number: str, labels: Sequence[str | None]) -> dict[object, float]:
    """Each label's number, from the column of labels that names all of them once."""
    wanted = {each: plain_label(str(each)) for each in labels}
    fewest_lacking = list(wanted)
    for column in (each for each in rows.table.columns if each.kind != "date"):
        pairs = rows.select(f"{column.sql}, {number}", f"AND {number} NOT NULL").fetchall()
        found = {plain_label(str(label)): value for label, value in pairs}
        lacking = [each for each, plain in wanted.items() if plain not in found]
        if not lacking and len(found) == len(set(pairs)):
            return {each: found[plain] for each, plain in wanted.items()}
        fewest_lacking = min(fewest_lacking, lacking or fewest_lacking, key=len)
    names = some_names([str(each or "a blank") for each in fewest_lacking])
    raise CannotTell(f"{rows.table.name} has no single figure for {names}.")


def _aggregated(rows: Selection, query: Query, measure: str) -> dict[str, float]:
    group, aggregate = _group(rows.table, query.grouping), query.aggregate
    filled = f"AND {measure} NOT NULL AND {group} NOT NULL"
    # The largest site is known despite a row with no site, but every row falls in some month.
    if (grouping := query.grouping) and (grouping.period or not grouping.pick):
        [(left,)] = rows.select("count(*)", f"AND {measure} NOT NULL AND {group} IS NULL")
        if left:
            raise InputError(
                f"The groups would leave out {so_many(left, 'row')} with no {grouping.column}. "
                f"Fill that in, or add 'where {grouping.column} is not empty'."
            )
    if aggregate in (words.MEDIAN, words.FIRST, words.LAST):
        dates = [each.sql for each in rows.table.columns if each.kind == "date"]
        undated = "NULLS LAST" if aggregate == words.FIRST else "NULLS FIRST"
        order = f"ORDER BY {', '.join([*(f'{each} {undated}' for each in dates[:1]), 'line'])}"
        groups: dict[str, list[float]] = {}
        for label, value in rows.select(f"{group}, {measure}", f"{filled} {order}"):
            groups.setdefault(_label(label), []).append(value)
        if aggregate == words.MEDIAN:
            return {label: statistics.median(each) for label, each in groups.items()}
        return {label: each[-(aggregate == words.LAST)] for label, each in groups.items()}
    different = f"count(DISTINCT {measure})"
    figure = {words.COUNT: "count(*)", words.DIFFERENT: different}.get(
        aggregate, f"{_FUNCTIONS.get(aggregate, 'min')}({measure})"
    )
    is_one = f"min({measure}) = max({measure})" if aggregate == words.VALUE else "1"
    rest = f"{filled} GROUP BY 1 ORDER BY 1 LIMIT {MOST_GROUPS + 1}"
    found = rows.select(f"{group}, {figure}, {is_one}", rest).fetchall()
    if len(found) > MOST_GROUPS:
        raise InputError(f"A query may make at most {MOST_GROUPS:,} groups.")
    if not all(is_one for *_, is_one in found):
        raise SeveralRows("Several rows have a value there. Narrow them, or take a sum or a mean.")
    return {_label(label): float(value) for label, value, _ in found}


def _label(cell: str | float) -> str:
    return cell if isinstance(cell, str) else f"{cell:.12g}"


def _group(table: Table, grouping: Grouping | None) -> str:
    if not grouping:
        return "''"
    column = column_named(table, grouping.column)
    if grouping.period and column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    return _GROUPS[grouping.period or column.grain or ""].format(column.sql)


def _span(rows: Selection, column: Column) -> Quantity:
    """The time that the rows cover, with the period that the last of them stands for."""
    if column.kind != "date":
        raise InputError(f"{column.name!r} holds no dates.")
    cells = rows.select(f"DISTINCT {column.sql}", f"AND {column.sql} NOT NULL ORDER BY 1")
    days = [date.fromisoformat(each) for (each,) in cells]
    grain, gaps = column.grain or "day", [(b - a).days for a, b in pairwise(days)]
    if grain != "day":
        return (
            Quantity(3 * len(days), "month") if grain == "quarter" else Quantity(len(days), grain)
        )
    if not gaps:
        raise CannotTell(f"{column.name!r} has too few dates to show what time the rows cover.")
    first, last = days[0], days[-1]
    months = 12 * (last.year - first.year) + last.month - first.month + 1
    if len(days) == months and min(gaps) > 21:
        return Quantity(months, "month")
    if all(gap % 7 == 0 for gap in gaps):
        return Quantity(((last - first).days + min(gaps)) / 7, "week")
    edge = timedelta(max(DAYS_AT_AN_EDGE, 2 * statistics.median(gaps)))
    if timedelta(first.day) <= edge and day_after(last.replace(day=1), "month") - last <= edge:
        return Quantity(months, "month")
    if all(day.weekday() < 6 for day in days) and first.weekday() == 0 and last.weekday() >= 4:
        return Quantity((last - first).days // 7 + 1, "week")
    return Quantity((last - first).days + 1, "day")


def _citation(rows: Selection, query: Query, measure: str) -> Citation:
    """The files and rows, then the query and how much of the table it takes in."""
    table, filled = rows.table, f"AND {measure} NOT NULL"
    dated = next((each for each in table.columns if each.kind == "date"), None)
    day = dated.sql if dated else "NULL"
    count, used, first, last = rows.select(
        f"count(*), count({measure}), min({day}), max({day})"
    ).fetchone()
    places = [each for (each,) in rows.select("DISTINCT place", filled)]
    document = "; ".join(places[:PLACES_CITED])
    if len(places) > PLACES_CITED:
        document += f"; and {len(places) - PLACES_CITED:,} more"
    elif len(places) == 1 and (lines := _lines(rows, filled, used)):
        document += f", {lines}"
    parts = [f"{used:,} of {table.rows:,} rows"]
    if first and dated:
        ends = dict.fromkeys(date_label(dated, each) for each in (first, last))
        parts.append(f"dated {' to '.join(ends)}")
    if count > used:
        parts.append(f"without {count - used:,} that {'is' if count - used == 1 else 'are'} blank")
    return Citation(document=document, quote=f"{query}: {', '.join(parts)}")


def date_label(column: Column, day: str) -> str:
    """A date of the column, no finer than the column names it."""
    if column.grain == "quarter":
        return f"{day[:4]}-Q{(int(day[5:7]) + 2) // 3}"
    return day[: {"year": 4, "month": 7}.get(column.grain or "", 10)]


def _lines(rows: Selection, filled: str, count: int) -> str:
    first, last = rows.select("min(line), max(line)", filled).fetchone()
    if first is None:
        return ""
    if last - first + 1 == count:
        return f"row {first}" if count == 1 else f"rows {first}-{last}"
    found = rows.select("line", f"{filled} ORDER BY line LIMIT {ROWS_CITED}")
    more = f" and {count - ROWS_CITED:,} more" if count > ROWS_CITED else ""
    return f"rows {', '.join(str(line) for (line,) in found)}{more}"
