"""Having the model split one factor further."""

from collections.abc import Sequence
from typing import Any

from fermi_mcts import _methods
from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._estimator.prompts import subquestion
from fermi_mcts._inquiry.selection import choose
from fermi_mcts._language import Wanted
from fermi_mcts._language.names import same_name
from fermi_mcts._models import Model
from fermi_mcts._quantities import (
    Formula,
    Literal,
    Quantity,
    Unknown,
    parse_formula,
    product_terms,
    substitute,
    unknowns,
)
from fermi_mcts._record import Estimate, Factor, Path
from fermi_mcts._worksheet.distributions import is_named_share
from fermi_mcts._worksheet.editing import recomputed
from fermi_mcts._worksheet.entries import read_formula
from fermi_mcts._worksheet.names import find_name, folded
from fermi_mcts._worksheet.sheet import Sheet, sheet_of

BANDWIDTH = 1.0


def refine(
    estimate: Estimate,
    name: str,
    *,
    model: str | Model | None = None,
    seed: int = 0,
    **settings: Any,
) -> Estimate:
    """A copy of the estimate in which the model has replaced one factor with a formula.

    `model` and `settings` are those of `estimate`. The other factors keep their figures. Raises
    `NoAnswerError` if the model finds no breakdown.
    """
    if (sheet := sheet_of(estimate)) is None:
        raise InputError("This estimate has no formula, so no factor to split.")
    by_name = {factor.name: factor for factor in sheet.factors}
    whole = by_name.pop(find_name(name, by_name))
    question = subquestion(Unknown(whole.name, whole.unit))
    found = _methods.estimate(question, model=model, unit=whole.unit, seed=seed, **settings)

    others = list(by_name.values())
    splits = [(path, parts) for path in found.paths if (parts := _parts(path, whole, others))]
    best = choose(
        [path for path, _ in splits], Wanted(whole.unit, True, None), "density", BANDWIDTH
    )
    if best is None:
        raise NoAnswerError(
            f"The model found no way to split {whole.name!r}. Try another seed, or more effort."
        )
    _, parts = splits[best]
    [leaf] = [unknown for unknown in unknowns(sheet.formula) if unknown.name == whole.name]
    formula = substitute(sheet.formula, {leaf: parts.formula})
    return recomputed(
        estimate.model_copy(update={"usage": estimate.usage + found.usage}),
        Sheet.of(formula, [*parts.factors, *others]),
    )


def _parts(path: Path, whole: Factor, others: Sequence[Factor]) -> Sheet | None:
    """The path as a breakdown of `whole`, if it is one. A name already in use keeps its figure."""
    if path.formula is None or not path.reward or _restates(parse_formula(path.formula), whole):
        return None
    in_use = {folded(factor.name): factor for factor in others}
    factors = [in_use.get(folded(factor.name), factor) for factor in path.factors]
    if any(new.source == "question" and new not in factors for new in path.factors):
        return None  # Its "given length" is not the main question's.
    try:
        parts = Sheet.of(read_formula(path.formula, factors), factors)
        value = Quantity(parts.value_in(whole.unit), whole.unit)
    except InputError:
        return None
    return None if is_named_share(whole) and value.si > 1 else parts


def _restates(formula: Formula, whole: Factor) -> bool:
    """Whether it names the factor itself, or is a lone unknown or number under another name."""
    names = [unknown.name for unknown in unknowns(formula)]
    terms = [
        term
        for _, term in product_terms(formula)
        if not (isinstance(term, Literal) and term.quantity.value == 1)
    ]
    is_renaming = len(terms) == 1 and isinstance(terms[0], Unknown)
    return not names or is_renaming or any(same_name(name, whole.name) for name in names)
