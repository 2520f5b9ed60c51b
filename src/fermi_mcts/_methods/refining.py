"""Having the model split one input further."""

from typing import Any

from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._estimator.prompts import subquestion
from fermi_mcts._inquiry.selection import choose
from fermi_mcts._language import Wanted, names_a_share
from fermi_mcts._language.names import same_name
from fermi_mcts._methods import estimating
from fermi_mcts._models import Model
from fermi_mcts._quantities import Literal, Unknown, portable_unit, product_terms
from fermi_mcts._sheet import (
    Computed,
    Estimate,
    Path,
    Row,
    Sheet,
    checked,
    compute,
    folded,
    recomputed,
)
from fermi_mcts._sheet.editing import sheet_to_edit

BANDWIDTH = 1.0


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
    found = estimating.estimate(question, model=model, unit=unit, seed=seed, **settings)

    splits = [(path, split) for path in found.paths if (split := _grafted(sheet, whole, path))]
    best = choose([path for path, _ in splits], Wanted(unit, True, None), "density", BANDWIDTH)
    if best is None:
        raise NoAnswerError(
            f"The model found no way to split {whole.line.name!r}. "
            "Try another seed, or more effort."
        )
    spent = estimate.model_copy(update={"usage": estimate.usage + found.usage})
    return recomputed(spent, splits[best][1])


def _grafted(sheet: Sheet, whole: Row, path: Path) -> Sheet | None:
    """With the path as a breakdown of `whole`, if it is one. A name in use keeps its figure."""
    if path.formula is None or path.sheet is None or not path.reward:
        return None
    parts = compute(path.sheet)
    in_use = {folded(line.name) for line in sheet.lines}
    lines = [row.line for row in parts.used if row is not parts.answer]
    # Its "given length" or "period" is not the main question's.
    if _restates(parts, whole) or any(
        e.source == "question" and folded(e.name) in in_use for e in lines
    ):
        return None
    step = whole.line.model_copy(
        update={
            "text": parts.answer.line.text,
            "source": "model",
            "confidence": None,
            "citation": None,
        }
    )
    split = sheet.with_lines(*(line for line in lines if folded(line.name) not in in_use), step)
    if (computed := compute(split)).errors:
        return None
    term = computed.rows[step.name].term
    is_sound = term.dimension == whole.term.dimension and not (
        names_a_share(step.name) and term.si > 1
    )
    return split if is_sound else None


def _restates(parts: Computed, whole: Row) -> bool:
    """Whether it names the input itself, or is a lone unknown or number under another name."""
    names = [row.line.name for row in parts.inputs if not row.line.supplied]
    terms = [
        term
        for _, term in product_terms(parts.answer.term.formula)
        if not (isinstance(term, Literal) and term.quantity.value == 1)
        if not (isinstance(term, Unknown) and parts.rows[term.name].line.supplied)
    ]
    is_renaming = len(terms) == 1 and isinstance(terms[0], Unknown)
    return not names or is_renaming or any(same_name(name, whole.line.name) for name in names)
