"""One server over HTTP. Passing faults are retried, and lasting ones are named with the remedy."""

import itertools
import random
import threading
import time
import weakref
from collections.abc import Callable, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from typing import TypeVar
from urllib.parse import urlsplit

import openai
from pydantic import ValidationError

from fermi_mcts._errors import ModelError
from fermi_mcts._models.config import Server, config_path
from fermi_mcts._models.server.bodies import Completion, Listed, Listing
from fermi_mcts._text import one_line

ATTEMPTS = 8
FIRST_WAIT = 0.5
LONGEST_WAIT = 15.0
PATIENCE = 300.0
"""No attempt starts later than this many seconds after a request's first."""
CONNECT_SECONDS = 10.0

Result = TypeVar("Result")

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")
_OVERFLOW = ("exceed_context_size", "context_length_exceeded", "maximum context length")


class Refusal(ModelError):
    """The server will never take this request as it is."""

    def __init__(self, message: str, status: int = 400, reason: str = "") -> None:
        super().__init__(message)
        self.status = status
        self.reason = reason
        """In the server's words, after the parameter that it blames, if any."""


class _Hiccup(Exception):
    """A fault that may pass."""

    def __init__(self, cause: str, retry_after: float = 0.0) -> None:
        super().__init__(cause)
        self.retry_after = retry_after


class Connection:
    def __init__(self, server: Server) -> None:
        self._server = server
        # Neither a proxy nor a redirect may take a question to a host that the user did not name.
        transport = openai.DefaultHttpxClient(
            trust_env=urlsplit(server.url).hostname not in _LOOPBACK, follow_redirects=False
        )
        self._client = openai.OpenAI(
            base_url=server.url,
            api_key=server.key or "none",
            timeout=openai.Timeout(server.timeout, connect=CONNECT_SECONDS),
            max_retries=0,
            http_client=transport,
        )
        weakref.finalize(self, transport.close)

    def models(self) -> list[Listed]:
        """Empty where the server does not list them."""

        def attempt() -> list[Listed]:
            with suppress(Refusal, ValidationError):
                body = self._send(lambda: self._client.get("/models", cast_to=str))
                return Listing.model_validate_json(body).data
            return []

        return self._retried(attempt, threading.Event())

    def complete(
        self, fields: Mapping[str, object], abandoned: threading.Event | None = None
    ) -> Completion:
        body = {"model": self._server.model, **fields}

        def attempt() -> Completion:
            text = self._send(
                lambda: self._client.post("/chat/completions", cast_to=str, body=body)
            )
            if text.lstrip().startswith("<"):
                raise Refusal(f"{self._server.url} sent a web page instead of a reply.", 404)
            try:
                return Completion.model_validate_json(text)
            except ValidationError:
                raise _Hiccup(f"an unreadable reply: {self._quoted(text)}") from None

        return self._retried(attempt, abandoned or threading.Event())

    def _retried(self, attempt: Callable[[], Result], abandoned: threading.Event) -> Result:
        deadline = time.monotonic() + PATIENCE
        for count in itertools.count(1):
            try:
                return attempt()
            except _Hiccup as hiccup:
                cause, asked = str(hiccup), hiccup.retry_after
            backoff = min(FIRST_WAIT * 2 ** (count - 1), LONGEST_WAIT) * random.uniform(0.75, 1)
            wait = max(asked, backoff)
            if count == ATTEMPTS or time.monotonic() + wait > deadline or abandoned.wait(wait):
                break
        advice = f"It asks for a wait of {asked:,.0f} s." if asked >= 1 else "Try again later."
        raise ModelError(f"Gave up on {self._server.url} at attempt {count}, on {cause}. {advice}")

    def _send(self, request: Callable[[], str]) -> str:
        # The client's own errors may quote the key, so none is chained to ours.
        try:
            return request()
        except openai.APIStatusError as error:
            fault = self._diagnosis(error)
        except openai.APITimeoutError:
            fault = _Hiccup(f"a time-out (--timeout is {self._server.timeout:g} s)")
        except openai.APIConnectionError as error:
            fault = _Hiccup("a broken connection")
            # By name, since the HTTP library differs between releases of the client.
            if type(error.__cause__).__name__ == "ConnectError":
                fault = ModelError(
                    f"Could not connect to {self._server.url} ({self._quoted(error.__cause__)}). "
                    "Start the server, or correct its address."
                )
        raise fault

    def _diagnosis(self, error: openai.APIStatusError) -> Exception:
        url, status = self._server.url, error.status_code
        details = error.body if isinstance(error.body, dict) else {}
        said = self._quoted(details.get("message") or error.body or "no reason given")
        if status == 401:
            # The server's words are left out: some quote the two ends of the key.
            verdict = "refused the API key" if self._server.key else "needs an API key"
            return ModelError(
                f"{url} {verdict}. Set OPENAI_API_KEY, or api_key in {config_path()}."
            )
        if status == 402 or "insufficient_quota" in (error.type, error.code):
            return ModelError(f"The quota at {url} is used up. Add credit, or use another key.")
        if any(sign in str(error.body) for sign in _OVERFLOW):
            return ModelError(
                f"A prompt does not fit the context at {url} ({said}). "
                "Start the server with a larger context."
            )
        if status in (408, 409, 429) or (status >= 500 and status != 501):
            return _Hiccup(f"status {status}: {said}", _retry_after(error.response.headers))
        if status == 403:
            said += ". Check that the API key may use this model"
        reason = f"{error.param or ''} {said}"
        return Refusal(f"{url} refused a request with status {status}: {said}.", status, reason)

    def _quoted(self, words: object) -> str:
        key = self._server.key
        text = str(words).replace(key, "[key]") if len(key) > 3 else str(words)
        return one_line(text)[:300].rstrip(".")


def _retry_after(headers: Mapping[str, str]) -> float:
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after-ms"]) / 1000)
    with suppress(KeyError, ValueError):
        return max(0.0, float(headers["retry-after"]))
    with suppress(KeyError, ValueError):
        return parsedate_to_datetime(headers["retry-after"]).timestamp() - time.time()
    return 0.0
