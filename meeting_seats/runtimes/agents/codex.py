"""Codex, kept alive as its app server.

Codex cannot confine what its shell reads, so a seat has no tools unless `--tools full`. Its threads are ephemeral:
we keep the turns, and hand them to each new process.
"""

import shutil
import tempfile
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from msgspec.structs import replace

from meeting_seats.runtimes.agents.process import Child, Event
from meeting_seats.runtimes.agents.tool import ToolRuntime, odd_stop
from meeting_seats.runtimes.errors import classify
from meeting_seats.runtimes.history import Transcript
from meeting_seats.runtimes.machine import read_tool_file, recorded_model
from meeting_seats.runtimes.prices import CacheWritingUsage
from meeting_seats.runtimes.settings import home
from meeting_types import VERSION, Config, Desk, Failure, Probe, Reply, RuntimeFacts, Seat, Usage
from meeting_types.phrase import Phrase

_ALWAYS_OFF = ("multi_agent", "goals", "memories", "unbounded_connection_retries", "daemon_auto_start")
_EXTENSION_FEATURES = ("plugins", "apps", "hooks", "tool_suggest")
_TOOL_FEATURES = (
    "shell_tool",
    "shell_snapshot",
    "view_image",
    "image_generation",
    "browser_use",
    "computer_use",
    "sleep_tool",
    "code_mode_host",  # newer models are offered a script runner in any case; this makes it refuse
)
_NO_RETRIES = {"request_max_retries": 0, "stream_max_retries": 0}
_KEYRING_FIX = Phrase(
    "log in to a Codex folder for meetings alone (`mkdir ~/.codex-meeting; export CODEX_HOME=~/.codex-meeting;"
    " codex login`), or allow that file with --extensions"
)


