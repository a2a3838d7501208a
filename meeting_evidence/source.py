"""Where a snapshot came from, in `source.json`, so that a follow-up can take it again.

A folder may have come from someone who would like this machine's files sent to a model. So the record counts only
under a signature that covers the folder's inode, made with a key that stays in the user's home.
"""

import hmac
import json
import os
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import msgspec

from meeting_store.files import fsync, replace_file

_RECORD = "source.json"


class Selection(NamedTuple):
    """What was asked for. Unless it is `trusted` to come from a person, no glob takes a file of credentials.

    `here` is the folder in which it was asked. `without` are files and folders that no glob can bring back.
    """

    roots: tuple[Path, ...] = ()
    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()
    trusted: bool = True
    diff: str | bool = False
    here: Path = Path()
    without: tuple[Path, ...] = ()


class Source(NamedTuple):
    """`stamp` is the source's state when the snapshot was last found current, which was after this many `retakes`.

    `marks` stand for the state of each file that needed no masking then, so that it need not be screened again.
    """

    selection: Selection
    stamp: str
    retakes: int = 0
    marks: tuple[str, ...] = ()


def save_source(folder: Path, source: Source) -> None:
    """Without a home to keep the key in, nothing is saved, and a follow-up's verdict says that the code is old."""
    with suppress(OSError, RuntimeError):
        if not (key := _key_path()).exists():
            _make_key(key)
        # Unlike msgspec, json takes a path that is not UTF-8.
        text = json.dumps(source, default=str)
        replace_file(folder / _RECORD, json.dumps({"source": text, "signature": _sign(folder, text)}).encode())


def load_source(folder: Path) -> Source | None:
    with suppress(OSError, RuntimeError, ValueError, KeyError, TypeError, msgspec.MsgspecError):
        record = msgspec.json.decode((folder / _RECORD).read_bytes(), type=dict[str, str])
        if hmac.compare_digest(record["signature"], _sign(folder, record["source"])):
            return msgspec.convert(json.loads(record["source"]), Source, dec_hook=lambda _, path: Path(path))
    return None


def _sign(folder: Path, text: str) -> str:
    return hmac.new(_key_path().read_bytes(), f"{folder.stat().st_ino} {text}".encode(), "sha256").hexdigest()


def _key_path() -> Path:
    return Path(os.environ.get("XDG_STATE_HOME") or Path.home() / ".local/state", "agents-meeting", "source.key")


def _make_key(key: Path) -> None:
    """By a link, so that of two who make it at once one wins, and neither reads half of it."""
    key.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
    fresh = key.with_name(os.urandom(8).hex())
    fresh.touch(mode=0o600)
    fresh.write_bytes(os.urandom(32))
    fsync(fresh)
    with suppress(FileExistsError):
        key.hardlink_to(fresh)
    fresh.unlink()
