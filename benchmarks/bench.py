"""What the benchmarks share: a mock model server, a scratch user, and timing a whole process."""

import contextlib
import json
import shutil
import subprocess
import sys
import tempfile
import time
import urllib.request
from pathlib import Path

import mcp

ROOT = Path(__file__).parents[1]
sys.path.insert(0, str(ROOT / "tests/support"))

from agent_tools import chromium as chromium  # noqa: E402
from user import User  # noqa: E402

#: By side, the tool to install and the model to name.
OURS = {"api": ("openai", "api:openai/m1"), "pi": ("pi", "pi:mock/m1")}
PEERS = (ROOT / ".bench/peers/bin/python", ROOT / "benchmarks/peers.py")
GROUP_CHATS = ("autogen", "ag2", "agent-framework")


class Server:
    def __init__(self, url):
        self.url = url

    def take_count(self):
        """The requests since it was last asked."""
        with urllib.request.build_opener(urllib.request.ProxyHandler({})).open(f"{self.url}/stats") as answer:
            return json.load(answer)["requests"]


@contextlib.contextmanager
def mock_server(*options):
    command = [sys.executable, ROOT / "tests/support/mock_server.py", *map(str, options)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield Server(process.stdout.readline().strip())
        finally:
            process.kill()


@contextlib.contextmanager
def scratch_user():
    with tempfile.TemporaryDirectory() as root:
        user = User(Path(root))
        # Node keeps its compile cache here. A person's is warm after their first run, so it outlives the scratch home.
        user.env["TMPDIR"] = str(ROOT / ".bench/tmp")
        Path(user.env["TMPDIR"]).mkdir(parents=True, exist_ok=True)
        try:
            yield user
        finally:
            user.leave()


def mcp_client(user):
    program = shutil.which("meeting", path=user.env["PATH"])
    return mcp.Client(mcp.StdioServerParameters(command=program, args=["mcp", "--cwd", str(user.cwd)], env=user.env))


def timed(user, *command, **settings):
    """Seconds from start to exit, and what it printed."""
    began = time.perf_counter()
    done = user.run(*command, **settings)
    return time.perf_counter() - began, done.stdout


def seats(count):
    return ",".join(f"s{number}" for number in range(count))
