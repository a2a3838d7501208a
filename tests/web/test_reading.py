"""Reading on the page: keeping one's place, the evidence, and paper."""

import re
import threading

import pypdfium2
from browsing import PHONE, TWO, barriers, by_id, height_of, lengthen, serve, tab
from mock_server import Answer
from page_scripts import SHOP
from playwright.sync_api import expect
from user import kind_of, seat_of

DRAFT = "## Decision\n\nKeep the queue.\n\n" + "\n\n".join(f"Reason {number}." for number in range(60))
EDIT = (
    "Say which.\n\n<<<<<<< SEARCH\nKeep the queue.\n=======\nKeep the Postgres queue.\n>>>>>>> REPLACE\n\n[[dissent]]"
)


def test_a_vote_that_arrives_disturbs_nothing(api, server, page):
    may_vote = threading.Event()

    def respond(request):
        if kind_of(request) == "vote" and seat_of(request) == "b":
            may_vote.wait(60)
            return f"**No.** {EDIT}"
        return DRAFT if kind_of(request) == "draft" else None

    server.respond = respond
    api.meeting("start", "Which queue?", *TWO)
    page.goto(serve(api, "d")[1] + "#rounds")
    expect(page.locator(".votes li b")).to_have_text(["a"])
    page.locator(".round summary").press("Enter")
    line = page.locator(".round").get_by_text("Reason 40.")
    line.scroll_into_view_if_needed()
    before = height_of(line)
    may_vote.set()
    expect(page.locator("#answer")).to_be_attached()
    page.evaluate("document.dispatchEvent(new Event('visibilitychange'))")
    assert abs(height_of(line) - before) <= 2
    expect(page.locator(".round summary")).to_be_focused()
    expect(page.locator(".votes strong")).to_have_text("No.")
    expect(page.locator(".votes .edit").locator("del, ins")).to_have_text(
        ["Keep the queue.", "Keep the Postgres queue."]
    )

    # A tab is clicked where it is: Playwright would first scroll to where it would be if it were not sticky.
    for panel in ("transcript", "rounds"):
        page.locator(f'nav a[href="#{panel}"]').dispatch_event("click")
    assert abs(height_of(line) - before) <= 2


def test_words_appear_while_they_are_written_and_go_when_they_are_withdrawn(api, server, page):
    server.respond = lambda request: Answer("**Keep** the queue. " * 20, hang=True) if seat_of(request) == "a" else None
    api.meeting("start", "Which queue?", *TWO)
    page.goto(serve(api, "d")[1])
    expect(by_id(page, "writing:a").locator("strong").first).to_have_text("Keep")
    expect(by_id(page, "b/0001")).to_be_visible()
    expect(page.locator(".unfinished")).to_have_count(1)
    assert not by_id(page, "a/0001").count()
    api.meeting("stop", "d")
    expect(page.locator(".unfinished")).to_have_count(0)


def test_back_returns_to_where_each_citation_was_followed_from(user, page):
    messages = lengthen(user.hold(max_meeting=1), 120, "Point {0} on [a/0020] and [b/0010].\n\nMore.\n\nAnd more.")
    page.goto(f"{serve(user, 'd')[1]}#{messages[110].id}")
    links, heights = (
        [
            by_id(page, name).get_by_role("link", name=to)
            for name, to in ((messages[112].id, "a/0020"), ("a/0022", "b/0010"))
        ],
        [],
    )
    expect(page.locator("article.cited")).to_be_in_viewport()
    for link in links:
        height_of(link)
        page.mouse.wheel(0, 120)
        heights.append(height_of(link))
        link.click()
    expect(by_id(page, "b/0010")).to_be_in_viewport()
    for link, height in reversed(list(zip(links, heights, strict=True))):
        page.go_back()
        expect(link).to_be_focused()
        assert abs(height_of(link) - height) <= 2
    page.reload()
    expect(links[0]).to_be_in_viewport()
    assert abs(height_of(links[0]) - heights[0]) <= 2


