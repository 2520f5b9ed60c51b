"""What one server takes and gives. It is learned once, so no reply depends on an earlier one."""

import difflib
import re
from contextlib import suppress
from dataclasses import dataclass, field, replace
from urllib.parse import urlsplit

from fermi_mcts._errors import InputError, ModelError
from fermi_mcts._models.config import Server
from fermi_mcts._models.protocol import Prompt, Request
from fermi_mcts._models.server.bodies import Completion, Listed
from fermi_mcts._models.server.chat import chat_for, likely_tokens
from fermi_mcts._models.server.connection import Connection, Refusal
from fermi_mcts._models.server.reading import markers
from fermi_mcts._text import one_line

MOST_STOPS = 4
CHATTER_TOKENS = 32
"""Room for "Sure, that is about", on top of a request's own limit."""
THINKING_TOKENS = 2048
OLLAMA_CONTEXT = 4096
UNSEEN_TEMPLATE_TOKENS = 512
"""Allowed for a template's own text where the server counts nothing."""
WIDTHS = (16, 8, 4, 2)

_PROBE = Request(
    Prompt("Reply with the number alone.", (("1 + 1 =", "2"),), "2 + 2 ="),
    stop=("<end 1>", "<end 2>", "<end 3>", "<end 4>"),
    limit=256,
)


@dataclass(frozen=True)
class Dialect:
    fixed: dict[str, object] = field(default_factory=dict)
    """Sent with every request."""
    limit_name: str = "max_tokens"
    refused: tuple[str, ...] = ()
    width: int = 1
    """The most samples that one call gives."""
    thinks: bool = False
    template_tokens: int = field(default=0, repr=False)
    """At least what the chat template adds to a prompt, such as a system message of its own."""
    context: int | None = None
    """Set where the server might truncate a long prompt instead of refusing it."""
    weights: str = ""
    """What the server tells of the model behind the name."""

    def limit(self, request: Request) -> int:
        echo = likely_tokens(request.prompt.lead)
        return request.limit + echo + CHATTER_TOKENS + self.thinks * THINKING_TOKENS

    def fields(self, request: Request) -> dict[str, object]:
        # A stop could fire inside the thinking. Every stop is applied again to the reply anyway.
        stops = [] if self.thinks else markers(request.stop)[:MOST_STOPS]
        fields = {
            "messages": chat_for(request),
            "n": request.samples if request.samples > 1 else None,
            "temperature": request.temperature,
            "seed": request.seed,
            "stop": stops or None,
            self.limit_name: self.limit(request),
            **self.fixed,
        }
        return {
            name: value
            for name, value in fields.items()
            if value is not None and name not in self.refused
        }

    @property
    def notes(self) -> tuple[str, ...]:
        notes = [
            f"The server refused the parameter {name}, so it was left out."
            for name in self.refused
            if self.thinks or name != "reasoning_effort"
        ]
        thinking = ["The model's thinking could not be turned off, and costs tokens."]
        return tuple(notes + thinking * self.thinks)


def learn_dialect(connection: Connection, server: Server) -> Dialect:
    """By asking for 2 + 2. So a wrong address, key or name shows before any question is sent."""
    listed = connection.models()
    entry = next((each for each in listed if server.model in (each.id, *each.aliases)), None)
    if entry is None and any(each.owned_by == "llamacpp" for each in listed):
        raise _unknown_model(server, listed)  # llama-server would answer to any name.

    dialect = _expected(server, entry or Listed(id=server.model))
    while True:
        try:
            completion = connection.complete(dialect.fields(_PROBE))
            break
        except Refusal as refusal:
            if (simpler := _yielding(dialect, refusal)) is None:
                raise _explained(refusal, server, listed) from None
            dialect = simpler
    dialect = _as_seen(dialect, completion)
    return replace(dialect, width=_width(connection, dialect))


def _expected(server: Server, entry: Listed) -> Dialect:
    fixed: dict[str, object] = {"top_p": 1.0, "reasoning_effort": "none"}
    if entry.owned_by in ("llamacpp", "vllm"):
        fixed |= {"top_k": 0, "min_p": 0.0}
    is_openai = (urlsplit(server.url).hostname or "").endswith((".openai.com", ".azure.com"))
    return Dialect(
        fixed,
        limit_name="max_completion_tokens" if is_openai else "max_tokens",
        context=server.context,
        weights=f"{entry.root} {entry.meta}",
    )


def _yielding(dialect: Dialect, refusal: Refusal) -> Dialect | None:
    """Without the parameter that the refusal names first. None if it names none that can go."""
    sent = dialect.fields(_PROBE).keys() - {"messages"}
    blamed = next((word for word in re.findall(r"\w+", refusal.reason) if word in sent), None)
    if blamed is None and re.search(r"think|reasoning", refusal.reason, re.IGNORECASE):
        blamed = "reasoning_effort"
    if refusal.status not in (400, 422) or blamed not in sent or blamed == "max_completion_tokens":
        return None
    if blamed == "max_tokens":
        return replace(dialect, limit_name="max_completion_tokens")
    if dialect.fixed.get(blamed) == "none":
        return replace(dialect, fixed=dialect.fixed | {blamed: "low"})
    return replace(dialect, refused=(*dialect.refused, blamed))


def _as_seen(dialect: Dialect, completion: Completion) -> Dialect:
    counted = completion.usage.prompt_tokens if completion.usage else None
    is_ollama = completion.system_fingerprint == "fp_ollama"
    return replace(
        dialect,
        thinks=completion.shows_thinking,
        template_tokens=counted or UNSEEN_TEMPLATE_TOKENS,
        context=dialect.context or (OLLAMA_CONTEXT if is_ollama else None),
    )


def _width(connection: Connection, dialect: Dialect) -> int:
    """A server may honour `n`, ignore it, or refuse it above some number."""
    for width in WIDTHS:
        fields = dialect.fields(replace(_PROBE, samples=width)) | {dialect.limit_name: 16}
        with suppress(Refusal):
            return min(width, len(connection.complete(fields).choices))
    return 1


def _explained(refusal: Refusal, server: Server, listed: list[Listed]) -> Exception:
    is_listed = any(each.id == server.model for each in listed)
    if refusal.status in (400, 404) and not is_listed and "model" in refusal.reason.lower():
        return _unknown_model(server, listed)
    if refusal.status in (404, 405, 501) or refusal.status < 400:
        return InputError(f"{refusal} Check the base URL: it usually ends in /v1.")
    return ModelError(str(refusal))


def _unknown_model(server: Server, listed: list[Listed]) -> InputError:
    names = difflib.get_close_matches(server.model, [each.id for each in listed], 5, 0)
    remedy = f"It has {one_line(', '.join(names))}." if names else "Check the name."
    return InputError(
        f"{server.url} has no model {server.model!r}. {remedy} "
        "To run a model on this machine instead, name its --device."
    )
