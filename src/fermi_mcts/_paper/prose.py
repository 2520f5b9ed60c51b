"""Solutions in prose, a step to a line, as the paper's method and the baselines write them."""

from collections.abc import Sequence

from fermi_mcts._models import Prompt, Request
from fermi_mcts._search.paths import Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import read_answer
from fermi_mcts._text import one_line

Steps = tuple[str, ...]

ANSWER = "Answer ="
STEP_LIMIT = 64
NUMBER_LIMIT = 24

_WORKED = Prompt(
    "Solve each estimation question in short steps, one to a line. A step either assumes one "
    "realistic number or does one calculation, and ends in = and its result, with its unit. "
    "The last line starts with Answer = and gives one number, with its unit.",
    (
        (
            "Question: How many vets work in Madrid?\n",
            "Population of Madrid = 3.3 million\n"
            "Pets per person in Spain = 0.3\n"
            "Pets in Madrid: 3.3 million * 0.3 = 1 million\n"
            "Pets looked after by one vet = 1,000\n"
            "Vets needed: 1 million / 1,000 = 1,000\n"
            "Answer = 1,000",
        ),
        (
            "Question: How many plums weigh as much as a tractor?\n",
            "Mass of a tractor = 4,000 kg\n"
            "Mass of a plum = 0.05 kg\n"
            "Plums: 4,000 kg / 0.05 kg = 80,000\n"
            "Answer = 80,000",
        ),
        (
            "Question: How long would a tortoise take to walk 30 km?\n",
            "Speed of a tortoise = 0.3 km/h\n"
            "Time: 30 km / 0.3 km/h = 100 hours\n"
            "Answer = 100 hours",
        ),
    ),
)

_ONE_STEP = Prompt(
    "Estimate or calculate each quantity. Reply with one number, and its unit.",
    (
        ("Population of Madrid =", "3.3 million"),
        ("Mass of a tractor =", "4,000 kg"),
        ("Time: 30 km / 0.3 km/h =", "100 hours"),
        ("Pets per person in Spain =", "0.3"),
    ),
)


def solution_so_far(question: str, steps: Steps, start: str = "") -> Prompt:
    """The prompt that goes on from `steps`, and from the `start` of the next line."""
    return _WORKED.asking(f"Question: {question}\n", "".join(f"{s}\n" for s in steps) + start)


def number_of_last_step(problem: Problem, steps: Steps) -> Prompt:
    """The prompt that asks again for a step's number: by its instruction alone, as published."""
    instruction = steps[-1].rpartition("=")[0] + "="
    # "Answer =" names no quantity. What it asks for is the result of the steps before it.
    if problem.settings.step_context or is_solved(steps):
        return solution_so_far(problem.question, steps[:-1], instruction)
    return _ONE_STEP.asking(instruction)


def is_answer(step: str) -> bool:
    return step.lower().lstrip("*# ").removeprefix("final ").startswith("answer")


def is_solved(steps: Steps) -> bool:
    return bool(steps) and is_answer(steps[-1])


def next_steps(problem: Problem, solutions: Sequence[Steps]) -> list[list[str]]:
    """Up to K distinct next steps for each solution."""
    settings = problem.settings
    requests = [
        Request(
            solution_so_far(problem.question, steps),
            settings.candidates,
            limit=STEP_LIMIT,
            temperature=settings.temperature,
        )
        for steps in solutions
    ]
    return [
        [line for line in dict.fromkeys(map(one_line, lines)) if line and line not in steps]
        for steps, lines in zip(solutions, problem.ask(requests), strict=True)
    ]


def with_answers(problem: Problem, solutions: Sequence[Steps]) -> list[Steps]:
    """Ask once for the final answer of each solution that has none."""
    requests = [
        Request(
            solution_so_far(problem.question, steps, ANSWER),
            limit=NUMBER_LIMIT,
            temperature=problem.settings.temperature,
        )
        for steps in solutions
        if not is_solved(steps)
    ]
    answers = (f"{ANSWER} {one_line(text)}" for (text,) in problem.ask(requests))
    return [steps if is_solved(steps) else (*steps, next(answers)) for steps in solutions]


def prose_path(problem: Problem, steps: Steps, reward: float) -> Path:
    answer = read_answer(steps[-1], problem.wanted)
    if answer is None:
        return Path(value=None, unit="", reward=0.0, steps=steps)
    return Path(value=answer.value, unit=answer.unit, reward=reward, steps=steps)
