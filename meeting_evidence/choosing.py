"""Choosing the files of a snapshot, and reading each of them once."""

import os
import re
import stat
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from fnmatch import fnmatchcase
from functools import cache
from io import BytesIO, FileIO
from pathlib import Path
from typing import NamedTuple

from meeting_evidence.listing import files_under
from meeting_evidence.repository import Blob
from meeting_evidence.screening import CREDENTIALS, NO_CONTENT, OUR_OUTPUT, largest, names_credentials, screen
from meeting_evidence.snapshot import Files
from meeting_evidence.source import Selection
from meeting_types import UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase

_HISTORY = {".git", "repo.git", ".hg", ".svn", ".jj"}
_INSTALLED = {"node_modules", "bower_components", "site-packages", "__pycache__", ".terraform"}
_INSTALLED |= {".mypy_cache", ".pytest_cache", ".ruff_cache"}
_BATCH = ("batch.lock", "results.jsonl")
# What `cleanup` and `--output-dir` save under the name of a transcript, without saying inside what it is.
_TRANSCRIPT = re.compile(r"(.+)[-.]transcript(?:-\d+)?\.md")
_SAVED_WITH = re.compile(
    r"(?=-(?:deliverables|earlier-deliverables|kept)/|(?:-result|-synthesis|-canvas)?(?:-\d+)?\.(?:md|bundle)$)"
)


class Found(NamedTuple):
    """A file on the disk has the times at which it was `changed`, and one in a commit has a `blob`."""

    source: str
    size: int
    wanted: bool
    changed: tuple[int, ...] = ()
    blob: str = ""


def find(
    root: Path, name: str, selection: Selection, files: Files, tree: Mapping[str, Blob] | None
) -> Iterator[tuple[str, Found]]:
    """The root's files that pass every rule which needs no content: those of a commit's `tree`, or else of the disk."""
    if _HISTORY & set(root.parts):
        return
    folder, only = (root, ".") if root.is_dir() else (root.parent, root.name)
    base, prefix = f"{folder}/".replace("//", "/"), f"{name}/" if root == folder else name.removesuffix(only)
    starts = (f"{folder}/", f"{os.path.relpath(folder, selection.here)}/", prefix, "./")
    include, exclude = (_Globs(globs, starts, files.unused) for globs in (selection.include, selection.exclude))
    in_tree = (path.removeprefix(base) for path in tree or () if f"{path}/".startswith(f"{root}/"))
    listed = dict.fromkeys(files_under(folder, only=only) if tree is None else in_tree)
    if selection.include and tree is None:
        listed |= dict.fromkeys(filter(include.match, files_under(folder, ignored_too=True, only=only)))
    hidden = tuple(f"{path}/" for path in selection.without)

    @cache
    def barred(inner: str) -> tuple[str, str] | None:
        """The outermost folder on the way that is left out, and why. An empty reason goes unsaid."""
        if not inner:
            return None
        above = barred(inner.rpartition("/")[0])
        own = _why_barred(base + inner)
        return (inner, own) if own == "" or (own and not above) else above

    for entry in listed:
        source, path = base + entry, storable_path(prefix + entry)
        if f"{source}/".startswith(hidden) or exclude.match(entry):
            continue
        wanted = include.names(entry)
        bar = barred(entry.rpartition("/")[0])
        if bar and not (bar[1] and include.match(entry)):
            if bar[1]:
                files.left_out[storable_path(f"{prefix}{bar[0]}/")] = bar[1]
        elif entry.endswith(_BATCH) and all(Path(source).with_name(name).exists() for name in _BATCH) and not wanted:
            files.left_out[path] = OUR_OUTPUT
        elif names_credentials(f"{root.parent.name}/{root.name}/{entry}" if root == folder else source) and not (
            wanted and selection.trusted
        ):
            files.left_out[path] = CREDENTIALS
        elif entry.endswith("/"):
            files.left_out[path.removesuffix("./")] = N_("unreadable")
        elif tree is not None:
            yield path, Found(source, tree[source].size, wanted and selection.trusted, blob=tree[source].id)
        else:
            try:
                about = os.lstat(source)
            except (FileNotFoundError, NotADirectoryError):
                continue
            except OSError:
                files.left_out[path] = N_("unreadable")
                continue
            if stat.S_ISREG(about.st_mode):
                yield (
                    path,
                    Found(source, about.st_size, wanted and selection.trusted, (about.st_mtime_ns, about.st_ctime_ns)),
                )


