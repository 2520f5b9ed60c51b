"""Computing a person's own sheet, in which the model fills in any unknowns."""

import os
from typing import Any

from fermi_mcts._errors import InputError, NoAnswerError
from fermi_mcts._estimator.prompts import subquestion
from fermi_mcts._methods.estimates import estimate
from fermi_mcts._models import Model
from fermi_mcts._quantities import (
    Literal,
    Spread,
    Unknown,
    conversion_factor,
    format_formula,
    physical,
    portable_unit,
)
from fermi_mcts._sheet import (
    Estimate,
    Line,
    Row,
    Sheet,
    Usage,
    Values,
    adjusted,
    compute,
    estimate_of,
    read_sheet,
)


def calc(
    sheet: str | Sheet,
    values: Values | None = None,
    *,
    unit: str | None = None,
    above: str | float | None = None,
    model: str | os.PathLike[str] | Model | None = None,
    seed: int = 0,
    **settings: Any,
) -> Estimate:
    """Compute a sheet, given as the text of a `.fermi` file or as `Estimate.sheet`.

    `values` replaces lines' values, `unit` the sheet's `want`, and `above` the figure whose chance
    of being passed is reported. A model is loaded only if a line is `?`; `model` and `settings`
    are those of `estimate`.
    """
    if not isinstance(sheet, str | Sheet):
        raise InputError("A sheet is the text of a .fermi file, or the `sheet` of an estimate.")
    sheet = read_sheet(sheet) if isinstance(sheet, str) else sheet
    sheet = adjusted(sheet, values or {}, unit, above)
    unknowns = [row for row in compute(sheet).used if row.line.is_unknown]  # Faults come first.
    if not unknowns:
        return estimate_of(sheet, seed)
    found = [_ask(row, model, seed, settings) for row in unknowns]
    result = estimate_of(sheet.with_lines(*map(_filled, unknowns, found)), seed)
    usage = sum((each.usage for each in found), Usage())
    return result.model_copy(update={"model": found[0].model, "usage": usage})


def _ask(row: Row, model: Any, seed: int, settings: dict[str, Any]) -> Estimate:
    """Each unknown is a Fermi question of its own, with the range of one."""
    unit = portable_unit(row.unit)
    question = subquestion(Unknown(row.line.name, unit))
    settings = {"level": 0.9} | settings
    try:
        return estimate(question, model=model, unit=unit, seed=seed, **settings)
    except NoAnswerError as error:
        raise NoAnswerError(f"The model found no value for {row.line.name!r}. {error}") from error


def _filled(row: Row, found: Estimate) -> Line:
    only = found.factors[0] if len(found.factors) == 1 else None
    known = only if only and only.source != "model" else None
    size = conversion_factor(found.unit, physical(row.unit))
    ends = (found.interval.low, found.value, found.interval.high)
    low, value, high = (float(f"{each * size:.3g}") for each in ends)
    amount = value if known or low == high else Spread.between(low, high, value)
    about = {"source": known.source, "citation": known.citation} if known else {"source": "model"}
    return row.line.model_copy(
        update={"text": format_formula(Literal.of(amount, row.unit))} | about
    )
