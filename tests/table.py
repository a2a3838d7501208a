"""The real rules of the meeting format, stepped by hand. test_scenarios.py describes the steps."""

from msgspec.structs import replace

from meeting_core import State, ending, read_reply, without_reasoning
from meeting_formats import load_format
from meeting_formats.replay import Replay
from meeting_sim.world import MemoryLog
from meeting_text import render
from meeting_types import Config, Reply, Seat, Setup, Wake, Write

RULES = load_format("meeting")


class Table:
    def __init__(self, seats, settings):
        config = Config(topic="Q", seats=tuple(Seat(name=name, runtime="pi") for name in seats), **settings)
        self.log = MemoryLog(Setup(config=config, question="Q"), lambda: 0.0)
        self.state = State(self.log.setup)
        self.wakes = {}
        self.state.busy = self.wakes.keys()
        self.settle()

    def commit(self, post):
        self.log.append(post)
        self.state.advance(self.log.messages)

    def settle(self):
        while write := next((a for a in RULES.due(self.state) if isinstance(a, Write)), None):
            self.commit(replace(write.post, files={name: render(text) for name, text in write.files.items()}))
        self.wakes |= {a.seat: a for a in RULES.due(self.state) if isinstance(a, Wake)}

    def step(self, line):
        state = self.state
        match line.split(" "):
            case ["human:", *words]:
                self.commit(state.human_post("message", RULES.phase(state), body=" ".join(words)))
            case ["human", kind]:
                self.commit(state.human_post(kind, RULES.phase(state)))
            case [who, *words] if who.endswith(":"):
                text = without_reasoning(" ".join(words).replace("\\n", "\n"))
                for seat in list(self.wakes) if who == "*:" else [who[:-1]]:
                    self.commit(read_reply(self.wakes.pop(seat), Reply(text=text, model="m")))
            case [seat, "fails", code]:
                wake = self.wakes.pop(seat)
                self.commit(replace(state.engine_post("absent", wake.mode, seat=seat, reason=code), seen=wake.upto))
            case ["crash"]:
                self.wakes.clear()
            case ["awake", *seats]:
                assert sorted(self.wakes) == seats
            case ["log", author, *types]:
                own = [m for m in state.messages if m.author == author]
                assert [m.type + (f"({m.reason})" if m.type == "freezing" and m.reason else "") for m in own] == types
            case [seat, "saw", message_id]:
                assert self.wakes[seat].upto == (0 if message_id == "setup" else state.by_id[message_id].index)
            case ["ends", *words]:
                end = ending(RULES.due(state))
                assert " ".join(words) in (end.reason or state.last("concluded").data["outcome"])
            case ["result", "lacks", *words]:
                assert " ".join(words) not in state.files.get("result.md", "")
            case ["result", *words]:
                assert " ".join(words) in state.files["result.md"]
            case _:
                raise ValueError("not a step")
        self.settle()

    def check(self):
        replay = Replay(RULES, self.log.setup)
        assert [problem for message in self.log.messages if (problem := replay.step(message))] == []
        assert RULES.violation(self.state) is None
