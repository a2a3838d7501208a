"""Spec directories: a question, a background, models and one role file for each seat."""

import os
import re
import unicodedata
from collections.abc import Iterator, Mapping
from pathlib import Path

from meeting_api.setup.source import Source
from meeting_core import check_seat_names, require_seat
from meeting_seats.models import with_model
from meeting_text import read_text, render, split_list, suggest
from meeting_types import Seat, Text, UserError
from meeting_types.phrase import Phrase

_FILES = ("question.md", "background.md", "models.md")
_STRAY = re.compile(r"^[.#~]|(~|\.bak|\.orig|\.sw.|\.tmp|:zone\.identifier)$|^(thumbs\.db|desktop\.ini|readme\.md)$")


def read_spec(folder: Path) -> Source:
    if not folder.is_dir():
        raise UserError(Phrase("--spec {} is not a folder. `meeting spec {}` makes one to fill in.", folder, folder))
    entries = _entries(folder)
    for name, path in entries.items():
        # A file that is nearly one of ours would otherwise be passed over in silence.
        missing = [wanted for wanted in _FILES if wanted not in entries]
        near = [wanted for wanted in missing if suggest(name.partition(".")[0], [wanted.removesuffix(".md")])]
        if near and name not in _FILES and path.is_file() and not _STRAY.search(name):
            raise UserError(Phrase("{} would not be read. Rename it to {}, or move it away.", path, near[0]))
    question = _text(entries.get("question.md")).strip()
    if not question:
        raise UserError(Phrase("{} has no question. Write it there, below the note line.", folder / "question.md"))
    roles = _read_roles(entries.get("agents", folder / "agents"))
    seats = {name: Seat(name=name) for name in roles}
    named: set[str] = set()
    for where, line in _lines(entries.get("models.md")):
        written, colon, model = unicodedata.normalize("NFKC", line).partition(":")
        if not colon:
            raise UserError(Phrase("{}: cannot read '{}'. Write NAME: MODEL, or NAME: MODEL, THINKING.", where, line))
        name = require_seat(written, seats, where)
        if name in named:
            raise UserError(Phrase("{}: the seat '{}' already has a model. Keep one line.", where, name))
        named.add(name)
        seats[name] = with_model(seats[name], model, where)
    background = _text(entries.get("background.md")).strip()
    return Source(question=question, background=background, seats=tuple(seats.values()), roles=roles)


def _read_roles(folder: Path) -> dict[str, str]:
    entries = _entries(folder) if folder.is_dir() else {}
    roles = {}
    for lowered, path in entries.items():
        if _STRAY.search(lowered) or path.is_dir():
            continue
        name = unicodedata.normalize("NFC", os.fsencode(path.stem).decode(errors="replace"))
        try:
            if not lowered.endswith(".md"):
                raise UserError(Phrase("A seat's file is NAME.md. Rename it, or move it away."))
            check_seat_names([name])
        except UserError as error:
            raise UserError(Phrase("{}: {}", path, error)) from None
        roles[name] = _text(path).strip()
    if not roles:
        raise UserError(Phrase("{} has no seats. Add a file NAME.md for each.", folder))
    order = []
    for where, line in _lines(entries.get(".order")):
        for written in split_list(line):
            name = require_seat(re.sub(r"(?i)\.md$", "", written), roles, where)
            if name in order:
                raise UserError(Phrase("{}: the seat '{}' is listed twice. Keep one.", where, name))
            order.append(name)
    return {name: roles[name] for name in [*order, *roles]}


def _entries(folder: Path) -> dict[str, Path]:
    entries: dict[str, Path] = {}
    for path in sorted(folder.iterdir(), key=lambda path: path.name.lower()):
        if (twin := entries.setdefault(path.name.lower(), path)) != path:
            raise UserError(Phrase("{} and {} differ only in letter case. Keep one.", twin, path))
    return entries


def _text(path: Path | None) -> str:
    """The file with its note line blanked: a first line of `# <the file's own name>…`."""
    if path is None:
        return ""
    name = re.escape(unicodedata.normalize("NFC", path.name))
    note = rf"\A(\s*)[#＃][^\S\n]*(agents/)?{name}(?![a-z0-9]).*"
    return re.sub(note, r"\1", unicodedata.normalize("NFC", read_text(path)), flags=re.IGNORECASE)


def _lines(path: Path | None) -> Iterator[tuple[str, str]]:
    """Each line that is not blank or a comment, with where it is."""
    text = re.sub(r"(?s)<!--.*?(-->|\Z)", lambda comment: "\n" * comment[0].count("\n"), _text(path))
    for number, line in enumerate(text.split("\n"), 1):
        if line := re.sub(r"(^|\s)[#＃].*|^\s*[-*+]\s", "", line).strip():
            yield Phrase("{}, line {}", path, number), line


def write_skeleton(folder: Path, roles: Mapping[str, str], question: str = "") -> None:
    """All guidance is on the note lines, which are dropped, so an unedited file says nothing to any seat."""
    check_seat_names(list(roles))
    if folder.exists() and (not folder.is_dir() or any(folder.iterdir())):
        raise UserError(Phrase("{} already exists and is not empty. Choose another name.", folder))
    files = {
        "question.md": ("question", question),
        "background.md": ("background", ""),
        "models.md": ("models", "\n".join(f"{name}: default" for name in roles)),
        "agents/.order": ("order", "\n".join(roles)),
        **{f"agents/{name}.md": ("role", role) for name, role in roles.items()},
    }
    (folder / "agents").mkdir(parents=True, exist_ok=True)
    for path, (kind, content) in files.items():
        note = render(Text("spec/note.md.j2", {"name": Path(path).name, "kind": kind}))
        (folder / path).write_text(f"{note}\n{content}\n", encoding="utf-8")
