"""Reading a `state.md`: one of ours, or one that a person keeps by hand in English or Chinese.

A field is known by its label or its key, as a heading, as `label: value` or in a table row. Roles are the rows of a
table with a column headed Role or 角色, the subheadings of a section called Roles, or its bullets. Quoted lines
are always text, which is how our own file keeps a model's headings from being read as ours.
"""

import re
from collections import defaultdict
from collections.abc import Mapping, Sequence

from meeting_core import MAX_SEATS, fold_name
from meeting_formats.workshop.sheet import FIELDS, KINDS, ROLE_PARTS, check_roles, kind_of, role_values, seat_name
from meeting_types import UserError
from meeting_types.phrase import Phrase

_LABELS: Mapping[str, Sequence[str]] = {
    **FIELDS,
    **ROLE_PARTS,
    "plan": ("Size of the plan", "方案规模"),
    "roles": ("role", "角色", "角色名", "角色列表", "角色清单"),
}
# Longer than any real label or title. Folding a name can take the square of its length.
_LONGEST_LABEL = 80
# A quoted line is stepped over, and so is the rest of the text after a comment that never ends.
_COMMENT = re.compile(r"(^[ \t]*+>[^\n]*+)|<!--.*?(?:-->|(\Z))", re.DOTALL | re.MULTILINE)
# The backslashes with which our own file keeps a value from being read as HTML, an image or a link's definition.
_ESCAPE = re.compile(r"\\(?=<[a-zA-Z/!?]|\[\^|#+ )|(?<=!)\\(?=\[)|(?<=\])\\(?=:)")
_HEADING = re.compile(r"(#{1,6})\s+(.*)")
_PAIR = re.compile(r"(?:[-*+]\s+|\d+[.、]\s*)?([^:：]{1,80})[:：](?:\*\*)?(.*)")
_BULLET = re.compile(r"(\s*)[-*+]\s+(?!\[.\])")
_TICK = re.compile(r"\[([ xX✓√✔])\]")
_PLACEHOLDER = re.compile(r"[-—_.…?？\s]*|[(（<]?(tbd|todo|待填写?|待定|未填写?|not set)[)）>]?", re.IGNORECASE)


def read_state(text: str) -> dict[str, str]:
    """The sheet's values. What a file says of its phase or an approval is not taken over: gates are passed again."""
    reader = _Reader()
    for line in _COMMENT.sub(lambda found: found[0] if found.lastindex else "", text).split("\n"):
        reader.read(line)
    values: dict[str, str] = {}
    roles: dict[str, None] = {}
    for (title, key), found in reader.values.items():
        value = "\n".join(found).strip()
        if title:
            roles[name := seat_name(title, roles)] = None
            if len(roles) >= MAX_SEATS:
                raise UserError(Phrase("--import: the file has more than {} roles. Keep fewer.", MAX_SEATS - 1))
            values |= role_values(name, title=title)
            key = f"role.{name}.{key}"
        if not _PLACEHOLDER.fullmatch(value):
            values[key] = _kind(value) if key == "deliverable_type" else value
    if values.get("plan") not in ("full", "light"):
        values.pop("plan", None)
    if not any(values.values()):
        raise UserError(
            Phrase(
                "--import: the file holds no field of a workshop. Label them as in "
                "`Success criteria: …` or `## 成功标准`."
            )
        )
    check_roles(list(roles))
    return {key: value for key, value in values.items() if value}


class _Reader:
    """Sorts a file's lines into `values`, by role and key. A line belongs to the last label above it."""

    def __init__(self) -> None:
        self.values: defaultdict[tuple[str, str], list[str]] = defaultdict(list)
        self._role = self._key = ""
        #: The level of the Roles heading that we are under, and the keys of the table of roles that we are in.
        self._roles_level, self._columns = 0, list[str]()
        #: A value that begins in a bullet ends at the next bullet that is not under it.
        self._bullet_depth = -1

    def read(self, written: str) -> None:
        line = written.strip()
        if line.startswith("|"):
            self._table_row([cell.strip() for cell in line.strip("|").split("|")])
            return
        self._columns = []
        if heading := _HEADING.fullmatch(line):
            self._heading(len(heading[1]), heading[2])
        elif line.startswith(">"):
            self._keep(_ESCAPE.sub("", line[1:].removeprefix(" ")))
        else:
            self._prose(written)

    def _heading(self, level: int, title: str) -> None:
        label, _, rest = title.replace("：", ":").partition(":")
        self._key, self._bullet_depth = _key(label) or _key(rest), -1
        if self._key == "roles":
            self._roles_level = level
        elif level <= self._roles_level:
            self._roles_level = 0
        if self._roles_level and not self._key:
            self._role = _plain(title)
            if self._role:
                self.values[self._role, "responsibility"].append("")
        elif not self._roles_level or self._key not in ROLE_PARTS:
            self._role = ""
        self._keep(rest if _key(label) else "")

    def _table_row(self, cells: list[str]) -> None:
        if self._columns:
            row = dict(zip(self._columns, cells, strict=False))
            if not _PLACEHOLDER.fullmatch(title := _plain(row.get("roles", "")).strip(":")):
                for part in ROLE_PARTS:
                    self.values[title, part].append(row.get(part, ""))
            return
        keys = [_key(cell) for cell in cells]
        if keys[0] == "roles" or {"roles", "responsibility"} <= {*keys}:
            self._columns = keys
        self._key = keys[0]
        self._keep(" | ".join(cells[1:]))
        self._key = ""

    def _prose(self, written: str) -> None:
        line = written.strip()
        pair, bullet = _PAIR.fullmatch(line), _BULLET.match(written)
        depth = len(bullet[1]) if bullet else -1
        if pair and (key := _key(pair[1])):
            self._key, self._bullet_depth, line = key, depth, pair[2].strip()
        elif line == "---" or 0 <= depth <= self._bullet_depth or (pair and written.startswith("**")):
            self._key = ""
        elif self._key == "roles" and pair and bullet:
            self.values[_plain(pair[1]), "responsibility"].append(pair[2])
        self._keep(line)

    def _keep(self, line: str) -> None:
        if self._role and self._key in ROLE_PARTS:
            self.values[self._role, self._key].append(line)
        elif self._key in (*FIELDS, "plan"):
            self.values["", self._key].append(line)


def _plain(text: str) -> str:
    return text.strip(" \t\u3000*`")[:_LONGEST_LABEL]


def _bare(label: str) -> str:
    return re.sub(r"\(.*|[\W\d_]", "", fold_name(label.strip()[:_LONGEST_LABEL]))


_KEYS = {_bare(label): key for key, labels in _LABELS.items() for label in (key, *labels)}


def _key(label: str) -> str:
    """The key that a label stands for, whatever its case, emphasis, numbering or remark in brackets."""
    return _KEYS.get(_bare(label), "")


def _kind(value: str) -> str:
    """The kind that is written or, in a list of boxes, ticked."""
    parts = _TICK.split(value)
    chosen = [text for mark, text in zip(parts[1::2], parts[2::2], strict=True) if mark != " "] if parts[1:] else parts
    if len(chosen) > 1:
        raise UserError(Phrase("--import: more than one kind of deliverable is ticked. Keep one, or tick mixed."))
    if not chosen:
        return ""
    named = [kind for kind in KINDS if re.search(rf"\b{kind}\b", chosen[0], re.IGNORECASE | re.ASCII)]
    return named[0] if len(named) == 1 else kind_of(re.sub(r"[(（].*", "", chosen[0].strip("- \n"), flags=re.DOTALL))
