"""The options of a new discussion, the formats' own among them. Flags, batches and the MCP server use these."""

import os
import unicodedata
from collections.abc import Mapping
from contextlib import suppress
from functools import cache
from itertools import takewhile
from pathlib import PurePath
from typing import Annotated, Any, Literal, NamedTuple, get_args, get_origin, get_type_hints

import msgspec
from msgspec import Meta

from meeting_core import require_seat, resolve_name
from meeting_formats import BUILT_IN, load_format
from meeting_formats.chaired import ChairedOptions
from meeting_formats.meeting import MeetingOptions
from meeting_formats.options import Traits
from meeting_formats.review import ReviewOptions
from meeting_formats.workshop import WorkshopOptions
from meeting_plugins import registered
from meeting_seats.models import Thinking
from meeting_seats.runtimes.settings import load_settings, settings_path
from meeting_text import split_list, suggest
from meeting_text.incoming import refuse_piled_marks
from meeting_text.languages import languages
from meeting_types import UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, series

_KINDS = {int: Phrase("a whole number"), float: Phrase("a plain number"), bool: Phrase("true or false")}
_BOUNDS = (N_(" from {:,.10g}"), N_(" above {:,.10g}"), N_(" up to {:,.10g}"), N_(" below {:,.10g}"))


def _about(group: str, metavar: str, description: str, **limits: Any) -> Meta:
    return Meta(description=description, extra={"group": group, "metavar": metavar}, **limits)


Q, S, F, L, P, O = "The question", "The seats", "The format", "Limits", "Safety", "Output"  # noqa: E741
_OWN = {"meeting": MeetingOptions, "chaired": ChairedOptions, "workshop": WorkshopOptions, "review": ReviewOptions}


class Options(MeetingOptions, ChairedOptions, WorkshopOptions, ReviewOptions, total=False):
    topic: Annotated[str, _about(Q, "TEXT", "The question, if it is not given as the argument.")]
    questions: Annotated[str | list[str], _about(Q, "Q1|Q2", "Points that the result must answer.")]
    background: Annotated[str, _about(Q, "TEXT", "What every seat should know.")]
    context: Annotated[str, _about(Q, "TEXT", "The same as --background.")]
    context_file: Annotated[
        str | list[str], _about(Q, "FILE", "More background, from a file; - is standard input. Repeatable.")
    ]
    codebase: Annotated[str | list[str], _about(Q, "PATH", "A folder or file that the seats may read. Repeatable.")]
    diff: Annotated[str | bool, _about(Q, "[REF]", "Review the change since REF, or A..B. Default: the main branch.")]
    include: Annotated[str | list[str], _about(Q, "GLOB", "Take files that the snapshot would leave out. Repeatable.")]
    exclude: Annotated[str | list[str], _about(Q, "GLOB", "Leave these out of it, as in a .gitignore. Repeatable.")]
    spec: Annotated[str, _about(Q, "DIR", "Take the question, seats and models from a spec directory.")]
    session: Annotated[str, _about(Q, "FILE", "Take them from a JSON session file. Implies brainstorm.")]
    cwd: Annotated[str, _about(Q, "DIR", "The folder that a session file's paths are relative to.")]

    agents: Annotated[
        str | list[str] | dict[str, str], _about(S, "A,B", "Seat or persona names. Default: three viewpoints.")
    ]
    table: Annotated[str, _about(S, "NAME", "The seats, roles and models saved as [tables.NAME] in the config.")]
    stances: Annotated[str | dict[str, str], _about(S, "JSON", 'Starting positions: {"a": "for C", "b": "for Rust"}.')]
    models: Annotated[str | dict[str, str], _about(S, "MODELS", "[runtime:]model for all seats, or a=MODEL,b=MODEL.")]
    runtime: Annotated[
        str, _about(S, "NAME", "claude, codex, gemini, opencode, pi, api, external or fake. Default: the first usable.")
    ]
    thinking: Annotated[Thinking, _about(S, "LEVEL", "off, minimal, low, medium, high, xhigh or max.")]
    fallback: Annotated[bool, _about(S, "", "Let another runtime stand in for one that is missing.")]
    result_writer: Annotated[str, _about(S, "SEAT", "Who drafts the result. Default: the last seat.")]
    scenario: Annotated[str, _about(S, "NAME", "Ready-made personas; see `meeting scenarios`. Implies chaired.")]
    auto_select: Annotated[bool, _about(S, "", "Let a model pick up to five personas. Implies chaired.")]
    agents_dir: Annotated[str, _about(S, "DIR", "Your own personas. Default: agents/.")]

    format: Annotated[str, _about(F, "NAME", "meeting (default), chaired, brainstorm, workshop or review.")]
    yes: Annotated[bool, _about(F, "", "workshop, review: approve each gate in advance, on the record.")]

    max_meeting: Annotated[int, _about(L, "N", "Messages a seat in the talk. Default: 4.", ge=1)]
    max_rr: Annotated[int, _about(L, "N", "Rounds of drafting and voting. Default: 3.", ge=1)]
    max_parallel: Annotated[int, _about(L, "N", "Requests at once. Default: one a seat.", ge=1)]
    budget_tokens: Annotated[int, _about(L, "N", "End the talk in time to stay inside this many tokens.", ge=1)]
    budget_usd: Annotated[float, _about(L, "USD", "The same, in dollars.", gt=0, le=1e9)]
    timeout: Annotated[float, _about(L, "MINUTES", "The same, in running time.", gt=0, le=1e9)]
    wake_timeout: Annotated[
        float, _about(L, "SECONDS", "The longest that one reply may take. Default: 900.", gt=0, le=1e9)
    ]
    patience: Annotated[float, _about(L, "MINUTES", "How long to wait out a provider. Default: 10.", ge=0, le=1e6)]
    window: Annotated[int, _about(L, "TOKENS", "The models' context window, if it is not known.", ge=2048)]

    tools: Annotated[
        Literal["none", "read", "full"], _about(P, "LEVEL", "none, read (default) or full: write and run.")
    ]
    extensions: Annotated[bool, _about(P, "", "Load your runtime's extensions, skills and MCP servers.")]
    pure: Annotated[bool, _about(P, "", "Leave them unloaded. This is the default.")]

    dir: Annotated[str, _about(O, "NAME|PATH", "./discussion-NAME, or a path. Default: named after the topic.")]
    output_dir: Annotated[str, _about(O, "DIR", "Also save the result and the transcript here.")]
    lang: Annotated[str, _about(O, "en|zh", "The discussion's language. Default: the question's.")]


