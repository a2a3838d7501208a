"""The request bodies and streamed events of Chat Completions and of Anthropic Messages."""

import re
from collections.abc import AsyncIterable, Awaitable, Callable, Mapping
from hashlib import sha256
from typing import Any, NamedTuple

from meeting_seats.runtimes.api.endpoints import Endpoint
from meeting_seats.runtimes.known_errors import ENDINGS
from meeting_seats.runtimes.prices import CacheWritingUsage, anthropic_usage
from meeting_types import Failure, Reply, Usage
from meeting_types.phrase import Phrase

Json = dict[str, Any]

_ANTHROPIC_MAX_TOKENS = 32_000
_THINKING_BUDGETS = {"minimal": 1024, "low": 2048, "medium": 8192}
# Models up to 4.5 take a budget of thinking tokens, and later ones an effort.
_TAKES_BUDGET = re.compile(r"claude-3|claude-[a-z]+-4(-[015])?(-\d{8})?$")
# Earlier models cache any prefix by themselves, and refuse a mark.
_TAKES_BREAKPOINTS = re.compile(r"gpt-(5\.([6-9]|\d\d)|[6-9])")
_CACHE = {"cache_control": {"type": "ephemeral"}}


class Request(NamedTuple):
    """`shared` is how many characters at the start of the first message all seats have."""

    system: str
    messages: list[dict[str, str]]
    shared: int
    thinking: str | None

    def marked(self, mark: Json) -> list[Json]:
        """The messages, with this mark where the shared start ends. A cache can be read only up to a mark."""
        first, *rest = self.messages
        start, own = first["content"][: self.shared], first["content"][self.shared :]
        if not (start.strip() and own.strip()):
            return [first, *rest]
        return [first | {"content": [{"type": "text", "text": start} | mark, {"type": "text", "text": own}]}, *rest]


class Dialect(NamedTuple):
    path: str
    headers: Callable[[str, Mapping[str, str]], dict[str, str]]
    body: Callable[[Endpoint, Request], Json]
    read: Callable[[AsyncIterable[Json], str, Callable[[str], None]], Awaitable[Reply]]


def _chat_headers(key: str, environment: Mapping[str, str]) -> dict[str, str]:
    optional = {"openai-organization": "OPENAI_ORG_ID", "openai-project": "OPENAI_PROJECT_ID"}
    named = {header: value for header, name in optional.items() if (value := environment.get(name))}
    return {"authorization": f"Bearer {key}"} | named


def _chat_body(endpoint: Endpoint, request: Request) -> Json:
    system, thinking = {"role": "system", "content": request.system}, request.thinking
    turns: list[Json] = [system, *request.messages]
    is_openai = "//api.openai.com" in endpoint.url or endpoint.name.startswith("azure/")
    body: Json = {"messages": turns}
    if endpoint.name.startswith("openrouter/anthropic/"):
        turns[1:] = request.marked(_CACHE)
        for end in (0, -1):
            content = turns[end]["content"]
            *parts, last = [{"type": "text", "text": content}] if isinstance(content, str) else content
            turns[end] = turns[end] | {"content": [*parts, last | _CACHE]}
    elif is_openai and request.shared and _TAKES_BREAKPOINTS.match(endpoint.model):
        turns[1:] = request.marked({"prompt_cache_breakpoint": {"mode": "explicit"}})
        # Requests with one key are sent to the machines that hold its cache.
        start = request.system + request.messages[0]["content"][: request.shared]
        body["prompt_cache_key"] = sha256(start.encode()).hexdigest()[:32]
    if endpoint.provider.stream_options:
        body["stream_options"] = {"include_usage": True}
    if thinking:
        body["reasoning_effort"] = "none" if thinking == "off" else thinking
    if limit := endpoint.provider.max_tokens:
        # OpenAI's reasoning models refuse the older name, and other servers ignore the newer one.
        body["max_completion_tokens" if is_openai else "max_tokens"] = limit
    return body


