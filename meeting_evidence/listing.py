"""The files under a root, as the user's own git lists them, and the name that each root goes by."""

import os
import tempfile
from collections.abc import Iterator, Sequence
from itertools import pairwise
from pathlib import Path

from meeting_store.git import init_repository
from meeting_types import UserError
from meeting_types.phrase import Phrase

# A hook sets these, and they would point git at another repository than the one that was named.
_ELSEWHERE = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE", "GIT_COMMON_DIR", "GIT_OBJECT_DIRECTORY")
_NO_PROGRAMS = ("-c", "core.fsmonitor=false", "-c", f"core.hooksPath={os.devnull}", "-c", "protocol.allow=never")


def files_under(folder: Path, *, ignored_too: bool = False, only: str = ".") -> Iterator[str]:
    """Paths relative to the folder. One that ends in / could not be looked into."""
    entries, closed = _list(folder, ignored_too, only)
    yield from closed
    for mode, entry in entries:
        # A repository inside another is one entry, and has ignore rules of its own.
        if entry.endswith("/") or mode == "160000":
            inner = folder / entry
            if inner.is_dir() and not inner.is_symlink():
                yield from (f"{entry.rstrip('/')}/{path}" for path in files_under(inner, ignored_too=ignored_too))
        else:
            yield entry


def _list(folder: Path, ignored_too: bool, only: str) -> tuple[list[tuple[str, str]], list[str]]:
    if not os.access(folder, os.R_OK | os.X_OK):
        return [], ["./"]
    listing = ("ls-files", "-z", "-t", "--stage", "--others", *(() if ignored_too else ["--exclude-standard"]))
    listing += ("--", only)
    failed, found, said = users_git(folder, *listing)
    # Outside a repository, or in a submodule that was never set up, the folder's own ignore files still apply.
    if (failed and "not a git repository" in said) or found.endswith(b"\t./\0"):
        with tempfile.TemporaryDirectory() as empty:
            init_repository(Path(empty))
            failed, found, said = users_git(folder, f"--git-dir={empty}", "--work-tree=.", *listing)
    if failed:
        raise UserError(Phrase("git cannot say which files of {} it ignores, so none can be shown: {}", folder, said))
    # `? PATH` is untracked, and `H MODE HASH STAGE<tab>PATH` tracked.
    lines = os.fsdecode(found).split("\0")[:-1]
    entries = (("", line[2:]) if line[0] == "?" else (line[2:8], line.partition("\t")[2]) for line in lines)
    closed = [line.split("'")[1] for line in said.splitlines() if "could not open directory '" in line]
    return list(dict.fromkeys(entries)), closed


def users_git(folder: Path, *arguments: str, stdin: bytes = b"") -> tuple[int, bytes, str]:
    """Its status, output and errors. The user's configuration applies, but runs no program and writes nothing."""
    try:
        from git import Git
    except ImportError:
        raise UserError(Phrase("git is not installed, and discussions are kept in it. Install git.")) from None

    # GitPython can add variables, and cannot remove them.
    command = ["env", *(f"-u{name}" for name in _ELSEWHERE), "NOTHING=", "git", "--literal-pathspecs", *_NO_PROGRAMS]
    with tempfile.TemporaryFile() as source:
        source.write(stdin)
        source.seek(0)
        answer: tuple[int, bytes, str] = Git(folder).execute(  # type: ignore[call-overload,unused-ignore]
            [*command, "--no-optional-locks", "-c", "safe.directory=*", *arguments],
            istream=source,
            with_extended_output=True,
            with_exceptions=False,
            stdout_as_string=False,
            strip_newline_in_stdout=False,
        )
    return answer


def name_roots(roots: Sequence[Path], here: Path) -> dict[Path, str]:
    """A folder goes by its name and a file by its path in the repository, with more of the path where two clash."""
    given = set(roots)
    outer = {root: next((up for up in reversed(root.parents) if up in given), root) for root in roots}
    depth = {root: 1 if root.is_dir() else len(root.parts) - len(_top(root, here).parts) for root in outer.values()}

    def name(root: Path) -> str:
        return "/".join(root.parts[1:][-depth[root] :]) or "root"

    while True:
        ordered = sorted((f"{name(root).casefold()}/", root) for root in depth)
        clashing = {root for one, other in pairwise(ordered) if other[0].startswith(one[0]) for _, root in (one, other)}
        if not (longer := [root for root in clashing if depth[root] < len(root.parts) - 1]):
            return {root: str(name(up) / root.relative_to(up)) for root, up in outer.items()}
        for root in longer:
            depth[root] = max(depth[root] + 1, len(root.parts) - len(_top(root, here).parts))


def _top(path: Path, here: Path) -> Path:
    repository = next((folder for folder in path.parents if os.path.lexists(folder / ".git")), None)
    return repository or (here if here in path.parents else path.parent)
