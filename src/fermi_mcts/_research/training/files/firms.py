"""An invented firm: some tables and notes of one trade, with others left out."""

import csv
import io
import random
import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from datetime import date, timedelta
from functools import cached_property

from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.filters import MONTHS, day_after
from fermi_mcts._documents.index_builder import database_of
from fermi_mcts._documents.passages import UNDER, Passage
from fermi_mcts._research.training.files.patterns import (
    COMMON,
    FRAMES,
    SLOT,
    ColumnPattern,
    Topic,
    drawn,
    trades,
)

SIGNS = {"GBP": "£", "EUR": "€", "USD": "$", "CHF": "CHF ", "CAD": "CA$", "SEK": "SEK "}
COLUMN_LEFT_OUT = 0.06
_SHORT = {"minute": "min", "hour": "h", "mile": "mi", "m^2": "m2", "m^3": "m3"}
_MEASURES = ("kg", "g", "km", "L", "kWh", "tonne", "GB", "m", "ha", "kW", "%", "lb", "day")
_NOTE_FILES = ("notes", "office notes", "handover", "minutes", "README", "things to know", "memo")


@dataclass
class Ledger:
    """One table of the firm."""

    topic: Topic
    title: str
    headers: dict[str, str] = field(default_factory=dict)
    """By each column's key, for those that it has."""
    cells: dict[str, list[str]] = field(default_factory=dict)
    days: list[date] = field(default_factory=list)


