"""The public routes, and what a request may hold: never a file, a model or an address.

Only asking needs the model. The rest carry their run or sheet, and keep nothing.
"""

import json
from collections.abc import Mapping
from functools import partial
from typing import Annotated, Literal
from urllib.parse import quote

from fastapi import APIRouter, Body, Request, Response
from pydantic import BaseModel, BeforeValidator, ConfigDict, Field
from starlette.concurrency import run_in_threadpool

from fermi_mcts import _api, _practice
from fermi_mcts._api import Estimate, lookups, parse_run
from fermi_mcts._api.estimates import answer, prepare
from fermi_mcts._api.methods import METHODS, settings_for
from fermi_mcts._api.review import reviewed
from fermi_mcts._errors import FermiError, InputError
from fermi_mcts._export.formats import MEDIA_TYPES, Kind, file_name, rendered
from fermi_mcts._search.problem import Problem
from fermi_mcts._sheet.lines import MAX_QUESTION_LENGTH
from fermi_mcts._web.model_queue import EVENTS, LiveAnswer, ModelQueue, whole_answer

MOST_ITERATIONS = 64
LONGEST_SEARCH = 300.0

FigureText = Annotated[str, Field(max_length=200)] | float
Figures = Annotated[
    dict[Annotated[str, Field(max_length=200)], FigureText],
    Field(max_length=100, description='By name, each a figure or a range: "20 to 60 kg".'),
]
Seed = Annotated[int, Field(ge=0, lt=2**32)]
Effort = Literal["low", "medium", "high"] | None
UnitText = Annotated[str | None, Field(description="The answer's unit, such as km or USD.")]


def read_run(content: bytes) -> Estimate:
    """A run that a client sent, where any damage is the request's fault."""
    try:
        return parse_run(content, "The run")
    except FermiError as error:
        raise InputError(str(error)) from error


Run = Annotated[Estimate, BeforeValidator(lambda fields: read_run(json.dumps(fields).encode()))]


class RequestBody(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class EstimateRequest(RequestBody):
    question: str = Field(max_length=MAX_QUESTION_LENGTH)
    unit: UnitText = None
    given: Figures = {}
    seed: Seed = 0
    effort: Effort = None
    iterations: int | None = Field(default=None, ge=1, le=MOST_ITERATIONS)
    time: float | None = Field(
        default=None,
        gt=0,
        le=LONGEST_SEARCH,
        description="Give the best answer within these seconds.",
    )


class OwnFormula(RequestBody):
    formula: str = Field(description="With each unknown in square brackets.")
    values: Figures = {}


class WorksheetRequest(OwnFormula):
    unit: UnitText = None
    question: str = Field(default="", max_length=MAX_QUESTION_LENGTH)
    seed: Seed = 0


class CompareRequest(OwnFormula):
    run: Run


class EditRequest(RequestBody):
    run: Run
    values: Figures = {}
    formula: str | None = Field(default=None, description="Your own formula.")
    path: int | None = Field(default=None, description="The index of a path whose formula to take.")


class CalcRequest(RequestBody):
    sheet: str = Field(description="The text of a .fermi file.")
    values: Figures = {}
    unit: UnitText = None
    above: FigureText | None = Field(default=None, description="Give the chance of passing this.")
    solve: str | None = Field(default=None, description="The name of an input to solve for.")
    target: FigureText | None = Field(default=None, description="The answer that it is to give.")
    seed: Seed = 0


class ExportRequest(CalcRequest):
    format: Kind


class LookupRequest(RequestBody):
    name: str = Field(max_length=MAX_QUESTION_LENGTH)
    unit: str | None = Field(default=None, description="Only figures that fit this unit.")
    count: int = Field(default=5, ge=1, le=lookups.MOST_FOUND)


class ErrorReply(BaseModel):
    detail: str


def problem_for(
    queue: ModelQueue,
    asked: EstimateRequest,
    files: Mapping[str, object] | None = None,
    earlier: Estimate | None = None,
) -> Problem:
    return prepare(
        asked.question,
        method=queue.method,
        unit=asked.unit,
        seed=asked.seed,
        given=asked.given,
        settings={**settings_of(queue, asked), **(files or {})},
        earlier=earlier,
    )


def settings_of(queue: ModelQueue, asked: EstimateRequest) -> dict[str, object]:
    """The server's settings with the request's few changes. A request can only shorten the time."""
    changes = asked.model_dump(include={"effort", "iterations"}, exclude_none=True)
    if "time" not in METHODS[queue.method].takes:
        return {**queue.settings, **changes}
    allowed = settings_for(queue.method, queue.settings).time or LONGEST_SEARCH
    return {**queue.settings, **changes, "time": min(asked.time or allowed, allowed)}


def attachment(content: bytes, kind: Kind, title: str) -> Response:
    name = file_name(title, kind)
    named = f'filename="{name}"' if name.isascii() else f"filename*=UTF-8''{quote(name)}"
    headers = {"Content-Disposition": f"attachment; {named}"}
    return Response(content, media_type=MEDIA_TYPES[kind], headers=headers)


api = APIRouter(
    prefix="/api",
    responses={
        413: {"model": ErrorReply, "description": "The body is too large."},
        422: {"model": ErrorReply, "description": "The request is wrong, or has no answer."},
    },
    generate_unique_id_function=lambda route: route.name,
)


@api.post(
    "/estimate",
    response_model=Estimate,
    responses={
        200: {"content": {EVENTS: {}}},
        429: {"model": ErrorReply, "description": "Too many questions are in line."},
        503: {"model": ErrorReply, "description": "The model failed."},
    },
)
async def estimate(asked: EstimateRequest, request: Request) -> Response:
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
def worksheet(sheet: WorksheetRequest) -> Estimate:
    """Evaluate your own formula and figures, with units and a propagated range."""
    return _api.worksheet(
        sheet.formula, sheet.values, unit=sheet.unit, question=sheet.question, seed=sheet.seed
    )


@api.post("/calc")
def calc(asked: CalcRequest, request: Request) -> Estimate:
    """Compute a sheet. Its warnings begin with any input that is far from a known figure."""
    queue: ModelQueue = request.app.state.queue
    return reviewed(settings=queue.settings, **asked.model_dump(exclude={"format"}))


@api.post("/lookup")
def lookup(asked: LookupRequest) -> list[lookups.Fact]:
    """The known figures nearest to a name, with their sources."""
    return lookups.lookup(**asked.model_dump())


@api.post("/edit")
def edit(change: EditRequest) -> Estimate:
    """Recompute a run with other figures or another formula."""
    return _api.edit(change.run, change.values, formula=change.formula, path=change.path)


@api.post("/compare")
def compare(attempt: CompareRequest) -> _practice.Feedback:
    """Compare a student's breakdown with a run."""
    return _practice.compare(attempt.run, attempt.formula, attempt.values)


_download = partial(
    api.post,
    response_class=Response,
    responses={200: {"content": {media: {} for media in MEDIA_TYPES.values()}}},
)


@_download("/export")
def export_sheet(asked: ExportRequest, request: Request) -> Response:
    """A sheet, computed as by `/api/calc`, as a file to download."""
    return export(asked.format, calc(asked, request))


@_download("/export/{kind}")
def export(kind: Kind, run: Annotated[Run, Body()]) -> Response:
    """A run as a file to download."""
    return attachment(rendered(run, kind), kind, run.question)
