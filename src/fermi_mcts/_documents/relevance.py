"""The few statements that a question is most likely to need."""

import math
import re
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

from fermi_mcts._documents.matches import OWN, RECENT
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import PLACES, meaning, proper_names, read_wording, years_in
from fermi_mcts._units import Quantity, currency_of

CONTEXT = 0.5
"""What a word counts for when only a heading, another cell or the rest of the sentence has it."""
VAGUE = 0.35
"""The weight of a word that goes with anything."""
SPENT = 0.6
"""What is left of a word's weight once a chosen statement has it."""
UNSAID = 0.4
"""The weight of a measure that the question needs and does not name."""
BRIDGE = 1.5
LINKED = 0.2
"""The weight of a chosen statement's other words: litres of diesel call for diesel's price."""
STRAY = 0.25
"""The merit lost for each word that the question lacks."""
SHARE_OF_BEST = 0.2

_PEOPLE = meaning("people")
IMPLIED = {
    word: meaning(cues)
    for measure, cues in {
        "area": "fit density large larger big bigger size square hectare acre land",
        "density": "mass volume",
        "diameter": "volume fit size circumference radius",
        "salary": "earn income payroll",
        "employed": "work job salary earn payroll worker",
        "price": "buy worth afford",
        "energy": "calories kcal",
        "birth": "born baby",
        "death": "die died killed",
        "establishment": "business outlet location",
    }.items()
    for word in meaning(measure)
}
"""Measures that a question needs without naming them, each with the words that call for it."""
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
    implied = frozenset(word for word, cues in IMPLIED.items() if cues & meaning(question)) - asked
    is_own = bool(OWN.search(question))
    left = [
        _candidate(each, question, asked | implied, unit)
        for each in statements
        if _is_private(each) or _is_to_the_point(each, question, asked | implied)
    ]
    spread = Counter(w for each in left for w in (each.statement.words | each.around) & asked)
    weights = dict.fromkeys(implied, UNSAID) | {
        word: VAGUE if word in _VAGUE else 1 + math.log(len(left) / count) / 4
        for word, count in spread.items()
    }
    chosen: list[Statement] = []

    def score(each: _Candidate) -> float:
        said = math.fsum(weights.get(word, 0) for word in each.statement.words)
        around = math.fsum(weights.get(word, 0) for word in each.around & asked)
        if any(_bridges(each.statement, other, question) for other in chosen[:4]):
            said += BRIDGE
        return (said + CONTEXT * around) * each.trust if said or _is_private(each.statement) else 0

    least = SHARE_OF_BEST * max(map(score, left), default=0)
    # The order changes as words are spent, but not whether a statement is worth showing.
    worthy = {id(each) for each in left if score(each) > least}
    while len(chosen) < limit:
        fit = (each for each in left if id(each) in worthy or score(each) > least)
        if not (best := max(fit, key=score, default=None)):
            break
        chosen.append(last := best.statement)
        left = [each for each in left if not _repeats(each.statement, last, question)]
        weights |= {word: SPENT * weights[word] for word in last.words & asked}
        if is_own and len(chosen) <= 2:
            weights = dict.fromkeys(meaning(last.name) - _VAGUE, LINKED) | weights
    return chosen


def _is_private(statement: Statement) -> bool:
    """Whether it is from notes or records, any of which may matter, and no fact of the world."""
    return not (statement.subject or statement.passage.title)


def _is_to_the_point(statement: Statement, question: str, asked: frozenset[str]) -> bool:
    if statement.subject:
        measure = statement.words - statement.subject
        if measure <= _PEOPLE:  # Of a place that the question names, and not of the town of Buy.
            return bool(
                statement.subject
                & meaning(" ".join(re.findall(r"\b[A-Z]\w+", question)) + " world")
            )
        return 3 * len(measure & asked) >= len(measure - _PEOPLE) and bool(
            measure & asked - _PEOPLE
        )
    shared = statement.words & asked - _VAGUE - _PEOPLE
    return 3 * len(shared) >= len(statement.words - _PEOPLE - _VAGUE) > 0


def _candidate(
    statement: Statement, question: str, asked: frozenset[str], unit: str | None
) -> _Candidate:
    passage, own = statement.passage, statement.words
    sentence = "" if statement.is_computed else passage.text
    beside = sentence if passage.title else statement.beside
    around = meaning(f"{passage.title or passage.heading} {statement.background} {beside}")
    strays = len(own - asked - statement.subject) * (2 if statement.subject else 1)
    merit = statement.merit - STRAY * min(strays, 6) + _suits(statement, question, unit)
    names = meaning(" ".join(proper_names(question)))
    elsewhere = proper_names(f"{passage.heading}. {sentence}", places_only=True)
    if names and elsewhere and not names & (own | around):
        merit -= 3
    if years := years_in(question):
        merit -= 1.5 * bool(statement.years and not years & statement.years)
    elif statement.years:  # Enough to put the newer of two first.
        merit += (max(statement.years) - RECENT) / 200
    return _Candidate(statement, around - own, 1.5**merit)


def _suits(statement: Statement, question: str, unit: str | None) -> float:
    """1 for a figure of the kind asked for, whether or not it is per some period."""
    quantity = statement.quantity
    amount = (unit or "").partition("/")[0].removeprefix("1")
    if amount:
        return float(any(map(quantity.fits, (amount, f"({amount})/s"))))
    if "how many" in question.lower():
        return float(
            quantity.unit.partition("/")[0] in ("", "1")
            and not (statement.is_share or statement.subject)
        )
    return float(bool(currency_of(quantity.unit) and _ABOUT_MONEY.search(question)))


def _bridges(one: Statement, chosen: Statement, question: str) -> bool:
    """Whether it leads on from a chosen figure: opening days for a day's sales, a kWh's price."""
    amount, _, per = one.quantity.unit.partition("/")
    before, _, period = chosen.quantity.unit.partition("/")
    if one.subject:  # Cars per person call for the people.
        return (
            one.words - one.subject == _PEOPLE
            and one.subject == chosen.subject
            and "per person" in chosen.name
        )
    if not per or not before or not OWN.search(question):
        return False
    if amount in ("day", "week", "month"):
        return amount == period != read_wording(question.rstrip("?. ")).basis
    if amount == "hour":
        return Quantity(1, chosen.quantity.unit).fits("W") and not period
    is_energy = any(map(Quantity(1, before).fits, ("W", "J"))) and Quantity(1, per).fits("J")
    return is_energy and bool(currency_of(amount) and _ABOUT_MONEY.search(question))


def _repeats(one: Statement, other: Statement, question: str) -> bool:
    is_equal = one.quantity.fits(other.quantity.unit) and math.isclose(
        one.quantity.si, other.quantity.si
    )
    is_older = one.subject and one.words == other.words and one.quantity.unit == other.quantity.unit
    return (
        one.name == other.name
        or bool(is_older and not years_in(question))
        or (is_equal and (one.words <= other.words or other.words <= one.words))
    )
