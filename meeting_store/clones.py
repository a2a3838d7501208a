"""A seat's clone. It borrows the log's objects, so showing it another commit is one short git process."""

from collections.abc import Mapping
from pathlib import Path

from meeting_store.files import remove
from meeting_store.git import git, init_repository, read_tip

_CONFIG = """\
bare = false
sparseCheckout = true
logAllRefUpdates = false
[remote "origin"]
url = ../repo.git
pushurl = /dev/null/only-the-engine-writes-the-log
fetch = +refs/heads/*:refs/remotes/origin/*"""


def rebuild_clone(clone: Path, seat: str, commit: str, untracked: Mapping[str, str]) -> None:
    """Start from nothing, so that whatever a seat or a kill did to the clone is gone.

    The folder itself stays, since it is the working directory of the seat's process.
    """
    if clone.is_symlink() or clone.is_file():
        clone.unlink()
    clone.mkdir(exist_ok=True)
    for entry in clone.iterdir():
        remove(entry)
    init_repository(clone / ".git", _CONFIG)
    files = {
        # A relative path keeps a moved or copied discussion whole.
        ".git/objects/info/alternates": "../../../repo.git/objects\n",
        ".git/info/exclude": "".join(f"/{path}\n" for path in untracked),
        # A seat is told its own role and no other's.
        ".git/info/sparse-checkout": f"/*\n!/roles/*\n/roles/{seat}.md\n",
        **untracked,
    }
    for path, text in files.items():
        (clone / path).parent.mkdir(parents=True, exist_ok=True)
        (clone / path).write_text(text, encoding="utf-8")
    _reset(clone, commit)


def show_commit(clone: Path, commit: str) -> None:
    if read_tip(clone / ".git") != commit:
        _reset(clone, commit)


def _reset(clone: Path, commit: str) -> None:
    git("--git-dir=.git", "--work-tree=.", "reset", "-q", "--hard", commit, cwd=clone)
