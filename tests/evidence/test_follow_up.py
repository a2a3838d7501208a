"""A follow-up sees today's code."""

import os
import shutil
import threading

import pytest
from mock_server import Answer
from user import kind_of, seat_of, until

from meeting_api import Discussion, verify
from meeting_evidence import choosing, taking, versions

OLD, NEW = "def net(amount):\n    return amount * 2\n", "# Mended.\n\ndef net(amount):\n    return amount * 1\n"


@pytest.fixture
def shop(api, server):
    def respond(request):
        if kind_of(request) in ("opening", "draft"):
            is_new = "4:     return amount * 1" in "".join(text for _, text in request.messages)
            return "price.py:4 says `return amount * 1`." if is_new else "price.py:2 says `return amount * 2`."
        return None

    server.respond = respond
    api.write("shop/price.py", OLD)
    api.write("shop/old/gone.py", "GONE = 1\n")
    return api


def hold(shop, **options):
    return shop.hold(codebase="shop", max_meeting=1, **options)


def mend(shop):
    shop.write("shop/price.py", NEW)
    shop.write("shop/fresh.py", "FRESH = 1\n")
    shutil.rmtree(shop.cwd / "shop/old")


def stored(discussion):
    folder = discussion.path / "codebase/shop"
    return {str(path.relative_to(folder)): path.is_dir() or path.read_text() for path in folder.rglob("*")}


def test_the_seats_get_the_new_code_and_old_citations_keep_their_lines(shop, server):
    discussion = hold(shop)
    first, asked = stored(discussion), len(server.requests)
    mend(shop)
    shop.write("shop/.env", "KEY=hunter2-again\n")
    assert "Files changed: 3" in shop.meeting("say", "d", "Look again.").stderr
    shop.finished()
    prompt = server.requests[asked].prompt
    assert "+    return amount * 1" in prompt
    assert "[a/0001] cites the old version of a file that has changed since: price.py:2" in prompt
    assert not any("hunter2" in request.prompt for request in server.requests)
    assert "this result rests on the new code" in discussion.result()
    assert "4:     return amount * 1" in discussion.result()
    assert "False citations" not in discussion.result()
    assert stored(discussion) == {"price.py": NEW, "fresh.py": "FRESH = 1\n"}
    assert [discussion.code("price.py", at) for at in ("a/0001", "human/0001", None)] == [OLD, NEW, NEW]
    assert (discussion.code("fresh.py", "a/0001"), discussion.code("gone.py", "a/0001")) == (None, "GONE = 1\n")
    assert str(shop.root) not in shop.git(discussion.path / "repo.git", "log", "-p", "main")

    shop.meeting("fork", "d", "--at", "a/0001", "--dir", "early")
    shop.finished("early")
    assert stored(shop.open("early")) == first
    shop.meeting("say", "early", "And now?")
    shop.finished("early")
    assert stored(shop.open("early")) == stored(discussion)
    shop.settle()
    assert "-kept" not in shop.meeting("cleanup", "d").stdout + shop.meeting("cleanup", "early").stdout


def test_only_what_may_have_changed_is_screened_again(shop, monkeypatch):
    shop.write("shop/settings.py", 'password = "hunter2-again"\n')
    shop.write("shop/same.py", "SAME = 1\n")
    discussion = hold(shop)
    before = (price := shop.cwd / "shop/price.py").stat()
    price.write_text(OLD.replace("2", "3"))
    os.utime(price, ns=(before.st_atime_ns, before.st_mtime_ns))
    (discussion.path / "codebase/shop/old/gone.py").write_text("A person's note.\n")
    screened, screen = [], choosing.screen
    monkeypatch.setattr(choosing, "screen", lambda path, *rest, **named: screened.append(path) or screen(path, *rest))
    with shop.in_this_process():
        said = discussion.say("Look again.")
    shop.finished()
    assert screened == ["shop/old/gone.py", "shop/price.py", "shop/settings.py"]
    assert (said.data["changed"], said.data["codebase"]["files"], said.data["codebase"]["masked"]) == (1, 4, 1)
    assert discussion.code("price.py") == OLD.replace("2", "3")


def test_a_fork_at_the_tip_votes_again_on_the_new_code(shop):
    parent = hold(shop)
    mend(shop)
    shop.meeting("fork", "d", "--dir", "new")
    shop.meeting("fork", "d", "--dir", "same", "--keep-snapshot")
    shop.finished("new"), shop.finished("same")
    assert "price.py:4" in shop.open("new").verdict().draft
    assert parent.code("price.py") == shop.open("same").code("price.py") == OLD


