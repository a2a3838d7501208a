"""Posting to a model server and reading its server-sent events, with the HTTP library of the providers' own SDKs."""

import json
import ssl
from collections.abc import AsyncGenerator, Mapping
from contextlib import suppress
from email.utils import parsedate_to_datetime
from time import time
from urllib.parse import urlsplit

import httpx2
import msgspec

from meeting_seats.runtimes.api.dialects import DIALECTS, Json
from meeting_seats.runtimes.api.endpoints import Endpoint, is_loopback
from meeting_seats.runtimes.errors import classify
from meeting_types import VERSION, Failure
from meeting_types.phrase import Phrase

_HEADERS = {"accept": "application/json", "content-type": "application/json", "user-agent": f"agents-meeting/{VERSION}"}


class Client:
    """Shared by the seats that use one server and key on one event loop. The engine owns retries and timeouts."""

    def __init__(self, endpoint: Endpoint, environment: Mapping[str, str]) -> None:
        dialect = DIALECTS[endpoint.provider.api]
        self._path = dialect.path
        # Some local servers want a key, though any will do.
        headers = httpx2.Headers(_HEADERS | dialect.headers(endpoint.key or "none", environment))
        lines = environment.get(f"{endpoint.provider.api.upper()}_CUSTOM_HEADERS", "").split("\n")
        headers.update(
            {name.strip(): value.strip() for name, colon, value in (x.partition(":") for x in lines) if colon}
        )
        # A local model's prompts must not leave the machine through a proxy.
        local = is_loopback(urlsplit(endpoint.url).hostname or "")
        self._http = httpx2.AsyncClient(
            base_url=endpoint.url,
            headers=headers,
            timeout=httpx2.Timeout(None, connect=20),
            limits=httpx2.Limits(max_connections=None, max_keepalive_connections=100),
            follow_redirects=True,
            trust_env=not local,
            verify=(endpoint.url.lower().startswith("https") and ssl.create_default_context()) if local else True,
        )

    async def stream(self, body: Json) -> AsyncGenerator[Json, None]:
        written = done = False
        try:
            async with self._http.stream("POST", self._path, content=msgspec.json.encode(body)) as response:
                if not response.is_success:
                    said = f"Error {response.status_code}: {_as_text(await response.aread())}"
                    raise classify(said, response.status_code, retry_after=_retry_after(response.headers))
                response.headers["content-type"] = "text/event-stream"  # Some gateways label a stream otherwise.
                # Read to the end, so that the connection can serve again.
                async for sent in httpx2.EventSource(response, max_event_size=None):
                    done = done or sent.data.startswith("[DONE]")
                    event = None if done or not sent.data else json.loads(sent.data)
                    if sent.event == "error" or (isinstance(event, dict) and event.get("error")):
                        raise _in_the_stream(event)
                    if isinstance(event, dict):
                        written = written or bool(event.get("choices") or event.get("delta"))
                        yield event
        except Failure as failure:
            failure.paid |= written
            raise
        except (httpx2.HTTPError, OSError, ValueError) as error:
            if not done:
                raise Failure(
                    "network", Phrase("Connection error. {}: {}", type(error).__name__, error), paid=written
                ) from None

    async def close(self) -> None:
        await self._http.aclose()


def _as_text(body: bytes) -> str:
    """JSON is written afresh, since a server may escape the Chinese that tells one error from another."""
    with suppress(ValueError):
        return json.dumps(json.loads(body), ensure_ascii=False, separators=(",", ":"))
    return body.decode(errors="replace")


def _in_the_stream(event: object) -> Failure:
    error = event.get("error", event) if isinstance(event, dict) else event
    # OpenRouter and llama.cpp give the status in the body.
    code = error.get("code") if isinstance(error, dict) else None
    said = json.dumps(error, ensure_ascii=False, separators=(",", ":"))
    return classify(f"Error in the stream: {said}", code if code in range(400, 600) else None)


def _retry_after(headers: Mapping[str, str]) -> float | None:
    """The header holds seconds or a date."""
    stated = headers.get("retry-after", "")
    if stated.replace(".", "", 1).isdecimal():
        return float(stated)
    with suppress(ValueError):
        return max(0.0, parsedate_to_datetime(stated).timestamp() - time())
    return None
