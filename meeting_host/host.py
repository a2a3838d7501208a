"""One engine's surroundings: it connects the seats, and keeps the directory current as the log grows."""

import asyncio
import time
from contextlib import suppress

from msgspec.structs import replace

from meeting_core import State
from meeting_fs import Directory
from meeting_host.journal import Journal
from meeting_host.publish import publish, summarise, write_summary, write_views
from meeting_host.seat import HostedSeat, lay_out, show
from meeting_host.writing import Writing
from meeting_seats.conversation import Conversation
from meeting_seats.patience import Pause
from meeting_store.git import POLL_SECONDS
from meeting_store.log import GitLog
from meeting_text import describe, one_line
from meeting_text.words import translated
from meeting_types import Runtime, Seat
from meeting_types.phrase import Stored


class Host:
    def __init__(self, directory: Directory, log: GitLog) -> None:
        self._directory, self._log = directory, log
        self.journal = Journal(directory)
        self._writing = Writing(directory)
        self._seats: dict[str, HostedSeat] = {}
        self._laid_out: set[tuple[Seat, str | None]] = set()
        self._noted = len(log.messages)
        self._epoch_shown = 0
        self._thinking: dict[tuple[str, int], float] = {}
        #: The engine keeps it current.
        self.pauses: dict[str, Pause] = {}
        self._summary_due: asyncio.TimerHandle | None = None

    def lay_out(self, state: State, seat: Seat) -> None:
        if (place := (seat, state.roles.get(seat.name))) not in self._laid_out:
            commit = self._log.commits[state.read_point(seat.name)]
            self.journal.note_kept(seat.name, lay_out(self._directory, state, seat, commit))
            self._laid_out.add(place)

    def connect(self, state: State, seat: Seat) -> Runtime:
        if seat.reads_files:
            self.lay_out(state, seat)
        sessions = self._directory.sessions(seat.name)
        for folder in (sessions.parent, sessions):
            folder.mkdir(exist_ok=True)
        self._seats[seat.name] = HostedSeat(self._directory, self._log, state, seat, self.journal, self._writing)
        return self._seats[seat.name]

    def conversation_of(self, state: State, seat: Seat) -> Conversation:
        return self._seats[seat.name].conversation

    def observe(self, state: State) -> None:
        for message in state.messages[self._noted :]:
            self.journal.note(state.seats, describe(message))
        self._noted = state.tip
        wakes = [(seat, len(state.replies(seat))) for seat in state.busy]
        self._thinking = {wake: self._thinking.get(wake) or time.time() for wake in wakes}
        if state.busy and state.epoch != self._epoch_shown:
            # A person has spoken, so a result or a plan that lies there must say that it is superseded.
            self._epoch_shown = state.epoch
            with suppress(OSError):
                write_views(self._directory, state)
        if not state.busy:
            self.pause()
            publish(self._directory, state, self._log.commits[state.tip], reports=True)
        elif self._summary_due is None:
            self._summary_due = asyncio.get_running_loop().call_later(POLL_SECONDS, self._summarise, state)

    def pause(self) -> None:
        self._writing.close()
        if self._summary_due:
            self._summary_due.cancel()
        self._summary_due = None

    def errors(self, state: State) -> str:
        """What the runtimes said of the seats that are down. It is for the person, and is not in the log."""
        said = {name: seat.last_error for name, seat in self._seats.items() if state.absence(name)}
        return "".join(
            f"\n{name}: {translated(Stored(one_line(error)[:400]), state.config.lang)}"
            for name, error in said.items()
            if error
        )

    def tidy(self, state: State) -> None:
        """After a result: bring the clones to the tip and pack the repository."""
        tip = self._log.commits[state.tip]
        for seat in state.seats.values():
            bring = show if (seat, state.roles.get(seat.name)) in self._laid_out else lay_out
            self.journal.note_kept(seat.name, bring(self._directory, state, seat, tip))
        self._laid_out.clear()
        self._log.pack()

    def _summarise(self, state: State) -> None:
        self._summary_due = None
        if state.busy:
            since = {seat: began for (seat, _), began in self._thinking.items() if seat not in self.pauses}
            status = summarise(state, since)
            agents = tuple(
                replace(seat, waiting_for=translated(it.why, status.lang), waiting_until=it.until)
                if (it := self.pauses.get(seat.name))
                else seat
                for seat in status.agents
            )
            with suppress(OSError):
                write_summary(self._directory, self._log.commits[state.tip], replace(status, agents=agents))
