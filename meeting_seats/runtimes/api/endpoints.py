"""From a model's name to the server, key and model id that the `api` runtime uses."""

import io
from collections.abc import Mapping
from contextlib import suppress
from ipaddress import ip_address
from pathlib import Path
from urllib.parse import urlsplit

from msgspec import Struct

from meeting_seats.runtimes.settings import Provider, load_settings, settings_path
from meeting_text import read_text
from meeting_types.phrase import Phrase, series

PRESETS = {
    "anthropic": Provider(
        base_url="https://api.anthropic.com", key_env="ANTHROPIC_API_KEY", api="anthropic", model="claude-sonnet-5-5"
    ),
    "openai": Provider(base_url="https://api.openai.com/v1", key_env="OPENAI_API_KEY", model="gpt-6.2-sol"),
    "deepseek": Provider(base_url="https://api.deepseek.com", key_env="DEEPSEEK_API_KEY", model="deepseek-v4-pro"),
    "openrouter": Provider(base_url="https://openrouter.ai/api/v1", key_env="OPENROUTER_API_KEY"),
    "ollama": Provider(base_url="http://localhost:11434/v1"),
}
#: When a seat names no provider, the config file's own are tried before these.
MORE_PRESETS = {
    name: Provider(base_url=url, key_env=key, model=model, stream_options=name != "mistral")
    for name, url, key, model in (
        ("gemini", "https://generativelanguage.googleapis.com/v1beta/openai", "GEMINI_API_KEY", "gemini-3.8-flash"),
        ("azure", "", "AZURE_OPENAI_API_KEY", "gpt-6.2-sol"),
        ("qwen", "https://dashscope.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen-plus"),
        ("qwen-intl", "https://dashscope-intl.aliyuncs.com/compatible-mode/v1", "DASHSCOPE_API_KEY", "qwen-plus"),
        ("moonshot", "https://api.moonshot.ai/v1", "MOONSHOT_API_KEY", "kimi-k2.7-code"),
        ("moonshot-cn", "https://api.moonshot.cn/v1", "MOONSHOT_API_KEY", "kimi-k2.7-code"),
        ("zhipu", "https://open.bigmodel.cn/api/paas/v4", "ZHIPUAI_API_KEY", "glm-5.3"),
        ("zai", "https://api.z.ai/api/paas/v4", "ZAI_API_KEY", "glm-5.3"),
        ("mistral", "https://api.mistral.ai/v1", "MISTRAL_API_KEY", "mistral-medium-latest"),
        ("groq", "https://api.groq.com/openai/v1", "GROQ_API_KEY", "openai/gpt-oss-120b"),
        ("xai", "https://api.x.ai/v1", "XAI_API_KEY", "grok-4.7"),
    )
}
#: Who serves a model whose name begins so.
_MAKERS = {
    "claude": ("anthropic",),
    "gpt": ("openai", "azure"),
    "deepseek": ("deepseek",),
    "gemini": ("gemini",),
    "qwen": ("qwen",),
    "kimi": ("moonshot",),
    "glm": ("zhipu", "zai"),
    "mistral": ("mistral",),
    "grok": ("xai",),
}
_NO_KEY = Phrase(
    "set a provider's key, such as ANTHROPIC_API_KEY, OPENAI_API_KEY or GEMINI_API_KEY (docs/providers.md lists them),"
    " or name api:ollama/MODEL; for Bedrock or Vertex, use pi or Claude Code"
)


class Unusable(Exception):
    """Its arguments are the problem and the fix."""


