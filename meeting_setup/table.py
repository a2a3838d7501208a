"""Who sits at the table, when flags say so."""

from collections.abc import Mapping
from typing import Any

from meeting_setup.brief import Brief
from meeting_setup.typed import split_list
from meeting_text import render
from meeting_types import Seat, Text, UserError

VIEWPOINTS = ("pragmatist", "skeptic", "strategist")


def default_table(neutral: bool = False) -> Brief:
    """Three complementary viewpoints or, where a role would bias a measurement, three seats with none."""
    roles = dict.fromkeys("abc", "") if neutral else {name: render(Text(f"roles/{name}.md.j2")) for name in VIEWPOINTS}
    return Brief(seats=tuple(Seat(name=name) for name in roles), roles=roles)


def named_table(options: Mapping[str, Any]) -> Brief:
    """The seats of `--agents`; none if it is not given."""
    if "agents" not in options:
        return Brief()
    names = split_list(options["agents"])
    if not names:
        raise UserError("--agents names no seat. Write --agents a,b,c.")
    return Brief(seats=tuple(Seat(name=name) for name in names), roles=dict.fromkeys(names, ""))
