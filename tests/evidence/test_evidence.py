"""Look-ups, checked citations and the model's window, through real runtimes on the mock server."""

import re

import pytest
from agent_tools import MODELS
from mock_server import Answer
from user import in_turn, kind_of, seat_of, until

import fake_agent
from meeting_api import prepare, verify
from meeting_formats import BUILT_IN

HIDDEN = "RETRY_CEILING = 17  # nobody would search for this"
CITED = "zeta/limits.py:3"


@pytest.fixture
def project(user):
    """More code about queues than a brief holds, and one line elsewhere that no question finds."""
    for number in range(60):
        body = "".join(f"def queue_step_{number}_{n}(job):\n    return job.queue.push({n})\n" for n in range(45))
        user.write(f"shop/queue/part{number}.py", body)
    user.write("shop/zeta/limits.py", f"import os\n\n{HIDDEN}\n")
    user.write("shop/README.md", "A shop.\n")
    return {"codebase": "shop", "max_meeting": 1}


def everything_in(request):
    return "\n".join([request.system, *(text for _, text in request.messages)])


def last_line(request):
    return request.prompt.rstrip().rpartition("\n")[2]


def test_seats_of_every_runtime_find_a_line_that_is_in_no_brief(user, server, project):
    user.install(server, "pi", "claude", "codex", "openai")
    secret = "ghp_" + "a1B2c3D4e5" * 3 + "Zy9Xw8"
    user.write("shop/zeta/client.py", f'TOKEN = "{secret}"\n')
    user.write("shop/id_rsa", "-----BEGIN OPENSSH " + "PRIVATE KEY-----\n" + "b3BlbnNzaC1rZXk" * 9 + "\n")
    stored = user.cwd / "discussion-d/codebase/shop/zeta"

    def respond(request):
        seat, kind = seat_of(request), kind_of(request)
        if kind == "opening" and HIDDEN not in everything_in(request):
            tools = {
                "p": ("read", {"path": f"{stored}/limits.py"}),
                "c": ("Read", {"file_path": f"{stored}/limits.py"}),
            }
            if seat in tools:
                # Fewer tokens would pass for a prompt that the server has cut.
                return Answer(tool=tools[seat], input_tokens=30_000)
            return "[[grep RETRY_]]\n[[read client.py]]\n[[read id_rsa]]"
        return f"Keep it, since {CITED} says `RETRY_CEILING = 17`." if kind in ("opening", "draft") else None

    server.respond = respond
    models = f"p={MODELS['pi']},c={MODELS['claude']},x={MODELS['codex']},a={MODELS['openai']}"
    flags = ("--dir", "d", "--agents", "p,c,x,a", "--models", models, "--codebase", "shop", "--max-meeting", 1)
    result = user.meeting("run", "Should the job queue push in steps?", *flags).stdout

    firsts = [request for request in server.requests if len(request.messages) == 1]
    assert {seat_of(request) for request in firsts} >= set("pxa")
    assert all("job.queue.push" in r.prompt and HIDDEN not in r.prompt for r in firsts)
    assert all(len(everything_in(request)) <= 100_000 for request in firsts)
    assert result.rstrip().endswith(f"shop/{CITED}\n\n    3: {HIDDEN}")
    for seat, done in {"p": "read shop/zeta/limits.py", "c": "read shop/zeta/limits.py", "x": "grep RETRY_"}.items():
        assert re.search(rf"- {seat}: was shown [\d,]+ lines from \d+ files. It looked up: {re.escape(done)}", result)
    assert user.open().message("a/0001").usage.calls == 2
    user.finished()
    user.settle()
    kept = [path.read_bytes() for path in user.open().path.rglob("*") if path.is_file()]
    sent = [str(request.body).encode() for request in server.requests]
    assert not [data for data in kept + sent if secret.encode() in data or b"b3BlbnNzaC1rZXk" in data]


def test_look_ups_are_bounded_and_the_turn_keeps_its_last_line(api, server, project):
    asks = "\n".join(f"[[read queue/part{number}.py]]" for number in range(12))
    server.respond = lambda r: f"I sign.\n[[pass]]\n{asks}" if (seat_of(r), kind_of(r)) == ("a", "vote") else None
    vote = api.hold("The queue?", **project).state().last("pass", author="a")
    requests = [r for r in server.requests if (seat_of(r), kind_of(r)) == ("a", "vote")]
    assert len(requests) == vote.usage.calls == 5
    assert len({last_line(request) for request in requests}) == 1
    assert requests[1].prompt.count("<look-up ") == len(vote.looked_up) == 8
    assert "Only your first 8" in requests[1].prompt
    assert "This is your last round" in requests[3].prompt
    assert "That was your last round" in requests[4].prompt
    assert not any('type="pass"' in everything_in(request) for request in requests)
    assert vote.body == "I sign."


