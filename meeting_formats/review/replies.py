"""A review's replies before the ruling: the proposed mode, lists of facts, challenges and cross-reviews."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from typing import Any

from msgspec import Struct

from meeting_core import fold_name, one_of
from meeting_formats.structured import Filled, Prose, prose, read_json
from meeting_text.wording import one_line
from meeting_types import Message, Unreadable
from meeting_types.failure import N_
from meeting_types.phrase import Phrase, series
from meeting_types.records import Record
from meeting_types.snapshot import CheckedSnapshot

#: The reviewers, and the prefixes of their findings' ids.
EXPERTS = {"product": "PRD", "design": "DES", "engineering": "ENG"}
MAX_FACTS = 60
JUDGEMENT = N_("round 1 takes facts only")
MAX_KEY = 3
TOO_MANY_KEY = Phrase("at most {} challenges may be key", MAX_KEY)
MODES = {"central": ("集中调度",), "domain": ("领域主导",), "peer": ("对等协作",)}
#: Earlier logs also hold `disagree`, which did not say whether a finding is false or only needs no action.
BALLOTS = {"agree": ("同意",), "refute": ("refuted", "false", "不属实"), "no_action": ("无需处理",)}
SEAT_NAMES = {
    "product": ("pm", "product manager", "产品", "产品经理"),
    "design": ("designer", "设计", "设计师"),
    "engineering": ("engineer", "工程", "工程师"),
}

_QUOTED = re.compile(r"`[^`]*`|\"[^\"]*\"|“[^”]*”|「[^」]*」")
_ENGLISH = re.compile(
    r"(?<![\w./-])(?:good|bad(?! request| gateway)|badly|poor|poorly|better|worse|worst|excellent|terrible|ugly|elegant"
    r"|messy|should(?:n['’]t)?|ought|recommend(?:s|ed)?|suggest(?:s|ed)?|improve(?:s|d|ments?)?)(?![\w/-]|\.\w)",
    re.IGNORECASE | re.ASCII,
)
# 好 and 差 are also parts of neutral words, such as 偏好 (preference) and 误差 (error).
_CHINESE = re.compile(
    r"应该|应当|建议|改进|糟糕|优秀|(?<![偏爱喜正刚恰只备])好(?![友几像奇多])|(?<![误时偏方相出准温价色])差(?![异值分别距额集旅])"
)


class Mode(Record, frozen=True):
    """A `proposal`, an `approve` or a person's correction."""

    mode: str | None = None
    lead: str | None = None


class FactList(Record, frozen=True):
    facts: list[dict[str, Any]]


class Debate(Record, frozen=True):
    """A `critique` has `challenges`, and a `cross-review` the rest."""

    challenges: Sequence[dict[str, Any]] = ()
    ballots: Mapping[str, dict[str, str]] = {}
    answers: Mapping[str, str] = {}


class RoundEnd(Record, frozen=True):
    """`findings` or `debated`: the replies that the round took and, by finding, the places that do not exist."""

    replies: list[str]
    missing: Mapping[str, list[str]] = {}


class Proposal(Struct):
    mode: Filled
    reason: Filled
    alternatives: dict[str, Filled] | Prose
    lead: str | None = None


def read_proposal(text: str) -> dict[str, Any]:
    reply = read_json(text, Proposal)
    mode = one_of(reply.mode, MODES, Phrase("the mode"))
    lead = one_of(reply.lead or "", SEAT_NAMES, Phrase("the lead")) if mode == "domain" else None
    others = reply.alternatives
    alternatives = prose([f"{name}: {why}" for name, why in others.items()] if isinstance(others, dict) else others)
    return {"mode": mode, "lead": lead, "reason": prose(reply.reason), "alternatives": alternatives}


class Fact(Struct):
    fact: Filled
    where: str | list[str] | None = None


class Facts(Struct):
    facts: list[Fact]


def evaluative_words(text: str) -> list[str]:
    """Words in code or in quotation marks are the project's own, and are no judgement."""
    text = _QUOTED.sub(" ", text)
    return list(dict.fromkeys([*_ENGLISH.findall(text), *_CHINESE.findall(text)]))


