"""Reading the JSON object in a model's reply: bare, fenced or wrapped in prose."""

import re
from collections.abc import Iterator
from typing import TypeVar

import msgspec

from meeting_types import Unreadable

T = TypeVar("T")

# Repair takes more than linear time on garbage, so it gets few objects, and only of a size that a model may mean.
MAX_TRIES = 3
MAX_REPAIRED_CHARS = 16_000

_START = re.compile(r"""\{\s*+(?:["'“]|\w++\s*+:|//|\Z)""")
_STRING_OR_BRACE = re.compile(r'"(?:[^"\\]++|\\.)*+"?|[{}]', re.DOTALL)


def read_json(text: str, shape: type[T]) -> T:
    """The longest object that fits `shape`. The text of Unreadable says what was wrong, for the model's next try."""
    problems = []
    for found in sorted(_objects(text), key=len, reverse=True)[:MAX_TRIES]:
        try:
            return msgspec.convert(_parse(found), shape, strict=False)
        except msgspec.ValidationError as error:
            problems.append(f"the JSON has the wrong shape: {str(error)[:300]}")
        except (ValueError, RecursionError) as error:
            problems.append(f"the JSON is not valid: {str(error)[:300]}")
    raise Unreadable(problems[0] if problems else "the reply holds no JSON object")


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
            raise Unreadable("the JSON is cut off, or a quote or brace in it is never closed")


def _parse(found: str) -> object:
    try:
        return msgspec.json.decode(found)
    except msgspec.DecodeError:
        if len(found) > MAX_REPAIRED_CHARS:
            raise
    from json_repair import repair_json

    # Through the strict decoder again, so that nothing reaches the log that JSON cannot hold.
    return msgspec.json.decode(repair_json(found, ensure_ascii=False))
