"""The light path: what `status`, `wait` and `list` need, without the rules, the templates or the log."""

import os
import unicodedata
from pathlib import Path

from meeting_api import launch
from meeting_api.saved_results import result_text, saved_result
from meeting_fs import Directory
from meeting_host.status import in_progress, read_status
from meeting_text import user_path
from meeting_types import Status, UserError
from meeting_types.phrase import Phrase


class Monitor:
    """The part of a `Discussion` that is quick to load. `where` is a path, or the NAME of `./discussion-NAME`."""

    def __init__(self, where: str | os.PathLike[str]) -> None:
        self.directory = Directory.find(where)

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.path)!r})"

    @property
    def path(self) -> Path:
        return self.directory.path

    def status(self) -> Status:
        return read_status(self.directory)

    def wait(self, timeout: float | None = None) -> Status:
        """Return when it is done, stopped or waiting for a person; or, still `running`, after `timeout` seconds."""
        launch.wait_until(lambda: not in_progress(self.directory), timeout)
        return self.status()


def discussions(folder: str | os.PathLike[str] = ".", *, saved: bool = False, search: str = "") -> list[Status]:
    """The status of each discussion directly in a folder, newest first.

    `saved` adds the results that `cleanup` left there. `search` keeps those whose name, question or result has each of
    its words.
    """
    try:
        paths = [path for path in user_path(folder).iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise UserError(Phrase("Cannot list {}: {}. Check the path.", folder, error.strerror)) from None
    found = [status for path in paths if (status := read_status(Directory(path))).state != "not-exists"]
    found += filter(None, map(saved_result, paths if saved else ()))
    if words := _folded(search).split():
        found = [status for status in found if _holds(status, words)]
    return sorted(found, key=lambda status: status.created or 0, reverse=True)


def _holds(status: Status, words: list[str]) -> bool:
    text = _folded(f"{Path(status.path).name}\n{status.topic}\n{result_text(status.result) if status.result else ''}")
    return all(word in text for word in words)


def _folded(text: str) -> str:
    return unicodedata.normalize("NFKC", text).casefold()
