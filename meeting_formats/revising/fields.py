"""Carrying a change in a rendered text back into the JSON that it was rendered from.

Voters quote what they see. Each run of changed lines is traced to the one field that holds it, or to one object if it
is a table's row. The text is then rendered afresh from the changed JSON, so the two cannot disagree.
"""

import re
from collections.abc import Iterator, Sequence
from copy import deepcopy
from difflib import SequenceMatcher
from itertools import groupby
from typing import Any

from meeting_text.edits import Edit, edited, place
from meeting_text.quoting import unquoted
from meeting_text.wording import one_line
from meeting_types import Unreadable
from meeting_types.phrase import Phrase

Fields = dict[str, Any]

_SPEAKER = re.compile(r"^ +- [\w-]+: ")


def carried_over(source: Fields, before: str, after: str) -> Fields:
    """The source, changed as its text was. Its lists are tables, and its strings are sections."""
    source = deepcopy(source)
    for old, new in _changed_lines(before.split("\n"), after.split("\n")):
        if old[0].startswith("|") and all(line.startswith("|") for line in old + new if line):
            _change_rows(source, old, [line for line in new if line])
        else:
            _change_words(source, Edit("\n".join(old), "\n".join(new).strip("\n")))
    return source


def _rows(source: Fields) -> list[tuple[list[Fields], Fields]]:
    """Each object, with the table that it is in."""
    return [(table, fields) for table in source.values() if isinstance(table, list) for fields in table]


def _changed_lines(before: list[str], after: list[str]) -> Iterator[tuple[list[str], list[str]]]:
    """Blank lines are left out of the comparison, and come back with the lines that they stand between."""
    places = [[number for number, line in enumerate(lines) if line.strip()] for lines in (before, after)]
    old, new = [before[number] for number in places[0]], [after[number] for number in places[1]]

    def run(lines: list[str], numbers: Sequence[int]) -> list[str]:
        return lines[numbers[0] : numbers[-1] + 1] if numbers else []

    for kind, start, end, new_start, new_end in SequenceMatcher(None, old, new).get_opcodes():
        if kind == "insert":
            # New lines join the field above them or, under a heading or a table's head, the one below.
            back = int(start > 0 and not old[start - 1].startswith(("#", "|-")))
            start, end, new_start, new_end = start - back, end + 1 - back, new_start - back, new_end + 1 - back
        gone, come = run(before, places[0][start:end]), run(after, places[1][new_start:new_end])
        if kind == "delete":
            # A section that is emptied loses its heading anyway.
            sections = groupby(gone, lambda line: line.startswith("## "))
            texts = ["\n".join(lines).strip("\n") for is_heading, lines in sections if not is_heading]
            yield from ((text.split("\n"), []) for text in [*filter(None, texts)] or gone[:1])
        elif kind != "equal" and gone:
            yield gone, come


def _change_words(source: Fields, edit: Edit) -> None:
    rows = [fields for _, fields in _rows(source)]
    texts = [(holder, name) for holder in (source, *rows) for name, value in holder.items() if isinstance(value, str)]
    plain = Edit(*(_SPEAKER.sub("", unquoted(text)).replace("&lt;", "<") for text in edit))
    for tried in (edit, plain):
        wanted = one_line(tried.old)
        found = [(holder, name) for holder, name in texts if wanted in one_line(holder[name])]
        whole = [(holder, name) for holder, name in found if f"\n{tried.old}\n" in f"\n{holder[name]}\n"]
        if len(found := whole or found) == 1:
            holder, name = found[0]
            holder[name] = edited(holder[name], [place(holder[name], tried)]).strip()
            return
    raise _not_the_writers(edit.old)


def _change_rows(source: Fields, old: Sequence[str], new: Sequence[str]) -> None:
    """A new row is made from the old row that it is most like."""
    found = [_object_of(source, row) for row in old]
    table, cells = found[0][0], [_cells(row) for row in old]
    made = []
    for row in new:
        changed = _cells(row)
        if len(changed) != len(cells[0]):
            raise Unreadable(Phrase("the row {} must have {} cells", Edit(row, "").name, len(cells[0])))
        likeness = [sum(a == b for a, b in zip(was, changed, strict=False)) for was in cells]
        model = likeness.index(max(likeness))
        made.append(_with_cells(found[model][1], cells[model], changed))
    replaced = {id(fields) for _, fields in found}
    first = next(number for number, fields in enumerate(table) if id(fields) in replaced)
    table[first:] = made + [fields for fields in table[first:] if id(fields) not in replaced]


def _with_cells(fields: Fields, old: Sequence[str], new: Sequence[str]) -> Fields:
    changed = dict(fields)
    for column, (was, now) in enumerate(zip(old, new, strict=True)):
        # Code numbers the rows.
        if was != now and not (column == 0 and was.isdigit()):
            names = [name for name, value in fields.items() if _shows(was, value)]
            if len(names) != 1:
                raise _not_the_writers(was)
            value = fields[names[0]]
            is_code = was == f"`{value}`"
            changed[names[0]] = now.split(", ") if isinstance(value, list) else now.strip("`") if is_code else now
    return changed


def _object_of(source: Fields, row: str) -> tuple[list[Fields], Fields]:
    cells = [cell for cell in _cells(row) if cell]
    rows = _rows(source)
    scores = [sum(any(_shows(cell, value) for cell in cells) for value in fields.values()) for _, fields in rows]
    if max(scores, default=0) < 2 or scores.count(max(scores)) > 1:
        raise _not_the_writers(row)
    return rows[scores.index(max(scores))]


def _cells(row: str) -> list[str]:
    """As they were before they were escaped."""
    cells = re.split(r"(?<!\\)\|", row.strip().removeprefix("|").removesuffix("|"))
    return [re.sub(r"\\([^\w\s])", r"\1", cell).replace("&lt;", "<").strip() for cell in cells]


def _shows(cell: str, value: Any) -> bool:
    text = one_line(", ".join(value) if isinstance(value, list) else value or "")
    return cell in (text, f"`{text}`")


def _not_the_writers(text: str) -> Unreadable:
    name = Edit(text, "").name
    return Unreadable(Phrase("{} is not within one field of the JSON: code wrote it, or it spans several", name))
