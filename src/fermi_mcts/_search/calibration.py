"""The range around an answer: calibrated on known answers, or else the bare spread of the paths.

Calibration is split conformal. On questions with known answers, each error in decades is divided
by `floor + doubt`. A new range reaches as far as the level's quantile of those ratios allows.
"""

import math
from collections.abc import Mapping, Sequence
from pathlib import Path

import numpy as np
from pydantic import Field, JsonValue, NonNegativeFloat

from fermi_mcts._errors import SetupError
from fermi_mcts._files import read_at_most
from fermi_mcts._record import Stored
from fermi_mcts._search import paths
from fermi_mcts._search.density import quantile
from fermi_mcts._search.selection import Poll
from fermi_mcts._search.settings import Settings
from fermi_mcts._sheet import Interval
from fermi_mcts._units import Quantity, from_zero

FORMAT = 1
LARGEST_FILE = 10_000_000
SHIPPED = Path(__file__).with_name("calibration.json")
FARTHEST = 4.0
"""A path further off than this many decades is just wrong, and adds no more doubt."""
WIDEST = 50.0
OWN_SHARE = 0.1
"""Fitted: a sheet's own ranges tell far less of its error than the other paths do."""

_FLOORS = (0.05, 0.1, 0.2, 0.4, 0.8, 1.6, 3.2)
_DECISIVE = ("path_reward", "selection")
"""The settings that change what `doubt` means."""


class Calibration(Stored):
    format: int = FORMAT
    scope: dict[str, JsonValue]
    """The model, method and settings that it holds for."""
    floor: float = Field(gt=0)
    ratios: tuple[NonNegativeFloat, ...] = Field(min_length=1)

    def reach(self, doubt: float, level: float) -> float:
        """Half the width of the range, in decades."""
        rank = min(math.ceil((len(self.ratios) + 1) * level), len(self.ratios))
        return sorted(self.ratios)[rank - 1] * (self.floor + doubt)


def scope_of(model: str, method: str, settings: Mapping[str, JsonValue]) -> dict[str, JsonValue]:
    """All that is known before the model loads. Its adapter's fingerprint completes it."""
    return {"model": model, "method": method} | {
        name: settings[name] for name in _DECISIVE if name in settings
    }


def doubt_of(poll: Poll, place: int, winner: paths.Path) -> float:
    """In decades: how far the other paths lie, and how wide the winner's own guesses are."""
    distances = np.minimum(np.abs(np.subtract(poll.logs, poll.logs[place])), FARTHEST)
    own = [math.log10(each.value / each.low) for each in winner.factors if each.low > 0]
    return float(np.average(distances, weights=poll.weights)) + OWN_SHARE * math.hypot(*own)


def fit(
    scope: dict[str, JsonValue], errors: Sequence[float], doubts: Sequence[float]
) -> Calibration:
    """Of several floors, the one whose 80% ranges have the best interval score."""

    def with_floor(floor: float) -> Calibration:
        ratios = sorted(np.divide(errors, np.add(doubts, floor)).round(4))
        return Calibration(scope=scope, floor=floor, ratios=tuple(ratios))

    def score(calibration: Calibration) -> float:
        return interval_score(errors, [calibration.reach(doubt, 0.8) for doubt in doubts], 0.8)

    return min(map(with_floor, _FLOORS), key=score)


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
