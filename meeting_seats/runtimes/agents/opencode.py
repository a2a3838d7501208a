"""OpenCode, over the Agent Client Protocol. opencode_seat.js runs inside it, and sends the `seat/` events."""

import json
import re
import secrets
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import json5

from meeting_seats.runtimes.agents.acp import AcpRuntime, call, link_login
from meeting_seats.runtimes.agents.process import Child, Event
from meeting_seats.runtimes.agents.tool import odd_stop
from meeting_seats.runtimes.errors import classify
from meeting_seats.runtimes.machine import price_in, read_tool_file
from meeting_seats.runtimes.prices import CacheWritingUsage
from meeting_seats.runtimes.settings import home
from meeting_types import Config, Failure, Probe, Reply, RuntimeFacts, Seat, Usage
from meeting_types.phrase import Phrase, series

_FOLDERS = {"CONFIG": ".config", "DATA": ".local/share", "STATE": ".local/state", "CACHE": ".cache"}
_OFF = ("AUTOUPDATE", "MODELS_FETCH", "LSP_DOWNLOAD", "PROJECT_CONFIG", "CLAUDE_CODE", "EXTERNAL_SKILLS", "AUTOCOMPACT")
_SETTINGS = {
    "autoupdate": False,
    "share": "disabled",
    "snapshot": False,
    "default_agent": "seat",
    "agent": {"title": {"disable": True}, "seat": {"mode": "primary", "permission": {"*": "deny"}}},
    "plugin": [Path(__file__).with_name("opencode_seat.js").as_uri()],
}


class Account:
    """The user's OpenCode folders. Of their settings, only the providers and the model are used."""

    def __init__(self, environment: Mapping[str, str]) -> None:
        self.folders = {
            kind: Path(environment.get(f"XDG_{kind}_HOME") or home(environment) / usual, "opencode").absolute()
            for kind, usual in _FOLDERS.items()
        }
        self.environment = environment
        self.logins = read_tool_file(self.folders["DATA"] / "auth.json")
        recent = read_tool_file(self.folders["STATE"] / "model.json").get("recent")
        self.model = "{providerID}/{modelID}".format_map(recent[0]) if recent else None
        self.providers: dict[str, Any] = {}
        files = [self.folders["CONFIG"] / name for name in ("config.json", "opencode.json", "opencode.jsonc")]
        for file in [*files, *map(Path, filter(None, [environment.get("OPENCODE_CONFIG")]))]:
            settings = read_tool_file(file, json5.loads)
            self.model = settings.get("model", self.model)
            # `{file:PATH}` counts from the file that holds it.
            beside = json.dumps(f"{file.absolute().parent}/")[1:-1].replace("\\", r"\\")
            providers = json.dumps(settings.get("provider", {}))
            self.providers |= json.loads(re.sub(r"(?<=\{file:)(?![/~])", beside, providers))

    def billing(self, provider: str) -> str | None:
        if login := self.logins.get(provider):
            return Phrase(
                "{}'s {} {}",
                "OpenCode",
                provider,
                Phrase("login") if login.get("type") == "oauth" else Phrase("API key"),
            )
        if provider in self.providers or provider == "opencode":
            return Phrase("OpenCode's provider {}", provider)
        listed = read_tool_file(self.folders["CACHE"] / "models.json").get(provider, {}).get("env", ())
        names = (*listed, provider.upper().replace("-", "_") + "_API_KEY")
        return next((Phrase("{}, paid by {}", provider, name) for name in names if self.environment.get(name)), None)


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    account = Account(environment)
    # Left to choose, OpenCode would send the discussion to a free service of its own.
    provider, slash, name = (model := seat.model or account.model or "").partition("/")
    if not slash:
        fix = Phrase("choose one in `opencode` with /models, or name one that `opencode models` lists")
        return Probe(problem=Phrase("it needs a model, written PROVIDER/MODEL"), fix=fix)
    if not (billing := account.billing(provider)):
        return Probe(
            problem=Phrase("it has no login or key for the provider '{}'", provider),
            fix=Phrase("run `opencode auth login`"),
        )
    entry = account.providers.get(provider, {}).get("models", {}).get(name, {})
    return Probe(
        model=model,
        billing=billing,
        price=price_in(entry, "cache_read"),
        window=entry.get("limit", {}).get("context") or None,
    )


