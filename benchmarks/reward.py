"""Fit the factors of a sheet's path reward: python -m benchmarks.reward RUN... --held-out RUN...

Each RUN is a folder from `fermi eval` that still has its log. A path is taken to be picked in
proportion to its weight, and the factors make it likeliest that the pick is close to the key.
The held-out runs then show what the shipped factors are worth, each and together.
"""

import argparse
import math
from dataclasses import dataclass, replace
from pathlib import Path

import numpy as np
from scipy.optimize import minimize
from scipy.special import logsumexp

from fermi_mcts._default.checks import finished_sheet
from fermi_mcts._default.drafts import Task, read_draft
from fermi_mcts._default.numbers import numbers_of, with_this_year
from fermi_mcts._default.reward import FACTORS, Marks, marks_of, marks_of_recall
from fermi_mcts._language.questions import wanted_unit
from fermi_mcts._research.folder import Endings
from fermi_mcts._research.results import read_log
from fermi_mcts._search.density import densest
from fermi_mcts._search.selection import LEAST_SHARE, poll_of

SHARPNESS = 6
"""A path that is a power of ten off counts as e^-2 of an exact one."""
PRIOR = Marks(0.5, *[0.7] * 2, 0.4, 0.7, 0.3, 0.34, 0.5, 0.3, 0.5, 0.3, 0.3)
"""Chosen by judgement. A mark that is seldom seen keeps its factor from here."""
SHRINKAGE = 2


@dataclass
class Case:
    """One question's paths."""

    logs: list[float]
    votes: np.ndarray
    marks: np.ndarray
    scores: np.ndarray

    def score(self, factors):
        weights = self.votes * np.exp(self.marks @ np.log(factors))
        return self.scores[densest(self.logs, 1.0, weights, LEAST_SHARE)]

    def surprise(self, costs):
        weights = np.log(self.votes) - self.marks @ costs
        return logsumexp(weights) - logsumexp(weights + SHARPNESS * self.scores)


def marks_in(path, question, others):
    """Two marks are not in a path's own record: one is in its rivals, and one in its reward."""
    if not path.formula:
        return marks_of_recall(path.sheet, question, [e.sheet for e in others if e.formula])
    numbers, wanted = with_this_year(numbers_of(question)), wanted_unit(question)
    fit = finished_sheet(Task(question), read_draft(path.steps), numbers, wanted)
    marks = marks_of(replace(fit, sheet=path.sheet), question, path.sense)
    as_written = math.prod(map(math.pow, FACTORS, marks))
    return marks._replace(cut_short=path.reward < as_written * math.sqrt(FACTORS.cut_short))


def cases_in(folder):
    """Without the questions that give every number, where a second reading decides."""
    for entry in read_log(folder):
        paths = entry.estimate.paths if entry.estimate else ()
        poll = poll_of(paths, wanted_unit(entry.question))
        if poll and not any(each.steps[-1].startswith("Answer:") for each in paths):
            voters, endings = [paths[n] for n in poll.indices], Endings.of(entry).paths
            yield Case(
                poll.logs,
                np.array([each.votes for each in voters]),
                np.array([marks_in(each, entry.question, voters) for each in voters], float),
                np.array([endings[n].scores[0] for n in poll.indices]),
            )


def fit(cases):
    """No factor is above 1, so that a reward is not either."""

    def loss(costs):
        departure = costs + np.log(PRIOR)
        return sum(case.surprise(costs) for case in cases) + SHRINKAGE * departure @ departure

    count = len(Marks._fields)
    return Marks(*np.exp(-minimize(loss, np.zeros(count), bounds=[(0, 6)] * count).x).round(2))


def compare(cases):
    shipped = np.array([case.score(FACTORS) for case in cases])
    print(f"Held out, n={len(cases)}: fp@3 {shipped.mean():.3f}")
    variants = {f"without {name}": FACTORS._replace(**{name: 1}) for name in Marks._fields}
    variants["with no reward"] = Marks(*[1] * len(FACTORS))
    scores = {name: [case.score(each) for case in cases] for name, each in variants.items()}
    scores["the best path, by its key"] = [case.scores.max() for case in cases]
    for name, others in scores.items():
        gain = others - shipped
        print(f"  {name}: {gain.mean():+.3f} ± {gain.std(ddof=1) / len(gain) ** 0.5:.3f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("runs", nargs="*", type=Path)
    parser.add_argument("--held-out", nargs="+", type=Path, default=[])
    arguments = parser.parse_args()
    if cases := [case for folder in arguments.runs for case in cases_in(folder)]:
        factors = ", ".join(f"{name}={each:g}" for name, each in fit(cases)._asdict().items())
        print(f"Fitted, n={len(cases)}: {factors}")
    if cases := [case for folder in arguments.held_out for case in cases_in(folder)]:
        compare(cases)


if __name__ == "__main__":
    main()
