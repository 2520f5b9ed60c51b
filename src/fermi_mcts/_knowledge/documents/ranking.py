"""The few statements that a question is most likely to need."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fermi_mcts._knowledge.documents.matching import OWN
from fermi_mcts._knowledge.documents.statements import Statement
from fermi_mcts._language.names import PLACES, meaning, proper_names, read_wording, years_in
from fermi_mcts._quantities import Quantity, currency_of

CONTEXT = 0.5
"""What a word counts for when only a heading, another cell or the rest of the sentence has it."""
VAGUE = 0.35
"""The weight of a word that goes with anything."""
SPENT = 0.6
"""What is left of a word's weight once a chosen statement has it."""
LINKED = 0.4
"""The weight of a chosen statement's other words: litres of diesel call for diesel's price."""
STRAY = 0.25
"""The merit lost for each word that the question lacks."""
SHARE_OF_BEST = 0.2

_PRICE = meaning("price")
_VAGUE = meaning(f"use produced price year month week day unit {PLACES}")
_IDLE = meaning("would could if will take need get go so than into all per")
_ABOUT_MONEY = re.compile(
    r"(?i)\b(?:cost|spend|pay|earn|take|invoice|bill|revenue|income|rent|price|fee|wage|worth)"
)


@dataclass(frozen=True)
class _Candidate:
    statement: Statement
    around: frozenset[str]
    trust: float


def most_relevant(
    statements: Sequence[Statement], question: str, unit: str | None, limit: int
) -> list[Statement]:
    """Greedily, so that each adds words of the question that the others lack."""
    asked = meaning(question) - _IDLE
    left = [_candidate(each, question, asked, unit) for each in statements]
    spread = Counter(w for each in left for w in (each.statement.words | each.around) & asked)
    weights = {
        word: VAGUE if word in _VAGUE else 1 + math.log(len(left) / count) / 4
        for word, count in spread.items()
    }
    is_own = bool(OWN.search(question))
    chosen: list[Statement] = []

    def score(each: _Candidate) -> float:
        said = math.fsum(weights.get(word, 0) for word in each.statement.words)
        implied = math.fsum(weights.get(word, 0) for word in each.around & asked)
        if is_own and any(_bridges(each.statement, other, question) for other in chosen[:4]):
            said += 1
        return (said + CONTEXT * implied) * each.trust if said or is_own else 0

    least = SHARE_OF_BEST * max(map(score, left), default=0)
    # The order changes as words are spent, but not whether a statement is worth showing.
    worthy = {id(each) for each in left if score(each) > least}
    while len(chosen) < limit:
        fit = (each for each in left if id(each) in worthy or (is_own and score(each) > least))
        if not (best := max(fit, key=score, default=None)):
            break
        chosen.append(last := best.statement)
        left = [each for each in left if not _repeats(each.statement, last)]
        weights |= {word: SPENT * weights[word] for word in last.words & asked}
        if is_own and len(chosen) <= 2:
            weights = dict.fromkeys(meaning(last.name) - _VAGUE, LINKED / 2) | weights
    return chosen


def _candidate(
    statement: Statement, question: str, asked: frozenset[str], unit: str | None
) -> _Candidate:
    passage, own = statement.passage, statement.words
    sentence = "" if statement.is_computed else passage.text
    around = meaning(f"{passage.title or passage.heading} {statement.background} {sentence}")
    if currency_of(statement.quantity.unit):
        around |= _PRICE
    merit = (
        statement.merit
        - STRAY * min(len(own - asked), 5)
        + _suits(statement.quantity, question, unit)
    )
    names = meaning(" ".join(proper_names(question)))
    elsewhere = proper_names(f"{passage.heading}. {sentence}", places_only=True)
    if names and elsewhere and not names & (own | around):
        merit -= 3
    years = years_in(question)
    if years and statement.years and not years & statement.years and not statement.is_computed:
        merit -= 1.5
    return _Candidate(statement, around - own, 1.5**merit)


def _suits(quantity: Quantity, question: str, unit: str | None) -> float:
    """1 for a figure of the kind asked for, whether or not it is per some period."""
    amount = (unit or "").partition("/")[0].removeprefix("1")
    if amount:
        return float(any(map(quantity.fits, (amount, f"({amount})/s"))))
    if "how many" in question.lower():
        return float(quantity.unit.partition("/")[0] in ("", "1"))
    return float(bool(currency_of(quantity.unit) and _ABOUT_MONEY.search(question)))


def _bridges(one: Statement, chosen: Statement, question: str) -> bool:
    """Whether it leads on from a chosen figure: opening days for a day's sales, a kWh's price."""
    amount, _, per = one.quantity.unit.partition("/")
    before, _, period = chosen.quantity.unit.partition("/")
    if not per or not before:
        return False
    if amount in ("day", "week", "month"):
        return amount == period != read_wording(question.rstrip("?. ")).basis
    if amount == "hour":
        return Quantity(1, chosen.quantity.unit).fits("W") and not period
    is_energy = any(map(Quantity(1, before).fits, ("W", "J"))) and Quantity(1, per).fits("J")
    return is_energy and bool(currency_of(amount) and _ABOUT_MONEY.search(question))


def _repeats(one: Statement, other: Statement) -> bool:
    is_equal = one.quantity.fits(other.quantity.unit) and math.isclose(
        one.quantity.si, other.quantity.si
    )
    return one.name == other.name or (
        is_equal and (one.words <= other.words or other.words <= one.words)
    )
