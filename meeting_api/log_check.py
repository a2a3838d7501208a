"""Checking a log that anyone may have touched: first each commit's shape, then its place under the rules."""

import os
import re
import tempfile
from pathlib import Path

from meeting_api.records import Verification
from meeting_formats import load_format
from meeting_formats.replay import Replay
from meeting_fs import Directory
from meeting_store.git import Commit, GitError, read_commits
from meeting_store.log import Damaged, History, fetch_log
from meeting_text import user_path
from meeting_text.words import translated
from meeting_types import Message, UserError
from meeting_types.phrase import Phrase, series
from meeting_types.setup import DIFF_FILE, SINCE_FILE

_NEVER_CARRIED = re.compile(r"(?!deliverables/)[^/]+/\d{4}\.md|(protocol|brief)\.json|question\.md|background\.md")


def check_log(where: str | os.PathLike[str]) -> Verification:
    directory = Directory.find(where)
    source = directory.repository if directory.exists() else user_path(where)
    if not source.exists():
        raise directory.missing()
    # Fetching hashes every object again, so that an altered one cannot pass under its old name.
    with tempfile.TemporaryDirectory() as scratch:
        try:
            fetch_log(source, Path(scratch))
        except GitError as error:
            if not source.exists():
                raise directory.missing() from None
            cause = str(error).partition(": ")[2].partition("\n")[0]
            raise UserError(
                Phrase("{} is not a sound discussion, bundle or clone with a `main` ({}).", source, cause)
            ) from None
        return _check(read_commits(Path(scratch), "main"))


def _check(commits: list[Commit]) -> Verification:
    lang = "en"

    def failed(position: int, problem: str) -> Verification:
        good, told = max(position - 1, 0), translated(problem, lang)
        return Verification(ok=False, messages=good, commit=commits[position].sha, problem=told, lang=lang)

    try:
        history = History(commits[0])
    except Damaged:
        return failed(0, Phrase("it is not the setup of a discussion"))
    rules, lang = load_format(history.setup.config.format), history.setup.config.lang
    replay = Replay(rules, history.setup)
    for position, commit in enumerate(commits[1:], 1):
        edited = [
            c.path for c in commit.changes if c.status == "D" or (c.status != "A" and _NEVER_CARRIED.fullmatch(c.path))
        ]
        if edited:
            return failed(position, Phrase("it edited an earlier file, {}", edited[0]))
        try:
            message = history.read(commit)
            problem = _misshapen(commit, message, history.written[message.author]) or replay.step(message)
        except (Damaged, LookupError, TypeError, ValueError):
            problem = Phrase(
                "it is not a well-formed message, and changes {}",
                series(c.path for c in commit.changes) or Phrase("nothing"),
            )
        if problem:
            return failed(position, problem)
    if broken := rules.violation(replay.state):
        return failed(len(commits) - 1, broken)
    return Verification(ok=True, messages=len(commits) - 1, lang=lang)


def _misshapen(commit: Commit, message: Message, number: int) -> str | None:
    if len(commit.parents) != 1:
        return Phrase("it is a merge")
    if message.id != f"{message.author}/{number:04d}" or commit.author != message.author:
        return Phrase("it should be {}/{:04d}, with the author {}", message.author, number, message.author)
    if undeclared := sorted(commit.files.keys() - {f"{message.id}.md", *message.files}):
        return Phrase("it edited {}, which its message does not carry", undeclared[0])
    if "result.md" in message.files and message.type != "concluded":
        return Phrase("it edited result.md, which only `concluded` may carry")
    if message.by != "human" and (forged := message.files.keys() & {DIFF_FILE, SINCE_FILE}):
        return Phrase("it edited {}, which only a person's follow-up may carry", min(forged))
    return None
