"""Gating on the answer, keeping decisions, the cost before the start, and saved tables."""

import json
import re
import sys
import time

import click
import pytest
import yaml
from mock_server import Answer
from user import ROOT, instructions_of, kind_of

from meeting_api import Requirement, SeatStatus, Status, prepare
from meeting_cli import COMMANDS, meeting
from meeting_cli.terminal import waits

CONFIG = ".config/agents-meeting/config.toml"
GATE = ("Merge it?", "--agents", "a,b", "--choices", "merge,block", "--max-meeting", 1, "--dir", "d")
DRAFT = "## Decision\n\nBlock the 迁移 [a/0001][b/0001].\n\n## Options rejected\n\nMerging, as a/0001 shows.\n"


@pytest.fixture
def blocking(user, server):
    user.install(server, "openai")

    def respond(request):
        last_line = request.prompt.strip().rpartition("\n")[2]
        if kind_of(request) == "vote":
            return Answer(
                "Too late [a/0001].\n\n[[dissent block]]" if "Late" in instructions_of(request) else "[[pass block]]"
            )
        return Answer("It leaks.\n\n[[choose block]]" if "CHOICE" in last_line else DRAFT)

    server.respond = respond
    return user


def test_a_unanimous_block_shuts_the_gate(blocking, server):
    assert "Did you mean 'merge'" in blocking.meeting("run", *GATE, "--require", "merg", code=2).stderr
    assert "only one choice" in blocking.meeting("run", *GATE, "--require", "merge,block", code=2).stderr
    assert "empty" in blocking.meeting("run", *GATE, "--require", "", code=2).stderr
    assert not server.requests and not list(blocking.cwd.iterdir())
    done = blocking.meeting("run", *GATE, "--require", "Merge，consensus", code=5)
    assert "The majority chose block (block 2)" in done.stderr and "Likely cost" in done.stderr
    blocking.meeting("wait", "d", "--require", "block", "--require", "consensus")
    blocking.meeting("wait", "d", "--require", "merge", code=5)
    blocking.meeting("wait", "d", "--require", "ship", code=2)
    assert "choice: block (block 2)" in blocking.meeting("status", "d").stdout


@pytest.mark.parametrize(
    ("choice", "tally", "seats", "met"),
    [
        ("merge", {"merge": 2, "block": 1}, 3, True),
        ("merge", {"merge": 2}, 3, True),
        ("merge", {"merge": 1}, 3, False),
        ("merge", {"merge": 2, "block": 1}, 4, False),
        (None, {"merge": 1, "block": 1}, 2, False),
        (None, {}, 2, False),
    ],
)
def test_a_tie_or_failed_seats_do_not_open_the_gate(choice, tally, seats, met):
    status = Status(state="done", choice=choice, tally=tally, agents=(SeatStatus(name="a"),) * seats)
    assert (Requirement(choice="merge").unmet(status) is None) == met


@pytest.fixture
def branch(blocking):
    blocking.write("app.py", "x = 1\n")
    for command in ("init -qb main", "add .", "commit -qm One", "checkout -qb topic"):
        blocking.git(".", *command.split())
    blocking.write("app.py", "x = 2\n")
    blocking.git(".", "commit", "-qam", "Two")
    return blocking


def test_the_ci_recipe_fails_the_job_and_leaves_a_summary(branch):
    branch.write("ci/review.sh", re.search(r"(?s)# file: ci/review.sh\n(.*?)```", (ROOT / "docs/ci.md").read_text())[1])
    summary = branch.root / "summary.md"
    branch.run("sh", "ci/review.sh", "main", code=5, env={"GITHUB_STEP_SUMMARY": str(summary)})
    assert summary.read_text().startswith("# Verdict: `consensus`, choice: `block`")
    record = branch.meeting("export", branch.json("list")[0]["path"], "--format", "adr", "-o", "-").stdout
    assert branch.git(".", "rev-parse", "HEAD")[:7] in record


