"""The numbers that the question and the user supply. They are used as they are, never guessed."""

import math
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain, count

from fermi_mcts._language import Mention, find_quantities
from fermi_mcts._language.names import same_name
from fermi_mcts._sheet import Factor
from fermi_mcts._units import (
    Call,
    Formula,
    Literal,
    Operation,
    Quantity,
    Unknown,
    describe_dimension,
    format_quantity,
    parse_unit,
    product_terms,
)

_YEAR = re.compile(r"19\d\d|20[0-4][1-9]|20[1-4]0")
_NOUN = re.compile(r"\S+?(?: \w+illion| thousand)?(?:-([a-z]{3,})| ([a-z]{3,}s|people|staff))\b")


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
            if same_name(figure.name, unknown.name) and _quantity(figure).fits(unknown.unit or ""):
                return figure.model_copy(update={"name": unknown.name})
        return None

    def named(self, formula: Formula) -> Formula:
        """With each given number as a named factor, so that it can be seen and edited."""
        spent: set[str] = set()

        def name(node: Formula) -> Formula:
            match node:
                case Operation(operator, left, right):  # The 2 of r^2 is never "2 ponds".
                    return Operation(
                        operator, name(left), right if operator == "^" else name(right)
                    )
                case Call(function, arguments):
                    return Call(function, tuple(map(name, arguments)))
                case Literal(written):
                    for figure in self.figures:
                        if figure.name not in spent and (term := _standing_for(written, figure)):
                            spent.update([] if written.unit else [figure.name])
                            return term
            return node

        return _cancelled(name(formula))

    def include(self, written: Quantity) -> bool:
        """Whether it is a given number, bare or in its unit. "20 s" gives no 20 s a day."""
        return any(
            each.value == written.value and (not written.unit or written.fits(each.unit))
            for each in self.figures
        )

    def share_used(self, names: Sequence[str], numbers: Sequence[float]) -> float:
        if not self.figures:
            return 1.0
        used = [
            any(same_name(each.name, name) for name in names) or each.value in numbers
            for each in self.figures
        ]
        return sum(used) / len(used)


def find_givens(question: str, pinned: Mapping[str, Factor]) -> Givens:
    figures = dict(pinned)
    for mention in find_quantities(question):
        value, unit = mention.quantity.value, mention.quantity.unit
        repeated = any(_quantity(other) == mention.quantity for other in figures.values())
        dated = mention.is_year or _YEAR.fullmatch(question[mention.start : mention.end])
        if dated or value == 1 or repeated:
            continue
        stem = _name(mention, question)
        names = chain([stem], (f"{stem} {number}" for number in count(2)))
        name = next(name for name in names if name not in figures)
        figures[name] = Factor(
            name=name, value=value, unit=unit, low=value, high=value, source="question"
        )
    return Givens(tuple(figures.values()))


def _name(mention: Mention, question: str) -> str:
    quantity = mention.quantity
    if quantity.unit and not quantity.unit.startswith("1/"):
        return "given " + re.sub(r"^an? | in [A-Z]{3}", "", describe_dimension(quantity.unit))
    if not quantity.unit and 0 < quantity.value < 1:
        return "given share"
    noun = _NOUN.match(question, mention.start)
    return f"given {noun[2] or noun[1] + 's'}" if noun else "given number"


def _standing_for(written: Quantity, figure: Factor) -> Formula | None:
    """The figure as a term equal to what was written. Of "90 a day", that may be just the 90."""
    given, term = _quantity(figure), Unknown(figure.name, figure.unit)
    if written.fits(given.unit):
        return term if math.isclose(written.si, given.si) else None
    amount, _, per = given.unit.rpartition("/")
    if amount and written == Quantity(given.value, parse_unit(amount)):
        return Operation("*", term, Literal(Quantity(1.0, per)))
    return None


def _cancelled(formula: Formula) -> Formula:
    """Without the likes of `* 1 day / 1 day`, which naming a given rate can leave behind."""
    (_, result), *terms = product_terms(formula)
    pair = next((t for sign, t in terms if sign == "*" and ("/", t) in terms), None)
    if not isinstance(pair, Literal):
        return formula
    terms.remove(("*", pair))
    terms.remove(("/", pair))
    for sign, term in terms:
        result = Operation(sign, result, term)
    return result


def _quantity(figure: Factor) -> Quantity:
    return Quantity(figure.value, figure.unit)
