"""What works on a user's repository, through each interface, on a copy of each FOLDER. Each figure is of one run.

python benchmarks/features.py FOLDER...
"""

import shutil
import sys
import time
from itertools import count
from pathlib import Path

from anyio.from_thread import start_blocking_portal
from bench import chromium, mcp_client, scratch_user
from playwright.sync_api import sync_playwright
from user import until

import meeting_api

INTERFACES = ("command", "API", "MCP", "page")
TABLE = {"codebase": "code", "agents": "a,b", "max_meeting": 1}
FLAGS = ("--codebase", "code", "--agents", "a,b", "--max-meeting", 1)
AGAIN = "Look again."


def timed(feature, before=lambda: None, **ways):
    """`ways` has a function for each interface. Each is called once the scripted discussions have come to rest."""
    seconds = {}
    for interface, way in ways.items():
        until(lambda: not any(status.pid and status.topic != AGAIN for status in meeting_api.discussions()))
        time.sleep(0.5)  # An engine packs its repository after the result.
        before()
        began = time.perf_counter()
        way()
        seconds[interface] = f"{time.perf_counter() - began:.2f}"
    print(f"  {feature:28}", *(f"{seconds.get(name, ''):>9}" for name in INTERFACES), flush=True)


def measure(user, tool, tab):
    limits = count(2)
    scripted = {**TABLE, "diff": "main", "runtime": "fake"}
    timed(
        "start with --diff",
        command=lambda: user.meeting("start", "--diff", *FLAGS, "--runtime", "fake", "--dir", "r"),
        API=lambda: meeting_api.start(**scripted),
        MCP=lambda: tool("start", **scripted),
    )
    address = user.spawn("meeting", "web", "--no-browser").stdout.readline().strip()
    discussion = user.open("r")

    def say_on_the_page():
        tab.locator("#message").fill(AGAIN)
        with tab.expect_response("**/say"):
            tab.locator("#message").press("Control+Enter")

    def open_the_diff():
        tab.goto(f"{address}discussion-r/#diff")
        tab.locator("#diff .added").wait_for()

    says = {
        "command": lambda: user.meeting("say", "r", AGAIN),
        "API": lambda: discussion.say(AGAIN),
        "MCP": lambda: tool("say", discussion="r", text=AGAIN),
        "page": say_on_the_page,
    }
    timed(
        "list or search",
        command=lambda: user.meeting("list", "--search", "merged"),
        API=lambda: meeting_api.discussions(search="merged"),
        MCP=lambda: tool("list", search="merged"),
        page=lambda: tab.goto(address),
    )
    timed("open the diff", page=open_the_diff)
    timed("say, code unchanged", **says)
    timed("say, code changed", lambda: user.write("code/retry.py", f"LIMIT = {next(limits)}\n"), **says)
    timed(
        "decision record",
        command=lambda: user.meeting("export", "r", "--format", "adr", "-o", "adr/"),
        API=lambda: discussion.export("adr"),
        MCP=lambda: tool("read", discussion="r", what="adr"),
    )
    timed("export", command=lambda: user.meeting("export", "r", "-o", "-"), API=discussion.export)
    timed(
        "fork",
        command=lambda: user.meeting("fork", "r", "--dir", "f"),
        API=lambda: discussion.fork(dir="g"),
        MCP=lambda: tool("fork", discussion="r"),
    )
    timed("cleanup", command=lambda: user.meeting("cleanup", "f"), API=user.open("g").cleanup)

    user.meeting("start", AGAIN, *FLAGS, "--models", "a=external,b=fake", "--dir", "d")
    for lookup in ("[[read retry.py]]", "[[grep (a+)+LIMIT]]"):
        timed(
            lookup,
            lambda: user.open().inbox("a", wait=True),
            command=lambda lookup=lookup: user.meeting("post", "d", "a", lookup),
            API=lambda lookup=lookup: user.open().post("a", lookup),
        )
    user.open().inbox("a", wait=True)
    said = user.open().post("a", "See retry.py:1.")
    tab.goto(f"{address}discussion-d/")

    def open_the_citation():
        tab.locator(f'[id="{said.id}"] a.place').dispatch_event("click")
        tab.locator("#lines .marked").wait_for()

    timed("open cited lines", page=open_the_citation, API=lambda: user.open().code("retry.py", said.id))


def report(folder):
    print(f"{folder.name:30}", *(f"{name:>9}" for name in INTERFACES))
    with scratch_user() as user, start_blocking_portal() as portal, sync_playwright() as playwright:
        shutil.copytree(folder, user.cwd / "code", symlinks=True)
        for step in ("init -qb main", "add -A", "commit -qm First", "checkout -qb topic"):
            user.git("code", *step.split())
        user.write("code/retry.py", "LIMIT = 1\n")
        tab = chromium(playwright).new_page()
        with portal.wrap_async_context_manager(mcp_client(user)) as client, user.in_this_process():

            def tool(name, **arguments):
                answer = portal.call(client.call_tool, name, arguments)
                assert not answer.is_error, answer

            measure(user, tool, tab)


if __name__ == "__main__":
    for name in sys.argv[1:]:
        report(Path(name).resolve())
