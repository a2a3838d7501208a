"""The discussion directory: its paths, its log, whether an engine holds it, and making and removing it whole."""

import errno
import fcntl
import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING

import msgspec

from meeting_store.files import fsync, remove
from meeting_store.git import read_tip
from meeting_text import suggest, user_path
from meeting_types import UserError
from meeting_types.phrase import Phrase

if TYPE_CHECKING:
    from meeting_store.log import GitLog

PREFIX = "discussion-"
# An enclosing repository must ignore all of it. Claude Code's search obeys that too, unless `.ignore` says otherwise.
IGNORE_FILES = {".gitignore": "*\n", ".ignore": "!**/codebase/**\n"}
# A file name has 255 bytes, and the names of hidden and saved files add to this one.
_LONGEST_NAME = 220
_RECORD_BYTES = 4096


class EngineRecord(msgspec.Struct, frozen=True, kw_only=True):
    """`engine.json`. `started` tells the process from a later one with its pid; a `shared` one runs many engines.

    A `remote` one has sent the log to another machine.
    """

    pid: int | None = None
    started: float = 0.0
    shared: bool = False
    remote: bool = False
    reason: str | None = None


class Directory:
    def __init__(self, path: Path) -> None:
        self.path = path
        self.repository = path / "repo.git"
        self.codebase = path / "codebase"
        self.versions = path / "code-versions"
        #: Where `cleanup` puts what is the user's.
        self.kept = Path(f"{path}-kept")
        self.engine_lock = path / "engine.lock"
        self.start_lock = path / "start.lock"

    @classmethod
    def named(cls, name: str | os.PathLike[str]) -> "Directory":
        """A path as it is, or a bare NAME as `./discussion-NAME`."""
        text = os.fspath(name)
        if not text.strip():
            raise UserError(Phrase("The discussion's name is empty. Give a name or a path."))
        is_path = not isinstance(name, str) or any(character in text for character in "/~.")
        return cls(user_path(text if is_path else PREFIX + text))

    @classmethod
    def find(cls, name: str | os.PathLike[str]) -> "Directory":
        """As `named`, but an existing discussion is also found by its folder's name, or by a NAME with a dot."""
        named = cls.named(name)
        others = (cls(Path(os.path.realpath(text))) for text in (os.fspath(name), PREFIX + os.fspath(name)))
        return named if named.exists() else next((other for other in others if other.exists()), named)

    @classmethod
    def unused(cls, name: str) -> "Directory":
        """`./discussion-NAME`, with a number after it if that is taken."""
        candidates = (cls.named(name if number == 1 else f"{name}-{number}") for number in count(1))
        return next(directory for directory in candidates if not os.path.lexists(directory.path))

    def exists(self) -> bool:
        return os.path.isfile(self.repository / "HEAD")  # noqa: PTH113

    def missing(self) -> UserError:
        siblings = [path.name.removeprefix(PREFIX) for path in self.path.parent.glob("*") if Directory(path).exists()]
        hint = suggest(self.path.name.removeprefix(PREFIX), siblings) or Phrase(
            " `meeting list` shows those in this folder."
        )
        if os.path.isfile(f"{self.path}-transcript.md"):  # noqa: PTH113
            hint = Phrase(" It was cleaned up; what it left is in {}-*.md.", self.path.name)
        elif Directory(self.path.parent).exists():
            hint = Phrase(" Name the discussion itself: {}", self.path.parent)
        return UserError(Phrase("There is no discussion at {}.{}", self.path, hint))

    @contextmanager
    def present(self) -> Iterator[None]:
        """Whatever fails because the discussion is not there, or was removed meanwhile, says just that."""
        try:
            yield
        except (OSError, UserError):
            if self.exists():
                raise
            raise self.missing() from None

    @property
    def trusted(self) -> bool:
        """Whether its log may act outside it. One restored from a bundle or a clone may not, nor may its forks."""
        made_here = (self.path / ".ignore").exists() and not (self.path / "imported").exists()
        return made_here or (self.path / "trusted").exists()

    @contextmanager
    def starting(self) -> Iterator[None]:
        """Hold `start.lock`. FileLock would make the folder again if `cleanup` removed it while we waited."""
        if not self.exists():
            raise self.missing()
        with self.present(), self.start_lock.open("ab") as lock:
            fcntl.flock(lock, fcntl.LOCK_EX)
            try:
                if not os.path.samestat(os.fstat(lock.fileno()), self.start_lock.stat()):
                    raise UserError(
                        Phrase("{} was removed and made again meanwhile. Give the command again.", self.path)
                    )
                yield
            finally:
                # Closing would not let go of it while a forked child has the descriptor.
                fcntl.flock(lock, fcntl.LOCK_UN)

    def clone(self, seat: str) -> Path:
        return self.path / f"work-{seat}"

    def sessions(self, seat: str) -> Path:
        return self.path / "pi-sessions" / seat

    def tip(self) -> str:
        return read_tip(self.repository)

    def open_log(self) -> "GitLog":
        from meeting_store.log import GitLog

        if not self.exists():
            raise self.missing()
        return GitLog(self.repository, self.path / "write.lock")

    def has_engine(self) -> bool:
        return _held(self.engine_lock)

    def running(self) -> bool:
        """Whether an engine holds this discussion, or someone is starting one."""
        return _held(self.start_lock) or self.has_engine()

    def engine_record(self) -> EngineRecord:
        try:
            return msgspec.json.decode((self.path / "engine.json").read_bytes(), type=EngineRecord)
        except (OSError, msgspec.MsgspecError):
            return EngineRecord()

    def record_engine(self, record: EngineRecord) -> None:
        """Overwrite a padded file in place, so that even "the disk is full" can be recorded."""
        descriptor = os.open(self.path / "engine.json", os.O_WRONLY | os.O_CREAT, 0o644)
        try:
            size = max(_RECORD_BYTES, os.fstat(descriptor).st_size)
            os.write(descriptor, msgspec.json.encode(record).ljust(size - 1) + b"\n")
        finally:
            os.close(descriptor)

    def check_free(self) -> None:
        if len(os.fsencode(self.path.name)) > _LONGEST_NAME:
            raise UserError(
                Phrase("A discussion's name can have {} bytes at most. Choose a shorter --dir.", _LONGEST_NAME)
            )
        if self.exists():
            raise UserError(
                Phrase("{} already holds a discussion. Resume it, clean it up, or choose another --dir.", self.path)
            )
        if self.path.exists() and (not self.path.is_dir() or any(self.path.iterdir()) or self.path == Path.cwd()):
            raise UserError(
                Phrase("{} is in use, and a discussion needs a folder of its own. Choose another --dir.", self.path)
            )

    @contextmanager
    def creating(self, snapshot: Mapping[str, bytes] | None = None) -> Iterator["Directory"]:
        """Fill a hidden folder that takes this name only when it is whole. `snapshot` saves reading it back."""
        from meeting_store.own_files import SNAPSHOT_RECORD, OwnFiles

        self.check_free()
        self.sweep()
        staging = self._hidden_name()
        try:
            staging.mkdir(mode=0o700, parents=True)
        except OSError as error:
            raise UserError(Phrase("Cannot create {}: {}. Choose another --dir.", self.path, error.strerror)) from None
        try:
            for name, content in IGNORE_FILES.items():
                (staging / name).write_text(content)
            yield Directory(staging)
            own = OwnFiles(staging, SNAPSHOT_RECORD)
            if snapshot is None:
                own.claim_folder(self.codebase.name)
            else:
                own.claim({f"{self.codebase.name}/{path}": content for path, content in snapshot.items()})
            fsync(staging)
            staging.rename(self.path)
        except BaseException as error:
            remove(staging)
            if isinstance(error, OSError) and error.errno in (errno.ENOTEMPTY, errno.EEXIST):
                self.check_free()
            raise
        fsync(self.path.parent)

    def remove(self) -> None:
        """The discussion is gone at the rename; `sweep` finishes the work if that is cut short."""
        remove(self.path.rename(self._hidden_name()))

    def sweep(self) -> None:
        """Remove the hidden folders of killed attempts to create or remove this discussion."""
        stem = f".{self.path.name}.unfinished-"
        for name in os.listdir(self.path.parent) if self.path.parent.is_dir() else ():  # noqa: PTH208
            if name.startswith(stem) and (pid := name.removeprefix(stem).partition("-")[0]).isdecimal():
                import psutil

                if not psutil.pid_exists(int(pid)):
                    with suppress(FileNotFoundError):
                        remove(self.path.parent / name)

    def _hidden_name(self) -> Path:
        return self.path.with_name(f".{self.path.name}.unfinished-{os.getpid()}-{os.urandom(4).hex()}")


def _held(lock: Path) -> bool:
    # A shared lock, so that two people asking at once do not take each other for an engine.
    try:
        with lock.open("rb") as file:
            fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
    except FileNotFoundError:
        return False
    except BlockingIOError:
        return True
    return False
