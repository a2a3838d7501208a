"""The page when something is in the way: it says what, and has the control that gets past it."""

import shlex
import signal

from browsing import PHONE, TWO, ask, barriers, by_id, english, say, serve, tab
from mock_server import Answer
from playwright.sync_api import expect
from user import kind_of, seat_of, until


def test_after_a_bad_key_the_button_resumes_and_so_does_the_command_as_shown(api, server, page):
    server.respond = lambda request: Answer(status=401)
    api.hold(agents="a,b,c", max_meeting=1)
    page.goto(serve(api, "d")[1])
    expect(page.locator("#stopped")).to_contain_text("key")
    command = page.locator("#stopped > pre").inner_text()
    api.run("sh", "-c", f"cd / && {command}", code=None)
    expect(page.locator('[data-type="resumed"]')).to_have_count(1)
    api.open().wait()

    server.respond = lambda request: (
        Answer(status=401) if (seat_of(request), kind_of(request)) == ("b", "vote") else None
    )
    page.get_by_role("button", name="Resume").click()
    expect(page.locator("#answer .against")).to_have_text("absent: b")
    server.respond = lambda request: None
    page.get_by_role("button", name="Ask the absent voters again").click()
    expect(page.locator("#answer")).to_contain_text("3 of 3 signed")


def test_an_outage_of_twelve_seats_is_told_and_leaves_a_phone_readable(api, server, page):
    server.respond = lambda request: Answer(status=503, retry_after=50)
    api.meeting("start", "Which queue?", "--dir", "d", "--agents", ",".join(f"seat{n}" for n in range(12)))
    page.set_viewport_size(PHONE)
    process, address = serve(api, "d")
    page.goto(address)
    expect(page.locator("#ask .notice")).to_contain_text("HTTP 503")
    expect(page.locator("#ask .notice")).to_contain_text("seat11")
    expect(page.locator("#ask .notice")).to_contain_text("The next try is at")
    process.kill()
    expect(page.locator("#offline")).to_be_in_viewport()
    assert page.locator("footer").bounding_box()["height"] < PHONE["height"] / 3
    tab(page, "rounds")


def test_an_outage_a_bad_key_and_a_lost_server_in_chinese(api, server, page):
    server.respond = lambda request: Answer(status=503, retry_after=50, error="繁忙")
    api.meeting("start", "该用哪种队列？", *TWO)
    process, address = serve(api, "d")
    page.goto(address)
    expect(page.locator("#ask .notice")).to_contain_text("HTTP 503")
    expect(page.locator("#span")).to_contain_text("秒")
    assert (english(page), barriers(page)) == (set(), [])

    server.respond = lambda request: Answer(status=401, error="密钥无效")
    api.meeting("stop", "d")
    page.locator("#stopped").get_by_role("button").click()
    expect(page.locator("#stopped")).to_contain_text("HTTP 401")
    assert (english(page), barriers(page)) == (set(), [])

    page.get_by_role("link", name="全部讨论").click()
    expect(page.locator(".row .pill")).to_have_text("已停止")
    page.go_back()
    page.locator("#stopped input").fill("pi")
    page.locator("#stopped").get_by_role("button").click()
    expect(page.locator("#problem")).to_contain_text("尚未安装")
    process.kill()
    expect(page.locator("#offline")).to_be_visible()
    assert (english(page), barriers(page)) == (set(), [])


def test_typed_text_outlives_a_send_a_reload_and_the_server(user, page):
    discussion = user.hold(max_meeting=1)
    process, address = serve(user, "d")
    page.goto(address)
    typed = "3*4*5\nC:\\temp\\*.log\n  1、__init__.py"
    held = []
    page.route("**/say", lambda route: held.append(route))
    say(page, typed)
    page.keyboard.type(" And then")
    until(lambda: page.evaluate("1") and held)[0].continue_()
    expect(page.locator("#message")).to_have_value("And then")
    # Not its inner text, which is empty while the message is out of sight.
    sent = by_id(page, "human/0001").locator(".typed")
    assert sent.text_content() == typed
    expect(sent).to_have_css("white-space", "pre-wrap")
    page.keyboard.type(" this.")
    page.reload()
    expect(page.locator("#message")).to_have_value("And then this.")

    until(lambda: "And then this." in ask(address)[1])
    process.send_signal(signal.SIGINT)
    command = page.locator("#offline:visible code").inner_text()
    page.goto(serve(user, *shlex.split(command)[2:])[1])
    expect(page.locator("#message")).to_have_value("And then this.")
    user.finished()
    assert not [path for path in discussion.cleanup() if path.is_dir()]


def test_a_person_takes_an_external_seat_and_wraps_up(user, page):
    user.meeting("start", "Tabs or spaces?", *TWO[:-1], "5", "--models", "a=fake:1,b=external", "--result-writer", "a")
    user.hold(dir="later", max_meeting=1)
    page.goto(serve(user)[1])
    expect(page.locator(".row .pill").first).to_have_text("waiting for you")
    expect(page.locator(".row").last).to_contain_text(user.open("later").status().decision)
    page.get_by_text("Tabs or spaces?").click()
    page.get_by_role("button", name="Wrap up").click()
    expect(page.locator("#activity")).to_contain_text("Wrapping up")
    expect(page.get_by_role("button", name="Wrap up")).to_have_count(0)
    for asked, reply in (("Give your opening", "Tabs."), ("[[pass]]", "Tabs are *kinder*.\n\n[[dissent]]")):
        page.locator("#ask details:not([open]) summary").click()
        expect(page.locator(".prompt")).to_contain_text(asked)
        page.get_by_role("textbox", name="Reply as b").fill(reply)
        page.get_by_role("button", name="Reply as b").click()
    expect(page.locator("#answer .dissent").last).to_have_text("b Tabs are kinder.")


def test_a_damaged_discussion_says_so_and_shows_its_last_result(user, page):
    discussion = user.hold(max_meeting=1)
    (discussion.directory.repository / "refs/heads/main").write_text("0123" * 10 + "\n")
    page.goto(serve(user)[1])
    page.get_by_text("cannot be read").click()
    expect(page.locator(".call h2")).to_have_text("This discussion cannot be read")
    expect(page.locator(".call > pre")).to_have_text(f"meeting verify '{discussion.path}'")
    expect(page.locator(".document")).to_contain_text("Verdict")
