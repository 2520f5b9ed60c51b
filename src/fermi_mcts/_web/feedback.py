"""What a student is told about their own sheet: first without our figures, and then with them."""

from typing import TypedDict

from fermi_mcts._api import summary
from fermi_mcts._errors import InputError
from fermi_mcts._practice import review
from fermi_mcts._web.draft import Draft, read


class Feedback(TypedDict):
    said: tuple[str, ...]
    hints: tuple[str, ...]
    comparison: tuple[str, ...]
    """This and `ours` give the answer away, so the page shows them only when asked to."""
    ours: list[tuple[str, str, str]]


def feedback_on(draft: Draft) -> Feedback:
    if (run := draft.run) is None:
        raise InputError("There is no answer of ours to check this against yet.")
    found = review(run, read(draft).sheet)
    return Feedback(
        said=found.checks,
        hints=found.hints,
        comparison=found.sentences,
        ours=[(each.sign, each.name, each.amount) for each in summary.arithmetic(run)],
    )
