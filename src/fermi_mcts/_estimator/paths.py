"""A finished sheet as a path that can be voted on."""

from fermi_mcts._sheet import Path, Sheet, compute, sheet_fields


def path_of(sheet: Sheet, steps: tuple[str, ...], reward: float, votes: float = 1.0) -> Path:
    answer, fields = compute(sheet).answer.quantity, sheet_fields(sheet)
    fields.update(steps=steps, votes=votes)
    return Path(value=answer.value, unit=answer.unit, reward=reward, **fields)
