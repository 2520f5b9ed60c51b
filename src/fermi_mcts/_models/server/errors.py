"""What a server meant by a failure, which its status alone does not say."""

import json
import re
import time
from collections.abc import Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime

from pydantic import JsonValue, ValidationError
from pydantic_core import from_json

from fermi_mcts._errors import FilteredError, ModelError, RequestError
from fermi_mcts._models.config import Endpoint, config_path
from fermi_mcts._models.server.responses import Completion
from fermi_mcts._text import one_line

_OVERFLOW = re.compile(r"exceed_context_size|context_length_exceeded|maximum context|prompt is too")
_LIMIT_TOO_LARGE = re.compile(
    r"is too large: \d+\. this model's maximum context|in the completion\)|requested \d+ output"
    r"|cannot be greater than max_model_len"
)
"""vLLM's wordings, by release, for a prompt and a limit that do not fit the context together."""
_CONTEXT_FULL = re.compile(r"context size has been exceeded")
_FILTER = re.compile(r"content[_ ](?:filter|policy|management)|moderation|flagged|invalid_prompt")
_EXHAUSTED = re.compile(r"output limit was reached")
_NO_CREDIT = re.compile(r"insufficient_quota|credit balance")
_WRONG_KEY = re.compile(r"api[_ ]key[_ ](?:not valid|invalid)|valid api key")


class TransientError(Exception):
    """A fault that may pass if the same request is sent again."""

    def __init__(self, cause: str, retry_after: float = 0.0, *, crowded: bool = False) -> None:
        super().__init__(cause)
        self.retry_after = retry_after
        self.crowded = crowded
        """Whether fewer requests at once might have avoided it."""


class RefusedError(RequestError):
    """The server will never take this request as it is."""

    def __init__(self, message: str, status: int = 400, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """In the server's words, after the parameter that it blames, if any."""


class NoRoomError(RequestError):
    """The context cannot hold the prompt and the limit on tokens. It may hold a smaller limit."""


class ContextFullError(RequestError):
    """llama-server's slots share one context, and when it fills up, all that are at work fail."""


class TokenLimitError(Exception):
    """The model's thoughts used up the limit on tokens, which OpenAI reports as a refusal."""


def completion_in(body: str, server: Endpoint) -> Completion:
    """A body that came with status 200 may still tell of a failure."""
    if body.lstrip().startswith("<"):
        raise RefusedError(f"{server.url} sent a web page instead of a reply.", 404)
    try:
        completion = Completion.model_validate_json(body)
    except ValidationError:
        if isinstance(fields := _parsed(body), dict) and fields.get("error"):
            raise _inner_fault(fields["error"], server) from None
        raise TransientError(f"an unreadable reply: {quoted(body, server)}") from None
    choices = completion.choices
    for choice in choices:
        if choice.error or not (choice.ended or choice.met_limit or choice.filtered):
            raise _inner_fault(choice.error or f"it ended with {choice.finish_reason!r}", server)
    if all(choice.filtered for choice in choices):
        raise _filtered(choices[0].message.refusal or choices[0].finish_reason, server)
    silent = all(choice.ended and not choice.message.answer for choice in choices)
    if silent and not completion.shows_thinking:
        raise TransientError("an empty reply")
    return completion


def diagnosis(status: int, body: str, headers: Mapping[str, str], server: Endpoint) -> Exception:
    details = _details(_parsed(body))
    said = quoted(details.get("message") or body or "no reason given", server)
    signs = body.lower()
    if status == 401 or (status == 400 and _WRONG_KEY.search(signs)):
        # The server's words are left out: some quote the two ends of the key.
        verdict = "refused the API key" if server.key else "needs an API key"
        remedy = (
            "Set FERMI_API_KEY, or for OpenAI or OPENAI_BASE_URL, OPENAI_API_KEY. Over plain HTTP "
            f"to another machine, set base_url and api_key in {config_path()}."
        )
        return ModelError(f"{server.url} {verdict}. {remedy}")
    if status == 402 or _NO_CREDIT.search(signs):
        return ModelError(f"The quota at {server.url} is used up. Add credit, or use another key.")
    too_small = (
        f"A request does not fit the context at {server.url} ({said}). "
        "Start the server with a larger context."
    )
    if _LIMIT_TOO_LARGE.search(signs):
        return NoRoomError(too_small)
    if _CONTEXT_FULL.search(signs):
        return ContextFullError(too_small)
    if _OVERFLOW.search(signs):
        return RequestError(too_small)
    if status in (408, 409, 429) or (status >= 500 and status != 501):
        crowded = status in (408, 429, 503, 504, 529)
        return TransientError(f"status {status}: {said}", _retry_after(headers), crowded=crowded)
    if _FILTER.search(signs):
        return _filtered(said, server)
    if _EXHAUSTED.search(signs):
        return TokenLimitError()
    refused = f"{server.url} refused a request with status {status}: {said}."
    if status == 403:
        return ModelError(f"{refused} Check that the API key may use this model.")
    return RefusedError(refused, status, f"{details.get('param') or ''} {said}")


def quoted(words: object, server: Endpoint) -> str:
    """A server's words, short and without the key."""
    text = str(words).replace(server.key, "[key]") if len(server.key) > 3 else str(words)
    return one_line(text[:1000])[:300].rstrip(".")


def _inner_fault(error: JsonValue, server: Endpoint) -> Exception:
    code = _details(error).get("code")
    status = code if isinstance(code, int) and 400 <= code < 600 else 500
    return diagnosis(status, json.dumps({"error": error}), {}, server)


def _filtered(said: str, server: Endpoint) -> FilteredError:
    return FilteredError(f"The server's content filter refused it: {quoted(said, server)}.")


def _parsed(body: str) -> JsonValue:
    try:
        value: JsonValue = from_json(body)
    except ValueError:
        return None
    return value


def _details(error: JsonValue) -> dict[str, JsonValue]:
    """An error's fields, which may be wrapped in an object or a list, or be bare words."""
    match error:
        case [inner] | {"error": dict() | str() as inner}:
            return _details(inner)
        case str():
            return {"message": error}
    return error if isinstance(error, dict) else {}


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
