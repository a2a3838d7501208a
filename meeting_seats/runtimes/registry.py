"""Runtimes by name: the built-in ones, and those that other packages register. Only this file names any."""

from collections.abc import Mapping

import meeting_plugins
from meeting_seats.runtimes.machine import find_program
from meeting_types import Config, Probe, RuntimeFacts, RuntimeKind, Seat
from meeting_types.phrase import Phrase

# A seat that names no runtime takes the first of these that is usable.
AUTOMATIC = ("pi", "claude", "codex", "api", "gemini", "opencode")
# Where one tool runs in the shell of another, the first of these is taken for the caller.
_TOOLS = ("pi", "codex", "claude", "gemini", "opencode")
_MODULES = {name: f"agents.{name}" for name in _TOOLS} | {"api": "api.runtime", "external": "external"}
BUILT_IN = {name: f"{__package__}.{module}" for name, module in _MODULES.items()}


def plug_ins() -> dict[str, str]:
    """The runtimes of other packages, each with its package's version."""
    packages = {entry.name: entry.dist for entry in meeting_plugins.registered("runtime") if entry.name not in BUILT_IN}
    return {name: it.version for name, it in sorted(packages.items()) if it and it.name != "agents-meeting"}


def is_runtime(name: str) -> bool:
    # Scanning the installed packages is slow, and `provider/model` cannot be a runtime's name.
    return name in BUILT_IN or ("/" not in name and name in meeting_plugins.registered("runtime").names)


def kind_of(name: str) -> RuntimeKind:
    kind: RuntimeKind = meeting_plugins.load("runtime", name, BUILT_IN)
    return kind


def facts_of(name: str) -> RuntimeFacts:
    return getattr(kind_of(name), "FACTS", RuntimeFacts())


def probe_seat(seat: Seat, config: Config, environment: Mapping[str, str]) -> Probe:
    facts = facts_of(seat.runtime)
    if facts.program and not find_program(facts.program, environment):
        return Probe(problem=Phrase("it is not installed"), fix=facts.install)
    return kind_of(seat.runtime).probe(seat, config, environment)
