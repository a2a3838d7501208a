"""A discussion as one file to hand to someone else."""

import re
from pathlib import Path
from typing import Any

import msgspec
from msgspec.structs import replace

from meeting_api.adr import adr
from meeting_api.reading import transcript_of
from meeting_core import State
from meeting_evidence.citations import KEPT_EACH
from meeting_evidence.outline import lines_of, shortened
from meeting_evidence.versions import Version
from meeting_fs import Directory
from meeting_store.files import replace_file, save_without_overwriting
from meeting_text import expanded
from meeting_text.languages import translations
from meeting_types import HUMAN, Message, Setup, Status, UserError
from meeting_types.phrase import Phrase
from meeting_types.setup import DIFF_FILE, SINCE_FILE


def export(state: State, status: Status, kind: str) -> str:
    if kind not in ("html", "md", "json", "adr"):
        raise UserError(Phrase("There is no export format '{}'. Use html, md, json or adr.", kind))
    choices = state.config.options.get("choices", ())
    state, status = _shareable(_with_cited_lines(state, Path(status.path)) if kind == "html" else state, status)
    if kind == "adr":
        return adr(state, status, choices)
    if kind == "html":
        from meeting_api.page.view import View

        return View(state, status, live=False).page()
    result = state.files.get("result.md")
    if kind == "md":
        parts = [result, "---\n"] if result else []
        if result and status.state != "done":
            warning = translations(state.config.lang).gettext("The discussion is not done, so this result may change.")
            parts.insert(0, f"> {warning}\n")
        return "\n".join([*parts, transcript_of(state)])
    document = {"status": status, "setup": state.setup, "result": result, "messages": state.messages}
    return msgspec.json.format(msgspec.json.encode(document)).decode() + "\n"


def save_export(text: str, output: str, name: str, *, force: bool) -> Path:
    """`output` is a file, or a folder in which it gets this `name`. Only `force` replaces a different file."""
    path = expanded(output)
    content, named = text.encode(), not (path.is_dir() or output.endswith("/"))
    path = path if named else path / name
    if path.exists() and not path.is_file():
        raise UserError(Phrase("{} is not an ordinary file. Name another --output, or - for standard output.", path))
    if force and path.exists():
        replace_file(path.resolve(), content)
    elif named and path.exists() and path.read_bytes() != content:
        raise UserError(Phrase("{} exists and differs. Name another --output, or add --force to replace it.", path))
    else:
        path = save_without_overwriting(path, content)
    return path.resolve()


def _with_cited_lines(state: State, path: Path) -> State:
    """The log keeps the lines that a draft or a vote cites. A page opens those of every citation."""
    versions: dict[int, Version] = {}

    def filled(message: Message) -> Message:
        # Only a person's message brings a new snapshot, and listing a large one is slow.
        later = state.count("message", author=HUMAN, after=message.seen)
        version, citations = versions.setdefault(later, Version(Directory(path), state, message.seen)), []
        for cited in message.citations:
            if not cited.lines and cited.problem in (None, "misquoted"):
                lines = lines_of(version.read(cited.path) or "")[cited.first - 1 : cited.last][:KEPT_EACH]
                cited = replace(cited, lines=tuple(map(shortened, lines)))
            citations.append(cited)
        return replace(message, citations=tuple(citations))

    return State(state.setup, [filled(message) if message.citations else message for message in state.messages])


def _shareable(state: State, status: Status) -> tuple[State, Status]:
    """The log and the status without what belongs to this machine, and with no code but the cited lines."""
    path = Path(status.path)
    code = state.config.codebase
    code = replace(code, diff=replace(code.diff, text="")) if code and code.diff else code
    setup = replace(state.setup, config=replace(state.config, output_dir=None, options={}, codebase=code))
    diffs = (DIFF_FILE, SINCE_FILE)
    messages = [replace(m, files={n: text for n, text in m.files.items() if n not in diffs}) for m in state.messages]
    # Why it stopped may quote a provider's error, which is for its owner alone.
    reason = status.reason if status.state == "waiting" else None
    status = replace(status, path=path.name, result=None, pid=None, reason=reason)
    # A seat that reads files may quote them by their full paths.
    names = {str(path): path.name, str(Path.home()): "~"}
    # A folder such as /tmp says nothing about this machine, and may well be what the seats are talking about.
    if len(path.parents) > 2:
        names.setdefault(str(path.parent), ".")
    longest_first = sorted(names.keys() - {"/"}, key=len, reverse=True)
    paths = re.compile(rf"(?<![\w.~-])({'|'.join(map(re.escape, longest_first))})(?![\w-])", re.ASCII)

    def hide(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: hide(item) for key, item in value.items()}
        if isinstance(value, list | tuple):
            return [hide(item) for item in value]
        return paths.sub(lambda match: names[match[0]], value) if isinstance(value, str) else value

    records = hide(msgspec.to_builtins((setup, messages, status)))
    setup, messages, status = msgspec.convert(records, tuple[Setup, list[Message], Status])
    return State(setup, messages), status
