"""Whether a statement in a document gives the value of an unknown.

A wrong citation is worse than a guess, so the words must agree in both directions: the statement
has every word of the name, and says nothing more. "The largest tractor weighs" is no answer to
"mass of a tractor".
"""

import re
from dataclasses import dataclass
from typing import Literal

from fermi_mcts._documents.passages import Passage
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import JAPANESE, meaning, read_wording, stem, years_in
from fermi_mcts._units import Quantity, divide_units
from fermi_mcts._units.characters import words

WIDEST_RANGE = 3
RECENT = 2010
"""An article's figure for an earlier year is history."""
NOTE_STRAYS = 1
"""Words beyond the name's that a note may have. Unlike an article, it is about the user's case."""


def _stems(listing: str) -> frozenset[str]:
    return frozenset(map(stem, words(listing)))


_CHANGES_THE_CLAIM = _stems("""
    not no never if will would should could might plan target goal hope less fewer extra additional
    increase decrease rise rose fell fall grew drop cut reduce save lose lost old former maximum
    minimum max min peak record largest smallest
""")
_KINDS_OF_PLACE = _stems("city capital country river lake planet census according")
_TOLD_BY_THE_UNIT = _stems("mass speed area volume density power price share distance time")
_YEARLY_FLOWS = _stems("use produced emitted export import gdp revenue expenditure")

_FIRST_PERSON = re.compile(r"(?:Our|We|My) |[当弊]社|私")
OWN = re.compile(r"\b(?:[Oo]urs?|[Mm]y|[Ww]e)\b|[当弊]社")
_SIZED = re.compile(r"\ba (large|big|small|medium-sized|busy) ")
_REFERS_BACK = re.compile(r"(?:All|Both|Each|They|Their|It|Its) (?:ha|is |are |[a-z]+ (?:is|are) )")
_PREPOSITION = re.compile(r" (?:of|in|on|at|by|for|per|from|to|with|that|who) ")
_COUNT_OF = re.compile(r"^(?:total |average )?number of ")
_OF_ALL = re.compile(r"\b(?:total|combined|altogether)\b|合計", re.IGNORECASE)
_OF_ONE = re.compile(r"\b(?:each|apiece|average|mean|typical)\b|平均", re.IGNORECASE)
_FOR_EACH = re.compile(r"\b(?:per|each|every|an?|one|average)\b|あたり|当たり", re.IGNORECASE)


Extent = Literal["all", "one"] | None


def _extent(name: str) -> Extent:
    """Whether a name says that it is of all the things together, or of one of them."""
    of_all, of_one = bool(_OF_ALL.search(name)), bool(_OF_ONE.search(name))
    return None if of_all == of_one else "all" if of_all else "one"


@dataclass(frozen=True)
class Sought:
    """An unknown, read for matching."""

    unit: str
    words: frozenset[str]
    head: frozenset[str]
    """The words before the first preposition: what is counted, or what a share is of."""
    proper: frozenset[str]
    """The words of proper names."""
    basis: str | None
    per: frozenset[str]
    """What the amount is for each of, in the singular."""
    excused: frozenset[str]
    """The question's words, which a note may add to the name."""
    years: frozenset[int]
    extent: Extent

    @staticmethod
    def of(name: str, unit: str | None, question: str) -> "Sought":
        if OWN.search(question):  # For "our warehouse", a model may write "a large warehouse".
            name = _SIZED.sub(lambda size: size[0] if size[1] in question else "a ", name)
        wording = read_wording(name)
        subject = _COUNT_OF.sub("", name).removeprefix("share of ")
        return Sought(
            unit or "",
            meaning(name),
            meaning(_PREPOSITION.split(subject)[0]),
            meaning(" ".join(re.findall(r"(?<= )[A-Z][a-z]+", name))),
            wording.basis,
            wording.per,
            meaning(question),
            years_in(name),
            None if wording.basis or wording.per else _extent(name),
        )


@dataclass(frozen=True)
class StatedValue:
    statement: Statement
    quantity: Quantity
    """The statement's number, in a unit of the unknown's dimension."""
    strays: int