def test_a_change_its_cited_lines_and_the_look_ups_are_shown_and_an_export_has_only_what_is_cited(api, server, page):
    api.write("shop/pkg/__init__.py", SHOP)
    api.write("shop/big.py", "filler = 1\n" * 20_000)
    for command in (("init", "-q"), ("add", "."), ("commit", "-qm", "Begin")):
        api.git("shop", *command)
    api.write("shop/pkg/__init__.py", SHOP.replace("order, 70)", "order, '<b>')"))

    def respond(request):
        if kind_of(request) == "opening" and "[[grep step_7]]" not in str(request.messages):
            return "[[grep step_7]]"
        return (
            None
            if kind_of(request) == "vote"
            else "See pkg/__init__.py:5,9" + " and gone.py:3" * (kind_of(request) != "draft")
        )

    server.respond = respond
    discussion = api.hold(codebase="shop", diff="HEAD", max_meeting=1)
    page.goto(serve(api, "d")[1] + "#diff")
    expect(page.locator("#diff .added")).to_have_text("+step_70 = charge(order, '<b>')")
    expect(page.locator("#diff .added")).to_have_attribute("data-line", "70")
    assert not barriers(page)
    tab(page, "transcript")
    card = by_id(page, "a/0001")
    expect(card.locator(".prose")).to_have_text("See pkg/__init__.py:5,9 and gone.py:3 no such file")
    card.locator(".looked summary").click()
    expect(card.locator(".looked li")).to_have_text("grep step_7")

    api.write("shop/pkg/__init__.py", "rewritten = True\n" * 20)
    api.meeting("say", "d", "And now?")
    card.get_by_role("link", name="9", exact=True).click()
    expect(page.locator("#lines .marked")).to_have_text("step_9 = charge(order, 9)")
    assert not barriers(page)
    api.finished()
    expect(page.locator("#diff")).to_contain_text("+rewritten = True")

    export = discussion.export()
    assert set(re.findall(r"step_(\d+) =", export)) == {"5", "9"} and "filler" not in export
    page.goto(api.write("export.html", export).as_uri())
    page.locator("#result a.place").first.click()
    expect(page.locator("#lines .listing")).to_have_text("rewritten = True")
    page.keyboard.press("Escape")
    tab(page, "transcript")
    card.get_by_role("link", name="9", exact=True).click()
    expect(page.locator("#lines .listing")).to_have_text("step_9 = charge(order, 9)")


def test_the_choice_comes_first_and_a_brainstorm_counts_agreement_apart_from_challenges(api, server, page):
    def respond(request):
        last_line = request.prompt.strip().rpartition("\n")[2]
        if "[[pass" in last_line:
            return None
        if "[[agree" in last_line:
            return {"a": "[[conclude]]", "b": "Yes.\n\n[[agree a/0001]]", "c": "No.\n\n[[challenge a/0001]]"}[
                seat_of(request)
            ]
        return "Postgres."

    server.respond = respond
    api.hold(format="brainstorm", agents="a,b,c", max_meeting=2)
    api.hold("队列该怎么选？" * 28, dir="chosen", max_meeting=1, choices="postgres,kafka", runtime="fake")
    page.set_viewport_size(PHONE)
    address = serve(api)[1]
    page.goto(f"{address}discussion-chosen/")
    expect(page.locator("#answer .choice")).to_have_text(api.open("chosen").status().choice or "平局")
    assert height_of(page.locator("#answer")) < PHONE["height"] / 3
    expect(page.locator("#answer .choice")).to_be_in_viewport()
    page.goto(f"{address}discussion-d/#rounds")
    counts = by_id(page, "backing:a/0001").locator(".against")
    assert sorted(counts.all_inner_texts()) == ["agree 1", "challenge 1"]
    assert len(set(counts.evaluate_all("all => all.map(count => getComputedStyle(count).color)"))) == 2


def test_every_colour_of_a_seat_can_be_read_in_a_plain_and_in_a_cited_message(user, page):
    discussion = user.hold(max_meeting=1, agents="aa,bb,cc,dd,ee,ff,gg,hh")
    page.goto(serve(user, "d")[1] + "#transcript")
    expect(page.locator("article")).to_have_count(len(discussion.state().messages))
    colours = page.locator("article[class*=seat] > .avatar").evaluate_all(
        "all => all.map(avatar => getComputedStyle(avatar).color)"
    )
    assert len(set(colours)) == 8 and not barriers(page)
    page.locator("article").evaluate_all("all => all.forEach(card => card.classList.add('cited'))")
    assert not barriers(page)


def test_a_printed_export_has_all_of_its_text(api, server, page):
    cells = [f"cell{number}_{'w' * 14}" for number in range(9)]
    line = " ".join(f"argument{number:02d}" for number in range(19)) + "_end"
    draft = f"Do it.\n\n```\n{line}\n```\n\n|{'|'.join('ABCDEFGHI')}|\n{'|-' * 9}|\n|{'|'.join(cells)}|"
    server.respond = lambda request: draft if kind_of(request) == "draft" else None
    discussion = api.hold("Why? " * 60 + "\nThe end of the question.", context="The folded background.", max_meeting=1)
    page.goto(api.write("export.html", discussion.export()).as_uri())
    pages = pypdfium2.PdfDocument(page.pdf(format="A4"))
    printed = "".join("".join(sheet.get_textpage().get_text_bounded().split()) for sheet in pages)
    written = page.evaluate(
        """() => [...document.querySelectorAll("main *")]
            .filter(part => !part.closest("nav, svg, [data-type=all-freezing]"))
            .flatMap(part => [...part.childNodes].filter(node => node instanceof Text).map(node => node.data))"""
    )
    assert [text for text in [*written, "The folded background."] if "".join(text.split()) not in printed] == []
    assert {printed.count("".join(text.split())) for text in (line, *cells)} == {4}
    assert printed.count("Theendofthequestion.") >= 2 and not page.locator("details[open]").count()
