"""Fitting a range's calibration to evaluation runs, and cross-validating it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._research.folder import read_configuration
from fermi_mcts._research.results import RESULTS, read_results
from fermi_mcts._search.calibration import Calibration, fit, interval_score, scope_of

FEWEST_ANSWERS = 20
FOLDS = 10
LEVEL = 0.8
ROUNDING_VARIANCE = 1 / 12
"""What rounding a key to a power of ten adds to the squared error, in decades."""


@dataclass(frozen=True)
class Check:
    """How 80% ranges did on answers that they were not fitted to."""

    coverage: float
    median_width: float
    """In decades."""
    interval_score: float


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    by_doubt: Check
    fixed_width: Check


def calibrate(folders: Sequence[Path]) -> Fitted:
    scopes, answers = [], []
    for folder in folders:
        configuration = read_configuration(folder)
        if configuration is None or not (folder / RESULTS).exists():
            raise InputError(f"{folder} is not a folder from `fermi eval`.")
        model = configuration.model
        scope = scope_of(model.name, configuration.method, configuration.all_settings())
        scopes.append(scope | {"adapter": model.adapter})
        if scopes[-1] != scopes[0]:
            raise InputError(f"{folder} and {folders[0]} differ in model, method or settings.")
        answers += _errors_and_doubts(folder)
    if len(answers) < FEWEST_ANSWERS:
        raise InputError(f"Calibration needs {FEWEST_ANSWERS} scored answers, not {len(answers)}.")
    errors, doubts = zip(*answers, strict=True)
    return Fitted(
        fit(scopes[0], errors, doubts),
        cross_validate(errors, doubts),
        cross_validate(errors, [0.0] * len(errors)),
    )


def cross_validate(errors: Sequence[float], doubts: Sequence[float]) -> Check:
    reaches = [0.0] * len(errors)
    for fold in range(FOLDS):
        others = [index for index in range(len(errors)) if index % FOLDS != fold]
        calibration = fit({}, [errors[i] for i in others], [doubts[i] for i in others])
        reaches[fold::FOLDS] = [calibration.reach(doubt, LEVEL) for doubt in doubts[fold::FOLDS]]
    return Check(
        float(np.mean(np.less_equal(errors, reaches))),
        2 * float(np.median(reaches)),
        interval_score(errors, reaches, LEVEL),
    )


def _errors_and_doubts(folder: Path) -> list[tuple[float, float]]:
    """If every key of the run is a power of ten, the error of rounding them is taken out."""
    scored = [
        (math.log10(abs(each.value)) - each.error, each.error, each.doubt)
        for each in read_results(folder / RESULTS)
        if each.value and each.error is not None and each.doubt is not None
    ]
    rounded = all(abs(log_key - round(log_key)) < 1e-4 for log_key, _, _ in scored)
    return [
        (math.sqrt(max(error**2 - rounded * ROUNDING_VARIANCE, 0)), doubt)
        for _, error, doubt in scored
    ]
