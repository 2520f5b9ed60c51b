"""Monte Carlo tree search, in waves. It knows trees, visits and rewards, and nothing else."""

from __future__ import annotations

import math
from collections.abc import Callable, Hashable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import Generic, Protocol, TypeVar

State = TypeVar("State", bound=Hashable)


@dataclass(frozen=True)
class Candidate(Generic[State]):
    """A possible next step: the state that it leads to, and its step reward."""

    state: State
    reward: float


class Reasoner(Protocol[State]):
    """What the search asks of a problem. Each call takes a whole wave's states at once."""

    def is_finished(self, state: State) -> bool: ...

    def propose(self, states: Sequence[State]) -> list[list[Candidate[State]]]:
        """Candidate next steps for each state. Equal states count as the same step."""

    def conclude(self, states: Sequence[State]) -> list[State]:
        """Finish states that can go no deeper, as well as they can be finished."""

    def judge(self, states: Sequence[State]) -> list[float]:
        """The path reward of each finished state, from 0 to 1."""


@dataclass(eq=False)
class Node(Generic[State]):
    state: State
    step_reward: float = 1.0
    children: list[Node[State]] = field(default_factory=list)
    visits: int = 0
    total_reward: float = 0.0
    path_reward: float | None = None
    """Set on the last node of a path, once judged."""
    in_flight: int = 0
    """Paths of this wave that pass through. Each counts as a visit that earned nothing."""
    exhausted: bool = False
    """Expanding this node again brought nothing new."""


Branch = list[Node[State]]
"""The nodes of one path, from the root down."""


@dataclass
class Search(Generic[State]):
    reasoner: Reasoner[State]
    root: Node[State]
    exploration: float
    depth: int
    branching: int
    watch: Callable[[list[State]], None] = lambda _: None
    """Is shown the last state of each of a wave's paths, whenever they have grown."""

    def waves(self, iterations: int, width: int) -> Iterator[list[Node[State]]]:
        """Yield the last nodes of each wave's paths. A width of 1 is the sequential algorithm."""
        while iterations > 0:
            paths = self._select(min(width, iterations))
            self._simulate(paths)
            self._judge(paths)
            self._back_up(paths)
            iterations -= len(paths)
            yield [path[-1] for path in paths]

    def _select(self, count: int) -> list[Branch[State]]:
        """Follow the best children down to nodes that have room for another."""
        paths: list[Branch[State]] = []
        while len(paths) < count:
            path = [self.root]
            while path[-1].children and not self._has_room(path, paths):
                path.append(self._best_child(path[-1]))
            if sum(other[-1] is path[-1] for other in paths) >= self.branching:
                break  # The tree must grow before this wave can be any wider.
            for node in path:
                node.in_flight += 1
            paths.append(path)
        return paths

    def _has_room(self, path: Branch[State], wave: list[Branch[State]]) -> bool:
        node = path[-1]
        promised = sum(other[-1] is node for other in wave)
        return (
            not node.exhausted
            and len(path) <= self.depth
            and len(node.children) + promised < self.branching
        )

    def _best_child(self, parent: Node[State]) -> Node[State]:
        log_visits = math.log(parent.visits + parent.in_flight)

        def upper_bound(child: Node[State]) -> float:
            visits = child.visits + child.in_flight
            return child.total_reward / visits + self.exploration * math.sqrt(log_visits / visits)

        return max(parent.children, key=upper_bound)

    def _simulate(self, paths: list[Branch[State]]) -> None:
        """Expand every path, level by level, until it has an answer or can go no further."""
        growing = paths
        while growing := [p for p in self._unfinished(growing) if len(p) <= self.depth]:
            proposals = self.reasoner.propose([path[-1].state for path in growing])
            growing = [
                path
                for path, candidates in zip(growing, proposals, strict=True)
                if self._expand(path, candidates)
            ]
            self.watch([path[-1].state for path in paths])
        if stuck := self._unfinished(paths):
            endings = self.reasoner.conclude([path[-1].state for path in stuck])
            for path, ending in zip(stuck, endings, strict=True):
                self._expand(path, [Candidate(ending, 0.0)])

    def _unfinished(self, paths: list[Branch[State]]) -> list[Branch[State]]:
        return [path for path in paths if not self.reasoner.is_finished(path[-1].state)]

    def _expand(self, path: Branch[State], candidates: list[Candidate[State]]) -> bool:
        """Add the best new candidate to the tree and the path, or else follow a known step."""
        node = path[-1]
        taken = {child.state for child in node.children}
        new = [candidate for candidate in candidates if candidate.state not in taken]
        if new and len(node.children) < self.branching:
            best = max(new, key=lambda candidate: candidate.reward)
            child = Node(best.state, best.reward)
            node.children.append(child)
        elif node.children:
            node.exhausted = node.visits > 0
            child = self._best_child(node)
        else:
            return False
        child.in_flight += 1
        path.append(child)
        return True

    def _judge(self, paths: list[Branch[State]]) -> None:
        ends = list(dict.fromkeys(path[-1] for path in paths if path[-1].path_reward is None))
        for end, reward in zip(ends, self.reasoner.judge([e.state for e in ends]), strict=True):
            end.path_reward = reward

    def _back_up(self, paths: list[Branch[State]]) -> None:
        for path in paths:
            for node in path:
                node.in_flight -= 1
                node.visits += 1
                node.total_reward += path[-1].path_reward or 0.0