LOOK_UPS = [
    ("[[read limits.py:3]]", f"3: {HIDDEN}"),
    ("Let me check. `[[READ ./shop/zeta/limits.py:L2–L3]]`", f"Lines 2-3 of 3:\n2: \n3: {HIDDEN}"),
    ("```\n- 【【read zeta\\limits.py】】\n```", HIDDEN),
    ("[[read zeta/limit.py]]", "no such path. The nearest:\nshop/zeta/limits.py"),
    ("[[read ../repo.git/HEAD]] [[read /etc/hostname]]", "no such path"),
    ("[[read limits.py:50-60]]", "has 3 lines"),
    ("[[read big.txt]]", "For the rest: [[read shop/big.txt:"),
    ("[[list .]]", "shop/zeta/limits.py"),
    ("[[read zeta]]", "limits.py"),
    ("[[grep retry_c[a-z]+ = 1[0-9]]]", f"shop/{CITED}: {HIDDEN}"),
    ('[[grep "push(44)" shop/queue/part7.py]]', "shop/queue/part7.py:90:"),
    ("[[grep RETRY_C shop]]", HIDDEN),
    ("[[grep RETRY_C zeta]]", HIDDEN),
    ("[[grep def queue]]", "More matching lines are in:"),
    ("[[grep RETRY_C|zz queue]]", "`queue` was read as part of the pattern. To search only there, write `queue/`."),
    ("[[grep RETRY_C|step_7_44 queue/]]", "shop/queue/part7.py:89:"),
    ("[[grep (a+)+b]]", "No line matches."),
    ("[[grep (]]", "queue_step"),
]


@pytest.mark.parametrize("voter", "ab")
def test_a_second_vote_gets_only_the_cited_lines_that_are_new(api, server, project, voter):
    edit = "No.\n<<<<<<< SEARCH\nKeep it\n=======\nBy queue/part7.py:90, keep it\n>>>>>>> REPLACE\n[[object]]"
    replies = {("b", "draft"): [f"Keep it, as {CITED} shows.", "[[adopt a]]"], ("a", "vote"): [edit]}
    server.respond = in_turn(replies)
    api.hold("The queue?", **project)
    first, second = (r.prompt for r in server.requests if (seat_of(r), kind_of(r)) == (voter, "vote"))
    assert HIDDEN in first and HIDDEN not in second
    assert f"for an earlier vote: {CITED}.\n" in second and "push(44)" in second


def test_a_writer_whose_conversation_began_again_gets_the_cited_lines_again(api, server, project):
    edit = "No.\n<<<<<<< SEARCH\nKeep it\n=======\nDo keep it\n>>>>>>> REPLACE\n[[object]]"
    replies = {("b", "draft"): [f"Keep it, as {CITED} shows.", "[[adopt a]]"], ("a", "vote"): [edit]}
    # A reply this long ends its author's conversation.
    replies["b", "vote"] = ["I sign. " * 5000 + "\n[[pass]]"]
    server.respond = in_turn(replies)
    api.hold("The queue?", **project)
    second = [r for r in server.requests if (seat_of(r), kind_of(r)) == ("b", "vote")][1]
    assert HIDDEN in second.prompt and everything_in(second).count(HIDDEN) == 1


def test_look_ups_as_models_write_them(api, server, project):
    api.write("shop/big.txt", ("a" * 200 + "\n") * 5000)
    cases = {f"s{number}": case for number, case in enumerate(LOOK_UPS)}
    server.respond = lambda request: "[[choose A]]" if request.messages[1:] else cases[seat_of(request)][0]
    api.hold("The queue?", **project, agents=list(cases), choices="A,B", vote_only=True)
    answers = {seat_of(request): request.prompt for request in server.requests if request.messages[1:]}
    assert [case for seat, case in cases.items() if case[1] not in answers[seat]] == []
    assert max(map(len, answers.values())) < 27_000


def test_no_look_ups_are_offered_when_the_brief_is_everything(api, server):
    api.write("tiny/app.py", "print(1)\n")
    result = api.hold(codebase="tiny", max_meeting=1).result()
    assert len(server.requests) == 5
    assert not any("[[read" in everything_in(request) for request in server.requests)
    assert "a: was shown all of it." in result


def test_a_rebuilt_conversation_has_what_was_looked_up_and_a_killed_turn_starts_again(api, server, project):
    def respond(request):
        if seat_of(request) == "a" and HIDDEN not in everything_in(request):
            return "[[read zeta/limits.py]]"
        if (seat_of(request), kind_of(request)) == ("a", "vote") and not killed:
            return (
                Answer(hang=True) if "A shop." in request.prompt and len(request.messages) > 5 else "[[read README.md]]"
            )
        return None

    killed, server.respond = [], respond
    api.meeting("start", "The queue?", "--dir", "d", "--agents", "a,b", "--codebase", "shop", "--max-meeting", 1)
    until(lambda: any('request="read shop/README.md' in request.prompt for request in server.requests))
    for process in api.processes():
        process.kill()
    api.settle()
    killed.append(len(server.requests))
    api.meeting("resume", "d")
    assert api.finished().outcome == "consensus"
    (rebuilt,) = [request for request in server.requests[killed[0] :] if seat_of(request) == "a"]
    assert len(rebuilt.messages) == 1
    assert HIDDEN in rebuilt.prompt


