"""Mistakes on a command line: an option given twice, and the words of other tools that do what we do."""

from copy import copy

import click

from meeting_api import EngineError
from meeting_cli.commands.common import refuse_as_spoken
from meeting_types import UserError

_GATES = "Phases advance by themselves; a person passes a gate with: meeting approve DIR"
_TALK = "Seats speak by themselves. To speak: meeting say DIR TEXT   From an outside seat: meeting post DIR SEAT TEXT"
_PERSONA = "To write a persona: meeting personas new --description TEXT, or --role TEXT --industry TEXT"
_SCRIPT = 'A workshop writes what its plan lists: meeting run "Write a script that …" --format workshop'

#: By a command or an option that we do not have in that place, what to type.
EQUIVALENTS = {
    "--list-scenarios": "Use: meeting scenarios",
    "--approval-mode": "Seats only read, so nothing needs approval: drop it. To let them write and run: --tools full",
    **dict.fromkeys(("--description", "--name", "--industry"), _PERSONA),
    **dict.fromkeys(("--from-plan", "--preset"), _SCRIPT),
    **dict.fromkeys(("--topic", "--agents", "--scenario"), 'To run a discussion: meeting run "your question" …'),
    **dict.fromkeys(("--interactive", "--dry-run", "--port", "--web"), "`meeting run` has it."),
    "--list": "Use: meeting list [FOLDER]",
    "--status": "Use: meeting status DIR   For all in a folder: meeting list [FOLDER]",
    "--wait": "Use: meeting wait DIR",
    **dict.fromkeys(("--clean", "--cleanup"), "Use: meeting cleanup DIR"),
    "--start": "`meeting run` and `meeting start` both start it: drop it.",
    "--skip-setup": "Use: meeting resume DIR",
    "--spec-gen": "Use: meeting spec FOLDER",
    "--dir": "Name the discussion after the command, as in: meeting status DIR",
    "--cwd": "Name the folder after the command, as in: meeting list FOLDER",
    "-d": "Use: --format workshop --deliverable-type KIND",
    "init": 'Use: meeting start "your task" --format workshop --dir NAME [--deliverable-type KIND]',
    "advance": _GATES,
    "set-phase": f"{_GATES} [--force]",
    "set-role": 'Name the roles at the start with --agents, or ask the director: meeting say DIR "Add a role …"',
    **dict.fromkeys(("add-message", "respond", "challenge", "agree", "conclude"), _TALK),
    **dict.fromkeys(("topic", "posts"), "Use: meeting show DIR --transcript"),
    "validate": "Use: meeting verify DIR",
    "import": "Use: meeting start --format workshop --import FILE",
    "sync": "There is no need: DIR/state.md is written whenever a workshop comes to rest.",
}


def refuse_repeats(command: click.Command, context: click.Context, arguments: list[str]) -> None:
    """Click would keep the last value, and drop the others in silence."""
    if context.resilient_parsing or len(arguments) < 2 or isinstance(command, click.Group):
        return
    parameters = [copy(parameter) for parameter in command.params]
    single = [one for one in parameters if isinstance(one, click.Option) and not (one.is_flag or one.multiple)]
    # The skill's script puts its own --for before its caller's.
    single = [option for option in single if option.opts != ["--for"]]
    for option in single:
        option.multiple = True
    lenient = click.Context(command, **{**command.context_settings, "resilient_parsing": True})
    values = click.Command(command.name, params=parameters).make_parser(lenient).parse_args([*arguments])[0]
    for option in single:
        if isinstance(given := values.get(option.name or ""), list) and len(set(given)) > 1:
            raise UserError(f"{' or '.join(option.opts)} is given more than once, and takes one value. Give it once.")


def explained(error: click.UsageError) -> click.UsageError:
    if isinstance(error, click.NoSuchOption) and error.option_name in EQUIVALENTS:
        return click.UsageError(
            f"There is no option {error.option_name} here. {EQUIVALENTS[error.option_name]}", error.ctx
        )
    if isinstance(error, click.MissingParameter) and error.ctx and error.ctx.params.get("diff") not in (None, "true"):
        return click.UsageError(f"{error.format_message()} --diff took the word after it. Put --diff last.", error.ctx)
    if "extra argument" in error.message and "in quotes" not in error.message:
        is_gate = error.ctx and error.ctx.command.name == "gate"
        hint = "It shows every gate: meeting gate DIR" if is_gate else "Put text that has spaces in quotes."
        return click.UsageError(f"{error.message}. {hint}", error.ctx)
    return error


class Command(click.Command):
    """For a command that may be a program of its own. In a `Group`, any command gets the same."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        if not ctx.parent:
            refuse_repeats(self, ctx, args)
        try:
            return super().parse_args(ctx, args)
        except click.UsageError as error:
            raise explained(error) from None


class Group(Command, click.Group):
    def resolve_command(
        self, ctx: click.Context, args: list[str]
    ) -> tuple[str | None, click.Command | None, list[str]]:
        name, command, arguments = super().resolve_command(ctx, args)
        if command:
            refuse_repeats(command, ctx, arguments)
        return name, command, arguments

    def invoke(self, ctx: click.Context) -> object:
        try:
            return super().invoke(ctx)
        except click.UsageError as error:
            raise explained(error) from None
        except (UserError, EngineError) as error:
            refuse_as_spoken(ctx, error)
            raise