def read_facts(text: str, seat: str, *, lenient: bool) -> dict[str, Any]:
    """A list that judges is sent back, unless `lenient`: then it is kept, and the words are marked."""
    listed = read_json(text, Facts).facts
    if not 1 <= len(listed) <= MAX_FACTS:
        raise Unreadable(Phrase("it must list 1 to {} facts", MAX_FACTS))
    facts = [
        {"id": f"{EXPERTS[seat]}-{number}", "text": one_line(fact.fact), "where": _places(fact)}
        | {"judges": evaluative_words(fact.fact)}
        for number, fact in enumerate(listed, 1)
    ]
    judging = [f"fact {number} ({', '.join(fact['judges'])})" for number, fact in enumerate(facts, 1) if fact["judges"]]
    if judging and not lenient:
        raise Unreadable(
            Phrase("{}, and it has evaluative words: {}. State what is there instead", JUDGEMENT, "; ".join(judging))
        )
    return {"facts": facts}


def _places(fact: Fact) -> list[str]:
    given = [fact.where] if isinstance(fact.where, str) else fact.where or []
    split = [place for text in given for place in re.split(r"[;；、]|[,，](?!\s*L?\d+(?![\w./]))", text)]
    places = [one_line(place.replace("`", "").replace("：", ":")) for place in split]
    return list(dict.fromkeys(filter(None, places)))


def missing_places(snapshot: CheckedSnapshot, lists: Sequence[Message]) -> dict[str, list[str]]:
    """By finding, the places that it gives and the snapshot does not have, and the false citations in its text."""
    missing = {}
    for fact in (fact for listed in lists for fact in FactList.of(listed).facts):
        lacking = [place for place in fact["where"] if not snapshot.exists(place)]
        cited = snapshot.citations(f"{fact['text']} ({', '.join(p for p in fact['where'] if p not in lacking)})")
        if lacking := lacking + [citation.written for citation in cited if citation.problem]:
            missing[fact["id"]] = list(dict.fromkeys(lacking))
    return missing


class Challenge(Struct):
    finding: Filled
    challenge: Filled
    key: bool = False


class Critique(Struct):
    main_point: Filled
    challenges: list[Challenge]


class Ballot(Struct):
    finding: Filled
    vote: Filled
    reason: Prose = None


class Answer(Struct):
    challenge: Filled
    answer: Prose = None


class CrossReview(Struct):
    votes: list[Ballot]
    answers: list[Answer] = []
    insight: Prose = None


def known_id(written: str, ids: Collection[str]) -> str:
    """The id meant by `eng-3`, `[ENG-3]` or `ENG 3`."""
    wanted = re.sub(r"[\W_]", "", fold_name(written))
    for known in ids:
        if known.replace("-", "").casefold() == wanted:
            return known
    raise Unreadable(Phrase("{!r} is not one of these ids: {}", written[:40], series(ids) or Phrase("there are none")))


def read_critique(text: str, findings: Collection[str], *, lenient: bool) -> dict[str, Any]:
    """Too many key challenges are sent back, unless `lenient`: then only the first of them stay key."""
    critique = read_json(text, Critique)
    key = [number for number, challenge in enumerate(critique.challenges, 1) if challenge.key]
    challenges = [
        {"id": f"C-{number}", "finding": known_id(challenge.finding, findings)}
        | {"text": one_line(challenge.challenge), "key": number in key[:MAX_KEY]}
        for number, challenge in enumerate(critique.challenges, 1)
    ]
    if len(key) > MAX_KEY and not lenient:
        raise Unreadable(
            Phrase("{}, and it marks {}. Keep those that would most change the action plan", TOO_MANY_KEY, len(key))
        )
    return {"main_point": one_line(critique.main_point), "challenges": challenges, "demoted": len(key[MAX_KEY:])}


def read_answers(answers: Iterable[Answer], challenges: Collection[str]) -> dict[str, str]:
    given = [(answer.challenge, one_line(prose(answer.answer))) for answer in answers]
    return {known_id(challenge, challenges): text for challenge, text in given if text}


def read_cross_review(text: str, findings: Collection[str], challenges: Collection[str]) -> dict[str, Any]:
    review = read_json(text, CrossReview)
    votes = {}
    for ballot in review.votes:
        finding, reason = known_id(ballot.finding, findings), one_line(prose(ballot.reason))
        vote = one_of(ballot.vote, BALLOTS, Phrase("the vote on {}", finding))
        if vote != "agree" and not reason:
            raise Unreadable(Phrase("it votes {} on {} and gives no reason", vote, finding))
        votes[finding] = {"vote": vote, "reason": reason}
    if not votes:
        raise Unreadable(N_("it has no vote on any finding"))
    return {"ballots": votes, "answers": read_answers(review.answers, challenges), "insight": prose(review.insight)}
