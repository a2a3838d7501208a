"""What the skill and the MCP server need: their caller is a model, which may have been misled by what it read."""

import os
import shlex
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any

from meeting_api.machine import saved_defaults
from meeting_api.plan import Plan
from meeting_api.preparing import choose_snapshot, plan_of
from meeting_api.saved import build
from meeting_api.setup.build import current_project
from meeting_api.setup.options import confined, values_of
from meeting_evidence.snapshot import Files
from meeting_evidence.source import Selection
from meeting_seats.runtimes.caller import callers_model
from meeting_store.own_files import OwnFiles
from meeting_text import template_path, user_path
from meeting_types import Config, UserError

SKILL = "meeting-discuss"
SKILL_FOLDERS = {"claude": ".claude", "codex": ".agents"}


def install_skill(hosts: Sequence[str], *, project: bool) -> list[Path]:
    """Write the skill for these tools, or for all: in this folder if `project`, and else in the user's home.

    A file of it that the user has edited is kept, as `NAME.edited.EXT` if there is a new version.
    """
    roots = {host: (Path.cwd() if project else Path.home()) / SKILL_FOLDERS[host] for host in hosts or SKILL_FOLDERS}
    if "claude" in roots and not project and (moved := os.environ.get("CLAUDE_CONFIG_DIR")):
        roots["claude"] = Path(moved)
    # An agent's shell may not have the PATH of this one.
    launcher = shlex.join([sys.executable, "-P", "-c", "from meeting_cli import main; main()"])
    files = {
        "SKILL.md": template_path("skill/SKILL.md").read_bytes(),
        "scripts/discuss.sh": template_path("skill/discuss.sh").read_bytes(),
        "scripts/meeting": os.fsencode(f'#!/bin/sh\nexec {launcher} "$@"\n'),
        "scripts/.gitignore": b"meeting\n.written.jsonl\n",
    }
    folders = [root / "skills" / SKILL for root in roots.values()]
    if linked := [folder for folder in folders if folder.is_symlink()]:
        raise UserError(f"{linked[0]} is a link, and what it points to would be overwritten. Remove it first.")
    for folder in folders:
        (folder / "scripts").mkdir(parents=True, exist_ok=True)
        OwnFiles(folder, "scripts/.written.jsonl").write(files)
        for name, content in files.items():
            (folder / name).chmod(0o755 if content.startswith(b"#!") else 0o644)
    return folders


def prepare_for_caller(given: Mapping[str, Any], *, show_project: bool, tell: Callable[[str], None]) -> Plan:
    """A spec on the calling agent's own model and project, unless the options name others."""
    options, saved = dict(given), saved_defaults(given)
    if "models" in options:
        saved["models"] = options.pop("models")
    elif "runtime" not in options:
        saved |= callers_model(os.environ, tell)
    # The spec is likely to lie in the project, and holds every seat's role.
    spec = [user_path(options["spec"])]

    def choose(selection: Selection) -> Files:
        if selection.diff and not show_project:
            raise UserError("--diff and --no-codebase exclude each other. Drop one.")
        if show_project and "codebase" not in options and not selection.diff:
            try:
                return choose_snapshot(selection._replace(roots=(current_project(),), here=Path.cwd()), spec)
            except UserError as error:
                tell(f"The project is not shown to the seats. {error}")
        return choose_snapshot(selection if show_project else Selection(), spec)

    return plan_of(build(options, saved), choose=choose, trusted=False)


def prepare_confined(options: Mapping[str, Any]) -> Plan:
    """As `prepare`, but no option and no saved default can let a seat write or run anything."""
    if "-" in values_of(options, "context_file"):
        raise UserError("Standard input carries the protocol. Pass the text as `background`.")
    built = build(options, confined(saved_defaults(options)))
    require_confined(built.setup.config)
    return plan_of(built, trusted=False)


def require_confined(config: Config) -> None:
    if config.unconfined:
        raise UserError("Its seats have --tools full or --extensions. Only the user can run it, in a terminal.")
