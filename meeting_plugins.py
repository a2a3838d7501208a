"""What is installed beside the core: the formats, runtimes and personas of other packages, and our own extras."""

import shlex
import sys
from collections.abc import Mapping
from functools import cache
from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING, Any

from meeting_text import suggest
from meeting_types import UserError
from meeting_types.phrase import Code, Phrase, series

if TYPE_CHECKING:
    from importlib.metadata import EntryPoints


@cache
def registered(kind: str) -> "EntryPoints":
    """The entry points of a `format`, `runtime` or `persona`. Scanning for them is slow, so built-in names skip it."""
    from importlib.metadata import entry_points

    return entry_points(group=f"agents_meeting.{kind}s")


def load(kind: str, name: str, built_in: Mapping[str, str] = {}) -> Any:
    """The module of this name. `built_in` gives our own modules by name."""
    if name in built_in:
        return import_module(built_in[name])
    if name not in registered(kind).names:
        names = [*built_in, *sorted(registered(kind).names)]
        raise UserError(
            Phrase("There is no {} '{}'.{} Use one of: {}.", Code(kind), name, suggest(name, names), series(names))
        )
    try:
        return registered(kind)[name].load()
    except (ImportError, AttributeError) as error:
        raise UserError(
            Phrase("The {} plug-in '{}' cannot be loaded ({}). Repair or uninstall it.", Code(kind), name, error)
        ) from None


def how_to_install(extra: str) -> str:
    # A bare `pip` may belong to another Python, and the environments that uv makes, also for pipx, have none.
    command = f"`{shlex.quote(sys.executable)} -m pip install '.[{extra}]'`"
    if not find_spec("pip"):
        command = series(["`pipx install --force '.[all]'`", "`uv tool install --force '.[all]'`"], Phrase(" or "))
    return Phrase("run {} in the folder of agents-meeting", command)


def require_extra(extra: str, needed_for: str, *modules: str) -> None:
    if not all(map(find_spec, modules)):
        raise UserError(Phrase("{} needs the extra `{}`. To get it, {}.", needed_for, extra, how_to_install(extra)))
