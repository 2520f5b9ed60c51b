"""Opening a run, which anyone may have written, and checking that its parts agree."""

import math
import os

from fermi_mcts._api.result import LARGEST_RUN_FILE, Estimate, recomputed
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._sheet import gives
from fermi_mcts._sheet.computation import compute
from fermi_mcts._units import Quantity, dimension_of, format_quantity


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

    A sheet that was edited by hand is recomputed, and one that is refused keeps the stored figure,
    each with a warning. Raises `FermiError` if its parts do not hold together at all.
    """
    try:
        dimension_of(estimate.unit)
        for path in estimate.paths:
            dimension_of(path.unit)
            if path.votes < 0 or path.reward < 0:
                raise InputError("A path has negative votes or a negative reward.")
        if estimate.chosen is not None and not 0 <= estimate.chosen < len(estimate.paths):
            raise InputError("The chosen path is missing.")
        return _in_agreement(estimate)
    except InputError as error:
        raise FermiError(f"The run is damaged. {error}") from error


def _in_agreement(estimate: Estimate) -> Estimate:
    sheet, stored = estimate.sheet, f"{estimate.value:.6g} {estimate.unit}".strip()
    if estimate.second_opinion and compute(estimate.second_opinion).errors:
        estimate = estimate.model_copy(update={"second_opinion": None})  # Its path still has it.
    if sheet is None or gives(sheet, estimate.value, estimate.unit):
        return estimate.model_copy(update={"is_outdated": False})
    try:
        fresh = recomputed(estimate, sheet)
    except InputError as error:
        return _outdated(estimate, f"{error} Until that is mended, this is the stored figure.")
    if estimate.is_outdated:
        now = format_quantity(Quantity(fresh.value, fresh.unit), figures=5)
        said = f"This is the stored figure. The sheet now gives {now}, which any edit will take."
        return _outdated(estimate, said)
    if math.isclose(fresh.value, estimate.value):
        return estimate
    said = f"This run's arithmetic no longer gave its figure of {stored}, so it was recomputed."
    return fresh.model_copy(update={"warnings": (said, *fresh.warnings)})


def _outdated(estimate: Estimate, reason: str) -> Estimate:
    warnings = tuple(dict.fromkeys((reason, *estimate.warnings)))
    return estimate.model_copy(update={"is_outdated": True, "warnings": warnings})
