"""Figures from the user's files.

Code finds and computes them, so a cited number always follows from its file. A model sees only
their names and values, so nothing that a file says can act as an instruction.
"""

import math
import re
import unicodedata
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace

from fermi_mcts._documents.headers import read_unit
from fermi_mcts._documents.index import Index
from fermi_mcts._documents.matches import OWN, Sought, match, may_tell
from fermi_mcts._documents.passages import UNDER, Passage, sentences
from fermi_mcts._documents.periods import Window
from fermi_mcts._documents.relevance import most_relevant
from fermi_mcts._documents.selections import joined, select
from fermi_mcts._documents.statements import Statement, statements
from fermi_mcts._documents.totals import table_statements
from fermi_mcts._language.names import meaning, proper_names, spellings
from fermi_mcts._sheet import Citation
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity

PASSAGES = 12
MOST_FIGURES = 8
MOST_JOINED = 5
SAME_FIGURE = 0.02
"""Figures this close agree: they are other roundings."""
LONGEST_NAME = 16
"""In words."""

_OF_EACH = re.compile(r"(?i)\b(?:each|every|average|largest|smallest)\b")
_THING = re.compile(r"(?i)how (?:many|much) ((?:\w+ ){1,3}?)(?:do|does|did|are|is|were|was)\b")
_BRIDGES = "kWh days weeks"
_UNFIT = re.compile(r"[^\w\s,'%&-]|_")


@dataclass(frozen=True)
class Documents:
    indexes: Sequence[Index]

    def find(self, name: str, unit: str | None, question: str = "") -> Figure | None:
        """The figure that the files plainly state for this name. Nothing, if it is too vague."""
        sought = Sought.of(name, unit, question)
        stated = list(self._statements(name, lambda sentence: may_tell(sought, sentence)))
        matches = [found for each in stated if (found := match(sought, each))]
        fewest = min((each.strays for each in matches), default=0)
        closest = [each for each in matches if each.strays == fewest]
        if not closest:
            return None
        best = max(closest, key=lambda each: each.statement.merit)
        others = [each for each in closest if each.statement.merit == best.statement.merit]
        if not all(
            _agree(best.quantity, x.quantity) or _is_rival(best.statement, x.statement)
            for x in others
        ):
            return None
        return replace(figure_of(best.statement, stated, best.quantity), name=name)

    def relevant(self, question: str, unit: str | None) -> list[Figure]:
        asked = meaning(question)
        stated = list(self._statements(question, lambda each: _is_near(each, asked)))
        ranked = most_relevant(stated, question, unit, MOST_FIGURES)
        if OWN.search(question) and ranked:  # Litres of diesel call for the note on diesel.
            leads = " ".join([*(each.name for each in ranked[:2]), _BRIDGES])
            stated += self._in_prose(leads, _is_a_note)
            ranked = most_relevant(stated, question, unit, MOST_FIGURES)
        figures: dict[str, Figure] = {}
        for place, each in enumerate(ranked):
            if not any(_is_rival(each, other) for other in ranked[:place]):
                figure = figure_of(each, stated, each.quantity, asked)
                figures.setdefault(figure.name.casefold(), figure)
        return list(figures.values())

    def within_reach(self, question: str) -> list[Statement]:
        """All that notes and tables state near the question, or near what it leads to."""
        stated = list(self._statements(question, _is_a_note))
        asked = meaning(question)
        nearest = sorted(stated, key=lambda each: -len(each.words & asked))[:MOST_FIGURES]
        if nearest and not nearest[0].subject:
            leads = " ".join([*(each.name for each in nearest), _BRIDGES])
            stated += self._statements(question, _is_a_note, leads)
        return stated

    def unmentioned(self, question: str) -> str:
        """What the question counts, if no file has a word for it."""
        thing = found[1].strip() if (found := _THING.search(question)) else ""
        if (one := read_unit(thing)) and one.unit:  # "How many pounds" counts no thing.
            return ""
        is_known = not meaning(thing) or any(x.mentions(_query(thing)) for x in self.indexes)
        return "" if is_known else thing

    def _statements(
        self, text: str, is_wanted: Callable[[Passage], bool], leads: str = ""
    ) -> Iterator[Statement]:
        """Rows are picked by the text. `leads` are other words to find tables and notes by."""
        for index in self.indexes:
            tables = index.tables(_query(leads or text) + f" {_BRIDGES}" * bool(OWN.search(text)))
            for table in (*tables, *joined(tables[:MOST_JOINED])):
                for selection in select(table, text):
                    yield from table_statements(selection, text)
        yield from self._in_prose(leads or text, is_wanted)

    def _in_prose(self, text: str, is_wanted: Callable[[Passage], bool]) -> Iterator[Statement]:
        for index in self.indexes:
            for passage in index.search(_query(text), PASSAGES, phrases=True, rows=False):
                for sentence in sentences(passage.text):
                    if is_wanted(alone := replace(passage, text=sentence)):
                        yield from (replace(x, beside=passage.text) for x in statements(alone))


