"""Whether a formula answers the question: its unit, its kind, its years and its words."""

from fermi_mcts._documents.derivation.demand import MONEY, Demand, Given, cues_in, per_things
from fermi_mcts._documents.derivation.terms import (
    Term,
    Words,
    years_of,
)
from fermi_mcts._documents.relevance import IMPLIED
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import meaning
from fermi_mcts._units import Dimension, Quantity, currency_of, dimension_of
from fermi_mcts._units.dimensions import COUNT, ENERGY, LENGTH, TIME

STALE = 5
"""Years before the one asked for, beyond which a figure is of another time."""

LIGHT = meaning(
    "use produced people sell buy drive work mass volume area energy distance length time"
)
REVENUE = meaning("revenue income earn sell takings")
PAID = meaning("price money worth value charge invoice")
"""Any sum of money answers to these."""
_KINDS = {
    kind: meaning(members)
    for word, members in {
        "fuel": "diesel petrol mpg 100km",
        "vehicle": "van truck car",
        "emit": "co2",
        "payroll": "salary",
        "employee": "fte worker",
    }.items()
    for kind in meaning(word)
}


def answers(term: Term, demand: Demand) -> bool:
    statements = [each for each in term.leaves if isinstance(each, Statement)]
    if (
        not (statements and demand.words)
        or not _fits(term, demand)
        or not _is_of_the_kind(term, demand)
    ):
        return False
    names = " ".join(each.passage.text for each in statements if each.is_computed)
    if any(x not in term.leaves and x.text not in names for x in demand.givens):
        return False
    dated = [each.years for each in statements if each.years]
    if demand.years and not demand.years <= years_of(term) and (dated or not demand.is_own):
        return False
    if demand.years and len(dated) > 1 and min(years_of(term)) < min(demand.years) - STALE:
        return False
    # Any word that no figure has may be the very thing asked for.
    return not _unmatched_words(term, demand)


def _unmatched_words(term: Term, demand: Demand) -> Words:
    has = term.words | term.context
    has |= {cue for word in term.words & IMPLIED.keys() for cue in IMPLIED[word]} - IMPLIED.keys()
    if currency_of(term.dimension.unit) or has & MONEY:
        has |= PAID | (REVENUE if has & (REVENUE | meaning("price fee")) else frozenset())
    has |= {kind for kind, members in _KINDS.items() if members & has}
    if term.dimension == LENGTH**2 or "area" in term.words:
        has |= meaning("floor space") if not term.measure - demand.said - LIGHT else frozenset()
    things = (each.things for each in term.leaves if isinstance(each, Given))
    is_told = demand.is_own or term.measure & (demand.words | demand.implied)
    return demand.words - has.union(*things) - (LIGHT if is_told else frozenset())


def _is_of_the_kind(term: Term, demand: Demand) -> bool:
    """A share for a share, a difference for a difference, and each one's only if so asked."""
    cues, done = demand.cues, term.operations
    basis = {word for each in demand.givens if each.is_basis for word in each.things}
    wants_share = (
        "share" in cues and not demand.is_money and demand.wanted.unit in (None, "", "percent")
    )
    if term.is_share != wants_share:
        return False
    if "difference" in cues and "difference" not in done:
        return False
    if "change" in cues and not demand.givens and not done & {"difference", "change", "ratio"}:
        return False
    if "saving" in cues and "difference" not in done and not any(map(_is_a_change, term.leaves)):
        return False
    if basis and "each" not in done and len(term.leaves) > 2:
        return False
    if "times" in cues and "ratio" not in done:
        return False
    if "change" in cues and "ratio" in done and len(years_of(term)) < 2:
        return False
    named = (per_things(each.name) for each in term.leaves if isinstance(each, Statement))
    if not (term.per or "ratio" in done or demand.per <= frozenset().union(*named, basis)):
        return False
    is_summed = term.is_count or demand.is_money
    if "average" in cues and term.subject and is_summed and not (term.per or done):
        return False
    is_asked = term.per & (demand.per | demand.ones) or "average" in cues or "price" in cues
    if "rate" in done and not ("per" in cues or demand.wanted.unit is not None):
        return False
    return not term.per or bool(is_asked)


def _is_a_change(leaf: Statement | Given) -> bool:
    """What something costs is no answer to what a change would save."""
    return isinstance(leaf, Given) or "saving" in cues_in(leaf.name)


def _fits(term: Term, demand: Demand) -> bool:
    wanted = demand.wanted
    amount = term.dimension * TIME if period_of(term, demand) else term.dimension
    is_yearly = (
        wanted.period == Quantity(1, "year")
        and years_of(term)
        and (term.is_total or not (term.is_count or term.per or len(term.leaves) == 1))
    )
    is_hourly = ("hour", -1) in term.powers
    if wanted.period and not (period_of(term, demand) or (is_yearly and not is_hourly)):
        return False
    if "per" in demand.cues and not wanted.named:  # Per a unit, which `wanted` may have missed.
        return any(power < 0 for _, power in term.powers) and (
            not demand.is_money or bool(currency_of(amount.unit))
        )
    if demand.is_money and not wanted.named:
        money = Dimension(((currency_of(amount.unit) or "", 1),))
        return money in (amount, amount * TIME)
    if wanted.unit is None:
        return "rate" not in term.operations
    if dimension_of(wanted.unit) == COUNT and amount == COUNT:
        return (
            not any(power > 0 for _, power in term.powers)
            or "ratio" in term.operations
            or "rate" in term.operations
        )
    return dimension_of(wanted.unit) in (amount, amount * TIME)


def period_of(term: Term, demand: Demand) -> Quantity | None:
    """The span that a rate is asked over. In a year that is named, or unsaid, it is a year."""
    wanted = demand.wanted
    # A machine's rated power is no average over the day, as an animal's is.
    is_power = bool(term.subject) and term.dimension == ENERGY / TIME
    is_rate = is_power or any(n < 0 and Quantity(1, x).fits("s") for x, n in term.powers)
    is_wage = ("hour", -1) in term.powers and not (wanted.period and wanted.period.unit == "hour")
    if not is_rate or is_wage:  # Nothing says that an hourly rate runs round the clock.
        return None
    if wanted.period:
        return wanted.period
    is_amount = wanted.unit is not None and dimension_of(wanted.unit) == term.dimension * TIME
    is_yearly = ("year", -1) in term.powers or demand.years
    return Quantity(1, "year") if is_yearly and (is_amount or demand.years) else None