class Firm:
    def __init__(self, trade: str, rng: random.Random) -> None:
        common, own = trades()[COMMON], trades()[trade]
        self.rng, self.lists = rng, common.lists | own.lists
        self.currency = rng.choices([*SIGNS], [8, 7, 7, 1, 1, 1])[0]
        self.year, self.month = rng.randint(2022, 2027), rng.randint(1, 12)
        self.values = {"year": str(self.year), "last_year": str(self.year - 1)}
        self.values |= {"next_year": str(self.year + 1), "Month": MONTHS[self.month - 1]}
        self.has_decimal_commas = self.currency == "EUR" and rng.random() < 0.3
        self.noted: dict[str, Passage] = {}
        """The note in which each figure stands."""
        usable = [each for each in common.topics if self._has_lists_for(each)] * bool(own.lists)
        self.topics = [*own.topics, *usable]
        size = rng.choices([0, 1, 2], [4, 4, 2])[0]
        chosen = [each for each in own.topics if rng.random() < 0.85]
        chosen += self._some([each for each in usable if each.columns], 2 + size)
        chosen += [x for x in usable if any(e.needs(x) for e in chosen) and rng.random() < 0.45]
        chosen += self._some([each for each in usable if each.wordings], 3 + 2 * size)
        self.present = self._apart(chosen)
        framed = self._framed_notes()
        self.present += framed
        self.topics += framed
        slots = SLOT.findall(" ".join(text for each in self.topics for text in each.wordings))
        self.spans = {name: span for _, name, span in slots if span}
        self.ledgers = {each.key: self._ledger(each) for each in self.topics if each.columns}
        files = rng.sample(_NOTE_FILES, rng.choice([1, 1, 2]))
        noted = (each for each in self.present if each.wordings)
        notes = [note for each in noted for note in self._notes(each, rng.choice(files))]
        self.notes = sorted(notes, key=lambda note: note.heading)

    @cached_property
    def catalog(self) -> Catalog:
        """Its tables, as the product reads them from files."""
        kept = [self.ledgers[each.key] for each in self.present if each.columns]
        if not kept:
            return Catalog({})
        database = database_of({f"{each.title}.csv": _csv(each) for each in kept})
        book, tables = self.rng.choice(self.lists["@workbook"]), {}
        for name, (_, table) in Catalog.of([database]).tables.items():
            caption = self.filled(self.rng.choice(self.lists["@caption"]), self.values)
            parts = (
                [book] * (self.rng.random() < 0.2) + [name] + [caption] * (self.rng.random() < 0.2)
            )
            tables[name] = database, table.model_copy(update={"name": UNDER.join(parts)})
        return Catalog(tables)

    def is_near_one_present(self, topic: Topic) -> bool:
        return any(_are_alike(topic, each) for each in self.present)

    def labels(self, column: ColumnPattern) -> list[str]:
        """Each is a label, perhaps with '>' and the way in which people say it."""
        return self.lists.get(column.listing) or column.listing.split(", ")

    def filled(self, text: str, values: dict[str, str]) -> str:
        """With a number in each slot, which is kept in `values`."""

        def written(slot: re.Match[str]) -> str:
            sign, name, span = slot.groups()
            value = values.setdefault(name, values.get(name) or self.value_of(name, span))
            if sign == "¢":
                return f"{100 * float(value):.4g}{'p' if self.currency == 'GBP' else ' cents'}"
            if self.has_decimal_commas and values is self.values:
                return value.replace(".", ",") + " EUR" * bool(sign)
            if value.isdigit() and "year" not in name and self.rng.random() < 0.8:
                value = f"{int(value):,}"
            if sign and self.rng.random() < 0.15:
                return f"{value} {self.currency}"
            return SIGNS[self.currency] * bool(sign) + value

        return SLOT.sub(written, text)

    def value_of(self, name: str, span: str | None) -> str:
        span = span or self.spans[name]
        if span in self.lists:
            labels = [each.partition(">")[0] for each in self.lists[span]]
            return self.rng.choice([x for x in labels if x not in self.values.values()] or labels)
        return drawn(span, self.rng)

    def _has_lists_for(self, topic: Topic) -> bool:
        names = [each.listing for each in topic.columns]
        names += [span for *_, span in SLOT.findall(" ".join(topic.wordings))]
        return all(name in self.lists for name in names if name.startswith("@"))

    def _some(self, topics: list[Topic], count: int) -> list[Topic]:
        weights = [1 + len(each.questions) for each in topics]
        return self.rng.choices(topics, weights, k=count) if topics else []

    def _framed_notes(self) -> list[Topic]:
        """A rate that goes with one of its tables, if any suits."""
        rng = self.rng
        frame = rng.choice([each for each in trades()[FRAMES].topics if each.wordings])
        text = " ".join(frame.wordings)
        columns = [
            (table, column)
            for table in self.present
            for column in table.columns
            if table.row and column.is_number and column.phrases and "/" not in column.unit
            if ("{cash}" if column.unit != "$" else "{each}") not in text
        ]
        if not columns:
            return []
        table, column = rng.choice(columns)
        words = {"row": table.row[0], "each": column.unit, "noun": column.phrases[0], "cash": ""}
        words["topic"] = rng.choice(self.lists["@topic"])

        def filled(text: str) -> str:
            return re.sub(r"\{(\w+)\}", lambda slot: words.get(slot[1], slot[0]), text)

        questions = [([*map(filled, asked)], filled(reply)) for asked, reply in frame.questions]
        wordings, about = [*map(filled, frame.wordings)], (table.key, column)
        return [replace(frame, wordings=wordings, questions=questions, about=about)]

    def _apart(self, topics: list[Topic]) -> list[Topic]:
        kept: list[Topic] = []
        for topic in topics:
            if not any(topic is each or _are_alike(topic, each) for each in kept):
                kept.append(topic)
        return kept

    def _notes(self, topic: Topic, file: str) -> Iterator[Passage]:
        """One wording, as a paragraph or as a list."""
        heading = file + f"{UNDER}{self.rng.choice(topic.titles)}" * (len(file) % 3 > 0)
        breaks = self.rng.choice([" // ", r" // |(?<=\w)\. (?=[A-Z])"])
        for item in re.split(breaks, self.rng.choice(topic.wordings)):
            note = Passage(f"{file}.md", self.filled(item, self.values), heading=heading)
            self.noted |= {name: note for _, name, _ in SLOT.findall(item)}
            yield note

    def _ledger(self, topic: Topic) -> Ledger:
        rng = self.rng
        title = self.filled(rng.choice(topic.titles), self.values)
        ledger = Ledger(topic, rng.choice([title, title, title.capitalize(), _snake(title)]))
        labels, count = {}, rng.randint(18, 60)
        for column in topic.columns:
            if column.is_date:
                ledger.days = self._days(column.contents, title, count)
                count = len(ledger.days)
            elif not (column.is_number or column.contents == "ids"):
                every = [each.partition(">")[0] for each in self.labels(column)]
                least = min(max(3, len(every) - 2), 5, len(every))
                labels[column.key] = rng.sample(every, rng.randint(least, min(len(every), 8)))
                if column.contents.startswith("each "):
                    count = len(labels[column.key])
                elif column.contents.startswith("every "):
                    ledger.days *= len(labels[column.key])
                    count = len(ledger.days)
        style = rng.choice([str, str, str, str.lower, _snake])
        for place, column in enumerate(topic.columns):
            header, cells = rng.choice(column.headers), self._cells(column, ledger, labels, count)
            ledger.cells[column.key] = cells
            is_implied = re.match(r"\w+[*+]|every ", column.contents) or column.headers == ["value"]
            if place == 0 or column.is_date or is_implied or rng.random() > COLUMN_LEFT_OUT:
                header = style(self.filled(header, self.values))
                ledger.headers[column.key] = self._with_unit(header, column)
        return ledger

    def _cells(
        self, column: ColumnPattern, ledger: Ledger, labels: dict[str, list[str]], count: int
    ) -> list[str]:
        rng, contents = self.rng, column.contents.partition(" ")[0]
        if contents == "quarters":
            return [f"Q{(each.month + 2) // 3} {each.year}" for each in ledger.days]
        if column.is_date:
            form = "%Y-%m" if contents == "months" else "%Y-%m-%d"
            return [each.strftime(form) for each in ledger.days]
        if contents == "ids":
            prefix, start = rng.choice(["A", "INV-", "J", "R", "B-"]), rng.randint(100, 900)
            return [f"{prefix}{start + n}" for n in range(count)]
        if parts := column.is_number and re.fullmatch(r"(\w+)([*+])(\w+)", contents):
            pairs = zip(*(map(float, ledger.cells[parts[n]]) for n in (1, 3)), strict=True)
            return [f"{a * b if parts[2] == '*' else a + b:.2f}" for a, b in pairs]
        if column.is_number:
            return [drawn(contents, rng) for _ in range(count)]
        if contents in ("each", "every"):
            return [x for x in labels[column.key] for _ in range(count // len(labels[column.key]))]
        return [each.strip("_") for each in rng.choices(labels[column.key], k=count)]

    def _days(self, step: str, title: str, count: int) -> list[date]:
        rng, is_a_month = self.rng, self.values["Month"] in title
        first = date(self.year, 1 if str(self.year) in title else self.month, 1)
        if step == "quarters":
            return [date(self.year, month, 1) for month in (1, 4, 7, 10)]
        if step == "months":
            months = (
                rng.choice([5, 8, 12, 12, 12])
                if str(self.year) in title
                else rng.choice([4, 6, 9, 12, 18, 24])
            )
            days = [first if months < 12 else first.replace(month=1)]
            while len(days) < months:
                days.append(day_after(days[-1], "month"))
            return days
        if step == "weeks":
            monday = first + timedelta(-first.weekday() % 7)
            return [monday + timedelta(7 * n) for n in range(rng.choice([6, 8, 10, 13, 26]))]
        length = 365 if str(self.year) in title else rng.choice([14, 28, 42, 91, 91, 181, 365, 730])
        if is_a_month:
            first = first.replace(month=self.month)
            length = (day_after(first, "month") - first).days
        return sorted(first + timedelta(rng.randrange(length)) for _ in range(count))

    def _with_unit(self, header: str, column: ColumnPattern) -> str:
        """Headers mostly name a measure or a currency, and seldom what it is for each of."""
        unit = column.unit.partition("/")[0] if column.is_number else ""
        if unit == "$":
            marks = [f" ({self.currency})", f" {SIGNS[self.currency].strip()}", ""]
            return header + self.rng.choices(marks, [20, 4, 1])[0]
        short = _SHORT.get(unit, unit)
        is_said = re.search(rf"(?i)(?<![a-z])({unit}|{short}|hr|litre)s?(?![a-z])", header)
        return f"{header} ({short})" if unit in (*_SHORT, *_MEASURES) and not is_said else header


def _are_alike(one: Topic, other: Topic) -> bool:
    return one.key in other.like or other.key in one.like


def _snake(text: str) -> str:
    return text.lower().replace(" ", "_")


def _csv(ledger: Ledger) -> bytes:
    text = io.StringIO()
    rows = zip(*(ledger.cells[key] for key in ledger.headers), strict=True)
    csv.writer(text).writerows([ledger.headers.values(), *rows])
    return text.getvalue().encode()
