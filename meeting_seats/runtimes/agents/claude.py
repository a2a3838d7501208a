"""Claude Code, kept alive in its stream-json mode."""

import json
import uuid
from collections.abc import Mapping
from datetime import UTC, datetime
from pathlib import Path
from typing import Any

from meeting_seats.runtimes.agents.process import Child, Event
from meeting_seats.runtimes.agents.tool import ToolRuntime, as_lookup, odd_stop
from meeting_seats.runtimes.errors import classify
from meeting_seats.runtimes.history import History
from meeting_seats.runtimes.machine import read_tool_file, recorded_model
from meeting_seats.runtimes.prices import anthropic_usage
from meeting_seats.runtimes.settings import home
from meeting_types import Config, Desk, Probe, Reply, RuntimeFacts, Seat, Usage
from meeting_types.phrase import Phrase

_READ_TOOLS = "Read,Grep,Glob"
_FULL_TOOLS = f"{_READ_TOOLS},Bash,Edit,Write,WebFetch,WebSearch"
_ALIASES = ("default", "best", "fable", "opus", "sonnet", "haiku", "opusplan")

# --restricted ignores the user's settings file, so what it says of login and model is passed on.
_KEPT_SETTINGS = ("apiKeyHelper", "awsAuthRefresh", "awsCredentialExport", "forceLoginMethod", "effortLevel")

_VARIABLES = {
    "CLAUDE_CODE_MAX_RETRIES": "0",
    "CLAUDE_CODE_DISABLE_NONSTREAMING_FALLBACK": "1",
    "CLAUDE_CODE_NO_MODEL_FALLBACK": "1",
    "CLAUDE_CODE_DISABLE_NONESSENTIAL_TRAFFIC": "1",
    "CLAUDE_CODE_DISABLE_AUTO_MEMORY": "1",
    "CLAUDE_CODE_EAGER_FLUSH": "1",  # save a turn before reporting it
    "DISABLE_COMPACT": "1",
}

# In Claude Code's order of precedence. Each of them overrides a subscription.
_PAYERS = {
    "CLAUDE_CODE_USE_BEDROCK": "Amazon Bedrock",
    "CLAUDE_CODE_USE_VERTEX": "Google Vertex",
    "CLAUDE_CODE_USE_FOUNDRY": "Microsoft Foundry",
    "ANTHROPIC_AUTH_TOKEN": Phrase("paid API calls on {}", "ANTHROPIC_AUTH_TOKEN"),
    "ANTHROPIC_API_KEY": Phrase("paid API calls on {}", "ANTHROPIC_API_KEY"),
    "apiKeyHelper": Phrase("paid API calls on the key from apiKeyHelper"),
    "primaryApiKey": Phrase("paid API calls on Claude Code's Console login"),
}


