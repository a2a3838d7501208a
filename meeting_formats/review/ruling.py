"""Round 3 of a review: the ruling and its action plan. A model supplies the words; code decides what is pending."""

import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from msgspec import Struct, to_builtins

from meeting_core import one_of
from meeting_formats.review.replies import SEAT_NAMES, Answer, Debate, known_id, read_answers
from meeting_formats.structured import Filled, Prose, prose, read_json
from meeting_text.wording import one_line
from meeting_types import Message, Unreadable
from meeting_types.phrase import Phrase
from meeting_types.records import Record

PRIORITIES = {"P0": (), "P1": (), "P2": (), "pending": ("待定",)}
STATUSES = {"agreed": ("共识",), "disputed": ("分歧",), "refuted": ("false", "不属实"), "no_action": ("无需处理",)}
_UNANIMOUS = {"agree": "agreed", "refute": "refuted", "no_action": "no_action"}
_SECTIONS = ("summary", "reasons", "rejected", "reversal", "open_questions")
_NO_ESTIMATE = re.compile(r"\W*(tbd|todo|n/?a|none|unknown|pending|待定|未知|待估算?)?\W*", re.IGNORECASE)


class Judgement(Struct):
    finding: Filled
    status: Filled
    reason: Filled


class Step(Struct):
    action: Filled
    findings: list[str]
    priority: Filled
    cost: Filled
    owner: Filled


class Ruling(Struct):
    summary: Prose
    actions: list[Step]
    rulings: list[Judgement] = []
    answers: list[Answer] = []
    reasons: Prose = None
    rejected: Prose = None
    reversal: Prose = None
    open_questions: Prose = None


class Ruled(Record, frozen=True):
    """A review's `draft`: its `items` by finding, and the seats' `answers` by challenge."""

    items: dict[str, dict[str, Any]]
    answers: dict[str, list[list[str]]]
    actions: list[dict[str, Any]]
    refuted: Sequence[str] = ()


@dataclass(frozen=True)
class EarlierRounds:
    """What rounds 1 and 2 left. With `by_vote` the matrix rules, and only the cross-reviews can answer the critic."""

    findings: Mapping[str, Mapping[str, Any]]
    challenges: Mapping[str, Mapping[str, Any]]
    reviews: Sequence[Message]
    by_vote: bool

    @property
    def matrix(self) -> dict[str, dict[str, Any]]:
        """By finding: who voted how, and what follows. It takes two votes to agree on a finding, or to carry it."""
        matrix, ballots = {}, {review.author: Debate.of(review).ballots for review in self.reviews}
        for finding in self.findings:
            votes = {seat: cast[finding]["vote"] for seat, cast in ballots.items() if finding in cast}
            ayes = sum(vote == "agree" for vote in votes.values())
            kinds = set(votes.values())
            if len(kinds) != 1:
                status = "disputed" if kinds else "unrated"
            else:
                status = "single" if ayes == 1 else _UNANIMOUS.get(kinds.pop(), "dismissed")
            matrix[finding] = {"votes": votes, "status": status, "carried": ayes > 1}
        return matrix

    def called_false_by(self, finding: str) -> list[str]:
        return [r.author for r in self.reviews if Debate.of(r).ballots.get(finding, {}).get("vote") == "refute"]

    def read_ruling(self, text: str, writer: str) -> dict[str, Any]:
        ruling = read_json(text, Ruling)
        answered = [(review.author, Debate.of(review).answers) for review in self.reviews]
        items = self.matrix if self.by_vote else {}
        rulings = []
        if not self.by_vote:
            for one in ruling.rulings:
                finding = known_id(one.finding, self.findings)
                status = one_of(one.status, STATUSES, Phrase("the status of {}", finding))
                carried = status in ("agreed", "disputed")
                items[finding] = {"status": status, "carried": carried, "reason": one_line(one.reason)}
                rulings.append({"finding": finding, "status": status, "reason": one_line(one.reason)})
            answered.append((writer, read_answers(ruling.answers, self.challenges)))
        # Noted before an unanswered challenge can make one of them pending.
        refuted = [finding for finding, item in items.items() if item["status"] == "refuted"]
        answers = {name: [[seat, said[name]] for seat, said in answered if name in said] for name in self.challenges}
        for name, challenge in self.challenges.items():
            if challenge["key"] and not answers[name]:
                item = items.setdefault(challenge["finding"], {})
                item.update(status="pending", carried=False, unanswered=[*item.get("unanswered", ()), name])
        actions = [self._action(number, step, items) for number, step in enumerate(ruling.actions, 1)]
        # In the words that the text shows, but with the priorities that the writer gave.
        steps = [
            {name: action[name] for name in Step.__struct_fields__}
            | {"priority": one_of(step.priority, PRIORITIES, "a priority")}
            for step, action in zip(ruling.actions, actions, strict=True)
        ]
        actions.sort(key=lambda action: list(PRIORITIES).index(action["priority"]))
        ordered = {finding: items[finding] for finding in self.findings if finding in items}
        sections = {name: prose(getattr(ruling, name)) for name in _SECTIONS}
        source = {**sections, "rulings": rulings, "answers": to_builtins(ruling.answers), "actions": steps}
        ruled = {"items": ordered, "refuted": refuted, "answers": answers, "actions": actions}
        return {**sections, **ruled, "rendered_from": source}

    def _action(self, number: int, step: Step, items: Mapping[str, Mapping[str, Any]]) -> dict[str, Any]:
        findings = list(dict.fromkeys(known_id(finding, self.findings) for finding in step.findings))
        if not findings:
            raise Unreadable(Phrase("action {} rests on no finding", number))
        if unruled := [finding for finding in findings if finding not in items]:
            raise Unreadable(Phrase("action {} rests on {}, which has no ruling", number, unruled[0]))
        if _NO_ESTIMATE.fullmatch(step.cost):
            raise Unreadable(
                Phrase("action {} has no cost estimate. Give hours or days, as a range if need be", number)
            )
        priority = one_of(step.priority, PRIORITIES, Phrase("the priority of action {}", number))
        held_by = [finding for finding in findings if not items[finding]["carried"]]
        return {
            "action": one_line(step.action),
            "findings": findings,
            "priority": "pending" if held_by else priority,
            "held_by": held_by,
            "cost": one_line(step.cost),
            "owner": one_of(step.owner, SEAT_NAMES, Phrase("the owner of action {}", number)),
        }
