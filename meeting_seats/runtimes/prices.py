"""What tokens cost, when the runtime does not say: by the user's config file, else by genai-prices."""

from collections.abc import Mapping
from functools import cache
from importlib import import_module
from typing import Any

from meeting_seats.runtimes.registry import facts_of
from meeting_seats.runtimes.settings import load_settings
from meeting_types import Usage

_LISTED_AS = {"gemini": "google", "moonshot": "moonshotai", "zhipu": "zhipuai", "xai": "x-ai"}


class CacheWritingUsage(Usage, frozen=True, kw_only=True):
    """Providers charge extra for input tokens that they write to their cache. The log does not keep that count."""

    cache_write_tokens: int = 0


def anthropic_usage(*reports: Mapping[str, Any]) -> Usage:
    """Read the usage reports of one streamed message. Later ones update earlier ones."""
    counts = {name: count for report in reports for name, count in report.items() if count}
    read, written = counts.get("cache_read_input_tokens", 0), counts.get("cache_creation_input_tokens", 0)
    return CacheWritingUsage(
        input_tokens=counts.get("input_tokens", 0) + read + written,
        cached_tokens=read,
        cache_write_tokens=written,
        output_tokens=counts.get("output_tokens", 0),
    )


@cache
def load_library() -> Any:
    import_module("genai_prices.data")
    return import_module("genai_prices")


class PriceList:
    def __init__(self, runtime: str, environment: Mapping[str, str]) -> None:
        self._runtime, self._configured = runtime, load_settings(environment).prices

    def cost(self, model: str, usage: Usage) -> float | None:
        provider, name = _provider_and_name(self._runtime, model)
        if price := self._configured.get(model) or self._configured.get(name):
            return price.of(usage)
        listed = _listed_model(provider, name) and _look_up(provider, name, usage)
        return float(listed.total_price) if listed else None


def listed_window(runtime: str, model: str) -> int | None:
    listed = _listed_model(*_provider_and_name(runtime, model))
    return listed.context_window if listed else None


def _provider_and_name(runtime: str, model: str) -> tuple[str, str]:
    return (provider, model) if (provider := facts_of(runtime).provider) else model.partition("/")[::2]


@cache
def _listed_model(provider: str, name: str) -> Any:
    """The library remembers a model that it found, but searches afresh for one that it did not."""
    return name and (listed := _look_up(provider, name, Usage(input_tokens=1))) and listed.model


def _look_up(provider: str, name: str, usage: Usage) -> Any:
    library = load_library()
    tokens = library.Usage(
        input_tokens=usage.input_tokens,
        cache_read_tokens=usage.cached_tokens,
        cache_write_tokens=usage.cache_write_tokens if isinstance(usage, CacheWritingUsage) else 0,
        output_tokens=usage.output_tokens,
    )
    try:
        return library.calc_price(tokens, name, provider_id=_LISTED_AS.get(provider, provider))
    except (LookupError, ValueError):  # an unknown model, or counts that contradict each other
        return None
