"""The workshop's invariants, checked on a whole log: a second opinion that never asks `due`."""

from meeting_core import State
from meeting_formats.invariants import spoke
from meeting_formats.workshop.replies import Approval, PhaseEntry, PlanDraft, PlanVersion
from meeting_formats.workshop.sheet import DIRECTOR, SheetChange
from meeting_formats.workshop.stage import AWAITING, DISCUSSION, EXECUTION, PHASES
from meeting_types import HUMAN, Message
from meeting_types.phrase import Phrase
from meeting_types.records import Seating


def gate_violation(state: State) -> str | None:
    """No gate is passed without its conditions unless a person forced it, and no file is written before approval."""
    known = {*state.config.options.get("imported", ()), *state.config.options.get("given", ())}
    cards, seated = dict(state.setup.roles), [seat.name for seat in state.config.seats]
    phase, forced, talked = 0, False, False
    plan: Message | None = None
    approved = set[str]()
    for message in state.messages:
        known.update(key for key, value in SheetChange.of(message).values.items() if value)
        talked |= message.by == "model" and message.mode == PHASES[DISCUSSION]
        forced |= (message.author, message.type) == (HUMAN, "force")
        if message.type == "config" and (seats := Seating.of(message).seats):
            seated = [seat["name"] for seat in seats]
            cards |= {path[len("roles/") : -len(".md")]: card for path, card in message.files.items()}
        elif message.type == "plan":
            plan, approved = message, set()
        elif spoke(message):
            plan, approved = None, set()
        elif message.type == "approve" and plan and phase >= AWAITING and Approval.of(message).plan == plan.id:
            items = PlanDraft.of(state.by_id[PlanVersion.of(plan).draft]).items
            approved |= {item["file"] for number, item in enumerate(items, 1) if number in Approval.of(message).items}
        elif message.type == "phase":
            holds = (
                True,
                {"deliverable_type", "success_criteria"} <= known,
                "raw_requirement" in known,
                {"task_type_tag", "role_rationale"} <= known and any(key.endswith(".title") for key in known),
                all(cards.get(seat) for seat in seated if seat != DIRECTOR),
                talked,
                plan is not None,
                bool(approved),
            )
            target = PHASES.index(message.mode)
            excused = forced and target < AWAITING and PhaseEntry.of(message).forced
            if target > phase + 1 or (target > phase and not holds[target] and not excused):
                return Phrase("{} enters {} without the conditions of its gate", message.id, message.mode)
            phase, forced, talked = target, False, talked and target >= DISCUSSION
        if message.by == "model" and message.author != DIRECTOR and phase < DISCUSSION:
            return Phrase("{} is a role's message before the discussion", message.id)
        for path in message.files:
            if path.startswith("deliverables/") and not (phase == EXECUTION and path in approved):
                return Phrase("{} writes {}, which no standing approval covers", message.id, path)
        if message.type == "concluded" and not approved:
            return Phrase("{} concludes a plan that is not approved", message.id)
    return None
