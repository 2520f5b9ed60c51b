"""What a selection of rows states: a cell, a sum, a mean, a count, or a sum of products."""

import math
import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import islice

from fermi_mcts._documents.headers import COUNT, SHARE, read_header
from fermi_mcts._documents.labels import MOST_APART, listing
from fermi_mcts._documents.matches import OF_ALL
from fermi_mcts._documents.passages import UNDER, Passage
from fermi_mcts._documents.periods import Period, describe, spans_of
from fermi_mcts._documents.products import Column, products
from fermi_mcts._documents.selections import Selection, is_a_list
from fermi_mcts._documents.statements import Statement
from fermi_mcts._documents.tables import VALUE
from fermi_mcts._language.names import meaning, read_wording
from fermi_mcts._text import so_many
from fermi_mcts._units import Quantity, currency_of, divide_units

MOST_PRODUCTS = 4
MOST_SPANS = 6

_MEAN = re.compile(r"(?i)\b(?:average|mean|typical)|平均")
_HOW_MANY = re.compile(r"(?i)\b(?:how many|number of|count|share|fraction|percent)|何[件回人台]")
_COUNTED = re.compile(r"(?i)(?:how many|number of) (\w+)")
_EXTREMES = {
    "largest": (max, re.compile(r"(?i)\b(?:largest|highest|biggest|longest|maximum|peak)\b")),
    "smallest": (min, re.compile(r"(?i)\b(?:smallest|lowest|shortest|minimum|cheapest)\b")),
}
_OF_OUR_NAMING = meaning("times listed")
_KINDS = {"L": "volume used", "J": "energy used"}


def table_statements(selection: Selection, question: str) -> Iterator[Statement]:
    rows = _Rows(selection, question)
    borrowed = any(each.document for each in rows.columns)
    if not borrowed:
        for column in rows.columns:
            yield from _leaving_out(rows.of_column(column), [column])
        counted = meaning(found[1]) if (found := _COUNTED.search(question)) else frozenset()
        is_of_rows = not rows.count or counted & meaning(rows.topic)
        if _HOW_MANY.search(question) and is_of_rows and VALUE not in selection.table.measures:
            is_single = rows.columns and len(selection.rows) == 1
            name = f"number of {rows.topic} listed"
            yield rows.tell(name, len(selection.rows), "", "count", -1.5 if is_single else -0.3)
    for factors, unit in islice(products(rows.columns, rows.count, question), MOST_PRODUCTS):
        if len({each.document for each in factors}) == 1 + borrowed:
            yield from _leaving_out(rows.of_product(factors, unit), factors)


def _leaving_out(told: Iterator[Statement], columns: Sequence[Column]) -> Iterator[Statement]:
    blanks = sum(None in row for row in zip(*(each.values for each in columns), strict=True))
    return (replace(each, blanks=blanks) for each in told) if blanks else told


