"""The `workshop` format: a director frames the task and casts roles, they agree a plan, and a person approves it."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from meeting_core import State, ending
from meeting_formats.asks import TRIES
from meeting_formats.base import transcript
from meeting_formats.closing import closing_turns, concluded
from meeting_formats.gates import GatedFormat, superseded, unauthorised
from meeting_formats.workshop import WorkshopOptions
from meeting_formats.workshop.delivery import current_files, earlier_files
from meeting_formats.workshop.invariants import gate_violation
from meeting_formats.workshop.replies import MAX_ITEMS, MAX_ROLES, REQUESTS, PlanVersion, chosen_items
from meeting_formats.workshop.scripted import sample_options
from meeting_formats.workshop.sheet import DIRECTOR, ROLE_PARTS, Sheet, corrected, kind_of, role_values
from meeting_formats.workshop.stage import DISCUSSION, EXECUTION, PHASES, Stage
from meeting_formats.workshop.state_file import read_state
from meeting_text.wording import one_line
from meeting_types import Action, Config, Gate, Post, Setup, Text, UserError, Wait
from meeting_types.phrase import Code, Phrase, series

_GIVEN = ("deliverable_type", "success_criteria", "non_goals", "plan")


class Workshop(GatedFormat):
    invariants = (unauthorised, gate_violation)
    options = WorkshopOptions
    reads = ("yes",)
    simulated_options = staticmethod(sample_options)
    needs_seats = False

    def built_in_seats(self, options: Mapping[str, Any]) -> Mapping[str, Text]:
        return {DIRECTOR: Text("workshop/director.md.j2")}

    def prepare(self, setup: Setup) -> Setup:
        """Turn the options into the sheet's first values: those that are `given`, over those that are `imported`."""
        config, options = setup.config, setup.config.options
        given = {name: value for name in _GIVEN if (value := options.get(name, "").strip())}
        if "deliverable_type" in given:
            given["deliverable_type"] = kind_of(given["deliverable_type"])
        imported = read_state(options["import_state"]) if "import_state" in options else {}
        if named := [seat for seat in config.seats if seat.name != DIRECTOR]:
            imported = {key: value for key, value in imported.items() if not key.startswith("role")}
            by_the_person = Text("workshop/named.md.j2")
            given |= {"task_type_tag": imported.get("task_type_tag", by_the_person), "role_rationale": by_the_person}
        for seat in named:
            given |= role_values(seat.name, title=seat.title or seat.name, card=setup.roles.get(seat.name, ""))
        question = setup.question or imported.get("raw_requirement", "")
        if not question:
            raise UserError(
                Phrase("--import: the file has no requirement (原始需求). Add one, or give the question too.")
            )
        kept = {"given": given, "imported": imported, "yes": options.get("yes", False), "named": bool(named)}
        config = replace(config, topic=config.topic or one_line(question)[:200], options=kept)
        return replace(setup, config=config, question=question)

    def notes(self, config: Config) -> Sequence[Text]:
        """A label that was not understood shows here, before any request is paid for."""
        imported = config.options["imported"]
        return [Text("workshop/imported.md.j2", {"values": imported})] if imported else []

    def due(self, state: State) -> Sequence[Action]:
        return Stage(state).due()

    def phase(self, state: State) -> str:
        change, approval = state.last("phase"), state.last("approve")
        if approval and concluded(state, approval.index):
            return "concluded"
        return change.mode if change else PHASES[0]

    def most_turns(self, config: Config, human_messages: int = 0) -> int:
        roles = len(config.seats) - 1
        if not config.options.get("named"):
            roles = max(roles, MAX_ROLES, sum(key.endswith(".title") for key in config.options.get("imported", ())))
        directing = TRIES * (len(REQUESTS) + bool(human_messages))
        planning = closing_turns(roles, config.max_rr, writers=TRIES * (roles + 1))
        return (human_messages + 1) * (directing + roles * config.max_meeting + planning + 2 * MAX_ITEMS + roles)

    def gates(self, state: State) -> Sequence[Gate]:
        stage = Stage(state)
        return [gate for number in range(1, len(PHASES)) for gate in stage.conditions(number)]

    def approval(self, state: State, items: Sequence[str], force: bool) -> Post:
        stage = Stage(state)
        awaited = isinstance(end := ending(stage.due()), Wait) and end.approvable
        if stage.plan and (awaited or (stage.number == EXECUTION and self.phase(state) == "concluded")):
            chosen = chosen_items(items, [item["file"] for item in stage.items.values()])
            if not (chosen := [number for number in chosen if number not in stage.approved]):
                raise UserError(Phrase("That is already approved. To change the plan, use `meeting say`."))
            data = stage.approval_of(chosen)
            body = Phrase("Approved: plan v{}, items {}.", data["version"], series(map(str, chosen)))
            return state.human_post("approve", stage.phase, body=body, data=data)
        if stage.approvals:
            raise UserError(
                Phrase("The plan is approved, and its deliverables are not all written yet. Wait, or resume it.")
            )
        if items:
            raise UserError(
                Phrase("No plan awaits approval in {}, so --items names nothing. Drop it, or wait.", Code(stage.phase))
            )
        if awaited and stage.question:
            data = {"question": stage.question.id}
            return state.human_post(
                "approve", stage.phase, body=Phrase("Approved: the director's proposal."), data=data
            )
        if force and stage.number <= DISCUSSION:
            return state.human_post(
                "force", stage.phase, body=Phrase("Forced: the gate to {}.", Code(PHASES[stage.number + 1]))
            )
        beyond = Phrase("; a plan cannot be approved before it is written") if force else ""
        raise UserError(
            Phrase("Nothing awaits approval in {}{}. `meeting gate` shows what is missing.", Code(stage.phase), beyond)
        )

    def correction(self, state: State, field: str, value: str) -> Post:
        sheet, value = Sheet(state), value.strip()
        values = corrected(sheet, field, value)
        if all(sheet[key] == new for key, new in values.items()):
            raise UserError(Phrase("{} already has that value. Nothing was changed.", field.strip()))
        # Every seat reads the body, and a card is for its own seat alone.
        said = Phrase("(removed)") if not value else Phrase("(rewritten)") if field.lower().endswith(".card") else value
        data = {"field": field.strip(), "values": values}
        return state.human_post(
            "message", self.phase(state), body=Phrase("Correction of {}: {}", field.strip(), said), data=data
        )

    def no_talk_left(self, state: State) -> str | None:
        stage = Stage(state)
        return (
            Phrase("The roles' talk is already over.")
            if stage.number > DISCUSSION and state.epoch < stage.entered
            else None
        )

    def views(self, state: State) -> Mapping[str, Text | str]:
        stage, files = Stage(state), dict(super().views(state))
        if plan := state.last("plan"):
            files["plan.md"] = plan.files["plan.md"] if stage.plan else superseded(state, plan, "plan.md")
        variables = {**stage.facts, "parts": ROLE_PARTS, "gates": self.gates(state)}
        files["state.md"] = Text("workshop/state.md.j2", {**variables, "done": self.phase(state) == "concluded"})
        return {**files, "transcript.md": transcript(state), **current_files(state), **earlier_files(state)}

    def reports(self, state: State, stem: str) -> Mapping[str, Text | str]:
        files = {f"{stem}-{path}": text for path, text in current_files(state).items()}
        return {**super().reports(state, stem), **files}

    def details(self, state: State) -> Mapping[str, Any]:
        stage = Stage(state)
        found: dict[str, Any] = {
            "deliverable_type": stage.sheet["deliverable_type"],
            "plan_version": stage.plan and PlanVersion.of(stage.plan).version,
            "approved_items": stage.approved,
        }
        if self.phase(state) == "concluded":
            found["deliverables"] = files = [stage.items[number]["file"] for number in stage.approved]
            found["summary"] = Phrase("Written beside the result: {}", series(files))
        return {name: value for name, value in found.items() if value}


FORMAT = Workshop()
