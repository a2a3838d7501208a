"""How soon a reply's first words are on the screen, and what showing replies costs the engine.

python benchmarks/streaming.py [--seats 16] [--turns 60] [--only screen|processor]
"""

import argparse
import asyncio
import contextlib
import itertools
import os
import pty
import re
import sys
import termios
import time
from concurrent.futures import ThreadPoolExecutor
from statistics import median
from unittest import mock

from bench import OURS, chromium, scratch_user, seats
from mock_server import Answer, MockServer, default_reply
from playwright.sync_api import sync_playwright

from meeting_fs import Directory
from meeting_host.writing import Writing
from meeting_loop import serve

_NOTE_WORDS = """() => {
    window.seen = {};
    new MutationObserver(() => {
        for (const word of document.body.textContent.match(/Word\\d{3}/g) ?? []) seen[word] ??= Date.now() / 1000;
    }).observe(document.body, { childList: true, characterData: true, subtree: true });
}"""


def first_words(tool, model, screen):
    """From the server sending a reply's first word to the screen having it, for each reply of a discussion."""
    sent, numbers = {}, itertools.count()

    def respond(request):
        word = f"Word{next(numbers):03d}"
        return Answer(
            f"{word} {default_reply(request, 40)}",
            delay=0.5,
            pace=1e6,
            on_begin=lambda: sent.setdefault(word, time.time()),
            before_end=lambda: time.sleep(0.4),
        )

    with MockServer(respond) as server, scratch_user() as user:
        user.install(server, tool)
        seen = screen(user, model)
    waits = [1000 * (seen[word] - began) for word, began in sent.items()]
    took = f"{median(waits):.0f} ms, at most {max(waits):.0f} ms, over {len(waits)} replies"
    print(f"First words through {tool} to the {screen.__name__}: {took}")


def terminal(user, model):
    """When each word arrived."""
    user.env["TERM"], seen = "xterm-256color", {}
    ours, theirs = pty.openpty()
    termios.tcsetwinsize(theirs, (40, 100))
    with user.spawn(
        "meeting",
        "run",
        "Q?",
        "--models",
        model,
        "--max-meeting",
        3,
        **dict.fromkeys(("stdin", "stdout", "stderr"), theirs),
    ):
        os.close(theirs)
        with contextlib.suppress(OSError), os.fdopen(ours, "rb", buffering=0) as screen:
            while drawn := screen.read(65536):
                seen = dict.fromkeys(re.findall(r"Word\d{3}", drawn.decode(errors="ignore")), time.time()) | seen
    return seen


def page(user, model):
    """When each word was in the document. The page is open before the discussion goes on."""
    with sync_playwright() as playwright:
        user.create(agents=None, models=model, max_meeting=3, runtime=None)
        tab = chromium(playwright).new_page()
        tab.goto(user.spawn("meeting", "web", "d", "--no-browser").stdout.readline().strip())
        tab.evaluate(_NOTE_WORDS)
        user.meeting("resume", "d")
        tab.locator("#answer").wait_for(timeout=120_000)
        return tab.evaluate("seen")


def processor(seat_count, turns):
    """The engines get the same streams at the same time. Two follow no reply: what parts those two is noise."""
    server = MockServer(lambda request: Answer(default_reply(request, 1500), pace=2400), record=False)
    with server, scratch_user() as user:
        user.install(server, "openai")
        table = {"agents": seats(seat_count), "max_meeting": turns, "models": "api:openai/m1", "runtime": "api"}
        discussions = {
            mode: user.create(dir=mode, **table) for mode in ("without", "unwatched", "watched", "without-again")
        }

        def seconds(mode):
            with user.spawn(sys.executable, __file__, "--engine", mode) as engine:
                while mode == "watched" and engine.poll() is None:
                    for _ in discussions[mode].events(partial=True):
                        pass
                    time.sleep(0.05)
                return float(engine.stdout.read())

        with ThreadPoolExecutor() as threads:
            spent = dict(zip(discussions, threads.map(seconds, discussions), strict=True))
        each = {mode: 1000 * spent[mode] / len(discussion.messages()) for mode, discussion in discussions.items()}
        for mode, took in each.items():
            more = f"{took / each['without'] - 1:+.1%}"
            print(f"Engine at {seat_count} x {turns}, {mode}: {spent[mode]:.2f} s, {took:.2f} ms a message, {more}")


def engine(mode):
    """Run the discussion of this name, and print the processor time. `without` follows no reply."""
    unfollowed = mock.patch.object(Writing, "following", lambda self, prompt, *_: contextlib.nullcontext(prompt))
    with unfollowed if mode.startswith("without") else contextlib.nullcontext():
        asyncio.run(serve(Directory.named(mode)))
    print(time.process_time())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seats", type=int, default=16)
    parser.add_argument("--turns", type=int, default=60)
    parser.add_argument("--only", choices=("screen", "processor"))
    parser.add_argument("--engine", help=argparse.SUPPRESS)
    options = parser.parse_args()
    if options.engine:
        sys.exit(engine(options.engine))
    if options.only != "processor":
        for side, screen in itertools.product(OURS.values(), (terminal, page)):
            first_words(*side, screen)
    if options.only != "screen":
        processor(options.seats, options.turns)
