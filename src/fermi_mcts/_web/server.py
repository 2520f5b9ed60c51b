"""Listening on a port, and stopping cleanly."""

import asyncio
import ipaddress
import logging
import socket
from contextlib import suppress

import uvicorn

from fermi_mcts._errors import FermiError
from fermi_mcts._web.app import create_app
from fermi_mcts._web.model_queue import ModelQueue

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


def _is_news(record: logging.LogRecord) -> bool:
    """A request that is cancelled, past the grace or by a second Ctrl-C, needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))


class Server(uvicorn.Server):
    def __init__(self, queue: ModelQueue, token: str | None = None) -> None:
        app = create_app(queue, token)
        config = uvicorn.Config(
            app, log_level="warning", lifespan="off", ws="none", timeout_graceful_shutdown=GRACE
        )
        super().__init__(config)
        logging.getLogger("uvicorn.error").addFilter(_is_news)
        self._queue = queue

    def serve_until_stopped(self, listener: socket.socket) -> None:
        with suppress(KeyboardInterrupt):
            self.run([listener])

    async def shutdown(self, sockets: list[socket.socket] | None = None) -> None:
        # Uvicorn waits for open requests, so the searches behind them must end first.
        self._queue.close()
        await super().shutdown(sockets)
