"""Time and peak memory of `meeting batch`: three-seat discussions through `api`, on the mock model server.

python benchmarks/batch.py [ROWS ...] [--jobs N] [--delay SECONDS]
"""

import argparse
import json
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

TESTS = Path(__file__).resolve().parents[1] / "tests"
sys.path.insert(0, str(TESTS))

import agent_tools  # noqa: E402


def measure(rows: int, jobs: int, url: str) -> str:
    with tempfile.TemporaryDirectory() as scratch:
        questions = (json.dumps({"id": f"q{n}", "topic": f"Should service {n} move to Postgres?"}) for n in range(rows))
        Path(scratch, "rows.jsonl").write_text("\n".join(questions))
        command = ["meeting", "batch", "rows.jsonl", "--out", "out", "--jobs", str(jobs), "--models", "api:openai/m1"]
        settings = {"cwd": scratch, "env": agent_tools.environment(scratch, url, ["openai"])}
        began = time.perf_counter()
        with subprocess.Popen([*command, "--json"], stdout=subprocess.PIPE, **settings) as batch:
            report = json.load(batch.stdout)
            # The peak of the largest process, which is the batch: its only children are short runs of git.
            _, status, used = os.wait4(batch.pid, 0)
        seconds = time.perf_counter() - began
        assert status == 0 and report["states"] == {"done": rows}, report
        subprocess.run(command, capture_output=True, check=True, **settings)
        again = time.perf_counter() - began - seconds
    peak = used.ru_maxrss * (1 if sys.platform == "darwin" else 1024) / 1e6
    cells = [f"{rows:,}", f"{report['usage']['calls']:,}", f"{seconds:.1f}", f"{1000 * seconds / rows:.0f}"]
    return " | ".join([*cells, f"{used.ru_utime + used.ru_stime:.1f}", f"{peak:.0f}", f"{again:.1f}"])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("rows", type=int, nargs="*", default=[100, 1000])
    parser.add_argument("--jobs", type=int, default=16)
    parser.add_argument("--delay", default="0", help="seconds that the mock takes over a reply")
    options = parser.parse_args()
    mock = [sys.executable, TESTS / "mock_server.py", "--delay", options.delay]
    with subprocess.Popen(mock, stdout=subprocess.PIPE, text=True) as server:
        try:
            url = server.stdout.readline().strip()
            print("| discussions | requests | wall s | ms each | CPU s | peak MB | second run s |\n" + "|---" * 7 + "|")
            for rows in options.rows:
                print(f"| {measure(rows, options.jobs, url)} |", flush=True)
        finally:
            server.terminate()


if __name__ == "__main__":
    main()
