"""What the tests of the page share: serving it, and what they ask of a tab."""

import http.client
import re
from urllib.parse import urlsplit

from agent_tools import TOOLS, missing

from meeting_types import Post, Usage

LAPTOP, PHONE = {"width": 1280, "height": 760}, {"width": 375, "height": 667}
TWO = ("--dir", "d", "--agents", "a,b", "--max-meeting", "1")


def serve(user, *arguments):
    process = user.spawn("meeting", "web", *arguments)
    return process, process.stdout.readline().strip()


def ask(address, path="", method="GET", body=None, **headers):
    url = urlsplit(address)
    connection = http.client.HTTPConnection(url.hostname, url.port)
    connection.request(method, path if path.startswith("/") else url.path + path, body, headers)
    with connection.getresponse() as answer:
        return answer.status, answer.read().decode(), answer.headers


def say(page, text):
    page.locator("#message").fill(text)
    page.locator("#message").press("Control+Enter")


def tab(page, panel):
    page.locator(f'nav a[href="#{panel}"]').click()


def by_id(page, name):
    return page.locator(f'[id="{name}"]')


def height_of(element):
    """How far down the screen it is, once the page has come to rest."""
    return element.evaluate(
        """async element => {
            for (let frame = 0; frame < 14; frame++) await new Promise(requestAnimationFrame);
            return Math.round(element.getBoundingClientRect().top);
        }"""
    )


def lengthen(discussion, messages, body="Point {0} on [a/0001]."):
    log = discussion.directory.open_log()
    for number in range(len(log.messages), messages):
        words = {"body": body.format(number), "usage": Usage(calls=1, seconds=2)}
        log.append(Post(author="ab"[number % 2], type="message", mode="meeting", by="model", seen=number, **words))
    return log.messages


def english(page):
    """Three English words in a row, or a code such as `round_1_facts`, anywhere but in code. Closed parts count."""
    text = page.evaluate(
        """() => {
            const body = document.body.cloneNode(true);
            body.querySelectorAll("script, pre, code, .listing").forEach(part => part.replaceWith("|"));
            const labels = [...body.querySelectorAll("*")].flatMap(
                part => ["title", "placeholder", "aria-label"].map(name => part.getAttribute(name)));
            body.querySelectorAll("*").forEach(part => part.after("|"));
            return [body.textContent, ...labels].join("|");
        }"""
    )
    return set(re.findall(r"[A-Za-z']{2,}(?: [A-Za-z']+){2,}|\b[a-z]+_[a-z0-9_]+", text))


def barriers(page):
    """What axe finds serious or critical in the open tab, light and dark."""
    if not (script := TOOLS / "node_modules/axe-core/axe.min.js").exists():
        missing("axe-core is not installed: run `make tools`")
    if not page.evaluate("'axe' in window"):
        page.evaluate(script.read_text(encoding="utf-8"))
    # axe skips the messages that are out of sight, and which those are depends on who happened to answer first.
    page.locator("article").evaluate_all("all => all.forEach(card => card.style.contentVisibility = 'visible')")
    found = []
    for scheme, only in (("dark", {"runOnly": ["color-contrast", "link-in-text-block"]}), ("light", {})):
        page.emulate_media(color_scheme=scheme)
        found += page.evaluate("options => axe.run(options)", {"resultTypes": ["violations"], **only})["violations"]
    serious = [rule for rule in found if rule["impact"] in ("serious", "critical")]
    return [(rule["id"], node["html"], node["failureSummary"]) for rule in serious for node in rule["nodes"]]
