"""What a model is shown of the user's files: the columns of some tables, and some notes.

Shared words only decide what there is room for. What the question means is left to the model.
"""

import json
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

from fermi_mcts._documents.aggregates import Catalog, date_label
from fermi_mcts._documents.database import Column, Database, Table
from fermi_mcts._documents.passages import UNDER, Passage, sentences
from fermi_mcts._documents.query import quoted
from fermi_mcts._documents.terms import terms
from fermi_mcts._language.mentions import find_quantities
from fermi_mcts._text import one_line
from fermi_mcts._units import read_unit, write_unit

ROOM_FOR_TABLES = 2000
ROOM_FOR_NOTES = 1500
"""In characters, of which about three make a token."""
ROOM_FOR_LABELS = 230
"""A column's labels are all shown if they fit."""
LONGEST_NOTE = 260
LONGEST_LABEL = 40
LONGEST_TITLE = 80
MOST_COLUMNS = 24
MOST_MATCHES = 6
SAMPLES = 3
TABLES_IN_FULL = 3
ROWS_SHOWN = 2
LONGEST_PHRASE = 4
STEM = 6
"""Letters by which words are compared, so that "electric" finds "electricity"."""
LEAD = 0.25
"""The worth of a word of the best table or note, beside one of the question's own."""

_WORD = re.compile(r"\w(?:[\w'&./+-]*\w)?")


@dataclass(frozen=True)
class Excerpt:
    tables: dict[str, Table]
    """By the names that a query calls them, with only the columns that are shown."""
    notes: tuple[Passage, ...]
    """A model names one by its place here, counted from 1."""
    text: str


def excerpt_of(catalog: Catalog, passages: Iterable[Passage], question: str) -> Excerpt:
    asked = _stems(question)
    held = {name: _stems_of_table(table) for name, (_, table) in catalog.tables.items()}
    notes = list(dict.fromkeys(note for each in passages for note in _notes_in(each)))
    said = [_stems(note.titled) for note in notes]
    holders = Counter(stem for each in (*held.values(), *said) for stem in each)

    def worth(stems: frozenset[str]) -> float:
        return math.fsum(1 / math.sqrt(holders[stem]) for stem in stems)

    ranked = sorted(held, key=lambda name: -worth(held[name] & asked))
    described: dict[str, tuple[Table, str]] = {}
    for name in ranked:
        if sum(len(text) for _, text in described.values()) > ROOM_FOR_TABLES:
            break
        database, table = catalog.tables[name]
        described[name] = _described(name, database, table, question, len(described))

    best = max(said, key=lambda each: worth(each & asked), default=frozenset())
    leads = best.union(*(held[name] for name in ranked[:1])) - asked
    scores = {
        note: worth(stems & asked) + LEAD * min(worth(stems & leads), 2)
        for note, stems in zip(notes, said, strict=True)
        if stems & asked or not note.title
    }
    chosen, room = set(), ROOM_FOR_NOTES
    for note in sorted(scores, key=lambda each: -scores[each]):
        if (len(note.text) <= room) and (_has_figures(note) or _stems(note.text) & asked):
            chosen.add(note)
            room -= len(note.text)
    shown = tuple(note for note in notes if note in chosen)
    names = [name for name in held if name in described]
    text = "\n".join([*(described[name][1] for name in names), *_numbered(shown)])
    return Excerpt({name: described[name][0] for name in names}, shown, text)


def phrases_of(question: str) -> list[str]:
    """Each run of a few words, any of which may be a label."""
    words = [each.removesuffix("'s") for each in _WORD.findall(question)]
    runs = (words[n : n + size] for n in range(len(words)) for size in range(1, LONGEST_PHRASE + 1))
    return list(dict.fromkeys(" ".join(run) for run in runs))


def _stems(text: str) -> frozenset[str]:
    return frozenset(term[:STEM] for term in terms(text))


@lru_cache(maxsize=256)
def _stems_of_table(table: Table) -> frozenset[str]:
    words = (text for each in table.columns for text in (each.name, *each.units, *each.values))
    return _stems(" ".join([table.name, *words]))


def _notes_in(passage: Passage) -> Iterator[Passage]:
    """A passage cut into notes. A short paragraph stays whole, as its sentences need each other."""
    for paragraph in passage.text.splitlines():
        note = ""
        for sentence in sentences(paragraph):
            if note and len(note) + len(sentence) > LONGEST_NOTE:
                yield replace(passage, text=note)
                note = ""
            note = f"{note} {sentence}".strip()
        yield from [replace(passage, text=note)] * bool(note)


def _has_figures(note: Passage) -> bool:
    return any(map(str.isdigit, note.text)) or bool(find_quantities(note.text))


