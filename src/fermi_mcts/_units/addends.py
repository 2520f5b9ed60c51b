"""What may be added to what, and what to type where a sum has two readings or none."""

from __future__ import annotations

import math
from dataclasses import replace
from itertools import permutations

from fermi_mcts._units.dimensions import COUNT, TIME, Dimension
from fermi_mcts._units.formula import (
    Formula,
    Literal,
    Operation,
    Unknown,
    format_formula,
    sum_terms,
    unknowns,
)
from fermi_mcts._units.natural import typed_unit
from fermi_mcts._units.printer import describe_measure, describe_unit
from fermi_mcts._units.rates import Timeline
from fermi_mcts._units.registry import Unit
from fermi_mcts._units.terms import Term, TwoReadings, as_operand, number
from fermi_mcts._units.things import is_kind, must_cancel, settled
from fermi_mcts._units.units import PERCENT

LARGEST_RATIO = 20
"""A computed number below this may be a ratio, to which a percentage adds points."""


def takes_markup(term: Term, sign: str, share: Term) -> bool:
    """Whether a percentage is a markup, as in `2400 + 15%`, and not a term, as in `1 + 5%`."""
    is_ratio = term.dimension == COUNT and not term.unit.things
    if "percent" in dict(term.unit.powers) and term.dimension == TIME**-1:
        raise points_or_markup(term, sign, share, Unit(term.unit.powers) / PERCENT)
    match term.formula, share.formula:
        case Operation("*", base, Operation("+" | "-" as was, Literal(), earlier)), Unknown():
            first, second = format_formula(earlier), as_operand(share)
            raise TwoReadings(
                f"{second} may apply before or after {first}. Write "
                f"`{as_operand(replace(term, formula=base))} * (1 {was} {first} {sign} {second})`, "
                f"or `{as_operand(term)} * (1 {sign} {second})`."
            )
    if not is_ratio:
        return True
    if len(term.unit.powers) == 1 or _starts_from_one(term.formula) or math.isnan(term.si):
        return False
    if share.si == 1:
        return False  # [new] / [old] - 100%
    if 1 < abs(term.si) < (2 if isinstance(term.formula, Literal) else LARGEST_RATIO):
        raise points_or_markup(term, sign, share, Unit())
    return abs(term.si) > 1 or (isinstance(term.formula, Literal) and bool(term.unit))


def points_or_markup(term: Term, sign: str, share: Term, per: Unit) -> TwoReadings:
    points = as_operand(share) if per else f"{share.si:g}"
    points += f" / ({format_formula(Literal.of(1.0, per**-1))})" if per else ""
    return TwoReadings(
        f"{as_operand(share)} could be points or a markup. For a markup, write "
        f"`{as_operand(term)} * (1 {sign} {as_operand(share)})`. For points, write `{points}`."
    )


def refuse_share_and_amount(left: Term, right: Term) -> None:
    """Raises where a share meets an amount, as in `15% + 200`, and may be a share of it."""
    for share, amount in ((left, right), (right, left)):
        is_fraction = isinstance(share.formula, Unknown) and not share.unit and 0 < share.si < 1
        is_share = share.unit == PERCENT or (is_fraction and bool(amount.unit.things))
        if is_share and not amount.unit.powers and abs(amount.si) >= 2:
            if _starts_from_one(amount.formula):
                continue
            raise TwoReadings(
                f"{as_operand(share)} may be a share of {as_operand(amount)}. If so, write "
                f"`{as_operand(amount)} * (1 + {as_operand(share)})`. To add it as it is, write "
                f"`{format_formula(Literal.of(share.si, amount.unit))}`."
            )


def bare_counts_of(term: Term) -> int:
    """How many bare numbers in a term may count things, as the 110 of `$72/guest * 110` may."""
    is_bare = not term.unit or (term.dimension == TIME**-1 and term.unit.powers[1:] == ())
    is_count = (
        is_bare and not term.unit.things and (term.si == 1 or not 0 < term.si < 2 or term.unit)
    )
    return 1 if is_count else term.bare_counts


def refuse_each_and_total(terms: list[Term]) -> None:
    """Raises where a total meets an amount for each, as in `$4,500 + $72 per guest`."""
    counted = [
        (term, {name: n for name, n in must_cancel(settled(term.unit.things)) if not is_kind(name)})
        for term in terms
    ]
    for (each, per), (total, others) in permutations(counted, 2):
        thing = next((name for name, n in per.items() if n < 0 and name not in others), None)
        spare = sum(per.values()) + max(each.bare_counts, 0)
        if thing and spare < sum(n for name, n in others.items() if n < 0 or name in per) + min(
            total.bare_counts, 0
        ):
            one = format_formula(Literal.of(1.0, Unit.counting(thing)))
            raise TwoReadings(
                f"{as_operand(each)} is for each {thing}, and {as_operand(total)} is not. "
                f"For the total, write `{as_operand(each)} * {one}` with their number for the 1. "
                f"For the amount for each, write `{as_operand(total)} / {one}` likewise."
            )


def _starts_from_one(formula: Formula) -> bool:
    while isinstance(formula, Operation) and formula.operator in "+-":
        formula = formula.left
    return formula == number(1).formula


def unlike(left: Term, right: Term, timeline: Timeline) -> str:
    kinds = [describe_measure(typed_unit(each.si, each.unit)) for each in (left, right)]
    said = f"Cannot add or subtract {kinds[0]} and {kinds[1]}"
    last = sum_terms(left.formula)[-1][1]
    if unknowns(last) or unknowns(right.formula):
        said += f": {as_operand(replace(left, formula=last))} and {as_operand(right)}"
    hint = rate_hint(left.dimension / right.dimension)
    return f"{said}.{hint or _period_hint(left, right, timeline)}"


def _period_hint(left: Term, right: Term, timeline: Timeline) -> str:
    """What to write, if an amount meets a rate in a sheet that runs over time."""
    amount, rate = (left, right) if left.dimension / right.dimension == TIME else (right, left)
    own = timeline.shortest(amount.cells.over if amount.cells else ())
    period = own or timeline.shortest(timeline.periods)
    if period is None or amount.dimension / rate.dimension != TIME:
        return ""
    one, each = format_formula(Literal.of(1.0, period)), describe_unit(period)
    if own:
        total = as_operand(amount)
        return f" If {total} is each {each}'s amount, write `{total} / {one}`."
    product = f"{as_operand(rate)} * {one}"
    return f" To make the rate an amount, multiply it by its time, as in `{product}`."


def rate_hint(missing: Dimension) -> str:
    """What to add, if all that is missing is a rate between two currencies."""
    codes = [base for base, _ in sorted(missing.powers, key=lambda each: -each[1])]
    if len(codes) == 2 and all(len(code) == 3 and code.isupper() for code in codes):
        return f" Add a line with the exchange rate, in {'/'.join(codes)}."
    return ""
