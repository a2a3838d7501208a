"""One pure module per format, found by name. Each defines `FORMAT`, an instance of a BaseFormat subclass."""

from functools import cache
from importlib import import_module
from typing import Any

from meeting_formats.base import BaseFormat
from meeting_text import suggest
from meeting_types import UserError

BUILT_IN = ("meeting", "chaired", "brainstorm", "workshop", "review")

__all__ = ["BUILT_IN", "BaseFormat", "load_format"]


@cache
def load_format(name: str) -> BaseFormat:
    module = import_module(f"meeting_formats.{name}") if name in BUILT_IN else _added_by_a_package(name)
    found: BaseFormat = module.FORMAT
    return found


def _added_by_a_package(name: str) -> Any:
    from importlib.metadata import entry_points

    added = entry_points(group="agents_meeting.formats")
    if name not in added.names:
        names = [*BUILT_IN, *added.names]
        raise UserError(f"There is no format '{name}'.{suggest(name, names)} The formats: {', '.join(names)}.")
    return added[name].load()