def test_an_external_seat_looks_things_up(user, project):
    flags = ("--dir", "d", "--agents", "a,b", "--models", "a=external,b=fake", "--codebase", "shop")
    user.meeting("start", "The queue?", *flags)
    assert "# Looking things up" in user.meeting("inbox", "d", "a", "--wait").stdout
    assert "read the inbox again" in user.meeting("post", "d", "a", "[[grep RETRY_]]").stdout
    assert HIDDEN in user.meeting("inbox", "d", "a").stdout
    assert user.meeting("post", "d", "a", f"See {CITED}.").stdout == "a/0001 message\n"
    assert user.open().message("a/0001").looked_up == ("grep RETRY_",)


def test_choosing_a_mode_needs_only_the_map(here, project):
    (prompt,) = prepare(format="review", runtime="fake", codebase="shop").first_prompts().values()
    assert "queue/" in prompt
    assert "job.queue.push" not in prompt


TRUE = [
    "shop/zeta/limits.py:3",
    "`zeta/limits.py:1-3`",
    "见limits.py：3处",
    "(limits.py#L3)",
    "/any/discussion-d/codebase/shop/zeta/limits.py:3:5",
    "limits.py:1,3",
    "Makefile:1",
    "`my docs/read me.md:1`",
    "app/[id]/page.tsx:1",
    "文档/说明.md:1",
    "limits.py:3 says `RETRY_CEILING=17`",
    'the comment "nobody would search for this" (limits.py:3)',
    "limits.py:3:\n```python\n3: RETRY_CEILING = 17\n```",
    "`ceiling()` (limits.py:3)",
    "keep the default for `mode: 'always'` (limits.py:3)",
    "不再重试，当 `retries == 17`（limits.py:3）",
    "Change limits.py:3:\n```python\nRETRY_CEILING = 99\n```",
    "a/util.py:1, and util.py:1 again",
]
FALSE = {
    "limits.py:9999": "no-line",
    "limits.py:0": "no-line",
    "limits.py:2-4": "no-line",
    "_client.py:12": "no-file",
    "见_client.py:12处": "no-file",
    "queue/limits.py:3": "no-file",
    "util.py:1": "ambiguous",
    "limits.py:3 says `RETRY_CEILING = 71`": "misquoted",
    'limits.py:3 ("retries are never capped")': "misquoted",
    "`assert ceiling > 0` (limits.py:3)": "misquoted",
    "`limits.py:3`:\n```\nraise Exhausted\n```": "misquoted",
    "limits.py:3 写着“重试次数没有上限”": "misquoted",
}
NO_CITATION = "host:8080 12:30 postgres:16 python:3.11 db.example.com:5432 127.0.0.1:80 http://x.io/limits.py:80 a/b:16"


def test_what_counts_as_a_citation_and_which_are_false(api, server):
    for path in (
        "Makefile",
        "my docs/read me.md",
        "app/[id]/page.tsx",
        "文档/说明.md",
        "a/util.py",
        "b/util.py",
        "postgres",
    ):
        api.write(f"shop/{path}", "one\n")
    api.write("shop/zeta/limits.py", f"import os\n\n{HIDDEN}\n")
    texts = {f"s{number}": text for number, text in enumerate([*TRUE, *FALSE, NO_CITATION])}
    server.respond = lambda request: f"{texts[seat_of(request)]}\n\n[[choose A]]"
    state = api.hold(agents=list(texts), codebase="shop", choices="A,B", vote_only=True).state()
    found = {text: {c.problem for c in state.replies(seat)[0].citations} for seat, text in texts.items()}
    assert found == {**{text: {None} for text in TRUE}, **{t: {p} for t, p in FALSE.items()}, NO_CITATION: set()}


