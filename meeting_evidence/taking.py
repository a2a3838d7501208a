"""Taking a snapshot: a quick survey of the source, then its files and, with `--diff`, the change."""

import hashlib
import os
from collections.abc import Iterable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from meeting_evidence.brief import printable
from meeting_evidence.choosing import Found, drop_saved_with_transcripts, find, storable_path, take
from meeting_evidence.comparing import compare, is_text, listed
from meeting_evidence.context import mask_words
from meeting_evidence.listing import name_roots
from meeting_evidence.masking import scanner
from meeting_evidence.repository import Blob, Repository, open_repository
from meeting_evidence.screening import CREDENTIALS, largest
from meeting_evidence.snapshot import Files
from meeting_evidence.source import Selection
from meeting_types import VERSION, Codebase, Diff, UserError
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, Stored, series

MAX_CODEBASE_BYTES = 500_000_000
MAX_DIFF_BYTES = 20_000_000
_MOST_COMMITS, _LONGEST_MESSAGE = 200, 4000
_MISSING, _LINK, _SUBMODULE = "000000", "120000", "160000"


@contextmanager
def loading_the_scanner() -> Iterator[None]:
    """Its rules load on another core meanwhile."""
    with ThreadPoolExecutor(1) as thread:
        thread.submit(scanner)
        yield


def take_snapshot(selection: Selection) -> Files:
    with loading_the_scanner():
        survey = Survey(selection)
    files = survey.read({})
    if files.codebase and (diff := files.codebase.diff) and not diff.files:
        raise UserError(
            Phrase(
                "--diff: nothing that the seats may read has changed since {} ({}). Check the branch, or name another "
                "start, as in --diff HEAD~1.",
                diff.against,
                diff.base[:12],
            )
        )
    return files


