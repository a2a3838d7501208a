"""Making another discussion out of one, and putting one away."""

import shutil
from collections.abc import Mapping
from contextlib import ExitStack
from pathlib import Path

from meeting_api import launch
from meeting_api.reading import find_message
from meeting_api.speaking import append, person_post, reseated, words
from meeting_core import State
from meeting_formats.base import transcript
from meeting_fs import Directory
from meeting_host.publish import rendered, summarise, views
from meeting_store.files import save_without_overwriting
from meeting_store.log import bundle, copy_log
from meeting_types import UserError


def fork(
    parent: Directory, target: Directory, at: str | None, say: str | None, models: str | Mapping[str, str] | None
) -> None:
    launch.refuse_inside_a_seat()
    log = parent.open_log()
    whole = State(log.setup, log.messages)
    point = whole.tip if at is None else 0 if at == "setup" else find_message(whole, at).index
    state = State(log.setup, log.messages[:point])
    body = None if say is None else words(say)
    origin = {"parent": parent.path.name, "at": state.messages[-1].id if point else "setup"}
    data = {**origin, **reseated(state, models)}
    with target.creating() as staging:
        copy_log(parent.repository, log.commits[point], staging.repository)
        if parent.codebase.is_dir():
            shutil.copytree(parent.codebase, staging.codebase, symlinks=True)
        copy = staging.open_log()
        append(copy, state, person_post(state, "config", data=data))
        if len(state.up(state.seats)) < len(state.seats):
            append(copy, state, person_post(state, "resumed"))
        if body:
            append(copy, state, person_post(state, "message", body=body))
    with launch.starting(target):
        launch.launch(target)


def cleanup(directory: Directory, *, force: bool, with_bundle: bool) -> list[Path]:
    directory.sweep()
    if directory.exists() and not any((directory.path / name).exists() for name in (".gitignore", "engine.json")):
        raise UserError(f"{directory.path} holds a repo.git, but was not made as a discussion. Nothing was removed.")
    with launch.starting(directory), ExitStack() as held:
        log = directory.open_log()
        state = State(log.setup, log.messages)
        at_rest = summarise(state).state != "running"
        if not launch.wait_until(lambda: not directory.has_engine(), launch.STOP_SECONDS if at_rest else 0):
            if not force:
                raise UserError(f"{directory.path} is running. Wait for it, stop it, or use --force.")
            launch.stop(directory)
        held.enter_context(log.lock)
        log.refresh()
        state.advance(log.messages)
        files = {**views(state), **rendered(state, {"transcript.md": transcript(state)})}
        files = {f"{directory.path.name}-{name}": content for name, content in files.items()}
        if with_bundle:
            files[f"{directory.path.name}.bundle"] = bundle(directory.repository)
        saved = [save_without_overwriting(directory.path.parent / name, content) for name, content in files.items()]
        directory.remove()
    return saved
