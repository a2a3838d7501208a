"""The prompts and replies of `external` seats."""

import time
from pathlib import Path

from meeting_api.control import opened_for_a_person, words
from meeting_api.launch import wait_until
from meeting_core import require_seat
from meeting_fs import Directory
from meeting_host.open_log import OpenLog
from meeting_host.status import in_progress, read_status
from meeting_seats.runtimes import external
from meeting_store.git import POLL_SECONDS
from meeting_text.words import refusing_in, translated
from meeting_types import EngineError, Message, UserError
from meeting_types.phrase import Phrase


def inbox(directory: Directory, seat: str, wait: bool) -> str | None:
    sessions = _sessions_of(directory, seat)
    while in_progress(directory):
        if (prompt := external.pending(sessions)) is not None or not wait:
            return prompt
        time.sleep(POLL_SECONDS)
    return None


def post(directory: Directory, written: str, text: str) -> Message | None:
    sessions = _sessions_of(directory, written)
    with opened_for_a_person(directory) as opened:
        return _post(opened, sessions, text)


def _post(opened: OpenLog, sessions: Path, text: str) -> Message | None:
    directory, state, seat = opened.directory, opened.state, sessions.name
    if not in_progress(directory):
        raise UserError(Phrase("The discussion is not running, so no reply is awaited. `meeting status` says why."))
    before, tip = len(state.replies(seat)), state.tip
    external.deliver(sessions, words(text))

    def settled() -> bool:
        running = in_progress(directory)
        opened.refresh()
        is_over = not running or bool(state.last("absent", author=seat, after=tip))
        return len(state.replies(seat)) > before or is_over or external.is_asked(sessions)

    wait_until(settled, 120)
    # A next turn's prompt comes only after this one's commit.
    is_asked = external.is_asked(sessions)
    opened.refresh()
    if len(state.replies(seat)) > before:
        return state.replies(seat)[before]
    if not is_asked:
        raise EngineError(
            translated(
                Phrase("The reply was not taken. `meeting inbox` shows whether one is still awaited."),
                state.config.lang,
            )
        )
    return None


def _sessions_of(directory: Directory, written: str) -> Path:
    status = read_status(directory)
    if not (seats := {seat.name: seat for seat in status.agents}):
        raise directory.missing()
    with refusing_in(status.lang):
        name = require_seat(written, seats, str(directory.path))
        if seats[name].runtime != "external":
            raise UserError(
                Phrase("The seat '{}' is taken by a model. Use `meeting say`, or --models {}=external.", name, name)
            )
    return directory.sessions(name)