class Account:
    """The user's Codex folder."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.environment = environment
        self.folder = Path(environment.get("CODEX_HOME") or home(environment) / ".codex").absolute()
        self.config = read_tool_file(self.folder / "config.toml", tomllib.loads)
        self.login = read_tool_file(self.folder / "auth.json")
        self.provider: str = self.config.get("model_provider", "openai")
        self.in_keyring = not self.login and self.config.get("cli_auth_credentials_store") in ("keyring", "auto")
        self.entry: dict[str, Any] = self.config.get("model_providers", {}).get(self.provider, {})
        uses_login = self.provider == "openai" or self.entry.get("requires_openai_auth")
        # The keyring files a login under the folder's path, so Codex finds it from no other folder.
        self.needs_own_folder = self.in_keyring and uses_login
        names = () if self.login or self.in_keyring else ("CODEX_API_KEY", "OPENAI_API_KEY")
        self.key_variable = next((name for name in names if environment.get(name)), None)

    def billing(self) -> str | None:
        if self.provider != "openai":
            variable = self.entry.get("env_key")
            usable = not variable or self.environment.get(variable)
            return Phrase("the provider {} in Codex's config.toml", self.provider) if usable else None
        if self.login:
            paid = self.login.get("auth_mode") == "apikey" or not self.login.get("tokens")
            return (
                Phrase("paid API calls on the key that Codex has saved")
                if paid
                else Phrase("your ChatGPT subscription")
            )
        if self.in_keyring:
            return Phrase("the login that Codex keeps in the keyring")
        return self.key_variable and Phrase("paid API calls on {}", self.key_variable)

    def instructions(self) -> Path | None:
        """The file that Codex puts before every prompt when it runs in this folder. No switch turns that off."""
        paths = (self.folder / name for name in ("AGENTS.override.md", "AGENTS.md"))
        return next((path for path in paths if path.is_file() and path.read_bytes().strip()), None)

    def provider_without_retries(self) -> dict[str, Any]:
        if self.entry:
            return {"model_providers": {self.provider: _NO_RETRIES}}
        if self.provider != "openai":
            return {}
        # A built-in provider cannot be adjusted, so this one restates it. With no base URL, the login picks one.
        twin: dict[str, Any] = {"name": "OpenAI", "wire_api": "responses", **_NO_RETRIES}
        twin |= {"env_key": self.key_variable} if self.key_variable else {"requires_openai_auth": True}
        if url := self.config.get("openai_base_url") or self.environment.get("OPENAI_BASE_URL"):
            twin["base_url"] = url
        return {"model_provider": "agents-meeting", "model_providers": {"agents-meeting": twin}}


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    account = Account(environment)
    if not (billing := account.billing()):
        return Probe(
            problem=Phrase("it is not logged in"), fix=Phrase("run `codex login`, or set the key of its provider")
        )
    if not config.extensions and account.needs_own_folder and (private := account.instructions()):
        return Probe(problem=Phrase("with its login in the keyring, it would send your {}", private), fix=_KEYRING_FIX)
    return Probe(
        model=seat.model or account.config.get("model"),
        thinking=account.config.get("model_reasoning_effort"),
        billing=billing,
        reads_files=config.tools == "full",
    )


class Codex(ToolRuntime):
    program = "codex"
    history: Transcript

    def __init__(self, desk: Desk) -> None:
        super().__init__(desk if desk.tools == "full" else replace(desk, tools="none"), Transcript(desk))
        self._account = Account(desk.environment)
        self._thread = self._model = ""
        self._counted = Event()

    def arguments(self) -> list[str]:
        off = [*_ALWAYS_OFF, *(() if self.desk.extensions else _EXTENSION_FEATURES)]
        off += () if self.desk.tools == "full" else _TOOL_FEATURES
        # --disable would refuse a feature that this version lacks.
        overrides = [f"features.{name}=false" for name in off]
        # Newer models get sub-agents whatever the feature says.
        overrides.append("agents.enabled=false")
        if not self.desk.extensions:
            overrides.append("skills.bundled.enabled=false")
        return ["app-server", *(word for override in overrides for word in ("-c", override))]

    def prepare(self) -> Mapping[str, str]:
        if self.desk.extensions:
            return {}
        # No switch keeps Codex from loading its folder's AGENTS.md, or from logging there.
        self.scratch = Path(tempfile.mkdtemp(prefix="agents-meeting-codex-"))
        if self._account.needs_own_folder:
            # Its logs are in its databases, and those can still be kept out of the user's folder.
            return {"CODEX_SQLITE_HOME": str(self.scratch)}
        if self._account.login:
            # Codex saves through the link, so a refreshed token reaches the user's file.
            (self.scratch / "auth.json").symlink_to(self._account.folder / "auth.json")
        if (self._account.folder / "config.toml").exists():
            shutil.copyfile(self._account.folder / "config.toml", self.scratch / "config.toml")
        return {"CODEX_HOME": str(self.scratch)}

    async def greet(self, child: Child) -> None:
        client = {"name": "agents-meeting", "version": VERSION}
        await _call(child, "initialize", clientInfo=client, capabilities={"experimentalApi": True})
        child.send({"method": "initialized"})
        # With no environment, Codex offers no tool that touches files.
        confined = {"sandbox": "read-only", "environments": []}
        started = await _call(
            child,
            "thread/start",
            ephemeral=True,
            model=self.desk.seat.model,
            baseInstructions=self.desk.system,
            approvalPolicy="never",
            config=await self._config(child),
            **({"sandbox": "danger-full-access"} if self.desk.tools == "full" else confined),
        )
        # The file may have been written since the probe. Nothing has been sent yet.
        if not self.desk.extensions and (loaded := started.get("instructionSources")):
            raise Failure("rejected", Phrase("Codex would send your {}. To fix it, {}.", loaded[0], _KEYRING_FIX))
        self._thread, self._model, self._counted = started["thread"]["id"], started["model"], {}
        if items := [_item(**message) for message in self.history.messages()]:
            await _call(child, "thread/inject_items", threadId=self._thread, items=items)

    async def _config(self, child: Child) -> dict[str, Any]:
        config = self._account.provider_without_retries() | {"notify": [], "include_permissions_instructions": False}
        if thinking := self.desk.seat.thinking:
            config["model_reasoning_effort"] = "none" if thinking == "off" else thinking
        if self.desk.tools != "full":
            config |= {"web_search": "disabled", "include_environment_context": False}
        if not self.desk.extensions:
            # `$name` anywhere in a prompt inlines that skill, unless the skill itself is turned off.
            places = (await _call(child, "skills/list"))["data"]
            skills = [{"path": skill["path"], "enabled": False} for place in places for skill in place["skills"]]
            config |= {
                "skills": {"include_instructions": False, "config": skills},
                "mcp_servers": {name: {"enabled": False} for name in self._account.config.get("mcp_servers", ())},
                "developer_instructions": "",
                "project_doc_max_bytes": 0,
            }
        return config

    async def turn(self, child: Child, text: str) -> Reply:
        parameters = {"threadId": self._thread, "input": [{"type": "text", "text": text}]}
        child.send({"id": "turn/start", "method": "turn/start", "params": parameters})
        words, before = "", self._counted
        while True:
            event = await _receive(child)
            match event.get("method"), event.get("params"):
                case "item/completed", {"item": {"type": "agentMessage", "text": said}}:
                    words = said or words
                case "item/started", {"item": {"type": "agentMessage" | "reasoning"}}:
                    self.tell("")
                case "item/agentMessage/delta", {"delta": more} if more:
                    self.tell(more)
                case "item/started", {"item": {"type": "contextCompaction"}}:
                    raise Failure("overflow", Phrase("The conversation has filled Codex's context window."))
                case "thread/tokenUsage/updated", {"tokenUsage": {"total": total}}:
                    self._counted = total
                case "error", {"error": error, "willRetry": True}:
                    raise _failure(error, self._usage_since(before))
                case "turn/completed", {"turn": turn}:
                    error, usage = turn["error"], self._usage_since(before)
                    # Codex reports the output limit as a failed turn, after the text.
                    if error and "max_output_tokens" not in error["message"]:
                        raise _failure(error, usage)
                    if not error and turn["status"] != "completed":
                        raise odd_stop(turn["status"], usage)
                    return Reply(text=words, model=self._model, usage=usage, truncated=bool(error))

    def _usage_since(self, before: Event) -> Usage:
        names = ("inputTokens", "cachedInputTokens", "cacheWriteInputTokens", "outputTokens")
        read, cached, stored, said = (max(0, self._counted.get(name, 0) - before.get(name, 0)) for name in names)
        return CacheWritingUsage(input_tokens=read, cached_tokens=cached, cache_write_tokens=stored, output_tokens=said)


def _item(role: str, content: str) -> Event:
    part = {"type": "input_text" if role == "user" else "output_text", "text": content}
    return {"type": "message", "role": role, "content": [part]}


def _failure(error: Event, usage: Usage) -> Failure:
    # The kind says more than the message: for HTTP 500, that speaks only of high demand.
    kind = error.get("codexErrorInfo")
    label = f"[{kind}]" if isinstance(kind, str) and kind != "other" else None
    parts = (error["message"], error.get("additionalDetails"), label)
    return classify(" ".join(filter(None, parts)), usage=usage)


async def _call(child: Child, method: str, **parameters: object) -> Event:
    child.send({"id": method, "method": method, "params": parameters})
    while (event := await _receive(child)).get("id") != method:
        pass
    return Event(event["result"])


async def _receive(child: Child) -> Event:
    event = await child.receive()
    if "error" in event:
        raise classify(event["error"]["message"], otherwise="rejected")
    # A question for the user blocks Codex until it is answered.
    if "id" in event and "method" in event:
        child.send({"id": event["id"], "error": {"code": -32601, "message": "Nobody is here to answer."}})
    return event


connect = Codex
FACTS = RuntimeFacts(
    install=Phrase("run `npm install -g @openai/codex`, then `codex login`"),
    program=Codex.program,
    provider="openai",
    reports_cost=False,
    credentials=lambda desk: {"login": (account := Account(desk.environment)).login, "config": account.config},
    shell_model=lambda env: recorded_model(
        env.get("CODEX_THREAD_ID"), Account(env).folder, "sessions/*/*/*/*{}.jsonl", b'"type":"turn_context"'
    ),
)
