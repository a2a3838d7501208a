"""`meeting mcp`, driven by the official client."""

import asyncio
import json
import shutil
import threading

from mock_server import Answer
from user import kind_of, seat_of


class Session:
    def __init__(self, client):
        self.client, self.progress = client, []

    async def call(self, tool, **arguments):
        async def note(progress, total, message):
            self.progress.append((progress, message))

        result = await self.client.call_tool(tool, arguments, progress_callback=note)
        assert not result.is_error, result.content
        return result.structured_content or result.content[0].text

    async def refusal(self, tool, **arguments):
        result = await self.client.call_tool(tool, arguments)
        assert result.is_error, result.content
        return result.content[0].text


def converse(user, talk, mode="auto"):
    import mcp  # Here, so that only the worker that runs these tests waits for it.

    async def main():
        program = shutil.which("meeting", path=user.env["PATH"])
        server = mcp.StdioServerParameters(command=program, args=["mcp", "--cwd", str(user.cwd)], env=user.env)
        async with mcp.Client(server, mode=mode) as client:
            await talk(Session(client))

    asyncio.run(main())


def test_a_client_holds_a_whole_discussion(user, server):
    user.install(server, "openai")
    go_on = threading.Event()

    def respond(request):
        go_on.wait(60)
        return Answer("Too risky.\n\n[[dissent]]" if (kind_of(request), seat_of(request)) == ("vote", "b") else None)

    server.respond = respond

    async def talk(session):
        started = await session.call("start", topic="迁移?", agents=["a", "b"], models="api:openai/m1", max_meeting=1)
        it = {"discussion": started["path"]}
        assert "OPENAI_API_KEY" in started["bills"]["a"]
        assert (await session.call("wait", timeout=0.1, **it))["state"] == "running"
        assert "no result yet" in await session.refusal("read", **it)
        assert (await session.call("stop", **it))["state"] == "stopped"
        await session.call("say", text="We have two engineers.", **it)
        assert (await session.call("resume", **it))["state"] == "running"
        go_on.set()
        done = await session.call("wait", **it)
        assert (done["state"], done["outcome"]) == ("done", "split")
        assert "Too risky." in done["text"]
        assert await session.call("read", **it) == done["text"]
        assert session.progress == sorted(set(session.progress))
        assert any("dissent" in message for _, message in session.progress)
        assert "We have two engineers." in await session.call("read", what="transcript", **it)
        assert await session.call("read", what="human/1", offset=8, **it) == "two engineers."
        assert [seat["vote"] for seat in (await session.call("check", **it))["agents"]] == ["pass", "dissent"]

    converse(user, talk)


def test_a_client_approves_a_gate_and_finds_no_way_to_free_the_seats(user):
    user.hold(tools="full", dir="free", max_meeting=1)
    user.write(user.home / ".config/agents-meeting/config.toml", '[defaults]\ntools = "full"\nextensions = true\n')
    before = user.open("free").messages()

    async def talk(session):
        tools = {tool.name: tool for tool in (await session.client.list_tools()).tools}
        assert list(tools) == ["start", "check", "wait", "read", "say", "approve", "stop", "resume", "fork", "list"]
        assert all(tool.description for tool in tools.values())
        assert tools["start"].input_schema["properties"]["tools"]["enum"] == ["none", "read"]
        asked = {"topic": "Why?", "runtime": "fake", "dir": "d"}
        assert "'full'" in await session.refusal("start", tools="full", **asked)
        assert "extensions" in await session.refusal("start", extensions=True, **asked)
        assert "Standard input" in await session.refusal("start", context_file="-", **asked)
        assert "no question" in await session.refusal("start", runtime="fake")
        assert "no discussion" in await session.refusal("check", discussion="d")
        for tool, arguments in {"say": {"text": "Go on"}, "approve": {}, "resume": {}, "fork": {}}.items():
            assert "Only the user" in await session.refusal(tool, discussion="free", **arguments)

        await session.call("start", format="workshop", **asked)
        assert (await session.call("wait", discussion="d"))["state"] == "waiting"
        await session.call("approve", discussion="d", force=True)

    converse(user, talk, mode="legacy")
    assert not user.open().setup().config.unconfined
    assert user.open().state().last("approve")
    assert user.open("free").messages() == before


def test_a_client_gates_forks_lists_and_reads_in_pages_of_bytes(user):
    user.hold("迁" * 7000, choices="merge,block", max_meeting=1)

    async def talk(session):
        cost = (await session.call("start", topic="Why?", runtime="fake", dry_run=True))["cost"]
        assert 0 < cost["likely"]["input_tokens"] < cost["highest"]["input_tokens"]
        assert [found["topic"][0] for found in (await session.call("list"))["discussions"]] == ["迁"]
        done = await session.call("wait", discussion="d", require="merge")
        assert done["met"] == (done["unmet"] is None) and len(json.dumps(done, ensure_ascii=False).encode()) < 10_000
        assert "neither" in await session.refusal("wait", discussion="d", require="ship")
        whole, more = "", True
        while more:
            page = await session.call("read", discussion="d", offset=len(whole))
            assert len(page.encode()) < 10_000
            text, more, _ = page.partition("\n\n(There is more.")
            whole += text
        assert whole == user.open().result()
        assert (await session.call("read", discussion="d", what="adr")).startswith("---\nstatus: proposed")
        assert (await session.call("fork", discussion="d", say="And now?"))["path"].endswith("d-fork")

    converse(user, talk)


def test_a_follow_up_shows_todays_code_unless_the_snapshot_is_kept(user):
    user.write("p/a.py", "x = 1\n")
    discussion = user.hold(codebase="p", max_meeting=1)
    user.write("p/a.py", "x = 2\n")

    async def talk(session):
        for keep in (True, False):
            await session.call("say", discussion="d", text="Look again.", keep_snapshot=keep)
            assert (await session.call("wait", discussion="d"))["state"] == "done"
            assert ("follow-up.diff" in discussion.state().files) != keep

    converse(user, talk)


def test_a_bad_config_file_is_refused_in_the_language_of_the_question(user):
    user.write(user.home / ".config/agents-meeting/config.toml", "[defaults]\nmax_meeting = 0\n")

    async def talk(session):
        assert (await session.refusal("start", topic="Which queue?")).startswith("In ")
        assert "--max-meeting 不能是" in await session.refusal("start", topic="队列该怎么选？")

    converse(user, talk)
