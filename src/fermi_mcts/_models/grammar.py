"""Grammars that a sample must follow, in llguidance's dialect of Lark."""

from __future__ import annotations

import json
from dataclasses import replace
from functools import cache, lru_cache

from llguidance import LLMatcher, LLParserLimits, LLTokenizer, TokenizerWrapper

from fermi_mcts._errors import ModelError
from fermi_mcts._models.protocol import Reply, Request

_LIMITS = LLParserLimits(precompute_large_lexemes=False, step_lexer_fuel=2_000_000)
"""Few steps need a whole mask. So the lexer is built as steps come, and they get more fuel."""


def literal(text: str) -> str:
    """Any text, written as a grammar's string."""
    return json.dumps(text, ensure_ascii=False).replace("\x7f", "\\u007f")


def follows(grammar: str, text: str) -> bool:
    """Whether the text is a whole sentence of the grammar."""
    matcher, data = _over_bytes(grammar).deep_copy(), list(text.encode(errors="replace"))
    return matcher.try_consume_tokens(data) == len(data) and matcher.is_accepting()


def checked(request: Request, reply: Reply) -> Reply:
    """For a model that cannot be constrained: samples that break the grammar become empty."""
    if not (grammar := request.grammar):
        return reply

    def kept(text: str) -> str:
        # A server trims the space that begins a sample, and may leave one at its end.
        spellings = (text, text.strip(), f" {text.strip()}")
        return next((each for each in spellings if follows(grammar, each)), "")

    return replace(reply, texts=tuple(map(kept, reply.texts)))


def compiled(grammar: str, tokenizer: LLTokenizer) -> LLMatcher:
    matcher = LLMatcher(tokenizer, grammar, log_level=0, limits=_LIMITS)
    if matcher.is_error():
        raise ModelError(f"A request's grammar is not valid: {matcher.get_error()}")
    return matcher


@lru_cache(maxsize=64)
def _over_bytes(grammar: str) -> LLMatcher:
    return compiled(grammar, _byte_tokenizer())


@cache
def _byte_tokenizer() -> LLTokenizer:
    return LLTokenizer(TokenizerWrapper(_Bytes()), slices=[])


class _Bytes:
    """A vocabulary with a token for each byte, which needs no model."""

    tokens = (*(bytes([byte]) for byte in range(256)), b"<end>")
    eos_token_id = 256
    bos_token_id = None
    special_token_ids = (256,)

    def __call__(self, text: bytes) -> list[int]:
        return list(text if isinstance(text, bytes) else text.encode())
