"""The token trie. Each distinct prefix is a node, with one slot in a pool of bounded size."""

from __future__ import annotations

import heapq
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field

from fermi_mcts._models.engine.core.bindings import Bytes

PAGE = 64


@dataclass(eq=False)
class Page:
    """A run of slots. Its network gives them out again once nobody holds the page."""

    index: int
    memory: Bytes | None = None

    @property
    def slots(self) -> range:
        return range(self.index * PAGE, (self.index + 1) * PAGE)


@dataclass(eq=False, slots=True)
class TrieNode:
    token: int
    parent: TrieNode | None
    position: int
    adapted: bool
    """The adapter changes keys and values, so adapted prefixes have a trie of their own."""
    children: dict[int, TrieNode] = field(default_factory=dict)
    slot: int | None = None
    """Where its keys and values are. If a node has a slot, so have all its ancestors."""
    last_needed: int = -1
    is_unpaid: bool = False
    """Whether it is computed, and no request has needed it yet."""
    likeliest: int | None = None
    """The likeliest next token, if a foreseen request drew it."""
    is_borrowed: bool = False
    """Whether it is part of a fixed prompt, which all tries share and none evicts."""

    def child(self, token: int) -> TrieNode:
        if token not in self.children:
            self.children[token] = TrieNode(token, self, self.position + 1, self.adapted)
        return self.children[token]

    def uncomputed(self) -> list[TrieNode]:
        """Those of its path that have no slot, parents first."""
        path, node = [], self
        while node.parent and node.slot is None:
            path.append(node)
            node = node.parent
        return path[::-1]


class Trie:
    def __init__(self, capacity: int, new_page: Callable[[], Page]) -> None:
        self.capacity = capacity
        self.pages: list[Page] = []
        self.borrowed: set[Page] = set()
        self._new_page = new_page
        self._roots = {adapted: TrieNode(-1, None, -1, adapted) for adapted in (False, True)}
        self._resident: list[TrieNode] = []
        self._free: list[int] = []
        self._clock = 0

    def node(self, tokens: Sequence[int], adapted: bool) -> TrieNode:
        node = self._roots[adapted]
        for token in tokens:
            node = node.child(token)
        return node

    def borrow(self, tokens: Sequence[int], adapted: bool, pages: Sequence[Page]) -> None:
        """Take a fixed prompt's keys and values from pages that hold them in order."""
        self.borrowed.update(pages)
        node = self._roots[adapted]
        for token, slot in zip(tokens, (s for page in pages for s in page.slots), strict=False):
            node = node.child(token)
            if not node.is_borrowed:
                if node.slot is not None:  # Its descendants may point to this slot, so it is kept.
                    self._resident.remove(node)
                node.slot, node.is_borrowed = slot, True

    def plan(self, tips: Iterable[TrieNode], most_rows: int) -> list[list[TrieNode]]:
        """Give slots to the nodes that the next pass should compute, parents first.

        Returns them by the tip that needed them. Tips are served in order, while their prefixes
        fit in the pool together; the others wait, and may be evicted and computed again.
        """
        self._clock += 1
        room = self.capacity
        plan = []
        for tip in tips:
            path = self._unclaimed_path(tip)
            if len(path) > room or most_rows == 0:
                break
            room -= len(path)
            for node in path:
                node.last_needed = self._clock
            plan.append([node for node in path if node.slot is None][:most_rows])
            most_rows -= len(plan[-1])
        rows = [node for nodes in plan for node in nodes]
        self._evict(len(self._resident) + len(rows) - self.capacity)
        for node in rows:
            if not self._free:
                self.pages.append(self._new_page())
                self._free = list(self.pages[-1].slots)
            node.slot = heapq.heappop(self._free)  # In order, so that neighbours are read together.
        self._resident += rows
        return plan

    def _unclaimed_path(self, tip: TrieNode) -> list[TrieNode]:
        path = []
        node = tip
        while node.parent and not node.is_borrowed and node.last_needed != self._clock:
            path.append(node)
            node = node.parent
        return path[::-1]

    def _evict(self, count: int) -> None:
        """Free the slots that were needed longest ago, children before their parents."""
        if count <= 0:
            return
        self._resident.sort(key=lambda node: (node.last_needed, -node.position))
        for node in self._resident[:count]:
            assert node.slot is not None
            heapq.heappush(self._free, node.slot)
            node.slot = None
        del self._resident[:count]
