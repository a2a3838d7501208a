"""Having a model write a persona, or pick those who sit at the table."""

import os
from contextlib import suppress
from pathlib import Path
from random import Random
from typing import Literal

from msgspec import Struct
from msgspec.structs import replace

from meeting_api.launch import refuse_inside_a_seat
from meeting_api.machine import assign_here, check_writable_folder, saved_defaults
from meeting_api.one_request import ask
from meeting_api.personas import Folder, dump_persona, personas
from meeting_api.setup.lists import with_models
from meeting_api.setup.personas import DEFAULT_FOLDER, Persona, checked, persona_files
from meeting_api.setup.table import MOST_PICKS
from meeting_core import check_seat_names, fold_name, resolve_name
from meeting_formats.structured import read_json, scripted
from meeting_seats.runtimes import facts_of
from meeting_text import expanded, read_text, render
from meeting_types import Config, EngineError, Seat, Setup, Text, Unreadable, UserError
from meeting_types.phrase import Phrase, Stored

FEWEST_PICKS = 2


def new_persona(
    name: str | None = None,
    *,
    description: str = "",
    from_jd: str | os.PathLike[str] | None = None,
    role: str = "",
    industry: str = "",
    task: str = "",
    agents_dir: Folder = None,
    format: Literal["yaml", "json"] = "yaml",
    runtime: str | None = None,
    model: str | None = None,
) -> Path:
    """Have a model write a persona, and save it. Without a `name`, the model gives one. No file is replaced."""
    refuse_inside_a_seat()
    job = "" if from_jd is None else read_text(expanded(from_jd)).strip()
    if not (description.strip() or job or role.strip()):
        raise UserError(
            Phrase("Say whom you want: --description TEXT, --from-jd FILE with some text, or --role and --industry.")
        )
    folder = expanded(agents_dir or DEFAULT_FOLDER)
    check_writable_folder(folder.resolve())
    taken = {fold_name(path.stem): path for path in persona_files(folder)}

    def require_free(name: str) -> None:
        check_seat_names([name])
        if fold_name(name) in taken:
            raise UserError(Phrase("{} already exists. Choose another name.", taken[fold_name(name)]))

    def read(text: str) -> Persona:
        written = read_json(text, Persona)
        written = checked(replace(written, name=name or written.name))
        require_free(written.name)
        return written

    def sample(random: Random) -> str:
        prompt = f"This persona is scripted. It stands for: {description or role or job}"
        return scripted({"name": "scripted", "role": role or "Scripted persona", "system_prompt": prompt})

    if name is not None:
        require_free(name)
    material = {"description": description, "job": job, "role": role, "industry": industry, "task": task}
    try:
        written = ask(
            _author(runtime, model), Text("casting/persona.md.j2", material), read, sample, Config().wake_timeout
        )
    except Unreadable as problem:
        raise EngineError(
            Phrase("The model wrote no usable persona in three tries: {}. Try another --model.", Stored(problem))
        ) from None
    path = folder / f"{written.name}.{format}"
    folder.mkdir(parents=True, exist_ok=True)
    with path.open("x", encoding="utf-8") as file:
        file.write(dump_persona(written, format))
    return path


def _author(runtime: str | None, model: str | None) -> Seat:
    """The runtime and model that are given; else the saved ones, unless the saved models are for particular seats."""
    saved = saved_defaults()
    seats: tuple[Seat, ...] = (Seat(name="author", runtime=runtime or saved.get("runtime", "")),)
    if model:
        seats = with_models(seats, model)
    elif not runtime and "models" in saved:
        with suppress(UserError):
            seats = with_models(seats, saved["models"])
    return assign_here(Config(seats=seats, tools="none"), False)[0].seats[0]


class Pick(Struct, frozen=True):
    name: str
    reason: str


class Picks(Struct, frozen=True):
    picks: list[Pick]


def select(setup: Setup, agents_dir: Folder) -> tuple[list[str], list[str]]:
    """The personas that the first seat's model picks, and lines that say why. No names, if it is never readable."""
    known = [found for found in personas(agents_dir) if not found.problem]
    names = [found.name for found in known]

    def read(text: str) -> dict[str, str]:
        reasons = {}
        for pick in read_json(text, Picks).picks:
            if (name := resolve_name(pick.name, names)) is None:
                raise Unreadable(Phrase("'{}' is not one of the personas", pick.name[:60]))
            reasons[name] = pick.reason
        if not FEWEST_PICKS <= len(reasons) <= MOST_PICKS:
            raise Unreadable(Phrase("it picks {}, and {} to {} are needed", len(reasons), FEWEST_PICKS, MOST_PICKS))
        return reasons

    def sample(random: Random) -> str:
        return scripted({"picks": [{"name": name, "reason": "A scripted pick."} for name in random.sample(names, 3)]})

    seats = setup.config.seats
    seat = next((seat for seat in seats if facts_of(seat.runtime).has_model), seats[0])
    variables = {"setup": setup, "personas": known, "fewest": FEWEST_PICKS, "most": MOST_PICKS}
    try:
        picks = ask(seat, Text("casting/select.md.j2", variables), read, sample, setup.config.wake_timeout)
    except Unreadable:
        picks = {}
    notes = Text("casting/selected.md.j2", {"picks": picks, "model": seat.served_by})
    return list(picks), render(notes, setup.config.lang).split("\n")
