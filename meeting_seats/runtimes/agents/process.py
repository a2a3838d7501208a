"""A tool's process: JSON lines in and out, and never left behind."""

import asyncio
import json
import os
import signal
import subprocess
import tempfile
from collections.abc import Mapping, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

import psutil

from meeting_seats.runtimes.errors import classify
from meeting_types import Failure
from meeting_types.phrase import Phrase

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
        self.killed = self.greeted = False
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
        detail = Phrase("{}\nThe process ended with code {}.", self.stderr.strip(), code)
        # What a tool had printed before a signal ended it is not the cause.
        raise classify(detail, otherwise="crash") if code in range(1, 128) else Failure("crash", detail)

    def kill(self) -> None:
        """End the tool at once, with the commands that it started in groups of their own."""
        self.killed = True
        self._signal(signal.SIGSTOP)
        self._end(self._descendants())

    async def stop(self) -> None:
        """Let the tool save its conversation and exit, and then make sure."""
        assert self._process.stdin
        descendants = self._descendants()
        try:
            self._process.stdin.close()
            self._signal(signal.SIGTERM)
            await self._exit()
        finally:
            self._release(descendants)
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

    def _end(self, descendants: Sequence[psutil.Process]) -> None:
        for descendant in descendants:
            with suppress(psutil.Error):
                descendant.kill()
        self._signal(signal.SIGKILL)

    def _release(self, descendants: Sequence[psutil.Process] = ()) -> None:
        self._end(descendants)
        self._watchdog.communicate()
        self._stderr.close()
