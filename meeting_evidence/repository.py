"""The user's repository: the commit that is discussed and, for `--diff`, what has changed since which other."""

import os
from collections.abc import Iterable, Sequence
from functools import cached_property
from pathlib import Path
from typing import NamedTuple

from meeting_evidence.listing import users_git
from meeting_store.git import split_blobs
from meeting_types import UserError
from meeting_types.phrase import Phrase

_DEFAULT_BRANCHES = ("origin/HEAD", "origin/main", "origin/master", "main", "master", "trunk", "develop")
_SHALLOW = Phrase(
    "This clone is shallow. Run `git fetch --unshallow`; in GitHub Actions, check out with `fetch-depth: 0`."
)


class Blob(NamedTuple):
    id: str
    size: int


class Repository:
    """`head` is the commit that is discussed. Its `tree` stands for the working tree if the diff is `A..B`.

    With a diff, `base` is where the change begins, and `against` what the user called that. Paths are absolute.
    """

    def __init__(self, top: Path, roots: Sequence[Path]) -> None:
        self._top = top
        self.roots = [root for root in roots if top_of(root) == top]
        self.head, self.branch = self._commit("HEAD"), self._branch("HEAD")
        self.base = self.against = ""
        self.is_range = False

    def compare(self, written: str | bool, earlier_base: str = "") -> None:
        """`earlier_base` is where the same change began when it was last taken."""
        if not self.head:
            raise UserError(
                Phrase("--diff needs a commit to compare with, and git finds none in {}. Commit first.", self._top)
            )
        start, dots, end = (self._default_branch() if written is True else str(written).strip()).partition("..")
        start, self.is_range = start or "HEAD", bool(dots)
        if self.is_range:
            end = end.removeprefix(".") or "HEAD"
            self.head, self.branch = self._required(end), self._branch(end)
        self.against = self._branch(start) or start if start != "HEAD" else start
        # `HEAD~1` has moved on since, and so has a branch that the change was committed to.
        moved = earlier_base and (start == "HEAD" or not self._branch(start))
        self.base = self._ask("merge-base", earlier_base if moved else self._required(start), self.head)
        if earlier_base and self.base == self.head:
            self.base = self._ask("merge-base", earlier_base, self.head)
        if not self.base:
            fix = _SHALLOW if self._is_shallow else Phrase("Name a branch that this one started from.")
            raise UserError(Phrase("--diff: {} and {} have no commit in common. {}", start, end or "HEAD", fix))

    @cached_property
    def uncommitted(self) -> tuple[list[str], list[str]]:
        """The tracked files that differ from `head`, and the files that git does not track."""
        if self.is_range:
            return [], []
        options = ("--porcelain", "-z", "--untracked-files=all", "--no-renames", "--ignore-submodules=dirty")
        entries = self._entries(*self._no_filters, "status", *options, "--")
        tracked = [self._absolute(entry[3:]) for entry in entries if entry[0] != "?"]
        return tracked, [self._absolute(entry[3:]) for entry in entries if entry[0] == "?"]

    def changes(self) -> dict[str, tuple[str, str]]:
        """The old and the new mode of each tracked file that has changed. A missing file's is 000000."""
        # `git diff` would write the index. These two do not, and run no external diff or text conversion.
        command = ("diff-tree", "-r", self.base, self.head) if self.is_range else ("diff-index", self.base)
        fields = self._entries(*self._no_filters, *command, "-z", "--ignore-submodules=dirty", "--")
        found = {self._absolute(path): raw[1:].split() for raw, path in zip(fields[::2], fields[1::2], strict=True)}
        # A file that was only touched has no new id yet, and is as `head` has it.
        touched = {path for path, raw in found.items() if raw[-1] == "M" and not raw[3].strip("0")}
        if touched := touched - set(self.uncommitted[0]):
            at_head = self.tree(self.head)
            touched = {path for path in touched if path in at_head and at_head[path].id == found[path][2]}
        return {path: (raw[0], raw[1]) for path, raw in found.items() if path not in touched}

    def messages(self) -> list[str]:
        """Of the change's commits, oldest first."""
        options = ("-z", "--reverse", "--no-show-signature", "--no-notes", "--encoding=UTF-8", "--format=%h %B")
        found = self._run("log", *options, f"{self.base}..{self.head}", "--")
        return [message.strip() for message in found.decode(errors="replace").split("\0")[:-1]]

    def tree(self, commit: str) -> dict[str, Blob]:
        """Its plain files."""
        entries = (entry.partition("\t") for entry in self._entries("ls-tree", "-r", "-l", "-z", commit))
        plain = ((about.split(), path) for about, _, path in entries if about.startswith("100"))
        return {
            self._absolute(path): Blob(about[2], int(about[3]) if about[3] != "BAD" else 0) for about, path in plain
        }

    def read(self, ids: Iterable[str]) -> dict[str, bytes]:
        wanted = list(dict.fromkeys(ids))
        found = self._run("cat-file", "--batch=%(objectsize)", "--buffer", stdin="\n".join([*wanted, ""]).encode())
        try:
            return dict(zip(wanted, split_blobs(found), strict=True))
        except ValueError:
            raise UserError(
                Phrase("--diff: {} lacks old versions of files. Clone it without --filter.", self._top)
            ) from None

    def _default_branch(self) -> str:
        configured = self._ask("config", "init.defaultBranch")
        if found := next(filter(self._commit, (*_DEFAULT_BRANCHES, configured)), None):
            return found
        raise UserError(
            Phrase(
                "--diff finds no main branch. {}", _SHALLOW if self._is_shallow else Phrase("Name it: --diff BRANCH")
            )
        )

    def _required(self, ref: str) -> str:
        # A checkout in CI has the other branches only as the remote's.
        if commit := self._commit(ref) or self._commit(f"origin/{ref}"):
            return commit
        fix = _SHALLOW if self._is_shallow else Phrase("Check the name, or fetch it.")
        raise UserError(Phrase("--diff: {} has no branch or commit {!r}. {}", self._top, ref[:80], fix))

    def _commit(self, ref: str) -> str:
        return self._ask("rev-parse", "-q", "--verify", "--end-of-options", f"{ref}^{{commit}}")

    def _branch(self, ref: str) -> str:
        name = self._ask("rev-parse", "-q", "--verify", "--symbolic-full-name", "--end-of-options", ref)
        return name.split("/", 2)[2] if name.startswith(("refs/heads/", "refs/remotes/")) else ""

    @property
    def _is_shallow(self) -> bool:
        return self._ask("rev-parse", "--is-shallow-repository") == "true"

    @cached_property
    def _no_filters(self) -> list[str]:
        """To compare a working tree, git would run the programs that the repository's configuration names."""
        names = self._ask("config", "--name-only", "--get-regexp", r"^filter\..*\.(clean|process|required)$")
        return [f"--config-env={name}=NOTHING" for name in names.split("\n") if name]

    def _absolute(self, path: str) -> str:
        return f"{self._top}/{path}"

    def _ask(self, *arguments: str) -> str:
        """Empty if git has no answer."""
        failed, found, _ = users_git(self._top, *(argument.replace("\0", "?") for argument in arguments))
        return "" if failed else found.decode(errors="replace").strip()

    def _entries(self, *arguments: str) -> list[str]:
        return os.fsdecode(self._run(*arguments)).split("\0")[:-1]

    def _run(self, *arguments: str, stdin: bytes = b"") -> bytes:
        failed, found, said = users_git(self._top, *arguments, stdin=stdin)
        if failed:
            raise UserError(Phrase("git cannot read {}: {}", self._top, said))
        return found


def top_of(path: Path) -> Path | None:
    return next((folder for folder in (path, *path.parents) if os.path.lexists(folder / ".git")), None)


def open_repository(roots: Sequence[Path], diff: str | bool, earlier_base: str) -> Repository | None:
    """That of the first root which is in one."""
    top = next(filter(None, map(top_of, roots)), None)
    if top is None:
        if diff:
            raise UserError(
                Phrase("--diff needs a git repository, and {} is in none. Name one with --codebase.", roots[0])
            )
        return None
    repository = Repository(top, roots)
    if diff:
        repository.compare(diff, earlier_base)
    return repository if repository.head else None
