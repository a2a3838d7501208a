"""A tool's process: JSON lines in and out, kept between wakes, and never left behind."""

import asyncio
import json
import os
import shlex
import shutil
import signal
import subprocess
import tempfile
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, ClassVar, Self

import psutil

from meeting_runtimes.conversation import Conversation
from meeting_runtimes.errors import classify
from meeting_runtimes.host import find_program, seat_environment
from meeting_types import Desk, Failure, Prompt, Reply

IDLE_SECONDS = 60.0
_GRACE_SECONDS = 1.0
_MAX_LINE_BYTES = 1 << 28  # events echo whole prompts and conversations

# Leads the tool's process group, and ends it when the engine's end of the pipe closes, as it does even on SIGKILL.
# The tools cannot be left to notice: Claude Code outlives its parent on a stalled stream.
# Its argument, if any, is the tool's scratch folder, which may hold a copy of the user's settings.
_WATCHDOG = """trap '' TERM; read _; kill -s TERM 0; sleep 1; rm -rf -- "$@"; kill -s KILL 0"""

Event = dict[str, Any]


class Child:
    """A running tool, in a process group of its own."""

    _process: asyncio.subprocess.Process

    def __init__(self, scratch: Path | None) -> None:
        self.killed = False
        self._stderr = tempfile.TemporaryFile()  # noqa: SIM115 (closed by `stop`)
        self._watchdog = subprocess.Popen(
            ["/bin/sh", "-c", _WATCHDOG, "watchdog", *([scratch] if scratch else [])],
            stdin=subprocess.PIPE,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            cwd="/",
            env={"PATH": os.defpath},
            process_group=0,
        )

    @classmethod
    async def spawn(cls, argv: Sequence[str], cwd: Path, environment: Mapping[str, str], scratch: Path | None) -> Self:
        child = cls(scratch)
        try:
            child._process = await asyncio.create_subprocess_exec(
                *argv,
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=child._stderr,
                cwd=cwd,
                env=environment,
                limit=_MAX_LINE_BYTES,
                process_group=child._watchdog.pid,
            )
        except BaseException:
            child._release()
            raise
        return child

    @property
    def alive(self) -> bool:
        return self._process.returncode is None and not self.killed

    @property
    def stderr(self) -> str:
        descriptor, length = self._stderr.fileno(), 1500
        return os.pread(descriptor, length, max(0, os.fstat(descriptor).st_size - length)).decode(errors="replace")

    def send(self, message: Mapping[str, Any]) -> None:
        assert self._process.stdin
        self._process.stdin.write(json.dumps(message).encode() + b"\n")

    async def receive(self) -> Event:
        assert self._process.stdout
        # Split as bytes: the tools leave U+2028 unescaped.
        while line := await self._process.stdout.readline():
            with suppress(ValueError):  # wrappers and extensions print lines of their own
                if isinstance(event := json.loads(line), dict):
                    return event
        await self._exit()
        code = self._process.returncode
        detail = f"{self.stderr.strip()}\nThe process ended with code {code}."
        # What a tool had printed before a signal ended it is not the cause.
        raise classify(detail, otherwise="crash") if code in range(1, 128) else Failure("crash", detail)

    def kill(self) -> None:
        """End the tool at once, with the commands that it started in groups of their own."""
        if self.killed:
            return
        self.killed = True
        self._signal(signal.SIGSTOP)
        for descendant in self._descendants():
            with suppress(psutil.Error):
                descendant.kill()
        self._signal(signal.SIGKILL)

    async def stop(self) -> None:
        """Let the tool save its conversation and exit, and then make sure."""
        assert self._process.stdin
        descendants = self._descendants()
        try:
            self._process.stdin.close()
            self._signal(signal.SIGTERM)
            await self._exit()
        finally:
            for descendant in descendants:
                with suppress(psutil.Error):
                    descendant.kill()
            self._release()
        await self._exit()

    async def _exit(self) -> None:
        with suppress(TimeoutError):
            await asyncio.wait_for(self._process.wait(), _GRACE_SECONDS)

    def _descendants(self) -> list[psutil.Process]:
        with suppress(psutil.Error):
            if self._process.returncode is None:
                return psutil.Process(self._process.pid).children(recursive=True)
        return []

    def _signal(self, number: int) -> None:
        # The group's id cannot be reused before the watchdog is reaped. macOS refuses a group that is all zombies.
        with suppress(ProcessLookupError, PermissionError):
            os.killpg(self._watchdog.pid, number)

    def _release(self) -> None:
        self._signal(signal.SIGKILL)
        self._watchdog.communicate()
        self._stderr.close()


class ToolRuntime(ABC):
    """A Runtime over a tool's process. A failed turn stays in a tool's history, so it ends the conversation too."""

    program: ClassVar[str]

    def __init__(self, desk: Desk, conversation: Conversation) -> None:
        self.desk = desk
        self.conversation = conversation
        self.system_file = conversation.folder / "system.md"
        #: A folder that `prepare` may make. It is removed once the process is gone.
        self.scratch: Path | None = None
        self._child: Child | None = None
        self._greeted = False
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
        return self.conversation.session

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
        if self.conversation.admit(prompt):
            self._retire()
        self.conversation.unstamp()
        child = None
        try:
            child = await self._running()
            if not self._greeted:
                await self.greet(child)
                self._greeted = True
            reply = await self.turn(child, prompt.text)
            self.conversation.record(prompt, reply)
        except BaseException:
            await self._abandon(child)
            raise
        if child.killed:
            await self._abandon(child)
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
            raise Failure("missing", f"{self.program} is not on PATH.")
        try:
            self.conversation.folder.mkdir(parents=True, exist_ok=True)
            self.system_file.write_text(self.desk.system, encoding="utf-8")
            environment = {**seat_environment(self.desk), **self.prepare()}
            self._child = await Child.spawn([path, *self.arguments()], self.directory, environment, self.scratch)
        except OSError as error:
            self.tidy()
            raise Failure("crash", f"Cannot start {self.program}: {error}") from None
        self._greeted = False
        return self._child

    @property
    def directory(self) -> Path:
        """Where the tool runs. A seat with no tools needs no clone."""
        return (self.conversation.folder if self.desk.tools == "none" else self.desk.workdir).resolve()

    async def _abandon(self, child: Child | None) -> None:
        if child:
            child.kill()
        self.conversation.unstamp()
        self.conversation.renew()
        await self.close()

    def _retire_when_idle(self) -> None:
        if self._idle:
            self._idle.cancel()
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
