"""The parts of servers' JSON that we read. Whatever some server leaves out is optional."""

import re
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, Field, JsonValue

MOST_TOKENS = 10_000_000
"""A larger count for one reply is no count."""

# The opening tag may be missing, where the chat template wrote it.
_THOUGHT = re.compile(
    r"\A(.*)(?:</(?:think|thinking|thought)>|\[/THINK]|<\|channel\|>final<\|message\|>)"
    r"|(?:<(?:think|thinking|thought)>|\[THINK]|<\|channel\|>analysis)(.*)\Z",
    re.DOTALL,
)


def _count(value: object) -> int | None:
    return value if isinstance(value, int) and 0 <= value <= MOST_TOKENS else None


def _text(value: object) -> object:
    """Content may come in parts, with the thoughts in parts of their own."""
    if not isinstance(value, list):
        return value or ""
    parts = (part for part in value if isinstance(part, dict))
    return "".join(str(part.get("text", "<think>...</think>")) for part in parts)


Count = Annotated[int | None, BeforeValidator(_count)]
Text = Annotated[str, BeforeValidator(_text)]


class Lines(BaseModel, extra="forbid"):
    lines: list[str]


class Message(BaseModel):
    content: Text = ""
    reasoning: Text = ""
    reasoning_content: Text = ""
    refusal: Text = ""

    @property
    def answer(self) -> str:
        return _THOUGHT.sub("", self.content).strip()

    @property
    def thought(self) -> str:
        """A model whose thinking is off may still write an empty pair of tags."""
        inline = "".join(map("".join, _THOUGHT.findall(self.content))).replace("<think>", "")
        return (self.reasoning or self.reasoning_content or inline).strip()


class ResponseChoice(BaseModel):
    index: int = 0
    message: Message = Message()
    finish_reason: Annotated[Text, BeforeValidator(lambda value: str(value or "").lower())] = ""
    error: JsonValue = None

    @property
    def met_limit(self) -> bool:
        return self.finish_reason in ("length", "model_length", "max_tokens")

    @property
    def filtered(self) -> bool:
        reasons = ("content_filter", "refusal", "safety", "sensitive")
        return bool(self.message.refusal) or self.finish_reason.startswith(reasons)

    @property
    def ended(self) -> bool:
        """Whether the model itself ended its turn. Some servers give no reason for that."""
        return self.finish_reason in ("stop", "stop_sequence", "end_turn", "eos", "eos_token", "")


class TokenDetails(BaseModel):
    cached_tokens: Count = None
    reasoning_tokens: Count = None


class TokenCounts(BaseModel):
    prompt_tokens: Count = None
    completion_tokens: Count = None
    total_tokens: Count = None
    prompt_tokens_details: TokenDetails | None = None
    completion_tokens_details: TokenDetails | None = None

    @property
    def unlisted_tokens(self) -> int:
        """Gemini counts its thoughts in the total alone."""
        if self.total_tokens is None or not self.prompt_tokens:
            return 0
        return max(0, self.total_tokens - self.prompt_tokens - (self.completion_tokens or 0))


class Timings(BaseModel):
    cache_n: Count = None


class Completion(BaseModel):
    choices: list[ResponseChoice] = Field(min_length=1)
    usage: Annotated[TokenCounts, BeforeValidator(lambda value: value or {})] = TokenCounts()
    timings: Timings | None = None
    """Only llama-server sends these."""
    system_fingerprint: str | None = None

    @property
    def cached_tokens(self) -> int:
        stated = (self.usage.prompt_tokens_details or TokenDetails()).cached_tokens
        return stated or (self.timings or Timings()).cache_n or 0

    @property
    def shows_thinking(self) -> bool:
        counted = (self.usage.completion_tokens_details or TokenDetails()).reasoning_tokens or 0
        # An empty pair of tags may be counted as a few tokens of thought.
        hidden = max(counted, self.usage.unlisted_tokens) > 4 * len(self.choices)
        return hidden or any(choice.message.thought for choice in self.choices)


class ListedModel(BaseModel):
    id: str
    aliases: list[str] = []
    owned_by: str | None = None
    meta: dict[str, Any] | None = None
    """From llama-server: the sizes of the weights and the context."""
    root: str | None = None
    """From vLLM: the weights behind the name."""
    max_model_len: Count = None
    """From vLLM: the context."""


class ModelList(BaseModel):
    data: list[ListedModel]
