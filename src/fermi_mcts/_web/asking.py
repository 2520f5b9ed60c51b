"""Following a question through the desk, for as long as its client stays."""

import asyncio
import json
from collections.abc import AsyncIterator

from fastapi import Request, Response
from starlette.responses import StreamingResponse
from starlette.types import Receive, Scope, Send

from fermi_mcts._errors import FermiError
from fermi_mcts._methods import Inquiry, Progress, prepare, settings_for
from fermi_mcts._web.bodies import LONGEST_SEARCH, Question
from fermi_mcts._web.desk import Desk, Ticket

EVENTS = "application/x-ndjson"
GLANCE = 0.05
"""Seconds between looks at the search, and at whether its client is still there."""


def inquiry_for(desk: Desk, asked: Question) -> Inquiry:
    """The server's settings with the request's few changes. A request can only shorten the time."""
    changes = asked.model_dump(include={"effort", "iterations"}, exclude_none=True)
    allowed = settings_for(desk.method, desk.settings).time or LONGEST_SEARCH
    time = min(asked.time or allowed, allowed)
    return prepare(
        asked.question,
        method=desk.method,
        unit=asked.unit,
        seed=asked.seed,
        given=asked.given,
        settings={**desk.settings, **changes, "time": time},
    )


async def whole_answer(desk: Desk, inquiry: Inquiry, request: Request) -> Response:
    ticket = desk.join(inquiry)
    try:
        while not ticket.outcome.done():
            if await request.is_disconnected():
                return Response(status_code=204)
            await asyncio.sleep(GLANCE)
        return Response(ticket.outcome.result().model_dump_json(), media_type="application/json")
    finally:
        desk.leave(ticket)


class LiveAnswer(StreamingResponse):
    """A line of JSON whenever there is news, and then the answer."""

    def __init__(self, desk: Desk, inquiry: Inquiry) -> None:
        self._desk = desk
        self._ticket = desk.join(inquiry)
        super().__init__(_events(desk, self._ticket), media_type=EVENTS)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        try:
            await super().__call__(scope, receive, send)  # It returns when the client leaves.
        finally:
            self._desk.leave(self._ticket)


async def _events(desk: Desk, ticket: Ticket) -> AsyncIterator[str]:
    told = None
    while not ticket.outcome.done():
        ahead, progress = news = desk.ahead_of(ticket), ticket.progress
        if news != told:
            told = news
            yield _event(
                "progress",
                status=_status(ahead, progress),
                ahead=ahead,
                best=progress.best.model_dump() if progress and progress.best else None,
            )
        await asyncio.sleep(GLANCE)
    try:
        yield _event("answer", run=ticket.outcome.result().model_dump())
    except FermiError as error:
        yield _event("error", detail=str(error))


def _status(ahead: int, progress: Progress | None) -> str:
    if progress is None:
        return f"Waiting for the model: {ahead} ahead of you" if ahead else "Starting"
    paths = f", paths finished: {len(progress.best.paths)}" if progress.best else ""
    return f"Searching: {progress.usage.tokens:,} tokens{paths}"


def _event(name: str, **fields: object) -> str:
    return json.dumps({"event": name, **fields}) + "\n"
