"""Runtimes by name: the built-in ones, and those that other packages register."""

import meeting_plugins
from meeting_types import Desk, Runtime, RuntimeKind

# A seat that names no runtime takes the first of these that is usable.
AUTOMATIC = ("pi", "claude", "codex", "api")
BUILT_IN = (*AUTOMATIC, "external")


def is_runtime(name: str) -> bool:
    # Scanning the installed packages is slow, and `provider/model` cannot be a runtime's name.
    return name in BUILT_IN or ("/" not in name and name in meeting_plugins.registered("runtime").names)


def kind_of(name: str) -> RuntimeKind:
    kind: RuntimeKind = meeting_plugins.load("runtime", name, BUILT_IN)
    return kind


def connect(desk: Desk) -> Runtime:
    """The seat's adapter, with prices filled in and keys kept out of all that it says."""
    from meeting_runtimes.metered import Metered

    return Metered(kind_of(desk.seat.runtime).connect(desk), desk)
