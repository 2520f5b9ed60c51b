"""The range around an answer: calibrated on known answers, or else the bare spread of the paths.

A quantile regression turns the evidence on an answer into a scale for its error. On questions with
known answers, each error in decades is divided by its scale. A new range reaches as far as the
level's conformal quantile of those ratios allows.
"""

import math
import statistics
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Annotated, NamedTuple

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, JsonValue, NonNegativeFloat

from fermi_mcts._errors import SetupError
from fermi_mcts._files import read_at_most
from fermi_mcts._record import Stored
from fermi_mcts._search import paths
from fermi_mcts._search.density import quantile
from fermi_mcts._search.selection import Poll
from fermi_mcts._search.settings import Settings
from fermi_mcts._sheet import Factor, Interval
from fermi_mcts._units import Quantity, from_zero

FORMAT = 2
LARGEST_FILE = 10_000_000
SHIPPED = Path(__file__).with_name("calibration.json")
FARTHEST = 4.0
"""A path further off than this many decades is just wrong, and adds no more doubt."""
WIDEST = 50.0
OWN_SHARE = 0.1
"""Fitted: a sheet's own ranges tell far less of its error than the other paths do."""

UNCHECKED = 1.0
"""In decades: how far the other paths are taken to lie, where there are none."""
UNPROBED = 0.5
"""The confusion that is assumed where no probe has read a sheet."""
FITTED_LEVEL = 0.8

_FLOOR = 1.0
_SMALLEST_ERROR = 0.05
"""In decades. It is added to each error, so that an exact answer has a logarithm."""
_RIDGE = 2.0
_DECISIVE = ("path_reward", "selection")
"""The settings that change what the evidence means."""


class Evidence(NamedTuple):
    """What tells of an answer's error. None of it depends on a unit."""

    doubt: float
    """In decades: how far the other paths lie by weight, and how wide its own lines are."""
    dissent: float = 0.0
    """In decades: the other paths' median distance, in which a poor one counts as much as any."""
    ignorance: float = 0.0
    """From 0 to 1: how much the direct guess's samples scatter, as on an unfamiliar subject."""
    confusion: float = 0.0
    """From 0 to 1: the share of the sheets that a probe expects to be senseless."""

    def terms(self, floor: float) -> tuple[float, ...]:
        logs = math.log(floor + self.doubt), math.log1p(self.dissent)
        return *logs, self.ignorance, self.confusion


Weight = Annotated[float, Field(ge=0, le=50)]


class Calibration(Stored):
    format: int = FORMAT
    scope: dict[str, JsonValue]
    """The model, method and settings that it holds for."""
    floor: float = Field(gt=0, le=WIDEST)
    weights: tuple[Weight, ...] = Field((1.0,), min_length=1, max_length=len(Evidence._fields))
    """Of the evidence's first terms, in the log of the scale. Format 1's is `floor + doubt`."""
    ratios: tuple[NonNegativeFloat, ...] = Field(min_length=1)

    def reach(self, evidence: Evidence, level: float) -> float:
        """Half the width of the range, in decades."""
        rank = min(math.ceil((len(self.ratios) + 1) * level), len(self.ratios))
        scale = math.exp(np.dot(self.weights, evidence.terms(self.floor)[: len(self.weights)]))
        return min(sorted(self.ratios)[rank - 1] * scale, WIDEST)


