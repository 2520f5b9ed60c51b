"""The path reward of typed steps: the dimension check, then what else marks a good path."""

import math
import re

from fermi_mcts._estimator.givens import Givens
from fermi_mcts._estimator.plan import Plan
from fermi_mcts._quantities import literals

DIRECT = 0.5
"""A direct guess passes the dimension check for free, which is worth less."""
IGNORING_GIVENS = 0.2
INVENTED_NUMBER = 0.5
LEFT_PER_PERSON = 0.05
REPAIRED = 0.5

_GEOMETRIC = {0.5, 1, 2, 3, 4, 6}
_PERSON = r"(?:person|capita|adult|household|resident|[A-Z]\w+(?:an|ese|on))"
_PER_PERSON = re.compile(rf"\bper (?:\w+ )?{_PERSON}\b")
_ABOUT_ONE = re.compile(
    r"\b(?:I|[Mm]y|[Yy]our?|[Ww]e|[Oo]ur|average|typical|someone|human|person|family|man|woman)\b"
    rf"|\b(?:per|each|an?|one) (?:\w+ )?{_PERSON}\b"
)


def grade(plan: Plan, givens: Givens, question: str) -> float:
    sureness = math.prod(f.confidence**2 for f in plan.factors if f.confidence is not None)
    if plan.proposal is None or plan.formula is None:
        return sureness * DIRECT * _for_givens(givens.share_used(None))
    if not plan.proposal.fits:
        return 0.0
    written = {literal.quantity for literal in literals(plan.formula)}
    invented = {each.value for each in written if not givens.include(each)} - _GEOMETRIC
    return (
        sureness
        * _for_givens(givens.share_used(plan.formula))
        * INVENTED_NUMBER ** len(invented)
        * (LEFT_PER_PERSON if _is_left_per_person(plan, question) else 1)
        * (REPAIRED if plan.proposal.repaired else 1)
    )


def _for_givens(share_used: float) -> float:
    return float(IGNORING_GIVENS ** (1 - share_used))


def _is_left_per_person(plan: Plan, question: str) -> bool:
    """People have no dimension, so the check cannot see that none were multiplied by."""
    per_person = any(_PER_PERSON.search(factor.name) for factor in plan.factors)
    return per_person and len(plan.factors) == 1 and not _ABOUT_ONE.search(question)
