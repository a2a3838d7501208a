"""Saved defaults, which are written for most runs, applied to one that they may not suit."""

import os
from collections.abc import Mapping
from contextlib import suppress
from itertools import combinations
from typing import Any

from msgspec.structs import replace

from meeting_api.setup import build as setup
from meeting_api.setup.language import asked_in
from meeting_api.setup.options import check_options, values_of
from meeting_seats.runtimes.settings import settings_path
from meeting_text import read_context
from meeting_text.words import refusing_in, translated
from meeting_types import UserError
from meeting_types.phrase import Phrase, series

#: These name seats, so they mean nothing where others sit.
_BY_SEAT = ("models", "stances", "result_writer", "lead")


def build(given: Mapping[str, Any], saved: Mapping[str, Any]) -> setup.Built:
    """As `setup.build`. A saved default for other seats is passed over; any other that fails is named as saved."""
    with refusing_in(asked_in({**saved, **given})):
        return _build(check_options(given), saved)


def _build(given: dict[str, Any], saved: Mapping[str, Any]) -> setup.Built:
    if saved and "-" in (files := values_of(given, "context_file")) and "spec" not in given:
        # Standard input can be read only once.
        given["context"] = f"{given.get('context', '')}\n\n{read_context('-')}"
        given["context_file"] = [file for file in files if file != "-"]
    try:
        return setup.build(given, saved)
    except UserError as error:
        if not saved or "-" in values_of(given, "context_file"):
            raise
        problem, path = error, settings_path(os.environ)
    by_seat = [name for name in _BY_SEAT if name in saved]
    for unsuited in (names for size in range(len(by_seat)) for names in combinations(by_seat, size + 1)):
        with suppress(UserError):
            built = setup.build(given, {name: value for name, value in saved.items() if name not in unsuited})
            note = Phrase("Passed over in config.toml, as it does not suit these seats: {}.", series(unsuited))
            config = built.setup.config
            config = replace(config, notes=(*config.notes, translated(note, config.lang)))
            return built._replace(setup=replace(built.setup, config=config))
    for name in saved:
        try:
            setup.build(given, {other: value for other, value in saved.items() if other != name})
        except UserError:
            continue
        with refusing_in(problem.lang):
            raise UserError(Phrase("{} This comes from `{}` under [defaults] in {}.", problem, name, path))
    raise problem
