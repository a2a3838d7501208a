"""What the commands share: errors and exit codes, and the argument that names a discussion."""

import io
import os
import shlex
import sys
from collections.abc import Callable
from typing import Any

import click
from click.shell_completion import CompletionItem

import meeting_api
from meeting_api import EngineError, Monitor, Status, UserError, discussions, own_this_process
from meeting_cli.terminal.output import fail
from meeting_text import read_standard_input
from meeting_text.words import phrases, refuse_in

EXIT_CODES = {"done": 0, "stopped": 1, "not-exists": 1, "waiting": 3, "running": 4}
NOT_AS_REQUIRED = 5
INTERRUPTED = 130
_LANGUAGE = "meeting.language"


def run_program(command: click.Command, name: str) -> None:
    if sys.getfilesystemencoding() == "ascii":
        # Under a bare C locale Python could not even name a Chinese seat's files.
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    own_this_process()
    try:
        command.main(prog_name=name)
    except UserError as error:
        fail(error, 2, error.lang)
    except EngineError as error:
        fail(error, 1, error.lang)
    except OSError as error:
        fail(error, 1)


def speak(language: Callable[[], str]) -> None:
    """Whatever this command refuses from here on is refused in that language, which is looked up only then."""
    click.get_current_context().meta[_LANGUAGE] = language


def refuse_as_spoken(ctx: click.Context, error: UserError | EngineError) -> None:
    if _LANGUAGE in ctx.meta:
        refuse_in(ctx.meta[_LANGUAGE](), error)


def handle(path: str | os.PathLike[str]) -> str:
    """The shortest way to name a discussion in a command, quoted for a shell."""
    folder, name = os.path.split(path)
    short = name.removeprefix("discussion-")
    is_short = folder == os.getcwd() and short != name and not short.startswith("-")  # noqa: PTH109
    return shlex.quote(short if is_short else os.fspath(path))


def next_step(status: Status) -> str:
    """Why a discussion is not done, and what to type."""
    name, _ = handle(status.path), phrases(status.lang)
    if status.state == "not-exists":
        return str(Monitor(status.path).directory.missing())
    if status.state == "stopped":
        return _("Stopped. {}\nTo go on: meeting resume {}", status.reason, name)
    if status.state == "waiting":
        approve = _("To approve: meeting approve {}\n", name) if status.approvable else ""
        return _(
            "Waiting for you. {}\n{}To answer, or ask for a change: meeting say {} TEXT", status.reason, approve, name
        )
    return _(
        "It is running in the background. To follow it: meeting watch {}   To stop it: meeting stop {}", name, name
    )


class DiscussionType(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "discussion"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Monitor:
        found = Monitor(value) if param and param.name == "monitor" else meeting_api.Discussion(value)
        speak(lambda: found.status().lang)
        return found

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return "Name the discussion; `meeting list` shows those in this folder."

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        names = [os.path.basename(status.path).removeprefix("discussion-") for status in discussions()]  # noqa: PTH119
        matching = [CompletionItem(name) for name in names if name.startswith(incomplete)]
        return matching or [CompletionItem(incomplete, type="dir")]


discussion_argument = click.argument("discussion", type=DiscussionType(), metavar="DIR")
#: For the commands that must start quickly.
monitor_argument = click.argument("monitor", type=DiscussionType(), metavar="DIR")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
models_option = click.option("--models", metavar="MODELS", help="Other models: one for all, or a=MODEL,b=MODEL.")


def text_or_stdin(text: str) -> str:
    return read_standard_input() if text == "-" else text
