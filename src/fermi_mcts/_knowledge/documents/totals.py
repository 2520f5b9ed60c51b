"""What a selection of rows states: a cell, a sum, a mean, a count, or a sum of products."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import combinations, islice

from fermi_mcts._knowledge.documents.headers import COUNT, SHARE
from fermi_mcts._knowledge.documents.passages import UNDER, Passage
from fermi_mcts._knowledge.documents.periods import Period
from fermi_mcts._knowledge.documents.selections import Selection, listing
from fermi_mcts._knowledge.documents.statements import Statement
from fermi_mcts._knowledge.documents.tables import VALUE
from fermi_mcts._language.names import meaning, read_wording
from fermi_mcts._quantities import Quantity, divide_units, multiply_units

MOST_FACTORS = 4
MOST_COLUMNS = 8
MOST_PRODUCTS = 4
MOST_SPANS = 6

_PER_ITEM = re.compile(
    r"(?i)\b(?:per (?!year|annum|month|week|day)|price|each|unit\b"
    r"|average|avg|mean|rate|salary|wage)"
)
_ALREADY_TOTAL = re.compile(r"(?i)\b(?:total|amount|revenue|sales|turnover)\b")
_MEAN = re.compile(r"(?i)\b(?:average|mean|typical)|平均")
_HOW_MANY = re.compile(r"(?i)\b(?:how many|number of|count)\b|何[件回人台]")
_EXTREMES = {
    "largest": (max, re.compile(r"(?i)\b(?:largest|highest|biggest|maximum|peak|busiest|most)\b")),
    "smallest": (min, re.compile(r"(?i)\b(?:smallest|lowest|minimum|least|cheapest)\b")),
}
_KINDS = {"L": "volume used", "J": "energy used"}
_DAYS = {"day": 1, "week": 7, "month": 30.4, "year": 365}


@dataclass(frozen=True)
class _Column:
    name: str
    unit: str
    values: list[float | None]

    @property
    def is_count(self) -> bool:
        return _parts(self.unit)[0] == "" and not self.is_per_item and self.unit != SHARE

    @property
    def is_per_item(self) -> bool:
        return bool(self.unit == SHARE or _parts(self.unit)[1] or _PER_ITEM.search(self.name))


def table_statements(selection: Selection, question: str) -> Iterator[Statement]:
    table, rows = selection.table, selection.rows
    columns = []
    for name, measure in table.measures.items():
        values = [measure.values[row] for row in rows]
        units = {measure.units[row] for row, x in zip(rows, values, strict=True) if x is not None}
        if len(units) == 1:
            columns.append(_Column("" if name == VALUE else name, units.pop(), values))
    dates = sorted({table.periods[row] for row in rows} - {Period()})
    teller = _Teller(selection, dates)
    basis = read_wording(question.rstrip("?. ")).basis
    wants_mean = bool(_MEAN.search(question))
    # In "van, 85, 28000 km", the distance is that of each van, and adds up only with the count.
    count = next((each for each in columns if each.is_count and COUNT.search(each.name)), None)
    for column in columns:
        known = [value for value in column.values if value is not None]
        is_of_each = column.is_per_item or (
            count and not column.is_count and not dates and not _ALREADY_TOTAL.search(column.name)
        )
        if len(rows) == 1:
            yield teller.tell(
                f"{column.name}{' for each' if is_of_each and count else ''}", known[0], column.unit
            )
            if column.is_per_item or not basis or not dates:
                continue
        if not is_of_each:
            yield from teller.total(column.name, math.fsum(known), column.unit, basis, -wants_mean)
        if len(rows) > 1 and (is_of_each or wants_mean):
            weights = count.values if count and is_of_each else [1.0] * len(rows)
            pairs = [
                (x, w) for x, w in zip(column.values, weights, strict=True) if x is not None and w
            ]
            if weight := math.fsum(w for _, w in pairs):
                mean = math.fsum(x * w for x, w in pairs) / weight
                how = f"mean weighted by {count.name}" if count and is_of_each else "mean"
                yield teller.tell(
                    f"average {column.name}", mean, column.unit, how, wants_mean - 0.3
                )
        for word, (pick, asking) in _EXTREMES.items():
            if len(rows) > 1 and asking.search(question):
                yield teller.tell(f"{word} {column.name}", pick(known), column.unit, word, 1)
    for factors, unit in islice(_products(columns, count, question), MOST_PRODUCTS):
        by_row = zip(*(each.values for each in factors), strict=True)
        if whole := [math.prod(row) for row in by_row if None not in row]:
            how = " times ".join(each.name or VALUE for each in factors)
            name = _product_name([each for each in factors if each is not count], unit) or how
            merit = len(factors) / 5
            yield from teller.total(name, math.fsum(whole), unit, basis, merit, f"sum of {how}")
    if _HOW_MANY.search(question) and (len(rows) > 1 or not columns) and not count:
        things = table.heading.rpartition(UNDER)[2][:40]
        yield teller.tell(f"number of {things} listed", len(rows), "", "count", -0.3)


def _parts(unit: str) -> tuple[str, list[str]]:
    """What a unit measures, and what that is per, leaving out days and longer periods."""
    above, *below = re.sub(r"[()]", "", unit).split("/")
    return above.removeprefix("1"), [
        x for part in below for x in re.split(r"(?<!\*)\*(?!\*)", part) if x not in _DAYS
    ]


def _products(
    columns: Sequence[_Column], count: _Column | None, question: str
) -> Iterator[tuple[Sequence[_Column], str]]:
    """The columns that multiply to one plain amount, the longest and nearest chains first."""
    asked = meaning(question)
    usable = [each for each in columns if not _ALREADY_TOTAL.search(each.name) or each.is_count]
    usable = sorted(usable, key=lambda each: -len(meaning(each.name) & asked))[:MOST_COLUMNS]
    usable.sort(key=columns.index)
    chains = [
        factors
        for length in range(MOST_FACTORS, 1, -1)
        for factors in combinations(usable, length)
        if (not count or count in factors) and _cancel(factors, count)
    ]
    chains.sort(key=lambda chain: -len(meaning(" ".join(each.name for each in chain)) & asked))
    for factors in chains:
        unit = ""
        for each in factors:
            unit = multiply_units(unit, "" if each.unit == SHARE else each.unit)
        yield factors, unit


def _cancel(factors: Sequence[_Column], count: _Column | None) -> bool:
    """Whether each "per" meets its amount, and one amount is left, for at most one period."""
    above = [top for each in factors if each.unit != SHARE and (top := _parts(each.unit)[0])]
    for per in (per for each in factors for per in _parts(each.unit)[1]):
        if not (met := [top for top in above if Quantity(1, top).fits(per)]):
            return False
        above.remove(met[0])
    periods = [x for each in factors for x in each.unit.split("/")[1:] if x in _DAYS]
    for period in periods[:]:  # Hours a day times days a week.
        if period in above:
            above.remove(period)
            periods.remove(period)
    counts = [each for each in factors if each.is_count]
    per_thing = [
        each
        for each in factors
        if each.is_per_item and not _parts(each.unit)[1] and each.unit != SHARE
    ]
    is_energy = (
        len(above) == 2
        and Quantity(1, multiply_units(*above)).fits("J")
        and any(Quantity(1, x).fits("s") for x in above)
    )
    if len(counts) > 1 or len(periods) > 1 or (len(above) > 1 and not is_energy):
        return False
    if counts and not count:  # A site's staff times its floor area is nothing.
        return bool(per_thing) or any(_parts(each.unit)[1] for each in factors)
    return bool(counts) or not per_thing


def _product_name(factors: Sequence[_Column], unit: str) -> str:
    """Of what the count is multiplied by. Empty where only the factors' names can tell."""
    if len(factors) == 1 and not factors[0].is_per_item:
        return factors[0].name
    above, _, per = unit.partition("/")
    kinds = (kind for like, kind in _KINDS.items() if Quantity(1, like).fits(above))
    kind = next(kinds, "")
    return kind and f"{kind} per {per}".removesuffix(" per ")


