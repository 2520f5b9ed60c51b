"""A figure, or a formula of figures, with the words that say what it measures."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from fermi_mcts._documents.derivation.demand import IDLE, MONEY, Given, per_things
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import meaning, proper_names
from fermi_mcts._units import Dimension, Powers, Quantity, dimension_of
from fermi_mcts._units.dimensions import (
    write_powers,
)
from fermi_mcts._units.units import unit_powers

Words = frozenset[str]
Leaf = Statement | Given

PEOPLE = meaning("people")
_OPEN = meaning("open operate operating work trade trading")
_SCALING = meaning("factor multiplier")
ADULTS = meaning("adult")
VAGUE = meaning("use produced unit listed") | IDLE | MONEY
_OF_EACH = re.compile(
    r"(?i)\b(?:for each|average|mean|median|unit (?:price|cost)|(?:price|cost|mass) of an?)\b"
)
_EACH_ONE = re.compile(r"^(?:An?|One) |\b(?:each|apiece)\s*(?:[,.;]|$)")
_PRICE = re.compile(r"(?i)\bprice\b")
_SHARE_OF = re.compile(
    r"(?i)(?:share|percent\w*|fraction) of (.+?)(?:,| (?:that|who|from|in|on|with|aged|using)\b|$)"
)


@dataclass(frozen=True)
class Term:
    formula: str
    """With `{}` for each leaf."""
    leaves: tuple[Leaf, ...]
    size: float
    """In SI units."""
    powers: Powers
    words: Words
    context: Words = frozenset()
    subject: Words = frozenset()
    per: Words = frozenset()
    """What it is for each of."""
    whole: Words = frozenset()
    """Of a share: what it is a share of."""
    is_share: bool = False
    is_total: bool = False
    operations: frozenset[str] = field(default_factory=frozenset)

    @staticmethod
    def stated(statement: Statement) -> "Term":
        name, passage = statement.name, statement.passage
        sentence = "" if statement.is_computed else passage.text
        # What follows the next semicolon is said of another figure.
        said = " ".join(sentence.split(";")[: statement.before.count(";") + 1])
        is_total = statement.is_computed and name.startswith("total ")
        own = statement.words | (meaning(name) if statement.is_computed else frozenset())
        per = frozenset() if is_total else per_things(name.replace(" for each", ""))
        is_a_price = "/" not in statement.quantity.unit and _PRICE.search(name)
        is_of_each = is_a_price or _OF_EACH.search(name) or _EACH_ONE.search(sentence)
        if is_of_each and not (is_total or per):
            per = own - VAGUE or own
        whole = _SHARE_OF.search(name) if statement.is_share else None
        return Term(
            "{}",
            (statement,),
            statement.quantity.si,
            () if statement.is_share else unit_powers(statement.quantity.unit),
            frozenset(word for word in statement.words if not word[0].isdigit()),
            meaning(f"{name} {passage.heading} {statement.background} {said}"),
            statement.subject,
            _as_people(per),
            _as_people(meaning(whole[1]) if whole else frozenset()),
            statement.is_share,
            is_total,
        )

    @staticmethod
    def given(given: Given) -> "Term":
        size = given.quantity.si
        if given.is_share:
            formula = ("{}", "(1 + {})", "(1 - {})")[given.sign]
            size = 1 + given.sign * size if given.sign else size
            return Term(formula, (given,), size, (), frozenset(), is_share=True)
        powers = unit_powers(given.quantity.unit)
        return Term("{}", (given,), size, powers, frozenset() if powers else given.things)

    @cached_property
    def dimension(self) -> Dimension:
        return dimension_of(write_powers(self.powers))

    @cached_property
    def measure(self) -> Words:
        return self.words - self.subject

    @cached_property
    def is_given(self) -> bool:
        return all(isinstance(each, Given) for each in self.leaves)

    @cached_property
    def is_count(self) -> bool:
        """Of things, or of things in a period."""
        is_bare = all(power < 0 and is_time(symbol) for symbol, power in self.powers)
        return is_bare and not self.is_share

    @cached_property
    def is_multiplier(self) -> bool:
        """A bare number that scales an amount, as a replication factor does."""
        return not self.powers and len(self.leaves) == 1 and bool(self.measure & _SCALING)

    @cached_property
    def is_calendar(self) -> bool:
        """As in "We are open 50 weeks a year"."""
        spans = [symbol for symbol, _ in self.powers if is_time(symbol) and symbol != "hour"]
        return (
            len(spans) == len(self.powers) == 2
            and not self.words - _OPEN - IDLE - VAGUE - self.places
        )

    @cached_property
    def places(self) -> Words:
        names = (each.name for each in self.leaves if isinstance(each, Statement))
        return meaning(" ".join(word for name in names for word in proper_names(f"a {name}")))

    @cached_property
    def origins(self) -> frozenset[str]:
        return frozenset(x.passage.document for x in self.leaves if isinstance(x, Statement))

    @cached_property
    def keys(self) -> frozenset[int]:
        return frozenset(map(id, self.leaves))


def years_of(term: Term) -> set[int]:
    return {year for each in term.leaves if isinstance(each, Statement) for year in each.years}


def is_time(symbol: str) -> bool:
    return Quantity(1, symbol).fits("s")


def _as_people(things: Words) -> Words:
    return PEOPLE if things == ADULTS else things
