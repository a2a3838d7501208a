"""A person's commits. Each is decided and written under the write lock, on the log as it then is."""

import os
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from meeting_api.launch import EngineError, launch, refuse_inside_a_seat, starting, wait_until
from meeting_core import State, ending
from meeting_formats import BaseFormat, load_format
from meeting_fs import Directory
from meeting_host.status import in_progress
from meeting_runtimes import assign, external
from meeting_setup.typed import with_models
from meeting_store.log import GitLog
from meeting_text import MAX_INPUT_BYTES
from meeting_types import Message, Post, Stop, UserError, Wait


def commit(directory: Directory, write: Callable[[BaseFormat, State], Post]) -> Message:
    refuse_inside_a_seat()
    with starting(directory):
        log = directory.open_log()
        rules, state = load_format(log.setup.config.format), State(log.setup, log.messages)
        # An engine gives up its lock only under the write lock, so it cannot leave without seeing this message.
        with log.lock:
            log.refresh()
            state.advance(log.messages)
            needs_engine = _at_rest(state) and not directory.has_engine()
            message = append(log, state, write(rules, state))
        if needs_engine:
            launch(directory)
    return message


def append(log: GitLog, state: State, post: Post) -> Message:
    (message,) = log.append(post)
    state.advance(log.messages)
    return message


def words(text: str) -> str:
    encoded = text.replace("\r\n", "\n").strip().encode(errors="replace")
    if not encoded:
        raise UserError("There is nothing to say. Give some text, or - to read it from standard input.")
    if len(encoded) > MAX_INPUT_BYTES:
        raise UserError("The text is over the limit of 2 MB. Shorten it.")
    return encoded.decode()


def person_post(state: State, type: str, **fields: Any) -> Post:
    return state.human_post(type, load_format(state.config.format).phase(state), **fields)


def say(directory: Directory, text: str) -> Message:
    body = words(text)
    return commit(directory, lambda _, state: person_post(state, "message", body=body))


def wrap_up(directory: Directory) -> Message:
    def write(rules: BaseFormat, state: State) -> Post:
        if ending(rules.due(state)) == Stop():
            raise UserError("The discussion is already done. `meeting show` prints its result.")
        return person_post(state, "wrap-up")

    return commit(directory, write)


def resume(directory: Directory, models: str | Mapping[str, str] | None) -> bool:
    refuse_inside_a_seat()
    with starting(directory):
        log = directory.open_log()
        state = State(log.setup, log.messages)
        end = ending(load_format(state.config.format).due(state))
        # An engine that has nothing more to do is only tidying up.
        if not wait_until(lambda: not directory.has_engine(), 5 if end else 0):
            if models:
                raise UserError("The discussion is running. Stop it first, then resume it with --models.")
            return False
        log.refresh()
        state.advance(log.messages)
        if end == Stop() and models:
            raise UserError("The discussion is done. To hear other models, use `meeting fork --models`.")
        if end != Stop() and (seats := reseated(state, models)) and models:
            append(log, state, person_post(state, "config", data=seats))
        mark_resumed(log, state)
        launch(directory)
    return True


def mark_resumed(log: GitLog, state: State) -> None:
    """Void the absences of an earlier run, and keep the pause out of the running time."""
    if (state.messages or state.config.timeout) and not _at_rest(state):
        append(log, state, person_post(state, "resumed"))


def reseated(state: State, models: str | Mapping[str, str] | None) -> dict[str, Any]:
    """The data of a `config` message with these models. Refuses a seat whose runtime cannot be used here."""
    seats = tuple(state.seats.values())
    changed = with_models(seats, models) if models else seats
    changed = tuple(
        new if new == old else replace(new, stands_in_for=None) for old, new in zip(seats, changed, strict=True)
    )
    config, _ = assign(replace(state.config, seats=changed), os.environ, False)
    return {"seats": msgspec.to_builtins(list(config.seats))}


def post(directory: Directory, sessions: Path, text: str) -> Message:
    log, seat = directory.open_log(), sessions.name
    state = State(log.setup, log.messages)
    if not in_progress(directory):
        raise UserError("The discussion is not running, so no reply is awaited. `meeting status` says why.")
    before, tip = len(state.replies(seat)), state.tip
    external.deliver(sessions, words(text))

    def settled() -> bool:
        running = in_progress(directory)
        log.refresh()
        state.advance(log.messages)
        return len(state.replies(seat)) > before or not running or bool(state.last("absent", author=seat, after=tip))

    wait_until(settled, 30)
    if len(state.replies(seat)) == before:
        raise EngineError("The reply was not taken. `meeting inbox` shows whether one is still awaited.")
    return state.replies(seat)[before]


def _at_rest(state: State) -> bool:
    end = ending(load_format(state.config.format).due(state))
    return end == Stop() or isinstance(end, Wait)
