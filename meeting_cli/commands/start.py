"""Commands that begin a discussion. The slow names of the API are loaded only once the engine is on its way."""

import os
import re
import shlex
import sys
from contextlib import nullcontext, suppress
from pathlib import Path
from typing import Any

import click

import meeting_api
from meeting_api import Status, UserError, standby
from meeting_cli.commands.common import handle, json_option, speak, text_or_stdin
from meeting_cli.commands.flags import GroupedCommand, discussion_flags, given
from meeting_cli.commands.status import finish, follow, require_option
from meeting_cli.commands.web import Page
from meeting_cli.terminal.announce import announce, announce_cost, rehearse
from meeting_cli.terminal.output import answer, note, show_markdown
from meeting_text.words import phrases, translated
from meeting_types.phrase import Phrase

# What git allows in no ref, so that `--diff "Is it safe?"` is a question. `main@{2 days ago}` is a ref.
_NO_REF = re.compile(r"^-$|^(?!.*[@^]\{).*[\s?？。，]")
question_argument = click.argument("question", nargs=-1, metavar="[TOPIC]")
dry_run_option = click.option(
    "--dry-run", is_flag=True, help="Print the seats, the files and the cost; create nothing."
)
prompts_option = click.option("--prompts", is_flag=True, help="A dry run that also prints every file and first prompt.")


@click.command(cls=GroupedCommand)
@question_argument
@discussion_flags()
@dry_run_option
@prompts_option
@click.option("--interactive", is_flag=True, help="Ask for a follow-up after each result.")
@click.option("--web", is_flag=True, help="Also show it in a browser.")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="The port for --web. Default: any free one.")
@require_option
@json_option
def run(
    question: tuple[str, ...],
    dry_run: bool,
    prompts: bool,
    interactive: bool,
    web: bool,
    port: int,
    require: tuple[str, ...],
    as_json: bool,
    **flags: Any,
) -> None:
    """Run a discussion, follow it and print the result.

    TOPIC is the question, or - to read it from standard input. Ctrl-C leaves the discussion running.
    """
    with nullcontext() if dry_run or prompts else standby() as engine:
        plan = _plan(question, flags)
        if port and not web:
            note(translated(Phrase("--port has no effect without --web."), plan.setup.config.lang))
        required = meeting_api.Requirement.of(require, plan.setup) if require else None
        if not engine:
            rehearse(plan, prompts, as_json)
        announce(plan := plan.seated())
        page = Page(plan.directory.path, port, plan.setup.config.lang) if web else None
        discussion = plan.start(engine)
    announce_cost(plan)
    if page:
        page.open()
    status = _attend(discussion, interactive=interactive, as_json=as_json)
    if page and sys.stdin.isatty() and sys.stderr.isatty():
        page.serve()
    # The tool that session files come from reports a failed agent in its exit status.
    failed = "session" in plan.options and status.state == "done" and any(seat.down for seat in status.agents)
    finish(status, required, as_json, code=1 if failed else None)


@click.command(cls=GroupedCommand)
@question_argument
@discussion_flags()
@dry_run_option
@prompts_option
@json_option
def start(question: tuple[str, ...], dry_run: bool, prompts: bool, as_json: bool, **flags: Any) -> None:
    """Start a discussion in the background and print its directory."""
    if dry_run or prompts:
        rehearse(_plan(question, flags), prompts, as_json)
    with standby() as engine:
        announce(plan := _plan(question, flags).seated())
        discussion = plan.start(engine)
    answer(as_json, discussion.status(), discussion.path)
    announce_cost(plan)
    name, _ = handle(discussion.path), phrases(plan.setup.config.lang)
    note(_("To follow it: meeting watch {}   For the result: meeting wait {}", name, name))


@click.command()
@click.option("--dir", metavar="NAME|PATH", help="Where to keep it. Default: ./discussion-demo.")
@json_option
def demo(dir: str | None, as_json: bool) -> None:
    """Play a short scripted debate. Needs no account and no network."""
    announce(plan := meeting_api.prepare_demo(dir))
    finish(_attend(plan.start(), as_json=as_json, in_full=True), None, as_json)


