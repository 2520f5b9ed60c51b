"""The paper's baselines that need no retrieval, and two controls that it lacks."""

from collections.abc import Iterator, Sequence
from itertools import islice

from fermi_mcts._models import Prompt, Request
from fermi_mcts._paper import prose
from fermi_mcts._paper.prose import Steps
from fermi_mcts._paper.step_rewards import NEUTRAL
from fermi_mcts._search.paths import Findings, Path
from fermi_mcts._search.problem import Problem
from fermi_mcts._search.replies import direct_request, read_quantity
from fermi_mcts._text import one_line

CONSTANT_GUESS = 15_000.0
"""The fixed guess with the best fp@3 on the 1,090 development questions."""
TOKENS_PER_STEP = 32
CHAINS_PER_BATCH = 8

_RATING = Prompt(
    "Rate from 1 to 10 how likely the steps are to lead to an accurate answer.",
    (
        (
            "Question: How many crates fit in a van?\nVolume of a van = 9 m^3\n"
            "Volume of a crate = 0.06 m^3\nRating:",
            "9",
        ),
        ("Question: How far does a postman walk in a week?\nMass of a letter = 3 kg\nRating:", "1"),
        (
            "Question: How much flour does a bakery use in a day?\nLoaves baked per day = 20\n"
            "Rating:",
            "5",
        ),
    ),
)


def constant(problem: Problem) -> Iterator[Findings]:
    unit = problem.wanted.unit or ""
    yield Findings([Path(value=CONSTANT_GUESS, unit=unit, reward=1.0, steps=("a fixed guess",))])


def direct(problem: Problem) -> Iterator[Findings]:
    [texts] = problem.ask([direct_request(problem, problem.settings.iterations)])
    yield Findings(_paths(problem, [(f"{prose.ANSWER} {one_line(text)}",) for text in texts]))


def chains(problem: Problem) -> Iterator[Findings]:
    """N chains of thought. One is `cot`; a vote among many is `cot-sc`."""
    paths: list[Path] = []
    while missing := problem.settings.iterations - len(paths):
        paths = paths + _sample_chains(problem, min(missing, CHAINS_PER_BATCH))
        yield Findings(paths)


def chains_to_budget(problem: Problem) -> Iterator[Findings]:
    """As many chains as `match_tokens` pays for, judging by those so far."""
    paths: list[Path] = []
    count = 2
    while (count := min(count, CHAINS_PER_BATCH, problem.settings.iterations - len(paths))) > 0:
        paths = paths + _sample_chains(problem, count)
        yield Findings(paths)
        spent = max(problem.usage.tokens, 1)
        count = round((problem.settings.match_tokens - spent) / (spent / len(paths)))


def tree_of_thoughts(problem: Problem) -> Iterator[Findings]:
    """Breadth first: the best-rated states of each level go on, until N paths are finished."""
    settings = problem.settings
    paths: list[Path] = []
    frontier: list[Steps] = [()]
    for level in range(settings.depth + 1):
        proposed = prose.next_steps(problem, frontier) if level < settings.depth else []
        grown = [(*s, line) for s, lines in zip(frontier, proposed, strict=False) for line in lines]
        states = grown or prose.with_answers(problem, frontier)
        rated = zip(states, _rate(problem, states), strict=True)
        best = sorted(rated, key=lambda pair: -pair[1])[: settings.iterations - len(paths)]
        frontier = [steps for steps, _ in best if not prose.is_solved(steps)]
        paths = paths + [
            prose.prose_path(problem, steps, rating)
            for steps, rating in best
            if prose.is_solved(steps)
        ]
        yield Findings(paths)
        if not frontier:
            return


def _sample_chains(problem: Problem, count: int) -> list[Path]:
    settings = problem.settings
    request = Request(
        prose.solution_so_far(problem.question, ()),
        count,
        stop=("\n\nQuestion", "\nQuestion"),
        limit=TOKENS_PER_STEP * (settings.depth + 1),
        temperature=settings.temperature,
    )
    [texts] = problem.ask([request])
    return _paths(problem, prose.with_answers(problem, [_steps(text) for text in texts]))


def _steps(chain: str) -> Steps:
    """The chain's lines, up to its first answer."""
    lines = [line for line in map(one_line, chain.splitlines()) if line]
    end = next((index + 1 for index, line in enumerate(lines) if prose.is_answer(line)), None)
    return tuple(islice(lines, end))


def _paths(problem: Problem, solutions: Sequence[Steps]) -> list[Path]:
    return [prose.prose_path(problem, steps, 1.0) for steps in solutions]


def _rate(problem: Problem, solutions: Sequence[Steps]) -> list[float]:
    requests = [
        Request(
            _RATING.asking("\n".join([f"Question: {problem.question}", *steps, "Rating:"])),
            stop=("\n", "/", " out"),
            limit=8,
            temperature=0,
        )
        for steps in solutions
    ]
    ratings = [read_quantity(text) for (text,) in problem.ask(requests)]
    return [min(1.0, max(0.0, each.value / 10)) if each else NEUTRAL for each in ratings]