def _numbered(notes: Sequence[Passage]) -> Iterator[str]:
    last = None
    for number, note in enumerate(notes, 1):
        if (heading := note.title or note.heading) != last:
            is_same_file = last and last.partition(UNDER)[0] == heading.partition(UNDER)[0]
            shown = heading.rpartition(UNDER)[2] if is_same_file else heading
            yield f"Notes, {_cut(shown, LONGEST_TITLE)}:"
            last = heading
        yield f"note {number}: {one_line(note.text)}"


def _described(
    name: str, database: Database, table: Table, question: str, rank: int
) -> tuple[Table, str]:
    asked = _stems(question)
    columns = [*table.columns]
    if rank < TABLES_IN_FULL:
        columns = [_with_named_labels(database, table, each, question) for each in columns]
    matches = {each.name: _matches(each, asked) for each in columns}
    columns.sort(key=lambda each: not (matches[each.name] or _stems(each.name) & asked))
    columns = sorted(columns[:MOST_COLUMNS], key=lambda each: each.position)
    title = ", ".join(part for part in table.name.split(UNDER) if part != name)
    rows = [
        f"Table {quoted(name)}{title and f' ({_cut(title, LONGEST_TITLE)})'}, {table.rows} rows"
    ]
    for column in columns:
        room = ROOM_FOR_LABELS if rank < TABLES_IN_FULL else ROOM_FOR_LABELS // 3
        rows.append(f"{quoted(column.name)}: {_contents(column, matches[column.name], room)}")
    if len(columns) < len(table.columns):
        rows.append("...")
    shown = table.model_copy(update={"columns": tuple(columns)})
    if rank < TABLES_IN_FULL:
        rows += _named_rows(database, shown, matches)
    return shown, "\n".join(rows)


def _with_named_labels(database: Database, table: Table, column: Column, question: str) -> Column:
    """With any rare label that the question spells out."""
    if not column.has_more_values:
        return column
    named = "IN (SELECT value FROM json_each(?))"
    sql = f"SELECT DISTINCT {column.sql} FROM {table.sql} WHERE {column.sql} COLLATE NOCASE {named}"
    with database.connect() as connection:
        found = [each for (each,) in connection.execute(sql, [json.dumps(phrases_of(question))])]
    return column.model_copy(update={"values": tuple(dict.fromkeys([*found, *column.values]))})


def _matches(column: Column, asked: frozenset[str]) -> list[str]:
    """The labels that share words with the question, the nearest first."""
    stems = {label: _stems(label) for label in column.values}
    holders = Counter(stem for each in stems.values() for stem in each & asked)
    scores = {
        label: math.fsum(1 / holders[stem] for stem in each & asked) + (each <= asked)
        for label, each in stems.items()
        if each & asked
    }
    return sorted(scores, key=lambda label: -scores[label])[:MOST_MATCHES]


def _contents(column: Column, matches: Sequence[str], room: int) -> str:
    low, high = column.low, column.high
    if isinstance(low, str) and isinstance(high, str):
        return f"{date_label(column, low)} to {date_label(column, high)}"
    if column.unit is None:
        return "numbers in several units"
    if isinstance(low, float) and isinstance(high, float):
        if column.unit == "%":
            return f"up to {100 * high:.3g}%"
        if column.unit:
            return f"up to {high:.{0 if high > 10 else 2}f} {write_unit(read_unit(column.unit))}"
        return f"{low:.10g} to {high:.10g}"
    labels = [quoted(_cut(each, LONGEST_LABEL)) for each in column.values[: ROOM_FOR_LABELS // 2]]
    is_coded = len(labels) > 8 and all(re.search(r"\d", each) for each in labels)
    if (len(whole := ", ".join(labels)) <= room and not is_coded) or len(labels) <= SAMPLES:
        return whole or "blank"
    some = [*dict.fromkeys([*matches, *column.values])][: max(len(matches) + 1, SAMPLES)]
    return ", ".join([*(quoted(_cut(each, LONGEST_LABEL)) for each in some), "..."])


def _named_rows(database: Database, table: Table, matches: dict[str, list[str]]) -> Iterator[str]:
    """The rows of a list that the question names, whose words may say what a figure is per."""
    labels = [each for each in table.columns if each.kind == "label"]
    key = next((each for each in labels if len(each.values) == table.rows), None)
    told = [each for each in table.columns if each in labels or each.unit is None]
    if not key or len(told) < 2 or any(each.kind == "date" for each in table.columns):
        return
    cells = ", ".join(each.sql if each in labels else each.unit_sql for each in told)
    with database.connect() as connection:
        for label in matches[key.name][:ROWS_SHOWN]:
            sql = f"SELECT {cells} FROM {table.sql} WHERE {key.sql} = ?"
            row = connection.execute(sql, [label]).fetchone()
            yield "row: " + " | ".join(
                _cut(cell, LONGEST_LABEL) for cell in dict.fromkeys(row) if cell
            )


def _cut(text: str, length: int) -> str:
    text = one_line(text)
    return text if len(text) <= length else f"{text[:length].rstrip()}…"
