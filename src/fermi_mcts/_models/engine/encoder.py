"""From a prompt to tokens: as plain text, or by the model's own chat template."""

from __future__ import annotations

import re
from collections.abc import Sequence
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import TYPE_CHECKING

from fermi_mcts._models.engine.tokenizer import Tokenizer, open_tokenizer
from fermi_mcts._models.protocol import Prompt

if TYPE_CHECKING:
    from fermi_mcts._models.engine.chat_template import ChatTemplate

_BREAK = "\uf8fe"
"""Put inside a special token's spelling, so that it stays text while the template is split."""


class PromptEncoder:
    """`<|im_end|>` in a question is only text. Special tokens come from the template alone."""

    def __init__(self, folder: Path, vocabulary: int, ends: Sequence[int] = ()) -> None:
        self._folder, self._vocabulary, self._ends = folder, vocabulary, ends
        self._encoded = lru_cache(maxsize=256)(self._encode)

    @cached_property
    def tokenizer(self) -> Tokenizer:
        return open_tokenizer(self._folder, self._vocabulary, self._ends)

    def tokens(self, prompt: Prompt, chat: bool) -> tuple[int, ...]:
        return self._encoded(prompt, chat)

    def fixed(self, prompt: Prompt, chat: bool) -> tuple[int, ...]:
        """The first tokens, which are the same for every question."""
        one, other = (self.tokens(prompt.asking(query), chat) for query in "AB")
        shared = takewhile(lambda pair: pair[0] == pair[1], zip(one, other, strict=False))
        # The last of them may merge with the text that follows it.
        return tuple(token for token, _ in shared)[:-1]

    def _encode(self, prompt: Prompt, chat: bool) -> tuple[int, ...]:
        if not chat or not self._template:
            return tuple(self.tokenizer.encode(prompt.text))
        tokens = []
        for piece in self._any_special.split(self._render(self._template, prompt)):
            if piece in self.tokenizer.special:
                tokens.append(self.tokenizer.special[piece])
            elif text := piece.replace(_BREAK, ""):
                tokens += self.tokenizer.encode(text, is_whole=False)
        return tuple(tokens)

    def _render(self, template: ChatTemplate, prompt: Prompt) -> str:
        turns = [("system", prompt.instruction)] if prompt.instruction else []
        for query, reply in prompt.examples:
            turns += [("user", query.strip()), ("assistant", reply)]
        turns.append(("user", prompt.query.strip()))
        messages = [{"role": role, "content": self._inert(text)} for role, text in turns]
        return template.render(messages) + self._inert(prompt.lead)

    def _inert(self, text: str) -> str:
        return self._any_special.sub(lambda found: found[0][0] + _BREAK + found[0][1:], text)

    @cached_property
    def _any_special(self) -> re.Pattern[str]:
        spellings = sorted(self.tokenizer.special, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, spellings)) or '(?!)'})")

    @cached_property
    def _template(self) -> ChatTemplate | None:
        """Without one, prompts stay plain text. Few need it, so Jinja is imported only here."""
        from fermi_mcts._models.engine.chat_template import read_template

        return read_template(self._folder)
