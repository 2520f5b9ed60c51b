"""What a student is told about their own sheet: first without our figures, and then with them."""

from typing import TypedDict

from fermi_mcts import _practice
from fermi_mcts import _summary as summary
from fermi_mcts._errors import InputError
from fermi_mcts._sheet import compute
from fermi_mcts._web.draft import Draft, read


class Feedback(TypedDict):
    said: list[str]
    hints: list[str]
    comparison: list[str]
    """This and `ours` give the answer away, so the page shows them only when asked to."""
    ours: list[tuple[str, str, str]]


def feedback_on(draft: Draft) -> Feedback:
    if (run := draft.run) is None:
        raise InputError("There is no answer of ours to check this against yet.")
    *inputs, answer = (row.line for row in compute(read(draft).sheet).used)
    found = _practice.compare(run, answer.text, {line.name: line.text for line in inputs})
    said, hints = ["Your units do not fit the question."], []
    if found.decades is not None:
        way = "high" if found.decades > 0 else "low"
        is_near = abs(found.decades) < 0.5
        said = ["You are within a factor of 3 of us." if is_near else f"Yours looks too {way}."]
    for match in found.matches[:2]:
        if abs(match.decades) > 0.3:
            hints.append(
                f"Look again at {match.name}: it seems {'high' if match.decades > 0 else 'low'}."
            )
    return Feedback(
        said=said,
        hints=hints,
        comparison=list(found.sentences),
        ours=[(each.sign, each.name, each.amount) for each in summary.arithmetic(run)],
    )
