"""Options in, one validated setup out. Nothing is created here."""

import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any, NamedTuple

import msgspec
from msgspec.structs import replace

from meeting_api.setup.language import asked_in, language_of
from meeting_api.setup.lists import by_seat, with_models
from meeting_api.setup.options import check_options, find_option, flag, format_options, values_of
from meeting_api.setup.session import read_session
from meeting_api.setup.source import Source
from meeting_api.setup.spec import read_spec
from meeting_api.setup.table import default_table, named_table, titled
from meeting_core import MAX_MESSAGES_A_SEAT, check_seat_names, require_seat, resolve_name
from meeting_evidence.context import mask_words
from meeting_formats import BaseFormat, load_format
from meeting_plugins import how_to_install
from meeting_text import (
    MAX_INPUT_BYTES,
    expanded,
    one_line,
    read_context,
    read_text,
    render,
    split_list,
    storable,
)
from meeting_text.documents import NoConverter
from meeting_text.words import refusing_in
from meeting_types import Config, Seat, Setup, Text, UserError
from meeting_types.phrase import Phrase

SEAT_SOURCES = ("agents", "scenario", "auto_select", "spec", "session")
_EXCLUDES = {
    "spec": ("topic", "stances", "models", "background", "context", "questions"),
    "session": ("topic",),
    "auto_select": ("stances", "lead"),
    "pure": ("extensions",),
}
_COPIED = (
    *("max_meeting", "max_rr", "max_parallel", "wake_timeout", "budget_tokens", "budget_usd", "timeout"),
    *("window", "patience", "tools", "extensions"),
)


class Built(NamedTuple):
    """The setup, whose seats have no runtime chosen yet, and the options as they finally apply."""

    setup: Setup
    options: dict[str, Any]


def build(given: Mapping[str, Any], saved: Mapping[str, Any]) -> Built:
    """An option's value is the one given, else what the source implies, else the saved default, else the format's."""
    given, saved = check_options(given), check_options(saved)
    _check_exclusions(given)
    seats_itself = not load_format(given.get("format", saved.get("format", "meeting"))).needs_seats
    if seats_itself or any(given.get(name) for name in SEAT_SOURCES):
        saved = {name: value for name, value in saved.items() if name not in SEAT_SOURCES}
    if given.get("pure"):
        saved.pop("extensions", None)
    source = _source(given, saved)
    # A spec or a session file has only now given the question.
    with refusing_in(asked_in({"topic": source.question, **saved, **given})):
        return _built(source, given, saved)


def _built(source: Source, given: Mapping[str, Any], saved: Mapping[str, Any]) -> Built:
    owners = [one.owner for one in map(find_option, given) if one and one.traits.implies_format]
    implied = {"format": owners[0]} if owners else {}
    options = {**saved, **implied, **source.implies, **given}
    if "codebase" in given and "codebase" in source.implies:
        options["codebase"] = [*source.implies["codebase"], *values_of(given, "codebase")]
    if "exclude" in given:
        # What the user always keeps back is not let through by keeping back more.
        options["exclude"] = [*values_of(saved, "exclude"), *values_of(given, "exclude")]
    rules = load_format(format_name := options.get("format", "meeting"))
    options = {**rules.defaults, **_implied_by_diff(options), **options}
    own = _own_options(given, options, format_name)
    traits = {name: option.traits for name, option in format_options(format_name).items() if name in own}
    other_questions = [own[name] for name in traits if traits[name].holds_question]

    parts = [source.background, options.get("background", ""), options.get("context", "")]
    parts += map(_context, dict.fromkeys(values_of(options, "context_file")))
    words = _question(source, options), "\n\n".join(filter(None, map(storable, parts)))
    if sum(len(text.encode()) for text in words) > MAX_INPUT_BYTES:
        raise UserError(
            Phrase("The question and background are over the limit of 2 MB. Pass large files with --codebase.")
        )
    scan = "\n" in words[0]
    question, background = mask_words(words[0], scan=scan), mask_words(words[1], scan=True)
    masked = (
        [Phrase("Keys or passwords in the question or background were masked.")]
        if (question, background) != words
        else []
    )
    if not question and not other_questions:
        raise UserError(Phrase('There is no question. Give one, as in: meeting run "Should we move to Postgres?"'))
    neutral = any(trait.neutral_seats for trait in traits.values())
    table = source if source.seats or not rules.needs_seats else default_table(neutral)
    seats, roles = _table(table, rules, options, named=bool(source.seats), saved_models="models" not in given)
    topic = one_line(mask_words(source.question.lstrip("# ") or storable(options.get("topic", "")), scan=scan)[:2000])
    writer = options.get("result_writer")
    lang = options.get("lang") or language_of(topic[:200] or "".join(other_questions))
    config = Config(
        format=format_name,
        topic=topic if len(topic) <= 200 else topic[:199] + "…",
        created=round(time.time(), 3),
        lang=lang,
        seats=titled(seats, lang),
        result_writer=writer and require_seat(writer, [seat.name for seat in seats], "--result-writer"),
        options=own,
        notes=tuple(render(note, lang) for note in (*source.notes, *masked)),
        **{name: options[name] for name in _COPIED if name in options},
    )
    if config.max_meeting + 3 * config.max_rr + 2 > MAX_MESSAGES_A_SEAT:
        raise UserError(
            Phrase("--max-meeting and --max-rr allow more than the limit of {:,} messages a seat.", MAX_MESSAGES_A_SEAT)
        )
    setup = rules.prepare(Setup(config=config, question=question, background=background, roles=roles))
    check_seat_names([seat.name for seat in setup.config.seats])
    config = setup.config
    notes = (*config.notes, *(render(note, config.lang) for note in rules.notes(config)))
    config = replace(config, options=_filled_in(config.options, config.lang), notes=notes)
    return Built(replace(setup, config=config), options)


