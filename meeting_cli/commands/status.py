"""Commands that look and change nothing. `status` and `list` must answer at once, so only the light API is imported."""

import os
import shlex
import sys
import time
from pathlib import Path
from typing import NoReturn

import click

import meeting_api
from meeting_api import Monitor, SeatStatus, Status, UserError
from meeting_cli.commands.common import (
    EXIT_CODES,
    INTERRUPTED,
    NOT_AS_REQUIRED,
    discussion_argument,
    handle,
    json_option,
    monitor_argument,
    next_step,
)
from meeting_cli.terminal import waits
from meeting_cli.terminal.output import answer, fail, note, open_view, out, out_json, show_markdown, spending, table
from meeting_text import one_line
from meeting_text.words import phrases, translated
from meeting_types.phrase import Code, Stored, series

# The details whose values are codes.
_CODED = ("mode", "stage", "deliverable_type")


@click.command()
@monitor_argument
@json_option
def status(monitor: Monitor, as_json: bool) -> None:
    """Say what state it is in, who has voted how, and what it has cost."""
    found = monitor.status()
    out_json(found) if as_json else out("\n".join(_described(found)))


def _described(status: Status) -> list[str]:
    if not status.format:
        return [status.state, status.reason or next_step(status)]
    _ = phrases(status.lang)
    heads = _("seat | model | messages | tokens in (cached) / out | cost | time | vote").split(" | ")
    tally = series(f"{choice} {count}" for choice, count in status.tally.items())
    state = _("{}: {}", Code(status.state), Code(status.outcome)) if status.outcome else Code(status.state)
    return [
        _("{} ({}, phase {})", state, Code(status.format), Code(status.phase)),
        status.topic,
        _("{} messages, {}", status.messages, _spent(status)),
        *([_("decision: {}", status.decision)] if status.decision else []),
        *([_("choice: {} ({})", status.choice or _("no majority"), tally)] if tally else []),
        *(_("{}: {}", Code(name), Code(value) if name in _CODED else value) for name, value in status.details.items()),
        table(heads, [_row(seat, status.lang) for seat in status.agents]),
        *waits(status),
        _("The result: {}", status.result) if status.result else next_step(status),
    ]


def _row(seat: SeatStatus, lang: str) -> list[object]:
    usage, _ = seat.usage, phrases(lang)
    model = f"{seat.runtime}:{seat.model if seat.model not in (None, seat.runtime) else _('unknown')}"
    counts = (
        f"{'~' if usage.estimated else ''}{usage.input_tokens:,} ({usage.cached_tokens:,}) / {usage.output_tokens:,}"
    )
    tokens = counts if usage.tokens or not seat.messages else _("unknown")
    thinking = seat.thinking_since and _("thinking for {:.0f} s", time.time() - seat.thinking_since)
    vote = translated(Code(seat.vote), lang) if seat.vote else _("down") if seat.down else ""
    doing = _("waiting") if seat.waiting_for else thinking or vote
    return [seat.name, model, seat.messages, tokens, usage.dollars or _("unknown"), _("{:.0f} s", usage.seconds), doing]


def _spent(status: Status) -> str:
    _ = phrases(status.lang)
    if not (silent := [seat.name for seat in status.agents if seat.messages and not seat.usage.tokens]):
        return spending(status.usage, status.lang)
    if not status.usage.tokens:
        return _("{} requests, tokens and cost unknown", status.usage.calls)
    return _("{}; unknown for {}", spending(status.usage, status.lang), series(silent))


@click.command("list")
@click.argument("folder", default=".")
@click.option("--search", "-s", default="", metavar="WORDS", help="Only those whose name, question or result has them.")
@click.option("--saved", is_flag=True, help="With --json: also the results that `cleanup` saved.")
@json_option
def list_discussions(folder: str, search: str, saved: bool, as_json: bool) -> None:
    """List or search the discussions and their decisions.

    It reads FOLDER, or this one, and includes the results that `cleanup` saved there.
    """
    if not os.path.isdir(folder):  # noqa: PTH112 (Path raises on a long name)
        raise UserError(f"There is no folder {folder}. To search: meeting list --search {shlex.quote(folder)}")
    found = meeting_api.discussions(folder, saved=saved or not as_json, search=search)
    if as_json:
        out_json(found)
    elif found:
        _ = phrases(found[0].lang if len({status.lang for status in found}) == 1 else "en")
        out(table(_("date | name | state | outcome or phase | topic | decision").split(" | "), [*map(_listed, found)]))
    elif search:
        note("No discussion here has those words.")
    else:
        note('There is no discussion here. Start one with: meeting run "your question"')


def _listed(status: Status) -> list[object]:
    when = status.decided or status.created
    date = time.strftime("%Y-%m-%d", time.localtime(when)) if when else ""
    name = shlex.quote(os.path.relpath(str(status.result))) if status.saved else handle(status.path)
    decision = ": ".join(dict.fromkeys(filter(None, (status.choice, status.decision))))
    texts = [text if len(text) <= 60 else f"{text[:59]}…" for text in map(one_line, (status.topic, decision))]
    codes = ("saved" if status.saved else status.state, status.outcome or status.phase or "")
    return [date, name, *(translated(Code(code), status.lang) for code in codes), *texts]


