"""Starting and ending the detached engine, and seeing what it could run on."""

import atexit
import gc
import os
import subprocess
import sys
import time
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, contextmanager, nullcontext, suppress
from contextvars import ContextVar
from subprocess import PIPE, STDOUT

import msgspec
from msgspec.structs import replace

import meeting_seats.runtimes
from meeting_fs import Directory
from meeting_seats.runtimes import Checkup
from meeting_types import EngineError, Seat, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, Stored

STOP_SECONDS = 10


class Standby:
    """An engine that is loading. Called with a directory, it returns once the engine holds the lock."""

    def __init__(self, engine: subprocess.Popen[bytes]) -> None:
        self._engine = engine

    def expect(self, seats: Sequence[Seat], has_codebase: bool) -> None:
        """Say early what is coming, so that its libraries load meanwhile. The seats have their runtimes assigned."""
        assert self._engine.stdin
        with suppress(BrokenPipeError):
            self._engine.stdin.write(msgspec.json.encode((seats, has_codebase)) + b"\n")

    def __call__(self, directory: Directory) -> None:
        said = self._engine.communicate(b"\n" + bytes(directory.path))[0].decode(errors="replace")
        if (answer := said.strip().rpartition("\n")[2]) != "up":
            raise EngineError(Phrase("The engine did not come up: {}", Stored(answer) or Phrase("it was killed.")))


_waiting: ContextVar[Standby | None] = ContextVar("standby", default=None)


def expect(seats: Sequence[Seat], has_codebase: bool) -> None:
    """Tell the engine of the `standby` block that the caller is in, if it is in one."""
    if engine := _waiting.get():
        engine.expect(seats, has_codebase)


def own_this_process() -> None:
    """For our commands: settings that make them quicker, and that a library must not impose on its caller."""
    # Imports make many objects and little garbage.
    gc.set_threshold(100_000)
    # Not collecting at exit saves a tenth of a short command.
    atexit.register(gc.freeze)


def doctor() -> list[Checkup]:
    """What each runtime lacks: ours in the order in which a seat tries them, then plug-ins. No request is made."""
    return meeting_seats.runtimes.doctor(os.environ)


def refuse_inside_a_seat() -> None:
    if seat := os.environ.get("AGENTS_MEETING_SEAT"):
        raise UserError(Phrase("This is the seat '{}' of a discussion, and a seat cannot start one of its own.", seat))


def starting(directory: Directory) -> AbstractContextManager[object]:
    """Held from the decision to start or remove an engine until that is done, so that two callers make one engine."""
    return directory.starting()


@contextmanager
def standby() -> Iterator[Standby]:
    """An engine that loads while the caller prepares. If it is given no directory, it ends by itself."""
    refuse_inside_a_seat()
    # The shell exits at once, so the engine is nobody's child, in a session that a closed terminal does not reach.
    detached = ["/bin/sh", "-c", 'exec 3<&0; "$@" <&3 3<&- &', "sh"]
    # -P: a file in the user's folder must not be able to stand in for one of our modules.
    command = [*detached, sys.executable, "-P", "-X", "utf8", "-m", "meeting_loop"]
    with subprocess.Popen(command, bufsize=0, stdin=PIPE, stdout=PIPE, stderr=STDOUT, start_new_session=True) as engine:
        outer = _waiting.set(waiting := Standby(engine))
        try:
            yield waiting
        finally:
            _waiting.reset(outer)


def standby_for(directory: Directory) -> AbstractContextManager[Callable[[Directory], None]]:
    """A standby only where one is likely to be needed. An engine that leaves meanwhile is replaced from cold."""
    refuse_inside_a_seat()
    return standby() if directory.exists() and not directory.has_engine() else nullcontext(_launch)


def _launch(directory: Directory) -> None:
    with standby() as begin:
        begin(directory)


def stop(directory: Directory) -> bool:
    """End the engine and all that it started. False if there was none."""
    import psutil

    deadline = time.monotonic() + STOP_SECONDS
    while directory.has_engine() and time.monotonic() < deadline:
        record = directory.engine_record()
        with suppress(psutil.NoSuchProcess):
            # An engine that has just taken the lock has not yet replaced the record of the last one.
            if record.pid and abs((engine := psutil.Process(record.pid)).create_time() - record.started) < 2:
                if record.shared:
                    raise UserError(
                        Phrase("{} is run by a batch, pid {}. Stop that instead.", directory.path, record.pid)
                    )
                family = [engine, *engine.children(recursive=True)]
                engine.terminate()
                if not wait_until(lambda: not directory.has_engine(), STOP_SECONDS):
                    directory.record_engine(replace(record, reason=N_("It was stopped on request.")))
                for process in family:
                    with suppress(psutil.NoSuchProcess):
                        process.kill()
                wait_until(lambda: not directory.has_engine(), STOP_SECONDS)
                return True
        time.sleep(0.01)
    if directory.has_engine():
        raise EngineError(
            Phrase("A process holds {}, and engine.json does not say which. End it by hand.", directory.engine_lock)
        )
    return False


def wait_until(condition: Callable[[], bool], seconds: float | None) -> bool:
    began = time.monotonic()
    while not condition():
        if seconds is not None and time.monotonic() - began >= seconds:
            return False
        time.sleep(0.02)
    return True
