"""Each command, format, API call and MCP tool, and the page: on a usual discussion and on one ten times its size."""

import asyncio
import json
import os
import time
from functools import partial
from statistics import median
from unittest import mock

from bench import chromium, mcp_client, mock_server, scratch_user, seats, timed
from playwright.sync_api import sync_playwright
from scale import command_ms, hold
from user import until

SIZES = {"usual": 21, "tenfold": 210}
# Each changes the discussion, so it is timed once, in this order.
CHANGING = (
    *("fork {0} --dir {0}-fork", "say {} Hello", "resume {}", "stop {}", "cleanup {}"),
    *("approve {}-gate", "set {}-gate non_goals None"),
)


def row(label, measure):
    print(f"  {label:24}" + "".join(f"{measure(name):9.0f}" for name in SIZES), flush=True)


def ms(call, *arguments):
    began = time.perf_counter()
    call(*arguments)
    return 1000 * (time.perf_counter() - began)


def interfaces(repeats):
    with scratch_user() as user:
        for name, messages in SIZES.items():
            hold(user, name, 3, messages)
        print(f"\nMilliseconds, at {' and '.join(map(str, SIZES.values()))} messages")
        for command in ("status", "wait", "show", "watch", "history", "gate", "verify", "export -o -"):
            verb, *rest = command.split()
            row(verb, lambda name, verb=verb, rest=rest: command_ms(user, repeats, verb, name, *rest))
        with mock.patch.dict(os.environ, user.env, clear=True):
            for method in ("status", "messages", "verdict", "transcript"):
                row(f"API {method}()", lambda name, m=method: median(ms(getattr(user.open(name), m)) for _ in range(5)))
        for name, messages in SIZES.items():
            workshop = ("--format", "workshop", "--models", "fake:tireless", "--max-meeting", messages // 3 - 3)
            user.meeting("run", "Q?", "--dir", f"{name}-gate", *workshop, code=3)
            for copy in (name, f"{name}-gate"):
                user.meeting("fork", copy, "--dir", f"mcp-{copy}")
        user.settle()
        asyncio.run(mcp_tools(user))
        for command in CHANGING:
            row(command.split()[0], partial(once, user, command))
        for name in SIZES:
            user.meeting("fork", f"{name}-fork", "--dir", name, "--models", "s0=external", "--say", "Hello")
            user.meeting("inbox", name, "s0", "--wait")
        for command in ("inbox {} s0", "wrap-up {}", "post {} s0 Hello", "stop {}"):
            row(f"{command.split()[0]}, running", partial(once, user, command, settled=False))
        for command in ("--help", "list", "doctor", "personas list", "scenarios", "run Q --dry-run --runtime fake"):
            print(f"  {command:32} {command_ms(user, repeats, *command.split()):.0f}")
        for command in ("spec my-spec", "skill install", "start Q --runtime fake"):
            print(f"  {command:32} {once(user, command):.0f}")


def once(user, command, name="", settled=True):
    if settled:
        user.settle()
    return 1000 * timed(user, "meeting", *command.format(name).split())[0]


async def mcp_tools(user):
    async with mcp_client(user) as client:

        async def call(tool, **arguments):
            began = time.perf_counter()
            assert not (await client.call_tool(tool, arguments)).is_error
            return 1000 * (time.perf_counter() - began)

        for tool, arguments in {"check": {}, "wait": {}, "read": {"what": "transcript"}}.items():
            took = {name: await call(tool, discussion=name, **arguments) for name in [*SIZES, *SIZES]}
            row(f"MCP {tool}", took.get)
        for tool, arguments in {"say": {"text": "Hello"}, "resume": {}, "stop": {}, "approve": {}}.items():
            took = {}
            for name in SIZES:
                where = f"mcp-{name}-gate" if tool == "approve" else f"mcp-{name}"
                took[name] = await call(tool, discussion=where, **arguments)
                until(lambda where=where: not user.open(where).directory.running())
            row(f"MCP {tool}", took.get)
        print(f"  {'MCP start':24}{await call('start', topic='Q?', runtime='fake'):9.0f}")


def formats(repeats):
    print("\nA whole run on scripted seats: seconds (messages), with the usual limits and with ten times those")
    larger = {
        "meeting": ("--max-meeting", 40),
        "chaired": ("--agents", seats(30)),
        "brainstorm": ("--agents", seats(30)),
        "workshop": ("--max-meeting", 40),
        "review": ("--mode", "peer", "--codebase", "large"),
    }
    with scratch_user() as user:
        for number in range(1100):
            user.write(f"{'usual' if number < 100 else 'large'}/module{number}.py", "value = 1\n" * 300)
        for name, options in larger.items():
            command = ("meeting", "run", "Q?", "--format", name, "--models", "fake:tireless", "--yes", "--json")
            runs = [timed(user, *command, "--codebase", "usual", *more) for more in ((), options)]
            print(f"  {name:12}", *(f"{seconds:6.2f} ({json.loads(said)['messages']})" for seconds, said in runs))
            user.settle()


def page(repeats):
    print("\nThe page in Chromium: seconds until it is drawn, and until every message is in place")
    with mock_server("--chars", 750) as server, scratch_user() as user, sync_playwright() as playwright:
        user.install(server, "openai")
        browser = chromium(playwright)
        for messages in (30, 200, 2000):
            hold(user, f"d{messages}", 5, messages, "--models", "api:openai/m1")
            web = user.spawn("meeting", "web", "--no-browser")
            address, tab = web.stdout.readline().strip(), browser.new_page()
            tab.goto(address)
            began = time.perf_counter()
            tab.goto(f"{address}discussion-d{messages}/")
            tab.evaluate("new Promise(done => requestAnimationFrame(() => setTimeout(done)))")
            drawn = time.perf_counter() - began
            tab.wait_for_function(f"() => document.querySelectorAll('article').length > {messages - 15}", polling=50)
            print(f"  {messages:5} messages: {drawn:.2f}, {time.perf_counter() - began:.2f}", flush=True)
            tab.close()
            web.kill()
            web.communicate()


PARTS = {"interfaces": interfaces, "formats": formats, "page": page}
