"""Filling in the templates of prompts and reports."""

import time
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING

from meeting_text.edits import parts_of
from meeting_text.languages import template_functions, template_path
from meeting_text.quoting import cell, code_span, enclosed, quoted
from meeting_text.wording import one_line
from meeting_text.words import translated
from meeting_types import CAUSES, Text
from meeting_types.phrase import Code

if TYPE_CHECKING:
    import jinja2


def render(text: Text | str, lang: str = "en") -> str:
    """Fill in a template. In it, `_("Some words")` gives them in this language, and `term(code)` a code.

    A Phrase is translated, and other text stays as it is.
    """
    if isinstance(text, str):
        return translated(text, lang)
    functions = {**template_functions(lang), "term": lambda code: translated(Code(code), lang)}
    return _environment().get_template(text.template).render({**text.variables, **functions}).strip()


def compiled_templates() -> "jinja2.BytecodeCache":
    """Kept as Python keeps its own bytecode: beside the code, if that can be written."""
    import jinja2

    class Compiled(jinja2.FileSystemBytecodeCache):
        def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            with suppress(OSError):
                Path(self.directory).mkdir(exist_ok=True)
                super().dump_bytecode(bucket)

    return Compiled(str(template_path("__pycache__")), f"%s.jinja-{jinja2.__version__}")


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    environment = jinja2.Environment(
        bytecode_cache=compiled_templates(),
        loader=jinja2.FunctionLoader(lambda name: template_path(name).read_text(encoding="utf-8")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    environment.filters.update(one_line=one_line, cell=cell, code_span=code_span, quoted=quoted)
    environment.filters.update(enclosed=enclosed, parts_of=parts_of)
    environment.filters["day"] = lambda instant: time.strftime("%Y-%m-%d", time.localtime(instant))
    environment.globals["CAUSES"] = CAUSES
    return environment
