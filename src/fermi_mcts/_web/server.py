"""The server: the API, the page and the guard before both, listening on a port."""

import asyncio
import ipaddress
import logging
import socket
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import uvicorn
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
from fermi_mcts._web.store import page_key, write_private

STATIC = Path(__file__).parent / "static"


def create_app(queue: ModelQueue, token: str | None, key: str) -> FastAPI:
    # FastAPI's own documentation pages would load their scripts from another site.
    app = FastAPI(title="fermi-mcts", version=__version__, docs_url=None, redoc_url=None)
    app.state.queue = queue
    app.state.is_shared = token is not None
    has_files = any(queue.settings.get(name) for name in ("docs", "index"))
    app.add_middleware(Guard, token=token, key=key, has_files=has_files)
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


GRACE = 10
"""Seconds that open requests get to finish, once the server is told to stop."""


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        raise FermiError(f"Could not listen on {host} port {port}: {error.strerror}.") from error
    # Asyncio does this only for sockets of its own making. Without it, a reply can wait 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def page_address(listener: socket.socket) -> str:
    host, port = listener.getsockname()[:2]
    if ipaddress.ip_address(host).is_unspecified:
        host = "localhost"
    return f"http://[{host}]:{port}/" if ":" in host else f"http://{host}:{port}/"


def open_in_browser(address: str) -> None:
    """Open the page through a private file, as other accounts can read a command line."""
    path = write_private("open.html", f'<meta http-equiv="refresh" content="0; url={address}">')
    threading.Thread(target=webbrowser.open, args=[path.absolute().as_uri()], daemon=True).start()


def _is_worth_logging(record: logging.LogRecord) -> bool:
    """False for the traceback of a request that was cancelled as the server stopped."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class WebServer(uvicorn.Server):
    def __init__(self, queue: ModelQueue, token: str | None = None) -> None:
        self.key = "" if token else page_key()
        app = create_app(queue, token, self.key)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=GRACE
        )
        super().__init__(config)
        logging.getLogger("uvicorn.error").addFilter(_is_worth_logging)
        self._queue = queue

    def serve_until_stopped(self, listener: socket.socket) -> None:
        with suppress(KeyboardInterrupt):
            self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open requests, so the searches behind them must end first.
        self._queue.close()
        await super().shutdown(sockets)
