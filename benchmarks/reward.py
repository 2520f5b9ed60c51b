"""Fit the factors of a sheet's path reward: python -m benchmarks.reward RUN...

Each RUN is a folder from `fermi eval` that still has its log. A path is taken to be picked in
proportion to its weight, and the factors make it likeliest that the pick is close to the key.
Every third row is held out of the fit.
"""

import math
import sys
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from fermi_mcts._default.checks import finished_sheet
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.numbers import numbers_of
from fermi_mcts._default.reward import FACTORS, Marks, marks_of, marks_of_recall, reward_of
from fermi_mcts._language.questions import Wanted, wanted_unit
from fermi_mcts._research.folder import Endings
from fermi_mcts._research.results import read_log
from fermi_mcts._search.selection import choose

FOLDS = 10
SHARPNESS = 6
"""A path that is a power of ten off counts as e^-2 of an exact one."""
PRIOR = Marks(0.5, 0.5, 0.7, 0.2, 0.37, 0.2, 0.5, 0.3, 0.5, 0.3, 0.3)
"""Chosen by judgement. A mark that is seldom seen keeps its factor from here."""
SHRINKAGE = 2


@dataclass
class Case:
    row: int
    wanted: Wanted
    paths: list
    marks: np.ndarray
    scores: np.ndarray

    def score(self, factors):
        paths = [
            path.model_copy(update={"reward": reward_of(marks, factors)})
            for path, marks in zip(self.paths, self.marks, strict=True)
        ]
        place = choose(paths, self.wanted, "density", 1.0)
        return 0.0 if place is None else self.scores[place]

    def surprise(self, costs):
        weights = np.log([path.votes for path in self.paths]) - self.marks @ costs
        return logsumexp(weights) - logsumexp(weights + SHARPNESS * self.scores)


def marks_in(path, question, wanted, others=()):
    """Two marks are not in a path's own record: one is in its rivals, and one in its reward."""
    numbers = numbers_of(question)
    ends = [n for n, row in enumerate(path.steps, 1) if row.startswith("answer =")]
    if not ends:
        return marks_of_recall(path.sheet, numbers, [each.sheet for each in others if each.formula])
    proof = finished_sheet(Task(question), read_draft(path.steps[: ends[0]]), numbers, wanted)
    marks = marks_of(replace(proof, sheet=path.sheet), numbers)
    return marks._replace(cut_short=math.isclose(path.reward, reward_of(marks) * FACTORS.cut_short))


def cases_in(folder):
    for entry in read_log(folder):
        found = entry.estimate.paths if entry.estimate else ()
        endings = zip(found, Endings.of(entry).paths, strict=True)
        if kept := [(path, end.scores[0]) for path, end in endings if path.sheet and end.value]:
            paths, scores = zip(*kept, strict=True)
            wanted = wanted_unit(entry.question)
            marks = [marks_in(path, entry.question, wanted, paths) for path in paths]
            yield Case(entry.row, wanted, list(paths), np.array(marks, float), np.array(scores))


def fit(cases):
    """No factor is above 1, so that a reward is not either."""

    def loss(costs):
        departure = costs + np.log(PRIOR)
        return sum(case.surprise(costs) for case in cases) + SHRINKAGE * departure @ departure

    count = len(Marks._fields)
    return Marks(*np.exp(-minimize(loss, np.zeros(count), bounds=[(0, 6)] * count).x).round(2))


def main(*folders):
    cases = [case for folder in folders for case in cases_in(Path(folder))]
    open_, held = ([each for each in cases if bool(each.row % 3) is it] for it in (True, False))
    crossed = np.zeros(len(open_))
    for fold in range(FOLDS):
        factors = fit([case for n, case in enumerate(open_) if n % FOLDS != fold])
        crossed[fold::FOLDS] = [case.score(factors) for case in open_[fold::FOLDS]]
    fitted, flat = fit(open_), Marks(*[1.0] * len(Marks._fields))
    print(", ".join(f"{name}={factor:g}" for name, factor in fitted._asdict().items()))
    for name, part, own in (
        ("Cross-validated", open_, crossed),
        ("Held out", held, np.array([case.score(fitted) for case in held])),
    ):
        print(f"{name}, n={len(part)}: fp@3 {own.mean():.3f}")
        print(f"  the best path: {np.mean([case.scores.max() for case in part]):.3f}")
        for rival, factors in (("the prior", PRIOR), ("no reward", flat)):
            gain = own - [case.score(factors) for case in part]
            print(
                f"  against {rival}: {gain.mean():+.3f} ± {gain.std(ddof=1) / len(gain) ** 0.5:.3f}"
            )


if __name__ == "__main__":
    main(*sys.argv[1:])
