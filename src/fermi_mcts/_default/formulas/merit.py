"""The path reward of a one-line formula: the dimension check, then what else marks a good path."""

import re

from fermi_mcts._default.formulas.plan import Plan
from fermi_mcts._default.givens import Givens
from fermi_mcts._default.guesses import sureness
from fermi_mcts._sheet import compute
from fermi_mcts._units import literals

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
    computed = compute(plan.sheet)
    if plan.proposal is None:
        return sureness(plan.sheet) * DIRECT * _for_givens(givens.share_used([], []))
    if not plan.proposal.fits:
        return 0.0
    steps = [row for row in computed.used if row.uses or row is computed.answer]
    written = {each.quantity for row in steps for each in literals(row.term.formula)}
    names = [
        row.line.name for row in computed.inputs if row.line.confidence or not row.line.supplied
    ]
    numbers = [each.value for each in written] + [
        row.value for row in computed.inputs if row.line.supplied
    ]
    invented = {each.value for each in written if not givens.include(each)} - _GEOMETRIC
    return (
        sureness(plan.sheet)
        * _for_givens(givens.share_used(names, numbers))
        * INVENTED_NUMBER ** len(invented)
        * (LEFT_PER_PERSON if _is_left_per_person(names, question) else 1)
        * (REPAIRED if plan.proposal.repaired else 1)
    )


def _for_givens(share_used: float) -> float:
    return float(IGNORING_GIVENS ** (1 - share_used))


def _is_left_per_person(names: list[str], question: str) -> bool:
    """People have no dimension, so the check cannot see that none were multiplied by."""
    return (
        len(names) == 1 and bool(_PER_PERSON.search(names[0])) and not _ABOUT_ONE.search(question)
    )
