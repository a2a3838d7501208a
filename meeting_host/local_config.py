"""A seat's local configuration: `AGENTS.md`, its role file and `pi-agent.json`, which a person may edit.

The log stays the only state. The files are written from it, and an edit counts once a `config` message holds it.
"""

import re
from collections.abc import Mapping
from pathlib import Path

import msgspec

from meeting_core import State
from meeting_fs import Directory
from meeting_seats.models import with_model
from meeting_store.own_files import OwnFiles
from meeting_text import read_text, render, storable, user_path
from meeting_types import Seat, Text, UserError
from meeting_types.phrase import Phrase

RULES, SETTINGS = "AGENTS.md", "pi-agent.json"
#: In a clone while a seat that can write is at work. What has changed there may then be the seat's doing.
IN_USE = ".git/in-use"
# The log holds no path of this machine.
_SNAPSHOT = "<codebase>"
_SNAPSHOT_PATH = re.compile(r"(?<=snapshot in `)/[^`\n]*/codebase(?=`)")


class Settings(msgspec.Struct, forbid_unknown_fields=True):
    model: str | None = None
    thinking: str | None = None
    prompt_file: str | None = None


def system_prompt(state: State, seat: Seat, codebase: Path) -> str:
    """The same for all seats with the same tools, unless a person has edited it. Name and role are in the prompt."""
    rules = _rules(state, seat, codebase)
    if edited := _edited_rules(state, seat, codebase):
        # The background is in the first prompt already.
        edited = edited.replace(_background(state), "") if state.setup.background else edited
        # A text that was written in place of ours says nothing of markers or turns.
        rules = edited if rules.partition("\n")[0] in edited else f"{rules}\n\n{edited}"
        rules += "\n\nThe person has edited these instructions. Where the background in a prompt differs, they hold."
    return rules


def local_files(state: State, seat: Seat, codebase: Path) -> dict[str, str]:
    """By their paths in the clone, as the log has them."""
    rules = _edited_rules(state, seat, codebase) or _rules(state, seat, codebase) + _background(state)
    settings = msgspec.json.encode(Settings(seat.model, seat.thinking, _role_file(seat))).decode()
    texts = {RULES: rules, _role_file(seat): state.roles.get(seat.name, ""), SETTINGS: settings}
    return {path: text + "\n" for path, text in texts.items()}


def claim_unrecorded(directory: Directory, own: OwnFiles, state: State, seat: Seat) -> None:
    """Recognise the unedited files of a clone that was written before there was a record."""
    clone = directory.clone(seat.name)
    if f"{clone.name}/{RULES}" in own.recorded or not (clone / RULES).is_file():
        return
    rules = _rules(state, seat, Path(_SNAPSHOT), "rules-0.1.0") + _background(state)
    roles = [state.setup.roles.get(seat.name, "")]
    roles += filter(None, (change.files.get(f"roles/{seat.name}.md") for change in state.find("config")))
    known = {RULES: [rules], _role_file(seat): roles}
    claims = {}
    for path, text in local_files(state, seat, directory.codebase).items():
        found = (clone / path).read_bytes() if (clone / path).is_file() else b""
        unedited = _portable(found.decode(errors="replace")).removesuffix("\n") in map(_portable, known.get(path, ()))
        claims[f"{clone.name}/{path}"] = found if unedited else text.encode()
    own.claim(claims)


class Edits:
    """What a person has changed in the clones: the `seats` as they want them, and the `files` for the log."""

    def __init__(self, directory: Directory, state: State) -> None:
        self._directory, self._state, self._own = directory, state, OwnFiles(directory.path)
        self._read: dict[str, bytes] = {}
        self.files: dict[str, str] = {}
        self.seats = tuple(self._take(seat) for seat in state.seats.values())

    def __bool__(self) -> bool:
        return bool(self.files) or self.seats != tuple(self._state.seats.values())

    def settle(self) -> None:
        """Once the log holds the edits, their files may be written again."""
        self._own.claim(self._read)

    def _take(self, seat: Seat) -> Seat:
        state, clone = self._state, self._directory.clone(seat.name)
        if (clone / IN_USE).exists():
            return seat
        claim_unrecorded(self._directory, self._own, state, seat)
        ours = local_files(state, seat, self._directory.codebase)
        texts = {path: text for path in ours if (text := self._edited(clone, path)) is not None}
        changed, role = seat, texts.get(_role_file(seat))
        if SETTINGS in texts:
            changed, role_file = _read_settings(clone, seat, texts[SETTINGS])
            role = storable(read_text(role_file)) if role_file else role
        if role is not None and role != state.roles.get(seat.name, "").strip():
            self.files[f"roles/{seat.name}.md"] = role
        if RULES in texts and _portable(texts[RULES]) != _portable(ours[RULES].strip()):
            self.files[_rules_in_log(seat)] = _portable(texts[RULES])
        return changed

    def _edited(self, clone: Path, path: str) -> str | None:
        name = f"{clone.name}/{path}"
        if not (clone / path).is_file() or self._own.is_ours(name):
            return None
        self._read[name] = (clone / path).read_bytes()
        return storable(read_text(_inside(clone, path)))


def _read_settings(clone: Path, seat: Seat, text: str) -> tuple[Seat, Path | None]:
    """The seat that `pi-agent.json` describes, and its role's file if it names another."""
    where = str(clone / SETTINGS)
    try:
        settings = msgspec.json.decode(text, type=Settings)
    except msgspec.MsgspecError as error:
        keys = ", ".join(Settings.__struct_fields__)
        raise UserError(Phrase("{}: {}. Correct it (its keys are {}), or delete it.", where, error, keys)) from None
    if (settings.model, settings.thinking) != (seat.model, seat.thinking):
        unset = msgspec.structs.replace(seat, model=None, thinking=None)
        seat = with_model(unset, f"{settings.model or 'default'}, {settings.thinking or 'default'}", where)
    other = settings.prompt_file and settings.prompt_file != _role_file(seat)
    return seat, _inside(clone, settings.prompt_file or "") if other else None


def _inside(clone: Path, path: str) -> Path:
    """A discussion may have come from someone else, and must not have other files of this machine sent to a model."""
    if not (found := user_path(clone / path)).is_relative_to(clone):
        raise UserError(Phrase("{} leads out of the seat's folder. Copy the file into {}.", clone / path, clone))
    return found


def _rules(state: State, seat: Seat, codebase: Path, template: str = "rules") -> str:
    variables: Mapping[str, object] = {"seat": seat, "config": state.config, "codebase": codebase}
    return render(Text(f"prompts/{template}.md.j2", variables))


def _edited_rules(state: State, seat: Seat, codebase: Path) -> str:
    return state.files.get(_rules_in_log(seat), "").replace(f"`{_SNAPSHOT}`", f"`{codebase}`")


def _portable(text: str) -> str:
    return _SNAPSHOT_PATH.sub(_SNAPSHOT, text)


def _background(state: State) -> str:
    return f"\n\n# Background\n\n{state.setup.background}" if state.setup.background else ""


def _role_file(seat: Seat) -> str:
    return f".pi/agent/{seat.name}.md"


def _rules_in_log(seat: Seat) -> str:
    return f"roles/{seat.name}.{RULES}"
