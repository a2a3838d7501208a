"""A woken seat always leaves a record: its model's message or, when the attempts are spent, its absence."""

import asyncio
import errno
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass

from msgspec.structs import replace

from meeting_core import State, read_reply, without_reasoning
from meeting_types import Clock, Failure, Post, Prompt, Reply, Runtime, Seat, Snapshot, Usage, Wake
from meeting_wake.prompt import ROOM, compose

BACK_OFF_SECONDS = (1.0, 4.0)
ATTEMPTS = len(BACK_OFF_SECONDS) + 1
LONGEST_RETRY_AFTER = 120.0
# After an overflow: most windows hold the first, and even a small local model holds the second.
ROOM_AFTER_OVERFLOW = (200_000, 12_000)


def back_off(pause: float, failure: Failure) -> float:
    return min(max(pause, failure.retry_after or 0), LONGEST_RETRY_AFTER)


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
        for pause in (*BACK_OFF_SECONDS, None):
            fresh = rewound or not self.in_step or self.runtime.session is None
            text, abridged = compose(state, wake, self.snapshot, fresh=fresh, room=self.room)
            try:
                reply = await self._attempt(Prompt(text=text, fresh=fresh, wake=wake), state.config.wake_timeout)
            except Failure as error:
                failure = error
            else:
                used = replace(used + reply.usage, calls=used.calls + 1, seconds=round(self.clock.now() - began, 3))
                return replace(read_reply(wake, reply), usage=used, abridged=abridged)
            used = replace(used + failure.usage, calls=used.calls + 1, seconds=round(self.clock.now() - began, 3))
            if failure.code == "overflow":
                size = len(compose(state, wake, self.snapshot, fresh=True, room=self.room).text)
                self.room, self.in_step = min(size // 2, next(shrinks, self.room)), False
            elif failure.lasting or pause is None:
                break
            else:
                await self.clock.sleep(back_off(pause, failure))
        data = {"status": failure.status} if failure.status else {}
        absent = state.engine_post("absent", wake.mode, seat=wake.seat, reason=failure.code, usage=used, data=data)
        return replace(absent, seen=wake.upto)

    async def _attempt(self, prompt: Prompt, seconds: float) -> Reply:
        try:
            async with self.limiter, asyncio.timeout(seconds):
                reply = await self.runtime.ask(prompt)
        except Failure:
            raise
        except TimeoutError:
            raise Failure("timeout") from None
        except Exception as error:
            # A full disk is no fault of this seat's, and ends the run. Anything else must not cost the other seats.
            if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
            raise Failure("crash", repr(error)) from error
        text = without_reasoning(reply.text)
        self.in_step = bool(text)
        if not text:
            raise Failure("empty", usage=reply.usage)
        return replace(reply, text=text)
