"""What this machine offers a new discussion: saved defaults, runtimes and a place to save."""

import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

from meeting_api.setup.language import asked_in
from meeting_api.setup.options import check_options
from meeting_seats.runtimes import assign
from meeting_seats.runtimes.settings import load_settings, settings_path
from meeting_text.words import refusing_in
from meeting_types import Config, Probe, UserError
from meeting_types.phrase import Phrase


def saved_defaults(given: Mapping[str, Any] | None = None) -> dict[str, Any]:
    """A bad file is refused in the language of the `given` options."""
    with refusing_in(asked_in(given or {})):
        place = Phrase("In {}, [defaults]: ", settings_path(os.environ))
        return check_options(load_settings(os.environ).defaults, place)


def assign_here(config: Config, fallback: bool) -> tuple[Config, dict[str, Probe]]:
    return assign(config, os.environ, fallback)


def check_writable_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(
            Phrase("Nothing can be saved in {}: {} is not a folder that you can write. Name another.", folder, nearest)
        )