class Account:
    """The user's Claude Code folder."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        moved = environment.get("CLAUDE_CONFIG_DIR")
        self.folder = Path(moved or home(environment) / ".claude")
        self._state_file = Path(moved or home(environment), ".claude.json")
        self.settings = read_tool_file(self.folder / "settings.json")
        self.saved_variables = {name: str(value) for name, value in self.settings.get("env", {}).items()}
        self.variables = {**environment, **self.saved_variables}

    def billing(self) -> str | None:
        # On macOS the login is in the keychain, and this file only names its account.
        state = read_tool_file(self._state_file)
        known: dict[str, Any] = state | self.settings | self.variables
        payer = next((payer for name, payer in _PAYERS.items() if known.get(name) not in (None, "", "0")), None)
        saved = "oauthAccount" in state or (self.folder / ".credentials.json").exists()
        subscribed = saved or known.get("CLAUDE_CODE_OAUTH_TOKEN")
        if payer and subscribed:
            return Phrase("{}, not your Claude subscription", payer)
        return Phrase("your Claude subscription") if subscribed else payer


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    account = Account(environment)
    if not (billing := account.billing()):
        return Probe(problem=Phrase("it is not logged in"), fix=Phrase("run `claude auth login`"))
    model = seat.model or account.variables.get("ANTHROPIC_MODEL") or account.settings.get("model")
    return Probe(
        model=model,
        thinking=account.settings.get("effortLevel"),
        billing=billing,
        reads_files=config.tools != "none",
        priced=not model or "claude" in model or model.removesuffix("[1m]") in _ALIASES,
    )


class Claude(ToolRuntime):
    program = "claude"

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk, History(desk))
        self._account = Account(desk.environment)

    def arguments(self) -> list[str]:
        seat = self.desk.seat
        effort = {"off": None, "minimal": "low"}.get(seat.thinking or "off", seat.thinking)
        return [
            *("--print", "--verbose", "--input-format", "stream-json", "--output-format", "stream-json"),
            *("--include-partial-messages", "--permission-mode", "dontAsk", *self._tools(), *self._settings()),
            *("--system-prompt-file", str(self.system_file), "--system-prompt-snapshot", "off"),
            *("--resume", str(self.history.path)),
            *(("--model", seat.model) if seat.model else ()),
            *(("--effort", effort) if effort else ()),
        ]

    def _tools(self) -> list[str]:
        if self.desk.tools == "none":
            return ["--restricted", "--tools", ""]
        codebase = ["--add-dir", str(self.desk.codebase.resolve())] if self.desk.codebase else []
        if self.desk.tools == "full":
            return ["--setting-sources", "", "--tools", _FULL_TOOLS, "--allowedTools", _FULL_TOOLS, *codebase]
        return ["--restricted", "--tools", _READ_TOOLS, "--disallowedTools", "Read(./.git),Read(./.git/**)", *codebase]

    def _settings(self) -> list[str]:
        settings = self._account.settings
        if self.desk.extensions:
            return ["--settings", str(self._account.folder / "settings.json")] if settings else []
        kept = {name: settings[name] for name in _KEPT_SETTINGS if name in settings}
        return ["--safe-mode", "--strict-mcp-config", *(("--settings", json.dumps(kept)) if kept else ())]

    def prepare(self) -> Mapping[str, str]:
        if not self.history.answered:
            # A new conversation would be saved in the user's home. A resumed file is continued where it lies, but
            # must hold an entry. The model is not shown this one.
            entry = {"type": "system", "subtype": "informational", "level": "info", "content": "agents-meeting"}
            place = {"sessionId": self.history.id, "uuid": str(uuid.uuid4()), "parentUuid": None}
            entry["timestamp"] = datetime.now(UTC).isoformat()
            self.history.path.write_text(json.dumps(entry | place) + "\n")
        thinking = {"MAX_THINKING_TOKENS": "0"} if self.desk.seat.thinking == "off" else {}
        return self._account.saved_variables | _VARIABLES | thinking

    def tidy(self) -> None:
        # Claude Code lists each live process in the user's folder, and one that is killed cannot take itself off.
        for entry in (self._account.folder / "sessions").glob("*.json"):
            if entry.stem.isdecimal() and read_tool_file(entry).get("cwd") == str(self.directory):
                for path in entry.parent.glob(f"{entry.stem}.*"):
                    path.unlink(missing_ok=True)

    async def turn(self, child: Child, text: str) -> Reply:
        # Unless `client_composed`, a leading /command runs and every @path is inlined.
        child.send({"type": "user", "message": {"role": "user", "content": text}, "client_composed": True})
        model, words, counts, usage = self.desk.seat.model or "claude", "", Event(), Usage()
        looked_up: tuple[str, ...] = ()
        while (event := await child.receive()).get("type") != "result":
            if event.get("type") == "assistant":
                calls = [part for part in event["message"]["content"] if part["type"] == "tool_use"]
                looked_up += tuple(filter(None, (as_lookup(call["name"], call["input"]) for call in calls)))
            match event.get("event"):
                case {"type": "message_start", "message": message}:
                    model, words, counts = message["model"], "", message["usage"]
                    self.tell("")
                case {"type": "content_block_start", "content_block": {"type": "thinking"}} if not words:
                    self.tell("")
                case {"type": "content_block_delta", "delta": {"text": more}} if more:
                    words += more
                    self.tell(more)
                case {"type": "message_delta", "delta": {"stop_reason": reason}, "usage": final}:
                    usage += anthropic_usage(counts, final)
                    if reason not in ("end_turn", "max_tokens", "tool_use", "pause_turn"):
                        raise odd_stop(reason, usage)
                    truncated = reason == "max_tokens"
                    if truncated or (reason == "end_turn" and not words.strip()):
                        # Claude Code now asks the model again, up to three times, and has no switch against it.
                        child.kill()
                        return Reply(text=words, model=model, usage=usage, truncated=truncated, looked_up=looked_up)
        usage = _billed(event) or usage
        # A failure has the subtype "success" too, with its error as the result.
        if event["is_error"]:
            detail = event.get("result") or " ".join(event.get("errors", ()))
            failure = classify(detail, event.get("api_error_status"), usage=usage)
            failure.paid |= bool(counts)  # the model had begun to write
            raise failure
        return Reply(text=event["result"], model=model, usage=usage, looked_up=looked_up)


def _billed(result: Event) -> Usage | None:
    """This turn's share. `total_cost_usd` is a running total, also across processes."""
    parts = [
        Usage(
            input_tokens=part["inputTokens"] + part["cacheReadInputTokens"] + part["cacheCreationInputTokens"],
            cached_tokens=part["cacheReadInputTokens"],
            output_tokens=part["outputTokens"],
            # For a model that it does not know, Claude Code guesses.
            cost_usd=None if part.get("costBasis") == "unknown" else part["costUSD"],
        )
        for part in result.get("model_usage_since_last_result", {}).values()
    ]
    return sum(parts, Usage()) if parts else None


connect = Claude
FACTS = RuntimeFacts(
    install=Phrase("run `npm install -g @anthropic-ai/claude-code`, then `claude auth login`"),
    program=Claude.program,
    provider="anthropic",
    credentials=lambda desk: Account(desk.environment).saved_variables,
    shell_model=lambda env: recorded_model(
        env.get("CLAUDE_CODE_SESSION_ID"), Account(env).folder, "projects/*/{}.jsonl", b'"type":"assistant"'
    ),
)
