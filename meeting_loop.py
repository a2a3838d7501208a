"""The detached process: takes the lock, connects the runtimes and runs the engine.

Run as `python -m meeting_loop`, it reads from standard input: any lines of JSON on what to expect, a blank line, and a
directory's path. It prints one line: `up`, or why it could not start.
"""

import asyncio
import errno
import gc
import os
import signal
import sys
import traceback
from collections.abc import Callable, Iterator
from contextlib import AbstractAsyncContextManager, contextmanager, nullcontext, suppress
from functools import partial
from importlib import import_module
from pathlib import Path

import msgspec
import psutil
from filelock import FileLock, Timeout
from msgspec.structs import replace

from meeting_core import State
from meeting_engine import Engine
from meeting_evidence.snapshot import StoredSnapshot, screen_in_place
from meeting_evidence.versions import current
from meeting_formats import load_format
from meeting_fs import Directory, EngineRecord
from meeting_host.host import Host
from meeting_seats.head_start import HeadStarts
from meeting_seats.patience import LoopClock
from meeting_seats.runtimes import facts_of
from meeting_seats.runtimes.background import in_background
from meeting_seats.runtimes.prices import load_library
from meeting_text import one_line
from meeting_text.words import translated
from meeting_types import Seat, Stop, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, series

_LOADING_SECONDS = 2


async def serve(
    directory: Directory,
    *,
    limiter: AbstractAsyncContextManager[object] | None = None,
    shared: bool = True,
    on_up: Callable[[State], None] = lambda state: None,
) -> None:
    """Run a discussion until it is done, stopped or waiting. Why it stopped is left in `engine.json`."""
    with engine_slot(directory, shared=shared) as (lock, record):
        await _drive(directory, lock, record, limiter or nullcontext(), on_up)


@contextmanager
def engine_slot(directory: Directory, *, shared: bool) -> Iterator[tuple[FileLock, EngineRecord]]:
    """Be the discussion's one engine, and leave a record of any error that ends that."""
    lock = FileLock(directory.engine_lock, timeout=0.5, poll_interval=0.002)
    try:
        lock.acquire()
    except Timeout:
        raise UserError(Phrase("{} already has an engine.", directory.path)) from None
    record = EngineRecord(pid=os.getpid(), started=psutil.Process().create_time(), shared=shared)
    try:
        directory.record_engine(record)
        yield lock, record
    except BaseException as error:
        with suppress(OSError):
            directory.record_engine(replace(record, reason=explain(error)))
        raise
    finally:
        lock.release()


async def _drive(
    directory: Directory,
    lock: FileLock,
    record: EngineRecord,
    limiter: AbstractAsyncContextManager[object],
    on_up: Callable[[State], None],
) -> None:
    log = directory.open_log()
    lang = log.setup.config.lang
    if (codebase := log.setup.config.codebase) and not directory.codebase.is_dir():
        # The verdict would say that the seats could read it.
        missing = Phrase(
            "Its snapshot is missing. Copy {} into {}, then resume.", series(codebase.names), directory.codebase
        )
        raise UserError(translated(missing, lang))
    log.heal()
    host = Host(directory, log)
    rules, snapshot = load_format(log.setup.config.format), StoredSnapshot(directory.codebase)
    if codebase and log.setup.ranking is None:
        # It was copied before snapshots were screened for credentials.
        screen_in_place(directory.codebase)
    hosting = (host.observe, host.conversation_of, partial(current, directory), host.pauses)
    head_starts = HeadStarts(lambda seat: facts_of(seat.runtime).shares_prefix)
    engine = Engine(rules, log, LoopClock(), host.connect, snapshot, limiter, *hosting, head_starts)
    state = engine.state
    try:
        state.advance(log.messages)
        for seat in () if record.shared else state.seats.values():
            host.lay_out(state, seat)
        host.journal.note(state.seats, f"the engine is up, pid {record.pid}")
        on_up(state)
        while lock.is_locked:
            end = await engine.run()
            reason = None
            if isinstance(end, Stop) and end.reason:
                reason = translated(end.reason, lang) + host.errors(state)
            if end == Stop() and directory.tip() == log.commits[state.tip]:
                await asyncio.to_thread(host.tidy, state)
            # A person's commit lands either before this, and is acted on, or after it, and finds no engine.
            with log.lock:
                if directory.tip() == log.commits[state.tip]:
                    directory.record_engine(replace(record, reason=reason))
                    ended = f"stopped: {reason}" if reason else "done" if end == Stop() else "waiting for a person"
                    host.journal.note(state.seats, ended)
                    lock.release()
    except BaseException as error:
        host.journal.note(state.seats, f"stopped: {explain(error)}")
        raise
    finally:
        host.pause()
        host.journal.close()


def explain(error: BaseException) -> str:
    if isinstance(error, asyncio.CancelledError | KeyboardInterrupt):
        return N_("It was stopped on request.")
    if getattr(error, "errno", None) in (errno.ENOSPC, errno.EDQUOT) or os.strerror(errno.ENOSPC) in str(error):
        return N_("The disk is full. Free some space, then resume.")
    if isinstance(error, UserError | OSError):
        return str(error)
    return str(Phrase("The engine failed with {!r}. The traceback is in engine.log.", error))


def cancel_on_signals() -> None:
    """Let SIGTERM or Ctrl-C cancel the calling task, once: a second must not interrupt the closing of the runtimes."""
    task = asyncio.current_task()
    assert task
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, lambda: task.cancelling() or task.cancel())


async def _main(directory: Directory) -> None:
    cancel_on_signals()
    asyncio.get_running_loop().call_later(_LOADING_SECONDS, _finish_loading)
    try:
        await serve(directory, shared=False, on_up=lambda state: _report("up"))
    except BaseException as error:
        _report(explain(error))
        if not isinstance(error, asyncio.CancelledError | UserError):
            traceback.print_exc()


def _finish_loading() -> None:
    """While the models write: load what the result will need, and collect garbage again."""
    import_module("markdown_it")
    gc.freeze()
    gc.set_threshold(100_000)


def _report(line: str) -> None:
    """Answer the parent once, and let go of its pipe."""
    with suppress(OSError):
        os.write(1, f"\n{one_line(line)}".encode(errors="replace"))
    os.dup2(os.open(os.devnull, os.O_WRONLY), 1)


def preload(seats: list[Seat], has_codebase: bool) -> None:
    """Import what the first requests will need. An error here is met again, and reported, where that is used."""
    if has_codebase:
        in_background(load_library)  # for the models' windows
        in_background(import_module, "meeting_evidence.lookups")
    for runtime, model in dict.fromkeys((seat.runtime, seat.model) for seat in seats):
        in_background(facts_of(runtime).preload, model, os.environ)


if __name__ == "__main__":
    # Imports make many objects and little garbage, and collecting slows them by a fifth.
    gc.set_threshold(0)
    while line := sys.stdin.buffer.readline().strip():
        preload(*msgspec.json.decode(line, type=tuple[list[Seat], bool]))
    if path := sys.stdin.buffer.read():
        directory = Directory(Path(os.fsdecode(path)))
        os.dup2(os.open(directory.path / "engine.log", os.O_WRONLY | os.O_CREAT | os.O_APPEND, 0o644), 2)
        asyncio.run(_main(directory))
    # Everything is closed, and an orderly exit would only spend time freeing objects.
    os._exit(0)
