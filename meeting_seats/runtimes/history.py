"""The turns that a runtime holds, in a file. Whether to go on from them is decided by the seat's Conversation."""

import uuid
from contextlib import suppress
from pathlib import Path

import msgspec

from meeting_types import Desk, Failure, Prompt, Reply
from meeting_types.phrase import Phrase


class History:
    """A file that its tool writes. It has a `session` from its first answered turn until it is renewed or lost."""

    def __init__(self, desk: Desk) -> None:
        self.folder = desk.sessions.absolute() / desk.seat.runtime
        self.id = Path(desk.session or "").name
        self.answered = self.path.exists()
        if not self.answered:
            self.renew()

    @property
    def path(self) -> Path:
        return self.folder / f"{self.id}.jsonl"

    @property
    def shared_path(self) -> Path:
        return self.path.with_suffix(".shared")

    @property
    def shared(self) -> int:
        """The first prompt's `shared`. It is kept beside the history, since every later request marks it too."""
        with suppress(OSError, ValueError):
            return int(self.shared_path.read_bytes())
        return 0

    @property
    def session(self) -> str | None:
        return self.id if self.answered and self.path.exists() else None

    def renew(self) -> None:
        self.id = str(uuid.uuid4())
        self.answered = False

    def admit(self, prompt: Prompt) -> bool:
        """Get ready for this prompt. Return whether that replaced a history that had begun."""
        replaced = prompt.fresh and self.answered
        if replaced:
            self.renew()
        elif not prompt.fresh and self.session is None:
            raise Failure("crash", Phrase("The conversation was lost."))
        if prompt.fresh and prompt.shared != self.shared:
            self.folder.mkdir(parents=True, exist_ok=True)
            self.shared_path.write_text(str(prompt.shared))
        return replaced

    def record(self, prompt: Prompt, reply: Reply) -> None:
        """Accept a turn. A blank reply is none: providers refuse a history that holds one."""
        if not reply.text.strip():
            raise Failure("empty", usage=reply.usage)
        self.answered = True


class Transcript(History):
    """A history that we write ourselves: a line for each answered turn."""

    def __init__(self, desk: Desk) -> None:
        self.turns: list[tuple[str, str]] = []
        super().__init__(desk)
        with suppress(OSError, ValueError):  # new, or damaged
            self.turns = msgspec.json.Decoder(tuple[str, str]).decode_lines(self.path.read_bytes())
        if not self.turns:
            self.renew()

    def renew(self) -> None:
        super().renew()
        self.turns = []

    def messages(self) -> list[dict[str, str]]:
        return [
            {"role": role, "content": text}
            for prompt, reply in self.turns
            for role, text in (("user", prompt), ("assistant", reply))
        ]

    def record(self, prompt: Prompt, reply: Reply) -> None:
        super().record(prompt, reply)
        self.folder.mkdir(parents=True, exist_ok=True)
        self.turns.append((prompt.text, reply.text))
        with self.path.open("ab") as file:
            file.write(msgspec.json.encode(self.turns[-1]) + b"\n")
