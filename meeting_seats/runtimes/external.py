"""A seat taken by a person or another program, through files in the seat's sessions folder."""

import asyncio
import hashlib
import tempfile
from collections.abc import Mapping
from pathlib import Path

from filelock import FileLock, Timeout

from meeting_seats.runtimes.history import Transcript
from meeting_store.files import replace_file
from meeting_store.git import POLL_SECONDS
from meeting_types import Config, Desk, Probe, Prompt, Reply, RuntimeFacts, Seat, UserError
from meeting_types.phrase import Phrase


def probe(seat: Seat, config: Config, environment: Mapping[str, str], /) -> Probe:
    return Probe(model=seat.model, billing=Phrase("nothing: it answers through `meeting post`"), priced=True)


class External:
    command = "meeting inbox, meeting post"

    def __init__(self, desk: Desk) -> None:
        self._desk = desk
        self._transcript = Transcript(desk)

    @property
    def session(self) -> str | None:
        return self._transcript.session

    async def start(self) -> None:
        pass

    async def ask(self, prompt: Prompt) -> Reply:
        self._transcript.admit(prompt)
        sessions = self._desk.sessions
        text = f"{self._desk.system}\n\n{prompt.text}" if prompt.fresh else prompt.text
        # A prompt that is put again after a timeout or a restart keeps its ticket, so a slow answer still counts.
        ticket = hashlib.sha256(f"{len(self._transcript.turns)} {text}".encode()).hexdigest()[:16]
        inbox, answer = sessions / "inbox", _answer(sessions, ticket)
        sessions.mkdir(parents=True, exist_ok=True)
        inbox.unlink(missing_ok=True)
        with _asking(sessions):
            replace_file(inbox, f"{ticket}\n{text}".encode(errors="replace"))
            try:
                while not answer.exists():
                    await asyncio.sleep(POLL_SECONDS)
            finally:
                inbox.unlink(missing_ok=True)
        reply = Reply(text=answer.read_text(encoding="utf-8"), model=self._desk.seat.model or "external")
        answer.unlink()
        self._transcript.record(prompt, reply)
        return reply

    async def close(self) -> None:
        pass


connect = External
FACTS = RuntimeFacts(has_model=False)


def pending(sessions: Path) -> str | None:
    """The prompt that waits for this seat's reply."""
    waiting = _waiting(sessions)
    if not waiting:
        return None
    ticket, text = waiting
    replace_file(sessions / "fetched", ticket.encode())
    return text


def is_asked(sessions: Path) -> bool:
    return _waiting(sessions) is not None


def deliver(sessions: Path, text: str) -> None:
    """Answer the waiting prompt."""
    if not text.strip():
        raise UserError(Phrase("The reply is empty. Give its text."))
    nothing_waits = UserError(Phrase("No prompt is waiting for this seat. `meeting inbox --wait` waits for the next."))
    waiting, fetched = _waiting(sessions), sessions / "fetched"
    if not waiting:
        raise nothing_waits
    ticket = waiting[0]
    if fetched.exists() and fetched.read_text() != ticket:
        raise UserError(
            Phrase("The prompt that you last read is no longer the one waiting. Read it with `meeting inbox`.")
        )
    with tempfile.NamedTemporaryFile(dir=sessions, buffering=0) as draft:
        draft.write(text.encode(errors="replace"))
        try:
            # Unlike a rename, a link fails if another reply came first.
            _answer(sessions, ticket).hardlink_to(draft.name)
        except FileExistsError:
            raise nothing_waits from None


def _waiting(sessions: Path) -> tuple[str, str] | None:
    try:
        ticket, _, text = (sessions / "inbox").read_text(encoding="utf-8").partition("\n")
        with _asking(sessions).acquire(blocking=False):
            return None  # left by an engine that was killed
    except FileNotFoundError:
        return None
    except Timeout:
        return None if _answer(sessions, ticket).exists() else (ticket, text)


def _asking(sessions: Path) -> FileLock:
    return FileLock(sessions / "inbox.lock")


def _answer(sessions: Path, ticket: str) -> Path:
    return sessions / f"reply-{ticket}"
