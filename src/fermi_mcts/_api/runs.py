"""Opening a run, which anyone may have written: format 1 gains its sheets, and all must agree."""

import math
import os
from collections.abc import Sequence

from fermi_mcts._api.result import FORMAT, LARGEST_RUN_FILE, Estimate, recomputed
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._search.paths import Path
from fermi_mcts._sheet.computation import compute
from fermi_mcts._sheet.figures import Factor
from fermi_mcts._sheet.flat import line_of, recalled, sheet_fields, sheet_of_formula
from fermi_mcts._sheet.lines import Sheet
from fermi_mcts._units import Quantity, dimension_of, parse_formula


def load(path: str | os.PathLike[str]) -> Estimate:
    """Open a run file."""
    try:
        with open(path, "rb") as file:
            return parse_run(file.read(LARGEST_RUN_FILE + 1), str(path))
    except FileNotFoundError as error:
        raise InputError(f"There is no file {path}.") from error
    except OSError as error:
        raise FermiError(f"Could not read {path}: {error.strerror}.") from error


def parse_run(content: bytes, name: str) -> Estimate:
    if len(content) > LARGEST_RUN_FILE:
        raise FermiError(f"{name} is over {LARGEST_RUN_FILE:,} bytes, too large for a run file.")
    return checked(Estimate.from_json(content, name))


def checked(estimate: Estimate) -> Estimate:
    """The estimate with a sheet that gives its figure.

    Where the two have come apart, it is recomputed with a warning. Raises `FermiError` if its
    parts do not hold together at all.
    """
    try:
        dimension_of(estimate.unit)
        for path in estimate.paths:
            dimension_of(path.unit)
            if path.votes < 0 or path.reward < 0:
                raise InputError("A path has negative votes or a negative reward.")
        if estimate.chosen is not None and not 0 <= estimate.chosen < len(estimate.paths):
            raise InputError("The chosen path is missing.")
        for factor in estimate.factors:
            dimension_of(factor.unit)
        return _in_agreement(_upgraded(estimate))
    except InputError as error:
        raise FermiError(f"The run is damaged. {error}") from error


def _upgraded(estimate: Estimate) -> Estimate:
    """Format 1 has a formula and factors, which beside a guess are another route's."""
    if estimate.sheet is not None:
        return estimate
    flat = _from_flat(estimate.formula, estimate.factors, estimate.unit, estimate.question)
    paths = tuple(_with_sheet(path, estimate.question) for path in estimate.paths)
    changes = {"format": FORMAT, "paths": paths, "sheet": flat}
    if estimate.basis == "guess":
        value = estimate.value
        figure = Factor(
            name="", value=value, unit=estimate.unit, low=value, high=value, source="model"
        )
        own = None if estimate.chosen is None else paths[estimate.chosen].sheet
        if own is None or not _gives(own, estimate):
            own = recalled(figure, estimate.question)
        usable = flat and not compute(flat).errors
        changes |= {"sheet": own, "second_opinion": flat if usable else None}
    elif (
        flat
        and compute(flat).errors
        and estimate.settings.get("path_reward", "dimensions") != "dimensions"
    ):
        changes["sheet"] = None  # Without the dimension check, a formula need not fit its answer.
    return estimate.model_copy(update=changes)


def _with_sheet(path: Path, question: str) -> Path:
    if path.sheet is not None or path.value is None:
        return path
    try:
        if path.formula is None and len(path.factors) == 1:
            sheet: Sheet | None = recalled(path.factors[0], question)
        else:
            sheet = _from_flat(path.formula, path.factors, path.unit, question)
    except InputError:
        return path  # It still shows its steps, and cannot be taken.
    return path.model_copy(update={"sheet": sheet})


def _from_flat(
    formula: str | None, factors: Sequence[Factor], unit: str, question: str
) -> Sheet | None:
    if formula is None:
        return None
    return sheet_of_formula(parse_formula(formula), map(line_of, factors), unit, question)


def _in_agreement(estimate: Estimate) -> Estimate:
    if estimate.sheet is None:
        return estimate
    sheet = (
        _as_edited(estimate, estimate.sheet) if _gives(estimate.sheet, estimate) else estimate.sheet
    )
    if _gives(sheet, estimate) and (sheet is estimate.sheet or estimate.chosen is not None):
        return estimate if sheet is estimate.sheet else estimate.model_copy(update={"sheet": sheet})
    fresh = recomputed(estimate, sheet)
    if _gives(sheet, estimate):
        return fresh
    said = (
        f"This run's arithmetic no longer gave its figure of {estimate.value:.6g}, "
        "so it was recomputed."
    )
    return fresh.model_copy(update={"warnings": (said, *fresh.warnings)})


def _as_edited(estimate: Estimate, sheet: Sheet) -> Sheet:
    """With any change that a person or a program made to `formula` or `factors` instead."""
    own = sheet_fields(sheet)
    if estimate.basis != "formula" or estimate.formula is None:
        return sheet
    stored = {each.name: each for each in own["factors"]}
    changed = [each for each in estimate.factors if not _is_same(each, stored.get(each.name))]
    if estimate.formula != own["formula"] or {each.name for each in estimate.factors} != {*stored}:
        flat = _from_flat(estimate.formula, estimate.factors, estimate.unit, estimate.question)
        if flat and not _gives(flat, estimate):
            return flat
        changed = [each for each in changed if each.name in stored]
    return sheet.with_lines(*map(line_of, changed)) if changed else sheet


def _is_same(factor: Factor, other: Factor | None) -> bool:
    if other is None or (factor.source, factor.citation) != (other.source, other.citation):
        return False
    ends = (
        [Quantity(end, each.unit) for end in (each.low, each.value, each.high)]
        for each in (factor, other)
    )
    return all(
        a.fits(b.unit) and math.isclose(a.si, b.si, rel_tol=1e-9)
        for a, b in zip(*ends, strict=True)
    )


def _gives(sheet: Sheet, estimate: Estimate) -> bool:
    value = compute(sheet).answer.value_in(estimate.unit)
    return math.isclose(value, estimate.value, rel_tol=1e-9, abs_tol=1e-300)