@click.command()
@monitor_argument
@click.argument("message_id", required=False, metavar="[MESSAGE]")
@click.option("--transcript", is_flag=True, help="Print every message.")
@json_option
def show(monitor: Monitor, message_id: str | None, transcript: bool, as_json: bool) -> None:
    """Print the result, one message such as a/0003, or the transcript."""
    found = monitor.status()
    if found.result and not (transcript or message_id or as_json):
        with monitor.directory.present():
            return show_markdown(Path(found.result).read_text(encoding="utf-8", errors="replace"))
    discussion = meeting_api.Discussion(monitor.path)
    if transcript:
        return out_json(discussion.messages()) if as_json else show_markdown(discussion.transcript())
    if message_id:
        message = discussion.message(message_id)
        return out_json(message) if as_json else show_markdown(message.text)
    verdict = discussion.verdict() if found.state != "not-exists" else None
    _ = phrases(found.lang)
    if verdict is None:
        fail(
            next_step(found) if found.state == "not-exists" else _("There is no result. {}", next_step(found)),
            1,
            found.lang,
        )
    if not found.result:
        note(_("This is an earlier result, and the discussion has moved on. {}", next_step(found)))
    return out_json(verdict) if as_json else show_markdown(verdict.text)


@click.command()
@discussion_argument
@json_option
def gate(discussion: "meeting_api.Discussion", as_json: bool) -> None:
    """Show each gate's conditions, and whether they are met."""
    gates, lang = discussion.gates(), discussion.status().lang
    _ = phrases(lang)
    rows = [
        [
            translated(Code(gate.phase), lang),
            _("yes") if gate.met else _("no"),
            translated(Stored(gate.condition), lang),
        ]
        for gate in gates
    ]
    if gates or as_json:
        answer(as_json, gates, table(_("to enter | met | condition").split(" | "), rows))
    else:
        note(_("This format has no gates."))


@click.command()
@discussion_argument
@json_option
def history(discussion: "meeting_api.Discussion", as_json: bool) -> None:
    """Show the changes of phase."""
    changes, lang = discussion.history(), discussion.status().lang
    _ = phrases(lang)
    rows = [
        [time.strftime("%Y-%m-%d %H:%M:%S", time.localtime(c.time)), translated(Code(c.phase), lang), c.message]
        for c in changes
    ]
    answer(as_json, changes, table(_("time | phase | after").split(" | "), rows))


@click.command()
@click.argument("where", metavar="DIR|BUNDLE|CLONE")
@json_option
def verify(where: str, as_json: bool) -> None:
    """Replay the log under the rules. Exits 1 if a commit breaks one."""
    found = meeting_api.verify(where)
    _ = phrases(found.lang)
    good = _("ok: {} messages follow the rules", found.messages)
    answer(as_json, found, good if found.ok else _("commit {}: {}", found.commit, found.problem))
    sys.exit(0 if found.ok else 1)


require_option = click.option(
    "--require", multiple=True, metavar="WHAT", help="consensus, one of --choices, or both. Exit 5 if it is not met."
)


@click.command()
@monitor_argument
@click.option("--for", "seconds", type=click.FloatRange(0), metavar="SECONDS", help="Give up after this long: exit 4.")
@click.option("--quiet", "-q", is_flag=True, help="Show no progress. --for and --json imply it.")
@require_option
@json_option
def wait(monitor: Monitor, seconds: float | None, quiet: bool, require: tuple[str, ...], as_json: bool) -> None:
    """Wait until it is done, and print the result's path.

    Exits 0 when done, 1 when stopped or missing, 3 when it waits for you, 4 when --for runs out, and 5 when
    --require is not met.
    """
    status, required = monitor.status(), None
    if require and status.format:
        required = meeting_api.Requirement.of(require, meeting_api.Discussion(monitor.path).setup())
    if status.state == "running":
        status = monitor.wait(seconds) if quiet or as_json or seconds is not None else follow(monitor)
    _ = phrases(status.lang)
    if status.result and not as_json:
        note(_("Done: {}", Code(status.outcome)))
        out(status.result)
    finish(status, required, as_json)


@click.command()
@monitor_argument
@json_option
def watch(monitor: Monitor, as_json: bool) -> None:
    """Read along, from the first message. With --json, one event a line."""
    if as_json:
        for event in meeting_api.Discussion(monitor.path).events():
            out_json(event)
    elif (status := follow(monitor, in_full=True, to_stdout=True)).result:
        _ = phrases(status.lang)
        note(_("Done: {}. The result: {}", Code(status.outcome), status.result))
    else:
        note(next_step(status))


def follow(monitor: Monitor, after: int = 0, *, in_full: bool = False, to_stdout: bool = False) -> Status:
    """Show the event stream, and return the status that ends it. Ctrl-C only detaches."""
    status = Status(state="running", path=str(monitor.path), lang=monitor.status().lang)
    _ = phrases(status.lang)
    stream = sys.stdout if to_stdout else sys.stderr
    try:
        with open_view(stream, in_full, status.lang) as view:
            for event in meeting_api.Discussion(monitor.path).events(after, partial=stream.isatty()):
                view.show(event)
                status = event.status or status
    except KeyboardInterrupt:
        note(_("\nDetached. {}", next_step(status)))
        sys.exit(INTERRUPTED)
    return status


def finish(
    status: Status, required: "meeting_api.Requirement | None" = None, as_json: bool = False, code: int | None = None
) -> NoReturn:
    if as_json:
        out_json(status)
    if kept := status.details.get("edits_kept_as"):
        _ = phrases(status.lang)
        note(_("Files that you may have edited were written again. The earlier versions are kept as: {}", kept))
    if status.state != "done":
        note(next_step(status))
    elif required and (unmet := required.unmet(status)):
        note(unmet)
        sys.exit(NOT_AS_REQUIRED)
    sys.exit(code or EXIT_CODES[status.state])
