"""Who may talk to the server, and how much they may send."""

import ipaddress
import re
import secrets

from starlette.datastructures import Headers, MutableHeaders
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from fermi_mcts._errors import InputError

LARGEST_BODY = 2_000_000
LARGEST_UPLOAD = 20_000_000
LARGE_ROUTES = ("/page/files/add", "/page/estimates/save")
SHORTEST_TOKEN = 16

SAFETY_HEADERS = {
    "Content-Security-Policy": (
        "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; "
        "connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
    ),
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "no-cache",
}

_NEEDS_KEY = "This page needs its key. Open the whole address that `fermi serve` printed."
_NEEDS_TOKEN = (
    "This server needs its token: add #token=TOKEN to the page's address, "
    "or send Authorization: Bearer TOKEN."
)


def is_loopback(host: str) -> bool:
    """Whether a host is this machine, by spelling alone: a name's owner decides its address."""
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


def check_exposure(host: str, token: str | None) -> None:
    if token is None and not is_loopback(host):
        raise InputError(
            f"Other machines could reach {host!r}, so it needs a token: set FERMI_TOKEN or --token."
        )
    if token is not None and not re.fullmatch(rf"[\w.~+/=-]{{{SHORTEST_TOKEN},}}", token, re.ASCII):
        raise InputError(
            f"The token needs {SHORTEST_TOKEN} or more letters, digits or signs from -._~+/=."
        )


class Guard:
    """Refuses a request before any route sees it, and adds the safety headers to each reply.

    A token guards all work. Without one, the key guards all but `/api`, which keeps nothing,
    and that too where it would answer from the user's files.
    """

    def __init__(self, app: ASGIApp, token: str | None, key: str, has_files: bool) -> None:
        self.app = app
        self.has_files = has_files
        self.token = token
        self.key = key

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_safely(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(SAFETY_HEADERS)
            await send(message)

        request = Request(scope, receive)
        try:
            self._check_site(request.headers)
            self._check_secret(request)
            unread = [{"type": "http.request", "body": await _bounded_body(request)}]
        except HTTPException as refusal:
            reply = JSONResponse({"detail": refusal.detail}, refusal.status_code, refusal.headers)
            return await reply(scope, receive, send_safely)
        except ClientDisconnect:
            return None

        async def replay() -> Message:
            return unread.pop() if unread else await receive()

        return await self.app(scope, replay, send_safely)

    def _check_site(self, headers: Headers) -> None:
        host = headers.get("host", "")
        # A site can point its own name at 127.0.0.1. It cannot know a token.
        if self.token is None and not is_loopback(re.sub(r":\d+$", "", host).strip("[]")):
            raise HTTPException(403, "Without a token, the Host must be localhost or loopback.")
        if headers.get("origin") not in (None, f"http://{host}", f"https://{host}"):
            raise HTTPException(403, "Requests from other sites are refused.")

    def _check_secret(self, request: Request) -> None:
        # All work is a POST. What can be fetched is the same for everyone, and holds no data.
        is_open = not (self.token or self.has_files) and request.scope["path"].startswith("/api/")
        if is_open or request.method in ("GET", "HEAD"):
            return
        offered = request.headers.get("authorization", "")
        if not secrets.compare_digest(
            offered.encode(), f"Bearer {self.token or self.key}".encode()
        ):
            cause = _NEEDS_TOKEN if self.token else _NEEDS_KEY
            raise HTTPException(401, cause, {"WWW-Authenticate": "Bearer"})


async def _bounded_body(request: Request) -> bytes:
    limit = LARGEST_UPLOAD if request.scope["path"] in LARGE_ROUTES else LARGEST_BODY
    too_large = HTTPException(413, f"The request is over the limit of {limit:,} bytes.")
    if int(request.headers.get("content-length", 0)) > limit:
        raise too_large
    body = bytearray()
    async for chunk in request.stream():
        body += chunk
        if len(body) > limit:
            raise too_large
    return bytes(body)
