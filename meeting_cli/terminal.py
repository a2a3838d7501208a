"""The drawn view: messages in their seat's colour above a live footer."""

import time
from typing import Self, TextIO

from markdown_it import MarkdownIt
from rich.console import Console, Group, RenderableType
from rich.live import Live
from rich.markdown import Markdown
from rich.padding import Padding
from rich.rule import Rule
from rich.text import Text

from meeting_api import Event, Message, Status
from meeting_host.journal import describe
from meeting_text import printable

_COLOURS = ("cyan", "magenta", "green", "yellow", "blue", "red", "dark_orange", "medium_purple", "turquoise2")
_PARSER = MarkdownIt("commonmark", {"html": False}).enable(["table", "strikethrough"])


def console_for(stream: TextIO) -> Console:
    return Console(file=stream, highlight=False, markup=False, emoji=False)


def markdown(text: str) -> Markdown:
    drawn = Markdown("", hyperlinks=False)
    # Rich's own parser drops whatever looks like HTML, such as `List<T>`.
    drawn.parsed = _PARSER.parse(printable(text))
    for token in (child for block in drawn.parsed for child in block.children or ()):
        token.content = printable(token.content)
    return drawn


class TerminalView:
    def __init__(self, stream: TextIO, in_full: bool) -> None:
        self._in_full = in_full
        self._status: Status | None = None
        self._colours: dict[str, str] = {"human": "reverse", "engine": "dim"}
        self._live = Live(
            console=console_for(stream),
            get_renderable=self._footer,
            transient=True,
            redirect_stdout=False,
            redirect_stderr=False,
        )

    def __enter__(self) -> Self:
        self._live.start()
        return self

    def __exit__(self, *_: object) -> None:
        self._live.stop()

    def show(self, event: Event) -> None:
        self._status = event.status or self._status
        if event.message and event.message.type != "all-freezing":
            self._live.console.print(self._draw(event.message))

    def _colour(self, seat: str) -> str:
        return self._colours.setdefault(seat, _COLOURS[(len(self._colours) - 2) % len(_COLOURS)])

    def _draw(self, message: Message) -> RenderableType:
        whole = self._in_full and bool(message.body) and message.type != "concluded"
        line = Text(describe(message, with_summary=not whole), no_wrap=True, overflow="ellipsis")
        line.stylize("dim" if message.by == "engine" and message.type != "absent" else "none")
        line.stylize(f"bold {self._colour(message.author)}", 0, len(message.id) + 2)
        if not whole:
            return Group(line)
        answers = f" ↩ {message.in_reply_to}" if message.in_reply_to else ""
        line.append(printable(answers + (f" · {message.usage.seconds:.0f} s" if message.usage else "")), "dim")
        return Group(line, Padding(markdown(message.body), (0, 0, 1, 2)))

    def _footer(self) -> RenderableType:
        if (status := self._status) is None:
            return Text()
        turns, usage = sum(seat.messages for seat in status.agents), status.usage
        cost = "" if usage.cost_usd is None else f" · ${usage.cost_usd:.4f}"
        totals = f"{status.phase} · {turns} of at most {status.most_turns} turns · {usage.tokens:,} tokens{cost}"
        thinking = [
            Text(f"{seat.name} {time.time() - seat.thinking_since:.0f} s", self._colour(seat.name))
            for seat in status.agents
            if seat.thinking_since
        ]
        who = Text("thinking: " if thinking else "") + Text(", ").join(thinking)
        return Group(Rule(Text(totals), style="dim", align="left"), who)
