"""A person's approvals, corrections and wrap-ups: what the formats with gates share, and what is refused."""

import re
from collections.abc import Mapping
from typing import Any

from meeting_core import State, fold_name
from meeting_formats.base import BaseFormat
from meeting_types import HUMAN, Action, Message, Text, UserError, Wait, Write
from meeting_types.phrase import Phrase

_APPROVING = (
    "approved?|approval|confirm(?:ed)?|accept(?:ed)?|agreed?|yes|yep|yeah|y|ok(?:ay)?|sure|lgtm|goahead|goon|go|proceed"
    "|continue|execute|doit|shipit|(?:looks|sounds)(?:good|great|fine)(?:tome)?|👍|✅"
    "|确认|確認|确定|批准|同意|通过|执行|執行|可以|好的|好|是的|是|行|没问题|没有问题|继续|开始|就这样"
)
_FILLING = (
    r"meeting|please|thanks|thankyou|the|this|plan|mode|proposal|items?|it|i|all|only|and|now|v?\d"
    "|请|谢谢|我|就|按照|按|此|该|这个|方案|计划|模式|全部|仅|只|第|项|条目|条|和|吧|了|啊"
)
_BARE_APPROVAL = re.compile(f"(?:{_FILLING})*?(?:{_APPROVING})(?:{_APPROVING}|{_FILLING})*")


class GatedFormat(BaseFormat):
    """A format in which a person's words undo what awaits their approval."""

    def no_talk_left(self, state: State) -> str | None:
        """Why a wrap-up could shorten nothing, if that is so."""
        return None


def is_bare_approval(text: str) -> bool:
    """Whether it says "approve", "确认执行" or the like, and nothing more."""
    return len(text) <= 60 and bool(_BARE_APPROVAL.fullmatch(re.sub(r"[^\w?👍✅]|_", "", fold_name(text))))


def check_wrap_up(rules: BaseFormat, state: State) -> None:
    """Refuse a wrap-up that would have no effect."""
    if isinstance(rules, GatedFormat) and (reason := rules.no_talk_left(state)):
        raise UserError(Phrase("{} `meeting stop` ends the run.", reason))
    if earlier := state.last("wrap-up", after=state.epoch):
        raise UserError(
            Phrase("The wrap-up was already called, in [{}]. `meeting stop` ends the run at once.", earlier.id)
        )
    polling = state.config.options.get("vote_only") and not state.epoch
    if polling or state.last("all-freezing", after=state.epoch) or rules.phase(state) == "round-robin":
        raise UserError(Phrase("No talk is left to end: only the vote remains. `meeting stop` ends the run at once."))


def superseded(state: State, carrier: Message, name: str = "result.md") -> Text:
    """A document that the discussion has moved on from, under a notice that says so."""
    later = state.find("message", author=HUMAN, after=carrier.index) or state.messages[carrier.index :]
    return Text("reports/superseded.md.j2", {"text": carrier.files[name], "cause": later[0]})


def await_approval(state: State, mode: str, question: Text, data: Mapping[str, Any]) -> list[Action]:
    """Wait for a person or, under `--yes`, approve in their place and on the record."""
    if state.busy:
        return []
    if state.config.options.get("yes"):
        return [Write(state.engine_post("approve", mode, reason="yes", data=data))]
    return [Wait(question)]


def unauthorised(state: State) -> str | None:
    for approval in state.find("approve"):
        if approval.by != "human" and not state.config.options.get("yes"):
            return Phrase("{} is an approval that no person gave", approval.id)
    return None