def test_diff_takes_a_ref_and_leaves_the_question(branch):
    for words in (["--diff", "Is it safe?"], ["Is it safe?", "--diff"], ["--diff", "main..topic", "Is it safe?"]):
        told = branch.meeting("start", *words, "--dry-run").stderr
        assert told.startswith("meeting: Is it safe?") and "+1 -1 lines in 1 of the files" in told
    assert "put it first" in branch.meeting("run", "--diff", "这样安全吗", code=2).stderr
    assert "Put --diff last" in branch.meeting("skill", "start", "--diff", "spec", code=2).stderr
    assert "under review" in branch.script("--dir", "s", "--diff").stderr
    branch.meeting("spec", "spec", "--topic", "Safe?")
    assert "under review" in branch.meeting("skill", "start", "spec", "--dry-run", "--diff").stderr
    batch = ("batch", "rows.csv", "--out", branch.root / "o", *GATE[1:-2])
    branch.write("rows.csv", "id,diff\nx,TRUE\n")
    branch.meeting(*batch)
    branch.write("rows.csv", "id,diff\nx,main..topic\n")
    assert "changed after they were paid for" in branch.meeting(*batch, code=2).stderr


def test_a_batch_gates_each_row(blocking):
    blocking.write("rows.csv", "id,topic\nx,Merge it?\n")
    batch = ("batch", "rows.csv", "--out", "o", *GATE[1:-2])
    assert blocking.json(*batch, "--dry-run")["cost"]["likely"]["calls"] > 0
    assert "neither" in blocking.meeting(*batch, "--require", "ship", code=2).stderr
    blocking.meeting(*batch, "--require", "merge", code=5)
    row = json.loads((blocking.cwd / "o/results.jsonl").read_text())
    assert row["choice"] == "block" and "merge was required" in row["unmet"]
    blocking.meeting(*batch, "--require", "block")


def test_a_decision_record_stands_alone_and_takes_the_next_number(blocking):
    blocking.hold("Merge it?", runtime="api", choices="merge,block", max_meeting=1, agents={"a": "", "b": "Late"})
    blocking.write("adr/0007-old.md", "ours")
    blocking.write("adr/2026-01-02-notes.md", "ours")
    for _ in range(2):
        saved = blocking.meeting("export", "d", "--format", "adr", "-o", "adr").stdout.strip()
        assert saved.endswith("adr/0008-merge-it.md")
    text = (blocking.cwd / saved).read_text()
    assert text == blocking.open().export("adr")
    assert str(yaml.safe_load(text.split("---")[1])["date"]) == time.strftime("%Y-%m-%d")
    sections = dict(re.findall(r"(?ms)^## ([^\n]*)(.*?)(?=^## |\Z)", text))
    assert list(sections) == [
        "Context and Problem Statement",
        "Considered Options",
        "Decision Outcome",
        "More Information",
    ]
    assert "Merging, as a shows." in sections["Considered Options"]
    assert 'Chosen option: "block".\n\nBlock the 迁移 (a, b).' in sections["Decision Outcome"]
    assert "> Too late (a)." in sections["More Information"] and not re.search(r"\w/\d{4}", text)
    blocking.create(dir="e")
    assert "no decision" in blocking.meeting("export", "e", "--format", "adr", code=2).stderr


def test_the_list_keeps_and_finds_decisions(blocking):
    blocking.hold("Merge it?", runtime="api", choices="merge,block", max_meeting=1).cleanup()
    blocking.create("Unbegun?", dir="e")
    released = "# 结论：`split`（存在分歧）\n\n**问题：** 用哪个？\n\n- 正文\n\n---\n\n## 决定\n\n用 Kafka [a/0001]。\n"
    blocking.write("discussion-old-result.md", "\ufeff" + released.replace("\n", "\r\n"))
    blocking.write("test-result.md", "# Something else\n")
    listed = blocking.meeting("list").stdout
    today = time.strftime("%Y-%m-%d")
    assert re.search(rf"{today} +discussion-d-result.md +saved +consensus +Merge it\? +block: Block the 迁移", listed)
    assert re.search("存在分歧 +用哪个？ +用 Kafka", listed) and len(listed.splitlines()) == 4
    assert [status["topic"] for status in blocking.json("list")] == ["Unbegun?"]
    assert [status["topic"] for status in blocking.json("list", "--saved", "-s", "KAFKA")] == ["用哪个？"]
    assert "--search kafka" in blocking.meeting("list", "kafka", code=2).stderr
    command = (sys.executable, "-X", "importtime", "-c", "from meeting_cli import main; main()", "list")
    (blocking.cwd / "discussion-e").rename(blocking.cwd / ".e")
    assert not re.search("jinja2|meeting_formats", blocking.run(*command).stderr)