def _why_barred(folder: str) -> str | None:
    name = folder.rpartition("/")[2]
    # Git's index may still list files below what has since become a link.
    if name in _HISTORY or os.path.islink(folder):  # noqa: PTH114 (pathlib would double the time of this loop)
        return ""
    if os.access(f"{folder}/repo.git/HEAD", os.F_OK) and os.access(f"{folder}/.ignore", os.F_OK):
        return ""
    if name in _INSTALLED or any(os.access(f"{folder}/{mark}", os.F_OK) for mark in ("pyvenv.cfg", "conda-meta")):
        return N_("installed or cached")
    return None


def take(path: str, found: Found, files: Files, blobs: Mapping[str, bytes]) -> None:
    if found.size > largest(path):
        files.contents[path] = NO_CONTENT
        return
    try:
        with BytesIO(blobs[found.blob]) if found.blob else FileIO(found.source) as file:
            content, masked, left_out = screen(path, file.read(), wanted=found.wanted)
    except OSError:
        left_out = N_("unreadable")
    if left_out:
        files.left_out[path] = left_out
        return
    files.contents[path] = content
    if masked:
        files.masked.append(path)


def drop_saved_with_transcripts(files: Files, found: Mapping[str, Found]) -> None:
    ours = (path for path, reason in files.left_out.items() if reason == OUR_OUTPUT)
    stems = {match[1] for path in ours if (match := _TRANSCRIPT.fullmatch(path))}
    for path in list(files.contents) if stems else ():
        saved = any(path[: end.start()] in stems for end in _SAVED_WITH.finditer(path))
        if saved and not found[path].wanted:
            del files.contents[path]
            files.left_out[path] = OUR_OUTPUT
            with suppress(ValueError):
                files.masked.remove(path)


def storable_path(path: str) -> str:
    return path if path.isascii() else os.fsencode(path).decode(errors="backslashreplace")


class _Globs:
    """Lines as in a .gitignore in the root. One with a / may also start from here, or from the root's name."""

    def __init__(self, globs: Sequence[str], starts: Sequence[str], unused: list[str]) -> None:
        self._globs, self._unused, self._spec = [], unused, None
        if not globs:
            return
        from pathspec import GitIgnoreSpec

        lines = []
        for glob in globs:
            sign, bare = ("!", glob[1:]) if glob.startswith("!") else ("", glob)
            plain = bare.removeprefix("./")
            inside = [f"/{plain.removeprefix(start)}" for start in starts if start and plain.startswith(start)]
            for line in (f"/{plain}" if plain != bare else bare, *(line for line in inside if line != "/")):
                lines.append(sign + line)
                self._globs.append(glob)
        try:
            self._spec = GitIgnoreSpec.from_lines(lines, backend="simple")
        except (ValueError, re.error) as error:
            raise UserError(Phrase("{}. Write --include and --exclude as lines of a .gitignore.", error)) from None

    def match(self, path: str) -> bool:
        return self._deciding(path) is not None

    def names(self, path: str) -> bool:
        """Whether a glob means this very file. `src/**` must not bring along a key that lies in `src`."""
        last = (self._deciding(path) or "").rpartition("/")[2]
        return bool(last.strip("*?.")) and fnmatchcase(path.rpartition("/")[2], last)

    def _deciding(self, path: str) -> str | None:
        if self._spec is None or (result := self._spec.check_file(path)).index is None:
            return None
        if (glob := self._globs[result.index]) in self._unused:
            self._unused.remove(glob)
        return glob if result.include else None
