"""Drives the real command line in a scratch folder, with a cleared environment."""

import asyncio
import itertools
import json
import os
import re
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from unittest import mock

import agent_tools
import psutil

from meeting_api import Discussion, prepare, verify
from meeting_loop import serve

ROOT = Path(__file__).parents[2]


def until(condition, seconds=60):
    """Wait for something that must happen. The limit only keeps a broken test from hanging."""
    deadline = time.monotonic() + seconds
    while not (value := condition()):
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.025)
    return value


def seat_of(request):
    # At the start of a line, since a brief may quote these words.
    return re.search(r"^You are `([^`]+)`", instructions_of(request), re.MULTILINE)[1]


def instructions_of(request):
    """The system text and the first prompt, which between them hold the rules, the seat's name and its role."""
    said = itertools.takewhile(lambda message: message[0] == "user", request.messages)
    return "\n".join([request.system, *(text for _, text in said)])


def kind_of(request):
    """Which of the meeting format's turns a mock request is."""
    instruction = request.prompt.rpartition("# Your turn")[2]
    last_line = instruction.strip().rpartition("\n")[2]
    if "[[pass" in last_line or "[[freeze]]" in last_line:
        return "vote" if "[[pass" in last_line else "turn"
    return "opening" if "Give your opening" in instruction else "draft"


def in_turn(replies):
    """A mock's `respond` from lists of replies, by seat and kind of turn. Past its end a list gives the default."""
    return lambda request: (replies.get((seat_of(request), kind_of(request))) or [None]).pop(0)


class User:
    def __init__(self, root):
        self.root = root
        self.cwd = root / "my work"
        self.cwd.mkdir()
        self.home = root / "home"
        self.env = agent_tools.environment(root)
        self._older_processes = set(psutil.pids())

    def install(self, server, *tools):
        self.env |= agent_tools.environment(self.root, server.url, tools)

    def run(self, *command, code=0, input="", env=None):
        """Run any program. A traceback is always a fault; `code=None` accepts any exit status."""
        done = subprocess.run(
            [str(part) for part in command],
            cwd=self.cwd,
            env=self.env | (env or {}),
            input=input,
            capture_output=True,
            encoding="utf-8",
            errors="replace",
        )
        assert "Traceback" not in done.stderr, done.stderr
        assert code in (None, done.returncode), f"exit {done.returncode}\n{done.stdout}\n{done.stderr}"
        return done

    def meeting(self, *arguments, **settings):
        return self.run("meeting", *arguments, **settings)

    def script(self, *arguments, **settings):
        return self.run(sys.executable, ROOT / "start_discussion.py", *arguments, **settings)

    def spawn(self, *command, **settings):
        pipes = {"stdin": subprocess.DEVNULL, "stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True}
        return subprocess.Popen([str(part) for part in command], cwd=self.cwd, env=self.env, **pipes | settings)

    def json(self, *arguments, **settings):
        return json.loads(self.meeting(*arguments, "--json", **settings).stdout)

    def git(self, repository, *arguments):
        identity = ("-c", "user.name=t", "-c", "user.email=t@example.invalid", "-c", "core.quotePath=false")
        return self.run("git", "-C", repository, *identity, *arguments).stdout

    def write(self, name, content):
        path = self.cwd / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    @contextmanager
    def in_this_process(self):
        """Their variables and folder, for calls of the Python API."""
        kept = {name: value for name, value in os.environ.items() if name.startswith("PYTEST")}
        with mock.patch.dict(os.environ, kept | self.env, clear=True), chdir(self.cwd):
            yield

    def create(self, topic="Q?", **options):
        """A discussion that is not started: by default ./discussion-d, on scripted seats."""
        scripted = {} if "LLM_PROVIDER" in self.env else {"runtime": "fake"}
        with self.in_this_process():
            return prepare(topic, **{"dir": "d", "agents": "a,b", **scripted, **options}).create()

    def hold(self, topic="Q?", **options):
        """Run one until it comes to rest, in this process as a batch does. It saves starting two Pythons."""
        discussion = self.create(topic, **options)
        with self.in_this_process(), ThreadPoolExecutor(1) as thread:
            # Playwright keeps an event loop running on the test's own thread.
            thread.submit(asyncio.run, serve(discussion.directory)).result()
        return discussion

    def open(self, name="d"):
        """The discussion made with `--dir NAME`, for reading. Whatever starts an engine goes through `meeting`."""
        return Discussion(self.cwd / f"discussion-{name}")

    def finished(self, name="d"):
        """Wait for its result, and give the status of a discussion whose log follows the rules."""
        status = self.open(name).wait()
        assert status.state == "done", status.reason
        assert (found := verify(status.path)).ok, found.problem
        return status

    def processes(self):
        """Every live process that this user started, known by its scratch HOME or, for git, by its folder."""
        found = []
        for pid in set(psutil.pids()) - self._older_processes:
            with suppress(psutil.Error):
                process = psutil.Process(pid)
                is_git = process.name() == "git" and Path(process.cwd()).is_relative_to(self.root)
                if is_git or process.environ().get("HOME") == str(self.home):
                    found.append(process)
        return found

    def settle(self):
        """Wait until no process of theirs is left."""
        until(lambda: not self.processes())

    def leave(self):
        for process in self.processes():
            with suppress(psutil.Error):
                process.kill()