#: The options that take several values, one for each time that their flag is given.
REPEATABLE = ("context_file", "codebase", "include", "exclude")
_IN_A_TABLE = ("agents", "stances", "models", "runtime", "thinking", "result_writer", "agents_dir")


class Option(NamedTuple):
    """One field of `Options`. `annotated` is its type with its limits, and `kind` the bare type."""

    name: str
    annotated: Any
    kind: Any
    description: str
    limits: Meta
    #: The format that declares it, if it is not a general option.
    owner: str
    metavar: str
    group: str = F
    traits: Traits = Traits()

    @property
    def words(self) -> tuple[str, ...]:
        """Its only values, if it takes one of a few."""
        return languages() if self.name == "lang" else get_args(self.kind) if get_origin(self.kind) is Literal else ()

    def check(self, value: Any, where: str) -> Any:
        refuse_piled_marks(str(value), where + flag(self.name))
        if isinstance(value, str) and (self.words or self.kind in _KINDS or self.name in ("format", "runtime")):
            value = unicodedata.normalize("NFKC", value).strip().lower()
        # A command line and a CSV file have only text.
        if self.name == "diff" and str(value).strip().lower() in ("true", "false"):
            return str(value).strip().lower() == "true"
        try:
            if self.owner and list[str] in (self.kind, *get_args(self.kind)):
                value = split_list(msgspec.convert(value, str | list[str]))
            return msgspec.convert(_plain(value), Literal[self.words] if self.words else self.annotated, strict=False)
        except msgspec.ValidationError:
            fix = Phrase("one of: {}", series(self.words)) if self.words else _KINDS.get(self.kind, Phrase("text"))
            fix = Phrase("{} as {}", self.metavar, fix) if self.kind is float else fix
            bounds = (self.limits.ge, self.limits.gt, self.limits.le, self.limits.lt)
            limit = series(
                (Phrase(it, bound) for it, bound in zip(_BOUNDS, bounds, strict=True) if bound is not None), ""
            )
            raise UserError(
                Phrase("{}{} cannot be {!r}. Give {}{}.", where, flag(self.name), str(value)[:80], fix, limit)
            ) from None


def declared(options: Any, owner: str = "") -> dict[str, Option]:
    """The fields of a TypedDict of options. `owner` is the format that it belongs to."""
    found = {}
    for name, annotated in get_type_hints(options, include_extras=True).items() if options else ():
        kind, about = get_args(annotated) if get_origin(annotated) is Annotated else (annotated, None)
        if not isinstance(about, Meta) or not about.extra:
            raise UserError(
                Phrase("The {} format must declare '{}' as Annotated[TYPE, option(…)]. Mend it.", owner, name)
            )
        description = f"{owner}: {about.description}" if owner else about.description or ""
        found[name] = Option(name, annotated, kind, description, about, owner, **about.extra)
    return found


def format_options(name: str) -> dict[str, Option]:
    if not isinstance(options := load_format(name).options, type | None):
        raise UserError(
            Phrase("The {} plug-in's `options` must be a TypedDict. Name general options in its `reads`.", name)
        )
    return declared(options, name)


