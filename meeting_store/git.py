"""Running git so that the user's configuration, hooks and GIT_* variables have no effect."""

import io
import os
import re
import subprocess
from collections.abc import Mapping, Sequence
from pathlib import Path

from meeting_types import UserError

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
        raise UserError("git is not installed, and discussions are kept in it. Install git.") from None
    if done.returncode:
        raise GitError(f"git failed in {cwd}: {done.stderr.decode(errors='replace').strip()}")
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
            f"refs/heads/main in {repository} is damaged. `git fsck --lost-found` there finds the last commit."
        )
    return tip[:40].decode()


def init_repository(path: Path, config: str = "bare = true") -> None:
    """What `git init` makes, less the sample hooks and the cost of a process."""
    for folder in ("objects/info", "refs/heads"):
        (path / folder).mkdir(parents=True, exist_ok=True)
    (path / "HEAD").write_text("ref: refs/heads/main\n")
    (path / "config").write_text(f"[core]\nrepositoryformatversion = 0\n{config}\n")
