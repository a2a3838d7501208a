"""A workshop and a review, taken from their question to their end on the page alone."""

import pytest
from browsing import LAPTOP, PHONE, barriers, by_id, english, height_of, say, serve, tab
from page_scripts import FILES, SHOP, speaking
from playwright.sync_api import expect

from meeting_text.languages import translations

QUESTIONS = {"en": "How should we take payments?", "zh": "我们应该怎样收款？"}
every_language = pytest.mark.parametrize("lang", QUESTIONS)
every_size = pytest.mark.parametrize("size", [LAPTOP, PHONE], ids=["laptop", "phone"])


def begin(api, server, page, lang, size, *options):
    server.respond = speaking(lang)
    api.meeting("start", QUESTIONS[lang], "--dir", "d", *options)
    page.set_viewport_size(size)
    page.goto(serve(api, "d")[1])
    return lambda name: page.get_by_role("button", name=translations(lang).gettext(name), exact=True)


def check(page, lang):
    assert page.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert page.locator("footer").bounding_box()["height"] < page.viewport_size["height"] / 5
    if lang == "zh":
        assert sorted(english(page)) == []


def first_screen(page):
    page.locator("#activity a").click()
    assert height_of(page.locator("main")) == 0
    below = page.locator("footer").bounding_box()["y"]
    for part in page.locator("#answer").locator(".decision, .against, .button").all()[:3]:
        assert part.bounding_box()["y"] + part.bounding_box()["height"] < below
    return page.locator("#answer")


@every_size
@every_language
def test_a_workshop(api, server, page, lang, size):
    button = begin(api, server, page, lang, size, "--format", "workshop", "--max-meeting", "1")
    named = [f"{number}. deliverables/{file}" for number, file in enumerate(FILES, 1)]
    expect(page.locator("#ask label b")).to_have_text(named)
    assert "--items" not in page.locator("#ask").inner_text()
    # Which tab a page opens with depends on how far the discussion had come.
    for panel in ("transcript", "result"):
        tab(page, panel)
        assert not barriers(page)
    check(page, lang)
    page.locator("#activity a").click()

    page.locator("#message").fill("只要第 1 和第 2 项")
    button("Approve the ticked items").click()
    expect(page.locator("#unsent blockquote")).to_have_text("只要第 1 和第 2 项")
    button("Send it instead").click()
    expect(page.locator("#ask .prose")).to_contain_text("v2")
    assert not api.open().state().find("approve")
    page.locator('#ask a[href="#file:plan.md"]').click()
    expect(by_id(page, "file:plan.md").locator("h1").first).to_contain_text("v2")
    assert 0 < height_of(by_id(page, "file:plan.md")) < 100

    page.locator("#activity a").click()
    button("Tick all or none").click()
    button("Approve the ticked items").click()
    expect(page.locator("#problem")).to_contain_text("ticked" if lang == "en" else "勾选")
    # From here the gate is passed with the keyboard alone.
    page.locator("#activity a").press("Enter")
    for key in ["Tab"] * 30:
        if page.evaluate("document.activeElement.type") != "checkbox":
            page.keyboard.press(key)
    for key in ["Space", *["Tab"] * 11, "Space", "Tab", "Enter"]:
        page.keyboard.press(key)
    expect(page.locator("#answer .button")).to_have_text([FILES[0], FILES[11]])
    expect(first_screen(page).locator(".against b")).to_have_text("editor")

    page.locator("#rest summary").click()
    page.get_by_label(named[9]).check()
    button("Approve the ticked items").click()
    page.locator("#answer").get_by_role("link", name=FILES[9]).click()
    with page.expect_download() as download:
        by_id(page, f"file:deliverables/{FILES[9]}").get_by_role("button").click()
    assert download.value.path().read_bytes() == (api.open().path / "deliverables" / FILES[9]).read_bytes()
    assert api.finished().details["approved_items"] == [1, 10, 12]
    assert not barriers(page)
    check(page, lang)

    tab(page, "transcript")
    page.locator('[data-type="concluded"] header a.pill').first.click()
    earlier = page.locator('[data-type="concluded"] details').first
    expect(earlier).to_be_in_viewport()
    assert earlier.locator("td a.cite").count() < page.locator('[id="file:result.md"] td a.cite').count()


