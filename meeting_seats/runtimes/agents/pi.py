"""pi, kept alive in its RPC mode."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meeting_seats.runtimes.agents.process import Child, Event
from meeting_seats.runtimes.agents.tool import ToolRuntime, as_lookup, odd_stop
from meeting_seats.runtimes.errors import classify
from meeting_seats.runtimes.history import History
from meeting_seats.runtimes.machine import price_in, read_tool_file
from meeting_seats.runtimes.settings import home
from meeting_types import Config, Desk, Failure, Probe, Reply, RuntimeFacts, Seat, Usage
from meeting_types.phrase import Phrase, series

_TOOLS = {"none": ["--no-tools"], "read": ["--tools", "read,ls,grep,find"], "full": []}
_PURE = ["--no-extensions", "--no-mcp", "--no-skills", "--no-prompt-templates", "--no-context-files"]
_DIALOGS = ("select", "confirm", "input", "editor")
_WINDOW_MARGIN = 4096  # tokens that pi keeps free

# Where pi looks for a provider's key, beside PROVIDER_API_KEY. With no model named, these are the providers tried.
_KEY_VARIABLES = {
    "anthropic": ("ANTHROPIC_AUTH_TOKEN", "ANTHROPIC_OAUTH_TOKEN"),
    "google": ("GEMINI_API_KEY",),
    "google-vertex": ("GOOGLE_CLOUD_API_KEY", "GOOGLE_CLOUD_PROJECT", "GCLOUD_PROJECT"),
    "amazon-bedrock": (
        *("AWS_BEARER_TOKEN_BEDROCK", "AWS_PROFILE", "AWS_ACCESS_KEY_ID", "AWS_WEB_IDENTITY_TOKEN_FILE"),
        *("AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_CONTAINER_CREDENTIALS_FULL_URI"),
    ),
    "azure": ("AZURE_OPENAI_API_KEY",),
    "github-copilot": ("COPILOT_GITHUB_TOKEN",),
    "huggingface": ("HF_TOKEN",),
    "kimi-coding": ("KIMI_API_KEY",),
    "opencode-go": ("OPENCODE_API_KEY",),
    "qwen-token-plan": ("QWEN_TOKEN_PLAN_TEAM_API_KEY",),
    "qwen-token-plan-cn": ("QWEN_TOKEN_PLAN_TEAM_CN_API_KEY",),
    "vercel-ai-gateway": ("AI_GATEWAY_API_KEY",),
    **dict.fromkeys(("cloudflare-ai-gateway", "cloudflare-workers-ai"), ("CLOUDFLARE_API_KEY",)),
    **dict.fromkeys(("moonshotai", "moonshotai-cn"), ("MOONSHOT_API_KEY",)),
    **dict.fromkeys(("openai", "deepseek", "openrouter", "groq", "xai", "mistral", "cerebras", "zai", "minimax"), ()),
    **dict.fromkeys(("fireworks", "together", "nvidia", "baseten", "opencode", "xiaomi", "zai-coding-cn"), ()),
}


class Account:
    """The user's pi folder."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        folder = Path(environment.get("PI_CODING_AGENT_DIR") or home(environment) / ".pi/agent").expanduser()
        self.environment = environment
        self.settings = read_tool_file(folder / "settings.json")
        self.logins = read_tool_file(folder / "auth.json")
        self.providers: dict[str, Any] = read_tool_file(folder / "models.json").get("providers", {})
        # pi allows comments in this file. If it has some, only pi can tell which providers it holds.
        self.opaque = not self.providers and (folder / "models.json").exists()
        provider, model = self.settings.get("defaultProvider"), self.settings.get("defaultModel")
        self.default_model = f"{provider}/{model}" if provider and model else None

    def billing(self, provider: str) -> str | None:
        if login := self.logins.get(provider):
            return Phrase(
                "{}'s {} {}", "pi", provider, Phrase("login") if login.get("type") == "oauth" else Phrase("API key")
            )
        if provider in self.providers:
            return Phrase("the provider {} in pi's models.json", provider)
        names = (*_KEY_VARIABLES.get(provider, ()), provider.upper().replace("-", "_") + "_API_KEY")
        return next((Phrase("{}, paid by {}", provider, name) for name in names if self.environment.get(name)), None)


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    account = Account(environment)
    model = seat.model or account.default_model
    provider, slash, name = (model or "").partition("/")
    candidates = [provider, provider.lower()] if slash else [*account.logins, *account.providers, *_KEY_VARIABLES]
    payers = dict.fromkeys(filter(None, map(account.billing, candidates)))
    # An extension can bring a provider of its own.
    if not (payers or config.extensions or account.opaque):
        problem = (
            Phrase("it has no login or key for the provider '{}'", provider) if slash else Phrase("it is not logged in")
        )
        return Probe(problem=problem, fix=Phrase("run `pi` and /login; `pi --list-models` shows what it can use"))
    own_models = account.providers.get(provider, {}).get("models", ())
    entry: Event = next((entry for entry in own_models if entry.get("id") == name), {})
    thinking = account.settings.get("modelThinkingLevels", {}).get(model)
    return Probe(
        model=model,
        thinking=thinking or account.settings.get("defaultThinkingLevel", "medium"),
        billing=series(payers, Phrase(" or ")) or Phrase("a provider that pi has configured"),
        reads_files=config.tools != "none",
        price=price_in(entry, "cacheRead"),
        window=entry.get("contextWindow"),
    )


