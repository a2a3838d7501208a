"""JSON and YAML files that people write, read into records."""

import json
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any, TypeVar

import msgspec
import yaml

from meeting_text import one_line, read_text, suggest
from meeting_types import UserError

T = TypeVar("T")
YAML_SUFFIXES = (".yaml", ".yml")


def read_document(path: Path, shape: type[T], layout: str) -> tuple[T, list[str]]:
    """The record, and the keys that it has no field for. `layout` tells a person what the file should hold."""
    try:
        text = read_text(path)
        is_yaml = path.suffix.lower() in YAML_SUFFIXES
        found = yaml.load(text, _Loader) if is_yaml else json.loads(text, object_pairs_hook=_unique, strict=False)
        record = msgspec.convert(found, shape)
        # Half of an emoji, written as an escape, parses and cannot be stored.
        msgspec.json.encode(record)
        return record, list(_unused(path, found, record))
    except json.JSONDecodeError as error:
        problem = f"{path}, line {error.lineno}: this is not valid JSON ({error.msg})"
        fix = "Use straight double quotes, and no comment or last comma."
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        problem = f"{path}, line {line}: this is not valid YAML ({error.problem})"
        fix = "Indent with spaces, and quote a value that holds ': '."
    except (ValueError, RecursionError, yaml.YAMLError) as error:
        problem, fix = f"{path}: {one_line(error)}", layout
    raise UserError(f"{problem}. {fix}")


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    found = {}
    for key, value in pairs:
        if key in found:
            raise ValueError(f"the key '{key}' is there twice")
        found[key] = value
    return found


class _Loader(yaml.BaseLoader):
    """Every value is text, so that `name: no` and `role: 007` mean what they say."""

    def construct_mapping(self, node: yaml.MappingNode, deep: bool = False) -> dict[Any, Any]:
        _unique((str(key.value), None) for key, _ in node.value)
        return super().construct_mapping(node, deep)


def _unused(path: Path, found: Any, record: Any, where: str = "") -> Iterator[str]:
    """A key that is nearly a missing field is a typing error, and would lose its value in silence."""
    if isinstance(record, list):
        for item, read in zip(found, record, strict=True):
            yield from _unused(path, item, read, where)
    elif isinstance(record, msgspec.Struct):
        for key, value in found.items():
            if key in record.__struct_fields__:
                yield from _unused(path, value, getattr(record, key), f"{where}{key}.")
            elif hint := suggest(key, set(record.__struct_fields__) - set(found)):
                raise UserError(f"{path}: there is no key '{where}{key}'.{hint}")
            else:
                yield f"{where}{key}"
