"""Gemini CLI, over the Agent Client Protocol."""

import json
import shlex
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import json5
from dotenv import dotenv_values

from meeting_seats.runtimes.agents.acp import AcpRuntime, link_login
from meeting_seats.runtimes.agents.process import Event
from meeting_seats.runtimes.agents.tool import odd_stop
from meeting_seats.runtimes.machine import read_tool_file
from meeting_seats.runtimes.settings import home
from meeting_types import Config, Failure, Probe, Reply, RuntimeFacts, Seat, Usage
from meeting_types.phrase import Phrase

_ALIASES = ("pro", "flash", "flash-lite")
_LOGIN_FILES = ("oauth_creds.json", "google_accounts.json", "gemini-credentials.json")
# Each way to log in: the variable that chooses it when the settings do not, and who pays.
_LOGINS = {
    "oauth-personal": ("GOOGLE_GENAI_USE_GCA", Phrase("your Google account")),
    "vertex-ai": ("GOOGLE_GENAI_USE_VERTEXAI", "Google Vertex"),
    "gemini-api-key": ("GEMINI_API_KEY", Phrase("API calls on your Gemini key")),
}
# Gemini 3 takes a level, and Gemini 2.5 a number of tokens.
_THINKING = {"off": ("MINIMAL", 0), "minimal": ("MINIMAL", 512), "low": ("LOW", 2048), "medium": ("MEDIUM", 8192)}
_SETTINGS = {
    "privacy": {"usageStatisticsEnabled": False},
    "telemetry": {"enabled": False},
    "general": {
        **dict.fromkeys(("enableAutoUpdate", "enableAutoUpdateNotification", "topicUpdateNarration"), False),
        "maxAttempts": 1,
        "retryFetchErrors": False,
        "sessionRetention": {"enabled": False},
    },
    "model": {"compressionThreshold": 2, "disableLoopDetection": True, "skipNextSpeakerCheck": True},
    "tools": {"core": [], "useRipgrep": False},
    "context": {"includeDirectoryTree": False, "memoryBoundaryMarkers": []},
    "skills": {"enabled": False},
    "experimental": {"enableAgents": False},
}


