"""One server over HTTP. Each reply has a deadline, and faults that may pass are retried."""

import asyncio
import os
import threading
import weakref
from collections.abc import Awaitable, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import wait
from functools import cache
from typing import Any, TypeVar
from urllib.parse import urlsplit

import httpx2
import tenacity
from pydantic import ValidationError

from fermi_mcts._errors import ModelError, RequestError
from fermi_mcts._models.config import Server
from fermi_mcts._models.server.bodies import Completion, Listed, Listing
from fermi_mcts._models.server.faults import Hiccup, Refusal, completion_in, diagnosis, quoted
from fermi_mcts._models.server.gate import Gate

ATTEMPTS = 8
MOST_TIMEOUTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 15.0
PATIENCE = 300.0
"""A server that asks for a longer wait, in seconds, is not waited for."""
CONNECT_SECONDS = 10.0
LARGEST_BODY = 16_000_000

Result = TypeVar("Result")

_LOOPBACK = ("localhost", "127.0.0.1", "::1", "0.0.0.0")


class Connection:
    """Its coroutines are for `finished` to run."""

    def __init__(self, server: Server) -> None:
        self._server = server
        self._gate = Gate(server.concurrency, server.timeout)
        self._reached = False
        # Neither a proxy nor a redirect may take a question to a host that the user did not name.
        self._client = client = httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {server.key or 'none'}"},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
            trust_env=urlsplit(server.url).hostname not in _LOOPBACK,
            follow_redirects=False,
        )
        loop = _loop(os.getpid())
        close = weakref.finalize(
            self, lambda: asyncio.run_coroutine_threadsafe(client.aclose(), loop)
        )
        close.atexit = False

    async def models(self) -> list[Listed]:
        """Empty where the server does not list them, or not to this key."""

        async def attempt() -> list[Listed]:
            try:
                return Listing.model_validate_json(await self._send("GET", "/models")).data
            except (ModelError, ValidationError):
                return []

        return await self._retried(attempt)

    async def complete(self, fields: Mapping[str, object]) -> Completion:
        async def attempt() -> Completion:
            body = {"model": self._server.model, **fields}
            return completion_in(await self._send("POST", "/chat/completions", body), self._server)

        return await self._retried(attempt)

    async def _retried(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        hiccups: list[Hiccup] = []
        backoff = tenacity.wait_random_exponential(2 * FIRST_WAIT, LONGEST_WAIT, min=FIRST_WAIT)

        async def in_turn() -> Result:
            try:
                async with self._gate.place():
                    return await attempt()
            except Hiccup as hiccup:
                hiccups.append(hiccup)
                raise

        def is_hopeless(_: tenacity.RetryCallState) -> bool:
            timeouts = sum(isinstance(hiccup, _Late) for hiccup in hiccups)
            too_many = len(hiccups) == ATTEMPTS or timeouts == MOST_TIMEOUTS
            return too_many or hiccups[-1].retry_after > PATIENCE

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(Hiccup),
            wait=lambda state: max(backoff(state), min(hiccups[-1].retry_after, PATIENCE)),
            stop=is_hopeless,
        )
        try:
            return await retrying(in_turn)
        except tenacity.RetryError:
            last = hiccups[-1]
        advice = f" It asks for a wait of {last.retry_after:,.0f} s." * (last.retry_after >= 1)
        raise RequestError(
            f"Gave up on {self._server.url} at attempt {len(hiccups)}, on {last}.{advice}"
        )

    async def _send(self, method: str, path: str, body: object = None) -> str:
        # The client's own errors may quote the key, so none is chained to ours.
        server, content = self._server, bytearray()
        try:
            async with (
                asyncio.timeout(server.timeout),
                self._client.stream(method, server.url + path, json=body) as response,
            ):
                self._reached = True
                async for chunk in response.aiter_bytes():
                    content += chunk
                    if len(content) > LARGEST_BODY:
                        raise Refusal(f"{server.url} sent over {LARGEST_BODY:,} bytes.", 413)
        except TimeoutError:
            cause = f"a time-out. Allow more than {server.timeout:g} s with --timeout"
            raise _Late(cause, crowded=True) from None
        except httpx2.HTTPError as error:
            cause = quoted(error, server) or type(error).__name__
            if self._reached or not isinstance(error, httpx2.ConnectError | httpx2.ConnectTimeout):
                raise Hiccup(f"a broken connection: {cause}") from None
            raise ModelError(
                f"Could not connect to {server.url} ({cause}). "
                "Start the server, or correct its address."
            ) from None
        text = content.decode(errors="replace")
        if not response.is_success:
            raise diagnosis(response.status_code, text, response.headers, server)
        return text


class _Late(Hiccup):
    """The whole reply did not come within the time-out."""


def finished(work: Coroutine[Any, Any, Result]) -> Result:
    """Run a coroutine for any thread. Ctrl-C cancels it, which hangs up on the server."""
    future = asyncio.run_coroutine_threadsafe(work, _loop(os.getpid()))
    try:
        while not wait([future], 0.2).done:  # On Windows, Ctrl-C does not end an endless wait.
            pass
        return future.result()
    finally:
        future.cancel()


async def together(works: Iterable[Coroutine[Any, Any, Result]]) -> list[Result]:
    """The results in order, or the first fault, which cancels the rest."""
    tasks = [asyncio.create_task(work) for work in works]
    try:
        return await asyncio.gather(*tasks)
    finally:
        for task in tasks:
            task.cancel()


@cache
def _loop(process: int) -> asyncio.AbstractEventLoop:
    """One for each process, in a thread of its own, since the caller's may be running another."""
    loop = asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, name="fermi-servers", daemon=True).start()
    return loop
