"""What the commands share: errors and exit codes, output, and the argument that names a discussion."""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from typing import Any, NoReturn

import click
import msgspec
from click.shell_completion import CompletionItem

from meeting_api import Discussion, EngineError, Plan, Status, Usage, UserError, discussions
from meeting_api.launch import own_this_process
from meeting_text import printable, read_standard_input

EXIT_CODES = {"done": 0, "stopped": 1, "not-exists": 1, "waiting": 3, "running": 4}
NOT_AS_REQUIRED = 5
INTERRUPTED = 130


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
        fail(error, 2)
    except (EngineError, OSError) as error:
        fail(error, 1)


def fail(error: object, code: int) -> NoReturn:
    note(f"Error: {error}")
    sys.exit(code)


def out(text: object) -> None:
    click.echo(printable(str(text)))


def note(text: object) -> None:
    click.echo(printable(str(text)), err=True)


def out_json(value: object) -> None:
    """One line, in ASCII: any locale can print it, and no character of a model's can reach the terminal."""
    import json

    click.echo(json.dumps(msgspec.to_builtins(value, enc_hook=str)))


def answer(as_json: bool, value: object, *lines: object) -> None:
    """A command's answer: the value for a program, or the lines for a person."""
    if as_json:
        out_json(value)
    elif lines:
        out("\n".join(map(str, lines)))


def out_table(heads: Sequence[str], rows: Sequence[Sequence[object]], *, err: bool = False) -> None:
    # Only Rich's measure of width is used: importing its tables, or tabulate, would add half to the time of `status`.
    cells = [[printable(str(cell)) for cell in row] for row in (heads, *rows)]
    measure: Any = len
    if not all(cell.isascii() for row in cells for cell in row):
        from rich.cells import cell_len as measure
    widths = [max(map(measure, column)) for column in zip(*cells, strict=True)]
    padded = ([cell + " " * (width - measure(cell)) for cell, width in zip(row, widths, strict=True)] for row in cells)
    click.echo("\n".join("  ".join(row).rstrip() for row in padded), err=err)


def spending(usage: Usage) -> str:
    cached = f" ({usage.cached_tokens:,} cached)" if usage.cached_tokens else ""
    cost = usage.dollars or "cost unknown"
    return f"{usage.calls} requests, {usage.input_tokens:,} tokens in{cached}, {usage.output_tokens:,} out, {cost}"


def note_bills(plans: Iterable[Plan]) -> None:
    """Who pays, once for each model."""
    bills = ((seat.served_by, plan.probes[seat.name].billing) for plan in plans for seat in plan.setup.config.seats)
    for model, billing in dict.fromkeys(bills):
        note(f"  {model} bills {billing}")


def handle(path: str | os.PathLike[str]) -> str:
    """The shortest way to name a discussion in a command, quoted for a shell."""
    import shlex

    folder, name = os.path.split(path)
    short = name.removeprefix("discussion-")
    is_short = folder == os.getcwd() and short != name and not short.startswith("-")  # noqa: PTH109
    return shlex.quote(short if is_short else os.fspath(path))


def next_step(status: Status) -> str:
    """Why a discussion is not done, and what to type."""
    name = handle(status.path)
    if status.state == "not-exists":
        return str(Discussion(status.path).directory.missing())
    if status.state == "stopped":
        return f"Stopped. {status.reason}\nTo go on: meeting resume {name}"
    if status.state == "waiting":
        approve = f"To approve: meeting approve {name}\n" if status.approvable else ""
        return f"Waiting for you. {status.reason}\n{approve}To answer, or ask for a change: meeting say {name} TEXT"
    return f"It is running in the background. To follow it: meeting watch {name}   To stop it: meeting stop {name}"


class DiscussionType(click.ParamType):  # type: ignore[type-arg,unused-ignore]
    name = "discussion"

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Discussion:
        return value if isinstance(value, Discussion) else Discussion(value)

    def get_missing_message(self, param: click.Parameter, ctx: click.Context | None) -> str:
        return "Name the discussion; `meeting list` shows those in this folder."

    def shell_complete(self, ctx: click.Context, param: click.Parameter, incomplete: str) -> list[CompletionItem]:
        names = [os.path.basename(status.path).removeprefix("discussion-") for status in discussions()]  # noqa: PTH119
        matching = [CompletionItem(name) for name in names if name.startswith(incomplete)]
        return matching or [CompletionItem(incomplete, type="dir")]


discussion_argument = click.argument("discussion", type=DiscussionType(), metavar="DIR")
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
models_option = click.option("--models", metavar="MODELS", help="Other models: one for all, or a=MODEL,b=MODEL.")


def text_or_stdin(text: str) -> str:
    return read_standard_input() if text == "-" else text
