"""A workshop's replies: the director's four, the plan with the files that it may name, and the messages' `data`."""

import re
import unicodedata
from collections.abc import Iterable, Sequence
from functools import partial
from typing import Any, Literal

from msgspec import Struct

from meeting_core import State, fold_name
from meeting_formats.asks import Ask
from meeting_formats.structured import Filled, Prose, prose, read_json, recorded
from meeting_formats.workshop.scripted import sample_direction
from meeting_formats.workshop.sheet import FIELDS, Sheet, check_roles, kind_of, role_values, seat_name, uncarded
from meeting_text.wording import one_line
from meeting_types import Action, Post, Text, Unreadable, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, series
from meeting_types.records import Record

MAX_ROLES = 8
_EVERY_ITEM = ("all", "全部", "所有", "全选")
FOLDER = "deliverables/"
MAX_ITEMS = 20
MAX_DEPTH = 4
MAX_NAME_BYTES = 120


class PhaseEntry(Record, frozen=True):
    """`forced` lists the conditions that were not met. It is None on a step back."""

    forced: list[str] | None = None


class PlanDraft(Record, frozen=True):
    items: list[dict[str, str]]


class PlanVersion(Record, frozen=True):
    """`plan`. A vote is its seat, the id of its last turn, and that of its standing dissent if it has one."""

    version: int
    draft: str
    rounds: int
    votes: list[list[Any]]


class Approval(Record, frozen=True):
    """`approve`. That of the director's proposal has no `plan`."""

    plan: str | None = None
    version: int = 0
    items: Sequence[int] = ()


class Delivery(Record, frozen=True):
    """A `delivery`, with the `lines` that are the file, or the `deliver` that commits that `reply`."""

    item: int
    lines: list[int] | None = None
    reply: str = ""


class Intake(Struct):
    deliverable_type: str | None
    success_criteria: Prose = None
    non_goals: Prose = None
    reason: Prose = None
    question: Prose = None


class Understanding(Struct):
    raw_requirement: Filled
    assumptions: Prose = None
    plan: Literal["full", "light"] | None = None


class Role(Struct):
    name: Filled
    responsibility: Filled
    tension: Prose = None
    card: Prose = None


class Roles(Struct):
    task_type_tag: Filled
    role_rationale: Filled
    roles: list[Role]


class Cards(Struct):
    cards: dict[str, Filled]


def _intake(text: str, sheet: Sheet) -> dict[str, Any]:
    reply = read_json(text, Intake)
    values = {
        "deliverable_type": kind_of(reply.deliverable_type) if reply.deliverable_type else "",
        "success_criteria": prose(reply.success_criteria),
        "non_goals": prose(reply.non_goals),
    }
    if not prose(reply.question) and not (values["deliverable_type"] and values["success_criteria"]):
        raise Unreadable(N_("it has no question, so it needs both deliverable_type and success_criteria"))
    return {"values": values, "reason": prose(reply.reason), "question": prose(reply.question)}


def _understanding(text: str, sheet: Sheet) -> dict[str, Any]:
    reply = read_json(text, Understanding)
    values = {"raw_requirement": prose(reply.raw_requirement), "assumptions": prose(reply.assumptions)}
    return {"values": {**values, "plan": "" if sheet["plan"] else reply.plan or ""}}


def _roles(text: str, sheet: Sheet) -> dict[str, Any]:
    reply, seated = read_json(text, Roles), sheet.roles
    values = {"task_type_tag": one_line(reply.task_type_tag), "role_rationale": prose(reply.role_rationale)}
    new = [(name, role) for role in reply.roles if (name := seat_name(role.name, seated)) not in seated]
    if not (new or seated) or (new and len(new) + len(seated) > MAX_ROLES):
        raise Unreadable(Phrase("the table must have 1 to {} roles", MAX_ROLES))
    check_roles([*seated, *(name for name, _ in new)])
    for name, role in new:
        parts = {"responsibility": role.responsibility, "tension": prose(role.tension), "card": prose(role.card)}
        values |= role_values(name, title=one_line(role.name)[:80], **parts)
    return {"values": values, "roles": [name for name, _ in new]}


def _cards(text: str, sheet: Sheet) -> dict[str, Any]:
    cards = {seat_name(title, sheet.roles): card for title, card in read_json(text, Cards).cards.items()}
    if missing := [name for name in uncarded(sheet) if name not in cards]:
        raise Unreadable(Phrase("it has no card for {}", series(missing)))
    return {"values": {f"role.{name}.card": cards[name].strip() for name in uncarded(sheet)}, "carded": uncarded(sheet)}


#: The reply that the director is asked for in each of the phases 0 to 3.
REQUESTS = {"intake": _intake, "understanding": _understanding, "roles": _roles, "cards": _cards}


