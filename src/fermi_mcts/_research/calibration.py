"""Fitting a range's calibration to evaluation runs, and cross-validating it."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Self

import numpy as np

from fermi_mcts._errors import InputError
from fermi_mcts._research.folder import read_configuration
from fermi_mcts._research.results import RESULTS, Result, read_results
from fermi_mcts._search.calibration import (
    FITTED_LEVEL,
    UNPROBED,
    Calibration,
    Evidence,
    fit,
    interval_score,
    scope_of,
)

FEWEST_ANSWERS = 20
FOLDS = 10
ROUNDING_VARIANCE = 1 / 12
"""What rounding a key to a power of ten adds to the squared error, in decades."""


@dataclass(frozen=True)
class Check:
    """How 80% ranges did on answers that they were not fitted to."""

    coverage: float
    median_width: float
    """In decades."""
    interval_score: float

    @classmethod
    def of(cls, errors: Sequence[float], reaches: Sequence[float]) -> Self:
        return cls(
            float(np.mean(np.less_equal(errors, reaches))),
            2 * float(np.median(reaches)),
            interval_score(errors, reaches, FITTED_LEVEL),
        )


@dataclass(frozen=True)
class Fitted:
    calibration: Calibration
    by_evidence: Check
    fixed_width: Check
    by_folder: dict[Path, Check]


def calibrate(folders: Sequence[Path]) -> Fitted:
    scopes, answers = [], {}
    for folder in folders:
        configuration = read_configuration(folder)
        if configuration is None or not (folder / RESULTS).exists():
            raise InputError(f"{folder} is not a folder from `fermi eval`.")
        model = configuration.model
        scope = scope_of(model.name, configuration.method, configuration.all_settings())
        scopes.append(scope | {"adapter": model.adapter})
        if scopes[-1] != scopes[0]:
            raise InputError(f"{folder} and {folders[0]} differ in model, method or settings.")
        answers[folder] = _errors_and_evidence(folder)
    errors = [error for each in answers.values() for error, _ in each]
    evidence = [signs for each in answers.values() for _, signs in each]
    if len(errors) < FEWEST_ANSWERS:
        raise InputError(f"Calibration needs {FEWEST_ANSWERS} scored answers, not {len(errors)}.")
    reaches = held_out_reaches(errors, evidence)
    places = pairwise(accumulate(map(len, answers.values()), initial=0))
    return Fitted(
        fit(scopes[0], errors, evidence),
        Check.of(errors, reaches),
        Check.of(errors, held_out_reaches(errors, [Evidence(0)] * len(errors))),
        {
            folder: Check.of(errors[start:end], reaches[start:end])
            for folder, (start, end) in zip(answers, places, strict=True)
            if start < end
        },
    )


def held_out_reaches(errors: Sequence[float], evidence: Sequence[Evidence]) -> list[float]:
    """Each answer's reach, under a calibration that was fitted to the other folds."""
    reaches = [0.0] * len(errors)
    for fold in range(FOLDS):
        others = [index for index in range(len(errors)) if index % FOLDS != fold]
        fitted = fit({}, [errors[i] for i in others], [evidence[i] for i in others])
        reaches[fold::FOLDS] = [fitted.reach(each, FITTED_LEVEL) for each in evidence[fold::FOLDS]]
    return reaches


def _confusion(result: Result) -> float:
    return UNPROBED if result.confusion is None else result.confusion


def _errors_and_evidence(folder: Path) -> list[tuple[float, Evidence]]:
    """If every key of the run is a power of ten, the error of rounding them is taken out."""
    scored = [
        (
            math.log10(abs(each.value)) - each.error,
            each.error,
            Evidence(each.doubt, each.dissent or 0, each.ignorance or 0, _confusion(each)),
        )
        for each in read_results(folder / RESULTS)
        if each.value and each.error is not None and each.doubt is not None
    ]
    rounded = all(abs(log_key - round(log_key)) < 1e-4 for log_key, _, _ in scored)
    return [
        (math.sqrt(max(error**2 - rounded * ROUNDING_VARIANCE, 0)), evidence)
        for _, error, evidence in scored
    ]
