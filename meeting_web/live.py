"""What an open page is sent, as server-sent events: the regions that changed, and the cards of new messages."""

import asyncio
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path

import msgspec

from meeting_api import Discussion, Event, UserError, discussions
from meeting_web.html import draw
from meeting_web.view import View

#: A long transcript arrives in pieces of this many messages, so that the page can be read before all are drawn.
PIECE = 100
_REST_SECONDS = 0.2
_LIST_SECONDS = 1.0


def open_view(discussion: Discussion) -> View:
    return View(discussion.state(), discussion.status(), live=True)


async def discussion_updates(discussion: Discussion, shown: int, serving: Callable[[], bool]) -> AsyncIterator[bytes]:
    """For a page that has the messages up to position `shown`."""
    view = await asyncio.to_thread(open_view, discussion)
    sent: Mapping[str, str] = {}
    events = asyncio.Queue[Event]()
    following: asyncio.Task[None] | None = None
    try:
        while True:
            regions = await asyncio.to_thread(view.regions)
            yield _frame(regions={name: html for name, html in regions.items() if sent.get(name) != html})
            sent = regions
            while shown < view.state.tip:
                after, shown = shown, min(shown + PIECE, view.state.tip)
                yield _frame(cards=await asyncio.to_thread(view.cards, after, shown), shown=shown)
            following = following or asyncio.create_task(_follow(discussion, view, events))
            while events.empty():
                if following.done() or not serving():
                    return
                await asyncio.sleep(0.02)
            while not events.empty():
                view.take(events.get_nowait())
    finally:
        if following:
            following.cancel()


async def _follow(discussion: Discussion, view: View, events: asyncio.Queue[Event]) -> None:
    """The event stream ends when a discussion comes to rest, so take it up again whenever the status changes."""
    after, status = view.state.tip, view.status
    while status.state != "not-exists":
        now = await asyncio.to_thread(discussion.status)
        if now == status and now.state != "running" and now.messages == after:
            await asyncio.sleep(_REST_SECONDS)
            continue
        try:
            async for event in discussion.events_async(after):
                events.put_nowait(event)
                after, status = event.message.index if event.message else after, event.status or status
        except UserError:
            # It was removed. Any other trouble is raised again here, and the page finds it when it reconnects.
            events.put_nowait(Event(kind="status", status=await asyncio.to_thread(discussion.status)))
            return


def list_rows(folder: Path, lang: str) -> str:
    return draw(lang, "list.html", "rows", [(Path(status.path).name, status) for status in discussions(folder)])


async def list_updates(folder: Path, lang: str, serving: Callable[[], bool]) -> AsyncIterator[bytes]:
    sent = None
    while serving():
        if (rows := await asyncio.to_thread(list_rows, folder, lang)) != sent:
            yield _frame(regions={"rows": (sent := rows)})
        await asyncio.sleep(_LIST_SECONDS)


def _frame(**update: object) -> bytes:
    return b"data: " + msgspec.json.encode(update, enc_hook=lambda markup: markup.encode().decode()) + b"\n\n"
