"""The simulator finds nothing in the real rules, and finds each bug that is planted in them."""

import dataclasses
import sys

import pytest
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, initialize, invariant, precondition, rule
from msgspec.structs import replace
from scenario import play
from stepping import Table
from user import ROOT

import meeting_formats.talk
import meeting_seats.patience
from fake_agent import scripted_reply
from meeting_formats import BUILT_IN
from meeting_formats.closing import Closing
from meeting_formats.talk import Talk
from meeting_formats.verdict import Verdict
from meeting_seats.prompt import Turn
from meeting_sim.run import Simulation
from meeting_sim.world import Violation
from meeting_types import Wake


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_a_quick_batch(user, format_name):
    runs = 200 if format_name == "meeting" else 50
    done = user.run(sys.executable, ROOT / "fake_agent.py", "--runs", runs, "--seed", 1, "--format", format_name)
    assert done.stdout.startswith(f"{runs} runs, no violation")


def test_a_seed_replays_the_same_run():
    first, second = Simulation(11, scripted_reply), Simulation(11, scripted_reply)
    first.run()
    second.run()
    assert first.log.messages == second.log.messages != []


vote, turns_left, worth_reading = Closing._vote, Talk._turns_left, Turn._worth_reading
BUGS = {
    "nobody waits out a storm": (meeting_seats.patience, "DEFAULT_MINUTES", 0),
    "the pauses do not grow": (meeting_seats.patience, "PAUSES", (1,)),
    "silence counts as a pass": (Verdict, "outcome", property(lambda v: "split" if v.standing else "consensus")),
    "the lead is not held": (meeting_formats.talk, "LEAD", 3),
    "the quota is one too high": (Talk, "_turns_left", lambda talk, seat: turns_left(talk, seat) + 1),
    "a late vote sees the others": (Closing, "_vote", lambda c, *rest: replace(vote(c, *rest), upto=c.state.tip)),
    "a draft from before a person spoke counts": (
        Closing,
        "due",
        lambda c, real=Closing.due: real(dataclasses.replace(c, since=0)),
    ),
    "a dissent is forgotten": (Closing, "_standing", lambda *_: None),
    "last words are not shown": (
        Turn,
        "_worth_reading",
        lambda turn, messages: [m for m in worth_reading(turn, messages) if m.type != "freezing"],
    ),
    "a late opening sees the others": (
        Talk,
        "openings",
        lambda talk, real=Talk.openings: _at_the_tip(talk, real(talk)),
    ),
}


def _at_the_tip(talk, actions):
    return actions and [replace(a, upto=talk.state.tip) if isinstance(a, Wake) else a for a in actions]


@pytest.mark.parametrize("bug", BUGS)
def test_a_planted_bug_is_caught(monkeypatch, bug):
    monkeypatch.setattr(*BUGS[bug])
    with pytest.raises(Violation):
        for seed in range(300):
            Simulation(seed, scripted_reply).run()


class Meeting(RuleBasedStateMachine):
    """The table itself checks each message against the replay and the invariants."""

    @initialize(seats=st.integers(2, 4), quota=st.integers(1, 3), rounds=st.integers(1, 2))
    def sit_down(self, seats, quota, rounds):
        self.table = Table("meeting", "abcd"[:seats], max_meeting=quota, max_rr=rounds)

    @precondition(lambda self: self.table.wakes)
    @rule(data=st.data(), marker=st.sampled_from(["pass", "pass", "freeze", "object", "dissent", "none"]))
    def answer(self, data, marker):
        play(self.table, f"{data.draw(st.sampled_from([*self.table.wakes, '*']))}: Words.\\n[[{marker}]]")

    @precondition(lambda self: self.table.wakes)
    @rule()
    def all_pass(self):
        play(self.table, "*: Words.\\n[[pass]]")

    @precondition(lambda self: self.table.wakes)
    @rule(data=st.data(), code=st.sampled_from(["auth", "server"]))
    def fail(self, data, code):
        play(self.table, f"{data.draw(st.sampled_from(list(self.table.wakes)))} fails {code}")

    @rule(step=st.sampled_from(["crash", "human: Listen.", "human wrap-up"]))
    def interrupt(self, step):
        play(self.table, step)

    @precondition(lambda self: not self.table.wakes)
    @rule()
    def resume(self):
        play(self.table, "human resumed")

    @invariant()
    def is_never_stuck(self):
        assert self.table.wakes or self.table.end


TestMeeting = Meeting.TestCase
TestMeeting.settings = settings(derandomize=True, max_examples=40, deadline=None, database=None)


@pytest.mark.parametrize(
    ("format_name", "seed"),
    [("meeting", 834), ("meeting", 51857), ("brainstorm", 3031), ("meeting", 7332), ("chaired", 4632)],
)
def test_a_rare_path(format_name, seed):
    """Seeds that reach a quiet table with a seat held back by the lead, an opening made after a vote, a draft with
    a forged envelope that is sent back in a rebuilt conversation, and a chair's fourth try at a revision."""
    assert Simulation(seed, scripted_reply, format_name).run()["messages"]
