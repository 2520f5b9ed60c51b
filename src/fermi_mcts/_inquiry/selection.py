"""Choosing the answer: the path where the reward-weighted density peaks, or a variant."""

import math
from collections import defaultdict
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fermi_mcts._density import densest, quantile
from fermi_mcts._language import Wanted
from fermi_mcts._quantities import Dimension, Quantity, dimension_of
from fermi_mcts._sheet import Path, are_given

AGREEMENT = math.log10(3)
"""Answers within this many decades of each other agree."""
SAME = 0.01
"""In decades. Arithmetic on given figures agrees exactly, or not at all."""
LEAST_SHARE = 0.1
"""Of the heaviest path's weight. The density can peak at a poor sheet between two good ones."""


@dataclass(frozen=True)
class Ballot:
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


def is_sane(quantity: Quantity) -> bool:
    """Positive, and with room in a float for another unit and a range."""
    return 1e-150 < quantity.si < 1e150


def ballot_of(paths: Sequence[Path], wanted: Wanted) -> Ballot | None:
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
    return Ballot(
        list(answers),
        list(answers.values()),
        [paths[index].reward for index in answers],
        weights if any(weights) else [1.0] * len(answers),
        exact > sum(weights) / 2,
        LEAST_SHARE if any(_is_whole_sheet(paths[index]) for index in answers) else 0.0,
    )


def _is_whole_sheet(path: Path) -> bool:
    """A one-line formula says no unit that it wants, and a direct guess has no formula."""
    return bool(path.formula and path.sheet and path.sheet.want)


def _guesses_nothing(path: Path) -> bool:
    return bool(path.sheet and path.sheet.want) and are_given(path.factors)


def _by_density(ballot: Ballot, bandwidth: float) -> int:
    bandwidth = SAME if ballot.is_arithmetic else bandwidth
    return densest(ballot.logs, bandwidth, ballot.weights, ballot.least_share)


def _by_reward(ballot: Ballot, _: float) -> int:
    return ballot.rewards.index(max(ballot.rewards))


def _by_vote(ballot: Ballot, _: float) -> int:
    answers = [round(log, 9) for log in ballot.logs]
    tally: dict[float, float] = defaultdict(float)
    for answer, weight in zip(answers, ballot.weights, strict=True):
        tally[answer] += weight
    return answers.index(max(tally, key=tally.__getitem__))


def _by_median(ballot: Ballot, _: float) -> int:
    return ballot.logs.index(quantile(ballot.logs, ballot.weights, 0.5))


SELECTIONS: dict[str, Callable[[Ballot, float], int]] = {
    "density": _by_density,
    "reward": _by_reward,
    "vote": _by_vote,
    "median": _by_median,
}
"""Each takes a ballot and a bandwidth, and gives the winner's place in the ballot."""


def choose(paths: Sequence[Path], wanted: Wanted, selection: str, bandwidth: float) -> int | None:
    """The index of the path that answers, or None if none can."""
    ballot = ballot_of(paths, wanted)
    return ballot.winner(selection, bandwidth) if ballot else None
