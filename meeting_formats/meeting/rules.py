"""The `meeting` format: free talk among equals, then the closing round."""

import re
from collections import Counter
from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from meeting_core import State, fold_name, resolve_name
from meeting_formats.base import BaseFormat
from meeting_formats.closing import Closing, closing_turns, concluded
from meeting_formats.meeting import MeetingOptions
from meeting_formats.meeting.invariants import meeting_violation
from meeting_formats.meeting.replies import Chosen, opening_with_choice, with_choice
from meeting_formats.meeting.scripted import sample_options
from meeting_formats.talk import Talk, opening, turn
from meeting_formats.verdict import Verdict, final_choice
from meeting_types import Action, Config, Setup, Stop, Text, UserError, Wake, Write
from meeting_types.phrase import Phrase


def tally(state: State, verdict: Verdict | None) -> dict[str, Any]:
    """Each seat's blind and final choice, both majorities, and who moved. A tie has no majority."""
    openings = {seat: replies[0] for seat in state.seats if (replies := state.replies(seat, "meeting"))}
    blind = {seat: Chosen.of(openings[seat]).choice if seat in openings else None for seat in state.seats}
    final = {vote.seat: Chosen.of(vote.turn).choice for vote in verdict.votes} if verdict else {}
    moved = [seat for seat, choice in final.items() if choice and blind[seat] and choice != blind[seat]]
    majorities = {"blind_majority": _majority(blind), "final_majority": _majority(final)}
    return {"blind": blind, "final": final, **majorities, "moved": moved}


def _majority(choices: Mapping[str, str | None]) -> str | None:
    ranked = Counter(choice for choice in choices.values() if choice).most_common(2)
    return ranked[0][0] if ranked and (len(ranked) == 1 or ranked[0][1] > ranked[1][1]) else None


def conclusion(state: State, verdict: Verdict | None) -> Write:
    """The result with its table of choices. With no verdict it is a `poll`: nobody drafted or signed anything."""
    counted = tally(state, verdict)
    choice, counts = final_choice(counted)
    variables = {**counted, "state": state, "choice": choice, "tally": counts}
    if verdict:
        return verdict.conclusion(Text("reports/choices.md.j2", variables), {"choices": counted})
    data = {"outcome": "poll", "choices": counted}
    post = state.engine_post("concluded", "concluded", reason="poll", body="poll", data=data)
    return Write(post, files={"result.md": Text("reports/poll.md.j2", variables)}, quotes=("`poll`",))


class Meeting(BaseFormat):
    invariants = (meeting_violation,)
    options = MeetingOptions
    simulated_options = staticmethod(sample_options)

    def due(self, state: State) -> Sequence[Action]:
        if concluded(state):
            return [Stop()]
        seats, ids = list(state.seats), state.config.options.get("choices")

        def first(seat: str) -> Wake:
            return opening_with_choice(state, opening(seat), ids) if ids else opening(seat)

        def vote(wake: Wake) -> Wake:
            return with_choice(wake, ids, last_try=wake.type == "abstain") if ids else wake

        talk = Talk(state, seats, "meeting", first, partial(turn, state))
        if state.config.options.get("vote_only") and not state.epoch:
            openings = talk.openings()
            return [conclusion(state, None)] if openings is None else openings
        if (actions := talk.due()) is not None:
            return actions
        verdict = Closing(state, state.config.result_writer or seats[-1], seats, talk.since, adapt_vote=vote).due()
        if not isinstance(verdict, Verdict):
            return verdict
        return [conclusion(state, verdict) if ids else verdict.conclusion()]

    def phase(self, state: State) -> str:
        if concluded(state):
            return "concluded"
        frozen = len(state.find("all-freezing", after=state.epoch))
        return "round-robin" if frozen >= len(state.seats) else "all-freezing" if frozen else "meeting"

    def most_turns(self, config: Config, human_messages: int = 0) -> int:
        seats = len(config.seats)
        second_openings = seats if config.options.get("choices") else 0
        if config.options.get("vote_only") and not human_messages:
            return seats + second_openings
        talk = seats * (config.max_meeting + human_messages) + second_openings
        return talk + (human_messages + 1) * closing_turns(seats, config.max_rr)

    def prepare(self, setup: Setup) -> Setup:
        if len(setup.config.seats) < 2:
            raise UserError(Phrase("A meeting needs at least two seats. Name them with --agents a,b."))
        choices = setup.config.options.get("choices", ())
        needed = "choices" in setup.config.options or setup.config.options.get("vote_only")
        if needed and (len(choices) < 2 or len({fold_name(choice) for choice in choices}) < len(choices)):
            raise UserError(Phrase("--choices needs two or more different ids, as in --choices A,B,C."))
        for choice in choices:
            if len(choice) > 60 or re.search(r"[\[\]【】]", choice) or resolve_name(choice, choices) != choice:
                fix = Phrase("Use a short word, and explain it in the question.")
                raise UserError(Phrase("--choices: '{}' cannot be an id. {}", choice[:70], fix))
        return setup


FORMAT = Meeting()
