"""One model, one question at a time, and each one's progress while its client stays."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable, Mapping
from concurrent.futures import Future, ThreadPoolExecutor
from dataclasses import dataclass, field

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from fermi_mcts._api import Estimate
from fermi_mcts._api.estimates import Progress
from fermi_mcts._api.methods import DEFAULT_METHOD
from fermi_mcts._errors import FermiError
from fermi_mcts._models import Model
from fermi_mcts._search.problem import Halted
from fermi_mcts._text import so_many

LONGEST_QUEUE = 8
"""Questions in the queue, counting the one that is being answered."""

Work = Callable[[Model, Callable[[Progress], None]], Estimate]
"""What is done with the model, given a way to report progress."""


class BusyError(FermiError):
    """The queue is full."""


@dataclass(eq=False)
class Ticket:
    """One question's place. The worker writes `progress`, and the event loop all the rest."""

    outcome: Future[Estimate] = field(init=False)
    progress: Progress | None = None
    halt: str | None = None
    """Why the search must end at its next batch."""

    def report(self, progress: Progress) -> None:
        if self.halt:
            raise Halted(self.halt)
        self.progress = progress


class ModelQueue:
    """Its methods belong to the event loop. Only the search itself runs on the worker's thread."""

    def __init__(
        self,
        model: Model,
        method: str = DEFAULT_METHOD,
        settings: Mapping[str, object] | None = None,
    ) -> None:
        self.model = model
        self.method = method
        self.settings = settings or {}
        self._tickets: list[Ticket] = []
        self._worker = ThreadPoolExecutor(max_workers=1, thread_name_prefix="search")

    def join(self, work: Work) -> Ticket:
        """Take a place, which the caller must `leave`."""
        if len(self._tickets) >= LONGEST_QUEUE:
            raise BusyError(f"{LONGEST_QUEUE} questions are already in line. Try again shortly.")
        ticket = Ticket()
        self._tickets.append(ticket)
        ticket.outcome = self._worker.submit(work, self.model, ticket.report)
        return ticket

    def ahead_of(self, ticket: Ticket) -> int:
        return self._tickets.index(ticket)

    def leave(self, ticket: Ticket) -> None:
        """Give up the place, and free the model if it is still at work on this question."""
        ticket.halt = "its client had left"
        ticket.outcome.cancel()
        self._tickets.remove(ticket)

    def close(self) -> None:
        """End every search with what it has."""
        for ticket in self._tickets:
            ticket.halt = "the server was stopped"


EVENTS = "application/x-ndjson"
POLL_SECONDS = 0.05
"""Seconds between looks at the search, and at whether its client is still there."""

Fields = dict[str, object]


async def whole_answer(queue: ModelQueue, work: Work, request: Request) -> Response:
    ticket = queue.join(work)
    try:
        while not ticket.outcome.done():
            if await request.is_disconnected():
                return Response(status_code=204)
            await asyncio.sleep(POLL_SECONDS)
        return Response(ticket.outcome.result().model_dump_json(), media_type="application/json")
    finally:
        queue.leave(ticket)


class LiveAnswer(StreamingResponse):
    """A line of JSON whenever there is news, and then the answer."""

    def __init__(
        self,
        queue: ModelQueue,
        work: Work,
        so_far: Callable[[Progress | None], Fields],
        finished: Callable[[Estimate], Fields],
    ) -> None:
        self._queue, self._so_far, self._finished = queue, so_far, finished
        self._ticket = queue.join(work)
        super().__init__(self._events(self._ticket), media_type=EVENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)  # It returns when the client leaves.
        finally:
            self._queue.leave(self._ticket)

    async def _events(self, ticket: Ticket) -> AsyncIterator[str]:
        told = None
        try:
            while not ticket.outcome.done():
                ahead, progress = news = self._queue.ahead_of(ticket), ticket.progress
                if news != told:
                    told = news
                    fields = await run_in_threadpool(self._so_far, progress)
                    yield _event("progress", status=_status(ahead, progress), ahead=ahead, **fields)
                await asyncio.sleep(POLL_SECONDS)
            fields = await run_in_threadpool(self._finished, ticket.outcome.result())
            yield _event("answer", **fields)
        except FermiError as error:
            yield _event("error", detail=str(error))


def _status(ahead: int, progress: Progress | None) -> str:
    if progress is None:
        return f"Waiting for the model: {ahead} ahead of you" if ahead else "Starting"
    if progress.best is None:
        return "Looking for a way to work it out"
    tried = len(progress.best.paths)
    return f"Checking it other ways: {so_many(tried, 'attempt')} so far"


def _event(name: str, **fields: object) -> str:
    return json.dumps({"event": name, **fields}) + "\n"
