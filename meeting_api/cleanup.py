"""Putting a discussion away."""

from contextlib import ExitStack
from pathlib import Path

from meeting_api import launch
from meeting_api.control import at_work
from meeting_formats.base import transcript
from meeting_fs import Directory
from meeting_host.belongings import belongings
from meeting_host.open_log import OpenLog
from meeting_host.publish import rendered, views
from meeting_store.files import move_without_overwriting, save_without_overwriting
from meeting_store.log import bundle
from meeting_text.words import refusing_in
from meeting_types import UserError
from meeting_types.phrase import Phrase


def cleanup(directory: Directory, *, force: bool, with_bundle: bool) -> list[Path]:
    directory.sweep()
    if directory.exists() and not any((directory.path / name).exists() for name in (".gitignore", "engine.json")):
        raise UserError(
            Phrase("{} holds a repo.git, but was not made as a discussion. Nothing was removed.", directory.path)
        )
    with directory.starting(), ExitStack() as held:
        opened = OpenLog(directory)
        _bring_to_rest(opened, force)
        held.enter_context(opened.log.lock)
        opened.refresh()
        state = opened.state
        files = views(state)
        theirs = belongings(directory, state, files)
        for repository in (found for path in theirs if not path.is_symlink() for found in path.rglob("repo.git")):
            if (inner := Directory(repository.parent)).has_engine():
                _bring_to_rest(OpenLog(inner), force)
        files |= rendered(state, {"transcript.md": transcript(state)})
        files = {f"{directory.path.name}-{name}": content for name, content in files.items()}
        if with_bundle:
            files[f"{directory.path.name}.bundle"] = bundle(directory.repository)
        saved = [save_without_overwriting(directory.path.parent / name, content) for name, content in files.items()]
        for path in theirs:
            kept = directory.kept / path.relative_to(directory.path)
            kept.parent.mkdir(parents=True, exist_ok=True)
            saved.append(move_without_overwriting(path, kept))
        directory.remove()
    return saved


def _bring_to_rest(opened: OpenLog, force: bool) -> None:
    if at_work(opened.directory, opened):
        if not force:
            refusal = Phrase("{} is running. Wait for it, stop it, or use --force.", opened.directory.path)
            with refusing_in(opened.state.config.lang):
                raise UserError(refusal)
        launch.stop(opened.directory)