@pytest.mark.parametrize("second", ["Keep it: gone.py:4 and limits.py:3.", Answer(status=401)], ids=["again", "fails"])
def test_a_draft_with_a_false_citation_is_sent_back_once_and_then_named(api, server, project, second):
    def respond(request):
        if kind_of(request) == "draft":
            return second if "is sent back" in request.prompt else "Keep it: gone.py:4, limits.py:3, limits.py:9999."
        return "As limits.py:77 shows." if (seat_of(request), kind_of(request)) == ("a", "opening") else None

    server.respond = respond
    result = api.hold("The queue?", **project).result()
    asked, sent_back = [request.prompt for request in server.requests if kind_of(request) == "draft"]
    assert "faulty citations in [a/0001]: `limits.py:77` (the file has no such line)" in asked
    assert "`gone.py:4` (the snapshot has no such file); `limits.py:9999`" in sent_back
    votes = {seat_of(request): request.prompt for request in server.requests if kind_of(request) == "vote"}
    assert all(f"3: {HIDDEN}" in prompt and "`gone.py:4`" in prompt for prompt in votes.values())
    assert "in your message [a/0001]" in votes["a"]
    assert re.search(r"False citations in \[b/\d+\]: gone.py:4 \(no such file\)", result)
    assert ("limits.py:9999" in result) == isinstance(second, Answer)
    assert verify(api.open().path).ok


def tokens_in(request):
    return len(everything_in(request).encode()) // 4


@pytest.mark.parametrize("error", ["This model's maximum context length is 16384 tokens.", "Prompt is too long"])
def test_a_refusal_reveals_the_window_and_the_window_is_used(api, server, project, error):
    server.respond = lambda r: (
        Answer(status=400, error=error) if tokens_in(r) > 16384 else Answer(input_tokens=tokens_in(r))
    )
    discussion = api.hold("The queue?", **project)
    requests = [request for request in server.requests if seat_of(request) == "a"]
    assert [tokens_in(request) > 16384 for request in requests] == [True, False, False]
    assert tokens_in(requests[1]) > 7000
    lines = len(re.findall(r"^\d+: ", requests[1].prompt, re.MULTILINE))
    assert f"a: was shown {lines:,} lines" in discussion.result()


@pytest.mark.parametrize("cut_to", [4096, 2050])
@pytest.mark.parametrize("with_code", [True, False])
def test_a_reply_made_on_a_silently_cut_prompt_is_not_kept(api, server, project, cut_to, with_code):
    """As Ollama: old messages are dropped until the rest fit, and a last one that is too long is cut."""

    def respond(request):
        sizes = [len(text.encode()) // 4 for _, text in request.messages]
        while (count := len(request.system) // 4 + sum(sizes)) > 4096 and sizes[1:]:
            sizes.pop(0)
        if tokens_in(request) > 4100:
            return Answer("Blind words.\n[[pass]]", input_tokens=cut_to if count > 4096 else count)
        ending = "[[pass]]" if kind_of(request) == "vote" else ""
        return Answer("A fair point about the queue. " * 40 + f"\n{ending}", input_tokens=count)

    server.respond = respond
    discussion = api.hold("The queue?", **(project if with_code else {}) | {"max_meeting": 5})
    assert discussion.status().outcome == "consensus"
    assert "Blind words" not in discussion.transcript()
    assert sorted(seat_of(r) for r in server.requests if tokens_in(r) > 4100) == ["a", "b"]
    assert all("The queue?" in everything_in(request) for request in server.requests)
    assert not with_code or all("job.queue.push" in everything_in(request) for request in server.requests)


@pytest.mark.parametrize("source", ["option", "provider", "price library"])
def test_a_known_window_sizes_the_first_prompt(api, server, project, source):
    provider = f'[providers.lab]\nbase_url = "{server.url}/v1"\nwindow = 8192\n'
    api.write(api.home / ".config/agents-meeting/config.toml", provider)
    known = {
        "option": {"window": 8192},
        "provider": {"models": "api:lab/m"},
        "price library": {"models": "openai/gpt-4"},
    }
    api.hold("The queue?", **project, **known[source])
    assert len(server.requests) == 5
    assert all(3000 < tokens_in(request) < 6600 for request in server.requests)
    assert len({request.prompt.partition("At the table")[0] for request in server.requests[:2]}) == 1


def test_the_author_of_a_huge_reply_gets_it_back_cut(api, server):
    server.respond = lambda r: "word " * 200_000 if (seat_of(r), kind_of(r)) == ("a", "opening") else None
    api.hold(max_meeting=3)
    assert max(len(everything_in(request)) for request in server.requests) < 50_000


@pytest.mark.parametrize("format_name", BUILT_IN)
def test_citations_are_checked_in_every_format(user, project, format_name, monkeypatch):
    script = fake_agent.plain_reply
    cite = lambda text: re.sub(r"(?i)(script\w*)", r"\1 (gone.py:4, limits.py:3)", text, count=1)  # noqa: E731
    monkeypatch.setattr(fake_agent, "plain_reply", lambda wake, random: cite(script(wake, random)))
    seats = {"agents": None} if format_name in ("review", "workshop") else {}
    result = user.hold("The queue?", codebase="shop", format=format_name, yes=True, **seats).result()
    assert "gone.py:4 (no such file)" in result
    assert f"3: {HIDDEN}" in result
