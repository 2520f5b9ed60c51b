"""The user's files, as the rest of the program sees them.

Code fetches and computes every figure, so a cited number always follows from its file.
"""

import math
import re
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import cached_property

from fermi_mcts._documents import query as words
from fermi_mcts._documents.aggregates import Catalog
from fermi_mcts._documents.database import Column, Table
from fermi_mcts._documents.excerpts import Excerpt, excerpt_of
from fermi_mcts._documents.index import FileIndex
from fermi_mcts._documents.matches import Sought, match, may_tell
from fermi_mcts._documents.passages import file_of, sentences
from fermi_mcts._documents.query import Condition, Operand, Query
from fermi_mcts._documents.statements import is_unit_word, statements
from fermi_mcts._errors import InputError
from fermi_mcts._language.names import meaning, spellings
from fermi_mcts._sheet import Citation
from fermi_mcts._sheet.factors import Figure
from fermi_mcts._units import Quantity, divide_units, physical, read_unit

PASSAGES = 12
FEW_PASSAGES = 400
"""Up to this many are all weighed for a question. Of more, only those that a search finds."""
SAME_FIGURE = 0.02
"""Figures this close agree: they are other roundings."""

_AGGREGATES = {None: words.VALUE, "all": words.SUM, "one": words.MEAN}
_NAMELESS = meaning("value amount figure avg")
_FOR_EACH = re.compile(r"(?i)\b(?:each|per|unit)\b")


@dataclass(frozen=True)
class Documents:
    indexes: Sequence[FileIndex]

    @cached_property
    def catalog(self) -> Catalog:
        return Catalog.of([index.database for index in self.indexes])

    def excerpt(self, question: str) -> Excerpt:
        passages = []
        for index in self.indexes:
            if len(found := index.prose(FEW_PASSAGES + 1)) > FEW_PASSAGES:
                found = index.search(_spelt_out(question), PASSAGES, phrases=True, rows=False)
            passages += found
        return excerpt_of(self.catalog, passages, question)

    def find(self, name: str, unit: str | None, question: str = "") -> Figure | None:
        """The figure that the files plainly state under this name, with any that dispute it."""
        sought = Sought.of(name, unit, question)
        found = [*self._in_tables(name, sought), *self._in_prose(name, sought)]
        different: list[Figure] = []
        for figure in found:
            if not any(_agree(figure.quantity, each.quantity) for each in different):
                different.append(figure)
        files = {file_of(each.citation.document) for each in different if each.citation}
        if not different or len(files) < len(different):  # Within one file, the name is too vague.
            return None
        first, *rivals = different
        if not rivals:
            return first
        values = [each.quantity.to(first.quantity.unit).value for each in different]
        return replace(first, bounds=(min(values), max(values)), rivals=(*rivals,))

    def _in_tables(self, name: str, sought: Sought) -> Iterator[Figure]:
        for called, (_, table) in self.catalog.tables.items():
            for query in _plain_queries(called, table, sought):
                with suppress(InputError):
                    outcome = self.catalog.run(query)
                    quantity = Quantity(outcome.values[""], outcome.unit.replace("%", ""))
                    if sought.basis and quantity.unit and not quantity.fits(sought.unit):
                        per = physical(read_unit(sought.basis))
                        is_said = meaning(per) <= meaning(query.measure[0].column)
                        quantity = Quantity(
                            quantity.value, divide_units(quantity.unit, per * is_said)
                        )
                    if quantity.fits(sought.unit) and quantity.value > 0:
                        yield Figure(name, quantity, "document", outcome.citation)

    def _in_prose(self, name: str, sought: Sought) -> Iterator[Figure]:
        said = [
            replace(passage, text=sentence)
            for index in self.indexes
            for passage in index.search(_spelt_out(name), PASSAGES, phrases=True, rows=False)
            for sentence in sentences(passage.text)
        ]
        stated = (
            each for sentence in said if may_tell(sought, sentence) for each in statements(sentence)
        )
        matches = [found for each in stated if (found := match(sought, each))]
        fewest = min((each.strays for each in matches), default=0)
        for each in (each for each in matches if each.strays == fewest):
            passage, low, high = each.statement.passage, each.quantity.value, each.statement.highest
            citation = Citation(document=passage.document, quote=passage.text)
            yield Figure(
                name, each.quantity, "document", citation, (low, high) if low < high else None
            )


def _spelt_out(text: str) -> str:
    return " ".join([text, *spellings(text)])


def _agree(one: Quantity, other: Quantity) -> bool:
    return math.isclose(one.si, other.si, rel_tol=SAME_FIGURE)


def _plain_queries(called: str, table: Table, sought: Sought) -> Iterator[Query]:
    """Those in which a column, whole labels and the table's name use up every word of the name."""
    conditions, named = [], frozenset[str]()
    for column in table.columns:
        if label := _label_in(column, sought.words):
            conditions.append(Condition(column.name, words.IS, (label,)))
            named |= meaning(label)
    dates = [each.name for each in table.columns if each.kind == "date"]
    years = tuple(map(str, sorted(sought.years)))
    if years and dates:
        conditions.append(Condition(dates[0], words.DATE_TESTS[0], years))
    elif not all(year in table.name for year in years):
        return
    labels = (each.name for each in table.columns if each.kind == "label")
    implied = meaning(" ".join([table.name, *labels]))
    for column in (each for each in table.columns if each.kind == "number"):
        own = _words_of(column.name) - _NAMELESS
        # A row may stand for several things, so figures for each are not to be added.
        if sought.extent and _FOR_EACH.search(column.name):
            continue
        if (own or named) and own <= sought.words <= meaning(column.name) | named | implied:
            measure = (Operand(column.name),)
            yield Query(called, _AGGREGATES[sought.extent], measure, (*conditions,))


def _words_of(text: str) -> frozenset[str]:
    """Without those of a unit, as in "mass kg"."""
    first, *rest = re.sub(r"\(.*\)", "", text).split() or [""]
    return meaning(" ".join([first, *(each for each in rest if not is_unit_word(each.lower()))]))


def _label_in(column: Column, asked: frozenset[str]) -> str | None:
    """The longest label whose words the name has, if no other is as long."""
    held = [(len(own), each) for each in column.values if (own := _words_of(each)) and own <= asked]
    longest = [label for length, label in held if length == max(held)[0]]
    return longest[0] if len(longest) == 1 else None
