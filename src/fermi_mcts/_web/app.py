"""The application: the API, the page, the guard before both, and refusals in one line."""

from pathlib import Path

from fastapi import Depends, FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles

from fermi_mcts._errors import FermiError, InputError, NoAnswerError
from fermi_mcts._text import one_line
from fermi_mcts._version import __version__
from fermi_mcts._web.api import api
from fermi_mcts._web.guard import Guard
from fermi_mcts._web.model_queue import BusyError, ModelQueue
from fermi_mcts._web.page import page

STATIC = Path(__file__).parent / "static"


def create_app(queue: ModelQueue, token: str | None) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(title="fermi-mcts", version=__version__, docs_url=None, redoc_url=None)
    app.state.queue = queue
    app.state.is_shared = token is not None
    app.add_middleware(Guard, token=token)
    app.add_exception_handler(FermiError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    # The guard checks the token. This only declares it in the schema.
    declared = [Depends(HTTPBearer(auto_error=False))] if token else []
    app.include_router(api, dependencies=declared)
    app.include_router(page)
    app.add_route("/", lambda _: FileResponse(STATIC / "index.html"), include_in_schema=False)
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
