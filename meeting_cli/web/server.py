"""The server behind the page: on loopback only, and only for whoever has its address.

The token is the first step of every path, so a page's relative links carry it and no page holds it. A cookie would
also be sent to every other port of this machine.
"""

import math
import re
import secrets
import socket
import threading
import time
from collections.abc import AsyncIterator
from pathlib import Path
from urllib.parse import quote

import msgspec
import uvicorn
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import Headers
from starlette.requests import Request
from starlette.responses import HTMLResponse, PlainTextResponse, RedirectResponse, Response, StreamingResponse
from starlette.routing import Mount, Route
from starlette.types import Receive, Scope, Send

from meeting_api import Discussion, EngineError, UserError
from meeting_api.live_pages import PAGE_POLICY, cited_lines, list_page, live_page, refusal, unreadable_page
from meeting_cli.web.actions import VERBS, Action, awaited_prompt
from meeting_cli.web.updates import PIECE, discussion_updates, list_updates
from meeting_text.languages import languages
from meeting_types.phrase import Phrase

# Any port, so that the page works through `ssh -L`.
_LOOPBACK = re.compile(r"(127\.0\.0\.1|localhost)(:\d+)?")
_HEADERS = [
    ("content-security-policy", f"{PAGE_POLICY}; frame-ancestors 'none'"),
    ("referrer-policy", "same-origin"),
    ("x-content-type-options", "nosniff"),
    ("cache-control", "no-store"),
]
_REFUSED = (UserError, EngineError, OSError, msgspec.MsgspecError)
_LAST_WORD_SECONDS = 0.5


class Query(msgspec.Struct, frozen=True):
    shown: int = 0
    message: str = ""
    number: int = 0
    seat: str = ""


class Server:
    """Serves the discussions in a folder. The port is taken at once, and requests are answered after `start`."""

    def __init__(self, folder: Path, port: int) -> None:
        try:
            self._socket = socket.create_server(("127.0.0.1", port))
        except OSError:
            raise UserError(
                Phrase("Port {} is in use or not allowed. Name another --port, or leave it out.", port)
            ) from None
        self._folder, self._token, self._closes_at = folder, secrets.token_hex(16), math.inf
        self._tickets: dict[str, str] = {}
        routes = [
            Route("/", self._list),
            Route("/events", self._list_events),
            Route("/{name}/", self._page),
            Route("/{name}/events", self._events),
            Route("/{name}/lines", self._lines),
            Route("/{name}/inbox", self._inbox),
            Route("/{name}/{verb}", self._act, methods=["POST"]),
        ]
        refusals = dict.fromkeys(_REFUSED, lambda request, error: PlainTextResponse(str(error), 400))
        self._app = Starlette(routes=[Mount(f"/{self._token}", routes=routes)], exception_handlers=refusals)
        config = uvicorn.Config(
            self._guard,
            interface="asgi3",
            lifespan="off",
            ws="none",
            proxy_headers=False,
            log_level="error",
            headers=_HEADERS,
            timeout_graceful_shutdown=5,
        )
        self._uvicorn = uvicorn.Server(config)
        self._thread = threading.Thread(target=self._uvicorn.run, args=([self._socket],), daemon=True)

    def start(self, name: str | None = None) -> str:
        """Serve in the background. Returns the address of the discussion in the folder `name`, or of the list."""
        address = f"http://127.0.0.1:{self._socket.getsockname()[1]}/{self._token}/"
        self._thread.start()
        return f"{address}{quote(name)}/" if name else address

    def ticket_for(self, address: str) -> str:
        """An address that leads to this one, once. A browser's command line is open to every user of the machine."""
        self._tickets[ticket := secrets.token_hex(16)] = address
        return f"{address.partition(self._token)[0]}{ticket}"

    def wait(self) -> None:
        self._thread.join()

    def close(self) -> None:
        """Open pages get a moment to hear how the discussion ended."""
        self._closes_at = time.monotonic() + _LAST_WORD_SECONDS
        self._uvicorn.should_exit = True
        self.wait()

    def _serving(self) -> bool:
        return time.monotonic() < self._closes_at

    async def _guard(self, scope: Scope, receive: Receive, send: Send) -> None:
        headers = Headers(scope=scope)
        host, token = headers.get("host", ""), scope["path"].removeprefix("/").partition("/")[0]
        is_local = _LOOPBACK.fullmatch(host) and headers.get("origin") in (None, f"http://{host}")
        allowed = is_local and secrets.compare_digest(token.encode(), self._token.encode())
        forbidden = PlainTextResponse("Open the whole address that `meeting web` printed, on the same machine.\n", 403)
        if is_local and (address := self._tickets.pop(token, None)):
            return await RedirectResponse(address)(scope, receive, send)
        return await (self._app if allowed else forbidden)(scope, receive, send)

    def _list(self, request: Request) -> Response:
        return HTMLResponse(list_page(self._folder, _browser_language(request)))

    def _list_events(self, request: Request) -> Response:
        return _stream(list_updates(self._folder, _browser_language(request), self._serving))

    def _page(self, request: Request) -> Response:
        discussion = self._named(request)
        try:
            return HTMLResponse(live_page(discussion, PIECE))
        except _REFUSED as error:
            return HTMLResponse(unreadable_page(discussion, error, _browser_language(request)), 400)

    def _events(self, request: Request) -> Response:
        return _stream(discussion_updates(self._discussion(request), max(_query(request).shown, 0), self._serving))

    def _lines(self, request: Request) -> Response:
        query = _query(request)
        return HTMLResponse(cited_lines(self._discussion(request), query.message, query.number))

    def _inbox(self, request: Request) -> Response:
        return PlainTextResponse(awaited_prompt(self._discussion(request), _query(request).seat))

    async def _act(self, request: Request) -> Response:
        discussion, action = self._discussion(request), msgspec.json.decode(await request.body(), type=Action)
        if (verb := VERBS.get(request.path_params["verb"])) is None:
            return Response(status_code=404)
        try:
            await run_in_threadpool(verb, discussion, action)
        except _REFUSED as error:
            return PlainTextResponse(await run_in_threadpool(refusal, discussion, error), 400)
        return Response(status_code=204)

    def _discussion(self, request: Request) -> Discussion:
        if not (found := self._named(request)).directory.exists():
            raise found.directory.missing()
        return found

    def _named(self, request: Request) -> Discussion:
        name = request.path_params["name"]
        if name in (".", "..") or "\0" in name:
            raise UserError(Phrase("There is no discussion '{}' in this folder.", name))
        return Discussion(self._folder / name)


def _query(request: Request) -> Query:
    return msgspec.convert(dict(request.query_params), Query, strict=False)


def _browser_language(request: Request) -> str:
    return next((lang for lang in languages() if request.headers.get("accept-language", "").startswith(lang)), "en")


def _stream(updates: AsyncIterator[bytes]) -> Response:
    return StreamingResponse(updates, media_type="text/event-stream")
