"""Personas and scenarios. A persona is a file named after it, and is read only when it is wanted."""

import os
import re
import unicodedata
from collections.abc import Iterator
from contextlib import suppress
from difflib import get_close_matches
from pathlib import Path

import msgspec
from msgspec import Struct

import meeting_plugins
from meeting_api.setup.documents import YAML_SUFFIXES, read_document
from meeting_core import check_seat_names, fold_name
from meeting_text import MAX_INPUT_BYTES, expanded, one_line, suggest, template_path
from meeting_types import UserError
from meeting_types.phrase import Phrase, series

DEFAULT_FOLDER = "agents"
SUFFIXES = (".json", *YAML_SUFFIXES)
# High enough that `architecture` and `developer` stay plain names beside `architect` and `devops`.
_NEAR = 0.86
_FAMILIES = ("gstack_", "ecc_")
_LAYOUT = Phrase("A persona has `name`, `role` and `system_prompt`, each of them text.")


class Persona(Struct, frozen=True):
    name: str
    role: str
    system_prompt: str


class Scenario(Struct, frozen=True):
    name: str
    description: str
    agents: tuple[str, ...]
    max_rounds: int


def scenarios() -> list[Scenario]:
    return msgspec.yaml.decode(template_path("scenarios.yaml").read_bytes(), type=list[Scenario])


def find_scenario(written: str) -> Scenario:
    known = {scenario.name: scenario for scenario in scenarios()}
    if found := known.get(fold_name(written).strip().replace("-", "_")):
        return found
    raise UserError(
        Phrase("There is no scenario '{}'.{} The scenarios: {}.", written, suggest(written, known), series(known))
    )


def read_persona(path: Path) -> Persona:
    found, _ = read_document(path, Persona, _LAYOUT)
    try:
        persona = checked(found)
    except UserError as error:
        raise UserError(Phrase("{}: {}", path, error)) from None
    if fold_name(persona.name) != _key(path):
        raise UserError(
            Phrase("{} holds the persona '{}'. Rename it to {}{}.", path, persona.name, persona.name, path.suffix)
        )
    return persona


def checked(persona: Persona) -> Persona:
    for field in persona.__struct_fields__:
        if not getattr(persona, field).strip():
            raise UserError(Phrase("`{}` is empty. Fill it in.", field))
    name = unicodedata.normalize("NFC", persona.name.strip())
    check_seat_names([name])
    return Persona(name, one_line(persona.role), persona.system_prompt.strip())


def persona_files(folder: Path) -> list[Path]:
    paths = sorted(folder.iterdir()) if folder.is_dir() and os.access(folder, os.R_OK) else []
    return [path for path in paths if path.suffix.lower() in SUFFIXES and path.name[0] not in ".~#" and path.is_file()]


class Library:
    """The user's personas hide those of packages, which hide the built-in ones."""

    def __init__(self, agents_dir: str | os.PathLike[str] | None = None) -> None:
        self.folder = Path(DEFAULT_FOLDER) if agents_dir is None else expanded(agents_dir)
        self._named = agents_dir is not None
        if self._named and not self.folder.is_dir():
            raise UserError(Phrase("--agents-dir {} is not a folder. Check the path.", self.folder))
        self.own = persona_files(self.folder)
        added = [path for folder in _package_folders() for path in persona_files(folder)]
        self._files = [*self.own, *added, *persona_files(template_path("personas"))]

    def files(self) -> list[Path]:
        """One file for each persona, by name."""
        visible = {_key(path): path for path in reversed(self._files) if not self.is_foreign(path)}
        return [visible[name] for name in sorted(visible)]

    def is_foreign(self, path: Path) -> bool:
        """Other tools keep files in `agents/` too. Unless the user named the folder, those are passed over."""
        if self._named or path not in self.own:
            return False
        # By its bytes, UTF-16 included: a persona in the wrong encoding is an error, and another tool's file is not.
        with suppress(OSError), path.open("rb") as file:
            return not re.search(rb"(?i)system.?prompt", file.read(MAX_INPUT_BYTES).replace(b"\0", b""))
        return True

    def namesakes(self, name: str) -> list[Path]:
        return [path for path in self._files if _key(path) == fold_name(name)]

    def find(self, name: str) -> Persona | None:
        """None for a plain name. One that was surely meant for a persona is refused."""
        if paths := [path for path in self.namesakes(name) if not self.is_foreign(path)]:
            if twins := [path for path in paths[1:] if path.parent == paths[0].parent]:
                raise UserError(Phrase("{} and {} are both the persona '{}'. Keep one.", paths[0], twins[0], name))
            return read_persona(paths[0])
        for path in self.own:
            if not self.is_foreign(path) and fold_name(_name_inside(path)) == fold_name(name):
                return read_persona(path)
        if near := self._near(fold_name(name)):
            raise UserError(
                Phrase(
                    "There is no persona '{}'. Did you mean '{}'? `meeting personas list` shows them all; for a seat "
                    "with no persona, choose a name that is less alike.",
                    name,
                    near,
                )
            )
        return None

    def require(self, name: str) -> Persona:
        if persona := self.find(name):
            return persona
        if paths := self.namesakes(name):
            raise UserError(Phrase("{} has no `system_prompt`, so it is not a persona. {}", paths[0], _LAYOUT))
        hint = suggest(name, map(_key, self.files()))
        raise UserError(Phrase("There is no persona '{}'.{} `meeting personas list` shows them all.", name, hint))

    def _near(self, name: str) -> str | None:
        if len(name) < 5:
            return None
        names = {_key(path): path for path in self._files}
        near = get_close_matches(name, names, cutoff=0 if name.startswith(_FAMILIES) else _NEAR)
        swapped = [other for other in get_close_matches(name, names, cutoff=0.8) if sorted(other) == sorted(name)]
        return next((other for other in [*near, *swapped] if not self.is_foreign(names[other])), None)


def _key(path: Path) -> str:
    return fold_name(path.stem)


def _name_inside(path: Path) -> str:
    with suppress(UserError):
        return read_document(path, Persona, "")[0].name.strip()
    return ""


def _package_folders() -> Iterator[Path]:
    for name in sorted(meeting_plugins.registered("persona").names):
        if not hasattr(package := meeting_plugins.load("persona", name), "__path__"):
            raise UserError(Phrase("The persona plug-in '{}' must name a package. Repair or uninstall it.", name))
        yield from map(Path, package.__path__)
