"""The log in git: the setup commit, then one commit for each message."""

import asyncio
import time
from collections import ChainMap, Counter, deque
from pathlib import Path

import msgspec
from filelock import FileLock

from meeting_core import check_seat_names, stamp
from meeting_store.codec import decode_message, decode_setup, encode_message, encode_setup
from meeting_store.files import fsync
from meeting_store.git import POLL_SECONDS, Commit, git, init_repository, read_commits, read_tip
from meeting_store.objects import ObjectStore, Tree
from meeting_types import ENGINE, Codebase, Message, Post, Seat, Setup, UserError
from meeting_types.phrase import Phrase
from meeting_types.records import FollowUp, Retaken, Seating

SUBJECT = "discuss: "


class Damaged(UserError):
    def __init__(self, commit: Commit) -> None:
        super().__init__(
            Phrase(
                "The commit {} ({}) is not one of a discussion's. "
                "`meeting verify` checks the log; moving `main` back to before that commit repairs it.",
                commit.sha[:12],
                commit.subject,
            )
        )


def _check_seats(commit: Commit, seats: object) -> None:
    """Seats' names become paths, and a log may have come from someone else."""
    try:
        check_seat_names([seat.name for seat in msgspec.convert(seats, list[Seat])])
    except (UserError, msgspec.MsgspecError):
        raise Damaged(commit) from None


class History:
    """Commits read as a setup and messages."""

    def __init__(self, first: Commit) -> None:
        try:
            self.setup = decode_setup(first.files)
        except (KeyError, msgspec.MsgspecError):
            raise Damaged(first) from None
        _check_seats(first, self.setup.config.seats)
        self.messages: list[Message] = []
        self.commits = [first.sha]
        self._positions = {first.sha: 0}
        self.written = Counter[str]()
        # A file that is carried again unchanged is not among its commit's changes.
        self._carried = dict(first.files)

    def read(self, commit: Commit) -> Message:
        files = ChainMap(commit.files, self._carried)
        try:
            message = decode_message(commit.subject.removeprefix(SUBJECT), commit.sha, files, self._positions)
            if message.by == "human" and (follow_up := FollowUp.of(message)).snapshot == "retaken":
                msgspec.convert(follow_up.codebase, Codebase)
                Retaken.of(message)
        except (KeyError, TypeError, msgspec.MsgspecError):
            raise Damaged(commit) from None
        if message.type == "config":
            _check_seats(commit, Seating.of(message).seats)
        return self._add(message)

    def _add(self, message: Message) -> Message:
        self.messages.append(message)
        self.commits.append(message.commit)
        self._positions[message.commit] = message.index
        self.written[message.author] += 1
        self._carried.update(message.files)
        return message


class GitLog(History):
    """A discussion's log, open for reading and appending. After a failed append, open it again."""

    def __init__(self, repository: Path, lock: Path) -> None:
        self.repository = repository
        self._descriptor = deque[int](maxlen=1)
        self.lock = FileLock(lock, poll_interval=0.002, on_acquired=self._descriptor.append)
        self._store = ObjectStore(repository)
        self._tree = Tree()
        first, *rest = self._load(read_tip(repository))
        super().__init__(first)
        for commit in rest:
            self.read(commit)

    def refresh(self) -> None:
        if (tip := read_tip(self.repository)) != self.commits[-1]:
            commits = self._load(f"{self.commits[-1]}..{tip}")
            if not commits or commits[0].parents != self.commits[-1:]:
                raise UserError(Phrase("The history of {} was rewritten while it was open.", self.repository))
            for commit in commits:
                self.read(commit)

    def append(self, *posts: Post, on: int | None = None) -> list[Message]:
        # This fails if the directory has gone, where taking the lock would make its folder again.
        read_tip(self.repository)
        with self.lock:
            self.refresh()
            if on is not None and on != len(self.messages):
                return []
            # Replies that arrive together share one sync, which is most of a commit's cost.
            messages = [self._add(self._commit(post)) for post in posts]
            self._store.move_main(self.commits[-1])
            return messages

    def _commit(self, post: Post) -> Message:
        number, index = self.written[post.author] + 1, len(self.commits)
        message = stamp(post, number=number, index=index, seen_at=self.commits[post.seen], time=time.time())
        files = {path: text.encode() for path, text in post.files.items()}
        files[f"{message.id}.md"] = encode_message(message)
        sha = self._store.commit(self._tree, files, self.commits[-1], post.author, SUBJECT + message.id, message.time)
        return msgspec.structs.replace(message, commit=sha)

    async def changed(self) -> None:
        while read_tip(self.repository) == self.commits[-1]:
            await asyncio.sleep(POLL_SECONDS)

    def heal(self) -> None:
        """Clear what a killed writer left behind. No commit refers to any of it."""
        repository = self.repository
        with self.lock:
            for pattern in ("*.lock", "refs/heads/*.lock", ".*.tmp", "objects/obj*", "objects/pack/*tmp*"):
                for leftover in repository.glob(pattern):
                    leftover.unlink(missing_ok=True)
            # A power cut can leave an object's name without its content, and gitdb would keep that file.
            for loose in repository.glob("objects/??/*"):
                if not loose.stat().st_size:
                    loose.unlink()
            (repository / "refs/heads").mkdir(parents=True, exist_ok=True)

    def pack(self) -> None:
        # git removes emptied object folders that a writer may be about to use. So it shares the lock, and holds it to
        # the end even if this process is killed.
        with self.lock:
            command = ("repack", "-adqn", "--threads=1", "--no-write-bitmap-index")
            git("--git-dir=.", *command, cwd=self.repository, inherit=self._descriptor)

    def _load(self, revisions: str) -> list[Commit]:
        commits = read_commits(self.repository, revisions)
        for commit in commits:
            for change in commit.changes:
                if change.status != "D":
                    self._tree.add(change.path, bytes.fromhex(change.blob))
        return commits


def begin_log(repository: Path, setup: Setup) -> None:
    _init_durably(repository)
    store = ObjectStore(repository)
    store.move_main(store.commit(Tree(), encode_setup(setup), None, ENGINE, f"{SUBJECT}setup", setup.config.created))


def copy_log(source: Path, commit: str, repository: Path) -> None:
    """Make a repository that holds this commit and its ancestors, and no later object."""
    _init_durably(repository)
    pack = git("--git-dir=.", "pack-objects", "--revs", "--stdout", "-q", cwd=source, stdin=f"{commit}\n".encode())
    git("--git-dir=.", "index-pack", "--stdin", cwd=repository, stdin=pack)
    ObjectStore(repository).move_main(commit)


def bundle(repository: Path) -> bytes:
    return git("--git-dir=.", "bundle", "create", "-q", "-", "HEAD", "main", cwd=repository)


def fetch_log(source: Path, repository: Path) -> None:
    """Make a repository from the `main` of a bundle, a clone or another repository."""
    _init_durably(repository)
    git("--git-dir=.", "fetch", "-q", "--no-auto-gc", "--no-write-fetch-head", source, "main:main", cwd=repository)


def _init_durably(repository: Path) -> None:
    init_repository(repository)
    for name in ("HEAD", "config", "refs", "."):
        fsync(repository / name)
