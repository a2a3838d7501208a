"""This project against itself: long logs, many discussions, an idle engine, and every command."""

import shutil
import time
from statistics import median

import psutil
from bench import mock_server, scratch_user, seats, timed


def hold(user, name, seat_count, messages, *options):
    """A finished discussion of about this many messages, by scripted seats that never freeze."""
    table = ("--agents", seats(seat_count), "--max-meeting", messages // seat_count - 3, "--models", "fake:tireless")
    user.meeting("start", "Q?", "--dir", name, *table, *options)
    user.meeting("wait", name, "--quiet")
    user.settle()
    return user.open(name)


def command_ms(user, repeats, *arguments):
    return 1000 * median(timed(user, "meeting", *arguments)[0] for _ in range(3 * repeats))


def ms_a_message(discussion):
    messages = discussion.messages()
    return 1000 * (messages[-1].time - messages[0].time) / (len(messages) - 1)


def length(repeats):
    with scratch_user() as user:
        small = median(ms_a_message(hold(user, f"small{number}", 10, 100)) for number in range(3 * repeats))
        large = ms_a_message(hold(user, "large", 10, 10_000))
        print(f"\nEngine time a message: {small:.2f} ms at 100, {large:.2f} ms at 10,000: {large / small:.2f}x")
        base, long = (command_ms(user, repeats, "status", name) for name in ("small0", "large"))
        print(f"status: {base:.0f} ms at 100, {long:.0f} ms at 10,000: {long / base:.2f}x")
        for number in range(200):
            shutil.copytree(user.open("small0").path, user.cwd / f"many/d{number}", ignore=shutil.ignore_patterns("w*"))
        listing = command_ms(user, repeats, "list", "many")
        print(f"list of 200: {listing:.0f} ms: {listing / base:.2f}x status", flush=True)


def footprint(repeats):
    with mock_server() as server, scratch_user() as user:
        user.install(server, "openai")
        user.meeting("run", "Q?", "--dir", "d", "--models", "api:openai/m1")
        user.settle()
        folder = user.open().path
        stored = sum(path.stat().st_size for path in (folder / "repo.git").rglob("*") if path.is_file())
        written = sum(path.stat().st_size for path in (folder / "work-skeptic").glob("*/[0-9]*.md"))
        print(f"\nrepo.git: {stored:,} bytes for {written:,} of messages: {stored / written:.2f}x")
    with mock_server("--delay", 60) as server, scratch_user() as user:
        user.install(server, "pi")
        user.meeting("start", "Q?", "--dir", "d")
        time.sleep(5)
        engine = psutil.Process(user.open().status().pid)
        print(f"Waiting for pi: {engine.cpu_percent(20):.2f}% of a core, {engine.memory_info().rss / 1e6:.0f} MB")
        delays = []
        for _ in range(3 * repeats):
            log = user.open().path / "loop-skeptic.log"
            size, said = log.stat().st_size, user.open().say("Hello")
            while log.stat().st_size == size:
                time.sleep(0.001)
            delays.append(time.time() - said.time)
        print(f"From a person's commit to the engine's reaction: at most {1000 * max(delays):.0f} ms", flush=True)


def commands(repeats):
    with scratch_user() as user:
        hold(user, "usual", 3, 21)
        hold(user, "tenfold", 3, 210)
        print(f"\n{'ms':22} {'usual':>8} {'tenfold':>8}")
        reading = ["status", "wait", "show", "show --transcript", "watch", "history", "verify", "export --to html -o -"]
        for command in reading:
            verb, *rest = command.split()
            row = [command_ms(user, repeats, verb, name, *rest) for name in ("usual", "tenfold")]
            print(f"{command:22} {row[0]:8.0f} {row[1]:8.0f}", flush=True)
        for command in ["fork --dir {}-fork", "say Hello", "cleanup"]:
            row = []
            for name in ("usual", "tenfold"):
                verb, *rest = command.format(name).split()
                row.append(1000 * timed(user, "meeting", verb, name, *rest)[0])
                user.settle()
            print(f"{verb:22} {row[0]:8.0f} {row[1]:8.0f}", flush=True)


PARTS = {"length": length, "footprint": footprint, "commands": commands}
