"""A woken seat always leaves a record: its model's message or, when the attempts are spent, its absence.

A turn is one request, unless the seat looks something up, its draft is sent back, or its prompt did not fit.
"""

import asyncio
from contextlib import AbstractAsyncContextManager
from dataclasses import dataclass, field
from functools import partial

from msgspec.structs import replace

from meeting_core import VOTES, State
from meeting_evidence.evidence import Evidence
from meeting_evidence.requests import IN_VAIN, split_lookups
from meeting_seats.attempts import ask_once
from meeting_seats.conversation import Conversation
from meeting_seats.fitting import Answer
from meeting_seats.patience import ATTEMPTS, Patience, WaitingRoom
from meeting_seats.posts import read_reply
from meeting_seats.prompt import LOOKUP_ROUNDS, Composed, Turn
from meeting_seats.window import size
from meeting_types import Clock, Config, Failure, Post, Prompt, Reading, Reply, Runtime, Usage, Wake

LOOKUPS_A_ROUND = 8
#: In bytes: one answer, those of one round together, and those of earlier turns in a rebuilt conversation.
ANSWER_ROOM, ROUND_ROOM, EARLIER_ROOM = 24_000, 72_000, 120_000
#: How often in one turn a prompt may be made smaller. It takes this many to get from 1,000,000 tokens to 16,000.
REFITS = 8
_QUOTING = ("draft", *VOTES)


def most_requests(config: Config, turns: int) -> int:
    """It leaves out requests that a provider turns away for nothing during a wait."""
    replies = 1 + LOOKUP_ROUNDS + 1 if config.codebase else 1
    return turns * (replies * ATTEMPTS + REFITS)


@dataclass
class Tally:
    """What a turn has used so far, for its message."""

    began: float
    usage: Usage = field(default_factory=Usage)
    refits: int = 0
    abridged: bool = False
    brief: Reading | None = None
    looked_up: list[str] = field(default_factory=list)


