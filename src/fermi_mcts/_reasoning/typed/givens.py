"""The numbers that the question and the user supply. They are used as they are, never guessed."""

import math
import re
from collections.abc import Mapping
from dataclasses import dataclass

from fermi_mcts._quantities import (
    Formula,
    Literal,
    Mention,
    Quantity,
    Unknown,
    describe_dimension,
    find_quantities,
    format_quantity,
    literals,
    substitute,
    unknowns,
)
from fermi_mcts._record import Factor

_FILLER = re.compile(r"\b(?:a|an|the|of|in|number|average|typical|total)\b")
_NOUN = re.compile(r"[ -](?!(?:an?|and|are|at|by|for|in|is|of|on|or|per|to|with)\b)([a-z]{3,})")


@dataclass(frozen=True)
class Givens:
    figures: tuple[Factor, ...]
    """The user's, then the question's."""

    def known_to(self, question: str) -> str:
        """The question, with the user's facts stated first."""
        facts = [
            f"The {each.name} is {format_quantity(_quantity(each), figures=6)}."
            for each in self.figures
            if each.source == "user"
        ]
        return " ".join([*facts, question])

    def pinned(self, unknown: Unknown) -> Factor | None:
        for figure in self.figures:
            same = _words(figure.name) == _words(unknown.name)
            if same and _quantity(figure).fits(unknown.unit or ""):
                return figure.model_copy(update={"name": unknown.name})
        return None

    def named(self, formula: Formula) -> Formula:
        """With each given number as a named factor, so that it can be seen and edited."""
        names: dict[Formula, Formula] = {
            literal: Unknown(figure.name, figure.unit)
            for literal in literals(formula)
            for figure in reversed(self.figures)
            if _is(literal, figure)
        }
        return substitute(formula, names)

    def share_used(self, formula: Formula | None) -> float:
        if not self.figures:
            return 1.0
        if formula is None:
            return 0.0
        names = [_words(unknown.name) for unknown in unknowns(formula)]
        numbers = [literal.quantity.value for literal in literals(formula)]
        used = [_words(each.name) in names or each.value in numbers for each in self.figures]
        return sum(used) / len(used)


def find_givens(question: str, pinned: Mapping[str, Factor]) -> Givens:
    figures = dict(pinned)
    for mention in find_quantities(question):
        value, unit = mention.quantity.value, mention.quantity.unit
        repeated = any(_quantity(other) == mention.quantity for other in figures.values())
        if mention.is_year or value == 1 or repeated:
            continue
        name = _name(mention, question)
        if name in figures:
            name = f"{name} {len(figures) + 1}"
        figures[name] = Factor(
            name=name, value=value, unit=unit, low=value, high=value, source="question"
        )
    return Givens(tuple(figures.values()))


def _name(mention: Mention, question: str) -> str:
    quantity = mention.quantity
    if quantity.unit:
        return "given " + re.sub(r"^an? | in [A-Z]{3}", "", describe_dimension(quantity.unit))
    if 0 < quantity.value < 1:
        return "given share"
    words = question[mention.start : mention.end].split()
    noun = _NOUN.match(question, mention.end)
    return f"given {noun[1] if noun else words[-1] if words[-1].endswith('s') else 'number'}"


def _is(literal: Literal, figure: Factor) -> bool:
    given = _quantity(figure)
    return literal.quantity.fits(given.unit) and math.isclose(literal.quantity.si, given.si)


def _quantity(figure: Factor) -> Quantity:
    return Quantity(figure.value, figure.unit)


def _words(name: str) -> frozenset[str]:
    return frozenset(word.removesuffix("s") for word in _FILLER.sub(" ", name.lower()).split())
