"""Following a piece of work through the queue, for as long as its client stays."""

import asyncio
import json
from collections.abc import AsyncIterator, Callable

from fastapi import Request, Response
from starlette.concurrency import run_in_threadpool
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from fermi_mcts._api import Estimate, Progress
from fermi_mcts._errors import FermiError
from fermi_mcts._text import so_many
from fermi_mcts._web.model_queue import ModelQueue, Ticket, Work

EVENTS = "application/x-ndjson"
GLANCE = 0.05
"""Seconds between looks at the search, and at whether its client is still there."""

Fields = dict[str, object]


async def whole_answer(queue: ModelQueue, work: Work, request: Request) -> Response:
    ticket = queue.join(work)
    try:
        while not ticket.outcome.done():
            if await request.is_disconnected():
                return Response(status_code=204)
            await asyncio.sleep(GLANCE)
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
                await asyncio.sleep(GLANCE)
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