def scope_of(model: str, method: str, settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """All that is known before the model loads. Its adapter's fingerprint completes it."""
    return {"model": model, "method": method} | {
        name: settings[name] for name in _DECISIVE if name in settings
    }


def evidence_of(poll: Poll, place: int, found: Sequence[paths.Path]) -> Evidence:
    """On the answer of the path that has this place in the poll."""
    voters = [found[index] for index in poll.indices]
    distances = [min(abs(log - poll.logs[place]), FARTHEST) for log in poll.logs]
    apart = float(np.average(distances, weights=poll.weights))
    others = distances[:place] + distances[place + 1 :]
    own = math.hypot(*map(_decades_below, voters[place].factors))
    recalled = (each.confidence for path in voters if not path.formula for each in path.factors)
    senses = [path.sense for path in found if path.sense is not None]
    return Evidence(
        doubt=apart + OWN_SHARE * own,
        dissent=statistics.median(others or [UNCHECKED]),
        ignorance=1 - next(filter(None, recalled), 0.5),
        confusion=1 - statistics.fmean(senses) if senses else UNPROBED,
    )


def _decades_below(factor: Factor) -> float:
    value, low = (Quantity(each, factor.unit).si for each in (factor.value, factor.low))
    return math.log10(value / low) if low > 0 else 0.0


def fit(
    scope: dict[str, JsonValue], errors: Sequence[float], evidence: Sequence[Evidence]
) -> Calibration:
    terms = np.array([each.terms(_FLOOR) for each in evidence])
    slopes = _quantile_slopes(terms, np.log(np.add(errors, _SMALLEST_ERROR)))
    weights = slopes.clip(0, 50).round(3)  # A sign of trouble never narrows a range.
    ratios = sorted(float(f"{each:.4g}") for each in np.divide(errors, np.exp(terms @ weights)))
    return Calibration(scope=scope, floor=_FLOOR, weights=tuple(weights), ratios=tuple(ratios))


def _quantile_slopes(terms: NDArray[np.float64], logs: NDArray[np.float64]) -> NDArray[np.float64]:
    """Of the `FITTED_LEVEL` quantile, by reweighted least squares. A constant term gets 0."""
    sizes = terms.std(axis=0).clip(min=0.01)
    design = np.column_stack([np.ones(len(logs)), (terms - terms.mean(axis=0)) / sizes])
    ridge = np.diag([0, *[_RIDGE] * len(sizes)])
    residuals = logs - np.quantile(logs, FITTED_LEVEL)
    for _ in range(30):
        sides = np.where(residuals > 0, FITTED_LEVEL, 1 - FITTED_LEVEL)
        weighted = design.T * sides / np.abs(residuals).clip(min=0.05)
        solution = np.linalg.solve(weighted @ design + ridge, weighted @ logs)
        residuals = logs - design @ solution
    return np.asarray(solution[1:] / sizes)


def interval_score(errors: Sequence[float], reaches: Sequence[float], level: float) -> float:
    """The mean width in decades, plus a penalty for each miss. Lower is better."""
    misses = np.maximum(np.subtract(errors, reaches), 0)
    return float(np.mean(2 * np.asarray(reaches) + 2 / (1 - level) * misses))


def read_calibration(path: Path) -> Calibration:
    try:
        return Calibration.from_json(read_at_most(path, LARGEST_FILE), str(path))
    except OSError as error:
        raise SetupError(f"Could not read {path}: {error.strerror}.") from error


def calibration_for(
    model: str, method: str, settings: Settings, **loaded: str | None
) -> Calibration | None:
    """The user's, which must fit the run; or else the shipped one, if it does."""
    scope = scope_of(model, method, settings.model_dump(mode="json")) | loaded

    def misfits(calibration: Calibration) -> list[str]:
        return [name for name, its in calibration.scope.items() if scope.get(name, its) != its]

    if settings.calibration is None:
        shipped = read_calibration(SHIPPED)
        return None if misfits(shipped) else shipped
    calibration = read_calibration(settings.calibration)
    for name in misfits(calibration):
        raise SetupError(
            f"{settings.calibration} was fitted with {name} {calibration.scope[name]}, "
            f"not {scope.get(name)}."
        )
    return calibration


def calibrated_range(figure: Quantity, reach: float, level: float) -> Interval:
    low, high = _shifted(figure, -reach), _shifted(figure, reach)
    if figure.unit == "percent" and figure.value <= 100:
        high = min(high, 100)
    return Interval(low=low, high=high, level=level, kind="calibrated")


def spread_range(figure: Quantity, poll: Poll, place: int, level: float) -> Interval:
    below, above = (
        quantile(poll.logs, poll.weights, share) - poll.logs[place]
        for share in ((1 - level) / 2, (1 + level) / 2)
    )
    low, high = _shifted(figure, min(below, 0)), _shifted(figure, max(above, 0))
    return Interval(low=low, high=high, level=level)


def _shifted(figure: Quantity, decades: float) -> float:
    if decades == 0:
        return figure.value
    size = from_zero(figure)
    ratio = 10 ** max(-WIDEST, min(decades, WIDEST))
    return Quantity(size.value * ratio, size.unit).to(figure.unit).value
