"""Holding samples to their grammars, which llguidance follows."""

from __future__ import annotations

import json
from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

import numpy as np
from llguidance import LLMatcher

from fermi_mcts._models.engine.network import Tokens
from fermi_mcts._models.engine.tokenizer import Tokenizer
from fermi_mcts._models.grammar import compiled, literal


@dataclass(frozen=True)
class Constraint:
    """How far a sample has come in its grammar."""

    matcher: LLMatcher
    stop: list[int]
    """The tokens of a stop string. Where they may come, the model may also end its turn."""
    end_tokens: Tokens

    def after(self, token: int) -> Constraint:
        matcher = self.matcher.deep_copy()
        matcher.consume_token(token)
        return Constraint(matcher, self.stop, self.end_tokens)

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

    def allowed(self) -> Tokens:
        """There are none if the grammar has proved too complex."""
        mask = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8) != 0
        if self.stop and self.allows(self.stop):
            mask[self.end_tokens] = True
        return np.flatnonzero(mask[:0] if self.matcher.is_error() else mask)


class Constraints:
    def __init__(self, tokenizer: Tokenizer) -> None:
        self._tokenizer = tokenizer
        self._compiled = lru_cache(maxsize=128)(self._compile)

    def start(self, grammar: str, stops: tuple[str, ...]) -> Constraint:
        stop = self._tokenizer.for_grammars.greedy_tokenize(stops[0]) if stops else []
        ends = np.array(self._tokenizer.ends, np.intp)
        return Constraint(self._compiled(grammar, stops).deep_copy(), stop, ends)

    def _compile(self, grammar: str, stops: tuple[str, ...]) -> LLMatcher:
        if stops:  # One token, such as "]\n", may hold both a sample's end and its stop string.
            ended = f"start: @sample STOP\nSTOP: ({' | '.join(map(literal, stops))}) /(?s:.*)/"
            parts = [{"lark_grammar": ended}, {"name": "sample", "lark_grammar": grammar}]
            grammar = json.dumps({"grammars": parts})
        return compiled(grammar, self._tokenizer.for_grammars)