def current_project() -> Path:
    """The repository around the current folder, or else that folder."""
    here = Path.cwd()
    own = [folder for folder in (here, *here.parents) if not Path.home().resolve().is_relative_to(folder)]
    if not own:
        raise UserError(
            Phrase("This folder is or holds your home, with your keys. Name what they may read with --codebase.")
        )
    return next((folder for folder in own if (folder / ".git").exists()), here)


def _implied_by_diff(options: Mapping[str, Any]) -> dict[str, Any]:
    if options.get("diff", False) is False:
        return {}
    # An unset shell variable must not turn into a discussion without the change.
    if not str(options["diff"]).strip():
        raise UserError(Phrase("--diff is empty. Check what fills it, or give no value for the main branch."))
    implied = {"topic": render(Text("prompts/merge.md.j2"), options.get("lang", "en"))}
    return implied if "codebase" in options else {**implied, "codebase": [str(current_project())]}


def _context(file: str) -> str:
    try:
        return read_context(file)
    except NoConverter as error:
        raise UserError(Phrase("{} To get it, {}.", error, how_to_install("documents"))) from None


def _source(given: Mapping[str, Any], saved: Mapping[str, Any]) -> Source:
    if "session" in given:
        return read_session(given["session"], given.get("cwd", saved.get("cwd", ".")))
    if "cwd" in given:
        raise UserError(
            Phrase("--cwd is for the paths in a --session file. To show the seats a folder, use --codebase.")
        )
    return read_spec(expanded(given["spec"])) if "spec" in given else named_table({**saved, **given})


def _check_exclusions(given: Mapping[str, Any]) -> None:
    used = [name for name, value in given.items() if value is not False]
    for name in used:
        excluded = (*_EXCLUDES.get(name, ()), *(SEAT_SOURCES if name in SEAT_SOURCES else ()))
        if other := next((other for other in used if other in excluded and other != name), None):
            raise UserError(Phrase("{} and {} exclude each other. Drop one.", flag(name), flag(other)))
    words = [one.name for one in map(find_option, given) if one and one.owner and not one.traits.file]
    try:
        msgspec.json.encode([given.get(name) for name in (*_EXCLUDES["spec"], "agents", *words)], enc_hook=str)
    except UnicodeEncodeError:
        raise UserError(
            Phrase("An option holds bytes that are not UTF-8. Set the terminal to UTF-8, or use --spec.")
        ) from None


def _own_options(given: Mapping[str, Any], options: Mapping[str, Any], format_name: str) -> dict[str, Any]:
    """What the format gets in `config.options`."""
    declared = format_options(format_name)
    for name, value in given.items():
        if value and name not in declared and (option := find_option(name)) and option.owner:
            raise UserError(
                Phrase("{} belongs to --format {}, and this is {}. Drop one.", flag(name), option.owner, format_name)
            )
    own = {name: options[name] for name in load_format(format_name).reads if name in options}
    for name, option in declared.items():
        if options.get(name) is not None:
            value = option.check(options[name], "")
            own[name] = read_text(expanded(value)) if option.traits.file else value
    return own


def _filled_in(value: Any, lang: str) -> Any:
    if isinstance(value, Mapping):
        return {key: _filled_in(part, lang) for key, part in value.items()}
    return render(value, lang) if isinstance(value, Text) else value


def _question(source: Source, options: Mapping[str, Any]) -> str:
    question = source.question or storable(options.get("topic", ""))
    points = split_list(options.get("questions", ""), "|｜\r\n")
    numbered = "\n".join(f"{number}. {point}" for number, point in enumerate(points, 1))
    return f"{question}\n\n{numbered}".strip() if question else ""


def _table(
    table: Source, rules: BaseFormat, options: Mapping[str, Any], *, named: bool, saved_models: bool
) -> tuple[tuple[Seat, ...], dict[str, str]]:
    built_in = rules.built_in_seats(options)
    if taken := next((seat.name for seat in table.seats if resolve_name(seat.name, built_in)), None):
        raise UserError(
            Phrase("This format has its own seat '{}'. Leave that one out, or give it another name.", taken)
        )
    seats = (*(Seat(name=name) for name in built_in), *table.seats)
    names = [seat.name for seat in seats]
    check_seat_names(names)
    roles = {**{name: render(role) for name, role in built_in.items()}, **table.roles}
    where = "--stances" if named else Phrase("--stances, with no --agents")
    for name, stance in by_seat(options.get("stances", {}), names, where).items():
        if stance:
            roles[name] = f"{roles.get(name, '')}\n\n{render(Text('roles/stance.md.j2', {'stance': stance}))}".strip()
    if "models" in options:
        # A saved default yields to the model or runtime that a spec or session file gives its seat.
        chosen = zip(seats, with_models(seats, options["models"]), strict=True)
        seats = tuple(old if saved_models and (old.model or old.runtime) else new for old, new in chosen)
    runtime, thinking = options.get("runtime", ""), options.get("thinking")
    return tuple(replace(s, runtime=s.runtime or runtime, thinking=s.thinking or thinking) for s in seats), roles
