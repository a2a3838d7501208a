"""What `meeting doctor` reports. It makes no request to a provider, so a login is found but not tried."""

import re
import subprocess
from collections.abc import Mapping

from msgspec import Struct

from meeting_seats.runtimes.machine import find_program
from meeting_seats.runtimes.registry import AUTOMATIC, facts_of, plug_ins, probe_seat
from meeting_types import Config, Probe, RuntimeFacts, Seat
from meeting_types.phrase import Phrase


class Checkup(Struct, frozen=True, kw_only=True):
    runtime: str
    installed: bool
    version: str | None
    logged_in: bool
    usable: bool
    model: str | None
    billing: str
    problem: str | None
    fix: str


def doctor(environment: Mapping[str, str]) -> list[Checkup]:
    """The runtimes in the order in which a seat tries them, and then the plug-ins."""
    return [_examine(name, version, environment) for name, version in (dict.fromkeys(AUTOMATIC) | plug_ins()).items()]


def _examine(runtime: str, version: str | None, environment: Mapping[str, str]) -> Checkup:
    try:
        facts, probe = facts_of(runtime), probe_seat(Seat(name="", runtime=runtime), Config(), environment)
    except Exception as error:
        if runtime in AUTOMATIC:
            raise
        facts, probe = (
            RuntimeFacts(),
            Probe(problem=Phrase("it fails ({})", error), fix=Phrase("repair or uninstall the plug-in")),
        )
    program = facts.program and find_program(facts.program, environment)
    if facts.program or facts.packages:
        version = _tool_version(program, environment) if program else _package_versions(facts.packages)
    problem, fix = probe.problem, probe.fix
    if program and not version:
        problem, fix = "it does not start", f"see what `{facts.program} --version` says, or {facts.install}"
    return Checkup(
        runtime=runtime,
        installed=bool(program or version),
        version=version,
        logged_in=bool(probe.billing),
        usable=not problem,
        model=probe.model,
        billing=str(probe.billing),
        problem=problem,
        fix=fix,
    )


def _tool_version(program: str, environment: Mapping[str, str]) -> str | None:
    try:
        output = subprocess.check_output(
            [program, "--version"], stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL, env=environment, timeout=20
        )
    except (OSError, subprocess.SubprocessError):
        return None
    return found[0] if (found := re.search(r"\d+\.\d+\S*", output.decode(errors="replace"))) else None


def _package_versions(names: tuple[str, ...]) -> str | None:
    from importlib.metadata import distributions

    found = {name: package.version for name in names for package in distributions(name=name)}
    return ", ".join(f"{name} {version}" for name, version in found.items()) or None
