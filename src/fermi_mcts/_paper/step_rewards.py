"""What an assumed number is worth: the paper's entropy reward, and the variants of its Table 4."""

import math
from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from fermi_mcts._language.mentions import parse_quantity, parse_range
from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.density import entropy_reward
from fermi_mcts._search.problem import Problem

NEUTRAL = 0.5
"""The reward of a step with no number to sample, or whose rating cannot be read."""


_CONFIDENCE = Prompt(
    "Say how confident you are that each estimate is about right, from 0% to 100%.",
    (
        ("Estimate: the height of a door = 2 m\nConfidence:", "95%"),
        ("Estimate: the number of owls in Chile = 400,000\nConfidence:", "20%"),
        ("Estimate: the bread eaten per person per day = 120 g\nConfidence:", "65%"),
    ),
)


_RANGE = Prompt(
    "Give the range in which the true value of each estimate very probably lies.",
    (
        ("Estimate: the height of a door = 2 m\nRange:", "1.9 to 2.2 m"),
        ("Estimate: the number of owls in Chile = 400,000\nRange:", "30,000 to 3 million"),
        ("Estimate: the bread eaten per person per day = 120 g\nRange:", "50 to 250 g"),
    ),
)


@dataclass(frozen=True)
class Assumption:
    statement: str
    """Such as "the population of Japan = 125 million"."""
    samples: tuple[float | None, ...] = ()
    """The number sampled again and again, in one unit; None for a sample that held none."""


def agreement_reward(samples: Sequence[float | None]) -> float:
    counts = Counter(f"{sample:.9e}" for sample in samples if sample is not None)
    return max(counts.values()) / len(samples) if counts else 0.0


def confidence_reward(reply: str) -> float:
    stated = parse_quantity(reply).si
    return min(1.0, max(0.0, stated / 100 if stated > 1 else stated))


def range_reward(reply: str) -> float:
    low, high = parse_range(reply)
    return 1 / (1 + math.log10(high.value / low.value)) if 0 < low.value <= high.value else 0.0


def needs_samples(problem: Problem) -> bool:
    return problem.settings.step_reward in ("entropy", "agreement")


def step_rewards(problem: Problem, assumptions: Sequence[Assumption]) -> list[float]:
    match problem.settings.step_reward:
        case "entropy":
            bandwidth = problem.settings.step_bandwidth
            return [entropy_reward(each.samples, bandwidth) for each in assumptions]
        case "agreement":
            return [agreement_reward(each.samples) for each in assumptions]
        case "confidence":
            return _stated(problem, assumptions, _CONFIDENCE, "Confidence", confidence_reward)
        case "range":
            return _stated(problem, assumptions, _RANGE, "Range", range_reward)
        case "none":
            return [problem.chance(each.statement) for each in assumptions]


def _stated(
    problem: Problem,
    assumptions: Sequence[Assumption],
    prompt: Prompt,
    cue: str,
    reward: Callable[[str], float],
) -> list[float]:
    def read(reply: str) -> float:
        try:
            return reward(reply)
        except ValueError:
            return NEUTRAL

    requests = [
        Request(
            prompt.asking(f"Estimate: {each.statement}\n{cue}:"),
            temperature=problem.settings.temperature,
        )
        for each in assumptions
    ]
    return [read(reply) for (reply,) in problem.ask(requests)]
