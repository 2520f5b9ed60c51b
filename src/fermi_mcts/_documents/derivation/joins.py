"""The ways in which two terms make sense together.

Units alone allow too much: any count times any price is money. So a product needs a link in
words as well, such as the "person" of "doctors per person" and "population".
"""

from collections.abc import Iterator
from dataclasses import replace

from fermi_mcts._documents.derivation.demand import Demand, Given, per_things
from fermi_mcts._documents.derivation.terms import PEOPLE, VAGUE, Term, Words, is_time, years_of
from fermi_mcts._documents.statements import Statement
from fermi_mcts._language.names import meaning
from fermi_mcts._units import Powers, dimension_of
from fermi_mcts._units.dimensions import (
    COUNT,
    ENERGY,
    LENGTH,
    TIME,
    combine,
    raised,
    write_powers,
)

_STAFF = meaning("employed")
_OF_THEM = meaning("them")
_PREMISES = meaning("establishments")
_ELECTRICITY = meaning("electricity power")


def joinings(a: Term, b: Term, demand: Demand) -> Iterator[Term]:
    if a.keys & b.keys:
        return
    for one, other in ((a, b), (b, a)):
        yield from _products(one, other, demand)
        yield from _quotients(one, other, demand)
    is_alike = a.dimension == b.dimension and a.is_count == b.is_count
    if is_alike and all(x.is_given or x.words & demand.words for x in (a, b)):
        small, large = sorted((a, b), key=lambda each: each.size)
        yield from _of_like_things(large, small, demand)


def _products(amount: Term, rate: Term, demand: Demand) -> Iterator[Term]:
    if rate.operations & {"sum", "difference", "ratio", "share"}:
        return
    is_apart = amount.subject and rate.subject and not amount.subject & rate.subject
    if (is_apart and _is_per_area(rate)) or (amount.is_total and rate.is_total):
        return
    if amount.is_total and rate.origins == amount.origins:
        return  # A table's own sum of products is exact, and its total times its mean is not.
    if rate.is_share:
        base = rate.whole or (rate.words - VAGUE if not rate.subject else frozenset())
        is_whole = base & amount.measure and not (amount.is_share or is_apart)
        # Of the population, and not of the rural population.
        is_part = amount.subject and amount.is_count and amount.measure - base
        is_whole = is_whole and not (amount.per and amount.subject and not demand.per)
        is_named = rate.measure - base - VAGUE & demand.said or not rate.subject
        if rate.is_given or (is_whole and not is_part and is_named):
            yield _joined(
                amount, "*", rate, per=amount.per, is_total=amount.is_total, whole=rate.whole
            )
    elif rate.is_multiplier:
        if rate.measure - VAGUE & demand.words and amount.powers:
            yield _joined(amount, "*", rate, per=amount.per, is_total=amount.is_total)
    elif (amount.is_count and not amount.is_given) or (amount.is_given and not amount.powers):
        if _counts(amount, rate) and not is_apart and "sum" not in amount.operations:
            yield _joined(amount, "*", rate, per=amount.per, is_total=True)
        elif amount.powers and _cancels(amount, rate, demand):
            yield _joined(amount, "*", rate, per=amount.per)
    elif _cancels(amount, rate, demand) and not amount.is_share:
        is_priced = rate.per and _is_average(rate)  # An average price per kg is of no one thing.
        per = amount.per or (frozenset() if is_priced else rate.per)
        is_total = amount.is_total or rate.is_total
        per = frozenset() if rate.is_total else per
        yield _joined(amount, "*", rate, per=per, is_total=is_total)


def _counts(count: Term, rate: Term) -> bool:
    """Whether these are the things that the rate is for each of."""
    if count.per == rate.per or (count.powers and any(n < 0 for _, n in rate.powers)):
        return False
    if count.subject and rate.per == PEOPLE:
        return count.measure == PEOPLE or (bool(count.whole) and not count.is_share)
    if count.subject:
        return count.subject == rate.subject and bool(_STAFF & count.measure and rate.per)
    is_unnamed = not count.measure - VAGUE or bool(count.measure & _OF_THEM)
    return bool(rate.per & (count.context if is_unnamed else count.measure) - VAGUE)


