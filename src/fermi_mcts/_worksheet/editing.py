"""Recomputing an estimate with a person's own figures or formula. No model is loaded."""

from collections.abc import Mapping

import numpy as np

from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._language import wanted_unit
from fermi_mcts._methods.checks import checked_question
from fermi_mcts._quantities import (
    Formula,
    Quantity,
    format_formula,
    natural_unit,
    parse_formula,
    parse_unit,
)
from fermi_mcts._record import Estimate, Factor, Interval
from fermi_mcts._worksheet.entries import filled_in, read_formula
from fermi_mcts._worksheet.propagation import LEVEL, interval_of, simulate
from fermi_mcts._worksheet.sheet import Sheet, check_factor, check_run


def edit(
    estimate: Estimate,
    values: Mapping[str, str | float] | None = None,
    *,
    formula: str | None = None,
    path: int | None = None,
) -> Estimate:
    """A copy of the estimate, recomputed with your own figures or another formula.

    `values` maps factors' names to figures or ranges, such as `"20 to 60 kg"`. `formula` is your
    own text, which may name any path's factors. `path` takes the formula of `estimate.paths[path]`.
    The new range follows from the factors alone, and does not allow for a wrong formula.
    """
    check_run(estimate)
    if formula is not None and path is not None:
        raise InputError("Give either a formula or a path, not both.")
    if formula is not None:
        if not isinstance(formula, str):
            raise InputError("A formula is text. To take a path's formula, give `path`.")
        known = [factor for each in estimate.paths for factor in each.factors]
        known += estimate.factors
        tree = read_formula(formula, known)
    elif path is not None:
        tree, known = _path_formula(estimate, path)
    elif estimate.formula is not None:
        tree, known = parse_formula(estimate.formula), list(estimate.factors)
    else:
        raise InputError(
            "This estimate has no formula, so no factors to change. Give your own with --formula."
        )
    sheet = filled_in(tree, values or {}, known)
    return recomputed(estimate, sheet.over_period(estimate.question, estimate.unit))


def worksheet(
    formula: str,
    values: Mapping[str, str | float],
    *,
    unit: str | None = None,
    question: str = "",
    seed: int = 0,
) -> Estimate:
    """Evaluate your own formula, such as `"[homes] * [pets per home]"`, with units and ranges.

    `values` gives each name a figure or a 90% range. Without `unit`, the answer takes the one
    that the question names, or else one that suits its size.
    """
    question = checked_question(question) if question.strip() else ""
    sheet = filled_in(read_formula(formula), values)
    if unit is None and (wanted := wanted_unit(question)).named:
        unit = wanted.unit
    unit = natural_unit(sheet.result()).unit if unit is None else parse_unit(unit)
    blank = Estimate(
        question=question,
        value=0,
        unit=unit,
        interval=Interval(low=0, high=0, level=LEVEL),
        basis="formula",
        model="none",
        method="worksheet",
        seed=seed,
        settings={},
    )
    return recomputed(blank, sheet.over_period(question, unit))


def alternatives(estimate: Estimate) -> list[int]:
    """The indices of the paths that `edit` can take: one for each distinct formula."""
    paths = estimate.paths
    best: dict[str, int] = {}
    for index in sorted(
        range(len(paths)), key=lambda i: (i != estimate.chosen, -paths[i].votes * paths[i].reward)
    ):
        path = paths[index]
        if path.formula and path.value is not None and path.unit == estimate.unit:
            best.setdefault(path.formula, index)
    return sorted(best.values())


def recomputed(estimate: Estimate, sheet: Sheet) -> Estimate:
    """The estimate resting on this sheet. The search's paths stay, and its verdicts go."""
    for factor in sheet.factors:
        check_factor(factor)
    text = format_formula(sheet.formula)
    parse_formula(text)  # One that has grown past a limit would be saved, and never open again.
    value = sheet.value_in(estimate.unit)
    answers = simulate(sheet, estimate.unit, estimate.seed)
    warnings = []
    if (lost := np.mean(~np.isfinite(answers))) >= 0.01:
        warnings.append(
            f"The range leaves out {lost:.0%} of draws, where the formula has no value."
        )
    if value < 0 < estimate.value:
        warnings.append("The answer is now negative.")
    return estimate.model_copy(
        update={
            "value": value,
            "interval": interval_of(answers, value),
            "basis": "formula",
            "formula": text,
            "factors": sheet.factors,
            "chosen": None,
            "doubt": 0.0,
            "warnings": tuple(warnings),
        }
    )


def _path_formula(estimate: Estimate, index: int) -> tuple[Formula, list[Factor]]:
    """With the path's own factors, except where the user has already put in a figure."""
    path = estimate.paths[index] if 0 <= index < len(estimate.paths) else None
    if path is None or path.formula is None:
        raise InputError(f"The run has no path with a formula at index {index}.")
    try:
        sheet = Sheet.of(parse_formula(path.formula), path.factors)
    except InputError as error:
        raise FermiError(f"The run is damaged at paths.{index}. {error}") from error
    units = {factor.name: factor.unit for factor in sheet.factors}
    entered = [
        factor
        for factor in estimate.factors
        if factor.source == "user" and Quantity(1, factor.unit).fits(units.get(factor.name, ""))
    ]
    return sheet.formula, [*sheet.factors, *entered]
