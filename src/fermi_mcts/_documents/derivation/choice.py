"""Of all that the figures can be joined into, the formula that says what the question says."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Generic, TypeVar

from fermi_mcts._documents.derivation.criteria import (
    LIGHT,
    PAID,
    REVENUE,
    answers,
    period_of,
)
from fermi_mcts._documents.derivation.demand import IDLE, MONEY, Demand
from fermi_mcts._documents.derivation.joins import joinings
from fermi_mcts._documents.derivation.terms import (
    ADULTS,
    PEOPLE,
    Leaf,
    Term,
    years_of,
)
from fermi_mcts._documents.matches import RECENT
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import meaning
from fermi_mcts._language.questions import Wanted
from fermi_mcts._units import Quantity

MOST_LEAVES = 40
MOST_JOINS = 3
BEAM = 14
CONTEXT = 0.7
"""What a word counts for when only a heading or the rest of a sentence has it."""
STRAY = 0.2
"""The cost of a figure's word that the question lacks."""
LEAF = 0.25
CLOSE = 0.1
"""A formula that scores within this of the best is as good a reading."""


Input = TypeVar("Input")


@dataclass(frozen=True)
class Working(Generic[Input]):
    formula: str
    """With `{}` for each input."""
    inputs: tuple[Input, ...]
    period: Quantity | None
    """What the formula's rate is to be multiplied by."""
    caveats: tuple[str, ...]


def derive(statements: Sequence[Statement], question: str, wanted: Wanted) -> list[Working[Leaf]]:
    """The best reading, and another if one is as good and differs. Empty if any is doubtful."""
    demand = Demand.of(question, wanted)
    terms = [each for each in _terms(statements, demand) if answers(each, demand)]
    ranked = sorted(terms, key=lambda each: -_score(each, demand))
    if not ranked:
        return []
    best, least = ranked[0], _score(ranked[0], demand) - CLOSE
    close = (each for each in ranked if _score(each, demand) > least)
    rivals = [each for each in close if not math.isclose(each.size, best.size, rel_tol=0.05)]
    return [
        Working(each.formula, each.leaves, period_of(each, demand), (*_caveats(each),))
        for each in (best, *rivals[:1])
    ]


def _caveats(term: Term) -> Iterator[str]:
    yield "Your files were matched to the question by words and units alone. Check each line."
    if term.words >= ADULTS | PEOPLE:
        yield "A figure for adults is applied to the whole population."


def _terms(statements: Sequence[Statement], demand: Demand) -> Iterator[Term]:
    """A beam search, in which each round joins the likeliest terms to leaves and to each other."""
    leaves = [*_leaves(statements, demand), *map(Term.given, demand.givens)]
    yield from leaves
    beam, seen = leaves[:BEAM], set()
    kept: list[Term] = []
    for _ in range(MOST_JOINS):
        made = []
        for term in (new for a in beam for b in (*leaves, *kept) for new in joinings(a, b, demand)):
            if (key := (term.keys, f"{term.size:.9g}")) not in seen and math.isfinite(term.size):
                seen.add(key)
                made.append(term)
        yield from made
        made.sort(key=lambda each: -_promise(each, demand))
        beam = [each for each in made if "rate" not in each.operations][:BEAM]
        kept += beam


def _leaves(statements: Sequence[Statement], demand: Demand) -> list[Term]:
    """Those with the question's words, and then those that they lead to."""
    latest: dict[object, Statement] = {}
    for each in sorted(statements, key=lambda each: max(each.years, default=0)):
        is_blurred = len(each.years) > 1 and demand.cues & {"change", "difference"}
        if each.quantity.si > 0 and _is_named(each, demand) and not is_blurred:
            kind = (each.words, each.quantity.unit, each.years & demand.years)
            latest[kind if each.subject else (each.name, each.quantity)] = each
    terms = sorted(map(Term.stated, latest.values()), key=lambda each: -_promise(each, demand))
    asked = demand.words | demand.implied
    is_own = demand.is_own or not any(each.subject for each in terms)
    first = [x for x in terms if x.measure & asked and (x.subject or is_own)][: MOST_LEAVES // 2]
    leads = PEOPLE.union(*(each.per | each.whole for each in first[:BEAM]))
    rest = [x for x in terms if x not in first and (x.subject or is_own)]
    rest.sort(
        key=lambda x: len(x.measure - leads) - 2 * bool(x.measure & leads) if x.subject else 0
    )
    return [*first, *rest][:MOST_LEAVES]


def _promise(term: Term, demand: Demand) -> float:
    """How much of the question it says, less what it says besides."""
    asked = demand.words - PAID
    said = len(term.words & asked) + CONTEXT * len(term.context & asked - term.words)
    said += 0.3 * bool(term.words & demand.words & PAID)
    said += 0.4 * bool(term.words & demand.implied - demand.words)
    said += 0.5 * len(years_of(term) & demand.years)
    for leaf in term.leaves:
        said += _worth(leaf, demand) if isinstance(leaf, Statement) else 1
    return said


def _worth(leaf: Statement, demand: Demand) -> float:
    """Less than nothing: only the words that it brings can pay for a figure."""
    strays = leaf.words - leaf.subject - demand.said - demand.implied - IDLE - PEOPLE - ADULTS
    weighed = sum(0.5 if word in LIGHT | MONEY else 1 for word in strays)
    age = (max(leaf.years, default=RECENT) - RECENT) / 1000
    foreign = len(leaf.subject - demand.said) / 20
    return min(leaf.merit, 1) / 8 + age - foreign - STRAY * weighed - LEAF


def _score(term: Term, demand: Demand) -> float:
    score = _promise(term, demand)
    leaves = [Term.stated(each) for each in term.leaves if isinstance(each, Statement)]
    if term.operations & {"ratio", "share", "sum", "difference"} and len(leaves) == 2:
        score += 0.3 * (leaves[0].measure == leaves[1].measure and bool(term.subject))
    if "sum" in term.operations and not term.places & demand.places:
        score += 3 * LEAF * (len(leaves) - 1)  # "In total" asks for every one of them.
    period = period_of(term, demand)
    if period and (period.unit, -1) in term.powers and any(x.is_calendar for x in leaves):
        score += 1  # Open 50 weeks a year, a shop sells for 50 weeks and not 52.
    is_sales = bool(REVENUE & (term.words | term.context) - meaning("sell"))
    if demand.is_money and is_sales != bool(REVENUE & demand.words):
        score -= 0.5
    if term.per and not term.per & demand.per and "average" not in demand.cues:
        score -= 0.6
    return (
        score
        - 0.5 * ("average" in demand.cues and not term.per)
        - len(demand.per - term.per - term.words)
    )


def _is_named(statement: Statement, demand: Demand) -> bool:
    """A question that asks what to buy does not name the town of Buy."""
    is_a_place = statement.words - statement.subject <= PEOPLE
    return not statement.subject or bool(
        statement.subject & (demand.places if is_a_place else demand.said)
    )
