"""The range around an answer: calibrated on known answers, or else the bare spread of paths."""

import math

import numpy as np

from fermi_mcts._density import quantile
from fermi_mcts._methods.job import Job
from fermi_mcts._quantities import Quantity
from fermi_mcts._reasoning.selection import Ballot
from fermi_mcts._record import Interval, Path

FARTHEST = 4.0
"""A path further off than this many decades is just wrong, and adds no more doubt."""


def doubt_of(ballot: Ballot, place: int, winner: Path) -> float:
    """In decades: how far the other paths lie, and how wide the winner's own guesses are."""
    distances = np.minimum(np.abs(np.subtract(ballot.logs, ballot.logs[place])), FARTHEST)
    own = [math.log10(each.value / each.low) for each in winner.factors if each.low > 0]
    return float(np.average(distances, weights=ballot.weights)) + math.hypot(*own) / 2


def interval_around(
    figure: Quantity, ballot: Ballot, place: int, doubt: float, job: Job, model: str
) -> Interval:
    level = job.settings.level
    low, high = (
        quantile(ballot.logs, ballot.weights, share) - ballot.logs[place]
        for share in ((1 - level) / 2, (1 + level) / 2)
    )
    return Interval(
        low=figure.value * 10 ** max(min(low, 0), -50),
        high=figure.value * 10 ** min(max(high, 0), 50),
        level=level,
    )
