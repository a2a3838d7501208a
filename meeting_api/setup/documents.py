"""JSON and YAML files that people write, read into records."""

import json
from collections.abc import Iterable, Iterator
from difflib import get_close_matches
from pathlib import Path
from typing import Any, TypeVar

import msgspec

from meeting_text import one_line, read_text
from meeting_text.incoming import refuse_piled_marks
from meeting_types import UserError
from meeting_types.phrase import Phrase, Stored

T = TypeVar("T")
YAML_SUFFIXES = (".yaml", ".yml")
_MOST_NESTED = 20
_MOST_ALIASES = 100


def read_document(path: Path, shape: type[T], layout: str) -> tuple[T, list[str]]:
    """The record, and the keys that it has no field for. `layout` tells a person what the file should hold."""
    try:
        text = read_text(path)
        found = _yaml(text, path) if path.suffix.lower() in YAML_SUFFIXES else _json(text, path)
        record = msgspec.convert(found, shape)
        # Half of an emoji, written as an escape, parses and cannot be stored.
        refuse_piled_marks(msgspec.json.encode(record).decode(), str(path))
        return record, list(_unused(path, found, record))
    except (ValueError, RecursionError) as error:
        raise UserError(Phrase("{}: {}. {}", path, one_line(error), layout)) from None


def _json(text: str, path: Path) -> Any:
    try:
        return json.loads(text, object_pairs_hook=_unique, strict=False)
    except json.JSONDecodeError as error:
        fix = Phrase("Use straight double quotes, and no comment, code fence or comma before a closing bracket.")
        problem = error.msg if text.strip() else Phrase("the file is empty")
        raise UserError(
            Phrase("{}, line {}: this is not valid JSON ({}). {}", path, error.lineno, problem, fix)
        ) from None


def _yaml(text: str, path: Path) -> Any:
    import yaml

    class Loader(yaml.BaseLoader):
        """Every value is text, so that `name: no` and `role: 007` mean what they say."""

        aliases = 0

        def fetch_more_tokens(self) -> None:
            # Either would make a small file take minutes.
            if self.flow_level > _MOST_NESTED or self.aliases > _MOST_ALIASES:
                raise ValueError(
                    Phrase("it has over {} nested brackets, or over {} aliases", _MOST_NESTED, _MOST_ALIASES)
                )
            super().fetch_more_tokens()  # type: ignore[no-untyped-call,unused-ignore]

        def fetch_alias(self) -> None:
            self.aliases += 1
            super().fetch_alias()  # type: ignore[no-untyped-call,unused-ignore]

        def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
            _unique((key.value, None) for key, _ in node.value if isinstance(key.value, str))
            return super().construct_mapping(node, deep)

    try:
        return yaml.load(text, Loader)
    except yaml.YAMLError as error:
        mark, problem = getattr(error, "problem_mark", None), one_line(getattr(error, "problem", error))
        fix = Phrase(
            "Use plain spaces, not tabs or no-break spaces; quote a value that holds ': '; and use no code fence."
        )
        where = Phrase(", line {}", mark.line + 1) if mark else ""
        raise UserError(Phrase("{}{}: this is not valid YAML ({}). {}", path, where, Stored(problem), fix)) from None


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(Phrase("the key '{}' is there twice", key))
        found[key] = value
    return found


def _unused(path: Path, found: Any, record: Any, where: str = "") -> Iterator[str]:
    """A key that is nearly a missing field is a typing error, and would lose its value in silence."""
    if isinstance(record, list):
        for item, read in zip(found, record, strict=True):
            yield from _unused(path, item, read, where)
    elif isinstance(record, msgspec.Struct):
        for key, value in found.items():
            if key in record.__struct_fields__:
                yield from _unused(path, value, getattr(record, key), f"{where}{key}.")
            elif near := get_close_matches(key.lower(), set(record.__struct_fields__) - set(found), cutoff=0.8):
                raise UserError(Phrase("{}: there is no key '{}{}'. Did you mean '{}'?", path, where, key, near[0]))
            else:
                yield f"{where}{key}"
