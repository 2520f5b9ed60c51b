"""Published figures: a table for each measure, with a row for each place, trade, fuel or food."""

import json
import re
from collections.abc import Iterator
from functools import cache
from typing import TypedDict

from fermi_mcts._facts.entries import FOLDER, Entry
from fermi_mcts._language.names import fold, read_wording, years_in

TABLES = FOLDER / "references.jsonl"
LONGEST_SUBJECT = 5
"""In words."""

# What a name's wording calls these subjects.
_SHORT_NAMES = {
    "us": "United States",
    "uk": "United Kingdom",
    "eu": "European Union",
    "nyc": "New York City",
    "world": "the world",
}
# What may stand for a country after the name of one of its cities.
_OTHER_NAMES = {
    "United States": ("US", "USA"),
    "United Kingdom": ("UK", "England", "Scotland", "Wales", "Northern Ireland"),
    "Canada": ("Ontario", "Quebec", "British Columbia", "BC", "Alberta", "Nova Scotia"),
    "Australia": ("New South Wales", "NSW", "Queensland", "Western Australia", "Tasmania"),
}


class Table(TypedDict):
    names: list[str]
    """Each has `{}` in the place of the subject."""
    unit: str
    source: str
    spread: float
    figures: dict[str, list[tuple[float, int | None]]]
    """A subject's values with their years, the latest first. The best known subject is first."""


def references_about(name: str, question: str = "") -> Iterator[Entry]:
    """The figures of each subject that the name mentions, the most trusted first."""
    years = years_in(name)
    for subject in subjects_in(name, question):
        for table in _tables():
            for value, year in table["figures"].get(subject, ())[: None if years else 1]:
                if not years or year in years:
                    when = f" in {year}" if years else ""
                    names = (
                        each.format(s) + when for each in table["names"] for s in _called(subject)
                    )
                    about = (table["spread"], year, table["source"])
                    yield Entry(tuple(names), value, table["unit"], "reference", *about)


def subjects_in(name: str, question: str = "") -> list[str]:
    """Of namesakes, the one whose country or state is mentioned, or else the best known."""
    words = _words(name)
    phrases = [
        " ".join(words[start:end])
        for start in range(len(words))
        for end in range(start + 1, min(start + LONGEST_SUBJECT, len(words)) + 1)
    ]
    phrases += sorted(_key(_SHORT_NAMES.get(word, word)) for word in read_wording(name).words)
    found = (_subjects().get(phrase) for phrase in dict.fromkeys(phrases))
    text = f"{name}. {question}"
    return [
        next((each for each in namesakes if is_placed(each, text)), namesakes[0])
        for namesakes in filter(None, found)
    ]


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
    """In full, alone, and with its state or its country."""
    name = subject.partition(",")[0]
    return list(dict.fromkeys([subject, name, *(f"{name}, {each}" for each in _around(subject))]))


def _words(text: str) -> list[str]:
    plain = re.sub(r"['’]s\b|[.,)?!]", "", fold(text))
    return [word.removesuffix("s") for word in plain.split()]


def _key(subject: str) -> str:
    return " ".join(_words(subject.partition(",")[0]))


@cache
def _tables() -> list[Table]:
    return [json.loads(line) for line in TABLES.read_text("utf-8").splitlines()]


@cache
def _subjects() -> dict[str, list[str]]:
    subjects: dict[str, list[str]] = {}
    for subject in {each: None for table in _tables() for each in table["figures"]}:
        subjects.setdefault(_key(subject), []).append(subject)
    return subjects
