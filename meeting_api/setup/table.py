"""Who sits at the table, when flags say so."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from meeting_api.setup.personas import Library, find_scenario
from meeting_api.setup.source import Source
from meeting_text import render, split_list, user_path
from meeting_text.languages import translations
from meeting_types import Seat, Text, UserError
from meeting_types.phrase import Phrase

VIEWPOINTS = ("pragmatist", "skeptic", "strategist")
MOST_PICKS = 5


def default_table(neutral: bool = False) -> Source:
    """Three complementary viewpoints or, where a role would bias a measurement, three seats with none."""
    roles = dict.fromkeys("abc", "") if neutral else {name: render(Text(f"roles/{name}.md.j2")) for name in VIEWPOINTS}
    return Source(seats=tuple(Seat(name=name) for name in roles), roles=roles)


def named_table(options: Mapping[str, Any]) -> Source:
    """The seats of `--scenario`, `--auto-select` or `--agents`; none if none of these is given."""
    if "scenario" in options:
        scenario = find_scenario(options["scenario"])
        implies = {"format": "chaired", "max_rounds": scenario.max_rounds}
        return replace(_seated(scenario.agents, options), implies=implies)
    if options.get("auto_select"):
        # Everything is checked on the largest table before a model is paid to pick the real one.
        Library(options.get("agents_dir"))
        seats = tuple(Seat(name=f"pick{number}") for number in range(1, MOST_PICKS + 1))
        note = Phrase(
            "When it starts, a model picks up to {} personas in place of pick1 to pick{}.", MOST_PICKS, MOST_PICKS
        )
        roles = {seat.name: "" for seat in seats}
        return Source(seats=seats, roles=roles, implies={"format": "chaired"}, notes=(note,))
    if "agents" not in options:
        if "agents_dir" in options:
            user_path(options["agents_dir"])
        return Source()
    names = split_list(options["agents"])
    if not names:
        raise UserError(Phrase("--agents names no seat. Write --agents a,b,c."))
    seated = _seated(names, options)
    if not isinstance(options["agents"], Mapping):
        return seated
    # A role that is given follows the persona's own text.
    given = zip(seated.seats, (role for name, role in options["agents"].items() if name.strip()), strict=True)
    return replace(seated, roles={seat.name: f"{seated.roles[seat.name]}\n\n{role}".strip() for seat, role in given})


def titled(seats: Sequence[Seat], lang: str) -> tuple[Seat, ...]:
    """The catalogues have the built-in personas' titles."""
    return tuple(replace(seat, title=translations(lang).pgettext("persona", seat.title)) for seat in seats)


def _seated(names: Sequence[str], options: Mapping[str, Any]) -> Source:
    library = Library(options.get("agents_dir"))
    seats, roles, notes = list[Seat](), dict[str, str](), list[str]()
    for name in names:
        persona = library.find(name)
        seats.append(Seat(name=persona.name, title=persona.role) if persona else Seat(name=name))
        roles[seats[-1].name] = persona.system_prompt if persona else ""
        foreign = filter(library.is_foreign, library.namesakes(name))
        notes += [Phrase("{} has no system_prompt, so it is not the persona of {}.", path, name) for path in foreign]
    return Source(seats=tuple(seats), roles=roles, notes=tuple(notes))
