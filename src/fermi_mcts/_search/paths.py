"""What a search finds: its paths, and the tree that they run through."""

from __future__ import annotations

from fermi_mcts._record import Record
from fermi_mcts._sheet import Sheet, compute, sheet_fields
from fermi_mcts._sheet.figures import Factor


class Path(Record):
    value: float | None
    """None if the path ended without an answer."""
    unit: str
    reward: float
    steps: tuple[str, ...]
    votes: float = 1.0
    """The path weighs `votes * reward` in the answer."""
    formula: str | None = None
    factors: tuple[Factor, ...] = ()
    sheet: Sheet | None = None


class Branch(Record):
    step: str
    visits: int
    mean_reward: float
    step_reward: float
    children: tuple[Branch, ...] = ()


def path_of(sheet: Sheet, steps: tuple[str, ...], reward: float, votes: float = 1.0) -> Path:
    answer, fields = compute(sheet).answer.quantity, sheet_fields(sheet)
    fields.update(steps=steps, votes=votes)
    return Path(value=answer.value, unit=answer.unit, reward=reward, **fields)