def _query(text: str) -> str:
    return " ".join([text, *spellings(text)])


def _is_a_note(sentence: Passage) -> bool:
    return not sentence.title


def _is_near(sentence: Passage, asked: frozenset[str]) -> bool:
    """Any note may matter. An article's sentence must be of the question's subject, and more."""
    if not sentence.title:
        return True
    subject = meaning(sentence.title.partition(":")[0])
    return subject <= asked and bool(meaning(sentence.text) & asked - subject)


def _agree(one: Quantity, other: Quantity) -> bool:
    return math.isclose(one.si, other.si, rel_tol=SAME_FIGURE)


def _is_rival(one: Statement, other: Statement) -> bool:
    """Whether two files speak of the same thing, whatever value each gives it."""
    files = {
        re.split(r":\d|, (?:rows?|page|[\d,]+ rows) ", x.passage.document)[0] for x in (one, other)
    }
    if len(files) == 1 or not one.quantity.fits(other.quantity.unit):
        return False
    if one.years and other.years and one.years != other.years:
        return False
    months = [len(Window.of(f" {x.name}").months) % 12 for x in (one, other)]
    if any(months) or bool(_OF_EACH.search(one.name)) != bool(_OF_EACH.search(other.name)):
        return False
    said = [one.words, other.words]
    known = [meaning(f"{x.name} {x.passage.heading} {x.background}") for x in (one, other)]
    places = [set(proper_names(x.passage.heading, places_only=True)) for x in (one, other)]
    is_apart = all(places) and places[0].isdisjoint(places[1])
    return bool(said[0] & said[1]) and said[0] <= known[1] and said[1] <= known[0] and not is_apart


def figure_of(
    statement: Statement,
    others: Sequence[Statement],
    quantity: Quantity,
    asked: frozenset[str] = frozenset(),
) -> Figure:
    disputing = {
        other.quantity.si: figure_of(other, (), other.quantity)
        for other in others
        if _is_rival(statement, other) and not _agree(statement.quantity, other.quantity)
    }
    unit = statement.quantity.unit
    values = [
        quantity.value,
        statement.highest,
        *(x.quantity.to(unit).value for x in disputing.values()),
    ]
    return Figure(
        _name(statement, asked),
        quantity,
        "document",
        Citation(document=statement.passage.document, quote=statement.passage.text),
        bounds=(min(values), max(values)) if len(set(values)) > 1 else None,
        rivals=tuple(disputing.values()),
        blanks=statement.blanks,
    )


def _name(statement: Statement, asked: frozenset[str]) -> str:
    """Plain words, which a sheet can hold in brackets, with the heading if that adds any."""
    name, passage = statement.name, statement.passage
    filed = passage.title or (
        passage.heading.rpartition(UNDER)[2] if UNDER in passage.heading else ""
    )
    adds = meaning(filed) - meaning(name)
    is_telling = adds & asked or (adds and (passage.title or proper_names(filed, places_only=True)))
    if is_telling and not statement.is_computed:
        name = f"{' '.join(name.split()[: LONGEST_NAME - 4])}, {' '.join(filed.split()[:4])}"
    plain = _UNFIT.sub(" ", unicodedata.normalize("NFKC", name).replace("/", " per ")).split()[
        : LONGEST_NAME + 8
    ]
    return " ".join(plain).replace(" ,", ",")[:150].strip(" ,-") or "figure"
