"""What seats share is sent as one prefix, and what one seat writes may cross another's."""

import asyncio

import pytest
from agent_tools import MODELS
from mock_server import Answer, MockServer
from prefix_cache import PrefixCache
from user import in_turn, instructions_of, kind_of, seat_of, until

from meeting_seats.head_start import LONGEST_WAIT_SECONDS, SMALLEST_PREFIX, HeadStarts
from meeting_types import Failure, Prompt, Seat

BACKGROUND = "The queue holds forty jobs a second at noon. " * 500
TABLE = {"agents": None, "max_meeting": 1}


def openings(server):
    return {seat_of(request): request for request in server.requests if kind_of(request) == "opening"}


def test_seats_share_everything_before_their_names_and_roles(user):
    user.write("project/queue.py", "RETRIES = 3\n")
    with MockServer() as server:
        user.install(server, "openai")
        user.hold("Kafka?", models="api:openai/m1", background="We are two.", codebase="project", **TABLE)
    first = openings(server)
    assert len({request.system for request in server.requests}) == 1
    [shared] = {request.prompt.partition("You are `")[0] for request in first.values()}
    assert all(part in shared for part in ("Kafka?", "We are two.", "RETRIES = 3"))
    for request in server.requests:
        assert ("You look for the simplest thing" in instructions_of(request)) == (seat_of(request) == "pragmatist")


@pytest.mark.parametrize("tool", ["openai", "anthropic", "pi"])
def test_only_one_seat_pays_to_cache_a_large_prefix(user, tool):
    cache = PrefixCache()
    with MockServer(lambda request: cache.billed(request, Answer("Yes.\n\n[[pass]]", delay=0.1))) as server:
        user.install(server, tool)
        user.hold(models=MODELS[tool], background=BACKGROUND, **TABLE)
    assert [answer.cached_tokens > len(BACKGROUND) / 4 for answer in cache.answers[:3]] == [False, True, True]


class HeldClock:
    def __init__(self):
        self.asked, self.over = [], asyncio.Event()

    async def sleep(self, seconds):
        self.asked.append(seconds)
        await self.over.wait()


def sent_before_and_after(release=None, may_share=True, models=("m", "m", "m"), shared=SMALLEST_PREFIX):
    """How many of three requests are out before, and after, something happens to the first."""

    async def scene():
        starts, clock, sent, outcome = HeadStarts(lambda seat: may_share), HeldClock(), [], asyncio.Future()

        async def ask(number, model):
            seat = Seat(name=f"s{number}", runtime="api", model=model)
            prompt = Prompt(text="x" * shared + seat.name, fresh=True, shared=shared)
            async with starts.in_order(seat, "Rules", prompt, clock) as to_send:
                sent.append(to_send)
                await (asyncio.Future() if number else outcome)

        async def settled():
            for _ in range(10):
                await asyncio.sleep(0)
            return len(sent)

        tasks = [asyncio.create_task(ask(*numbered)) for numbered in enumerate(models)]
        before = await settled()
        if release:
            release(sent[0], outcome, clock)
        after = await settled()
        for task in tasks:
            task.cancel()
        await asyncio.gather(*tasks, return_exceptions=True)
        assert set(clock.asked) <= {LONGEST_WAIT_SECONDS}
        return before, after

    return asyncio.run(scene())


RELEASES = {
    "its response begins": lambda prompt, outcome, clock: prompt.on_text(""),
    "it ends and never said so": lambda prompt, outcome, clock: outcome.set_result(None),
    "it fails": lambda prompt, outcome, clock: outcome.set_exception(Failure("server")),
    "it is withdrawn": lambda prompt, outcome, clock: outcome.cancel(),
    "it stays silent": lambda prompt, outcome, clock: clock.over.set(),
}


@pytest.mark.parametrize("event", RELEASES)
def test_the_others_follow_the_first_seat_when(event):
    assert sent_before_and_after(RELEASES[event]) == (1, 3)


@pytest.mark.parametrize("table", [{"shared": SMALLEST_PREFIX - 1}, {"models": "abc"}, {"may_share": False}], ids=str)
def test_nobody_waits_for_a_cache_that_would_not_help(table):
    assert sent_before_and_after(**table) == (3, 3)


@pytest.mark.parametrize(("sentences", "whole"), [(20, True), (400, False)])
def test_the_reminder_keeps_the_options_at_the_end_of_a_question(user, sentences, whole):
    question = "Which queue? " + "我们每天有很多任务。" * sentences + " (A) Kafka or (B) Postgres?"
    with MockServer() as server:
        user.install(server, "openai")
        user.hold(question, models="api:openai/m1", max_meeting=2)
    for later in (request.prompt for request in server.requests[2:]):
        assert "Which queue?" in later and "(A) Kafka or (B) Postgres?" in later
        assert (question in later, "without its middle" in later) == (whole, not whole)


def test_a_seat_is_told_who_is_writing_and_which_messages_crossed(user):
    def respond(request):
        place = (seat_of(request), sum(role == "user" for role, _ in request.messages))
        if place == ("a", 2):
            until(lambda: any(message.id == "b/0002" for message in user.open().messages()))

    with MockServer(respond) as server:
        user.install(server, "openai")
        user.hold(models="api:openai/m1", max_meeting=3)
    prompts = {seat: [r.prompt for r in server.requests if seat_of(r) == seat] for seat in "ab"}
    assert "same time as you: b." in prompts["a"][1] and "same time as you: a." in prompts["b"][1]
    assert '<message id="a/0002" from="a" type="message" written-before-reading="b/0002">' in prompts["b"][2]
    assert '<message id="b/0002" from="b" type="message">' in prompts["a"][2]
    assert not any("same time as you" in request.prompt for request in server.requests if kind_of(request) != "turn")
    user.finished()


def test_a_writer_is_told_why_a_vote_did_not_count(api, server):
    replies = {("a", "vote"): ["Only if it is fixed.\n[[pass]]", "Fix it.\n[[object]]"]}
    server.respond = in_turn(replies)
    api.hold(max_meeting=1)
    revising = [request.prompt for request in server.requests if kind_of(request) == "draft"][1]
    assert "did not count: it ends in [[pass]], but its words read as a" in revising
