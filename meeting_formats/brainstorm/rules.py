"""The `brainstorm` format: free talk in typed posts that name what they answer.

It is the meeting's talk with other markers. A post that adds something wakes the peers; `agree` and `conclude` do not.
A seat that votes to conclude is frozen, and once more than half have, so are the rest. The stage is read off the log
for people to see, and decides nothing.
"""

from collections.abc import Mapping, Sequence
from functools import partial
from typing import Any

from msgspec.structs import replace

from meeting_core import State
from meeting_formats.base import BaseFormat
from meeting_formats.brainstorm.invariants import board_violation, turn_violation
from meeting_formats.brainstorm.replies import MARKERS, MODE, WAKING, Board, read_target
from meeting_formats.brainstorm.scripted import sample_post
from meeting_formats.closing import Closing, concluded
from meeting_formats.meeting.rules import Meeting
from meeting_formats.talk import Talk, opening
from meeting_types import Action, Config, Setup, Stop, Text, UserError, Wake, Write
from meeting_types.phrase import Phrase


def turn(state: State, seat: str, turns_left: int) -> Wake:
    return Wake(
        seat=seat,
        mode=MODE,
        upto=state.tip,
        instruction=Text("brainstorm/turn.md.j2", {"turns_left": turns_left, "proposal": state.last("propose")}),
        type="opinion",
        markers=MARKERS,
        read=partial(read_target, state),
        sample=partial(sample_post, state, seat, state.tip),
        optional="talk",
    )


class Brainstorm(BaseFormat):
    invariants = (board_violation, turn_violation)
    defaults: Mapping[str, Any] = {"timeout": 30.0}

    def due(self, state: State) -> Sequence[Action]:
        if concluded(state):
            return [Stop()]
        board, seats = Board(state), list(state.seats)
        for vote in board.votes_to_conclude:
            if not state.last("freezing", author=vote.author, after=vote.index):
                return [Write(state.engine_post("freezing", MODE, seat=vote.author, reason="conclude"))]
        talk = Talk(
            state,
            seats,
            MODE,
            lambda seat: replace(opening(seat, MODE), type="opinion", instruction=Text("brainstorm/opening.md.j2")),
            partial(turn, state),
            waking=WAKING,
            ended="majority" if board.has_majority else None,
        )
        if (actions := talk.due()) is not None:
            return actions
        writer, variables = state.config.result_writer or seats[-1], {"board": board}
        closing = Closing(
            state, writer, seats, talk.since, draft_template="brainstorm/draft.md.j2", variables=variables
        )
        return closing.conclude(Text("brainstorm/tables.md.j2", variables))

    def phase(self, state: State) -> str:
        return "concluded" if concluded(state) else Board(state).stage

    def most_turns(self, config: Config, human_messages: int = 0) -> int:
        return Meeting().most_turns(config, human_messages)

    def prepare(self, setup: Setup) -> Setup:
        if len(setup.config.seats) < 2:
            raise UserError(
                Phrase("A brainstorm needs at least two seats. Name more in --agents or in the session file.")
            )
        return setup

    def views(self, state: State) -> Mapping[str, Text | str]:
        views = super().views(state)
        return {**views, "synthesis.md": views["result.md"]} if views else {}

    def details(self, state: State) -> Mapping[str, Any]:
        return {
            "stage": self.phase(state),
            "proposals": state.count("propose"),
            "agreements": state.count("agree"),
            "challenges": state.count("challenge"),
            "votes_to_conclude": len(Board(state).votes_to_conclude),
        }


FORMAT = Brainstorm()
