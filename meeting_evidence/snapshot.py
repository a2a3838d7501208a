"""The `--codebase` snapshot: in memory once it is screened, and in a discussion's `codebase/` once it is stored."""

import os
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass, field
from functools import cached_property
from io import FileIO
from pathlib import Path

from meeting_evidence.source import Selection, Source, save_source
from meeting_store.files import replace_file
from meeting_store.own_files import SNAPSHOT_RECORD, OwnFiles
from meeting_types import Codebase


@dataclass
class Files:
    """Screened UTF-8 by the paths that seats cite. `left_out` gives reasons, and `unused` globs matched nothing."""

    names: tuple[str, ...] = ()
    contents: dict[str, bytes] = field(default_factory=dict, repr=False)
    left_out: dict[str, str] = field(default_factory=dict)
    masked: list[str] = field(default_factory=list)
    unused: list[str] = field(default_factory=list)
    codebase: Codebase | None = None
    #: Where it came from, and the state of that source when it was read.
    selection: Selection | None = None
    stamp: str = ""
    marks: tuple[str, ...] = ()

    @property
    def withheld(self) -> list[str]:
        return sorted(path for path, reason in self.left_out.items() if reason == "credentials")

    @property
    def name_only(self) -> list[str]:
        return [path for path, content in self.contents.items() if content.startswith(b"\0")]

    def paths(self) -> Sequence[str]:
        return list(self.contents)

    def read(self, path: str) -> str | None:
        return text_of(self.contents[path]) if path in self.contents else None

    def copy_to(self, folder: Path) -> None:
        """Write the files, and beside the folder a record of where they came from."""

        def write(paths: Sequence[str]) -> None:
            # pathlib would double the time.
            for inner in dict.fromkeys(path.rpartition("/")[0] for path in paths):
                os.makedirs(f"{folder}/{inner}", exist_ok=True)  # noqa: PTH103
            for path in paths:
                with open(f"{folder}/{path}", "wb", buffering=4096) as file:  # noqa: PTH123
                    file.write(self.contents[path])

        paths = self.paths()
        # The time goes to the kernel, so two threads halve it.
        with ThreadPoolExecutor(2) as threads:
            list(threads.map(write, (paths[: len(paths) // 2], paths[len(paths) // 2 :])))
        if self.selection:
            save_source(folder.parent, Source(self.selection, self.stamp, marks=self.marks))


class StoredSnapshot:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def paths(self) -> Sequence[str]:
        return tuple(self._paths)

    def read(self, path: str) -> str | None:
        return None if (content := self.content(path)) is None else text_of(content)

    def content(self, path: str) -> bytes | None:
        if path not in self._paths:
            return None
        try:
            with FileIO(f"{self._folder}/{path}") as file:
                return file.readall()
        except OSError:
            return None

    @cached_property
    def _paths(self) -> dict[str, None]:
        found: list[str] = []
        folders = [""] if self._folder.is_dir() else []
        for inner in folders:
            for entry in os.scandir(f"{self._folder}/{inner}"):
                if entry.is_dir(follow_symlinks=False):
                    folders.append(f"{inner}{entry.name}/")
                elif entry.is_file(follow_symlinks=False):
                    found.append(inner + entry.name)
        return dict.fromkeys(sorted(found))


def screen_in_place(folder: Path) -> None:
    """Bring a snapshot that was stored unscreened up to today's rules. Doing it again changes nothing."""
    from meeting_evidence.screening import largest, names_credentials, screen

    record = OwnFiles(folder.parent, SNAPSHOT_RECORD)
    for path in StoredSnapshot(folder).paths():
        with (folder / path).open("rb") as file:
            data = file.read(largest(path) + 1)
        screened = None if names_credentials(path) else screen(path, data)
        if not screened or screened.left_out:
            (folder / path).unlink()
        elif screened.content != data:
            # `cleanup` must not take this for a person's edit. It goes by the record or, without one, by the time.
            name, before = f"{folder.name}/{path}", (folder / path).stat()
            if record.recorded and record.is_ours(name):
                record.claim({name: screened.content})
            replace_file(folder / path, screened.content)
            os.utime(folder / path, ns=(before.st_atime_ns, before.st_mtime_ns))


def text_of(content: bytes) -> str | None:
    return None if b"\0" in content else content.decode(errors="replace")