def may_tell(sought: Sought, sentence: Passage) -> bool:
    """Whether a sentence has the words sought: a test far quicker than reading its quantities."""
    said = meaning(sentence.text) | meaning(sentence.title or sentence.heading)
    return bool(sought.words) and sought.words - _TOLD_BY_THE_UNIT <= said


def match(sought: Sought, statement: Statement) -> StatedValue | None:
    passage = statement.passage
    if sought.years and sought.years != (statement.years or years_in(passage.heading)):
        return None
    if passage.title and not sought.years and max(statement.years, default=RECENT) < RECENT:
        return None
    if {sought.extent, _extent(statement.name)} == {"all", "one"}:
        return None
    quantity = _as_sought(sought, statement)
    if not quantity or not 0 < quantity.value <= statement.highest <= WIDEST_RANGE * quantity.value:
        return None
    own = meaning(statement.before) | meaning(statement.after)
    around = meaning(f"{passage.title or passage.heading} {statement.background}")
    needed = sought.words - _TOLD_BY_THE_UNIT
    if not (needed <= own | around and sought.words & own and _sits_right(sought, statement)):
        return None
    if passage.title and not _FIRST_PERSON.match(statement.passage.text):
        exact = _says_no_more(sought, passage.title, statement, own)
        return StatedValue(statement, quantity, 0) if exact else None
    strays = own - sought.words
    unexplained = strays - sought.excused - meaning(passage.heading)
    allowed = NOTE_STRAYS * (2 if JAPANESE.search(statement.passage.text) else 1)
    if not sought.words <= own | around:
        allowed = 0  # "We earn $5 a parcel" lacks "price", and its stray word is why.
    if strays & _CHANGES_THE_CLAIM or len(unexplained) > allowed:
        return None
    return StatedValue(statement, quantity, len(unexplained))


def _says_no_more(sought: Sought, title: str, statement: Statement, own: frozenset[str]) -> bool:
    """Whether an article's sentence is about what is sought, and nothing narrower."""
    if sought.proper and sought.proper <= own:
        return own - _KINDS_OF_PLACE <= sought.words
    # "Japan: economy" is about Japan, and so are its figures, whether or not they say so.
    subject = meaning(title.partition(":")[0])
    return own | subject <= sought.words and not _REFERS_BACK.match(statement.passage.text)


def _as_sought(sought: Sought, statement: Statement) -> Quantity | None:
    """The figure in the unknown's dimension. Words such as "each day" can make it a rate."""
    quantity = statement.quantity
    if statement.is_share != (stem("share") in sought.words):
        return None
    basis = read_wording(f"{statement.before} {statement.after}").basis
    if not basis and statement.is_field and sought.basis == "year" and sought.words & _YEARLY_FLOWS:
        basis = None if "/" in quantity.unit else "year"  # Tables leave "per year" unsaid.
    if basis and "/" in sought.unit and "/" not in quantity.unit:
        quantity = Quantity(quantity.value, divide_units(quantity.unit, basis))
    elif "/" not in quantity.unit and basis != sought.basis:
        return None
    # Hours a day have no dimension, and are still no count.
    return (
        quantity
        if quantity.fits(sought.unit) and bool(quantity.unit) == bool(sought.unit)
        else None
    )


def _sits_right(sought: Sought, statement: Statement) -> bool:
    """Whether the words stand the right way round: people per dentist, not dentists per person."""
    clause = f"{statement.before} {statement.after}"
    # "Our barn holds 40 cows" is per barn, and "our barns hold" is not.
    if sought.per and not (_FOR_EACH.search(clause) or sought.per <= set(clause.lower().split())):
        return False
    if statement.is_share:
        whole = re.match(r"\s*of (.*)", statement.after)
        return not whole or bool(sought.head & meaning(_PREPOSITION.split(whole[1])[0]))
    if sought.unit and not sought.unit.startswith("1/"):
        return True
    counted = meaning(_PREPOSITION.split(f" {statement.after} ")[0])
    named = counted or meaning(statement.before.lower().partition(" per ")[0])
    return bool(sought.head & named) or bool(JAPANESE.search(clause))