def _cancels(amount: Term, rate: Term, demand: Demand) -> bool:
    """Whether the rate is per what the amount measures, and of the same thing."""
    above = tuple(each for each in amount.powers if each[1] > 0)
    below = [(symbol, -power) for symbol, power in rate.powers if power < 0]
    is_linked = bool(
        (amount.words | amount.context) & rate.words - VAGUE - amount.subject
        or amount.is_given
        or rate.is_given
        or all(x.measure & demand.words - VAGUE for x in (amount, rate))
    )
    if rate.is_calendar:
        return (rate.powers[0][0], -1) in amount.powers
    if rate.powers and is_time(rate.powers[0][0]) and rate.powers[0][1] > 0:  # Hours a day.
        is_power = amount.dimension == ENERGY / TIME and not any(n < 0 for _, n in amount.powers)
        is_rate = (rate.powers[0][0], -1) in amount.powers
        is_long = rate.is_given and any(n < 0 and is_time(x) for x, n in amount.powers)
        return is_linked and (is_power or is_rate or is_long)
    kind = dimension_of(write_powers(above))
    if kind == TIME:
        return is_linked and above[0] in below
    if not any(dimension_of(write_powers((each,))) == kind for each in below):
        return False
    is_plain = not rate.words - VAGUE - meaning(write_powers(rate.powers).replace("/", " "))
    is_grid = "grid" in rate.words and bool(_ELECTRICITY & (amount.words | amount.context))
    return is_linked or is_plain or is_grid or (kind == LENGTH**2 and not amount.subject)


def _quotients(top: Term, bottom: Term, demand: Demand) -> Iterator[Term]:
    asked = demand.words | demand.implied
    if top.is_share or bottom.is_share or not bottom.size or (top.is_given and bottom.is_given):
        return
    is_asked = top.is_given or top.measure & asked or (_STAFF & top.measure and top.words & asked)
    if not is_asked or bottom.operations or bottom.is_calendar or top.operations - {"sum"}:
        return
    if bottom.is_count and not (top.per or bottom.per or top.measure == bottom.measure):
        wanted = demand.per | {x for each in demand.givens if each.is_basis for x in each.things}
        if "average" in demand.cues and not wanted and top.subject == bottom.subject:
            is_native = bottom.subject & demand.ones
            wanted |= demand.words - PEOPLE | (PEOPLE if is_native else frozenset())
        things = bottom.measure - VAGUE
        counters = _PREMISES if top.subject == bottom.subject else _PREMISES | _STAFF
        if bottom.subject and counters & things - top.measure:
            things |= bottom.subject
        elif bottom.subject:
            things -= demand.places
            things = frozenset() if things > PEOPLE else things  # Not the rural population.
        is_basis = any(isinstance(x, Given) and x.is_basis for x in bottom.leaves)
        if (
            per := things & wanted - top.words or things & wanted & bottom.subject - demand.places
        ) and not is_basis:
            yield _joined(top, "/", bottom, "each", per=frozenset(per))
    if top.dimension == bottom.dimension or not (bottom.is_given or bottom.measure & asked):
        return
    amount = dimension_of(write_powers(tuple(each for each in bottom.powers if each[1] > 0)))
    has = dimension_of(write_powers(tuple(each for each in top.powers if each[1] > 0)))
    # A stock over its flow, money over a price; or an amount over an area, where that is asked.
    if (amount == has and (has != COUNT or not top.powers) and not bottom.is_total) or (
        "per" in demand.cues and amount == bottom.dimension != COUNT and not _is_per_area(top)
    ):
        is_bought = amount == bottom.dimension == has
        if not is_bought:
            yield _joined(top, "/", bottom, "rate", per=top.per)
        elif "ratio" in demand.cues:
            yield _joined(top, "/", bottom, "ratio")


