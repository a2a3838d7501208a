"""A reply in JSON: finding it bare, fenced or wrapped in prose, and making a message of it."""

import re
from collections.abc import Iterator, Mapping
from typing import Annotated, Any, TypeVar

import msgspec
from msgspec.structs import asdict, replace

from meeting_text.wording import one_line
from meeting_types import Post, Text, Unreadable
from meeting_types.actions import TemplatedPost
from meeting_types.failure import N_
from meeting_types.phrase import Phrase

T = TypeVar("T")
Filled = Annotated[str, msgspec.Meta(pattern=r"\S")]
Prose = str | list[str] | None

# Repair takes more than linear time on garbage, so it gets one object, and only of a size that a model may mean.
MAX_REPAIRED_CHARS = 16_000

_START = re.compile(r"""\{\s*+(?:["'“]|\w++\s*+:|//|\Z)""")
_KEY = re.compile(r"""\b(\w++)["'”]?\s*+[:：]""")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]', re.DOTALL)


def read_json(text: str, shape: type[T]) -> T:
    """The last object that names a field of `shape`: an earlier one is a quotation or a first thought.

    The text of Unreadable says what was wrong, for the model's next try.
    """
    objects = list(_objects(text))
    if not objects:
        raise Unreadable(N_("the reply holds no JSON object"))
    fields = set(getattr(shape, "__struct_encode_fields__", ()))
    found = next((found for found in reversed(objects) if fields.intersection(_KEY.findall(found))), objects[-1])
    try:
        return msgspec.convert(_parse(found), shape, strict=False)
    except msgspec.ValidationError as error:
        raise Unreadable(Phrase("the JSON has the wrong shape: {}", str(error)[:300])) from None
    except (ValueError, RecursionError) as error:
        raise Unreadable(Phrase("the JSON is not valid: {}", str(error)[:300])) from None


def recorded(post: Post, template: str, data: Any, **variables: Any) -> Post:
    """A model's structured reply as it is committed: readable in the body, and whole in `data`."""
    fields = msgspec.json.decode(msgspec.json.encode(data))
    return TemplatedPost(**asdict(replace(post, data=fields)), template=Text(template, fields | variables))


def prose(value: Prose) -> str:
    """Models give a list where text was asked for about as often as not."""
    return "\n".join(f"- {one_line(item)}" for item in value) if isinstance(value, list) else (value or "").strip()


def scripted(reply: Mapping[str, Any]) -> str:
    return msgspec.json.encode(reply).decode()


def _objects(text: str) -> Iterator[str]:
    """The outermost objects. One that never closes is refused, since repair would invent its end."""
    position = 0
    while start := _START.search(text, position):
        depth = 0
        for token in _STRING_OR_BRACE.finditer(text, start.start()):
            depth += {"{": 1, "}": -1}.get(token[0], 0)
            if not depth:
                position = token.end()
                yield text[start.start() : position]
                break
        else:
            raise Unreadable(N_("the JSON is cut off, or a quote or brace in it is never closed"))


def _parse(found: str) -> object:
    try:
        return msgspec.json.decode(found)
    except msgspec.DecodeError:
        if len(found) > MAX_REPAIRED_CHARS:
            raise
    from json_repair import repair_json

    # Through the strict decoder again, so that nothing reaches the log that JSON cannot hold.
    return msgspec.json.decode(repair_json(found, ensure_ascii=False))
