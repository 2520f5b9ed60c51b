"""One server over HTTP. Each reply has a deadline, and faults that may pass are retried."""

import asyncio
import os
import threading
import time
import weakref
from collections.abc import AsyncIterator, Awaitable, Callable, Coroutine, Iterable, Mapping
from concurrent.futures import wait
from contextlib import asynccontextmanager
from functools import cache
from typing import Any, TypeVar

import httpx2
import socksio
import tenacity
from pydantic import ValidationError

from fermi_mcts._errors import ModelError, RequestError
from fermi_mcts._models.config import Endpoint, is_loopback
from fermi_mcts._models.server.errors import (
    ContextFullError,
    RefusedError,
    TransientError,
    completion_in,
    diagnosis,
    quoted,
)
from fermi_mcts._models.server.responses import Completion, ListedModel, ModelList

ATTEMPTS = 8
MOST_TIMEOUTS = 4
FIRST_WAIT = 0.5
LONGEST_WAIT = 15.0
PATIENCE = 300.0
"""A server that asks for a longer wait, in seconds, is not waited for."""
CONNECT_SECONDS = 10.0
LARGEST_BODY = 16_000_000

Result = TypeVar("Result")

_UNREACHED = httpx2.ConnectError, httpx2.ConnectTimeout, httpx2.ProxyError, socksio.SOCKSError


class Connection:
    """Its coroutines are for `finished` to run."""

    def __init__(self, server: Endpoint) -> None:
        self._server = server
        self._throttle = Throttle(server.concurrency, server.timeout)
        self._reached = False
        self._client = client = _client_for(server)
        loop = _loop(os.getpid())
        close = weakref.finalize(
            self, lambda: asyncio.run_coroutine_threadsafe(client.aclose(), loop)
        )
        close.atexit = False

    async def models(self) -> list[ListedModel]:
        """Empty where the server does not list them, or not to this key."""

        async def attempt() -> list[ListedModel]:
            try:
                return ModelList.model_validate_json(await self._send("GET", "/models")).data
            except (ModelError, ValidationError):
                return []

        return await self._retried(attempt)

    async def complete(self, fields: Mapping[str, object]) -> Completion:
        async def attempt() -> Completion:
            body = {"model": self._server.model, **fields}
            return completion_in(await self._send("POST", "/chat/completions", body), self._server)

        return await self._retried(attempt)

    async def _retried(self, attempt: Callable[[], Awaitable[Result]]) -> Result:
        failures: list[TransientError] = []
        backoff = tenacity.wait_random_exponential(2 * FIRST_WAIT, LONGEST_WAIT, min=FIRST_WAIT)

        async def in_turn() -> Result:
            try:
                async with self._throttle.place():
                    return await attempt()
            except TransientError as failure:
                failures.append(failure)
                raise

        def is_hopeless(_: tenacity.RetryCallState) -> bool:
            timeouts = sum(isinstance(failure, _TimedOutError) for failure in failures)
            too_many = len(failures) == ATTEMPTS or timeouts == MOST_TIMEOUTS
            return too_many or failures[-1].retry_after > PATIENCE

        retrying = tenacity.AsyncRetrying(
            retry=tenacity.retry_if_exception_type(TransientError),
            wait=lambda state: max(backoff(state), min(failures[-1].retry_after, PATIENCE)),
            stop=is_hopeless,
        )
        try:
            return await retrying(in_turn)
        except tenacity.RetryError:
            last = failures[-1]
        advice = f" It asks for a wait of {last.retry_after:,.0f} s." * (last.retry_after >= 1)
        raise RequestError(
            f"Gave up on {self._server.url} at attempt {len(failures)}, on {last}.{advice}"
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
                        raise RefusedError(f"{server.url} sent over {LARGEST_BODY:,} bytes.", 413)
        except TimeoutError:
            cause = f"a time-out. Allow more than {server.timeout:g} s with --timeout"
            raise _TimedOutError(cause, crowded=True) from None
        except (httpx2.HTTPError, socksio.SOCKSError) as error:
            cause = quoted(error, server) or type(error).__name__
            if self._reached or not isinstance(error, _UNREACHED):
                raise TransientError(f"a broken connection: {cause}") from None
            raise ModelError(
                f"Could not connect to {server.url} ({cause}). "
                "Start the server, or correct its address."
            ) from None
        text = content.decode(errors="replace")
        if not response.is_success:
            raise diagnosis(response.status_code, text, response.headers, server)
        return text


class Throttle:
    """Requests wait here rather than in the server's queue, where their time would run out."""

    def __init__(self, most: int, timeout: float) -> None:
        self._most = self._width = most
        self._prompt = timeout / 4
        """A reply within these seconds shows that the server has time for one more."""
        self._places = asyncio.Semaphore(most)
        self._open = most
        """Places that exist. Those above the width are closed as they come free."""
        self._started = self._ended = 0

    @asynccontextmanager
    async def place(self) -> AsyncIterator[None]:
        await self._places.acquire()
        started, earlier = time.monotonic(), self._ended
        self._started += 1
        try:
            yield
            if time.monotonic() - started < self._prompt:
                self._width = min(self._width + 1, self._most)
        except TransientError as failure:
            if failure.crowded:
                self._width = max(self._width // 2, 1)
            raise
        except ContextFullError as failure:
            if self._started == earlier + 1:  # It had the context to itself.
                raise
            self._most = self._width = max(min(self._width, self._started - earlier) // 2, 1)
            raise TransientError(str(failure)) from None
        finally:
            self._ended += 1
            self._open -= 1
            while self._open < self._width:
                self._open += 1
                self._places.release()


def _client_for(server: Endpoint) -> httpx2.AsyncClient:
    """Neither a redirect, nor a proxy for this machine, may take a question to another host."""
    try:
        return httpx2.AsyncClient(
            headers={"Authorization": f"Bearer {server.key or 'none'}"},
            timeout=httpx2.Timeout(None, connect=CONNECT_SECONDS),
            limits=httpx2.Limits(max_connections=None),
            trust_env=not is_loopback(server.url),
            follow_redirects=False,
        )
    except (ValueError, OSError, httpx2.InvalidURL):  # Its words may quote a proxy's password.
        raise ModelError(
            "Could not use the network's settings. HTTP_PROXY, HTTPS_PROXY and ALL_PROXY must "
            "begin with http://, https:// or socks5://, and SSL_CERT_FILE must name certificates."
        ) from None


class _TimedOutError(TransientError):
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
