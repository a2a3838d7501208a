"""What the user's machine offers a tool: its program, its files and its variables."""

import json
import re
import shutil
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from meeting_types import Desk, Price

# What ties a process to the agent session or the repository that we were started from. Logins and settings stay.
_INHERITED = re.compile(
    r"GIT_.*|AI_AGENT|OSC7577_TOKEN"
    r"|PI_(CODING_AGENT(_SESSION_DIR)?|SESSION_.*|PROVIDER|MODEL|REASONING_LEVEL)"
    r"|CLAUDECODE|CLAUDE_(PID|EFFORT|ENV_FILE|JOB_DIR|PROJECT_DIR|SESSION_.*|AGENT_SDK_.*)"
    r"|CLAUDE_CODE_(ENTRYPOINT|EXECPATH|SSE_PORT|TASK_LIST_ID|CHILD_.*|SESSION_.*|MESSAGING_.*|REMOTE.*|RESUME_.*)"
    r"|CODEX_(CI|THREAD_ID|SESSION_ID|SANDBOX.*|PERMISSION_PROFILE|TOOL_CALL_.*|INTERNAL_.*|EXEC_SERVER_.*)"
    r"|GEMINI_(CLI|CLI_IDE_.*|SANDBOX|WRITE_SYSTEM_MD|TELEMETRY_.*)"
    r"|OPENCODE(_(PID|CLIENT|PURE|PERMISSION|AUTO_SHARE|CONFIG_.*|SERVER_.*|EXPERIMENTAL))?"
)


def find_program(name: str, environment: Mapping[str, str]) -> str | None:
    path = shutil.which(name, path=environment.get("PATH", ""))
    return path and str(Path(path).absolute())


def seat_environment(desk: Desk) -> dict[str, str]:
    kept = {name: value for name, value in desk.environment.items() if not _INHERITED.fullmatch(name)}
    return kept | {"AGENTS_MEETING_SEAT": desk.seat.name}


def recorded_model(session: str | None, folder: Path, pattern: str, mark: bytes) -> tuple[str, None] | None:
    """The last model on a line with this `mark` in a session's file, for a tool that puts it in no variable."""
    if not re.fullmatch(r"[\w-]+", session or ""):
        return None
    files = folder.glob(pattern.format(session))
    lines = (line for file in files for line in file.read_bytes().split(b"\n") if mark in line)
    models = [found[1].decode() for line in lines if (found := re.search(rb'"model":"([^"<]+)"', line))]
    return models[-1] if models else "", None


def price_in(model: Mapping[str, Any], cached: str) -> Price | None:
    """The price in a model's entry in a tool's settings. Tools write zeros where none is known."""
    cost = model.get("cost", {})
    rates = {"input": cost.get("input", 0), "output": cost.get("output", 0), "cached": cost.get(cached)}
    try:
        return msgspec.convert(rates, Price) if any(rates.values()) else None
    except msgspec.ValidationError:
        return None


def read_tool_file(path: Path, parse: Callable[[str], Any] = json.loads) -> dict[str, Any]:
    """A tool's own settings. One that is missing or broken counts as empty: the tool will say what is wrong."""
    try:
        content = parse(path.read_text(encoding="utf-8-sig"))
    except (OSError, ValueError):
        return {}
    return content if isinstance(content, dict) else {}