@dataclass(frozen=True)
class _Rows:
    """Computes, names and cites."""

    selection: Selection
    question: str

    @cached_property
    def columns(self) -> list[Column]:
        columns, rows = [], self.selection.rows
        for name, measure in self.selection.table.measures.items():
            units = {measure.units[row] for row in rows if measure.values[row] is not None}
            if len(units) == 1:
                values = [measure.values[row] for row in rows]
                columns.append(
                    Column(name * (name != VALUE), units.pop(), values, measure.document)
                )
        return columns

    @cached_property
    def count(self) -> Column | None:
        return next((x for x in self.columns if x.is_count and COUNT.search(x.name)), None)

    @cached_property
    def dates(self) -> list[Period]:
        return sorted({self.selection.table.periods[x] for x in self.selection.rows} - {Period()})

    @cached_property
    def subject(self) -> str:
        subject = self.selection.subject
        return read_header(subject).name if subject.endswith((")", "]")) else subject

    @cached_property
    def topic(self) -> str:
        return read_header(self.selection.table.heading.rpartition(UNDER)[2]).name[:40]

    def of_column(self, column: Column) -> Iterator[Statement]:
        name, unit, count = column.name or self.subject, column.unit, self.count
        known = [value for value in column.values if value is not None]
        wants_mean = bool(_MEAN.search(self.question))
        # In "van, 85, 28000 km", the distance is each van's, and adds up only with the count.
        is_counted = count and not (column.is_count or column.is_total)
        is_of_each = column.is_per_item or bool(is_counted and not self.dates)
        is_added_up = column.is_mean and not count and OF_ALL.search(self.question)
        if not is_of_each or (is_added_up and len(known) > 1):
            yield from self._total(name, math.fsum(known), unit, "sum", -wants_mean)
        elif len(column.values) == 1:
            yield self.tell(f"{name} for each" if count else name, known[0], unit)
        if len(column.values) == 1:
            return
        if is_of_each or wants_mean:
            weights = count.values if count and is_of_each else [1.0] * len(column.values)
            pairs = [
                (x, w) for x, w in zip(column.values, weights, strict=True) if x is not None and w
            ]
            if weight := math.fsum(w for _, w in pairs):
                mean = math.fsum(x * w for x, w in pairs) / weight
                how = f"mean weighted by {count.name}" if count and is_of_each else "mean"
                yield self.tell(f"average {name}", mean, unit, how, 1.5 * wants_mean - 0.7)
        for word, (pick, asking) in _EXTREMES.items():
            if asking.search(self.question):
                yield self.tell(f"{word} {name}", pick(known), unit, word, 1)

    def of_product(self, factors: Sequence[Column], unit: str) -> Iterator[Statement]:
        by_row = zip(*(each.values for each in factors), strict=True)
        if not (whole := [math.prod(row) for row in by_row if None not in row]):
            return
        name = how = " times ".join(each.name or VALUE for each in factors)
        others = [each for each in factors if each is not self.count]
        amount, _, per = unit.partition("/")
        if len(others) == 1 and not others[0].is_per_item:
            name = others[0].name
        elif kinds := [kind for like, kind in _KINDS.items() if Quantity(1, like).fits(amount)]:
            name = f"{kinds[0]} per {per}" if per else kinds[0]
        source = max(each.document for each in factors)
        for each in self._total(name, math.fsum(whole), unit, f"sum of {how}", 0.1 * len(factors)):
            document = " with ".join(filter(None, [each.passage.document, source]))
            yield replace(
                each,
                passage=replace(each.passage, document=document),
                before=each.before.replace(" times ", " "),  # Our word, which no name need have.
                is_of_many=self.count in factors,
                background=f"{each.background} {how} {'revenue' if 'price' in how.lower() else ''}",
            )

    def _total(
        self, name: str, value: float, unit: str, how: str, merit: float
    ) -> Iterator[Statement]:
        """The sum, or where the question asks per month or the like, its mean for that."""
        basis = read_wording(self.question.rstrip("?. ")).basis or ""
        # A year's staff or a year's price is no amount per year, as its revenue is.
        is_flow = any(x.month for x in self.dates) or (
            currency_of(unit) and not self.selection.owner
        )
        spans = spans_of(self.dates, basis) if is_flow and "/" not in unit else 0
        is_cell = how == "sum" and len(self.selection.rows) == 1
        if spans:
            label = "average " if spans != 1 else "" if is_cell else "total "
            said = f"{how} per {basis}" if spans != 1 else "" if is_cell else how
            per = divide_units(unit, basis)
            yield self.tell(
                f"{label}{name} per {basis}", value / spans, per, said, max(merit, 0) + 0.9
            )
        if spans != 1:
            yield self.tell(
                name if is_cell else f"total {name}", value, unit, "" if is_cell else how, merit
            )

    def tell(
        self, name: str, value: float, unit: str, how: str = "", merit: float = 0
    ) -> Statement:
        table, rows = self.selection.table, self.selection.rows
        subject = "" if self.subject in name else self.subject
        is_told = is_a_list(table) if VALUE in table.measures else meaning(name) or how == "count"
        parts = [
            name,
            subject,
            *self._described,
            describe(self.dates),
            "" if is_told else self.topic,
        ]
        title = ", ".join(filter(None, [" ".join(part.split()) for part in parts]))
        quantity = Quantity(float(f"{value:.12g}"), "" if unit == SHARE else unit)
        shown = f"{value * 100:.10g}%" if unit == SHARE else f"{value:,.10g} {unit}".strip()
        counted = f" ({how}, over {so_many(len(rows), 'row')})" if how else ""
        return Statement(
            Passage(self._place, f"{title}: {shown}{counted}", heading=table.heading),
            title,
            meaning(f"{name} {subject}") - _OF_OUR_NAMING,
            quantity,
            quantity.value,
            is_share=unit == SHARE,
            before=f"{name} {subject}",
            after="",
            background=" ".join([*self._described, *([] if is_a_list(table) else table.labels)]),
            is_field=True,
            is_computed=True,
            subject=meaning(self.selection.owner),
            years=frozenset(date.year for date in self.dates if date.year),
            merit=merit + self.selection.merit,
        )

    @cached_property
    def _described(self) -> list[str]:
        """What else the rows have in common, or the few kinds that they are of."""
        table, rows, subject = self.selection.table, self.selection.rows, self.selection.subject
        kinds = [[*dict.fromkeys(cells[row] for row in rows)] for cells in table.labels.values()]
        shared = [each[0] for each in kinds if len(each) == 1 and each[0] not in subject]
        if kinds and not subject and 1 < len(kinds[0]) <= MOST_APART:
            shared.insert(0, listing(kinds[0]))
        return shared[:2]

    @cached_property
    def _place(self) -> str:
        """As in "fleet.csv, rows 2-4, 9"."""
        table = self.selection.table
        lines = sorted({table.lines[row] for row in self.selection.rows}) if table.lines else []
        spans: list[list[int]] = []
        for line in lines:
            if spans and spans[-1][-1] == line - 1:
                spans[-1][1:] = [line]
            else:
                spans.append([line])
        if len(spans) > MOST_SPANS:
            return f"{table.document}, {len(lines):,} rows from {lines[0]} to {lines[-1]}"
        listed = ", ".join("-".join(map(str, span)) for span in spans)
        return (
            f"{table.document}, row{'s' * (len(lines) > 1)} {listed}" if lines else table.document
        )
