"""Runtimes by name: the built-in ones, and those that other packages register."""

from functools import cache
from importlib import import_module
from typing import TYPE_CHECKING, cast

from meeting_text import suggest
from meeting_types import Desk, Runtime, RuntimeKind, UserError

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints

# A seat that names no runtime takes the first of these that is usable.
AUTOMATIC = ("pi", "claude", "codex", "api")
BUILT_IN = (*AUTOMATIC, "external")


@cache
def _registered() -> "EntryPoints":
    from importlib.metadata import entry_points

    return entry_points(group="agents_meeting.runtimes")


def is_runtime(name: str) -> bool:
    # Scanning the installed packages is slow, and `provider/model` cannot be a runtime's name.
    return name in BUILT_IN or ("/" not in name and name in _registered().names)


def kind_of(name: str) -> RuntimeKind:
    if name in BUILT_IN:
        return cast(RuntimeKind, import_module(f"meeting_runtimes.{name}"))
    if is_runtime(name):
        return cast(RuntimeKind, _registered()[name].load())
    names = [*BUILT_IN, *sorted(_registered().names)]
    raise UserError(f"There is no runtime '{name}'.{suggest(name, names)} Choose from: {', '.join(names)}.")


def connect(desk: Desk) -> Runtime:
    """The seat's adapter, with prices filled in and keys kept out of all that it says."""
    from meeting_runtimes.metered import Metered

    return Metered(kind_of(desk.seat.runtime).connect(desk), desk)
