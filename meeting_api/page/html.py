"""The templates of this package, and the policy under which a browser shows them."""

import json
import shlex
import time
from base64 import b64encode
from functools import cache
from hashlib import sha256
from importlib.resources import files
from typing import Any

import jinja2
from markupsafe import Markup

from meeting_api.page.code import diff_files
from meeting_api.page.comparing import changes
from meeting_text import duration, printable
from meeting_text.edits import parts_of
from meeting_text.languages import template_functions
from meeting_text.rendering import compiled_templates
from meeting_text.words import word


def _joined(*names: str) -> str:
    return "\n".join(files("meeting_api.page").joinpath(name).read_text(encoding="utf-8") for name in names)


_STYLE = _joined("page.css", "reading.css", "acting.css", "media.css")
_SCRIPT = _joined("places.js", "forms.js", "updates.js")


def policy(*, live: bool) -> str:
    """Our one script and one stylesheet, by their hashes, and nothing from anywhere else."""
    style, script = (b64encode(sha256(text.encode()).digest()).decode() for text in (_STYLE, _SCRIPT))
    own = f"default-src 'none'; style-src 'sha256-{style}'; script-src 'sha256-{script}'; img-src data:"
    return f"{own}; base-uri 'none'; form-action 'none'" + ("; connect-src 'self'" if live else "")


def draw(lang: str, template: str, macro: str, *arguments: object) -> Markup:
    """Call a template's macro."""
    return Markup(printable(getattr(_environment(lang).get_template(template).module, macro)(*arguments)))


@cache
def _environment(lang: str) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.PackageLoader("meeting_api.page", "."),
        bytecode_cache=compiled_templates(),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Any] = {
        # Any other filter's result may be compiled into a template, which all languages share.
        "word": jinja2.pass_context(lambda _, code: word(code, lang)),
        "duration": jinja2.pass_context(lambda _, seconds: duration(seconds, lang)),
        "date": lambda instant, form="%Y-%m-%d %H:%M": time.strftime(form, time.localtime(instant)),
        "json": lambda data: json.dumps(data, ensure_ascii=False, indent=2),
        "parts_of": parts_of,
        "shell_word": shlex.quote,
    }
    environment.filters.update(filters)
    environment.globals.update(template_functions(lang), changes=changes, diff_files=diff_files, policy=policy)
    environment.globals.update(style=Markup(_STYLE), script=Markup(_SCRIPT))
    return environment
