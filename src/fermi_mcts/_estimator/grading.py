"""The path reward of typed steps: the dimension check, then what else marks a good path."""

import math
import re
from collections.abc import Sequence

from fermi_mcts._estimator.givens import Givens
from fermi_mcts._estimator.numbers import Number
from fermi_mcts._estimator.plan import Plan
from fermi_mcts._estimator.proofing import Proof, invented, unused
from fermi_mcts._quantities import literals
from fermi_mcts._sheet import Sheet, compute, unit_warnings

DIRECT = 0.5
"""A direct guess passes the dimension check for free, which is worth less."""
IGNORING_GIVENS = 0.2
INVENTED_NUMBER = 0.5
LEFT_PER_PERSON = 0.05
REPAIRED = 0.5
EACH_CHANGE = 0.7
"""A small model's follow-up more often changes too much than too little."""
LEFT_OVER = 0.3
"""Of a sheet whose counted things do not cancel."""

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


def grade_sheet(proof: Proof, numbers: Sequence[Number], earlier: Sheet | None) -> float:
    sheet = proof.sheet
    before = invented(earlier, numbers) if earlier else 0
    return (
        (EACH_CHANGE ** _changes(sheet, earlier) if earlier else sureness(sheet))
        * used_share(sheet, numbers, earlier)
        * INVENTED_NUMBER ** max(invented(sheet, numbers) - before, 0)
        * (LEFT_OVER if unit_warnings(compute(sheet)) else 1)
        * (REPAIRED if proof.repaired else 1)
    )


def _changes(sheet: Sheet, earlier: Sheet) -> int:
    old, new = ({line.name: line.text for line in each.lines} for each in (earlier, sheet))
    return sum(new.get(name) != text for name, text in old.items())


def sureness(sheet: Sheet) -> float:
    guesses = [row.line.confidence for row in compute(sheet).inputs]
    return math.prod(confidence**2 for confidence in guesses if confidence is not None)


def used_share(sheet: Sheet, numbers: Sequence[Number], earlier: Sheet | None = None) -> float:
    """The reward for the question's numbers: each that goes unused costs the same share."""
    return float(IGNORING_GIVENS ** len(unused(sheet, numbers, earlier)))


def _for_givens(share_used: float) -> float:
    return float(IGNORING_GIVENS ** (1 - share_used))


def _is_left_per_person(names: list[str], question: str) -> bool:
    """People have no dimension, so the check cannot see that none were multiplied by."""
    return (
        len(names) == 1 and bool(_PER_PERSON.search(names[0])) and not _ABOUT_ONE.search(question)
    )