@click.command()
@click.argument("folder", metavar="FOLDER")
@click.option("--agents", metavar="A,B", help="Seat or persona names. Default: three viewpoints.")
@click.option("--topic", default="", metavar="TEXT", help="Put this in question.md.")
@json_option
def spec(folder: str, agents: str | None, topic: str, as_json: bool) -> None:
    """Write a spec directory to fill in, for a long question."""
    path = meeting_api.write_spec(folder, agents, topic)
    answer(as_json, {"path": path}, path)
    note(f"Edit the files in it, then: meeting run --spec {shlex.quote(folder)}")


def _plan(question: tuple[str, ...], flags: dict[str, Any]) -> "meeting_api.Plan":
    options = given(flags)
    if not question and "topic" not in options and _NO_REF.search(options.get("diff", "")):
        question, options["diff"] = (options["diff"],), True
    if len(question) > 1 or (question and "topic" in options):
        example = 'meeting run "Should we move to Postgres?" --agents a,b,c'
        raise UserError(f"Give one question, in quotes, and write lists with commas and no spaces: {example}")
    if question:
        _refuse_a_path(question[0])
    if question or "topic" in options:
        options["topic"] = text_or_stdin(question[0] if question else options["topic"])
    try:
        plan = meeting_api.prepare(**options)
    except UserError as error:
        if (
            "topic" in options
            or not isinstance(ref := options.get("diff"), str)
            or not ref
            or f"'{ref}'" not in str(error)
        ):
            raise
        raise UserError(
            f"{error} If that is your question, put it first: meeting run {shlex.quote(ref)} --diff"
        ) from None
    speak(lambda: plan.setup.config.lang)
    return plan


def _refuse_a_path(question: str) -> None:
    """The seats would be paid to discuss the file's name."""
    path, anyway = shlex.quote(question), "If that name is the question, give it with --topic."
    if question != "-" and os.path.isfile(question):  # noqa: PTH113 (Path raises on a long question)
        session = (
            f"To run a session file: meeting run --session {path}   " if question.lower().endswith(".json") else ""
        )
        raise UserError(f"{path} is a file. {session}To ask what it says: meeting run - < {path}   {anyway}")
    if question and os.path.isfile(f"{question}/question.md"):  # noqa: PTH113
        raise UserError(f"{path} is a spec directory. To run it: meeting run --spec {path}   {anyway}")


def _attend(
    discussion: "meeting_api.Discussion", *, as_json: bool, interactive: bool = False, in_full: bool = False
) -> Status:
    """Follow the discussion and print each result, asking the person wherever there is one to ask."""
    seen = 0
    while True:
        status = follow(discussion, after=seen, in_full=in_full)
        seen, _ = status.messages, phrases(status.lang)
        if status.result:
            _show_result(discussion, status, as_json)
        if status.state == "done" and interactive:
            reply = _ask(_("Anything to add? Enter alone ends it"))
        elif status.state == "waiting" and (interactive or sys.stdin.isatty()):
            note(status.reason)
            reply = _ask(_("Type y to approve, or say what to change") if status.approvable else _("Your answer"))
        else:
            reply = ""
        if not reply:
            return status
        if status.approvable and meeting_api.approves(reply):
            discussion.approve()
        else:
            discussion.say(reply)


def _show_result(discussion: "meeting_api.Discussion", status: Status, as_json: bool) -> None:
    _ = phrases(status.lang)
    if not as_json:
        show_markdown(Path(str(status.result)).read_text(encoding="utf-8"))
    if summary := status.details.get("summary"):
        note(summary)
    note("\n" + _("The result: {}", status.result))
    for path in discussion.reports() if status.saves_reports else ():
        note(_("Saved: {}", path))


def _ask(question: str) -> str:
    with suppress(click.Abort):
        return str(click.prompt(question, default="", show_default=False, err=True)).strip()
    return ""