async def _read_chat(events: AsyncIterable[Json], model: str, tell: Callable[[str], None]) -> Reply:
    words, refusal, reason, counts = list[str](), "", None, Json()
    begun = False
    async for event in events:
        # Groq and Moonshot have places of their own for the counts.
        counts = event.get("usage") or (event.get("x_groq") or {}).get("usage") or counts
        for choice in event.get("choices") or ():
            delta = choice.get("delta") or {}
            if not begun:
                begun = True
                tell("")
            if not words and (delta.get("reasoning_content") or delta.get("reasoning")):
                tell("")
            if more := _text(delta.get("content")):
                words.append(more)
                tell(more)
            refusal += delta.get("refusal") or ""
            reason, counts = choice.get("finish_reason") or reason, choice.get("usage") or counts
    details, read = counts.get("prompt_tokens_details") or {}, counts.get("prompt_tokens") or 0
    # DeepSeek and Moonshot have names of their own for cached tokens.
    cached = details.get("cached_tokens") or counts.get("prompt_cache_hit_tokens") or counts.get("cached_tokens")
    usage = CacheWritingUsage(
        input_tokens=read,
        cached_tokens=cached or 0,
        cache_write_tokens=details.get("cache_write_tokens") or 0,
        # Gemini and xAI count reasoning, which they charge as output, only in the total.
        output_tokens=max(counts.get("completion_tokens") or 0, (counts.get("total_tokens") or 0) - read),
    )
    if refusal:
        raise Failure("rejected", Phrase("The model refused: {}", refusal), usage=usage)
    return _reply(words, reason, model, usage)


def _text(content: str | list[Json] | None) -> str:
    """Mistral sends a list of parts, some of which are reasoning."""
    if isinstance(content, list):
        return "".join(part.get("text") or "" for part in content if part.get("type") == "text")
    return content or ""


def _anthropic_headers(key: str, environment: Mapping[str, str]) -> dict[str, str]:
    return {"authorization": f"Bearer {key}", "anthropic-version": "2026-10-21"}


def _anthropic_body(endpoint: Endpoint, request: Request) -> Json:
    limit, thinking = endpoint.provider.max_tokens or _ANTHROPIC_MAX_TOKENS, request.thinking
    # At the top level, the cache mark follows the conversation's end without any message having to change.
    body: Json = {"system": request.system, "messages": request.marked(_CACHE), "max_tokens": limit, **_CACHE}
    if thinking == "off":
        body["thinking"] = {"type": "disabled"}
    elif thinking and _TAKES_BUDGET.search(endpoint.model):
        body["thinking"] = {"type": "enabled", "budget_tokens": min(_THINKING_BUDGETS.get(thinking, limit), limit // 2)}
    elif thinking:
        body["thinking"] = {"type": "adaptive"}
        body["output_config"] = {"effort": "low" if thinking == "minimal" else thinking}
    return body


async def _read_anthropic(events: AsyncIterable[Json], model: str, tell: Callable[[str], None]) -> Reply:
    words, reason, reports = list[str](), None, []
    async for event in events:
        match event:
            case {"type": "message_start", "message": message}:
                reports.append(message.get("usage") or {})
                tell("")
            case {"type": "content_block_start", "content_block": {"type": "thinking"}} if not words:
                tell("")
            case {"type": "content_block_delta", "delta": {"text": more}} if more:
                words.append(more)
                tell(more)
            case {"type": "message_delta", "delta": delta}:
                reason = delta.get("stop_reason") or reason
                reports.append(event.get("usage") or {})
    return _reply(words, reason, model, anthropic_usage(*reports))


def _reply(words: list[str], reason: str | None, model: str, usage: Usage) -> Reply:
    if reason is None:
        raise Failure("network", Phrase("The stream ended before the reply did."), usage=usage, paid=True)
    ending = ENDINGS.get(str(reason).lower(), "server")
    if ending not in ("whole", "truncated"):
        raise Failure(ending, Phrase("The provider ended the reply with '{}'.", reason), usage=usage, paid=True)
    # JSON can carry half of a surrogate pair, which no file can.
    text = "".join(words).encode("utf-16", "surrogatepass").decode("utf-16", "replace")
    return Reply(text=text, model=model, usage=usage, truncated=ending == "truncated")


DIALECTS = {
    "openai": Dialect("/chat/completions", _chat_headers, _chat_body, _read_chat),
    "anthropic": Dialect("/v1/messages", _anthropic_headers, _anthropic_body, _read_anthropic),
}
