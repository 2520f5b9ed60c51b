"""What a finished path is worth: the paper's judge of units, or another reward that is named."""

import re
from collections.abc import Callable, Mapping, Sequence
from typing import TypeVar

from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.problem import Problem

UNCLEAR = 0.5

_TASK = (
    "You are a strict checker of unit consistency. Judge whether the steps give a dimensionally "
    "plausible result for the quantity asked."
)
_SCALE = (
    "The score is 1.0 if the units are consistent, 0.5 if they are unclear but possible, "
    "and 0.0 if they are inconsistent."
)
_RUBRIC = Prompt(
    f"{_TASK} First give your reason, in one or two short sentences. "
    f'Then end with {{"score": x}}</answer>. {_SCALE}'
)
_WITH_EXAMPLES = Prompt(
    f"{_TASK} Reply with a reason of one or two sentences, "
    f'then {{"score": x}}, then </answer>. {_SCALE}',
    (
        (
            "Question: How far does a postman walk in a week?\n"
            "Distance walked per day = 12 km\nWorking days per week = 5\n"
            "Multiply 12 km by 5 = 60 km\nAnswer = 60 km\nVerdict:",
            'Km per day times days is a distance, as asked. {"score": 1.0}</answer>',
        ),
        (
            "Question: How many crates fit in a van?\n"
            "Volume of a van = 9 m^3\nMass of a crate = 15 kg\n"
            "Divide 9 by 15 = 0.6\nAnswer = 0.6\nVerdict:",
            'A volume divided by a mass is not a count. {"score": 0.0}</answer>',
        ),
        (
            "Question: How much flour does a bakery use in a day?\n"
            "Loaves baked = 400\nFlour needed = 0.5\n"
            "Multiply 400 by 0.5 = 200\nAnswer = 200\nVerdict:",
            'No units are given, though it could be kg. {"score": 0.5}</answer>',
        ),
    ),
)
_SCORE = re.compile(r"""score["']?\s*:\s*["']?(1(?:\.0+)?|0(?:\.\d+)?)(?![\d.]\d|\d)""", re.I)


def read_verdict(reply: str) -> float | None:
    scores = _SCORE.findall(reply)
    return float(scores[-1]) if scores else None


def judge(problem: Problem, solutions: Sequence[Sequence[str]]) -> list[float]:
    """A reward for each solution, given as its steps."""
    requests = [_request(problem, steps) for steps in solutions]
    verdicts = [read_verdict(reply) for (reply,) in problem.ask(requests)]
    if unread := verdicts.count(None):
        has_examples = problem.settings.judge_examples
        advice = "" if has_examples else " A small model may need --judge-examples."
        problem.notes[f"The judge's reply could not be read, and counted as 0.5.{advice}"] += unread
    return [UNCLEAR if verdict is None else verdict for verdict in verdicts]


def _request(problem: Problem, steps: Sequence[str]) -> Request:
    solution = "".join(f"{line}\n" for line in (f"Question: {problem.question}", *steps))
    if problem.settings.judge_examples:
        prompt, limit = _WITH_EXAMPLES.asking(f"{solution}Verdict:"), 96
    else:
        # Unless its reason is begun for it, a model scores first and explains afterwards.
        # With no example of brevity the reason runs longer, and one that meets the limit is lost.
        prompt, limit = _RUBRIC.asking(solution, "Reason:"), 256
    stop = ("</answer>", "\nQuestion:")
    return Request(prompt, stop=stop, limit=limit, temperature=problem.settings.temperature)


State = TypeVar("State")


def path_rewards(
    problem: Problem,
    states: Sequence[State],
    answered: Mapping[State, Sequence[str]],
    checks: Callable[[State], float] = lambda _: 1.0,
) -> list[float]:
    """`answered` has the steps of each state that reached an answer. Any other earns 0.

    `checks` gives a reasoner's own reward for a path, if it has one. The setting calls that
    "dimensions", though it counts every mark against a sheet.
    """
    match problem.settings.path_reward:
        case "dimensions":
            rewards = list(map(checks, answered))
        case "judge":
            rewards = judge(problem, list(answered.values()))
        case "none":
            rewards = [1.0] * len(answered)
    earned = dict(zip(answered, rewards, strict=True))
    return [earned.get(state, 0.0) for state in states]
