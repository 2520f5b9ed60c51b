"""From a prompt to tokens: as plain text, or by the model's own chat template."""

import json
import re
from collections.abc import Sequence
from datetime import date
from functools import cached_property, lru_cache
from itertools import takewhile
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import Template, TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fermi_mcts._errors import ModelError
from fermi_mcts._models.engine.tokenizer import Tokenizer, open_tokenizer
from fermi_mcts._models.protocol import Prompt

TODAY = date(2026, 1, 1)
"""Templates state the date. A fixed one keeps prompts, and so caches and answers, the same."""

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

    def _render(self, template: Template, prompt: Prompt) -> str:
        turns = [("system", prompt.instruction)] if prompt.instruction else []
        for query, reply in prompt.examples:
            turns += [("user", query.strip()), ("assistant", reply)]
        turns.append(("user", prompt.query.strip()))
        messages = [{"role": role, "content": self._inert(text)} for role, text in turns]
        try:
            text = template.render(
                messages=messages, add_generation_prompt=True, enable_thinking=False, thinking=False
            )
        except TemplateError as error:
            raise ModelError(f"The model's chat template refused the prompt: {error}") from error
        return text + self._inert(prompt.lead)

    def _inert(self, text: str) -> str:
        return self._any_special.sub(lambda found: found[0][0] + _BREAK + found[0][1:], text)

    @cached_property
    def _any_special(self) -> re.Pattern[str]:
        spellings = sorted(self.tokenizer.special, key=len, reverse=True)
        return re.compile(f"({'|'.join(map(re.escape, spellings)) or '(?!)'})")

    @cached_property
    def _template(self) -> Template | None:
        """None for a model that has none, whose prompts stay plain text."""
        settings, file = (
            self._folder / "tokenizer_config.json",
            self._folder / "chat_template.jinja",
        )
        try:
            config = json.loads(settings.read_bytes()) if settings.exists() else {}
            source = file.read_text("utf-8") if file.exists() else config.get("chat_template")
            if isinstance(source, list):
                source = {each["name"]: each["template"] for each in source}["default"]
            return _compiled(source, config) if source else None
        except (ValueError, KeyError, TemplateError) as error:
            raise ModelError(f"The chat template in {self._folder} is damaged: {error}") from error


def _compiled(source: str, config: dict[str, Any]) -> Template:
    """With the settings and names that Transformers gives a template."""

    def refuse(message: str) -> NoReturn:
        raise TemplateError(message)

    names: dict[str, object] = {"strftime_now": TODAY.strftime, "raise_exception": refuse}
    for name in ("bos_token", "eos_token"):
        token = config.get(name) or ""
        names[name] = token["content"] if isinstance(token, dict) else token
    jinja = ImmutableSandboxedEnvironment(
        trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
    )
    # `generation` only marks what to train on, and `with` is a block that does nothing too.
    return jinja.from_string(re.sub(r"(\{%-?\s*(?:end)?)generation\b", r"\1with", source), names)
