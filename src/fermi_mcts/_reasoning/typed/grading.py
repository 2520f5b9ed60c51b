"""The path reward of typed steps: the dimension check, then what else marks a sound formula."""

import math

from fermi_mcts._quantities import literals
from fermi_mcts._reasoning.typed.givens import Givens
from fermi_mcts._reasoning.typed.plan import Plan

DIRECT_VOTES = 1.0
"""The direct guess's votes, for each formula drawn."""
DIRECT = 0.5
"""A direct guess passes the dimension check for free, which is worth less."""
IGNORING_GIVENS = 0.2
INVENTED_NUMBER = 0.5

_GEOMETRIC = {0.5, 1, 2, 3, 4, 6}


def grade(plan: Plan, givens: Givens) -> float:
    sureness = math.prod(f.confidence**2 for f in plan.factors if f.confidence is not None)
    if plan.proposal is None or plan.formula is None:
        return sureness * DIRECT * _for_givens(givens.share_used(None))
    if not plan.proposal.fits:
        return 0.0
    given = {figure.value for figure in givens.figures}
    invented = {literal.quantity.value for literal in literals(plan.formula)} - _GEOMETRIC - given
    soundness = _for_givens(givens.share_used(plan.formula)) * INVENTED_NUMBER ** len(invented)
    return sureness * soundness


def _for_givens(share_used: float) -> float:
    return float(IGNORING_GIVENS ** (1 - share_used))
