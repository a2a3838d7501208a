"""Session files: the topic, the seats and the code of a brainstorm, in one JSON file."""

import unicodedata

from msgspec import Struct

from meeting_api.setup.documents import read_document
from meeting_api.setup.language import language_of
from meeting_api.setup.source import Source
from meeting_core import check_seat_names, fold_name
from meeting_text import expanded, one_line, render
from meeting_types import Seat, Text, UserError
from meeting_types.phrase import Phrase, series

_LAYOUT = Phrase("A session is {}.", '{"topic": {"title": "…"}, "agents": [{"id": "…", "expertise": "…"}, …]}')
Lines = list[str] | str | None


class Topic(Struct, frozen=True):
    title: str
    context: str | None = None
    goals: Lines = None
    constraints: Lines = None


class Agent(Struct, frozen=True):
    id: str
    name: str | None = None
    expertise: Lines = None
    engine: str | None = None
    model: str | None = None


class Extras(Struct, frozen=True):
    codebase_paths: Lines = None


class Session(Struct, frozen=True):
    topic: Topic
    agents: list[Agent]
    config: Extras | None = None
    codebase_paths: Lines = None


def read_session(file: str, cwd: str = ".") -> Source:
    """The paths in the file are relative to `cwd`. So is its own, if it is not found from here."""
    path, root = expanded(file), expanded(cwd)
    if not root.is_dir():
        raise UserError(Phrase("--cwd {} is not a folder. Check the path.", root))
    if not path.exists() and (root / path).exists():
        path = root / path
    session, unused = read_document(path, Session, _LAYOUT)
    topic = session.topic
    if not topic.title.strip() or not session.agents:
        raise UserError(
            Phrase("{}: `{}` is empty. {}", path, "agents" if topic.title.strip() else "topic.title", _LAYOUT)
        )
    seats = tuple(map(_seat, session.agents))
    try:
        check_seat_names([seat.name for seat in seats])
    except UserError as error:
        raise UserError(Phrase("{}, in an agent's `id`: {}", path, error)) from None
    roles = {
        seat.name: render(Text("casting/expertise.md.j2", {"seat": seat, "expertise": _items(agent.expertise)}))
        for seat, agent in zip(seats, session.agents, strict=True)
    }
    written = [*_items(session.config.codebase_paths if session.config else None), *_items(session.codebase_paths)]
    codebase = [expanded(item if item.startswith("~") else root / item) for item in written]
    if missing := next((item for item in codebase if not item.exists()), None):
        raise UserError(
            Phrase("{}: `codebase_paths` names {}, which does not exist. Give the project with --cwd.", path, missing)
        )
    parts = {"context": topic.context or "", "goals": _items(topic.goals), "constraints": _items(topic.constraints)}
    return Source(
        question=topic.title.strip(),
        background=render(Text("casting/session.md.j2", parts), language_of(topic.title)),
        seats=seats,
        roles=roles,
        implies={"format": "brainstorm", "fallback": True} | ({"codebase": [*map(str, codebase)]} if codebase else {}),
        notes=(Phrase("{}: these keys have no effect: {}.", path.name, series(dict.fromkeys(unused))),)
        if unused
        else (),
    )


def _seat(agent: Agent) -> Seat:
    return Seat(
        name=unicodedata.normalize("NFC", agent.id.strip()),
        title=one_line(agent.name or ""),
        runtime=fold_name(agent.engine or "").strip(),
        model=(agent.model or "").strip() or None,
    )


def _items(value: Lines) -> list[str]:
    return [item.strip() for item in ([value] if isinstance(value, str) else value or ()) if item.strip()]
