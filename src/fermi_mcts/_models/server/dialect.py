"""What one server takes, and how much room its model needs. Every reply may teach more."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Self
from urllib.parse import urlsplit

from fermi_mcts._errors import RequestError
from fermi_mcts._models.config import Endpoint
from fermi_mcts._models.protocol import THINKS, Request
from fermi_mcts._models.server.chat import Messages, chat_for, likely_prompt_tokens, likely_tokens
from fermi_mcts._models.server.errors import RefusedError
from fermi_mcts._models.server.responses import Completion, Lines, ListedModel

CHATTER_TOKENS = 32
"""Room for "Sure, that is about", on top of a request's own limit."""
WORDY_TOKENS = 1024
"""The room once a reply has been cut off."""
THINKING_TOKENS = 8192
"""The room once the model has been seen to think."""
OLLAMA_CONTEXT = 4096

_DISPENSABLE = (
    *("top_p", "top_k", "min_p", "chat_template_kwargs", "response_format"),
    *("reasoning_effort", "seed", "temperature"),
)
"""Where a refusal names several parameters, the first of these gives way."""
_OTHER_NAMES = {
    "response_format": r"schema|structured|grammar|json",
    "reasoning_effort": r"think|reasoning",
}
_SCHEMA = {"name": "lines", "strict": True, "schema": Lines.model_json_schema()}


@dataclass
class Dialect:
    fixed: dict[str, object]
    """Sent with every request."""
    limit_name: str
    context: int | None
    ceiling: int | None = None
    """The largest limit that the server may take, once it has refused a larger one."""
    refused: set[str] = field(default_factory=set)
    wordy: bool = False
    thinks: bool = False

    @classmethod
    def expected(cls, server: Endpoint, entry: ListedModel) -> Self:
        fixed: dict[str, object] = {"top_p": 1.0, "reasoning_effort": "none"}
        if entry.owned_by in ("llamacpp", "vllm"):
            fixed |= {"top_k": 0, "min_p": 0.0, "chat_template_kwargs": {"enable_thinking": False}}
        is_openai = (urlsplit(server.url).hostname or "").endswith((".openai.com", ".azure.com"))
        limit_name = "max_completion_tokens" if is_openai else "max_tokens"
        return cls(fixed, limit_name, server.context or entry.max_model_len)

    def messages(self, request: Request) -> Messages:
        return chat_for(request, as_json=self._takes_schema(request))

    def limit(self, request: Request) -> int:
        """The most tokens in a sample, with its thoughts and its echo of the lead."""
        needed = request.limit + likely_tokens(request.prompt.lead) + CHATTER_TOKENS
        wordy = self.wordy and not request.capped  # Under a budget, talk is not worth the room.
        limit = needed + (THINKING_TOKENS if self.thinks else WORDY_TOKENS * wordy)
        if self.context:
            prompt = likely_prompt_tokens(self.messages(request))
            if prompt + needed > self.context:
                raise RequestError(
                    f"A request needs about {prompt + needed:,} tokens, and a server may silently "
                    f"cut it to a context of {self.context:,}. Give the server a larger one "
                    "(for Ollama, OLLAMA_CONTEXT_LENGTH), and state it with --context."
                )
            limit = min(limit, self.context - prompt)
        return min(limit, self.ceiling or limit)

    def fields(self, request: Request, limit: int) -> dict[str, object]:
        # No stop is sent. One that fired inside a thought would make it look like a whole reply.
        fields: dict[str, object] = {
            "messages": self.messages(request),
            "temperature": request.temperature,
            "seed": request.seed,
            self.limit_name: min(limit, self.ceiling or limit),
            **self.fixed,
        }
        if request.samples > 1:
            fields["n"] = request.samples
        if self._takes_schema(request):
            fields["response_format"] = {"type": "json_schema", "json_schema": _SCHEMA}
        return {name: value for name, value in fields.items() if name not in self.refused}

    def observe(self, completion: Completion) -> None:
        if completion.system_fingerprint == "fp_ollama":
            self.context = self.context or OLLAMA_CONTEXT
        if completion.shows_thinking:
            self.allow_thinking()

    def allow_thinking(self) -> None:
        """A model that thinks although it was asked not to may at least heed "low"."""
        self.thinks = True
        self.fixed["reasoning_effort"] = "low"

    def yield_to(self, refusal: RefusedError, sent: Mapping[str, object]) -> bool:
        """Give up what the refusal blames. False if that is nothing which we can do without."""
        if refusal.status not in (400, 422):
            return False
        if "max_tokens" in sent and re.search("max_completion_tokens.{0,3}instead", refusal.reason):
            self.limit_name = "max_completion_tokens"
            return True
        blamed = _blamed(refusal.reason, sent)
        if blamed == "reasoning_effort" and sent[blamed] == "none":
            self.fixed[blamed] = "low"
        elif blamed:
            self.refused.add(blamed)
        elif not re.search(r"max\w*_?tokens", refusal.reason, re.IGNORECASE):
            return False
        elif (limit := int(str(sent.get("max_tokens") or sent["max_completion_tokens"]))) > 2048:
            self.ceiling = limit // 2
        elif "max_tokens" in sent:
            self.limit_name = "max_completion_tokens"
        else:
            return False
        return True

    @property
    def notes(self) -> list[str]:
        """Only what bears on the answer or the bill."""
        notes = [
            f"The server refused the parameter {name}, so it was left out."
            for name in ("temperature", "seed")
            if name in self.refused
        ]
        return notes + [THINKS] * self.thinks

    def _takes_schema(self, request: Request) -> bool:
        return request.structured and "response_format" not in self.refused


def _blamed(reason: str, sent: Mapping[str, object]) -> str | None:
    """A parameter that the reason names, or failing that, one that it describes."""
    for names in ({name: rf"\b{name}\b" for name in _DISPENSABLE}, _OTHER_NAMES):
        for name, pattern in names.items():
            if name in sent and re.search(pattern, reason, re.IGNORECASE):
                return name
    return None
