"""Choosing the answer: the path where the reward-weighted density peaks, or a variant."""

from __future__ import annotations

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from fermi_mcts._search.density import densest, quantile
from fermi_mcts._search.paths import Path
from fermi_mcts._sheet import are_given, compute, unit_warnings
from fermi_mcts._units import Dimension, Quantity, dimension_of

if TYPE_CHECKING:
    from fermi_mcts._language.questions import Wanted

AGREEMENT = math.log10(3)
"""Answers within this many decades of each other agree."""
NEAR = 1.0
"""In decades: as far from the answer as another way to it may lead, with no support."""
SAME = 0.01
"""In decades. Arithmetic on given figures agrees exactly, or not at all."""
CONSENSUS = 0.7
"""With `early_stop`, the search ends once this share of the weight agrees on an answer."""
SENSIBLE = 0.5
"""The least chance of making sense with which a sheet is offered, or ends the search."""
LEAST_SHARE = 0.1
"""Of the heaviest path's weight. The density can peak at a poor sheet between two good ones."""


@dataclass(frozen=True)
class Poll:
    """The paths whose answers can be compared: positive, and of one dimension."""

    indices: list[int]
    logs: list[float]
    """Of each answer, in SI units."""
    rewards: list[float]
    weights: list[float]
    is_arithmetic: bool = False
    """Whether most of the weight is on whole sheets that guess nothing."""
    least_share: float = 0.0
    """What a path must weigh, beside the heaviest, for the density to choose it."""

    def winner(self, selection: str, bandwidth: float) -> int:
        """The index of the path that answers."""
        return self.indices[SELECTIONS[selection](self, bandwidth)]

    def support(self, log: float, within: float = AGREEMENT) -> float:
        """The share of the weight that agrees with an answer."""
        votes = zip(self.logs, self.weights, strict=True)
        agreeing = sum(weight for other, weight in votes if abs(other - log) <= within)
        return agreeing / sum(self.weights)


def sound(paths: Sequence[Path], answer: Quantity) -> list[int]:
    """The sheets to show beside an answer: checked, and near it or borne out by another way."""
    logs = {
        index: math.log10(figure.si)
        for index, path in enumerate(paths)
        if path.value is not None and path.reward
        if is_sane(figure := Quantity(path.value, path.unit)) and figure.fits(answer.unit)
    }

    def is_supported(index: int) -> bool:
        inputs = {each.name for each in paths[index].factors}
        apart = (n for n in logs if inputs.isdisjoint(each.name for each in paths[n].factors))
        is_near = is_sane(answer) and abs(logs[index] - math.log10(answer.si)) <= NEAR
        return is_near or any(abs(logs[n] - logs[index]) <= AGREEMENT for n in apart)

    return [n for n in logs if passes_its_checks(paths[n]) and is_supported(n)]


def passes_its_checks(path: Path) -> bool:
    """Whether it has a formula whose units cancel, and which no probe finds senseless."""
    if not (path.formula and path.sheet) or is_doubted(path):
        return False
    return not unit_warnings(compute(path.sheet))


def is_doubted(path: Path) -> bool:
    return path.sense is not None and path.sense < SENSIBLE


def is_sane(quantity: Quantity) -> bool:
    """Positive, and with room in a float for another unit and a range."""
    return 1e-150 < quantity.si < 1e150


def poll_of(paths: Sequence[Path], wanted: Wanted) -> Poll | None:
    by_dimension: dict[Dimension, dict[int, float]] = defaultdict(dict)
    for index, path in enumerate(paths):
        if path.value is not None and is_sane(answer := Quantity(path.value, path.unit)):
            by_dimension[dimension_of(answer.unit)][index] = math.log10(answer.si)

    def weight(index: int) -> float:
        return paths[index].votes * paths[index].reward

    answers = None if wanted.unit is None else by_dimension.get(dimension_of(wanted.unit))
    if not answers:
        if wanted.named or not by_dimension:
            return None
        answers = max(by_dimension.values(), key=lambda each: (sum(map(weight, each)), len(each)))
    weights = [weight(index) for index in answers]
    exact = sum(weight(index) for index in answers if _guesses_nothing(paths[index]))
    return Poll(
        list(answers),
        list(answers.values()),
        [paths[index].reward for index in answers],
        weights if any(weights) else [1.0] * len(answers),
        exact > sum(weights) / 2,
        LEAST_SHARE if any(paths[index].is_whole_sheet for index in answers) else 0.0,
    )


def _guesses_nothing(path: Path) -> bool:
    return bool(path.sheet and path.sheet.want) and are_given(path.factors)


def _by_density(poll: Poll, bandwidth: float) -> int:
    bandwidth = SAME if poll.is_arithmetic else bandwidth
    return densest(poll.logs, bandwidth, poll.weights, poll.least_share)


def _by_reward(poll: Poll, _: float) -> int:
    return poll.rewards.index(max(poll.rewards))


def _by_vote(poll: Poll, _: float) -> int:
    answers = [round(log, 9) for log in poll.logs]
    tally: dict[float, float] = defaultdict(float)
    for answer, weight in zip(answers, poll.weights, strict=True):
        tally[answer] += weight
    return answers.index(max(tally, key=tally.__getitem__))


def _by_median(poll: Poll, _: float) -> int:
    return poll.logs.index(quantile(poll.logs, poll.weights, 0.5))


SELECTIONS: dict[str, Callable[[Poll, float], int]] = {
    "density": _by_density,
    "reward": _by_reward,
    "vote": _by_vote,
    "median": _by_median,
}
"""Each takes a poll and a bandwidth, and gives the winner's place in the poll."""


def choose(paths: Sequence[Path], wanted: Wanted, selection: str, bandwidth: float) -> int | None:
    """The index of the path that answers, or None if none can."""
    poll = poll_of(paths, wanted)
    return poll.winner(selection, bandwidth) if poll else None


def agree(paths: Sequence[Path], wanted: Wanted) -> bool:
    poll = poll_of(paths, wanted)
    if poll is None or len(poll.logs) < 2:
        return False
    return max(map(poll.support, poll.logs)) >= CONSENSUS
