"""The languages that code writes in. English is in the source, and each other is one `templates/locale/LANG.po`."""

import os
import zlib
from contextlib import suppress
from functools import cache
from gettext import GNUTranslations, NullTranslations
from importlib import import_module
from io import BytesIO
from pathlib import Path
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from babel.messages import Catalog


def template_path(name: str) -> Path:
    package, _, path = name.rpartition(":")
    return Path(import_module(package or "meeting_templates").__path__[0], path)


@cache
def languages() -> tuple[str, ...]:
    return ("en", *sorted(path.stem for path in template_path("locale").glob("*.po")))


@cache
def translations(lang: str) -> NullTranslations:
    if lang == "en" or lang not in languages():
        return NullTranslations()
    return GNUTranslations(BytesIO(_compiled(lang)))


@cache
def catalogue(lang: str) -> "Catalog":
    from babel.messages import pofile

    return pofile.read_po(BytesIO(template_path(f"locale/{lang}.po").read_bytes()))


def _compiled(lang: str) -> bytes:
    """Compiling would double the time of `status`, so the result is kept beside the code, if that can be written."""
    source = template_path(f"locale/{lang}.po").read_bytes()
    kept = template_path(f"__pycache__/{lang}.{zlib.crc32(source):08x}.mo")
    with suppress(OSError):
        return kept.read_bytes()
    from babel.messages import mofile

    mofile.write_mo(compiled := BytesIO(), catalogue(lang))
    with suppress(OSError):
        kept.parent.mkdir(exist_ok=True)
        (partial := kept.with_suffix(f".{os.urandom(4).hex()}")).write_bytes(compiled.getvalue())
        partial.replace(kept)
    return compiled.getvalue()


def template_functions(lang: str) -> dict[str, Any]:
    return {"_": translations(lang).gettext, "pgettext": translations(lang).pgettext}
