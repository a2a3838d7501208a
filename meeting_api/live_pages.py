"""The pages that a server keeps up to date: one discussion, and the list of those in a folder."""

from contextlib import suppress
from functools import lru_cache
from pathlib import Path

from meeting_api.discussion import Discussion
from meeting_api.monitor import discussions
from meeting_api.page.asking import needs_a_person, runnable
from meeting_api.page.code import excerpt
from meeting_api.page.html import draw, policy
from meeting_api.page.links import Cited
from meeting_api.page.view import View
from meeting_core import State
from meeting_store.files import replace_file
from meeting_text.words import refuse_in
from meeting_types import Status, UserError
from meeting_types.phrase import Phrase

PAGE_POLICY = policy(live=True)
_UNSENT = "unsent.json"
_LINES_AROUND = 15


def live_view(discussion: Discussion) -> View:
    log = _log(discussion)
    return View(State(log.setup, log.messages), discussion.status(), live=True)


def live_page(discussion: Discussion, upto: int) -> str:
    return live_view(discussion).page(upto, _text(discussion.path / _UNSENT))


def keep_unsent(discussion: Discussion, fields: str) -> None:
    """What is typed on the page is kept here too, since a browser takes a restarted server for another site."""
    # A copy that is read-only can still be typed in.
    with suppress(OSError):
        replace_file(discussion.path / _UNSENT, fields.encode(errors="replace"))


def cited_lines(discussion: Discussion, message_id: str, number: int) -> str:
    log = _log(discussion)
    if not (message := log.by_id.get(message_id)) or not 0 <= number < len(message.citations):
        raise UserError(Phrase("{} has no citation {}.", message_id, number))
    cited = Cited(message, number)
    rows = excerpt(cited.citation, discussion.code(cited.citation.path, message_id), _LINES_AROUND)
    return draw(log.config.lang, "code.html", "lines", cited, rows)


def refusal(discussion: Discussion, error: Exception) -> str:
    """In the discussion's language, and with commands that work as they are shown."""
    if isinstance(error, UserError):
        with suppress(UserError, OSError):
            refuse_in(_log(discussion).config.lang, error)
    return runnable(str(error), str(discussion.path))


def unreadable_page(discussion: Discussion, error: Exception, lang: str) -> str:
    exists = discussion.directory.exists()
    result = _text(discussion.path / "result.md") if exists else ""
    return draw(lang, "list.html", "unreadable", discussion.path, exists, str(error), result)


def list_rows(folder: Path, lang: str) -> str:
    """Each row is in its discussion's language, if that can be read."""

    def row(status: Status) -> str:
        own = status.lang if status.created else lang
        return draw(own, "list.html", "row", Path(status.path).name, status, needs_a_person(status), own)

    found = sorted(discussions(folder), key=lambda status: not needs_a_person(status))
    return draw(lang, "list.html", "rows", [*map(row, found)])


def list_page(folder: Path, lang: str) -> str:
    return draw(lang, "list.html", "page", list_rows(folder, lang), str(folder))


def _log(discussion: Discussion) -> State:
    return _read(discussion.path, discussion.directory.tip())


@lru_cache(maxsize=4)
def _read(path: Path, tip: str) -> State:
    """Reading a long log is most of the time to open its page, and the page's stream needs the same log again."""
    return Discussion(path).state()


def _text(path: Path) -> str:
    with suppress(OSError):
        return "" if path.is_symlink() else path.read_text(encoding="utf-8", errors="replace")
    return ""
