"""Whatever the command line says about a Chinese discussion is Chinese."""

import re

import pytest
from mock_server import Answer
from user import seat_of, until

from meeting_api import UserError
from meeting_formats import BUILT_IN
from meeting_text.words import translated, word
from meeting_types.phrase import Stored

QUESTION = "任务队列要不要迁移？"
TABLES = {"workshop": (), "review": ("--codebase", "src")}
NOT_PROSE = re.compile(r"`[^`\n]*`|meeting [a-z-]+( [\w -]+)?|--[\w-]+( \w+)?|[\w.:-]*[/:.][\w./:-]*\w", re.ASCII)
SENTENCE = re.compile(r"[A-Za-z']{2,}(?: [A-Za-z']+)+")


def english(user, *outputs):
    """The runs of English words that no seat wrote."""
    seats = "\n".join(message.body for message in user.open().messages() if message.by == "model")
    text = "\n".join(done.stdout + done.stderr for done in outputs).replace(str(user.cwd), "")
    return [run for run in SENTENCE.findall(NOT_PROSE.sub("·", text)) if run not in seats]


def run(user, format, *options, code=None):
    user.write("src/app.py", "x = 1\n")
    table = TABLES.get(format, ("--agents", "architect,devops"))
    return user.meeting("run", QUESTION, "--dir", "d", "--format", format, *table, *options, code=code)


@pytest.mark.parametrize("format", BUILT_IN)
def test_from_question_to_result(user, format):
    said = [run(user, format, "--runtime", "fake")]
    while user.open().wait().state == "waiting":
        said += [user.meeting("status", "d"), user.meeting("say", "d", "确认", code=2)]
        said.append(user.meeting("approve", "d", *(("--items", "全部") if format == "workshop" else ())))
    user.finished()
    said += [user.meeting(command, "d") for command in ("status", "gate", "history", "watch", "wait", "resume", "stop")]
    said.append(user.meeting("verify", "d"))
    said += [user.meeting("list"), user.meeting("show", "d", "--transcript")]
    said += [user.meeting("export", "d", "--format", "adr", "-o", "-")]
    refused = [("wrap-up",), ("approve",), ("set", "无此字段", "值"), ("show", "x/9"), ("say", " "), ("inbox", "谁")]
    refused += [("export", "-o", user.write("已有.md", "笔记")), ("fork", "--dir", "d"), ("wait", "--require", "甲")]
    refused += [("fork", "--models", "api:无此服务/x"), ("fork", "--at", "x/9")]
    for command, *arguments in refused:
        said.append(user.meeting(command, "d", *arguments, code=2))
        assert said[-1].stderr.startswith("错误：")
    assert english(user, *said) == []

    status, messages = user.json("status", "d"), user.open().messages()
    assert (status["state"], status["phase"], status["lang"]) == ("done", "concluded", "zh")
    assert all(gate["condition"].isascii() for gate in user.json("gate", "d"))
    assert not [seat["title"] for seat in status["agents"] if seat["title"] == "Software architect"]
    codes = {format, *(change.phase for change in user.open().history()), *(message.type for message in messages)}
    assert [code for code in (*codes, *status["details"]) if word(code, "zh").isascii()] == []


@pytest.mark.parametrize("format", BUILT_IN)
def test_a_stop_by_a_bad_key(api, server, format):
    server.respond = lambda request: Answer(status=401, error="密钥无效")
    said = [run(api, format, code=1), api.meeting("status", "d"), api.meeting("list")]
    assert "密钥或登录被拒绝（HTTP 401）。请更正密钥或重新登录" in said[1].stdout
    # The provider's own words follow the reason.
    for done in said:
        done.stdout, done.stderr = (re.sub(r"(?m)^[\w-]+: .*", "", text) for text in (done.stdout, done.stderr))
    assert english(api, *said) == []


def test_a_wait_for_a_provider_and_a_stop_on_request(api, server):
    server.respond = lambda request: Answer(status=429, retry_after=100) if seat_of(request) == "b" else None
    said = [api.meeting("start", QUESTION, "--dir", "d", "--agents", "a,b")]
    until(lambda: api.open().status().agents[1].waiting_for == "被限流（HTTP 429）")
    said += [api.meeting("status", "d"), api.meeting("cleanup", "d", code=2), api.meeting("stop", "d")]
    said.append(api.meeting("status", "d"))
    assert "已按要求停止" in said[-1].stdout
    assert english(api, *said) == []


def test_why_a_reply_was_sent_back(api):
    """The mock's replies are no JSON. The model is told so in English, and the person in Chinese."""
    asked = run(api, "workshop", code=3)
    assert "最后一次的问题是：回复中没有 JSON 对象" in asked.stderr
    assert api.open().messages()[0].data["problem"] == "the reply holds no JSON object"
    assert english(api, asked) == []


