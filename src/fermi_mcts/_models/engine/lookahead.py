"""What to compute in a pass's spare rows: drafts of the next tokens, and foreseen prompts.

A pass of a few rows takes little longer than one of a single row. A draft is what followed the same
tokens earlier in the question. Tokens are drawn from the model alone, and a right draft saves their
pass.
"""

import heapq
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Sequence
from functools import reduce
from itertools import islice

from fermi_mcts._models.engine.trie import TrieNode

CONTEXT = 4
"""The most tokens that a draft follows from."""
NOVELTY = 4
"""Witten and Bell's smoothing: each distinct token seen leaves this count to a shorter context."""

Draft = tuple[int, ...]


class Lookahead:
    def __init__(self, rows: int, usual: Sequence[int]) -> None:
        """It fills a pass up to `rows`. `usual` is a text like those to come."""
        self.rows = rows
        self.prompts: list[TrieNode] = []
        """The ends of those that are foreseen."""
        self._following: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        self._read: set[TrieNode] = set()
        for place, token in enumerate(usual):
            self._count(tuple(usual[max(place - CONTEXT, 0) : place]), token)

    def read(self, node: TrieNode) -> None:
        """Take in the text that leads to a node."""
        while node.parent and node not in self._read:
            self._read.add(node)
            self._count(_last_tokens(node.parent), node.token)
            node = node.parent

    def drafts(
        self, tip: TrieNode, allows: Callable[[Draft], bool]
    ) -> Iterator[tuple[float, TrieNode]]:
        """A tree of nodes after the tip, each with its chance of being drawn, likeliest first."""
        frontier: list[tuple[float, Draft]] = []
        before, chance, draft = _last_tokens(tip), 1.0, Draft()
        while True:
            for token, share in self._chances(before, draft, allows).items():
                heapq.heappush(frontier, (-chance * share, (*draft, token)))
            if not frontier:
                return
            negated, draft = heapq.heappop(frontier)
            yield (chance := -negated), reduce(TrieNode.child, draft, tip)

    def prompt_rows(self, most: int) -> list[TrieNode]:
        """The next ones to compute, parents first."""
        self.prompts = [end for end in self.prompts if end.slot is None]
        return list(islice((row for end in self.prompts for row in end.uncomputed()), most))

    def _chances(
        self, before: tuple[int, ...], draft: Draft, allows: Callable[[Draft], bool]
    ) -> dict[int, float]:
        """Of the next token, by what has followed each ending of the text."""
        chances: dict[int, float] = defaultdict(float)
        left = 1.0
        for context in _endings((*before, *draft)[-CONTEXT:]):
            following = self._following.get(context, Counter())
            if seen := {token: n for token, n in following.items() if allows((*draft, token))}:
                left /= sum(seen.values()) + NOVELTY * len(seen)
                for token, count in seen.items():
                    chances[token] += left * count
                left *= NOVELTY * len(seen)
        return chances

    def _count(self, before: tuple[int, ...], token: int) -> None:
        for context in _endings(before):
            self._following[context][token] += 1


def _last_tokens(node: TrieNode) -> tuple[int, ...]:
    tokens: tuple[int, ...] = ()
    while node.parent and len(tokens) < CONTEXT:
        tokens, node = (node.token, *tokens), node.parent
    return tokens


def _endings(tokens: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The longest first."""
    return [tokens[start:] for start in range(len(tokens))]