@cache
def built_in_options() -> Mapping[str, Option]:
    owned = {name: option for owner, own in _OWN.items() for name, option in declared(own, owner).items()}
    general = {name: option for name, option in declared(Options).items() if name not in owned}
    # The help shows them in this order.
    return dict(takewhile(lambda item: item[0] != "yes", general.items())) | owned | general


def all_options() -> Mapping[str, Option]:
    """The plug-ins' options too, which are slow to find. A name that is taken keeps its flag."""
    found = dict(built_in_options())
    for owner in sorted(registered("format").names):
        # A broken plug-in is reported when it is used, and must not stop the other formats.
        with suppress(Exception):
            found |= {name: option for name, option in format_options(owner).items() if name not in found}
    return found


def question_options() -> set[str]:
    """The options that each can give a discussion its question."""
    own = (name for name, option in built_in_options().items() if option.traits.holds_question)
    return {"topic", "spec", "session", *own}


def find_option(name: str) -> Option | None:
    return built_in_options().get(name) or all_options().get(name)


def flag(name: str) -> str:
    return ((option := find_option(name)) and option.traits.flag) or "--" + name.replace("_", "-")


def check_options(given: Mapping[str, Any], where: str = "") -> dict[str, Any]:
    """Validate options, also when all arrive as text. None means not given.

    A plug-in's values are left to be checked once the format is known, since formats may share an option's name.
    """
    if given.get("table") is not None:
        return _with_table(given, where)
    checked, for_plug_in = dict[str, Any](), (given.get("format") or "meeting") not in BUILT_IN
    for written, value in given.items():
        name = written.strip().lower().removeprefix("--").replace("-", "_")
        if not (option := find_option(name)):
            raise UserError(Phrase("{}There is no option '{}'.{}", where, written, suggest(name, all_options())))
        if value is None:
            continue
        if not option.owner or (option.owner in BUILT_IN and not for_plug_in):
            value = option.check(value, where)
        if checked.setdefault(name, value) != value:
            raise UserError(Phrase("{}{} is given twice, in two spellings. Keep one.", where, flag(name)))
    return checked


def _with_table(given: Mapping[str, Any], where: str) -> dict[str, Any]:
    """The options with what their saved table holds, which yields to the others."""
    own, tables = check_options({**given, "table": None}, where), load_settings(os.environ).tables
    path, written = settings_path(os.environ), str(given["table"])
    if not (name := resolve_name(written, tables)):
        known = Phrase("It has: {}.", series(tables)) if tables else Phrase("Add one, with agents, roles and models.")
        raise UserError(
            Phrase("{}There is no [tables.{}] in {}.{} {}", where, written[:60], path, suggest(written, tables), known)
        )
    if other := next((one for one in ("agents", "scenario", "auto_select", "spec", "session") if own.get(one)), None):
        raise UserError(Phrase("{}--table and {} exclude each other. Drop one.", where, flag(other)))
    where, table = (
        Phrase("In {}, [tables.{}]: ", path, name),
        {key.lower(): value for key, value in tables[name].items()},
    )
    roles = table.pop("roles", {})
    if strange := [key for key in table if key.replace("-", "_") not in _IN_A_TABLE]:
        keys = ("roles", *_IN_A_TABLE)
        raise UserError(
            Phrase("{}'{}' has no place here.{} Use: {}.", where, strange[0], suggest(strange[0], keys), series(keys))
        )
    if not isinstance(roles, dict) or not all(isinstance(role, str) for role in roles.values()):
        raise UserError(Phrase('{}Write each role as text, as in: roles.ops = "You carry the pager."', where))
    table = check_options(table, where)
    if not (seats := split_list(table.get("agents", [*roles]))):
        raise UserError(Phrase('{}It has no seats. Add: agents = ["a", "b"]', where))
    for key, value in {"roles": roles, **table}.items():
        for seat in value if isinstance(value, dict) else ():
            require_seat(seat, seats, where + key)
    if roles:
        table["agents"] = dict.fromkeys(seats, "") | {require_seat(s, seats, where): r for s, r in roles.items()}
    return table | own


def values_of(options: Mapping[str, Any], name: str) -> list[str]:
    """A repeatable option's values. Text holds one a line."""
    value = options.get(name, ())
    values = [line.strip() for line in value.strip().split("\n") if line.strip()] if isinstance(value, str) else value
    # An unset shell variable must not turn into a discussion without the code.
    if (isinstance(value, str) and not values) or not all(item.strip() for item in values):
        raise UserError(Phrase("{} is empty. Check what fills it, or drop the option.", flag(name)))
    return list(values)


def confined(saved: Mapping[str, Any]) -> dict[str, Any]:
    """The saved defaults, less those that would let a seat write or run anything."""
    return {name: value for name, value in saved.items() if name != "extensions" and (name, value) != ("tools", "full")}


def _plain(value: Any) -> Any:
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return str(value) if isinstance(value, PurePath) else value
