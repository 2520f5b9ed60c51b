"""The rows of a table that a question is about."""

import operator
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice, permutations

from fermi_mcts._documents.labels import (
    MOST_APART,
    Groups,
    groups_named,
    labels_sharing,
    listing,
    subjects_named,
    without_namesakes,
)
from fermi_mcts._documents.periods import Period, Window, without_days
from fermi_mcts._documents.tables import VALUE, Measure, Table
from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._language.names import meaning, proper_names
from fermi_mcts._units import Quantity

MOST_LISTED = 400
SHORT_LIST = 40
"""Every row of a list of assumptions this short is a candidate."""

_MEASURED = re.compile(r"(?i)measure|metric|indicator|parameter|assumption|variable|kpi|item")
_PLACE = re.compile(
    r"(?i)\b(?:site|location|city|town|country|region|store|shop|branch|depot|office|plant|clinic)"
)
_SHARE = re.compile(r"(?i)\b(?:share|fraction|proportion|percent)|%")
_EXCEPT = re.compile(r"(?i)\b(?:except|excluding|other than|apart from|not counting)\b([^,?)]*)")
_COMPARISONS = {
    "over": (operator.gt, re.compile(r"(?:over|above|exceed\w*|(?:more|[a-z]+ger) than) $")),
    "under": (operator.lt, re.compile(r"(?:under|below|(?:less|fewer|shorter|smaller) than) $")),
    "at least": (operator.ge, re.compile(r"at least $")),
    "at most": (operator.le, re.compile(r"at most $")),
}


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: list[int]
    subject: str
    """What picked the rows out."""
    merit: float = 0.0
    owner: str = ""
    """In a list of facts, whose they are."""


def select(table: Table, question: str) -> Iterator[Selection]:
    if is_a_list(table):
        yield from _listed(table, question)
        return
    excepted, question = " ".join(_EXCEPT.findall(question)), _EXCEPT.sub("", question)
    if _is_elsewhere(table, question):
        return
    kept = [row for row, is_total in enumerate(table.is_total) if not is_total]
    named: dict[str, Groups] = {}
    conditions = []
    for column, cells in table.labels.items():
        labels = table.distinct[column]
        if groups := groups_named(labels, without_days(question), column):
            named[column] = groups
        if excepted and (groups := groups_named(labels, excepted, column)):
            barred = set().union(*groups.values())
            kept = [row for row in kept if cells[row] not in barred]
            conditions.append(f"except {listing([*groups])}")
    named = without_namesakes(named, question)
    for condition, passing in _thresholds(table, question):
        kept = [row for row in kept if row in passing]
        conditions.append(condition)

    def choose(filters: dict[str, Groups], merit: float) -> Iterator[Selection]:
        rows = kept
        for column, groups in filters.items():
            cells, labels = table.labels[column], set().union(*groups.values())
            rows = [row for row in rows if cells[row] in labels]
        subject = ", ".join([*(listing([*groups]) for groups in filters.values()), *conditions])
        rows, years = _dated(table, rows, question), Window.of(question).years
        if rows:
            yield Selection(table, rows, subject, merit)
        for year in sorted(years)[:MOST_APART] if len(years) > 1 else []:
            if of_year := [row for row in rows if table.periods[row].year == year]:
                yield Selection(table, of_year, subject, merit)

    together = list(choose(named, 0))
    yield from together
    for column, groups in named.items():
        for name in groups if 1 < len(groups) <= MOST_APART else []:
            yield from choose({**named, column: {name: groups[name]}}, -0.3)
        others = {other: named[other] for other in named if other != column}
        if _SHARE.search(question):  # A share needs its whole.
            yield from choose(others, 0)
        elif others and not together:  # A word may have named a label by chance.
            yield from choose(others, -1)
    totals = [row for row, is_total in enumerate(table.is_total) if is_total]
    for row in _dated(table, totals, question)[:MOST_LISTED]:
        label = " ".join(cells[row] for cells in table.labels.values()).strip()
        if meaning(label) & meaning(question):  # "Total revenue", and not a mere "Total".
            yield Selection(table, [row], label, 0.5)


