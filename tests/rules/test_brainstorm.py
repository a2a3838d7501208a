"""The brainstorm format: its rules one message at a time, session files, and whole runs."""

import json

import pytest
from mock_server import Answer
from stepping import Table
from user import seat_of

import meeting_api
from meeting_api import UserError

SESSION = {
    "topic": {
        "title": "事件调度架构选型",
        "context": "全天运行",
        "goals": ["选出模型"],
        "constraints": ["必须用 SQLite"],
    },
    "agents": [
        {"id": "architect", "name": "系统架构师", "expertise": "事件驱动架构", "engine": "claude"},
        {"id": "reliability", "name": "可靠性工程师", "expertise": "重试策略"},
        {"id": "devil", "name": "魔鬼代言人", "expertise": "寻找方案漏洞", "engine": "codex"},
    ],
    "config": {"codebase_paths": ["packages/daemon/src/"]},
}
FILE = "project/.brainstorm/session.json"


def write_session(user, text=None, **changes):
    user.write("project/packages/daemon/src/queue.py", "QUEUE = []\n")
    user.write(FILE, text or json.dumps(SESSION | changes, ensure_ascii=False))


def opened(seats="abc", **settings):
    table = Table("brainstorm", seats, **settings)
    assert table.phase == "exploring"
    assert all((wake.upto, wake.markers) == (0, ()) for wake in table.wakes.values())
    table.all_reply("My opinion.")
    assert table.phase == "debating"
    return table


@pytest.mark.parametrize("text", ["[[agree b/0001 if it is cheap]]", "I do not agree.\n[[agree b/0001]]"])
def test_backing_with_a_reservation_is_no_agreement(text):
    post = opened().reply("a", text)
    assert (post.type, post.in_reply_to, post.body) == ("respond", "b/0001", text)


def test_posts_stages_and_tables():
    table = opened(max_meeting=9)
    table.reply("a", "Use a | queue.\n[[propose]]")
    table.reply("b", "```\nIt is slow.\n```\n[[challenge a/0001]]")
    table.reply("c", "It loses data.\n[[challenge b/0001]]")
    table.reply("a", "It is not.\n[[respond b/0002]]")
    table.reply("b", "[[agree a/0002]]")
    assert table.phase == "debating"
    table.reply("c", "Too costly.\n[[challenge a/0002]]")
    while table.wakes[table.awake[0]].mode == "brainstorm":
        table.reply(table.awake[0], "Yes.\n[[agree a/0001]]")
    assert table.phase == "converging"
    result = table.finish()
    assert table.phase == "concluded"
    assert "| [a/0002] Use a \\| queue. | b [b/0003] | c [c/0003] | nobody |" in result
    unanswered = result.partition("# Unanswered challenges")[2].partition("# Full log")[0]
    assert [line[3:9] for line in unanswered.split("\n") if line.startswith("| [")] == ["c/0002", "c/0003"]
    assert "**[b/0002] challenge ↩ [a/0001]**\n\n> ```\n> It is slow.\n> ```" in result
    assert table.rules.views(table.state) == {"result.md": result, "synthesis.md": result}


@pytest.mark.parametrize(
    ("marker", "kind", "target"),
    [
        ("**【【Challenge B/1】】**", "challenge", "b/0001"),
        ("[[build: `b/0001`, a/0001]]", "build", "b/0001"),
        ("[[respond b/0002]]", "respond", None),
        ("[[challenge nobody/0001]]", "challenge", None),
        ("[[agree]]", "agree", None),
        ("> [[conclude]]", "opinion", None),
    ],
)
def test_a_target_is_a_post_that_the_seat_had_seen(marker, kind, target):
    table = opened()
    table.reply("b", "Written while a was thinking.")
    post = table.reply("a", f"Text.\n{marker}")
    assert (post.type, post.in_reply_to) == (kind, target)


def test_more_than_half_must_conclude_and_a_person_voids_the_votes():
    table = opened("abcd")
    table.reply("a", "[[conclude]]")
    table.reply("b", "[[conclude]]")
    table.reply("c", "News.")
    table.reply("d", "News.")
    assert (table.awake, table.phase) == (["c", "d"], "debating")
    table.reply("c", "[[conclude]]")
    table.reply("d", "Still news.")
    assert table.state.last("freezing", author="d").reason == "majority"
    assert "3 of 4 seats voted to conclude" in table.finish()
    table.person("message", "One more thing.")
    assert (table.awake, table.rules.details(table.state)["votes_to_conclude"]) == (["a", "b", "c", "d"], 0)


