"""What a finished path is worth, by whichever reward the settings name."""

from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from fermi_mcts._inquiry.inquiry import Inquiry
from fermi_mcts._inquiry.judge import judge

State = TypeVar("State")


def path_rewards(
    inquiry: Inquiry,
    states: Sequence[State],
    answered: Mapping[State, Sequence[str]],
    merit: Callable[[State], float] = lambda _: 1.0,
) -> list[float]:
    """`answered` has the steps of each state that reached an answer. Any other earns 0.

    `merit` is a reasoner's own check of a path, if it has one. The setting calls that
    "dimensions", though it counts every mark against a sheet.
    """
    match inquiry.settings.path_reward:
        case "dimensions":
            rewards = list(map(merit, answered))
        case "judge":
            rewards = judge(inquiry, list(answered.values()))
        case "none":
            rewards = [1.0] * len(answered)
    earned = dict(zip(answered, rewards, strict=True))
    return [earned.get(state, 0.0) for state in states]