@dataclass
class Speaker:
    """Takes one seat's turns."""

    conversation: Conversation
    runtime: Runtime
    clock: Clock
    limiter: AbstractAsyncContextManager[object]
    evidence: Evidence
    room: WaitingRoom = field(default_factory=WaitingRoom)

    def __post_init__(self) -> None:
        self.seat, self.window = self.conversation.seat, self.conversation.window
        self._patience = Patience(self.seat, self.conversation.state.config.patience, self.clock, self.room)
        #: What a withdrawn turn used. The next message accounts for it.
        self._unlogged = Usage()

    async def speak(self, state: State, wake: Wake) -> Post:
        tally, known = Tally(self.clock.now(), self._unlogged), self.window.tokens
        self._unlogged, self.room.began[wake.seat] = Usage(), state.tip
        turn = Turn(state, wake, self.evidence)
        self.conversation.begin_turn(wake)
        try:
            post = await self._converse(turn, tally)
        except asyncio.CancelledError:
            self._unlogged = tally.usage
            if turn.answers or turn.sent_back:
                self.conversation.drop()
            raise
        except Failure as failure:
            if turn.answers or turn.sent_back:
                self.conversation.drop()
            data = {name: value for name, value in (("status", failure.status), ("resets", failure.resets)) if value}
            absent = state.engine_post("absent", wake.mode, seat=wake.seat, reason=failure.code, data=data)
            # A draft with a false citation is still better than none.
            post = turn.sent_back or replace(absent, seen=wake.upto)
        post = replace(post, usage=tally.usage, window=self.window.tokens if self.window.tokens != known else None)
        if post.by != "model":
            return post
        self.conversation.end_turn(post)
        looked_up = tuple(dict.fromkeys(tally.looked_up))
        return replace(post, abridged=tally.abridged, brief=tally.brief, looked_up=looked_up)

    async def _converse(self, turn: Turn, tally: Tally) -> Post:
        while True:
            reply, lookups = await self._patience.persist(partial(self._attempt, turn, tally))
            if lookups:
                await self._look_up(turn, tally, lookups)
                continue
            post = read_reply(turn.wake, reply, turn.state.config.lang)
            if turn.state.config.codebase:
                post = replace(post, citations=self.evidence.citations(post.body, keep_lines=post.type in _QUOTING))
            if turn.sent_back and post.type != "draft":
                self.conversation.drop()
                return turn.sent_back
            if turn.sent_back or post.type != "draft":
                return post
            # What code put into the draft, such as a review's findings, is not the writer's to correct.
            own = "\n".join([reply.text, *(objection.body for objection in turn.state.find("objection"))])
            if not any(citation.problem and citation.written in own for citation in post.citations):
                return post
            turn.sent_back, turn.new_answers = post, 0

    async def _look_up(self, turn: Turn, tally: Tally, lookups: list[str]) -> None:
        taken = lookups[:LOOKUPS_A_ROUND]
        room = min(ANSWER_ROOM, min(ROUND_ROOM, self.window.room // 4) // len(taken))
        answers = [Answer(*await self.evidence.look_up(lookup, room)) for lookup in taken]
        turn.answers, turn.new_answers = [*turn.answers, *answers], len(answers)
        turn.rounds_left, turn.dropped_lookups = turn.rounds_left - 1, len(lookups) - len(taken)
        tally.looked_up += [answer.lookup for answer in answers]

    async def _attempt(self, turn: Turn, tally: Tally) -> tuple[Reply, list[str]]:
        """A reply to a prompt that the model read whole, and the look-ups that it asks for."""
        reply = await self._fitted(turn, tally)
        if turn.state.config.codebase:
            tally.looked_up += filter(None, map(self.evidence.in_the_snapshot, reply.looked_up))
        words, lookups = split_lookups(reply.text) if turn.may_look_up(self.conversation.brief) else (reply.text, [])
        lookups = lookups if turn.rounds_left else []
        if not (words or lookups):
            self.conversation.drop()
            raise Failure("empty")
        self.conversation.answered()
        return replace(reply, text=words), lookups

    async def _fitted(self, turn: Turn, tally: Tally) -> Reply:
        too_long = None
        while True:
            prompt = await self._prompt(turn, tally)
            if tally.refits > REFITS or (too_long and size(prompt.text) >= too_long):
                raise Failure("overflow")
            sent = f"{self.conversation.system}{prompt.text}" if prompt.fresh else prompt.text
            try:
                request = partial(self._ask, prompt, tally, turn.state.config.wake_timeout)
                reply = await self._patience.send(request, self.limiter)
            except Failure as failure:
                if failure.code != "overflow":
                    raise
                if failure.crowded:
                    tally.refits += 1
                    continue  # The provider now gets one request at a time.
                self.window.refused(sent, failure.detail)
            else:
                if not self.window.was_cut(sent, reply, one_request=not self.seat.reads_files):
                    return reply
            self.conversation.drop()
            tally.refits += 1
            too_long = size(prompt.text) if prompt.fresh else None

    async def _prompt(self, turn: Turn, tally: Tally) -> Prompt:
        conversation, session = self.conversation, self.runtime.session
        composed = turn.following_on(conversation.brief, self.window.room) if conversation.can_go_on(session) else None
        if composed and conversation.can_go_on(session, composed.text):
            tally.abridged |= composed.abridged
            return Prompt(text=composed.text, fresh=False, wake=turn.wake)
        composed = await self._afresh(turn)
        conversation.restart(composed.brief)
        tally.brief, tally.abridged = composed.brief, composed.abridged
        return Prompt(text=composed.text, fresh=True, wake=turn.wake, shared=composed.shared)

    async def _afresh(self, turn: Turn) -> Composed:
        """A rebuilt conversation gets again what the seat had looked up, newest first."""
        replies = [] if self.seat.reads_files else turn.state.replies(self.seat.name)
        made = [lookup for reply in replies if reply.index <= turn.wake.upto for lookup in reply.looked_up]
        earlier, left = list[Answer](), min(EARLIER_ROOM, self.window.room // 4)
        for lookup in dict.fromkeys(reversed(made)):
            if left > 0 and not lookup.endswith(IN_VAIN):
                earlier.insert(0, Answer(*await self.evidence.look_up(lookup, min(left, ANSWER_ROOM))))
                left -= size(earlier[0].text)
        return turn.fresh(self.window.room, self.conversation.system, earlier)

    async def _ask(self, prompt: Prompt, tally: Tally, limit: float) -> Reply:
        # Inside its request slot, so that the seat which goes first is one that has really been sent.
        async with self.room.head_starts.in_order(self.seat, self.conversation.system, prompt, self.clock) as to_send:
            return await self._counted(to_send, tally, limit)

    async def _counted(self, prompt: Prompt, tally: Tally, limit: float) -> Reply:
        spent = Usage()
        try:
            reply = await ask_once(self.runtime, prompt, limit)
            spent = reply.usage
        except Failure as failure:
            spent = failure.usage
            raise
        finally:
            seconds = round(self.clock.now() - tally.began, 3)
            tally.usage = replace(tally.usage + spent, calls=tally.usage.calls + 1, seconds=seconds)
        return reply
