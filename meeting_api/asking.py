"""One request to a model outside any discussion, with the attempts that a wake gets."""

import asyncio
import os
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path
from random import Random
from typing import TypeVar

from meeting_api.launch import EngineError
from meeting_core import without_reasoning
from meeting_runtimes import connect
from meeting_text import one_line, render
from meeting_types import CAUSES, Desk, Failure, Prompt, Runtime, Seat, Text, Unreadable, UserError, Wake
from meeting_wake.speaker import BACK_OFF_SECONDS, back_off

T = TypeVar("T")


def ask(seat: Seat, request: Text, read: Callable[[str], T], sample: Callable[[Random], str], seconds: float) -> T:
    """What `read` makes of the reply. Raises its last Unreadable, or EngineError if the last attempt got no reply.

    `seat` has its runtime assigned. `sample` is the reply of a scripted one.
    """
    if seat.runtime == "external":
        raise UserError("This step needs a model, and an `external` seat has none. Name another --runtime.")
    wake = Wake(seat=seat.name, mode="casting", upto=0, instruction=request, sample=sample)

    async def converse() -> T:
        with tempfile.TemporaryDirectory(prefix="meeting-") as scratch:
            system, folder = render(Text("casting/system.md.j2")), Path(scratch)
            runtime = connect(
                Desk(
                    seat=seat, system=system, workdir=folder, sessions=folder, environment={**os.environ}, tools="none"
                )
            )
            try:
                return await _attempts(runtime, wake, read, seconds)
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


async def _attempts(runtime: Runtime, wake: Wake, read: Callable[[str], T], seconds: float) -> T:
    variables = {**wake.instruction.variables, "request": wake.instruction.template, "problem": None}
    await runtime.start()
    for pause in (*BACK_OFF_SECONDS, None):
        prompt = Prompt(text=render(Text("casting/request.md.j2", variables)), fresh=True, wake=wake)
        try:
            reply = await asyncio.wait_for(runtime.ask(prompt), seconds)
            return read(without_reasoning(reply.text))
        except Unreadable as problem:
            if pause is None:
                raise
            variables["problem"] = str(problem)
        except (Failure, TimeoutError) as error:
            failure = error if isinstance(error, Failure) else Failure("timeout")
            if failure.lasting or pause is None:
                break
            await asyncio.sleep(back_off(pause, failure))
    cause, status = CAUSES[failure.code].english, f" (HTTP {failure.status})" if failure.status else ""
    advice = "Nothing was created. Check the runtime with `meeting doctor`, or name another model with --models."
    raise EngineError(f"The model gave no reply: {cause}{status}. {advice}\n{one_line(failure.detail)[:400]}".strip())