@dataclass(frozen=True)
class _Teller:
    """Names and cites what is computed from one selection."""

    selection: Selection
    dates: list[Period]

    def total(
        self, name: str, value: float, unit: str, basis: str | None, merit: float, how: str = "sum"
    ) -> Iterator[Statement]:
        """The sum, and where the question asks per month or the like, its mean for that."""
        spans = self._spans(basis) if basis and "/" not in unit else 0
        if basis and spans:
            label = "total" if spans == 1 else "average"
            per, mean = divide_units(unit, basis), how if spans == 1 else f"mean per {basis}"
            yield self.tell(
                f"{label} {name} per {basis}", value / spans, per, mean, max(merit, 0) + 1
            )
        if spans != 1 and (how != "sum" or len(self.selection.rows) > 1):
            yield self.tell(f"total {name}", value, unit, how, merit + 0.2)

    def _spans(self, basis: str) -> float:
        """How many days, months or years the rows cover. 0 if their dates do not tell."""
        dates = self.dates
        months = len({date[:2] for date in dates if date.month}) * (
            3 if dates and dates[0].is_quarter else 1
        )
        years = len(dates) if dates and not dates[0].month else months / 12
        if basis == "year":
            return years if years == int(years) else 0
        if basis == "month":
            return months
        return len(dates) if basis == "day" and all(date.day for date in dates) else 0

    def tell(
        self, name: str, value: float, unit: str, how: str = "", merit: float = 0
    ) -> Statement:
        table, rows, subject = self.selection.table, self.selection.rows, self.selection.subject
        shared = [
            cells[rows[0]]
            for cells in table.labels.values()
            if cells[rows[0]] not in subject and all(cells[row] == cells[rows[0]] for row in rows)
        ]
        when = " to ".join(dict.fromkeys(map(str, self.dates[:1] + self.dates[-1:])))
        every = ""
        if len(rows) > 1 and not subject and table.labels:
            kinds = list(
                islice(
                    dict.fromkeys(next(iter(table.labels.values()))[row] for row in rows[:50]), 4
                )
            )
            every = listing(kinds) if 1 < len(kinds) < 4 and len(rows) <= 50 else ""
        if not meaning(name) and not any(map(_is_measure, table.labels)):
            name = f"{name} {table.heading.rpartition(UNDER)[2][:40]}"
        parts = [" ".join(name.split()), subject or every, *shared[:2], when]
        title = ", ".join(filter(None, parts))
        quantity = Quantity(float(f"{value:.12g}"), "" if unit == SHARE else unit)
        shown = (
            f"{value * 100:.12g}%" if unit == SHARE else f"{quantity.value:,.12g} {unit}".strip()
        )
        counted = f" ({how}, over {len(rows):,} row{'s' * (len(rows) > 1)})" if how else ""
        place = _place(table.document, [table.lines[row] for row in rows] if table.lines else [])
        return Statement(
            Passage(place, f"{title}: {shown}{counted}", heading=table.heading),
            title,
            meaning(f"{name} {subject}"),
            quantity,
            quantity.value,
            is_share=unit == SHARE,
            before=f"{name} {subject}",
            after="",
            background=" ".join([*shared, every, *table.labels]),
            is_field=True,
            is_computed=True,
            years=frozenset(date.year for date in self.dates if date.year),
            merit=merit + self.selection.merit,
        )


def _is_measure(column: str) -> bool:
    return column.lower() in ("measure", "metric", "indicator", "parameter", "assumption", "item")


def _place(document: str, lines: list[int]) -> str:
    """As in "fleet.csv, rows 2-4, 9"."""
    spans: list[list[int]] = []
    for line in (lines := sorted(set(lines))):
        if spans and spans[-1][-1] == line - 1:
            spans[-1][1:] = [line]
        else:
            spans.append([line])
    if len(spans) > MOST_SPANS:
        return f"{document}, {len(lines):,} rows from {lines[0]} to {lines[-1]}"
    listed = ", ".join("-".join(map(str, span)) for span in spans)
    return f"{document}, row{'s' * (len(lines) > 1)} {listed}" if lines else document
