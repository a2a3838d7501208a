"""Running git on our repositories, so that the user's configuration, hooks and GIT_* variables have no effect."""

import io
import os
import re
import subprocess
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from typing import NamedTuple

from meeting_types import UserError
from meeting_types.phrase import Phrase

#: How often a process looks for what another has written.
POLL_SECONDS = 0.06

_ISOLATED = {
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_CONFIG_GLOBAL": os.devnull,
    "GIT_ATTR_NOSYSTEM": "1",
    "GIT_NO_REPLACE_OBJECTS": "1",
    "LC_ALL": "C",
}
_NO_PROGRAMS = ("-c", f"core.hooksPath={os.devnull}", "-c", "core.fsmonitor=false")


class GitError(UserError):
    pass


def git(
    *arguments: str | Path,
    cwd: Path,
    stdin: bytes = b"",
    environment: Mapping[str, str] = _ISOLATED,
    inherit: Sequence[int] = (),
) -> bytes:
    try:
        done = subprocess.run(
            ["git", *_NO_PROGRAMS, *arguments],
            cwd=cwd,
            env={"PATH": os.environ.get("PATH", os.defpath), **environment},
            input=stdin,
            capture_output=True,
            pass_fds=inherit,
        )
    except FileNotFoundError as error:
        if error.filename != "git":
            raise
        raise UserError(Phrase("git is not installed, and discussions are kept in it. Install git.")) from None
    if done.returncode:
        raise GitError(Phrase("git failed in {}: {}", cwd, done.stderr.decode(errors="replace").strip()))
    return done.stdout


def read_tip(repository: Path) -> str:
    try:
        with io.FileIO(f"{repository}/refs/heads/main") as ref:
            tip = ref.read(100)
    except FileNotFoundError:
        # A person's `git gc` packs the ref away.
        tip = git("--git-dir=.", "rev-parse", "--verify", "refs/heads/main", cwd=repository)
    if not re.fullmatch(rb"[0-9a-f]{40}\s*", tip):
        raise GitError(
            Phrase("refs/heads/main in {} is damaged. `git fsck --lost-found` there finds the last commit.", repository)
        )
    return tip[:40].decode()


def init_repository(path: Path, config: str = "bare = true") -> None:
    """What `git init` makes, less the sample hooks and the cost of a process."""
    for folder in ("objects/info", "refs/heads"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    (path / "HEAD").write_text("ref: refs/heads/main\n")
    (path / "config").write_text(f"[core]\nrepositoryformatversion = 0\n{config}\n")


class Change(NamedTuple):
    """`status` is git's letter: A for added, M for modified, D for deleted."""

    path: str
    status: str
    blob: str


class Commit(NamedTuple):
    sha: str
    parents: list[str]
    author: str
    subject: str
    changes: list[Change]
    files: dict[str, str]


def list_commits(repository: Path, revisions: str) -> list[Commit]:
    """The commits of a range, oldest first, with their changes and no `files`."""
    options = ["--reverse", "--first-parent", "--raw", "--root", "--no-abbrev", "--no-renames", "--no-show-signature"]
    listing = git("--git-dir=.", "log", "-z", *options, "--format=%H%n%P%n%an%n%s", revisions, "--", cwd=repository)
    commits: list[Commit] = []
    fields = iter(listing.decode(errors="replace").split("\0")[:-1])
    for field in fields:
        if field.lstrip("\n").startswith(":"):
            *_, blob, status = field.split()
            commits[-1].changes.append(Change(next(fields), status, blob))
        else:
            sha, parents, author, subject = field.split("\n", 3)
            commits.append(Commit(sha, parents.split(), author, subject, [], {}))
    return commits


def read_commits(repository: Path, revisions: str) -> list[Commit]:
    """As `list_commits`, each with the text of the files that it wrote. One more process reads them all."""
    commits = list_commits(repository, revisions)
    written = [(commit, change) for commit in commits for change in commit.changes if change.status != "D"]
    wanted = "".join(f"{change.blob}\n" for _, change in written).encode()
    blobs = git("--git-dir=.", "cat-file", "--batch=%(objectsize)", "--buffer", cwd=repository, stdin=wanted)
    for (commit, change), blob in zip(written, split_blobs(blobs), strict=True):
        commit.files[change.path] = blob.decode(errors="replace")
    return commits


def split_blobs(batch: bytes) -> Iterator[bytes]:
    """The output of `git cat-file --batch=%(objectsize)`."""
    position = 0
    while position < len(batch):
        start = batch.index(b"\n", position) + 1
        position = start + int(batch[position:start]) + 1
        yield batch[start : position - 1]
