"""The parts of servers' JSON that we read. Whatever some server leaves out is optional."""

from pydantic import BaseModel, Field, NonNegativeInt


class Message(BaseModel):
    content: str | None = None
    reasoning: str | None = None
    reasoning_content: str | None = None


class Choice(BaseModel):
    index: int = 0
    message: Message
    finish_reason: str | None = None

    @property
    def met_limit(self) -> bool:
        return self.finish_reason == "length"


class Details(BaseModel):
    cached_tokens: NonNegativeInt | None = None
    reasoning_tokens: NonNegativeInt | None = None


class Usage(BaseModel):
    prompt_tokens: NonNegativeInt | None = None
    completion_tokens: NonNegativeInt | None = None
    prompt_tokens_details: Details | None = None
    completion_tokens_details: Details | None = None


class Timings(BaseModel):
    cache_n: NonNegativeInt | None = None


class Completion(BaseModel):
    choices: list[Choice] = Field(min_length=1)
    usage: Usage | None = None
    timings: Timings | None = None
    """Only llama-server sends these."""
    system_fingerprint: str | None = None

    @property
    def cached_tokens(self) -> int | None:
        details = self.usage.prompt_tokens_details if self.usage else None
        if details and details.cached_tokens is not None:
            return details.cached_tokens
        return self.timings.cache_n if self.timings else None

    @property
    def shows_thinking(self) -> bool:
        details = self.usage.completion_tokens_details if self.usage else None
        return bool(details and details.reasoning_tokens) or any(
            message.reasoning or message.reasoning_content or "think>" in (message.content or "")
            for message in (choice.message for choice in self.choices)
        )


class Listed(BaseModel):
    id: str
    aliases: list[str] = []
    owned_by: str | None = None
    meta: dict[str, object] | None = None
    """From llama-server: the sizes of the weights and the context."""
    root: str | None = None
    """From vLLM: the weights behind the name."""


class Listing(BaseModel):
    data: list[Listed]
