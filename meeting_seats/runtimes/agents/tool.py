"""What the agent tools share: a process that is kept between wakes, and its history."""

import asyncio
import shlex
import shutil
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from contextlib import suppress
from pathlib import Path
from typing import ClassVar

from meeting_seats.runtimes.agents.process import Child
from meeting_seats.runtimes.history import History
from meeting_seats.runtimes.known_errors import ENDINGS
from meeting_seats.runtimes.machine import find_program, seat_environment
from meeting_types import Desk, Failure, Prompt, Reply, Usage
from meeting_types.phrase import Phrase

IDLE_SECONDS = 60.0


def as_lookup(tool: str, arguments: Mapping[str, object]) -> str:
    """A call of one of the tools that read, as a message records it. Empty for any other tool."""
    path = arguments.get("path") or arguments.get("file_path")
    lookups = {"read": ("read", path), "ls": ("list", path), "grep": ("grep", arguments.get("pattern"))}
    verb, target = lookups.get(tool.lower(), ("", None))
    return f"{verb} {' '.join(str(target).split())[:1000]}" if target else ""


def odd_stop(reason: str | None, usage: Usage) -> Failure:
    """A reply that neither ended nor reached the output limit. Its text may read as whole."""
    ending = ENDINGS.get(str(reason).lower(), "server")
    code = ending if ending in ("overflow", "rejected") else "server"
    return Failure(code, Phrase("The reply broke off. Its stop reason: {}.", reason or "none"), usage=usage, paid=True)


class ToolRuntime(ABC):
    """A Runtime over a tool's process. A failed turn stays in a tool's history, so that history is dropped."""

    program: ClassVar[str]

    def __init__(self, desk: Desk, history: History) -> None:
        self.desk, self.history = desk, history
        self.system_file = history.folder / "system.md"
        #: Where the tool runs. A seat with no tools needs no clone.
        self.directory = (history.folder if desk.tools == "none" else desk.workdir).resolve()
        #: A folder that `prepare` may make. It is removed once the process is gone.
        self.scratch: Path | None = None
        #: The `on_text` of the prompt in hand.
        self.tell: Callable[[str], None] = lambda piece: None
        self._child: Child | None = None
        self._idle: asyncio.TimerHandle | None = None
        self._stopping: asyncio.Task[None] | None = None

    @abstractmethod
    def arguments(self) -> list[str]: ...

    @abstractmethod
    def prepare(self) -> Mapping[str, str]:
        """Write what a new process needs, and give the variables to add to its environment."""

    @abstractmethod
    async def turn(self, child: Child, text: str) -> Reply:
        """Make one attempt. Kill the child if the reply is good but the conversation cannot go on."""

    async def greet(self, child: Child) -> None:  # noqa: B027 (optional)
        """Talk to a new process, before its first turn."""

    @property
    def session(self) -> str | None:
        return self.history.session

    @property
    def command(self) -> str:
        return shlex.join([self.program, *self.arguments()])

    async def start(self) -> None:
        with suppress(Failure):
            await self._running()
            self._retire_when_idle()

    async def ask(self, prompt: Prompt) -> Reply:
        if self._idle:
            self._idle.cancel()
        self.tell = prompt.on_text or (lambda piece: None)
        if self.history.admit(prompt):
            self._retire()
        try:
            child = await self._running()
            if not child.greeted:
                await self.greet(child)
                child.greeted = True
            reply = await self.turn(child, prompt.text)
            self.history.record(prompt, reply)
        except BaseException:
            await self._abandon()
            raise
        if child.killed:
            await self._abandon()
        self._retire_when_idle()
        return reply

    async def close(self) -> None:
        self._retire()
        if self._stopping:
            await asyncio.shield(self._stopping)

    async def _running(self) -> Child:
        if self._child and self._child.alive:
            return self._child
        await self.close()
        path = find_program(self.program, self.desk.environment)
        if not path:
            raise Failure("missing", Phrase("{} is not on PATH.", self.program))
        try:
            self.history.folder.mkdir(parents=True, exist_ok=True)
            self.system_file.write_text(self.desk.system, encoding="utf-8")
            environment = {**seat_environment(self.desk), **self.prepare()}
            self._child = await Child.spawn([path, *self.arguments()], self.directory, environment, self.scratch)
        except OSError as error:
            self.tidy()
            raise Failure("crash", Phrase("Cannot start {}: {}", self.program, error)) from None
        return self._child

    async def _abandon(self) -> None:
        if self._child:
            self._child.kill()
        self.history.renew()
        await self.close()

    def _retire_when_idle(self) -> None:
        if self._child:
            self._idle = asyncio.get_running_loop().call_later(IDLE_SECONDS, self._retire)

    def _retire(self) -> None:
        if self._idle:
            self._idle.cancel()
        if self._child:
            self._stopping = asyncio.create_task(self._stop(self._child))
            self._child = None

    async def _stop(self, child: Child) -> None:
        try:
            await child.stop()
        finally:
            self.tidy()

    def tidy(self) -> None:
        """Remove what the process leaves behind, once it is gone."""
        if self.scratch:
            shutil.rmtree(self.scratch, ignore_errors=True)
            self.scratch = None
