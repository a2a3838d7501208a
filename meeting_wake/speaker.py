"""A woken seat always leaves a record: its model's message or, when the attempts are spent, its absence."""

from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from msgspec.structs import replace

from meeting_core import State, read_reply
from meeting_types import Clock, Failure, Post, Prompt, Reply, Runtime, Seat, Snapshot, Usage, Wake
from meeting_wake.attempts import ask_once, persist
from meeting_wake.prompt import ROOM, compose

# After an overflow: most windows hold the first, and even a small local model holds the second.
ROOM_AFTER_OVERFLOW = (200_000, 12_000)


@dataclass
class Speaker:
    """One seat's line to its model."""

    seat: Seat
    role: str
    runtime: Runtime
    clock: Clock
    limiter: AbstractAsyncContextManager[object]
    snapshot: Snapshot
    room: int = ROOM
    #: False while the runtime's conversation holds something that the log does not, or has outgrown the model.
    in_step: bool = True

    async def speak(self, state: State, wake: Wake) -> Post:
        began, used = self.clock.now(), Usage()
        shrinks = iter(ROOM_AFTER_OVERFLOW)
        # A late blind turn starts a conversation without what the seat had read, so the turn after it starts another.
        last_seen = [reply.seen for reply in state.replies(wake.seat)[-1:]]
        rewound = min([wake.upto, *last_seen]) < state.read_point(wake.seat)

        def count(spent: Usage) -> None:
            nonlocal used
            used = replace(used + spent, calls=used.calls + 1, seconds=round(self.clock.now() - began, 3))

        async def attempt() -> Post:
            fresh = rewound or not self.in_step or self.runtime.session is None
            text, abridged = compose(state, wake, self.snapshot, fresh=fresh, room=self.room)
            try:
                reply = await self._ask(Prompt(text=text, fresh=fresh, wake=wake), state.config.wake_timeout)
            except Failure as failure:
                count(failure.usage)
                if failure.code == "overflow":
                    size = len(compose(state, wake, self.snapshot, fresh=True, room=self.room).text)
                    self.room, self.in_step = min(size // 2, next(shrinks, self.room)), False
                raise
            count(reply.usage)
            return replace(read_reply(wake, reply), usage=used, abridged=abridged)

        try:
            return await persist(attempt, self.clock.sleep)
        except Failure as failure:
            data = {"status": failure.status} if failure.status else {}
            absent = state.engine_post("absent", wake.mode, seat=wake.seat, reason=failure.code, usage=used, data=data)
            return replace(absent, seen=wake.upto)

    async def _ask(self, prompt: Prompt, seconds: float) -> Reply:
        async with self.limiter:
            reply = await ask_once(self.runtime, prompt, seconds)
        self.in_step = bool(reply.text)
        if not reply.text:
            raise Failure("empty", usage=reply.usage)
        return reply