def consult(sheet: Sheet, ask: Ask) -> list[Action]:
    def read(post: Post, _: str) -> Post:
        data = REQUESTS[ask.type](post.body, sheet)
        values = data["values"]
        if other := [key for key in sheet.held if one_line(values.get(key, "")) not in ("", one_line(sheet[key]))]:
            data["overruled"] = {key: values[key] for key in other}
        data["values"] = {key: sheet[key] if key in sheet.held else value for key, value in values.items()}
        return recorded(post, "workshop/decided.md.j2", data, labels=FIELDS)

    variables = {"sheet": sheet, "labels": FIELDS, "most": MAX_ROLES, "uncarded": uncarded(sheet)}
    instruction = Text(f"workshop/{ask.type}.md.j2", variables)
    return ask.wake(instruction, read, partial(sample_direction, ask.type, sheet), map_only=True)


class Item(Struct):
    file: Filled
    owner: Filled
    content: Filled
    acceptance: Prose = None


class PlanReply(Struct):
    decision: Filled
    deliverables: list[Item]
    reasons: Prose = None
    rejected: Prose = None
    steps: Prose = None
    reversal: Prose = None
    risks: Prose = None
    open_questions: Prose = None


def deliverable_path(written: str, taken: Iterable[str]) -> str:
    """The file's path in the discussion. Only plain names pass, so none is hidden, special or outside the folder."""
    name = unicodedata.normalize("NFC", written.strip()).removeprefix(FOLDER)
    parts = name.split("/")
    allowed = all(c in "/_-. +()（）、" or unicodedata.category(c)[0] in "LMN" for c in name)
    plain = all(0 < len(part.encode()) <= MAX_NAME_BYTES and part == part.strip(". ") for part in parts)
    if len(parts) > MAX_DEPTH or not allowed or not plain:
        raise Unreadable(
            Phrase(
                "the deliverable {!r} is refused: give a short relative name inside {}, such as guide.md, with no "
                "part that begins with a dot",
                name[:80],
                FOLDER,
            )
        )
    for other in taken:
        # The same on a disk that ignores case, or a file where a folder is needed.
        ours, theirs = fold_name(f"{FOLDER}{name}/"), fold_name(f"{other}/")
        if ours.startswith(theirs) or theirs.startswith(ours):
            raise Unreadable(Phrase("the deliverable {!r} collides with {}: give it another name", name, other))
    return FOLDER + name


def read_plan(state: State, sheet: Sheet, owners: Sequence[str], post: Post) -> Post:
    plan = read_json(post.body, PlanReply)
    if not 1 <= len(plan.deliverables) <= MAX_ITEMS:
        raise Unreadable(Phrase("it must list 1 to {} deliverables", MAX_ITEMS))
    items: list[dict[str, str]] = []
    for item in plan.deliverables:
        path = deliverable_path(item.file, (earlier["file"] for earlier in items))
        # A file of an earlier plan may be written again, under exactly its name.
        deliverable_path(path, (other for other in delivered(state) if other != path))
        if (owner := seat_name(item.owner, dict.fromkeys(owners))) not in owners:
            raise Unreadable(Phrase("the owner {!r} is not one of: {}", item.owner[:40], series(owners)))
        items.append({"file": path, "owner": owner, "content": item.content, "acceptance": prose(item.acceptance)})
    sections = {name: prose(getattr(plan, name)) for name in PlanReply.__struct_fields__ if name != "deliverables"}
    data: dict[str, Any] = {"items": items, "risks": sections["risks"], "open_questions": sections["open_questions"]}
    data["rendered_from"] = {**sections, "deliverables": items}
    return recorded(post, "workshop/draft.md.j2", data, sheet=sheet, labels=FIELDS, **sections)


def delivered(state: State) -> dict[str, str]:
    return {path: text for path, text in state.files.items() if path.startswith(FOLDER)}


def chosen_items(written: Sequence[str], files: Sequence[str]) -> list[int]:
    """The numbers that `--items` names: as numbers, ranges, files or `all`. None named is all of them."""
    numbers = set[int]()
    for word in written:
        text = fold_name(str(word)).strip()
        span = re.fullmatch(r"(\d{1,3})(?:\s*[-–—~到至]\s*(\d{1,3}))?", text)
        named = [n for n, file in enumerate(files, 1) if fold_name(file) in (text, FOLDER + text)]
        if not named and text in _EVERY_ITEM:
            named = list(range(1, len(files) + 1))
        found = named or (list(range(int(span[1]), int(span[2] or span[1]) + 1)) if span else [])
        if not found or found[0] < 1 or found[-1] > len(files):
            listed = series(Phrase("{} ({})", number, file) for number, file in enumerate(files, 1))
            raise UserError(Phrase("The plan has no item '{}'. Its items: {}.", one_line(word)[:60], listed))
        numbers.update(found)
    return sorted(numbers or range(1, len(files) + 1))
