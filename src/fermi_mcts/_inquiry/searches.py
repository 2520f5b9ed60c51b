"""Running either reasoner on the search, and writing down what it finds."""

from collections.abc import Iterator, Sequence
from typing import Protocol

from fermi_mcts._inquiry.inquiry import Findings, Inquiry
from fermi_mcts._inquiry.selection import ballot_of
from fermi_mcts._search import Node, Reasoner, Search, State
from fermi_mcts._sheet import Branch, Path

CONSENSUS = 0.7
"""With `early_stop`, the search ends once this share of the weight agrees on an answer."""


class Solver(Reasoner[State], Protocol[State]):
    """A reasoner whose states can be put into words."""

    def start(self) -> State: ...

    def last_step(self, state: State) -> str: ...

    def paths(self, ends: Sequence[tuple[State, float]]) -> list[Path]:
        """From each iteration's last state and its reward."""


def search(inquiry: Inquiry, solver: Solver[State], **changes: int) -> Iterator[Findings]:
    settings = inquiry.settings.model_copy(update=changes)
    root = Node(solver.start())
    tree = Search(solver, root, settings.exploration, settings.depth, settings.branching)
    ends: list[tuple[State, float]] = []
    for wave in tree.waves(settings.iterations, settings.wave):
        ends += [(end.state, end.path_reward or 0.0) for end in wave]
        paths = solver.paths(ends)
        yield Findings(paths, _branch(root, solver))
        if settings.early_stop and agree(paths, inquiry):
            return


def pool(inquiry: Inquiry, solver: Solver[State]) -> Iterator[Findings]:
    """No search: one wave, wide enough to follow each first step once."""
    width = inquiry.settings.candidates + 1
    return search(inquiry, solver, iterations=width, wave=width, branching=width)


def agree(paths: Sequence[Path], inquiry: Inquiry) -> bool:
    ballot = ballot_of(paths, inquiry.wanted)
    if ballot is None or len(ballot.logs) < 2:
        return False
    return max(map(ballot.support, ballot.logs)) >= CONSENSUS


def _branch(node: Node[State], solver: Solver[State]) -> Branch:
    return Branch(
        step=solver.last_step(node.state),
        visits=node.visits,
        mean_reward=node.total_reward / node.visits,
        step_reward=node.step_reward,
        children=tuple(_branch(child, solver) for child in node.children),
    )
