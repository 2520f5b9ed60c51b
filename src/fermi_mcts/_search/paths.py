"""Running a reasoner on the search, and what that finds: paths, and the tree they run through."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Protocol

from pydantic import computed_field

from fermi_mcts._record import Record
from fermi_mcts._search.tree import Node, Reasoner, Search, State
from fermi_mcts._sheet import Factor, Sheet, compute, factors_of, formula_of


class Path(Record):
    value: float | None
    """None if the path ended without an answer."""
    unit: str
    reward: float
    steps: tuple[str, ...]
    votes: float = 1.0
    """The path weighs `votes * reward` in the answer."""
    sheet: Sheet | None = None
    sense: float | None = None
    """The chance that its formula makes sense, if a probe has read it."""

    @computed_field  # type: ignore[prop-decorator]
    @property
    def formula(self) -> str | None:
        """None for a figure that the model recalled, and for prose."""
        return formula_of(self.sheet) if self.sheet and not self.sheet.is_recalled else None

    @computed_field  # type: ignore[prop-decorator]
    @property
    def factors(self) -> tuple[Factor, ...]:
        return factors_of(self.sheet) if self.sheet else ()

    @property
    def is_whole_sheet(self) -> bool:
        """A one-line formula says no unit that it wants, and a recalled figure has no formula."""
        return bool(self.formula and self.sheet and self.sheet.want)


class Branch(Record):
    step: str
    visits: int
    mean_reward: float
    step_reward: float
    children: tuple[Branch, ...] = ()


def path_of(
    sheet: Sheet,
    steps: tuple[str, ...],
    reward: float,
    votes: float = 1.0,
    sense: float | None = None,
) -> Path:
    answer = compute(sheet).answer.quantity
    return Path(
        value=answer.value,
        unit=answer.unit,
        reward=reward,
        steps=steps,
        votes=votes,
        sheet=sheet,
        sense=sense,
    )


@dataclass(frozen=True)
class Findings:
    """All that a method has found so far."""

    paths: Sequence[Path]
    tree: Branch | None = None
    second_reading: Path | None = None
    """The one of the paths that was worked out in prose, apart from the sheets."""
    is_first: bool = False
    """Whether it is only the first sheet to be finished, with nothing yet to check it against."""
    is_doubted: bool = False
    """The model's readings of a question on files disagree. The paths are the rival ones."""


class Solver(Reasoner[State], Protocol[State]):
    """A reasoner whose states can be put into words."""

    def start(self) -> State: ...

    def last_step(self, state: State) -> str: ...

    def paths(self, ends: Sequence[tuple[State, float]]) -> list[Path]:
        """From each iteration's last state and its reward."""


def search(
    solver: Solver[State],
    *,
    iterations: int,
    wave: int,
    depth: int,
    branching: int,
    exploration: float = 0,
    watch: Callable[[list[State]], None] = lambda _: None,
) -> Iterator[Findings]:
    """Run the tree search, and yield all that it has found after each wave."""
    root = Node(solver.start())
    ends: list[tuple[State, float]] = []
    tree = Search(solver, root, exploration, depth, branching, watch)
    for last in tree.waves(iterations, wave):
        ends += [(node.state, node.path_reward or 0.0) for node in last]
        yield Findings(solver.paths(ends), _branch(root, solver))


def _branch(node: Node[State], solver: Solver[State]) -> Branch:
    return Branch(
        step=solver.last_step(node.state),
        visits=node.visits,
        mean_reward=node.total_reward / node.visits,
        step_reward=node.step_reward,
        children=tuple(_branch(child, solver) for child in node.children),
    )