@pytest.mark.parametrize("tool", ["pi", "opencode"])
def test_the_estimate_takes_a_tools_own_price(user, server, tool):
    user.install(server, tool)
    likely = user.json("run", "Q?", "--models", f"{tool}:mock/m1", "--budget-usd", 5, "--dry-run")["cost"]["likely"]
    fresh = likely["input_tokens"] - likely["cached_tokens"]
    dollars = (3 * fresh + 0.3 * likely["cached_tokens"] + 15 * likely["output_tokens"]) / 1e6
    assert likely["cost_usd"] == pytest.approx(dollars, rel=0.01)


def test_a_dry_run_is_a_page_with_the_cost(user, server):
    user.install(server, "openai", "claude")
    user.write(user.home / CONFIG, '[prices."openai/m1"]\ninput = 2\noutput = 10\ncached = 0.2\n')
    for number in range(40):
        user.write(f"p/m{number}.py", "x = 1\n" * 50)
    run = ("run", "Q?", "--models", "api:openai/m1", "--dry-run")
    page = user.meeting(*run, "--codebase", "p")
    assert len((page.stdout + page.stderr).splitlines()) < 45 and "--prompts" in page.stdout
    assert re.search(r"Likely cost: [\d,]+ tokens \(\$[\d.]+\)\. Highest", page.stderr)
    assert "--models pragmatist=api:openai/m1,skeptic=claude" in page.stderr
    plain, with_code = user.json(*run)["cost"], user.json(*run, "--codebase", "p")["cost"]
    likely = plain["likely"]
    fresh = likely["input_tokens"] - likely["cached_tokens"]
    dollars = (2 * fresh + 0.2 * likely["cached_tokens"] + 10 * likely["output_tokens"]) / 1e6
    assert likely["cost_usd"] == pytest.approx(dollars, rel=0.01)
    assert likely["cost_usd"] < with_code["likely"]["cost_usd"] < with_code["highest"]["cost_usd"]
    assert user.json("run", "Q?", "--models", "api:openai/unlisted", "--dry-run")["cost"]["likely"]["cost_usd"] is None
    assert not server.requests


def test_a_saved_table_seats_its_roles_and_models(user):
    roles = 'roles = { ops = "You carry the pager.", dev = "You ship." }'
    table = f'[tables.infra]\n{roles}\nmodels = "ops=fake:1,dev=fake:2"\n'
    user.write(user.home / CONFIG, f'[defaults]\nagents = "x,y"\n{table}[tables.bad]\nagents = "a,b"\ntools = "full"\n')
    with user.in_this_process():
        setup = prepare("Q?", table="Infra").setup
    assert [(seat.name, seat.model) for seat in setup.config.seats] == [("ops", "1"), ("dev", "2")]
    assert setup.roles["ops"] == "You carry the pager."
    for flags, told in {
        "infr": "Did you mean 'infra'",
        "bad": "config.toml, [tables.bad]",
        "infra --agents a,b": "exclude",
    }.items():
        assert told in user.meeting("run", "Q?", "--table", *flags.split(), code=2).stderr


def test_who_waits_is_told():
    seat = SeatStatus(name="a", waiting_for="rate limited", waiting_until=time.mktime((2027, 1, 4, 9, 30, 0, 0, 0, -1)))
    assert waits(Status(state="running", agents=(seat, SeatStatus(name="b")))) == [
        "a waits until 09:30:00: rate limited"
    ]


def test_the_help_has_each_commands_own_summary():
    for name, (_, summary) in (item for group in COMMANDS.values() for item in group.items()):
        own = meeting.get_command(click.Context(meeting), name).get_short_help_str(200)
        assert own.startswith(summary[:-1] if len(own) <= 70 else summary[:40])


def test_a_saved_default_that_does_not_suit_is_passed_over_or_named(user):
    saved = '[defaults]\nruntime = "fake"\nagents = "x,y"\nmodels = "x=fake:1,y=fake:2"\nresult_writer = "x"\n'
    user.write(user.home / CONFIG, saved)
    assert [seat["model"] for seat in user.json("run", "Q?", "--dry-run")["seats"]] == ["1", "2"]
    review = ("run", "Q?", "--format", "review", "--codebase", user.write("a.py", "x = 1"), "--context-file", "-")
    done = user.meeting(*review, "--prompts", input="Piped once.")
    assert "does not suit these seats: models" in done.stderr and "Piped once." in done.stdout
    assert "config.toml" not in user.meeting("run", "Q?", "--models", "z=fake:1", code=2).stderr
    user.write(user.home / CONFIG, '[defaults]\ncontext_file = "gone.md"\n')
    assert "`context_file` under [defaults] in" in user.meeting("run", "Q?", code=2).stderr