def test_answering_an_unseen_post_is_a_violation():
    table = opened()
    table.forge(table.reply("a", "Text."), author="b", in_reply_to="a/0002")
    assert "had not seen" in table.rules.violation(table.state)


def test_a_session_file_on_real_pi(user, server):
    def respond(request):
        if "[[challenge ID]]" not in request.prompt:
            return None
        return "会丢数据\n[[challenge architect/0001]]" if seat_of(request) == "devil" else "就这样\n[[conclude]]"

    server.respond = respond
    user.install(server, "pi")
    write_session(user)
    done = user.meeting("run", "--session", FILE, "--cwd", "project", "--engine", "pi", "--timeout", "30", "--dir", "d")
    assert "[devil/0002] 质疑 ↩ architect/0001" in done.stderr
    synthesis = (user.cwd / "discussion-d/synthesis.md").read_text()
    assert synthesis == user.open().result()
    assert "席位 architect 指定的 claude 不可用" in synthesis and "| [devil/0002] 会丢数据 |" in synthesis
    first = next(request for request in server.requests if seat_of(request) == "reliability")
    assert "重试策略" in first.prompt and "寻找方案漏洞" not in first.system + first.prompt
    assert "全天运行\n\n目标：\n- 选出模型\n\n约束：\n- 必须用 SQLite" in first.prompt
    assert (user.cwd / "discussion-d/codebase/src/queue.py").exists()
    assert "阶段：已有结论\n" in user.meeting("status", "d").stdout
    assert [found["format"] for found in user.json("list", ".")] == ["brainstorm"]
    user.finished()
    user.settle()
    assert "synthesis" in user.meeting("cleanup", "d").stdout
    assert not (user.cwd / "discussion-d").exists()


def test_a_session_exits_1_if_a_seat_ended_absent(api, server):
    failing = Answer(status=401)
    server.respond = lambda request: failing if seat_of(request) == "devil" and len(request.messages) > 1 else None
    write_session(api)
    status = api.json("run", "--session", FILE, "--cwd", "project", "--max-meeting", "1", code=1)
    assert (status["state"], status["outcome"]) == ("done", "partial")


def test_a_dry_run_shows_the_prompts_and_creates_nothing(user):
    write_session(user)
    shown = user.json("run", "--session", FILE, "--cwd", "project", "--models", "fake:0", "--dry-run")
    assert list(shown["prompts"]) == ["architect", "reliability", "devil"]
    assert "1: QUEUE = []" in shown["prompts"]["devil"] and shown["most_turns"] == 36
    assert [path.name for path in user.cwd.iterdir()] == ["project"]


def test_options_beside_a_session_file(here):
    agents = [{"id": "a", "engine": "External", "mood": "calm"}, {"id": "b", "expertise": ["x", "y"], "engine": None}]
    write_session(here, agents=agents)
    here.write("notes.md", "Notes.")
    plan = meeting_api.prepare(session=".brainstorm/session.json", cwd="project", runtime="fake", codebase="notes.md")
    config = plan.setup.config
    assert [seat.runtime for seat in config.seats] == ["external", "fake"]
    assert (config.format, config.timeout, config.codebase.names) == ("brainstorm", 30, ("notes.md", "src"))
    assert config.notes == ("session.json：这些键不起作用：agents.mood。",)
    assert "x; y" in plan.setup.roles["b"]


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ({"text": '{\n"topic": {"title": "T",},\n}'}, "line 2: this is not valid JSON"),
        ({"text": '{"agents": [], "agents": []}'}, "'agents' is there twice"),
        ({"text": '{"topic": {"title": "\\ud83d"}, "agents": []}'}, "surrogates"),
        ({"topic": {"title": "T", "goal": ["G"]}}, "no key 'topic.goal'. Did you mean 'goals'"),
        ({"topic": {"title": " "}}, "`topic.title` is empty"),
        ({"agents": [{"name": "A"}]}, "missing required field `id`"),
        ({"agents": [{"id": "a"}, {"id": "A"}]}, "same name"),
        ({"agents": [{"id": "a"}]}, "至少需要两个席位"),
        ({"agents": [{"id": "a", "engine": "codx"}, {"id": "b"}]}, "你是指“codex”吗"),
        ({"config": {"codebase_paths": ["gone/"]}}, "project/gone, which does not exist"),
    ],
)
def test_a_bad_session_file_is_refused_by_its_cause(here, changes, message):
    write_session(here, **changes)
    with pytest.raises(UserError, match=message):
        meeting_api.prepare(session=FILE, cwd="project", runtime="fake")