@every_size
@every_language
def test_a_review(api, server, page, lang, size):
    mode = "central" if size is PHONE else "domain"
    api.write("shop/pay.py", SHOP)
    button = begin(api, server, page, lang, size, "--format", "review", "--codebase", "shop")
    expect(page.locator("#ask input:checked")).to_have_value("central")
    check(page, lang)
    if mode == "domain":
        page.locator('[value="domain"]').check()
        page.locator("#ask select").select_option("engineering")
    button("Start the review").click()
    expect(page.locator("#answer")).to_contain_text("P0")
    details = api.finished().details
    assert (details["mode"], details.get("lead")) == (mode, "engineering" if mode == "domain" else None)
    expect(first_screen(page).locator(".against b")).to_have_text("design")
    check(page, lang)
    tab(page, "rounds")
    expect(page.locator(".votes li").last).to_be_in_viewport(ratio=1)
    assert height_of(page.locator("#rounds")) < size["height"] * 0.6
    tab(page, "result")

    canvas = by_id(page, "file:canvas.md")
    expect(canvas).to_contain_text("PRD-2")
    assert page.locator("#result").inner_text().count("`") == 0 and not canvas.locator("table").count()
    expect(canvas.locator("s.false").first).to_have_text("pay.py:99")
    by_id(page, "file:result.md").get_by_role("link", name="ENG-1").first.click()
    expect(page.locator("li.cited")).to_be_in_viewport()
    page.locator("li.cited a.place").click()
    expect(page.locator("#lines .marked")).to_have_text(SHOP.splitlines()[39:41])
    expect(page.locator("#lines .marked").last).to_be_in_viewport()
    expect(page.locator("#lines")).to_contain_text("step_30 ")


def test_a_button_stays_under_the_finger_while_the_page_is_still_seeking_a_link(api, server, page):
    page.clock.install()
    button = begin(api, server, page, "en", PHONE, "--format", "workshop", "--max-meeting", "1")
    expect(page.locator("#ask input:checked")).to_have_count(len(FILES))
    page.clock.pause_at(page.evaluate("Date.now() / 1000 + 60"))
    page.locator("#activity a").dispatch_event("click")
    button("Tick all or none").hover()
    page.mouse.down()
    page.clock.run_for(100)
    page.mouse.up()
    assert page.locator("#ask input:checked").count() == 0


def test_what_the_director_cannot_supply_is_given_or_passed_over(api, server, page):
    server.respond = lambda request: "I cannot say."
    api.hold(format="workshop", agents=None)
    page.goto(serve(api, "d")[1])
    expect(page.locator("#ask .prose")).to_contain_text(f"meeting approve '{api.open().path}' --force")
    page.get_by_text("Correct the task").click()
    page.get_by_label("What to correct").select_option("Success criteria")
    page.get_by_label("What it should be").fill("It fits one page.")
    page.get_by_role("button", name="Correct it").click()
    expect(by_id(page, "human/0001")).to_contain_text("It fits one page.")
    expect(page.locator("#ask .prose")).not_to_contain_text("success_criteria")
    page.get_by_role("button", name="Go on without it").click()
    expect(page.locator('[data-type="force"]')).to_be_attached()
    assert api.open().state().last("message").data["values"] == {"success_criteria": "It fits one page."}


@every_size
def test_no_part_of_the_page_has_a_serious_barrier(api, server, page, size):
    api.write("shop/pay.py", SHOP)
    begin(api, server, page, "en", size, "--format", "review", "--codebase", "shop")
    expect(page.locator("#ask fieldset")).to_be_visible()
    assert not barriers(page)
    say(page, "ok")
    expect(page.locator("#problem")).to_be_visible()
    page.get_by_role("button", name="Start the review").click()
    expect(page.locator("#unsent")).to_be_visible()
    assert not barriers(page)
    page.get_by_role("button", name="Approve without it").click()
    expect(page.locator("#answer")).to_be_visible()
    expect(page.locator("#message")).to_have_value("ok")
    for panel in ("transcript", "rounds", "result"):
        tab(page, panel)
        assert not barriers(page)
    page.locator("#result a.place").first.click()
    expect(page.locator("#lines")).to_be_visible()
    assert not barriers(page)
    page.goto(page.url.partition("discussion-d")[0])
    assert not barriers(page)
