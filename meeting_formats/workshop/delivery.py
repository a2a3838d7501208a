"""The deliverables: which part of a reply is the file, and which files belong to the latest plan."""

import re

from msgspec.structs import replace

from meeting_core import State
from meeting_formats.workshop.replies import Delivery, delivered
from meeting_types import Message, Post, Unreadable
from meeting_types.phrase import Phrase

_ONE_BLOCK = re.compile(r"(`{3,}|~{3,})([\w+#-]*)[ \t]*\n(.*)\n\1", re.DOTALL)
_FENCE = re.compile(r"(`{3,}+|~{3,}+)\s*+([^`]*+)")
_PREFACE = re.compile(r"(here(['’]s| is| are)|below is|sure|certainly|以下是|下面是|好的).{0,200}[:：]", re.IGNORECASE)
# A script or a page may hold a fence of its own, in a comment or a string.
_CODE = re.compile(
    r"""^[ \t]*+(#|//|/\*|--|<|import |from \S+ import )|\"\"\"|'''|<<|[={};|][ \t]*+$| = """, re.MULTILINE
)
_MARKDOWN = (".md", ".markdown", ".mdx")
_PROSE = (*_MARKDOWN, ".txt", ".rst")


def read_delivery(post: Post, number: int, path: str, *, last_try: bool) -> Post:
    """The whole reply is kept. If the file is only a part of it, `lines` says which."""
    lines, data = post.body.split("\n"), {"item": number}
    if _whole_reply(path, post.body) != post.body:
        return replace(post, data=data)
    span, sure = _file_in(lines, path.lower())
    if not sure and not last_try:
        raise Unreadable(
            Phrase(
                "code cannot tell where the file begins and ends. Give its content alone, with no words before or "
                "after; if it holds a fence itself, put all of it in one longer fence"
            )
        )
    return replace(post, data={**data, "lines": list(span)} if span else data)


def file_content(path: str, reply: Message) -> str:
    if lines := Delivery.of(reply).lines:
        return "\n".join(reply.body.split("\n")[slice(*lines)]) + "\n"
    return _whole_reply(path, reply.body) + "\n"


def _whole_reply(path: str, reply: str) -> str:
    """Models wrap a whole file in a fence however they are asked. In Markdown a fence may also be the content."""
    block = _ONE_BLOCK.fullmatch(reply)
    if block and path.lower().endswith(".md"):
        wrapped = block[2].lower() in ("md", "markdown")
    else:
        wrapped = bool(block and f"\n{block[1]}" not in block[3])
    return block[3] if block and wrapped else reply


def _file_in(lines: list[str], path: str) -> tuple[tuple[int, int] | None, bool]:
    """The lines of the file, or None for all of them; and whether that is beyond doubt."""
    fences = {place: fence for place, line in enumerate(lines) if (fence := _FENCE.fullmatch(line.rstrip()))}
    prefaced = len(lines) > 1 and bool(_PREFACE.fullmatch(lines[0].strip()))
    unfenced = ((1 + (not lines[1].strip()), len(lines)), False) if prefaced else (None, True)
    if not fences:
        return unfenced
    start = min(fences)
    marker, language, before = fences[start][1], fences[start][2].lower(), "\n".join(lines[:start])
    closers = [place for place, fence in fences.items() if fence[1].startswith(marker) and not fence[2]]
    closers = [place for place in closers if place > start] or [len(lines)]
    if path.endswith(_MARKDOWN):
        around = language in ("md", "markdown") or (not language and prefaced and not "".join(lines[1:start]).strip())
        if not around or _CODE.search(before):
            return unfenced
        return (start + 1, closers[-1]), prefaced and closers[-1] >= len(lines) - 3
    if _CODE.search(before) or (path.endswith(_PROSE) and before and not prefaced):
        return None, False
    return (start + 1, closers[0]), max(fences) <= closers[0] and len(before) <= 500


def current_files(state: State) -> dict[str, str]:
    """What was written for the latest plan."""
    plan = state.last("plan")
    written = state.find("deliver", after=plan.index) if plan else []
    return {path: text for message in written for path, text in message.files.items()}


def earlier_files(state: State) -> dict[str, str]:
    """What only an earlier plan had written, in a folder apart."""
    current = current_files(state)
    return {f"earlier-{path}": text for path, text in delivered(state).items() if path not in current}
