"""A provider's API, called directly. A seat here has no tools."""

import asyncio
from collections.abc import Mapping
from contextlib import aclosing, suppress
from importlib.util import find_spec
from typing import TYPE_CHECKING

from meeting_plugins import how_to_install
from meeting_seats.runtimes.api.dialects import DIALECTS, Request
from meeting_seats.runtimes.api.endpoints import Endpoint, Unusable, Variables, resolve
from meeting_seats.runtimes.background import in_background
from meeting_seats.runtimes.history import Transcript
from meeting_types import Config, Desk, Failure, Probe, Prompt, Reply, RuntimeFacts, Seat
from meeting_types.phrase import Phrase

if TYPE_CHECKING:
    from meeting_seats.runtimes.api.client import Client

_LIBRARY = "httpx2"


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    try:
        endpoint = resolve(seat.model, environment)
    except Unusable as gap:
        return Probe(problem=gap.args[0], fix=gap.args[1])
    if not find_spec(_LIBRARY):
        return Probe(
            problem=Phrase("the {} package is not installed", _LIBRARY), fix=FACTS.install, billing=endpoint.billing
        )
    return Probe(model=endpoint.name, billing=endpoint.billing, window=endpoint.provider.window)


def _load_client() -> type["Client"]:
    from meeting_seats.runtimes.api.client import Client

    return Client


#: By event loop, server and key: the client, and the seats that use it.
_clients: dict[tuple[object, ...], tuple[asyncio.Future["Client"], set["Api"]]] = {}


class Api:
    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._transcript = Transcript(desk)
        self._endpoint: Endpoint | Unusable
        try:
            self._endpoint = resolve(desk.seat.model, desk.environment)
        except Unusable as gap:
            self._endpoint, self.command = gap, f"api:{desk.seat.model}"
        else:
            path = DIALECTS[self._endpoint.provider.api].path
            self.command = f"POST {self._endpoint.url.rstrip('/')}{path} model={self._endpoint.model}"

    @property
    def session(self) -> str | None:
        return self._transcript.session

    async def start(self) -> None:
        if isinstance(self._endpoint, Endpoint):
            self._client(self._endpoint)

    async def ask(self, prompt: Prompt) -> Reply:
        endpoint = self._endpoint
        if isinstance(endpoint, Unusable):
            raise Failure("auth", "; ".join(endpoint.args))
        self._transcript.admit(prompt)
        try:
            client = await asyncio.shield(self._client(endpoint))
        except ImportError as error:
            raise Failure("missing", f"{error}; {FACTS.install}") from None
        except ValueError as error:
            raise Failure(
                "rejected", Phrase("{}. Write a proxy as http://HOST:PORT or socks5://HOST:PORT.", error)
            ) from None
        dialect = DIALECTS[endpoint.provider.api]
        messages = [*self._transcript.messages(), {"role": "user", "content": prompt.text}]
        request = Request(self._desk.system, messages, self._transcript.shared, self._desk.seat.thinking)
        body = {"model": endpoint.model, "stream": True} | dialect.body(endpoint, request)
        async with aclosing(client.stream(body)) as events:
            reply = await dialect.read(events, endpoint.name, prompt.on_text or (lambda piece: None))
        self._transcript.record(prompt, reply)
        return reply

    async def close(self) -> None:
        for key, (client, seats) in list(_clients.items()):
            seats.discard(self)
            if not seats and key in _clients:
                del _clients[key]
                with suppress(ImportError, ValueError):
                    await (await client).close()

    def _client(self, endpoint: Endpoint) -> asyncio.Future["Client"]:
        key = (asyncio.get_running_loop(), endpoint.provider.api, endpoint.url, endpoint.key)
        if key not in _clients:
            made = in_background(lambda: _load_client()(endpoint, self._desk.environment))
            _clients[key] = (asyncio.wrap_future(made), set())
        _clients[key][1].add(self)
        return _clients[key][0]


def _credentials(desk: Desk) -> dict[str, str]:
    with suppress(Unusable):
        return {"key": resolve(desk.seat.model, desk.environment).key}
    return {}


connect = Api
FACTS = RuntimeFacts(
    shares_prefix=True,
    install=how_to_install("api"),
    packages=(_LIBRARY,),
    reports_cost=False,
    credentials=_credentials,
    preload=lambda model, environment: _load_client(),
    preferred=lambda environment: any(map(Variables(environment).get, ("LLM_PROVIDER", "LLM_MODEL"))),
)
