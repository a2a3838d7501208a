"""A follow-up looks at the source again, and takes a new snapshot if it has changed."""

import os
from collections.abc import Mapping

import msgspec
from msgspec.structs import replace

from meeting_core import State
from meeting_evidence.brief import printable
from meeting_evidence.comparing import compare, is_text, listed
from meeting_evidence.evidence import Evidence, retakes, setup_at
from meeting_evidence.snapshot import Files
from meeting_evidence.source import Source, load_source, save_source
from meeting_evidence.taking import Survey, loading_the_scanner
from meeting_evidence.versions import Version, store
from meeting_fs import Directory
from meeting_store.own_files import SNAPSHOT_RECORD, OwnFiles, id_of
from meeting_types import Setup, UserError
from meeting_types.records import FollowUp, Retaken
from meeting_types.setup import DIFF_FILE, RETAKEN_FILE, SINCE_FILE


def look_again(directory: Directory, state: State) -> tuple[FollowUp, dict[str, str]]:
    """The data and the files of the person's message. Nothing that a seat sees changes until that is committed."""
    source, setup, count = load_source(directory.path), setup_at(state, state.tip), len(retakes(state))
    # A root that has become a link would lead to files that nobody chose.
    if not source or any(os.path.realpath(root) != str(root) for root in source.selection.roots):
        return FollowUp("gone"), {}
    diff = setup.config.codebase.diff if setup.config.codebase else None
    before = Version(directory, state, state.tip)
    try:
        survey = Survey(source.selection, diff.base if diff else "")
        if (survey.stamp, count) == (source.stamp, source.retakes):
            return FollowUp("unchanged"), {}
        with loading_the_scanner():
            old = _ids_taken(directory, before)
            same = _untouched(survey, set(source.marks if count == source.retakes else ()), before, old)
        files = survey.read(same)
    except UserError:
        return FollowUp("gone"), {}
    new = {path: old[path] if path in same else id_of(content) for path, content in files.contents.items()}
    changed = sorted(path for path in old.keys() | new.keys() if old.get(path) != new.get(path))
    is_new = bool(changed) or bool(files.codebase and files.codebase.diff != diff)
    found = _retake(directory, setup, before, files, changed) if is_new else (FollowUp("unchanged"), {})
    # If the message is never committed, the count stays too high, and the stamp is not believed.
    save_source(directory.path, Source(source.selection, survey.stamp, count + is_new, files.marks))
    return found


def _ids_taken(directory: Directory, before: Version) -> dict[str, str | None]:
    """What was taken, not what lies in `codebase/`: a person's edit there is no change of the source."""
    recorded = OwnFiles(directory.path, SNAPSHOT_RECORD).recorded
    taken = {name.removeprefix("codebase/"): ids[-1] for name, ids in recorded.items()}
    return {**(taken or dict.fromkeys(before.paths(), "unknown")), **before.ids}


def _untouched(survey: Survey, marks: set[str], before: Version, ids: Mapping[str, str | None]) -> dict[str, bytes]:
    """The files that nobody has changed since they were taken, in the source or in `codebase/`."""
    stored = {path: before.content(path) for path, mark in survey.marks.items() if mark in marks}
    return {path: kept for path, kept in stored.items() if kept is not None and id_of(kept) == ids.get(path)}


def _retake(
    directory: Directory, setup: Setup, before: Version, files: Files, changed: list[str]
) -> tuple[FollowUp, dict[str, str]]:
    codebase = files.codebase
    assert codebase
    old = {path: content for path in changed if (content := before.content(path)) is not None}
    new = {path: files.contents[path] for path in changed if path in files.contents}
    store(directory, {*old.values(), *new.values()})
    since = _since(old, new, files)
    setup = replace(setup, config=replace(setup.config, codebase=codebase), ranking=None)
    ids = [{path: id_of(content) for path, content in side.items()} for side in (old, new)]
    changes = {path: (ids[0].get(path), ids[1].get(path)) for path in changed}
    record = Retaken(changes, Evidence(files, setup, since).ranking)
    carried = {RETAKEN_FILE: msgspec.json.encode(record).decode(), SINCE_FILE: since}
    if codebase.diff:
        carried[DIFF_FILE] = codebase.diff.text if codebase.diff.files else "No file differs any more.\n"
    return FollowUp("retaken", msgspec.to_builtins(codebase.with_diff_text("")), len(changed)), carried


def _since(old: Mapping[str, bytes], new: Mapping[str, bytes], files: Files) -> str:
    notes = {path: "not text, or too large" for side in (old, new) for path in side if not is_text(side[path])}
    notes |= {path: f"now left out: {files.left_out[path]}" for path in old if path in files.left_out}
    found = compare(*({path: side[path] for path in side if path not in notes} for side in (old, new)))
    entries = [*found.summary, *(f"{printable(path)} ({note})" for path, note in notes.items())]
    return listed("Files", entries or ["none; only the commits differ"]) + found.text