class Account:
    """The user's Gemini folder."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folder = Path(environment.get("GEMINI_CLI_HOME") or home(environment), ".gemini").absolute()
        settings = read_tool_file(self.folder / "settings.json", json5.loads)
        saved = dotenv_values(self.folder.parent / ".env") | dotenv_values(self.folder / ".env")
        self.saved_variables = {
            name: value
            for name, value in saved.items()
            if value and name.startswith(("GOOGLE_", "GEMINI_API_", "GEMINI_MODEL")) and name not in environment
        }
        variables = {**self.saved_variables, **environment}
        implied = (kind for kind, (name, _) in _LOGINS.items() if variables.get(name, "") not in ("", "false"))
        self.login = settings.get("security", {}).get("auth", {}).get("selectedType") or next(implied, None)
        self.model: str = variables.get("GEMINI_MODEL") or settings.get("model", {}).get("name") or "auto"


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    account = Account(environment)
    if not account.login:
        return Probe(
            problem=Phrase("it is not logged in"), fix=Phrase("run `gemini` and sign in, or set GEMINI_API_KEY")
        )
    model = seat.model or account.model
    billing = _LOGINS[account.login][1] if account.login in _LOGINS else Phrase("Gemini CLI's {} login", account.login)
    # `auto` spends a request on choosing a model for each prompt. Flash is open to every account.
    return Probe(model="flash" if model.startswith("auto") else model, billing=billing)


class Gemini(AcpRuntime):
    program = "gemini"

    def arguments(self) -> list[str]:
        # No server has that name.
        return ["--acp", f"--model={self.desk.seat.model}", "--extensions=none", "--allowed-mcp-server-names=seat"]

    def furnish(self, scratch: Path) -> Mapping[str, str]:
        account, folder = Account(self.desk.environment), scratch / ".gemini"
        link_login(account.folder, folder, _LOGIN_FILES)
        (folder / "tmp/seat").mkdir(parents=True)
        (folder / "tmp/seat/chats").symlink_to(self.history.folder)
        # It saves these two characters raw, and on loading takes them for line ends and drops the message.
        for chat in self.history.folder.glob("session-*.jsonl") if self.history.answered else ():
            saved = chat.read_bytes()
            chat.write_bytes(saved.replace("\u2028".encode(), rb"\u2028").replace("\u2029".encode(), rb"\u2029"))
        self.directory = scratch / "seat"
        self.directory.mkdir()
        (self.directory / ".env").touch()  # ends the search for one in the folders above
        # Only a hook is told why the model stopped. It runs on each piece of a reply.
        self._stops, self._text = scratch / "stops", ""
        note = f"""grep -o '"finishReason":"[^"]*"' >>{shlex.quote(str(self._stops))}; true"""
        settings: dict[str, Any] = _SETTINGS | {
            "security": {"auth": {"selectedType": account.login}},
            "hooks": {"AfterModel": [{"hooks": [{"type": "command", "command": note}]}]},
            "modelConfigs": {"customOverrides": self._thinking()},
        }
        (folder / "settings.json").write_text(json.dumps(settings))
        return account.saved_variables | {
            "GEMINI_CLI_HOME": str(scratch),
            "GEMINI_SYSTEM_MD": str(self.system_file),
            "GEMINI_CLI_NO_RELAUNCH": "true",
            "GEMINI_CLI_TRUST_WORKSPACE": "true",  # it is empty, and hooks need the trust
            "NO_BROWSER": "true",
        }

    def _thinking(self) -> list[Event]:
        if not self.desk.seat.thinking:
            return []
        level, budget = _THINKING.get(self.desk.seat.thinking, ("HIGH", 24576))
        families = {"chat-base-3": {"thinkingLevel": level}, "chat-base-2.5": {"thinkingBudget": budget}}
        return [
            {"match": {"model": family}, "modelConfig": {"generateContentConfig": {"thinkingConfig": thinking}}}
            for family, thinking in families.items()
        ]

    def notice(self, event: Event) -> None:
        match event.get("params", {}).get("update"):
            case {"sessionUpdate": "agent_thought_chunk"} if not self._text:
                self.wrote("")
            case {"sessionUpdate": "agent_message_chunk", "content": {"text": more}} if more:
                self._text += more
                self.wrote(more)

    def reply(self, result: Event) -> Reply:
        words, self._text = self._text, ""
        counts = result.get("usage", {})
        usage = Usage(
            input_tokens=counts.get("inputTokens", 0),
            cached_tokens=counts.get("cachedReadTokens", 0),
            output_tokens=counts.get("outputTokens", 0) + counts.get("thoughtTokens", 0),
        )
        if result["stopReason"] == "max_tokens":  # said only of a prompt that it has not sent
            raise Failure("overflow", Phrase("The conversation has filled Gemini's context window."))
        stops = self._stops.read_text().split('"') if self._stops.exists() else []
        self._stops.unlink(missing_ok=True)
        stop = (stops[-2] if len(stops) > 1 else None) if result["stopReason"] == "end_turn" else result["stopReason"]
        if stop not in ("STOP", "MAX_TOKENS"):
            raise odd_stop(stop, usage)
        asked = self.desk.seat.model or ""
        model = next((used["model"] for used in reversed(result["_meta"]["quota"]["model_usage"])), asked)
        if asked not in _ALIASES and model.removesuffix("-customtools") != asked:
            raise Failure("model", Phrase("Gemini CLI put '{}' in the place of '{}'.", model, asked), usage=usage)
        return Reply(text=words, model=model, usage=usage, truncated=stop == "MAX_TOKENS")


connect = Gemini
FACTS = RuntimeFacts(
    install=Phrase("run `npm install -g @google/gemini-cli`, then `gemini` and sign in"),
    program=Gemini.program,
    provider="google",
    reports_cost=False,
    credentials=lambda desk: {
        "variables": (account := Account(desk.environment)).saved_variables,
        "login": read_tool_file(account.folder / _LOGIN_FILES[0]),
    },
)
