"""Running either reasoner on the search, and writing down what it finds."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from fermi_mcts._search.paths import Branch, Path
from fermi_mcts._search.problem import Findings, Problem
from fermi_mcts._search.selection import poll_of
from fermi_mcts._search.tree import Node, Reasoner, Search, State

CONSENSUS = 0.7
"""With `early_stop`, the search ends once this share of the weight agrees on an answer."""


class Solver(Reasoner[State], Protocol[State]):
    """A reasoner whose states can be put into words."""

    def start(self) -> State: ...

    def last_step(self, state: State) -> str: ...

    def paths(self, ends: Sequence[tuple[State, float]]) -> list[Path]:
        """From each iteration's last state and its reward."""


def search(problem: Problem, solver: Solver[State], **changes: int) -> Iterator[Findings]:
    settings = problem.settings.model_copy(update=changes)
    root = Node(solver.start())
    tree = Search(solver, root, settings.exploration, settings.depth, settings.branching)
    ends: list[tuple[State, float]] = []
    for wave in tree.waves(settings.iterations, settings.wave):
        ends += [(end.state, end.path_reward or 0.0) for end in wave]
        paths = solver.paths(ends)
        yield Findings(paths, _branch(root, solver))
        if settings.early_stop and agree(paths, problem):
            return


def pool(problem: Problem, solver: Solver[State]) -> Iterator[Findings]:
    """No search: one wave, wide enough to follow each first step once."""
    width = problem.settings.candidates + 1
    return search(problem, solver, iterations=width, wave=width, branching=width)


def agree(paths: Sequence[Path], problem: Problem) -> bool:
    poll = poll_of(paths, problem.wanted)
    if poll is None or len(poll.logs) < 2:
        return False
    return max(map(poll.support, poll.logs)) >= CONSENSUS


def _branch(node: Node[State], solver: Solver[State]) -> Branch:
    return Branch(
        step=solver.last_step(node.state),
        visits=node.visits,
        mean_reward=node.total_reward / node.visits,
        step_reward=node.step_reward,
        children=tuple(_branch(child, solver) for child in node.children),
    )