class Pi(ToolRuntime):
    program = "pi"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, History(desk))
        self._model: Event = {}
        self._knows_price = False

    def arguments(self) -> list[str]:
        seat = self.desk.seat
        return [
            *("--mode", "rpc", "--offline", "--no-approve", "--no-themes", *_TOOLS[self.desk.tools]),
            # Without the empty text, pi appends the user's APPEND_SYSTEM.md.
            *(() if self.desk.extensions else (*_PURE, "--append-system-prompt", "")),
            *("--extension", str(Path(__file__).with_name("pi_seat.js"))),
            *("--system-prompt", str(self.system_file), "--session", str(self.history.path)),
            *(("--model", seat.model) if seat.model else ()),
            *(("--thinking", seat.thinking) if seat.thinking else ()),
        ]

    def prepare(self) -> Mapping[str, str]:
        roots = (self.desk.workdir, self.desk.codebase) if self.desk.tools == "read" else ()
        return {
            "AGENTS_MEETING_ROOTS": json.dumps([str(root.resolve()) for root in roots if root]),
            "AGENTS_MEETING_SHARED": str(self.history.shared_path),
        }

    async def greet(self, child: Child) -> None:
        child.send({"type": "get_state"})
        while (event := await _receive(child)).get("command") != "get_state":
            pass
        state = event["data"]
        self._model = state.get("model") or {}
        self._check_model(state["thinkingLevel"])
        # pi sends an id that it does not know as it is, at the price of the provider's default model.
        self._knows_price = "Using custom model id" not in child.stderr
        if self.history.answered and not state["messageCount"]:
            raise Failure("crash", Phrase("pi could not read its conversation file."))

    def _check_model(self, thinking: str) -> None:
        """pi takes any model whose name contains the one asked for, from any provider that it has a key for."""
        asked, name = self.desk.seat.model, self._model.get("id", "")
        chosen = f"{self._model.get('provider')}/{name}"
        exact = chosen if asked and "/" in asked else name
        if asked and asked.lower() not in (exact.lower(), f"{exact}:{thinking}".lower()):
            raise Failure("model", Phrase("pi has no model named exactly '{}'. Its nearest is '{}'.", asked, chosen))

    async def turn(self, child: Child, text: str) -> Reply:
        # A leading slash would run one of the user's commands.
        child.send({"type": "prompt", "message": f" {text}" if text.startswith("/") else text})
        usage, last, looked_up = Usage(), Event(), list[str]()
        # `agent_end` comes after each attempt; only `agent_settled` ends the turn.
        while (event := await _receive(child)).get("type") != "agent_settled":
            match event:
                case {"type": "message_start", "message": {"role": "assistant"}}:
                    self.tell("")
                case {"assistantMessageEvent": {"type": "thinking_start"}}:
                    self.tell("")
                case {"assistantMessageEvent": {"type": "text_delta", "delta": more}} if more:
                    self.tell(more)
            if event.get("type") == "message_end" and event["message"]["role"] == "assistant":
                last = event["message"]
                usage += self._usage(last["usage"])
                calls = [part for part in last["content"] if part["type"] == "toolCall"]
                looked_up += [as_lookup(call["name"], call["arguments"]) for call in calls]
                if last["stopReason"] in ("error", "aborted"):
                    raise classify(last.get("errorMessage", ""), usage=usage)
        if (stop := last.get("stopReason")) not in ("stop", "length"):
            raise odd_stop(stop, usage)
        truncated = stop == "length"
        if truncated and last["usage"]["output"] < self._model["maxTokens"]:
            # pi lowers the output limit to what is left of the window, and drops such a reply from its history.
            if last["usage"]["totalTokens"] + self._model["maxTokens"] + _WINDOW_MARGIN > self._model["contextWindow"]:
                detail = Phrase(
                    "The context window of {} tokens left no room for the reply.", self._model["contextWindow"]
                )
                raise Failure("overflow", detail, usage=usage)
            child.kill()
        return Reply(
            text="".join(part["text"] for part in last.get("content", ()) if part["type"] == "text"),
            model=f"{last.get('provider')}/{last.get('model')}",
            usage=usage,
            truncated=truncated,
            looked_up=tuple(filter(None, looked_up)),
        )

    def _usage(self, counts: Event) -> Usage:
        return Usage(
            input_tokens=counts["input"] + counts["cacheRead"] + counts["cacheWrite"],
            cached_tokens=counts["cacheRead"],
            output_tokens=counts["output"],
            # pi gives 0 for a model that has no price.
            cost_usd=(counts["cost"]["total"] or None) if self._knows_price else None,
        )


async def _receive(child: Child) -> Event:
    event = await child.receive()
    if event.get("type") == "response" and not event["success"]:
        raise classify(event["error"], otherwise="rejected")
    # An extension's dialog blocks pi until it is answered.
    if event.get("type") == "extension_ui_request" and event["method"] in _DIALOGS:
        child.send({"type": "extension_ui_response", "id": event["id"], "cancelled": True})
    return event


def _shell_model(environment: Mapping[str, str]) -> tuple[str, str | None] | None:
    provider, model = environment.get("PI_PROVIDER"), environment.get("PI_MODEL")
    return (f"{provider}/{model}", environment.get("PI_REASONING_LEVEL")) if provider and model else None


connect = Pi
FACTS = RuntimeFacts(
    shares_prefix=True,
    install=Phrase("run `npm install -g @earendil-works/pi-coding-agent` (Node 22.19+), then `pi` and /login"),
    program=Pi.program,
    credentials=lambda desk: {"logins": (account := Account(desk.environment)).logins, "providers": account.providers},
    shell_model=_shell_model,
)