def test_a_reason_with_values_in_it(api, server):
    server.respond = lambda request: '{"mode": ["甲"]}'
    stored = "the deliverable '.x' collides with a.md: give it another name"
    assert translated(Stored(stored), "zh") == "交付物 '.x' 与 a.md 冲突：请换一个名称"
    nested = "the SEARCH text '甲' is not in the draft"
    advice = f"[b/0003] cannot be adopted: {nested}. Make that change with an edit of your own"
    assert "无法采纳 [b/0003]：草案中没有 SEARCH 文本 '甲'" in translated(Stored(advice), "zh")
    assert translated(Stored(theirs := "Error 500: the server is on fire"), "zh") == theirs
    asked = run(api, "review", code=3)
    assert "最后一次的问题是：JSON 结构不对：" in asked.stderr


@pytest.mark.parametrize(
    "options",
    [
        "--agents a",
        "--agents a,a",
        "--max-meeting 0",
        "--format review",
        "--format chaired --scenario 无",
        "--choices 甲",
        "--choices 甲,乙 --require 丙",
        "--codebase 无",
        "--codebase empty",
        "--diff main --codebase src",
        "--context-file 图.png",
        "--agents a,b --stances 丙=反对",
        "--models pi",
        "--models api:openai/m1",
        "--table 无",
        "--dir d",
        "--output-dir 图.png",
    ],
)
def test_a_start_that_is_refused(user, options):
    user.create(QUESTION)
    user.write("src/app.py", "x = 1\n")
    user.write("图.png", b"\x89PNG\r\n")
    (user.cwd / "empty").mkdir()
    refused = user.meeting("run", QUESTION, "--runtime", "fake", *options.split(), code=2)
    assert refused.stderr.startswith("错误：")
    assert english(user, refused) == []


def test_a_start_with_no_runtime_and_a_question_in_a_file(user):
    user.create(QUESTION)
    user.meeting("spec", "s", "--topic", QUESTION)
    said = [user.meeting("run", "--spec", "s", *more, code=2) for more in ((), ("--result-writer", "谁"))]
    assert "没有可用的运行时" in said[0].stderr
    assert english(user, *said) == []


def test_a_start_that_the_config_file_stops(user):
    user.create(QUESTION)
    for saved in ("max_meeting = 0", 'agents = "a,a"'):
        user.write(user.home / ".config/agents-meeting/config.toml", f"[defaults]\n{saved}\n")
        refused = user.meeting("run", QUESTION, "--runtime", "fake", code=2)
        assert refused.stderr.startswith("错误：")
        assert english(user, refused) == []


def test_a_bad_config_file_is_refused_in_chinese_at_every_way_in(user):
    user.create(QUESTION)
    user.meeting("spec", "spec")
    user.write(user.home / ".config/agents-meeting/config.toml", "[defaults]\nmax_meeting = 0\n")
    refused = [user.script("--dir", "e", "--topic", QUESTION, code=2)]
    refused.append(user.meeting("skill", "start", "spec", "--lang", "zh", code=2))
    assert english(user, *refused) == [] and all("--max-meeting 不能是" in one.stderr for one in refused)


def test_a_log_that_breaks_a_rule(user):
    discussion = user.hold(QUESTION)
    user.git(".", "clone", "-q", discussion.path / "repo.git", "copy")
    user.write("copy/a/0001.md", "改写")
    user.git("copy", "commit", "-qam", "改写")
    assert "它改动了先前的文件 a/0001.md" in user.meeting("verify", "copy", code=1).stdout


def test_an_engine_that_fails(user, monkeypatch):
    monkeypatch.setattr("meeting_host.host.Host.observe", lambda *_: 1 / 0)
    with pytest.raises(ZeroDivisionError):
        user.hold(QUESTION)
    assert user.open().status().reason.startswith("引擎出错：ZeroDivisionError(")


def test_the_question_for_a_follow_up_and_a_saved_result(user):
    asked = user.meeting("run", QUESTION, "--dir", "d", "--runtime", "fake", "--interactive", input="\n")
    assert "还有要补充的吗" in asked.stderr
    assert "已删除" in user.meeting("cleanup", "d").stderr
    assert "已存档" in user.meeting("list").stdout


def test_a_persons_words_are_never_taken_for_ours(user):
    discussion = user.hold(QUESTION, format="workshop")
    with pytest.raises(UserError, match=re.escape("没有条目“none {}”")):
        discussion.approve(["none {}"])
    user.meeting("say", "d", "unknown")
    assert discussion.message("human/0001").body == "unknown"
