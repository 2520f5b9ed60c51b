"""The public routes. Only asking needs the model; the rest carry their run, and keep nothing."""

from functools import partial
from typing import Annotated

from fastapi import APIRouter, Body, Request, Response
from starlette.concurrency import run_in_threadpool

from fermi_mcts import _api, _practice
from fermi_mcts._api import Estimate, answer
from fermi_mcts._web import bodies
from fermi_mcts._web.downloads import MEDIA_TYPES, Kind, attachment, rendered
from fermi_mcts._web.jobs import problem_for
from fermi_mcts._web.model_queue import ModelQueue
from fermi_mcts._web.streams import EVENTS, LiveAnswer, whole_answer

api = APIRouter(
    prefix="/api",
    responses={
        413: {"model": bodies.Refusal, "description": "The body is too large."},
        422: {"model": bodies.Refusal, "description": "The request is wrong, or has no answer."},
    },
    generate_unique_id_function=lambda route: route.name,
)


@api.post(
    "/estimate",
    response_model=Estimate,
    responses={
        200: {"content": {EVENTS: {}}},
        429: {"model": bodies.Refusal, "description": "Too many questions are in line."},
        503: {"model": bodies.Refusal, "description": "The model failed."},
    },
)
async def estimate(asked: bodies.Question, request: Request) -> Response:
    """Answer a question. Accept `application/x-ndjson` to watch the search; hang up to cancel."""
    queue: ModelQueue = request.app.state.queue
    work = partial(answer, await run_in_threadpool(problem_for, queue, asked))
    if EVENTS not in request.headers.get("accept", ""):
        return await whole_answer(queue, work, request)
    return LiveAnswer(
        queue,
        work,
        lambda progress: {"best": progress and progress.best and progress.best.model_dump()},
        lambda run: {"run": run.model_dump()},
    )


@api.post("/worksheet")
def worksheet(sheet: bodies.Worksheet) -> Estimate:
    """Evaluate your own formula and figures, with units and a propagated range."""
    return _api.worksheet(
        sheet.formula, sheet.values, unit=sheet.unit, question=sheet.question, seed=sheet.seed
    )


@api.post("/edit")
def edit(change: bodies.Edit) -> Estimate:
    """Recompute a run with other figures or another formula."""
    return _api.edit(change.run, change.values, formula=change.formula, path=change.path)


@api.post("/compare")
def compare(attempt: bodies.Attempt) -> _practice.Feedback:
    """Compare a student's breakdown with a run."""
    return _practice.compare(attempt.run, attempt.formula, attempt.values)


@api.post(
    "/export/{kind}",
    response_class=Response,
    responses={200: {"content": {media: {} for media in MEDIA_TYPES.values()}}},
)
def export(kind: Kind, run: Annotated[bodies.Run, Body()]) -> Response:
    """A run as a file to download."""
    return attachment(rendered(run, kind), kind, run.question)
