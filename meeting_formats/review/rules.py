"""The `review` format: product, design and engineering review a project in three rounds, against a critic."""

from collections.abc import Mapping, Sequence
from typing import Any

from msgspec.structs import replace

from meeting_core import State, fold_name, one_of
from meeting_formats.asks import TRIES
from meeting_formats.closing import closing_turns, concluded
from meeting_formats.gates import GatedFormat, unauthorised
from meeting_formats.review import ReviewOptions
from meeting_formats.review.invariants import review_violation
from meeting_formats.review.replies import EXPERTS, MODES, SEAT_NAMES, Mode
from meeting_formats.review.rounds import CONSENSUS, CRITIC, DEBATE, FACTS, TEAM_LEAD, Rounds
from meeting_formats.review.scripted import sample_options
from meeting_text.wording import slug
from meeting_types import Action, Config, Gate, Post, Setup, Text, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Code, Phrase, series

SEATS = (TEAM_LEAD, *EXPERTS, CRITIC)


class Review(GatedFormat):
    invariants = (unauthorised, review_violation)
    options = ReviewOptions
    reads = ("yes", "codebase")
    simulated_options = staticmethod(sample_options)
    defaults: Mapping[str, Any] = {"output_dir": "reviews", "topic": "Review this project."}
    needs_seats = False

    def built_in_seats(self, options: Mapping[str, Any]) -> Mapping[str, Text]:
        return {seat: Text("review/role.md.j2", {"seat": seat}) for seat in SEATS}

    def prepare(self, setup: Setup) -> Setup:
        config, options = setup.config, setup.config.options
        if not options.get("codebase") and not config.codebase:
            raise UserError(Phrase("A review needs a project to read. Name it with --codebase PATH."))
        if len(config.seats) > len(SEATS) or config.result_writer:
            raise UserError(
                Phrase(
                    "A review has its own seats ({}), and its mode says who writes. Drop the option that names seats "
                    "or a writer; --models and --stances take these names.",
                    series(SEATS),
                )
            )
        # The codebase's path is left out: the log holds no path of this machine.
        kept = {**_choice(options.get("mode"), options.get("lead")), "yes": options.get("yes", False)}
        return replace(setup, config=replace(config, options=kept))

    def due(self, state: State) -> Sequence[Action]:
        return Rounds(state).due()

    def phase(self, state: State) -> str:
        return Rounds(state).phase

    def most_turns(self, config: Config, human_messages: int = 0) -> int:
        # A person's message may be a change of mode.
        mode, experts = None if human_messages else config.options.get("mode"), len(EXPERTS)
        asked = experts + {"central": 1, "domain": 2}.get(mode or "", 1 + experts) + (not mode)
        return (human_messages + 1) * (TRIES * asked + closing_turns(experts, config.max_rr, TRIES * experts))

    def gates(self, state: State) -> Sequence[Gate]:
        rounds = Rounds(state)
        gates = [
            (FACTS, N_("the person has confirmed or chosen a mode"), rounds.mode),
            (DEBATE, N_("2 or more lists of facts are in, their citations checked"), rounds.checked),
            (CONSENSUS, N_("the critic and the mode's cross-reviewers have had their turn"), rounds.debated),
            ("concluded", N_("each action has a priority, a cost and an owner, and is voted on"), concluded(state)),
        ]
        return [Gate(phase, condition, bool(met)) for phase, condition, met in gates]

    def approval(self, state: State, items: Sequence[str], force: bool) -> Post:
        rounds = Rounds(state)
        if items:
            raise UserError(Phrase("A review has no items to approve, only its mode. Drop --items."))
        if rounds.mode:
            raise UserError(
                Phrase("The mode is already settled: {}. `meeting set DIR mode MODE` changes it.", Code(rounds.mode))
            )
        if not (proposal := rounds.selection.answer):
            raise UserError(
                Phrase("No mode has been proposed yet. Wait, or choose one with `meeting set DIR mode MODE`.")
            )
        data = rounds.confirmation(proposal)
        return state.human_post(
            "approve", rounds.phase, body=Phrase("Approved: {} mode.", Code(data["mode"])), data=data
        )

    def correction(self, state: State, field: str, value: str) -> Post:
        """To choose the mode or the lead is to confirm it. The rounds start again from there."""
        rounds, field = Rounds(state), fold_name(field).strip()
        if field not in ("mode", "lead"):
            raise UserError(Phrase("A review has no field '{}'. Set its mode, or the lead of domain mode.", field))
        if field == "lead":
            data = _choice(None, value)
        else:
            mode, proposal = one_of(value, MODES, Phrase("The mode")), state.last("proposal")
            lead = rounds.lead or (Mode.of(proposal).lead if proposal else None)
            data = _choice(mode, lead if mode == "domain" else None)
        if data == {"mode": rounds.mode, "lead": rounds.lead}:
            raise UserError(Phrase("The {} is already {}. Nothing was changed.", Code(field), Code(data[field])))
        body = Phrase(
            "Chosen: {} mode{}.", Code(data["mode"]), Phrase(", led by {}", data["lead"]) if data["lead"] else ""
        )
        return state.human_post("message", rounds.phase, body=body, data={"field": field, **data})

    def no_talk_left(self, state: State) -> str | None:
        return Phrase("A review has no free talk to wrap up: its three rounds are fixed.")

    def views(self, state: State) -> Mapping[str, Text | str]:
        canvas = {"canvas.md": _canvas(state)} if Rounds(state).checked else {}
        return {**super().views(state), **canvas}

    def reports(self, state: State, stem: str) -> Mapping[str, Text | str]:
        canvas = _canvas(state)
        return {f"{slug(canvas.variables['project'])}-review.md": canvas}

    def details(self, state: State) -> Mapping[str, Any]:
        rounds = Rounds(state)
        found: dict[str, Any] = {"mode": rounds.mode, "lead": rounds.lead}
        if concluded(state):
            found["summary"] = Text("review/summary.md.j2", rounds.facts)
        return {name: value for name, value in found.items() if value}


def _choice(mode: str | None, lead: str | None) -> dict[str, Any]:
    """A lead means domain mode, and domain mode needs a lead."""
    if lead is not None and mode not in (None, "domain"):
        raise UserError(Phrase("Only domain mode has a lead, and this is {}. Drop --lead, or use --mode domain.", mode))
    if lead is None and mode == "domain":
        raise UserError(
            Phrase("Domain mode needs a lead: {}. Give --lead SEAT, or `meeting set DIR lead SEAT`.", series(EXPERTS))
        )
    if lead is None:
        return {"mode": mode, "lead": None}
    return {"mode": "domain", "lead": one_of(lead, SEAT_NAMES, Phrase("The lead"))}


def _canvas(state: State) -> Text:
    project = ", ".join(state.config.codebase.names) if state.config.codebase else "project"
    return Text("review/canvas.md.j2", {**Rounds(state).facts, "project": project, "result": concluded(state)})


FORMAT = Review()
