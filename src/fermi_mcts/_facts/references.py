"""Published figures: a table for each measure, with a row for each place, trade, fuel or food."""

import json
import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import cache
from typing import TypedDict

from fermi_mcts._facts.entries import FOLDER, Entry
from fermi_mcts._facts.names import wording_of
from fermi_mcts._language.names import JAPANESE, normalised, read_wording, years_in

TABLES = FOLDER / "references.jsonl"
LONGEST_SUBJECT = 5
"""In words."""

_IN_JAPANESE = """
    世界 the world, 日本 Japan, アメリカ United States, 米国 United States, 中国 China,
    韓国 South Korea, 台湾 Taiwan, インド India, インドネシア Indonesia, タイ Thailand,
    ベトナム Vietnam, フィリピン Philippines, オーストラリア Australia, カナダ Canada,
    ブラジル Brazil, メキシコ Mexico, イギリス United Kingdom, 英国 United Kingdom,
    フランス France, ドイツ Germany, イタリア Italy, スペイン Spain, ロシア Russia
"""
# What else a name may call these subjects.
_SHORT_NAMES = {
    "us": "United States",
    "uk": "United Kingdom",
    "eu": "European Union",
    "nyc": "New York City",
    "world": "the world",
    "usa": "United States",
    "britain": "United Kingdom",
    "new york": "New York City",
    "czech republic": "Czechia",
    "korea": "South Korea",
    "holland": "Netherlands",
    "turkiye": "Turkey",
    "uae": "United Arab Emirates",
} | dict(pair.strip().split(" ", 1) for pair in _IN_JAPANESE.split(","))
# What may stand for a country after the name of one of its cities.
_OTHER_NAMES = {
    "United States": ("US", "USA"),
    "United Kingdom": ("UK", "England", "Scotland", "Wales", "Northern Ireland"),
    "Canada": ("Ontario", "Quebec", "British Columbia", "BC", "Alberta", "Nova Scotia"),
    "Australia": ("New South Wales", "NSW", "Queensland", "Western Australia", "Tasmania"),
}


class ReferenceTable(TypedDict):
    names: list[str]
    """Each has `{}` in the place of the subject."""
    unit: str
    source: str
    spread: float
    of_places: bool
    """Whether its subjects are places where people live."""
    figures: dict[str, list[tuple[float, int | None]]]
    """A subject's values with their years, the latest first. The best known subject is first."""


@dataclass(frozen=True)
class ReferenceTopic:
    """What can be near to a name: a table of places, whatever the place, or another table's row."""

    table: ReferenceTable
    subject: str | None = None

    @property
    def names(self) -> list[str]:
        return [each.format(self.subject or "the world") for each in self.table["names"]]

    def entry(self, place: str | None) -> Entry | None:
        subject = self.subject or subject_named(place or "world") or ""
        return next(_entries(self.table, subject), None)


def topics() -> Iterator[ReferenceTopic]:
    for table in _tables():
        subjects = [None] if table["of_places"] else table["figures"]
        yield from (ReferenceTopic(table, subject) for subject in subjects)


def references_about(name: str, question: str = "") -> Iterator[Entry]:
    """The figures of each subject that the name mentions, the most trusted first."""
    years, words = years_in(name), wording_of(name).words
    for subject in subjects_in(name, question):
        for table in _tables():
            if subject in table["figures"] and _may_answer(table, words):
                yield from _entries(table, subject, years)


def _may_answer(table: ReferenceTable, words: frozenset[str]) -> bool:
    """Whether a table's measure has the name's words, but for one, such as "area"."""
    measures = (wording_of(each.format("it")).words for each in table["names"])
    return any(len(each - words) <= 1 for each in measures)


def _entries(
    table: ReferenceTable, subject: str, years: frozenset[int] = frozenset()
) -> Iterator[Entry]:
    """The latest figure, or those of the given years."""
    for value, year in table["figures"].get(subject, ())[: None if years else 1]:
        if not years or year in years:
            when = f" in {year}" if years else ""
            names = [
                name.format(each) + when
                for name in table["names"]
                for each in _called(subject)
                if bool(JAPANESE.search(name)) == bool(JAPANESE.search(each))
            ]
            about = (table["spread"], year, table["source"])
            yield Entry(tuple(names), value, table["unit"], "reference", *about)


def figure_of(measure: str, subject: str | None) -> float | None:
    """The latest value in the most trusted table of that name."""
    rows = (table["figures"].get(subject or "") for table in _tables() if measure in table["names"])
    return next((years[0][0] for years in rows if years), None)


def subject_named(name: str) -> str | None:
    return next(iter(_subjects().get(_key(name), ())), None)


def subjects_in(name: str, question: str = "") -> list[str]:
    """Of namesakes, the one whose country or state is mentioned, or else the best known."""
    words = _words(name)
    phrases = [
        " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_SUBJECT, len(words)) + 1)
    ]
    phrases += [name.partition("の")[0], *sorted(map(_key, read_wording(name).words))]
    found = (_subjects().get(phrase) for phrase in phrases)
    text = f"{name}; {question}"
    meant = (
        next((each for each in namesakes if is_placed(each, text)), namesakes[0])
        for namesakes in filter(None, found)
    )
    return list(dict.fromkeys(meant))


def is_placed(subject: str, text: str) -> bool:
    """Whether the text has it with its state or country, as in "Kent, Washington"."""
    name, *around = (_words(part) for part in subject.split(", "))
    said = f" {' '.join(word for word in _words(text) if word not in ('in', 'the'))} "
    if any(f" {' '.join([*name, *_words(each)])} " in said for each in _around(subject)):
        return True
    return around == [_words("United States")] and f" state of {' '.join(name)} " in said


def _around(subject: str) -> list[str]:
    around = subject.split(", ")[1:]
    return around + [other for each in around for other in _OTHER_NAMES.get(each, ())]


def _called(subject: str) -> list[str]:
    """In full, alone, by its other names, and with its state or its country."""
    name = subject.partition(",")[0]
    others = [short for short, full in _SHORT_NAMES.items() if full == subject]
    placed = [f"{name}, {each}" for each in _around(subject)]
    return list(dict.fromkeys([subject, name, *others, *placed]))


def _words(text: str) -> list[str]:
    plain = re.sub(r"['’]s\b|[.,)?!]", "", normalised(text).replace(";", " ;"))
    return [word.removesuffix("s") for word in plain.split()]


def _key(subject: str) -> str:
    return " ".join(_words(subject.partition(",")[0]))


@cache
def _tables() -> list[ReferenceTable]:
    return [json.loads(line) for line in TABLES.read_text("utf-8").splitlines()]


@cache
def _subjects() -> dict[str, list[str]]:
    subjects: dict[str, list[str]] = {}
    for subject in {each: None for table in _tables() for each in table["figures"]}:
        subjects.setdefault(_key(subject), []).append(subject)
    return subjects | {_key(short): [subject] for short, subject in _SHORT_NAMES.items()}
