"""The commands that show a discussion in a browser, or save it as one file."""

import os
import sys
import threading
import webbrowser
from contextlib import suppress
from pathlib import Path

import click

import meeting_api
from meeting_cli.commands.common import discussion_argument, speak
from meeting_cli.terminal.output import note, out
from meeting_plugins import require_extra
from meeting_text import user_path
from meeting_text.words import translated
from meeting_types.phrase import Phrase

_KINDS = {"html": "html", "htm": "html", "md": "md", "markdown": "md", "json": "json", "adr": "adr"}


class Page:
    """The page of the discussion at `path`, which need not exist yet; or, as a `listing`, of the folder at `path`."""

    def __init__(self, path: Path, port: int, lang: str = "en", *, listing: bool = False) -> None:
        self._lang = lang
        speak(lambda: lang)
        require_extra("web", Phrase("The browser view, unlike `meeting export`,"), "starlette", "uvicorn")
        from meeting_cli.web.server import Server

        self._server = Server(path if listing else path.parent, port)
        self._name = None if listing else path.name

    def open(self, *, browser: bool = True, to_stdout: bool = False) -> None:
        """Serve in the background until the command ends."""
        address = self._server.start(self._name)
        click.get_current_context().call_on_close(self._server.close)
        out(address) if to_stdout else note(translated(Phrase("The page: {}", address), self._lang))
        # With no display, `webbrowser` would hand the terminal to a text browser.
        if browser and (sys.platform == "darwin" or os.environ.get("DISPLAY") or os.environ.get("WAYLAND_DISPLAY")):
            threading.Thread(target=webbrowser.open, args=(self._server.ticket_for(address),), daemon=True).start()

    def serve(self) -> None:
        with suppress(KeyboardInterrupt):
            note(translated(Phrase("Ctrl-C ends the page, and stops no discussion."), self._lang))
            self._server.wait()


@click.command()
@click.argument("where", metavar="[DIR]", default=".")
@click.option("--port", type=click.IntRange(0, 65535), default=0, help="Default: any free one.")
@click.option("--no-browser", is_flag=True, help="Only print the address.")
def web(where: str, port: int, no_browser: bool) -> None:
    """Follow and join discussions in a browser.

    DIR is a discussion, or a folder of them. Default: this folder.
    """
    folder, monitor = user_path(where), meeting_api.Monitor(where)
    directory = monitor.directory
    if not directory.exists() and not folder.is_dir():
        raise directory.missing()
    page = Page(directory.path, port, monitor.status().lang) if directory.exists() else Page(folder, port, listing=True)
    page.open(browser=not no_browser, to_stdout=True)
    page.serve()


@click.command()
@discussion_argument
@click.option(
    "--format", "kind", type=click.Choice(["html", "md", "markdown", "json", "adr"], case_sensitive=False),
    help="Default: by the name of --output, or else html.",
)  # fmt: skip
@click.option("--output", "-o", metavar="FILE", help="A file, a folder, or - for standard output. Default: here.")
@click.option("--force", is_flag=True, help="Replace a different file of that name.")
def export(discussion: "meeting_api.Discussion", kind: str | None, output: str | None, force: bool) -> None:
    """Save it as one HTML, Markdown or JSON file, or as a decision record.

    With --format adr and a folder as --output, the record takes the next number there.
    """
    kind = _KINDS.get(kind or Path(output or ".").suffix[1:].lower(), "html")
    text = discussion.export(kind)
    if output == "-":
        out(text.removesuffix("\n")) if sys.stdout.isatty() else click.echo(text.encode(), nl=False)
        return
    target = user_path(output or ".")
    if kind == "adr" and (target.is_dir() or str(output).endswith("/") or not (target.suffix or target.exists())):
        out(meeting_api.save_adr(text, target, discussion.status().topic))
        return
    out(meeting_api.save_export(text, output or ".", f"{discussion.path.name}.{kind}", force=force))
