"""The routes. Only asking needs the model; the rest carry their run with them, and keep nothing."""

from pathlib import Path
from typing import Annotated, Literal

from fastapi import APIRouter, Body, Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from starlette.concurrency import run_in_threadpool

from fermi_mcts import _practice, _sheet
from fermi_mcts._errors import FermiError, InputError, NoAnswerError
from fermi_mcts._export import render
from fermi_mcts._sheet import Estimate
from fermi_mcts._text import one_line
from fermi_mcts._version import __version__
from fermi_mcts._web import bodies
from fermi_mcts._web.asking import EVENTS, LiveAnswer, inquiry_for, whole_answer
from fermi_mcts._web.desk import BusyError, Desk
from fermi_mcts._web.guard import Guard
from fermi_mcts._web.view import view_of

STATIC = Path(__file__).parent / "static"

Kind = Literal["xlsx", "md", "html", "squiggle", "fermi", "json"]
MEDIA_TYPES: dict[Kind, str] = {
    "xlsx": "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet",
    "md": "text/markdown",
    "html": "text/html",
    "squiggle": "text/plain",
    "fermi": "text/plain",
    "json": "application/json",
}

api = APIRouter(
    prefix="/api",
    responses={
        413: {"model": bodies.Refusal, "description": "The body is too large."},
        422: {"model": bodies.Refusal, "description": "The request is wrong, or has no answer."},
    },
    generate_unique_id_function=lambda route: route.name,
)
page = APIRouter(include_in_schema=False)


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
    desk: Desk = request.app.state.desk
    inquiry = await run_in_threadpool(inquiry_for, desk, asked)
    if EVENTS in request.headers.get("accept", ""):
        return LiveAnswer(desk, inquiry)
    return await whole_answer(desk, inquiry, request)


@api.post("/worksheet")
def worksheet(sheet: bodies.Worksheet) -> Estimate:
    """Evaluate your own formula and figures, with units and a propagated range."""
    return _sheet.worksheet(
        sheet.formula, sheet.values, unit=sheet.unit, question=sheet.question, seed=sheet.seed
    )


@api.post("/edit")
def edit(change: bodies.Edit) -> Estimate:
    """Recompute a run with other figures or another formula."""
    return _sheet.edit(change.run, change.values, formula=change.formula, path=change.path)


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
    content = run.model_dump_json(indent=2) if kind == "json" else render(run, f".{kind}")
    headers = {"Content-Disposition": f'attachment; filename="estimate.{kind}"'}
    return Response(content, media_type=MEDIA_TYPES[kind], headers=headers)


@page.get("/")
async def index() -> Response:
    return FileResponse(STATIC / "index.html")


@page.post("/page/view")
async def view(request: Request) -> Response:
    """Takes a run file's bytes as they were saved. Private to the page, so free to change."""
    content = await request.body()
    return JSONResponse(await run_in_threadpool(lambda: view_of(bodies.read_run(content))))


def create_app(desk: Desk, token: str | None) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(title="fermi-mcts", version=__version__, docs_url=None, redoc_url=None)
    app.state.desk = desk
    app.add_middleware(Guard, token=token)
    app.add_exception_handler(FermiError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    # The guard checks the token. This only declares it in the schema.
    declared = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(api, dependencies=declared)
    app.include_router(page)
    app.mount("/static", StaticFiles(directory=STATIC))
    return app


async def _refuse(_: Request, error: Exception) -> Response:
    match error:
        case BusyError():
            return JSONResponse({"detail": str(error)}, 429, {"Retry-After": "5"})
        case RequestValidationError():
            fault = error.errors()[0]
            place = ".".join(map(str, fault["loc"]))
            cause = fault["msg"].removeprefix("Value error, ")
            return JSONResponse({"detail": one_line(f"{place}: {cause}")}, 422)
        case _:
            status = 422 if isinstance(error, InputError | NoAnswerError) else 503
            return JSONResponse({"detail": one_line(str(error))}, status)