class OpenCode(AcpRuntime):
    program = "opencode"
    _step: Event | None

    def arguments(self) -> list[str]:
        return ["acp", "--hostname=127.0.0.1"]

    def furnish(self, scratch: Path) -> Mapping[str, str]:
        account = Account(self.desk.environment)
        link_login(account.folders["DATA"], scratch / "DATA/opencode", ["auth.json"])
        link_login(account.folders["CACHE"], scratch / "CACHE/opencode", ["models.json"])
        self.directory = Path("/")  # a conversation can go on only from the folder where it began
        self._step, self._text = None, ""
        settings = scratch / "settings.json"
        settings.write_text(json.dumps(_SETTINGS | {"model": self.desk.seat.model, "provider": account.providers}))
        return {
            **{f"XDG_{kind}_HOME": str(scratch / kind) for kind in _FOLDERS},
            **{f"OPENCODE_DISABLE_{name}": "1" for name in _OFF},
            "OPENCODE_DISABLE_FFF": "1",  # its index of files
            "OPENCODE_EXPERIMENTAL_DISABLE_FILEWATCHER": "1",
            "OPENCODE_TEST_HOME": str(scratch),  # the only way to keep it from loading ~/.opencode
            "OPENCODE_CONFIG": str(settings),
            "OPENCODE_DB": str(self.history.folder / "sessions.db"),
            "OPENCODE_SERVER_PASSWORD": secrets.token_hex(),  # it listens on a port
            "AGENTS_MEETING_SYSTEM": str(self.system_file),
            "npm_config_offline": "true",
        }

    async def configure(self, child: Child, session: Event) -> None:
        options = {option["id"]: option for option in session["configOptions"]}
        # It takes another model in the place of one that it does not know.
        if options.get("model", {}).get("currentValue") != (asked := self.desk.seat.model):
            raise Failure(
                "model", Phrase("OpenCode has no model '{}', or no key for it. See `opencode models`.", asked)
            )
        if self.desk.seat.thinking and "effort" in options:
            level = "none" if self.desk.seat.thinking == "off" else self.desk.seat.thinking
            if level not in (levels := [choice["value"] for choice in options["effort"]["options"]]):
                raise Failure("thinking", Phrase("The thinking levels of {} are: {}.", asked, series(levels)))
            choice = {"sessionId": self.session_id, "configId": "effort", "value": level}
            await call(child, "session/set_config_option", choice)

    def notice(self, event: Event) -> None:
        match event.get("method"), event.get("params"):
            case "seat/writing", {"text": piece}:
                self.wrote(piece)
            case "seat/text", {"text": text}:
                self._text += text
            case "seat/step", step:
                self._step = step
            case "seat/retry", {"message": message}:
                raise classify(message)
            case "seat/error", {"data": {"message": message} as data}:
                raise classify(f"{message} {data.get('responseBody', '')}", data.get("statusCode"))
            case "seat/again", _:
                self.reply({"stopReason": "again"})

    def reply(self, result: Event) -> Reply:
        step, text = self._step, self._text
        self._step, self._text = None, ""
        if not step:
            raise odd_stop(None, Usage())
        tokens, cache = step["tokens"], step["tokens"]["cache"]
        usage = CacheWritingUsage(
            input_tokens=tokens["input"] + cache["read"] + cache["write"],
            cached_tokens=cache["read"],
            cache_write_tokens=cache["write"],
            output_tokens=tokens["output"] + tokens["reasoning"],
            cost_usd=step["cost"] or None,  # 0 for a model that has no price
        )
        if step["reason"] not in ("stop", "length") or result["stopReason"] not in ("end_turn", "max_tokens"):
            raise odd_stop(step["reason"], usage)
        return Reply(text=text, model=self.desk.seat.model or "", usage=usage, truncated=step["reason"] == "length")


connect = OpenCode
FACTS = RuntimeFacts(
    install=Phrase("run `npm install -g opencode-ai`, then `opencode auth login`"),
    program=OpenCode.program,
    credentials=lambda desk: {"logins": (account := Account(desk.environment)).logins, "providers": account.providers},
)
