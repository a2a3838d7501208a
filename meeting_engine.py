"""The one driver: ask the format what is due, wake seats, append, repeat.

The engine keeps nothing that matters. Its state is folded from the log, and the wakes in flight are simply due again
after a crash. It knows no format or runtime by name and touches nothing global, so many can share a process.
"""

import asyncio
from collections.abc import Callable, Sequence
from contextlib import AbstractAsyncContextManager, nullcontext
from dataclasses import dataclass, field

from meeting_core import State, ending
from meeting_evidence.evidence import Evidence, retakes, setup_at
from meeting_seats.budget import exceeded_budget
from meeting_seats.conversation import Conversation
from meeting_seats.head_start import HeadStarts
from meeting_seats.patience import Pause, WaitingRoom
from meeting_seats.posts import written
from meeting_seats.speaker import Speaker
from meeting_types import Check, Clock, Format, Log, Post, Runtime, Seat, Snapshot, Stop, Wait, Wake, Write
from meeting_types.phrase import Phrase
from meeting_types.setup import SINCE_FILE


@dataclass
class Engine:
    """`connect` opens a seat's runtime, `limiter` is held around each request, and `observe` is told of each change."""

    format: Format[State]
    log: Log
    clock: Clock
    connect: Callable[[State, Seat], Runtime]
    snapshot: Snapshot
    limiter: AbstractAsyncContextManager[object] = field(default_factory=nullcontext)
    observe: Callable[[State], None] = lambda state: None
    #: The conversation of a seat that was just connected.
    conversation_of: Callable[[State, Seat], Conversation] = lambda state, seat: Conversation(state, seat)
    #: The snapshot at a position, where follow-ups can take new ones.
    snapshot_at: Callable[[State, int], Snapshot] | None = None
    #: The seats that wait for their provider. They are busy, but hold no request slot.
    pauses: dict[str, Pause] = field(default_factory=dict)
    head_starts: HeadStarts = field(default_factory=HeadStarts)

    def __post_init__(self) -> None:
        self.state = State(self.log.setup)
        self._evidence: dict[int, Evidence] = {}
        self._speakers: dict[str, Speaker] = {}
        self._in_flight: dict[str, asyncio.Task[Post]] = {}
        self._queue: list[str] = []
        most = self.state.config.max_parallel
        self._room = WaitingRoom(self.pauses, asyncio.Semaphore(most) if most else nullcontext(), self.head_starts)
        self.state.busy = self._in_flight.keys()

    async def run(self) -> Stop | Wait:
        """Drive the discussion until it ends or needs a person."""
        try:
            while True:
                self.log.refresh()
                self.state.advance(self.log.messages)
                self._room.changed.clear()
                for seat in self._room.overtaken(self.state):
                    self._in_flight[seat].cancel()
                actions = self.format.due(self.state)
                if steps := [action for action in actions if isinstance(action, Write | Check)]:
                    evidence = self._evidence_at(self.state.tip)
                    self._write(*(step.inspect(evidence) if isinstance(step, Check) else step for step in steps))
                elif wrap_up := await self._wake([action for action in actions if isinstance(action, Wake)]):
                    self._write(wrap_up)
                else:
                    self.observe(self.state)
                    if not self._in_flight:
                        return ending(actions) or Stop(
                            Phrase("The {} format has no next step.", self.state.config.format)
                        )
                    await self._collect()
        finally:
            await self._hang_up()

    def _write(self, *writes: Write) -> None:
        """The engine's messages land only on the tip that they were decided from; otherwise they are decided again."""
        self.log.append(*(written(write, self.state.config.lang) for write in writes), on=self.state.tip)

    async def _wake(self, wakes: Sequence[Wake]) -> Write | None:
        """Start the wakes that may start, longest due first. If one is over the budget, return a wrap-up instead."""
        due = {wake.seat: wake for wake in wakes}
        self._queue = [seat for seat in dict.fromkeys([*self._queue, *due]) if seat in due]
        most = self.state.config.max_parallel or len(self.state.seats)
        while self._queue and len(self._in_flight) - len(self.pauses) < most:
            wake = due[self._queue.pop(0)]
            if reason := exceeded_budget(self.state, wake):
                return Write(self.state.engine_post("wrap-up", wake.mode, reason=reason))
            speaker = await self._speaker(self.state.seats[wake.seat], self._evidence_at(wake.upto))
            self._in_flight[wake.seat] = asyncio.create_task(speaker.speak(self.state, wake))
        return None

    def _evidence_at(self, position: int) -> Evidence:
        """A turn sees the snapshot of the position that it is shown, even if a newer one is taken meanwhile."""
        taken = retakes(self.state, position)
        if len(taken) not in self._evidence:
            snapshot = self.snapshot_at(self.state, position) if self.snapshot_at else self.snapshot
            since = taken[-1].files.get(SINCE_FILE, "") if taken else ""
            self._evidence[len(taken)] = Evidence(snapshot, setup_at(self.state, position), since)
        return self._evidence[len(taken)]

    async def _speaker(self, seat: Seat, evidence: Evidence) -> Speaker:
        speaker = self._speakers.get(seat.name)
        if not speaker or not speaker.conversation.is_for(seat):
            speaker = await self._connect(seat, evidence)
        last = self.state.replies(seat.name)[-1:]
        if speaker.evidence is not evidence or any(self._evidence_at(reply.seen) is not evidence for reply in last):
            # Its conversation holds other code than this turn is about.
            speaker.conversation.drop()
            speaker.evidence = evidence
        return speaker

    async def _connect(self, seat: Seat, evidence: Evidence) -> Speaker:
        if speaker := self._speakers.get(seat.name):
            await speaker.runtime.close()
        runtime, conversation = self.connect(self.state, seat), self.conversation_of(self.state, seat)
        speaker = Speaker(conversation, runtime, self.clock, self.limiter, evidence, self._room)
        self._speakers[seat.name] = speaker
        await runtime.start()
        return speaker

    async def _collect(self) -> None:
        """Wait for a reply, a pause or another writer's commit, and commit every reply that is in."""
        changes = [asyncio.create_task(change) for change in (self.log.changed(), self._room.changed.wait())]
        try:
            await asyncio.wait([*changes, *self._in_flight.values()], return_when=asyncio.FIRST_COMPLETED)
        finally:
            for change in changes:
                change.cancel()
            # Also when the engine is being stopped, and before any error is raised: these replies are paid for.
            done = [self._in_flight.pop(seat) for seat, task in list(self._in_flight.items()) if task.done()]
            done = [task for task in done if not task.cancelled()]
            if posts := [task.result() for task in done if not task.exception()]:
                self.log.append(*posts)
        for task in done:
            task.result()

    async def _hang_up(self) -> None:
        for task in self._in_flight.values():
            task.cancel()
        await asyncio.gather(*self._in_flight.values(), return_exceptions=True)
        self._in_flight.clear()
        await asyncio.gather(*(speaker.runtime.close() for speaker in self._speakers.values()), return_exceptions=True)
        self._speakers.clear()
