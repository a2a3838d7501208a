"""The review's invariants, checked on a whole log: a second opinion that never asks `due`."""

from collections.abc import Iterator, Sequence

from meeting_core import State
from meeting_formats.review.replies import Debate, Mode, RoundEnd
from meeting_formats.review.ruling import Ruled
from meeting_types import Message
from meeting_types.phrase import Phrase
from meeting_types.records import FollowUp

_EXPERTS = {"product", "design", "engineering"}


def review_violation(state: State) -> str | None:
    """No reviewer starts before the mode is confirmed, each round wakes its own seats, and each action is whole."""
    # By position, since a reply answers the mode that its seat had seen.
    choices = [(0, Mode(state.config.options.get("mode"), state.config.options.get("lead")))]
    for message in state.messages:
        if message.type == "approve" or (message.by == "human" and Mode.of(message).mode):
            choices.append((message.index, Mode.of(message)))
        elif message.by == "human" and FollowUp.of(message).snapshot == "retaken":
            choices.append((message.index, choices[-1][1]))
        if message.by != "model" and message.type != "absent":
            continue
        start, chosen = next(choice for choice in reversed(choices) if choice[0] <= message.seen)
        mode, seat = chosen.mode, message.author
        cross_reviewers = _EXPERTS if mode == "peer" else {chosen.lead} if mode == "domain" else set()
        seats = {
            "mode_selection": set() if mode else {"team-lead"},
            "round_1_facts": _EXPERTS if mode else set(),
            "round_2_debate": {"critic", *cross_reviewers} if mode else set(),
            "round_3_consensus": {"team-lead", *_EXPERTS} if mode else set(),
        }
        if seat not in seats[message.mode]:
            return Phrase("{} is in {}, where mode {} does not wake {}", message.id, message.mode, mode, seat)
        if message.type == "facts" and message.seen != start:
            return Phrase("{} is a list of facts that was not blind", message.id)
        if message.type == "critique" and sum(challenge["key"] for challenge in Debate.of(message).challenges) > 3:
            return Phrase("{} has more than three key challenges", message.id)
        if message.type == "draft":
            if not (debated := [m for m in state.find("debated", after=start) if m.index <= message.seen]):
                return Phrase("{} rules before round 2", message.id)
            replies = [state.by_id[reply] for reply in RoundEnd.of(debated[-1]).replies]
            if problem := next(_ruling(message, replies, mode), None):
                return problem
    return None


def _ruling(draft: Message, debate: Sequence[Message], mode: str | None) -> Iterator[str]:
    answered = {name for reply in debate for name in Debate.of(reply).answers}
    answered |= {name for name, said in Ruled.of(draft).answers.items() if said and mode != "peer"}
    challenges = [challenge for reply in debate for challenge in Debate.of(reply).challenges]
    open_items = {c["finding"] for c in challenges if c["key"] and c["id"] not in answered}
    for finding in open_items:
        if Ruled.of(draft).items[finding]["status"] != "pending":
            yield Phrase("{} settles {}, whose key challenge nobody answered", draft.id, finding)
    for action in Ruled.of(draft).actions:
        if not (action["priority"] in ("P0", "P1", "P2", "pending") and action["cost"] and action["owner"] in _EXPERTS):
            yield Phrase("{} has an action without a priority, a cost or an owner", draft.id)
        if action["priority"] != "pending" and open_items & set(action["findings"]):
            yield Phrase("{} has an action that is not pending, though a key challenge to it is unanswered", draft.id)
