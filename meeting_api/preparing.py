"""From options, the saved defaults and this machine's runtimes to a Plan."""

import os
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import Any, Unpack

from msgspec.structs import replace

from fake_agent import demo_script
from meeting_api.launch import expect, refuse_inside_a_seat
from meeting_api.machine import assign_here, check_writable_folder, saved_defaults
from meeting_api.plan import Plan
from meeting_api.saved import build
from meeting_api.setup.build import SEAT_SOURCES, Built
from meeting_api.setup.lists import globs_of
from meeting_api.setup.options import Options, values_of
from meeting_api.setup.spec import write_skeleton
from meeting_api.setup.table import default_table, named_table
from meeting_evidence.evidence import Evidence
from meeting_evidence.snapshot import Files
from meeting_evidence.source import Selection
from meeting_fs import Directory
from meeting_text import expanded, slug, user_path
from meeting_text.words import refusing_in
from meeting_types import Config, Probe

Assign = Callable[[Config, bool], tuple[Config, dict[str, Probe]]]


def prepare(topic: str | None = None, /, **options: Unpack[Options]) -> Plan:
    """Check everything, create nothing and ask no model. Bad input raises UserError."""
    given = {**options} if topic is None else {**options, "topic": topic}
    return plan_of(build(given, saved_defaults(given)))


def prepare_with_default_seats(agents: str, options: Mapping[str, Any]) -> Plan:
    """As `prepare`, with these seats unless the options name others or the format brings its own."""
    saved = {name: value for name, value in saved_defaults(options).items() if name not in SEAT_SOURCES}
    return plan_of(build(options, {**saved, "agents": agents}))


def choose_snapshot(selection: Selection, without: Sequence[Path] = ()) -> Files:
    if not selection.roots:
        return Files()
    from meeting_evidence.taking import take_snapshot

    return take_snapshot(selection._replace(without=tuple(without)))


def plan_of(
    built: Built,
    assign: Assign = assign_here,
    choose: Callable[[Selection], Files] | None = None,
    *,
    trusted: bool = True,
) -> Plan:
    """A batch passes its own `assign` and `choose`, to ask a worker for the runtimes and to list a codebase once."""
    with refusing_in(built.setup.config.lang):
        return _plan(built, assign, choose, trusted)


def _plan(built: Built, assign: Assign, choose: Callable[[Selection], Files] | None, trusted: bool) -> Plan:
    refuse_inside_a_seat()
    setup, chosen = built
    directory = Directory.named(chosen["dir"]) if "dir" in chosen else Directory.unused(slug(setup.config.topic))
    directory.check_free()
    config, probes = assign(setup.config, chosen.get("fallback", False))
    selection = selection_of(chosen, trusted=trusted)
    expect(config.seats, bool(selection.roots))
    # A spec holds every seat's role, and a seat is told only its own.
    roles = (user_path(chosen["spec"]) / "agents",) if "spec" in chosen else ()
    snapshot = choose(selection) if choose else choose_snapshot(selection, roles)
    if "output_dir" in chosen:
        # Relative, so that the log holds no path of this machine and a moved discussion saves beside itself.
        output = user_path(chosen["output_dir"])
        check_writable_folder(output)
        config = replace(config, output_dir=os.path.relpath(output, directory.path))
    setup = replace(setup, config=replace(config, codebase=snapshot.codebase))
    if snapshot.contents:
        setup = replace(setup, ranking=Evidence(snapshot, setup).ranking)
    return Plan(setup, probes, directory, snapshot, chosen)


def prepare_demo(dir: str | None = None) -> Plan:
    """The scripted debate, untouched by the user's saved defaults."""
    script = demo_script()
    seats = {"agents": list(script.seats), "models": "fake:demo"}
    return plan_of(build({"topic": script.question, "dir": dir or Directory.unused("demo").path, **seats}, saved={}))


def write_spec(folder: str | os.PathLike[str], agents: str | Sequence[str] | None = None, topic: str = "") -> Path:
    """Write a spec directory to fill in."""
    table = default_table() if agents is None else named_table({"agents": agents})
    write_skeleton(expanded(folder), table.roles, topic)
    return user_path(folder)


def selection_of(options: Mapping[str, Any], *, trusted: bool = True) -> Selection:
    roots = tuple(dict.fromkeys(map(user_path, values_of(options, "codebase"))))
    globs = globs_of(options, "include"), globs_of(options, "exclude")
    return Selection(roots, *globs, trusted, options.get("diff", False), user_path(".") if roots else Path())
