"""What to compute in a pass's spare rows: drafts of the next tokens, and foreseen prompts.

A pass of a few rows takes as long as one of a single row. A draft is what followed the same tokens
earlier in the question. Tokens are drawn from the model alone, and a right draft saves their pass.
"""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from itertools import islice

from fermi_mcts._models.engine.trie import TrieNode

CHANCES = (0.3, 0.55, 0.7, 0.85)
"""That a token comes again after the same 1, 2, 3 or 4 tokens, if no other has come there."""
LEAST_CHANCE = 0.05


class Lookahead:
    def __init__(self, rows: int, usual: Sequence[int]) -> None:
        """It fills a pass up to `rows`. `usual` is a text like those to come."""
        self.rows = rows
        self.prompts: list[TrieNode] = []
        """The ends of those that are foreseen."""
        self._following: dict[tuple[int, ...], Counter[int]] = defaultdict(Counter)
        self._read: set[TrieNode] = set()
        for place, token in enumerate(usual):
            self._count(tuple(usual[max(place - len(CHANCES), 0) : place]), token)

    def read(self, node: TrieNode) -> None:
        """Take in the text that leads to a node."""
        while node.parent and node not in self._read:
            self._read.add(node)
            self._count(_last_tokens(node.parent), node.token)
            node = node.parent

    def drafts(self, tip: TrieNode) -> Iterator[tuple[float, int]]:
        """The likeliest tokens after a node, each with the chance that all up to it come true."""
        tokens, chance = _last_tokens(tip), 1.0
        while context := next((each for each in _endings(tokens) if each in self._following), ()):
            seen = self._following[context]
            [(token, count)] = seen.most_common(1)
            chance *= (count - 1 + CHANCES[len(context) - 1]) / seen.total()
            if chance < LEAST_CHANCE:
                return
            yield chance, token
            tokens = (*tokens, token)[-len(CHANCES) :]

    def prompt_rows(self, most: int) -> list[TrieNode]:
        """The next ones to compute, parents first."""
        self.prompts = [end for end in self.prompts if end.slot is None]
        return list(islice((row for end in self.prompts for row in end.uncomputed()), most))

    def _count(self, before: tuple[int, ...], token: int) -> None:
        for context in _endings(before):
            self._following[context][token] += 1


def _last_tokens(node: TrieNode) -> tuple[int, ...]:
    tokens: tuple[int, ...] = ()
    while node.parent and len(tokens) < len(CHANCES):
        tokens, node = (node.token, *tokens), node.parent
    return tokens


def _endings(tokens: tuple[int, ...]) -> list[tuple[int, ...]]:
    """The longest first."""
    return [tokens[start:] for start in range(len(tokens))]
