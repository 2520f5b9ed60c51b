"""The few statements that a question is most likely to need."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fermi_mcts._knowledge.documents.matching import OWN
from fermi_mcts._knowledge.documents.statements import Statement
from fermi_mcts._language.names import meaning, proper_names, years_in
from fermi_mcts._quantities import Quantity, currency_of

CONTEXT = 0.5
"""What a word counts for when only a heading or another cell has it."""
STRAY = 0.2
"""The cost of each word that the question lacks."""
SPENT = 0.6
"""What is left of a word's weight once a chosen statement has it."""
LINKED = 0.5
"""The weight of a chosen statement's other words: litres of diesel call for diesel's price."""
VAGUE = 0.3
"""The weight of a word that goes with anything."""
SHARE_OF_BEST = 0.3

_MONEY = meaning("price")
_VAGUE = meaning("use produced year month day")
_IDLE = meaning("would could if will take need get go so than into all per")
_NOUN = re.compile(
    r"(?i)how (?:many|much) ((?:\w+ ){1,3}?)(?:do|does|did|are|is|were|was|have|has)\b"
)


@dataclass(frozen=True)
class _Candidate:
    statement: Statement
    own: frozenset[str]
    around: frozenset[str]
    bonus: float
    trust: float


def most_relevant(
    statements: Sequence[Statement], question: str, unit: str | None, limit: int
) -> list[Statement]:
    """Greedily, so that each adds words of the question that the others lack."""
    asked = meaning(question) - _IDLE
    left = [_candidate(each, question, asked, unit) for each in statements]
    spread = Counter(word for each in left for word in (each.own | each.around) & asked)
    weights = {word: 1 + math.log(len(left) / count) / 4 for word, count in spread.items()}
    weights |= {word: VAGUE for word in _VAGUE if word in weights}
    is_own = bool(OWN.search(question))

    def score(each: _Candidate) -> float:
        said = math.fsum(weights.get(word, 0) for word in each.own)
        implied = math.fsum(weights.get(word, 0) for word in each.around & asked)
        return (
            (said + CONTEXT * implied + each.bonus) * each.trust
            if said or (implied and is_own)
            else 0
        )

    chosen: list[Statement] = []
    least = SHARE_OF_BEST * max(map(score, left), default=0)
    while left and len(chosen) < limit and score(best := max(left, key=score)) > max(least, 0):
        chosen.append(best.statement)
        left = [each for each in left if not _repeats(each, best)]
        weights |= {word: SPENT * weights[word] for word in best.own & asked}
        if is_own:
            weights = dict.fromkeys(best.own | meaning(best.statement.name), LINKED) | weights
    return chosen


def thing_asked(question: str) -> str:
    """The forklifts of "How many forklifts do we have?"."""
    found = _NOUN.search(question)
    return found[1].strip() if found else ""


def _candidate(
    statement: Statement, question: str, asked: frozenset[str], unit: str | None
) -> _Candidate:
    passage, quantity = statement.passage, statement.quantity
    own = statement.words
    around = meaning(f"{passage.title or passage.heading} {statement.background}")
    if not statement.is_computed:
        around |= meaning(passage.text)
    if currency_of(quantity.unit):
        around |= _MONEY
    bonus = statement.merit - STRAY * min(len(own - asked), 5) + _suits(quantity, unit)
    trust = 1.0
    names = meaning(" ".join(proper_names(question)))
    others = proper_names(passage.heading)
    if names and others and not names & (own | around):
        trust /= 3
    years = years_in(question)
    if years and statement.years and not years & statement.years and not statement.is_computed:
        trust /= 2
    return _Candidate(statement, own, around - own, bonus, trust)


def _suits(quantity: Quantity, unit: str | None) -> float:
    """1 for a figure of the kind asked for, whether or not it is per some period."""
    above = (unit or "").partition("/")[0].removeprefix("1")
    return float(bool(above) and any(map(quantity.fits, (above, f"({above})/s"))))


def _repeats(one: _Candidate, other: _Candidate) -> bool:
    first, second = one.statement, other.statement
    is_equal = first.quantity.fits(second.quantity.unit) and math.isclose(
        first.quantity.si, second.quantity.si
    )
    return one is other or first.name == second.name or (is_equal and bool(one.own & other.own))