def _of_like_things(large: Term, small: Term, demand: Demand) -> Iterator[Term]:
    cues, is_share = demand.cues, large.is_share and small.is_share
    if small.size <= 0 or large.is_share != small.is_share or (large.is_given and small.is_given):
        return
    if (large.operations | small.operations) - {"sum", "each"}:
        return
    is_measured = not large.subject or large.measure & (demand.words | demand.implied)
    if "ratio" in cues and is_measured and (small.per or not large.per):
        yield _joined(large, "/", small, "ratio")
    if bool(large.per) != bool(small.per):
        return
    if "share" in cues and not is_share:
        yield _joined(small, "/", large, "share", is_share=True)
    if large.is_given or small.is_given or (large.subject and not large.measure & small.measure):
        return
    is_comparable = large.subject != small.subject or large.words == small.words
    if cues & {"difference", "change"} and (is_comparable or not large.subject):
        yield _joined(large, "-", small, "difference", per=large.per, is_share=is_share)
    old, new = sorted((large, small), key=lambda each: max(years_of(each), default=0))
    if "change" in cues and years_of(old) != years_of(new) and old.words == new.words:
        ratio = _joined(new, "/", old, "change", is_share=True)
        formula = f"{ratio.formula} - 1" if new is large else f"1 - {ratio.formula}"
        yield replace(ratio, formula=f"({formula})", size=abs(ratio.size - 1))
    if "sum" in cues and not large.per and _are_parts(large, small, demand):
        yield _joined(large, "+", small, "sum", is_total=True, is_share=is_share)


def _are_parts(one: Term, other: Term, demand: Demand) -> bool:
    """Each is asked for by name, or they are the same figure for different places."""
    if one.subject and one.subject != other.subject and one.measure != other.measure:
        return False
    ours, theirs = one.words - other.words, other.words - one.words
    if ours & demand.words - VAGUE and theirs & demand.words - VAGUE:
        return True
    is_same = one.words & other.words & demand.words and not one.subject
    return bool(is_same and ours and theirs and ours | theirs <= one.places | other.places)


def _joined(a: Term, sign: str, b: Term, operation: str = "", **kind: Words | bool) -> Term:
    size = {"*": a.size * b.size, "+": a.size + b.size, "-": a.size - b.size}.get(sign)
    powers = a.powers if sign in "+-" else a.powers + raised(b.powers, 1 if sign == "*" else -1)
    formula = f"{a.formula} {sign} {b.formula}"
    if sign == "/" and len(b.leaves) > 1 and not b.operations & {"sum", "difference"}:
        formula = f"{a.formula} / ({b.formula})"
    joined = Term(
        f"({formula})" if sign in "+-" else formula,
        a.leaves + b.leaves,
        a.size / b.size if size is None else size,
        _cancelled(combine(powers)),
        a.words | b.words,
        a.context | b.context,
        a.subject | b.subject,
        operations=a.operations | b.operations | {operation} - {""},
    )
    return replace(joined, **kind)  # type: ignore[arg-type]


def _cancelled(powers: Powers) -> Powers:
    """Without miles that meet kilometres. Spans of time stay, as hours a day mean something."""
    for top in (each for each in powers if each[1] > 0 and not is_time(each[0])):
        for bottom in (each for each in powers if each[1] < 0):
            if dimension_of(write_powers((top, bottom))) == COUNT:
                return _cancelled(tuple(each for each in powers if each not in (top, bottom)))
    return powers


def _is_per_area(term: Term) -> bool:
    return dict(term.dimension.powers).get("m") == -2


def _is_average(term: Term) -> bool:
    first = term.leaves[0]
    return isinstance(first, Statement) and not per_things(first.name.replace(" for each", ""))
