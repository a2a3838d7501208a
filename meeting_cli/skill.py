"""`meeting skill`: installing the skill, and starting a discussion on the model of the agent that runs it."""

import os
import re
import shlex
import sys
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from meeting_api import UserError
from meeting_cli.common import json_option, note, out, out_json
from meeting_cli.flags import GroupedCommand, discussion_flags, given
from meeting_text import template_path

if TYPE_CHECKING:
    from meeting_store.snapshot import Files
    from meeting_types import Codebase

NAME = "meeting-discuss"
_FOLDERS = {"claude": ".claude", "codex": ".agents"}
# Neither tool puts its model in a variable, but each names its session in one, and the model in that session's file.
_SESSIONS = {
    "codex": ("CODEX_THREAD_ID", "CODEX_HOME", ".codex", "sessions/*/*/*/*{}.jsonl", b'"type":"turn_context"'),
    "claude": ("CLAUDE_CODE_SESSION_ID", "CLAUDE_CONFIG_DIR", ".claude", "projects/*/{}.jsonl", b'"type":"assistant"'),
}


@click.group()
def skill() -> None:
    """Let a coding agent hold discussions."""


@skill.command()
@click.argument("hosts", nargs=-1, type=click.Choice(list(_FOLDERS), case_sensitive=False))
@click.option("--project", is_flag=True, help="Install it in this folder, and not for all your projects.")
@json_option
def install(hosts: tuple[str, ...], project: bool, as_json: bool) -> None:
    """Put the skill where Claude Code and Codex find it. By default, for both."""
    from meeting_store.files import replace_file

    roots = {host: (Path.cwd() if project else Path.home()) / _FOLDERS[host] for host in hosts or _FOLDERS}
    if "claude" in roots and not project and (moved := os.environ.get("CLAUDE_CONFIG_DIR")):
        roots["claude"] = Path(moved)
    # An agent's shell may not have the PATH of this one.
    launcher = shlex.join([sys.executable, "-P", "-c", "from meeting_cli import main; main()"])
    files = {
        "SKILL.md": template_path("skill/SKILL.md").read_bytes(),
        "scripts/discuss.sh": template_path("skill/discuss.sh").read_bytes(),
        "scripts/meeting": os.fsencode(f'#!/bin/sh\nexec {launcher} "$@"\n'),
        "scripts/.gitignore": b"meeting\n",
    }
    folders = [root / "skills" / NAME for root in roots.values()]
    if linked := [folder for folder in folders if folder.is_symlink()]:
        raise UserError(f"{linked[0]} is a link, and what it points to would be overwritten. Remove it first.")
    for folder in folders:
        (folder / "scripts").mkdir(parents=True, exist_ok=True)
        for name, content in files.items():
            replace_file(folder / name, content)
            (folder / name).chmod(0o755 if content.startswith(b"#!") else 0o644)
    (out_json if as_json else out)(folders if as_json else "\n".join(map(str, folders)))
    note(f"In Claude Code, type /{NAME}. In Codex, type ${NAME}.")


@skill.command(cls=GroupedCommand)
@click.argument("spec", metavar="SPEC")
@discussion_flags(
    without=("topic", "spec", "session", "cwd", "agents", "stances", "scenario", "auto_select"),
    helps={"models": "The model of each seat that the spec leaves at default, in place of the agent's own."},
)
@click.option("--no-codebase", is_flag=True, help="Show the seats none of the project's files.")
@json_option
def start(no_codebase: bool, as_json: bool, **flags: Any) -> None:
    """Start a spec on the calling agent's own model and project."""
    from meeting_api.plan import choose_snapshot, plan_of
    from meeting_cli.holding import announce
    from meeting_setup.build import build
    from meeting_setup.settings import load_settings

    options, saved = given(flags), load_settings(os.environ).defaults
    if "models" in options:
        saved = saved | {"models": options.pop("models")}
    elif "runtime" not in options:
        saved = saved | host_model(os.environ)
    # The spec is likely to lie in the project, and holds every seat's role.
    spec = [Path(options["spec"]).expanduser().resolve()]

    def choose(paths: Sequence[Path]) -> tuple["Files", "Codebase | None"]:
        if not no_codebase and "codebase" not in options:
            try:
                return choose_snapshot((_project(),), spec)
            except UserError as error:
                note(f"The project is not shown to the seats. {error}")
        return choose_snapshot(() if no_codebase else tuple(paths), spec)

    plan = plan_of(build(options, saved), choose=choose)
    announce(plan)
    discussion = plan.start()
    (out_json if as_json else out)(discussion.status() if as_json else discussion.path)


def host_model(environment: Mapping[str, str]) -> dict[str, str]:
    """The options that seat the model of the agent whose shell this is; none if there is no such agent."""
    if (model := environment.get("PI_MODEL")) and (provider := environment.get("PI_PROVIDER")):
        level = environment.get("PI_REASONING_LEVEL")
        return {"models": f"pi:{provider}/{model}", **({"thinking": level} if level else {})}
    for host, (session_variable, home_variable, home, pattern, mark) in _SESSIONS.items():
        if re.fullmatch(r"[\w-]+", session := environment.get(session_variable, "")):
            files = Path(environment.get(home_variable) or Path.home() / home).glob(pattern.format(session))
            lines = (line for file in files for line in file.read_bytes().split(b"\n") if mark in line)
            models = [found[1].decode() for line in lines if (found := re.search(rb'"model":"([^"<]+)"', line))]
            if not models:
                note(f"This session's model is not on record, so seats use {host}'s default. --models names another.")
            return {"models": f"{host}:{models[-1] if models else ''}"}
    return {}


def _project() -> Path:
    here = Path.cwd()
    own = [folder for folder in (here, *here.parents) if not Path.home().resolve().is_relative_to(folder)]
    if not own:
        raise UserError("This folder is or holds your home, with your keys. Name what they may read with --codebase.")
    return next((folder for folder in own if (folder / ".git").exists()), here)
