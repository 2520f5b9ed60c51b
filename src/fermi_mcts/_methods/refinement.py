"""Having the model split one input further."""

from typing import Any

from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._estimator.prompts import subquestion
from fermi_mcts._estimator.sheets.splits import best_split
from fermi_mcts._methods import estimates
from fermi_mcts._models import Model
from fermi_mcts._quantities import Unknown, portable_unit
from fermi_mcts._sheet import (
    Estimate,
    checked,
    compute,
    recomputed,
)
from fermi_mcts._sheet.edits import sheet_to_edit


def refine(
    estimate: Estimate,
    name: str,
    *,
    model: str | Model | None = None,
    seed: int = 0,
    **settings: Any,
) -> Estimate:
    """A copy of the estimate in which the model has turned one input into a step.

    `model` and `settings` are those of `estimate`. The other lines keep their figures. Raises
    `NoAnswerError` if the model finds no breakdown.
    """
    estimate = checked(estimate)
    sheet = sheet_to_edit(estimate, [name])
    whole = compute(sheet).rows[sheet.line(name).name]
    if whole.uses:
        raise InputError(f"{whole.line.name!r} is a step already. Name one of its inputs.")
    unit = portable_unit(whole.unit)
    question = subquestion(Unknown(whole.line.name, unit))
    found = estimates.estimate(question, model=model, unit=unit, seed=seed, **settings)

    if (best := best_split(sheet, whole, found.paths)) is None:
        raise NoAnswerError(
            f"The model found no way to split {whole.line.name!r}. "
            "Try another seed, or more effort."
        )
    spent = estimate.model_copy(update={"usage": estimate.usage + found.usage})
    return recomputed(spent, best[1])