def joined(tables: Sequence[Table]) -> Iterator[Table]:
    """Each table with the columns of another that has one row for each of its labels."""
    plain = [table for table in tables if table.measures and not is_a_list(table)]
    for table, other in permutations(plain, 2):
        if not (keys := next(iter(other.labels.values()), [])) or len(keys) > len(set(keys)):
            continue
        places = {key.casefold(): row for row, key in enumerate(keys)}
        for cells in table.labels.values():
            pairs = zip(cells, table.is_total, strict=True)
            if all(is_total or cell.casefold() in places for cell, is_total in pairs):
                rows = [places.get(cell.casefold(), 0) for cell in cells]
                borrowed = {
                    name: Measure.model_construct(
                        values=[each.values[row] for row in rows],
                        units=[each.units[row] for row in rows],
                        document=other.document,
                    )
                    for name, each in other.measures.items()
                }
                yield table.model_copy(update={"measures": borrowed | table.measures})
                break


def is_a_list(table: Table) -> bool:
    """Whether each row measures something else, so that rows cannot be added up."""
    if not (measure := table.measures.get(VALUE)):
        return False
    is_labelled = any(map(_MEASURED.fullmatch, table.labels.keys() - {"item"}))
    return is_labelled or len(measure.stated_units) > 1 or measure.stated_units == {""}


def _thresholds(table: Table, question: str) -> Iterator[tuple[str, set[int]]]:
    """For "orders over €500", the rows that are."""
    for word, (passes, wording) in _COMPARISONS.items():
        for bound in find_quantities(question) if re.search(r"\d", question) else []:
            if not wording.search(question[: bound.start]):
                continue
            near = meaning(question[max(bound.start - 40, 0) : bound.end + 20])
            fitting = [
                (len(meaning(name) & near), name)
                for name, each in table.measures.items()
                if len(each.stated_units) == 1 and bound.quantity.fits(min(each.stated_units))
            ]
            shared, name = max(fitting, default=(0, ""))
            if shared or (len(fitting) == 1 and bound.quantity.unit):
                measure = table.measures[name]
                limit = bound.quantity.value / _in(min(measure.stated_units), bound.quantity.unit)
                rows = {
                    i for i, x in enumerate(measure.values) if x is not None and passes(x, limit)
                }
                yield f"{name} {word} {question[bound.start : bound.end]}", rows


def _in(unit: str, other: str) -> float:
    return Quantity(1, unit).to(other).value if unit != other and other else 1


def _is_elsewhere(table: Table, question: str) -> bool:
    """Whether the table lists places, and the question names one that it lacks."""
    asked = " ".join(proper_names(question))
    if not asked or not any(map(_PLACE.search, table.labels)):
        return False
    is_titled = meaning(asked) & meaning(" ".join([table.heading, *table.labels, *table.measures]))
    return not (is_titled or any(labels_sharing(cells, asked) for cells in table.distinct.values()))


def _dated(table: Table, rows: list[int], question: str) -> list[int]:
    """The rows of the years and months asked for. With no year asked, the latest whole one."""
    window, periods = Window.of(question), table.periods
    dates = {periods[row] for row in rows}
    years = {date.year for date in dates} - {0}
    if years and (not window.years or min(window.years) > max(years)):
        months = {year: len({x.month for x in dates if x.year == year}) for year in years}
        is_one_span = len({x[:2] for x in dates}) <= 12 and any(x.month for x in dates)
        latest = years if is_one_span else {max(years, key=lambda year: (months[year], year))}
        window = replace(window, years=frozenset(latest))
    if len(dates) > 1 and Window.of(question) != Window.of(""):
        dates.discard(Period())
    held = set(filter(window.holds, dates))
    return [row for row in rows if periods[row] in held]


def _listed(table: Table, question: str) -> Iterator[Selection]:
    """Of a list of facts, every one about a subject that the question names."""
    columns = list(table.labels.values())
    subjects = [name for name in table.labels if not _MEASURED.fullmatch(name)]
    owners = table.labels[subjects[0]] if 0 < len(subjects) < len(columns) else None
    if owners:
        named = subjects_named(table.distinct[subjects[0]], question)
        rows = [row for row, label in enumerate(owners) if label in named] if named else []
    elif len(table.periods) <= SHORT_LIST or not columns:
        rows = list(range(len(table.periods)))
    else:
        named = {label for x in table.distinct.values() for label in labels_sharing(x, question)}
        rows = sorted({row for cells in columns for row, x in enumerate(cells) if x in named})
    histories: dict[tuple[str, ...], list[int]] = {}
    for row in rows:
        histories.setdefault(tuple(cells[row] for cells in columns), []).append(row)
    for labels, rows in islice(histories.items(), MOST_LISTED):
        name, rows = ", ".join(filter(None, reversed(labels))), _dated(table, rows, question)
        if rows and (not labels or table.periods[rows[0]].month):
            yield Selection(table, rows, name)
        else:
            yield from (
                Selection(table, [row], name, owner=owners[row] if owners else "") for row in rows
            )
