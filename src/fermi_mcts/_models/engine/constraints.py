"""Holding samples to their grammars, which llguidance follows."""

from __future__ import annotations

import json
from dataclasses import dataclass
from functools import cached_property, lru_cache

import numpy as np
from llguidance import LLMatcher, LLTokenizer, TokenizerWrapper
from tokenizers import Tokenizer, decoders

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.architecture import Shape
from fermi_mcts._models.engine.network import Tokens
from fermi_mcts._models.grammar import compiled, literal

_UNPRINTABLE = (*range(0x21), *range(0x7F, 0xA1), 0xAD)
_AS_LATIN_1 = dict(enumerate(_UNPRINTABLE, 0x100))
"""A byte-level vocabulary spells those bytes with the letters that follow Latin-1."""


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

    def allowed(self) -> Tokens:
        """There are none if the grammar has proved too complex."""
        mask = np.frombuffer(self.matcher.compute_logit_bias(), np.uint8) != 0
        if self.stop and self.matcher.validate_tokens(self.stop) == len(self.stop):
            mask[self.end_tokens] = True
        return np.flatnonzero(mask & (not self.matcher.is_error()))


class Constraints:
    def __init__(self, tokenizer: Tokenizer, shape: Shape) -> None:
        self._source, self._shape = tokenizer, shape
        self._compiled = lru_cache(maxsize=128)(self._compile)

    def start(self, grammar: str, stops: tuple[str, ...]) -> Constraint:
        stop = self._tokenizer.greedy_tokenize(stops[0]) if stops else []
        ends = np.array(sorted(self._shape.end_tokens), np.intp)
        return Constraint(self._compiled(grammar, stops).deep_copy(), stop, ends)

    def _compile(self, grammar: str, stops: tuple[str, ...]) -> LLMatcher:
        if stops:  # One token, such as "]\n", may hold both a sample's end and its stop string.
            ended = f"start: @sample STOP\nSTOP: ({' | '.join(map(literal, stops))}) /(?s:.*)/"
            parts = [{"lark_grammar": ended}, {"name": "sample", "lark_grammar": grammar}]
            grammar = json.dumps({"grammars": parts})
        return compiled(grammar, self._tokenizer)

    @cached_property
    def _tokenizer(self) -> LLTokenizer:
        ends = sorted(self._shape.end_tokens) or None
        source: str | TokenizerWrapper
        if ends and _is_byte_level(self._source):
            source = TokenizerWrapper(_ByteLevel(self._source, self._shape))
        else:
            source = self._source.to_str()
        try:
            return LLTokenizer(source, self._shape.vocabulary, ends, slices=[])
        except ValueError as error:
            raise ModelError(f"This model's tokenizer cannot follow a grammar: {error}") from error


class _ByteLevel:
    """A loaded tokenizer as llguidance takes one, in a third of the time of reading its file."""

    bos_token_id = None

    def __init__(self, tokenizer: Tokenizer, shape: Shape) -> None:
        self._tokenizer = tokenizer
        added = tokenizer.get_added_tokens_decoder()
        self.eos_token_id = min(shape.end_tokens)
        self.special_token_ids = [
            token for token, each in added.items() if each.special or _is_tag(each.content)
        ]
        self.tokens = [b""] * shape.vocabulary
        for spelling, token in tokenizer.get_vocab(with_added_tokens=False).items():
            self.tokens[token] = spelling.translate(_AS_LATIN_1).encode("latin-1", "replace")
        for token, each in added.items():
            self.tokens[token] = each.content.encode()

    def __call__(self, text: str) -> list[int]:
        return self._tokenizer.encode(text, add_special_tokens=False).ids


def _is_byte_level(tokenizer: Tokenizer) -> bool:
    """And adds no space before a text, since a grammar hands it pieces of one."""
    first = tokenizer.encode("a", add_special_tokens=False).tokens
    return isinstance(tokenizer.decoder, decoders.ByteLevel) and first == ["a"]


def _is_tag(text: str) -> bool:
    """Such as `<think>`, which a grammar must not take for text."""
    return text.startswith("<") and text.endswith(">")
