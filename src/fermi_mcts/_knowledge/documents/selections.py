"""The rows of a table that a question is about."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import islice

from fermi_mcts._knowledge.documents.periods import Window
from fermi_mcts._knowledge.documents.tables import VALUE, Table
from fermi_mcts._language.names import fold, meaning, proper_names, spellings

MOST_LABELS = 2000
"""A word that more of a column's labels have than this picks none of them out."""
MOST_APART = 3
"""Up to this many named groups are also given one by one."""
MOST_LISTED = 400

_MEASURED = re.compile(r"(?i)measure|metric|indicator|parameter|assumption|variable|line|kpi")
_PLACE = re.compile(
    r"(?i)\b(?:site|location|city|town|country|region|store|shop|branch|depot|office|plant|clinic)"
)
_SHARE = re.compile(r"(?i)\b(?:share|fraction|proportion|percent)|%")
_HEAD = re.compile(r"[,(]")
_EXCEPT = re.compile(
    r"(?i)\b(?:except|excluding|other than|apart from|not counting|outside)\b([^,?)]*)"
)


@dataclass(frozen=True)
class Selection:
    table: Table
    rows: list[int]
    subject: str
    """The labels that picked the rows out."""
    merit: float = 0.0


def select(table: Table, question: str) -> Iterator[Selection]:
    if _is_a_list(table):
        yield from _listed(table, question)
        return
    excepted = " ".join(_EXCEPT.findall(question))
    question = _EXCEPT.sub("", question)
    named = {
        column: groups
        for column, cells in table.labels.items()
        if (groups := _named(cells, question, column))
    }
    if _is_elsewhere(table, question):
        return
    barred = {
        label
        for cells in table.labels.values()
        for group in _named(cells, excepted, "").values()
        for label in group
    }
    columns = [*table.labels.values()]
    kept = [
        row
        for row, is_total in enumerate(table.is_total)
        if not is_total and not (barred and any(cells[row] in barred for cells in columns))
    ]
    without = f"except {listing(sorted(barred))}" if barred else ""

    def choose(filters: dict[str, dict[str, set[str]]], merit: float) -> Iterator[Selection]:
        rows = kept
        for column, groups in filters.items():
            cells, labels = table.labels[column], set().union(*groups.values())
            rows = [row for row in rows if cells[row] in labels]
        subject = ", ".join(filter(None, [*(listing([*g]) for g in filters.values()), without]))
        if rows := _dated(table, rows, question):
            yield Selection(table, rows, subject, merit)

    together = list(choose(named, 0.5 if named else 0))
    yield from together
    wants_share = bool(_SHARE.search(question))  # Which needs the whole as well.
    for column, groups in named.items():
        if 1 < len(groups) <= MOST_APART:
            for name, labels in groups.items():
                yield from choose({**named, column: {name: labels}}, 0)
        if wants_share or not together:
            others = {other: named[other] for other in named if other != column}
            if others or wants_share:
                yield from choose(others, 0.5 if wants_share else -0.5)
    for whole in together[:1]:
        if len(Window.of(question).years) > 1:
            for year in sorted({table.periods[row].year for row in whole.rows})[:MOST_APART]:
                yield replace(whole, rows=[r for r in whole.rows if table.periods[r].year == year])
    yield from _totals(table, question)


def listing(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), *names[-1:]]))


def _is_a_list(table: Table) -> bool:
    """Whether each row measures something else, so that rows cannot be added up."""
    if any(map(_MEASURED.fullmatch, table.labels)):
        return True
    return VALUE in table.measures and len(table.measures[VALUE].stated_units) > 1


def _having(cells: Sequence[str], question: str) -> dict[str, frozenset[str]]:
    """The distinct labels that share words with the question, and which."""
    asked, folded = meaning(question), {label: f" {fold(label)}" for label in dict.fromkeys(cells)}
    found: dict[str, frozenset[str]] = {}
    for spelling in spellings(question):
        start = f"{' ' * spelling.isascii()}{spelling[:-1] if spelling[-1] in 'iy' else spelling}"
        having = [label for label, text in folded.items() if start in text]
        if len(having) <= MOST_LABELS:
            found |= {label: shared for label in having if (shared := meaning(label) & asked)}
    return {label: found[label] for label in folded if label in found}


