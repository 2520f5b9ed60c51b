"""Holding samples to their grammars, which llguidance follows."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache

import numpy as np
from llguidance import LLMatcher

from fermi_mcts._models.engine.network import Tokens
from fermi_mcts._models.engine.tokenizer import Tokenizer
from fermi_mcts._models.grammar import compiled, literal

SAMPLED = 32
"""Of so many tokens, spread over the vocabulary, two are allowed only if very many are."""
MOST_CHECKED = 1000
"""Checking more tokens than this, one by one, takes longer than finding all that are allowed."""


@dataclass(frozen=True)
class Constraint:
    """How far a sample has come in its grammar."""

    matcher: LLMatcher
    stop: list[int]
    """The tokens of a stop string. Where they may come, the model may also end its turn."""
    end_tokens: Tokens
    sample: range

    def after(self, token: int) -> Constraint:
        matcher = self.matcher.deep_copy()
        matcher.consume_token(token)
        return replace(self, matcher=matcher)

    def take_forced(self) -> tuple[list[int], bytes]:
        """Consume the tokens that must come next. Also gives the bytes that must follow those."""
        tokens = self.matcher.compute_ff_tokens()
        self.matcher.consume_tokens(tokens)
        return tokens, self.matcher.compute_ff_bytes()

    @property
    def is_complete(self) -> bool:
        return self.matcher.is_stopped() and not self.matcher.is_error()

    def allows(self, tokens: Sequence[int]) -> bool:
        return self.matcher.validate_tokens(list(tokens)) == len(tokens)

    @property
    def allows_many(self) -> bool:
        """As it does within a name, where finding them all would take a millisecond or two."""
        return sum(self.allows([token]) for token in self.sample) > 1

    def allowed(self) -> Tokens:
        """There are none if the grammar has proved too complex."""
        mask = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8) != 0
        mask[self._ends] = True
        return np.flatnonzero(mask[:0] if self.matcher.is_error() else mask)

    def allowed_of(self, likely: Tokens, best: int) -> Tokens:
        """Enough of those allowed for a draw: the likely ones, if the best is among them."""
        if len(likely) > MOST_CHECKED or not self.allows([best]):
            return self.allowed()
        ends = self._ends.tolist()
        return likely[[token in ends or self.allows([token]) for token in likely.tolist()]]

    @property
    def _ends(self) -> Tokens:
        return self.end_tokens if self.stop and self.allows(self.stop) else self.end_tokens[:0]


class Constraints:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._compiled = lru_cache(maxsize=128)(self._compile)

    def start(self, grammar: str, stops: tuple[str, ...]) -> Constraint:
        stop = self._tokenizer.for_grammars.greedy_tokenize(stops[0]) if stops else []
        ends = np.array(self._tokenizer.ends, np.intp)
        count = self._tokenizer.vocabulary
        sample = range(0, count, count // SAMPLED + 1)
        return Constraint(self._compiled(grammar, stops).deep_copy(), stop, ends, sample)

    def _compile(self, grammar: str, stops: tuple[str, ...]) -> LLMatcher:
        if stops:  # One token, such as "]\n", may hold both a sample's end and its stop string.
            ended = f"start: @sample STOP\nSTOP: ({' | '.join(map(literal, stops))}) /(?s:.*)/"
            parts = [{"lark_grammar": ended}, {"name": "sample", "lark_grammar": grammar}]
            grammar = json.dumps({"grammars": parts})
        return compiled(grammar, self._tokenizer.for_grammars)
