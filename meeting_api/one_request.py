"""One request to a model outside any discussion, with the attempts that a wake gets."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from contextlib import nullcontext
from pathlib import Path
from random import Random
from typing import TypeVar

from meeting_formats.asks import again
from meeting_seats.attempts import ask_once
from meeting_seats.patience import LoopClock, Patience, WaitingRoom
from meeting_seats.runtimes import facts_of
from meeting_seats.runtimes.connection import Connection
from meeting_text import one_line, render
from meeting_types import Desk, EngineError, Failure, Prompt, Runtime, Seat, Text, Unreadable, UserError, Wake
from meeting_types.failure import cause_in_words
from meeting_types.phrase import Phrase, Stored, series

T = TypeVar("T")
#: Someone waits at the keyboard, with no status to look at.
_MINUTES = 1
_ADVICE = Phrase("Nothing was created. Check the runtime with `meeting doctor`, or name another model with --models.")


def ask(seat: Seat, request: Text, read: Callable[[str], T], sample: Callable[[Random], str], seconds: float) -> T:
    """What `read` makes of the reply. Raises its last Unreadable, or EngineError if the last attempt got no reply.

    `seat` has its runtime assigned. `sample` is the reply of a scripted one.
    """
    if not facts_of(seat.runtime).has_model:
        raise UserError(
            Phrase("This step needs a model, and a seat on `{}` has none. Name another --runtime.", seat.runtime)
        )
    wake = Wake(seat=seat.name, mode="casting", upto=0, instruction=request, sample=sample)

    async def attempt(runtime: Runtime, patience: Patience) -> T:
        nonlocal request
        prompt = Prompt(text=render(request), fresh=True, wake=wake)
        reply = await patience.send(lambda: ask_once(runtime, prompt, seconds), nullcontext())
        try:
            return read(reply.text)
        except UserError as error:
            request = again(wake.instruction, problem := str(error).rstrip("."))
            raise Unreadable(problem) from None

    async def converse() -> T:
        with tempfile.TemporaryDirectory(prefix="meeting-") as scratch:
            system, folder = render(Text("casting/system.md.j2")), Path(scratch)
            desk = Desk(seat=seat, system=system, workdir=folder, sessions=folder, environment=os.environ, tools="none")
            runtime, patience = Connection(desk), Patience(seat, _MINUTES, LoopClock(), WaitingRoom())
            try:
                await runtime.start()
                return await patience.persist(lambda: attempt(runtime, patience))
            except Failure as failure:
                cause, said = cause_in_words(failure.code, failure.status, failure.resets), one_line(failure.detail)
                told = Phrase("The model gave no reply: {}. {}", cause, _ADVICE)
                raise EngineError(series(filter(None, [told, Stored(said[:400])]), "\n")) from None
            finally:
                await runtime.close()

    try:
        asyncio.get_running_loop()
    except RuntimeError:
        pass
    else:
        with ThreadPoolExecutor(1) as thread:
            return thread.submit(asyncio.run, converse()).result()
    # On the caller's thread where that is possible, so that Ctrl-C cancels the request.
    return asyncio.run(converse())