class Survey:
    """What a snapshot would hold, with no file read yet. Its `stamp` changes whenever the source does."""

    def __init__(self, selection: Selection, earlier_base: str = "") -> None:
        if missing := next((root for root in selection.roots if not os.path.lexists(root)), None):
            raise UserError(Phrase("--codebase {} does not exist. Check the path.", missing))
        self._selection, self._names = selection, name_roots(selection.roots, selection.here)
        self._files = Files(selection=selection, unused=[*selection.include, *selection.exclude])
        self._files.names = tuple(sorted(map(storable_path, self._names.values())))
        self._repository = repository = open_repository(selection.roots, selection.diff, earlier_base)
        tree = repository.tree(repository.head) if repository and repository.is_range else None
        self._found: dict[str, Found] = {}
        for root, name in self._names.items():
            self._found |= find(root, name, selection, self._files, tree if self._in_repository(root) else None)
        commits = (repository.base, repository.head) if repository else ()
        # Another release may screen a file differently.
        self.marks = {path: _digest((VERSION, path, found)) for path, found in self._found.items()}
        self.stamp = _digest((sorted(self.marks.values()), commits))

    def read(self, screened: Mapping[str, bytes]) -> Files:
        """`screened` has files that are known to be as they were."""
        files, repository = self._files, self._repository
        self._read(self._found, files, screened)
        if not files.contents:
            reasons = series(map(Stored, dict.fromkeys(files.left_out.values()))) or Phrase(
                "ignored by git, excluded, or links"
            )
            raise UserError(
                Phrase(
                    "--codebase {} has no file to show. Left out: {}. --include GLOB takes a file after all.",
                    series(map(str, self._names)),
                    reasons,
                )
            )
        for name in files.names:
            if name not in files.contents and not any(path.startswith(f"{name}/") for path in files.contents):
                files.left_out.setdefault(name, N_("nothing to show: ignored by git, excluded or empty"))
        tracked, untracked = repository.uncommitted if repository else ([], [])
        added = list(self._as_shown(untracked))
        masked = set(files.masked)
        files.stamp, files.marks = self.stamp, tuple(self.marks[path] for path in files.contents if path not in masked)
        files.codebase = Codebase(
            names=files.names,
            files=len(files.contents),
            withheld=len(files.withheld),
            masked=len(files.masked),
            commit=repository.head if repository else None,
            branch=repository.branch or None if repository else None,
            dirty=any(map(self._named, tracked)) or any(path in files.contents for path in added),
            diff=self._diff(repository, added) if repository and repository.base else None,
        )
        return files

    def _in_repository(self, root: os.PathLike[str]) -> bool:
        return self._repository is not None and root in self._repository.roots

    def _read(self, found: Mapping[str, Found], files: Files, screened: Mapping[str, bytes]) -> None:
        if sum(one.size for one in found.values()) > MAX_CODEBASE_BYTES:
            limit = f"{MAX_CODEBASE_BYTES / 1e6:g} MB"
            raise UserError(
                Phrase("--codebase is over the limit of {}. Name a smaller folder, or use --exclude.", limit)
            )
        unread = {path: one for path, one in found.items() if path not in screened}
        ids = [one.blob for path, one in unread.items() if one.blob and one.size <= largest(path)]
        blobs = self._repository.read(ids) if self._repository and ids else {}
        for path in sorted(found):
            if path in unread:
                take(path, found[path], files, blobs)
            else:
                files.contents[path] = screened[path]
        drop_saved_with_transcripts(files, found)

    def _named(self, source: str) -> str | None:
        """What the snapshot calls the file at this absolute path."""
        roots = (root for root in self._names if self._in_repository(root) and f"{source}/".startswith(f"{root}/"))
        return next((storable_path(self._names[root] + source[len(str(root)) :]) for root in roots), None)

    def _as_shown(self, untracked: Iterable[str]) -> Iterator[str]:
        """Those in the snapshot or withheld from it. An untracked repository is one entry for all its files."""
        known = {*self._files.contents, *self._files.withheld}
        for path in filter(None, map(self._named, untracked)):
            yield from [p for p in known if p.startswith(path)] if path.endswith("/") else {path} & known

    def _diff(self, repository: Repository, untracked: list[str]) -> Diff:
        changes, new = repository.changes(), self._files
        old = self._before({path: blob for path, blob in repository.tree(repository.base).items() if path in changes})
        modes = {path: change for source, change in changes.items() if (path := self._named(source))}
        unshown = len(changes) - len(modes)
        modes |= {path: (modes.get(path, [_MISSING])[0], "100644") for path in untracked}
        texts, others = [], []
        for path, (was, now) in sorted(modes.items()):
            before, after = old.contents.get(path), new.contents.get(path)
            what = "added" if was == _MISSING else "deleted" if now == _MISSING else "changed"
            if CREDENTIALS in (new.left_out.get(path), after is None and old.left_out.get(path)):
                others.append(f"{printable(path)} ({what}; withheld as credentials)")
            elif kind := {_LINK: "a link", _SUBMODULE: "a submodule"}.get(was if now == _MISSING else now):
                others.append(f"{printable(path)} ({what}; {kind})")
            elif after is None and (before is None or now != _MISSING):
                unshown += 1
            elif not (is_text(before) and is_text(after)):
                others.append(f"{printable(path)} ({what}; not text, or too large)")
            elif what == "changed" and was != now:
                others.append(f"{printable(path)} (mode {was} became {now})")
                texts.append(path)
            elif before != after:
                texts.append(path)
            elif path in (*old.masked, *new.masked):
                others.append(f"{printable(path)} (changed only where a key or password is masked)")
        if sum(len(side.contents.get(path, b"")) for side in (old, new) for path in texts) > 5 * MAX_DIFF_BYTES:
            raise _too_large()
        found = compare(
            *({path: side.contents[path] for path in texts if path in side.contents} for side in (old, new))
        )
        if len(found.text) > MAX_DIFF_BYTES:
            raise _too_large()
        messages = repository.messages()
        said = [mask_words(message, scan=True)[:_LONGEST_MESSAGE] for message in messages[-_MOST_COMMITS:]]
        beyond = [f"and {unshown} that are outside the snapshot"] * bool(unshown)
        return Diff(
            base=repository.base,
            against=repository.against,
            files=len({line.rpartition(" (")[0] for line in (*found.summary, *others)}),
            added=found.added,
            removed=found.removed,
            commits=len(messages),
            unshown=unshown,
            text=listed("Commits", said) * bool(said) + listed("Files", found.summary + others + beyond) + found.text,
        )

    def _before(self, tree: Mapping[str, Blob]) -> Files:
        """The old versions pass the same rules as the new."""
        files, found = Files(), dict[str, Found]()
        for root in filter(self._in_repository, self._names):
            found |= find(root, self._names[root], self._selection, files, tree)
        self._read(found, files, {})
        return files


def _digest(value: object) -> str:
    return hashlib.blake2b(ascii(value).encode(), digest_size=9).hexdigest()


def _too_large() -> UserError:
    return UserError(
        Phrase("--diff is over the limit of 20 MB. Name a nearer start, or leave files out with --exclude.")
    )