@pytest.mark.parametrize("case", ["kept", "removed", "copied", "another user", "a link"])
def test_the_verdict_says_when_the_code_is_old(shop, case):
    discussion = hold(shop)
    mend(shop)
    if case in ("removed", "a link"):
        (shop.cwd / "shop").rename(shop.cwd / "elsewhere")
    if case == "a link":
        (shop.cwd / "shop").symlink_to("elsewhere")
    if case == "copied":
        shutil.copytree(discussion.path.rename(shop.cwd / "original"), discussion.path)
    if case == "another user":
        shop.env["XDG_STATE_HOME"] = str(shop.root / "other")
    shop.meeting("say", "d", "Look again.", *["--keep-snapshot"] * (case == "kept"))
    shop.finished()
    assert "**The code is the old snapshot:**" in discussion.result()
    assert discussion.code("price.py") == OLD


def test_a_reply_in_flight_is_checked_against_the_code_that_it_saw(shop, server):
    respond, go_on = server.respond, threading.Event()
    server.respond = lambda request: go_on.wait(60) and respond(request)
    discussion = shop.create(codebase="shop", max_meeting=1)
    shop.meeting("resume", "d")
    until(lambda: len(server.requests) == 2)
    mend(shop)
    shop.meeting("say", "d", "I have mended it.")
    go_on.set()
    shop.finished()
    assert not any(citation.problem for message in discussion.messages() for citation in message.citations)
    assert discussion.message("a/0001").citations[0].first == 2
    assert "price.py:4" in discussion.verdict().draft


def test_an_unchanged_source_is_not_read_and_a_moved_discussion_still_finds_it(shop, monkeypatch, tmp_path):
    shop.write("shop/sub/private.txt", "PRIVATE\n")
    moved = Discussion(shop.create(codebase=".", exclude="shop/sub/").path.rename(tmp_path / "moved"))
    with shop.in_this_process():
        with monkeypatch.context() as patch:
            patch.setattr(taking, "take", None)
            assert moved.say("One.").data == {"snapshot": "unchanged"}
        shop.write("shop/price.py", OLD)
        assert moved.say("Two.").data == {"snapshot": "unchanged"}
        shop.write("shop/price.py", NEW)
        assert moved.say("Three.").data["changed"] == 1
    assert moved.code("private.txt") is None


@pytest.mark.parametrize(
    "step", ["meeting_api.control.claim_unrecorded_views", f"{versions.__name__}.Version.write_out"]
)
def test_an_end_before_or_after_the_commit_loses_nothing(shop, monkeypatch, step):
    def end(*_):
        raise KeyboardInterrupt

    discussion = shop.create(codebase="shop", max_meeting=1)
    mend(shop)
    with shop.in_this_process(), monkeypatch.context() as patch:
        patch.setattr(step, end)
        with pytest.raises(KeyboardInterrupt):
            discussion.say("Look.")
    assert stored(discussion)["price.py"] == OLD
    if not discussion.messages():
        shop.meeting("say", "d", "Look.")
    shop.meeting("resume", "d")
    shop.finished()
    assert stored(discussion) == {"price.py": NEW, "fresh.py": "FRESH = 1\n"}


@pytest.mark.parametrize("written", [True, "HEAD~1", "main..topic"])
def test_a_diff_is_made_again_from_the_same_start(shop, written):
    for command in ("init -qb main", "commit -qm Start --allow-empty", "checkout -qb topic", "add .", "commit -qm Add"):
        shop.git("shop", *command.split())
    discussion = shop.create(codebase="shop", diff=written)
    shop.write("shop/price.py", NEW)
    shop.git("shop", "commit", "-qam", "Mend it")
    with shop.in_this_process():
        said = discussion.say("Look again.")
    assert said.data["codebase"]["commit"] == shop.git("shop", "rev-parse", "HEAD").strip()
    assert (said.data["codebase"]["diff"]["commits"], said.data["codebase"]["diff"]["files"]) == (2, 2)
    assert "+# Mended." in said.files["change.diff"]
    assert "amount * 2" not in said.files["change.diff"]
    assert verify(discussion.path).ok


@pytest.mark.parametrize("models", [(), ("--models", "c=openai/m2")])
def test_resume_asks_the_absent_voters_of_a_partial_result(api, server, models):
    server.respond = lambda r: Answer(status=401) if (seat_of(r), kind_of(r)) == ("c", "vote") else None
    discussion = api.hold(agents="a,b,c", max_meeting=1)
    assert discussion.status().outcome == "partial"
    assert "Only the absent voters" in api.meeting("resume", "d", "--models", "a=openai/m2", code=2).stderr
    server.respond, asked = lambda request: None, len(server.requests)
    api.meeting("resume", "d", *models)
    assert api.finished().outcome == "consensus"
    assert [seat_of(request) for request in server.requests[asked:]] == ["c"]


def test_a_review_gathers_its_facts_again_on_new_code(user):
    user.write("shop/price.py", OLD)
    discussion = user.hold(format="review", mode="central", codebase="shop", agents=None)
    user.write("shop/price.py", NEW)
    user.meeting("say", "d", "Look again.")
    user.finished()
    assert [found.index > discussion.state().epoch for found in discussion.state().find("findings")] == [False, True]