def _named(cells: Sequence[str], question: str, column: str) -> dict[str, set[str]]:
    """Groups of labels, by name. "Bread" names every bread, and "rye bread" only that one."""
    shared = _having(cells, question)
    kinds = dict.fromkeys(shared.values())
    whole = {words for label, words in shared.items() if words == meaning(label)}
    groups = {}
    for words in kinds:
        if any(words < other for other in kinds) or (
            words not in whole and (whole or words <= meaning(column))
        ):
            continue
        labels = [x for x in shared if shared[x] == words and (not whole or meaning(x) == words)]
        common = " ".join(word for word in labels[0].split() if meaning(word) & words)
        is_one = len({label.casefold() for label in labels}) == 1
        groups[
            labels[0]
            if is_one
            else listing(labels)
            if len(labels) <= MOST_APART
            else f"every {common}"
        ] = set(labels)
    return groups


def _is_elsewhere(table: Table, question: str) -> bool:
    """Whether the table lists places, and the question names one that it lacks."""
    names = proper_names(question)
    if not names or not any(map(_PLACE.search, table.labels)):
        return False
    known = meaning(" ".join([table.heading, *table.labels, *table.measures]))
    asked = " ".join(names)
    return not (meaning(asked) & known or any(_having(c, asked) for c in table.labels.values()))


def _dated(table: Table, rows: list[int], question: str) -> list[int]:
    """The rows of the years and months asked for. With no year asked, the latest whole one."""
    window, periods = Window.of(question), table.periods
    dates = {periods[row] for row in rows}
    years = {date.year for date in dates} - {0}
    if years and (not window.years or min(window.years) > max(years)):
        months = {year: len({x.month for x in dates if x.year == year}) for year in years}
        is_one_span = len({(x.year, x.month) for x in dates}) <= 12 and any(x.month for x in dates)
        latest = years if is_one_span else {max(years, key=lambda year: (months[year], year))}
        window = replace(window, years=frozenset(latest))
    held = set(filter(window.holds, dates))
    return [row for row in rows if periods[row] in held]


def _totals(table: Table, question: str) -> Iterator[Selection]:
    """Rows such as "Total revenue", which are left out of our own sums."""
    totals = [row for row, is_total in enumerate(table.is_total) if is_total]
    for row in islice(_dated(table, totals, question), MOST_LISTED):
        label = " ".join(cells[row] for cells in table.labels.values()).strip()
        if meaning(label) & meaning(question):
            yield Selection(table, [row], label)


def _listed(table: Table, question: str) -> Iterator[Selection]:
    """Of a list of facts, single rows: every one about a subject that the question names."""
    if not table.labels:
        return
    subjects = [name for name in table.labels if not _MEASURED.fullmatch(name)]
    if subjects and len(subjects) < len(table.labels):
        cells = table.labels[subjects[0]]
        columns, named = [cells], _subjects(cells, question)
    else:
        columns = list(table.labels.values())
        named = {label for cells in columns for label in _having(cells, question)}
    histories: dict[tuple[str, ...], list[int]] = {}
    for row in sorted({row for cells in columns for row, x in enumerate(cells) if x in named}):
        histories.setdefault(tuple(x[row] for x in table.labels.values()), []).append(row)
    for labels, rows in islice(histories.items(), MOST_LISTED):
        name = ", ".join(filter(None, reversed(labels)))
        yield from (Selection(table, [row], name) for row in _dated(table, rows, question))


def _subjects(cells: Sequence[str], question: str) -> set[str]:
    """Of "Cheese, cheddar" and "Paris, France" the first part must be named. The closest win."""
    shared = _having(cells, question)
    heads: dict[frozenset[str], list[str]] = {}
    for label, words in shared.items():
        if (head := meaning(_HEAD.split(label)[0])) and 3 * len(head & words) >= 2 * len(head):
            heads.setdefault(head & words, []).append(label)
    return {
        min(
            labels,
            key=lambda x: (
                -len(shared[x]),
                len(meaning(_HEAD.split(x)[0])),
                x.count(",") > 2 and len(x),
            ),
        )
        for head, labels in heads.items()
        if not any(head < other for other in heads)
    }