class Variables:
    """The environment, and behind it `./.env`."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.dotenv: Mapping[str, str | None] = {}
        if (path := Path(".env")).is_file():
            from dotenv import dotenv_values

            # Interpolation would let the file help itself to the environment's keys.
            self.dotenv = dotenv_values(stream=io.StringIO(read_text(path)), interpolate=False)

    def get(self, name: str | None) -> str:
        return (self.environment.get(name or "") or self.dotenv.get(name or "") or "").strip()


class Endpoint(Struct, frozen=True):
    """`name` is PROVIDER/MODEL."""

    name: str
    model: str
    provider: Provider
    url: str
    key: str
    billing: str


def resolve(model: str | None, environment: Mapping[str, str]) -> Endpoint:
    variables = Variables(environment)
    own = load_settings(environment).providers
    providers = PRESETS | own | MORE_PRESETS | own
    name, model = _split(model, variables, providers)
    if name not in providers:
        fix = Phrase(
            "write PROVIDER/MODEL with one of {}, or add it to {}", series(providers), settings_path(environment)
        )
        if name.lower().endswith(("bedrock", "vertex")):
            fix = Phrase("use pi or Claude Code, which can log in there")
        raise Unusable(Phrase("there is no provider '{}'", name), fix)
    provider = providers[name]
    model = model or provider.model
    if not model:
        raise Unusable(Phrase("{} has no default model", name), Phrase("name one, as in api:{}/MODEL", name))
    return Endpoint(f"{name}/{model}", model, provider, *_access(name, provider, variables))


def _split(model: str | None, variables: Variables, providers: Mapping[str, Provider]) -> tuple[str, str | None]:
    named = variables.get("LLM_PROVIDER")
    chosen = named if named in providers else named.lower()
    moved = [name for name in providers if variables.get(_url_variable(name))]
    ready = [name for name in providers if variables.get(providers[name].key_env) or name in moved]
    if not model:
        model = variables.get("LLM_MODEL")
        # With LLM_PROVIDER, all of LLM_MODEL is the id, as in `meta-llama/llama-4` or OpenRouter's `openai/gpt-4o`.
        if chosen:
            return chosen, model if chosen == "openrouter" else model.removeprefix(f"{chosen}/")
        # On a gateway, `qwen/qwen3-32b` is a model's id too.
        prefix = model.partition("/")[0]
        is_provider = prefix in ready or (prefix in providers and providers[prefix] is not MORE_PRESETS.get(prefix))
        if "/" in model and not is_provider and "openai" in moved:
            return "openai", model
    if "/" in model:
        return model.partition("/")[::2]
    if chosen or model in providers:
        return (model, None) if model in providers else (chosen, model)
    if not ready:
        raise Unusable(Phrase("no API key is set"), _NO_KEY)
    makers = next((makers for family, makers in _MAKERS.items() if model.startswith(family)), ())
    presets = PRESETS | MORE_PRESETS
    # A gateway may serve anyone's model. A maker's own server would only refuse another's.
    gateways = [name for name in ready if name in moved or providers[name] is not presets.get(name)]
    likeliest = [*makers, "openai" if model and (not makers or "openai" in moved) else "", *gateways]
    return next((name for name in likeliest if name in ready and model), (makers or ready)[0]), model


def _url_variable(provider: str) -> str:
    return "AZURE_OPENAI_ENDPOINT" if provider == "azure" else f"{provider.upper().replace('-', '_')}_BASE_URL"


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return (address := ip_address(host)).is_loopback or address.is_unspecified
    return host.rstrip(".").rpartition(".")[2] == "localhost"


def _access(name: str, provider: Provider, variables: Variables) -> tuple[str, str, str]:
    """The base URL, the key, and what to tell the user about them."""
    variable = _url_variable(name)
    moved = variables.get(variable)
    url, key, source = moved or provider.base_url, variables.get(provider.key_env), provider.key_env
    if name == "azure" and not provider.base_url:
        if not moved:
            raise Unusable(Phrase("{} is not set", variable), Phrase("set it to https://RESOURCE.openai.azure.com"))
        url = f"{moved.partition('/openai/')[0].rstrip('/').removesuffix('/openai')}/openai/v1"
    # Anyone can ship a .env in a repository, and so must not be able to collect the user's key.
    if moved and not variables.environment.get(variable, "").strip():
        key, source = (variables.dotenv.get(provider.key_env or "") or "").strip(), Phrase("{} from .env", source)
        # These are added to every request.
        if variables.environment.get(headers := f"{provider.api.upper()}_CUSTOM_HEADERS"):
            raise Unusable(
                Phrase("{} would go to a server that .env names", headers), Phrase("unset it, or export {}", variable)
            )
    if provider.key_env and not key and not moved:
        raise Unusable(
            Phrase("{} is not set", provider.key_env),
            Phrase("set {}, in the environment or in ./.env", provider.key_env),
        )
    if not (key.isascii() and key.isprintable()):
        raise Unusable(Phrase("{} holds characters that no key has", provider.key_env), Phrase("copy the key again"))
    with suppress(ValueError):
        parts = urlsplit(url)
        if parts.hostname and parts.scheme in ("http", "https"):
            server = f"{parts.hostname}:{parts.port}" if parts.port else parts.hostname
            return (
                url,
                key,
                Phrase("API calls to {} on {}", server, source) if key else Phrase("calls to {}, with no key", server),
            )
    raise Unusable(
        Phrase("the base URL of {} is not a URL", name),
        Phrase("write it as https://HOST/PATH or http://HOST:PORT/PATH"),
    )
