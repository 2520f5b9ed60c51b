"""A model's chat template, with the settings and names that Transformers gives one."""

import json
import re
from datetime import date
from pathlib import Path
from typing import Any, NoReturn

from jinja2 import TemplateError
from jinja2.sandbox import ImmutableSandboxedEnvironment

from fermi_mcts._errors import ModelError

TODAY = date(2026, 1, 1)
"""Templates state the date. A fixed one keeps prompts, and so caches and answers, the same."""


class ChatTemplate:
    def __init__(self, source: str, config: dict[str, Any]) -> None:
        names: dict[str, object] = {"strftime_now": TODAY.strftime, "raise_exception": _refuse}
        for name in ("bos_token", "eos_token"):
            token = config.get(name) or ""
            names[name] = token["content"] if isinstance(token, dict) else token
        jinja = ImmutableSandboxedEnvironment(
            trim_blocks=True, lstrip_blocks=True, extensions=["jinja2.ext.loopcontrols"]
        )
        # `generation` only marks what to train on, and `with` is a block that does nothing too.
        source = re.sub(r"(\{%-?\s*(?:end)?)generation\b", r"\1with", source)
        self._template = jinja.from_string(source, names)

    def render(self, messages: list[dict[str, str]]) -> str:
        """Up to the start of the model's reply, with its thinking turned off."""
        try:
            return self._template.render(
                messages=messages, add_generation_prompt=True, enable_thinking=False, thinking=False
            )
        except TemplateError as error:
            raise ModelError(f"The model's chat template refused the prompt: {error}") from error


def read_template(folder: Path) -> ChatTemplate | None:
    """None for a model that has none."""
    settings, file = folder / "tokenizer_config.json", folder / "chat_template.jinja"
    try:
        config = json.loads(settings.read_bytes()) if settings.exists() else {}
        source = file.read_text("utf-8") if file.exists() else config.get("chat_template")
        if isinstance(source, list):
            source = {each["name"]: each["template"] for each in source}["default"]
        return ChatTemplate(source, config) if source else None
    except (ValueError, KeyError, TemplateError) as error:
        raise ModelError(f"The chat template in {folder} is damaged: {error}") from error


def _refuse(message: str) -> NoReturn:
    raise TemplateError(message)
