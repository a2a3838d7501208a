"""Everything that is derived from the log for people to read: the summary, the views and the saved reports."""

import time
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path, PurePosixPath

import msgspec
from msgspec.structs import replace

from meeting_core import VOTES, State, ending
from meeting_formats import load_format
from meeting_formats.closing import concluded
from meeting_formats.gates import superseded
from meeting_formats.verdict import final_choice
from meeting_fs import Directory
from meeting_host.open_log import OpenLog
from meeting_host.summary import Summary, summary_path
from meeting_store.files import replace_file, save_without_overwriting
from meeting_store.own_files import RECORD, OwnFiles
from meeting_text import render, slug, user_path
from meeting_text.decision import decision_in
from meeting_types import Message, SeatStatus, Status, Stop, Text, UserError, Wait
from meeting_types.failure import cause_in_words
from meeting_types.phrase import Phrase
from meeting_types.records import Absence, Result

# Views in these come and go with a workshop's plan.
_VIEW_FOLDERS = ("deliverables", "earlier-deliverables")


def summarise(state: State, thinking_since: Mapping[str, float] | None = None) -> Status:
    rules = load_format(state.config.format)
    end = None if state.busy else ending(rules.due(state))
    result = concluded(state) if end == Stop() else None
    draft = state.last("draft", after=state.epoch)
    turns = state.find(*VOTES, "abstain", after=draft.index) if draft and draft.seen >= state.epoch else []
    votes = Result.of(result).votes if result else {turn.author: turn.type for turn in turns}
    choice, tally = final_choice(Result.of(result).choices if result else None)
    reason = end.question if isinstance(end, Wait) else end and end.reason
    agents = tuple(
        SeatStatus(
            name=name,
            title=seat.title,
            runtime=seat.runtime,
            model=state.as_answered(name).model,
            messages=len(state.replies(name)),
            vote=votes.get(name),
            down=state.absence(name) is not None,
            waiting_for=_awaited_reset(state, name),
            thinking_since=(thinking_since or {}).get(name),
            usage=state.usage[name],
        )
        for name, seat in state.seats.items()
    )
    return Status(
        state="running" if end is None else "waiting" if isinstance(end, Wait) else "stopped" if end.reason else "done",
        format=state.config.format,
        phase=rules.phase(state),
        outcome=Result.of(result).outcome if result else None,
        decision=decision_of(state, result) if result else None,
        decided=result.time if result else None,
        choice=choice,
        tally=tally,
        reason=render(reason, state.config.lang) if reason else None,
        approvable=isinstance(end, Wait) and end.approvable,
        messages=state.tip,
        saves_reports=state.config.output_dir is not None,
        agents=agents,
        usage=state.total_usage,
        topic=state.config.topic,
        lang=state.config.lang,
        created=state.config.created,
        most_turns=rules.most_turns(state.config, len(state.find("message", author="human"))),
        details={
            name: render(value, state.config.lang) if isinstance(value, Text | str) else value
            for name, value in rules.details(state).items()
        },
    )


def decision_of(state: State, result: Message) -> str:
    """What a result decided, as a short paragraph of plain text."""
    if draft := state.by_id.get(Result.of(result).draft):
        return decision_in(draft.body, state.authors)
    choice, tally = final_choice(Result.of(result).choices)
    return render(Text("reports/polled.md.j2", {"state": state, "choice": choice, "tally": tally}), state.config.lang)


def _awaited_reset(state: State, seat: str) -> str | None:
    if (absence := state.absence(seat)) and (resets := Absence.of(absence).resets):
        return render(cause_in_words(absence.reason or "limit", resets=resets), state.config.lang)
    return None


def write_summary(directory: Directory, tip: str, status: Status) -> None:
    replace_file(summary_path(directory), msgspec.json.encode(Summary(tip, status)))


def publish(directory: Directory, state: State, tip: str, *, reports: bool = False) -> Status:
    """Write the views and, for an engine, the `reports`. The summary goes last, so that `done` means they are there."""
    status = summarise(state)
    if kept := write_views(directory, state):
        status = replace(status, details={**status.details, "edits_kept_as": ", ".join(kept)})
    if reports and status.state == "done":
        # The result is safe in the discussion, and a folder elsewhere that cannot be written must not hide it.
        with suppress(OSError, UserError):
            save_reports(directory, state)
    write_summary(directory, tip, status)
    return status


def write_views(directory: Directory, state: State) -> list[str]:
    """Returns the names under which a person's versions of them have been set aside."""
    own, files = OwnFiles(directory.path), views(state)
    own.write(files)
    for folder in _VIEW_FOLDERS:
        own.prune(folder, keep=files)
    return [version for name in files for version in own.versions_set_aside(name)]


def views(state: State) -> dict[str, bytes]:
    files = dict(load_format(state.config.format).views(state))
    if (result := state.last("concluded")) and not concluded(state):
        files |= {name: superseded(state, result) for name, text in files.items() if text == result.text}
    return rendered(state, files)


def claim_unrecorded_views(directory: Directory, state: State) -> None:
    """Before the log moves on, recognise views that were written when there was no record of them."""
    if summary_path(directory).exists() and not (directory.path / RECORD).exists():
        OwnFiles(directory.path).claim(views(state))


def save_reports(directory: Directory, state: State) -> list[Path]:
    """Copy the latest result to `--output-dir`. Doing it again changes nothing."""
    result = concluded(state)
    if not result or state.config.output_dir is None or not directory.trusted:
        return []
    stem = f"{time.strftime('%Y%m%d-%H%M%S', time.localtime(result.time))}-{slug(state.config.topic)}"
    folder = user_path(directory.path / state.config.output_dir)
    reports = rendered(state, load_format(state.config.format).reports(state, stem))
    return [save_without_overwriting(folder / name, content) for name, content in reports.items()]


def rendered(state: State, files: Mapping[str, Text | str]) -> dict[str, bytes]:
    for name in files:
        # A log may have come from someone else.
        if PurePosixPath(name).is_absolute() or {"..", ".git"} & set(PurePosixPath(name.lower()).parts):
            raise UserError(Phrase("The log names a file outside its folder: {}", name))
    lang = state.config.lang
    return {
        name: (text if isinstance(text, str) else render(text, lang) + "\n").encode() for name, text in files.items()
    }


def status_from_log(directory: Directory, state: State | None, *, running: bool) -> Status:
    if running:
        return summarise(state or OpenLog(directory).state)
    opened = OpenLog(directory)
    # No engine is left to publish it. A read-only copy still has a status.
    with suppress(OSError):
        return publish(directory, opened.state, opened.log.commits[-1])
    return summarise(opened.state)
