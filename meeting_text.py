"""Text on its way in from people's files and out through templates and terminals."""

import json
import re
import sys
from collections.abc import Iterable
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

from meeting_types import CAUSES, Message, Text, UserError

if TYPE_CHECKING:
    import jinja2

MAX_INPUT_BYTES = 2_000_000

# Escapes and other controls, and the bidirectional overrides that reorder what a reader sees.
_UNPRINTABLE = re.compile("[\x00-\x08\x0b-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069\ud800-\udfff]")


def decode(data: bytes, source: str) -> str:
    """UTF-8, or UTF-16 as Windows saves it. Other encodings can only be guessed, so they are refused."""
    try:
        text = data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        line = data.count(b"\n", 0, error.start) + 1
        raise UserError(f"{source}, line {line}: this is not UTF-8 (GBK or ANSI?). Save it as UTF-8.") from None
    if "\0" in text:
        raise UserError(f"{source} holds NUL bytes, so it is not a text file. Save it as UTF-8 text.")
    return re.sub("\r+\n|\r", "\n", text).lstrip("\ufeff")


def read_text(path: Path, limit: int = MAX_INPUT_BYTES) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(limit + 1)
    except OSError as error:
        raise UserError(f"Cannot read {path}: {error.strerror}. Check the path.") from None
    if len(data) > limit:
        raise UserError(f"{path} is over the limit of {limit / 1e6:g} MB. Shorten it, or pass it with --codebase.")
    return decode(data, str(path))


def read_standard_input() -> str:
    data = sys.stdin.buffer.read(MAX_INPUT_BYTES + 1)
    if len(data) > MAX_INPUT_BYTES:
        raise UserError("Standard input is over the limit of 2 MB. Pass large files with --codebase.")
    return decode(data, "Standard input")


def storable(text: str) -> str:
    """Text as the log keeps it: trimmed, with plain line ends, and without half of a surrogate pair."""
    return text.replace("\r\n", "\n").lstrip("\ufeff").strip().encode(errors="replace").decode()


def suggest(word: str, options: Iterable[str]) -> str:
    """A sentence that offers the nearest option, with a space before it; or nothing."""
    from difflib import get_close_matches

    by_folded = {option.casefold(): option for option in options}
    near = get_close_matches(word.casefold(), by_folded, n=1)
    return f" Did you mean '{by_folded[near[0]]}'?" if near else ""


def printable(text: str) -> str:
    """Make text harmless in a terminal."""
    return _UNPRINTABLE.sub("\ufffd", text)


def one_line(text: object) -> str:
    return " ".join(str(text).split())


def describe(message: Message, *, with_summary: bool = True) -> str:
    """One line on a message: its id, its type and its gist."""
    cause = CAUSES.get(message.reason or "") if message.type == "absent" else None
    gist = cause.english if cause else (with_summary and message.summary) or message.reason or ""
    to = "" if message.to == "all" else f" → {message.to}"
    answers = f" ↩ {message.in_reply_to}" if message.in_reply_to else ""
    return printable(f"[{message.id}] {message.type}{to}{answers}{': ' if gist else ''}{gist}")


def duration(seconds: float) -> str:
    """As `duration` in page.js."""
    minutes, rest = divmod(int(seconds), 60)
    return f"{seconds:.1f} s" if seconds < 10 else f"{minutes} min {rest:02d} s" if minutes else f"{rest} s"


def slug(text: str) -> str:
    from slugify import slugify

    return slugify(text[:400], allow_unicode=True, max_length=40, word_boundary=True, save_order=True) or "untitled"


def render(text: Text, lang: str = "en") -> str:
    """Fill in a template. In it, `t("English", "中文")` picks by the discussion's language."""
    pick = 1 if lang == "zh" else 0
    template = _environment().get_template(text.template)
    return template.render(text.variables, lang=lang, t=lambda *wordings: wordings[pick]).strip()


def template_path(name: str) -> Path:
    from importlib import import_module

    package, _, path = name.rpartition(":")
    return Path(import_module(package or "meeting_templates").__path__[0], path)


@cache
def _environment() -> "jinja2.Environment":
    import jinja2

    class Compiled(jinja2.FileSystemBytecodeCache):
        """Kept as Python keeps its own bytecode: beside the code, if that can be written."""

        def dump_bytecode(self, bucket: jinja2.bccache.Bucket) -> None:
            with suppress(OSError):
                Path(self.directory).mkdir(exist_ok=True)
                super().dump_bytecode(bucket)

    environment = jinja2.Environment(
        bytecode_cache=Compiled(str(template_path("__pycache__")), f"%s.jinja-{jinja2.__version__}"),
        loader=jinja2.FunctionLoader(lambda name: template_path(name).read_text(encoding="utf-8")),
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        auto_reload=False,
    )
    filters: dict[str, Any] = {
        "one_line": one_line,
        "cell": lambda text: one_line(text).replace("\\", "\\\\").replace("|", "\\|").replace("<", "&lt;"),
        "fence_closer": fence_closer,
    }
    environment.filters.update(filters)
    environment.globals["CAUSES"] = CAUSES
    return environment


def fence_closer(markdown: str) -> str:
    """The line that would close a code fence left open at the end; empty if none is open."""
    opened = ""
    for fence, rest in re.findall(r"^[ \t]*(`{3,}|~{3,})(.*)$", markdown, re.MULTILINE):
        if not opened and not (fence[0] == "`" and "`" in rest):
            opened = fence
        elif opened and fence.startswith(opened) and not rest.strip():
            opened = ""
    return opened
