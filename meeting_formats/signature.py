"""Whether the words before `[[pass]]` take it back: a refusal or a condition, in English or Chinese.

This errs one way. A pass that is doubted in error costs one more request, and one that is believed in error is a false
signature. So any word of reserve is a doubt, unless the reply plainly approves and the reserve is only a caution.
There are endless ways to take a vote back and few to give it, so any mention of the vote but those few is a doubt too.
"""

import re
import unicodedata
from collections.abc import Iterator

from meeting_text.edits import has_broken_edit, words_in
from meeting_text.markers import label_at_end

_PLAIN = str.maketrans("’簽過無對條贊認絕議棄則後須們會沒設錯", "'签过无对条赞认绝议弃则后须们会没设错", "*_`[]【】")


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(patterns), re.ASCII)


def _words(most: int) -> str:
    return rf"(?: [\w']{{1,20}}+){{0,{most}}}"


def _near(most: int) -> str:
    return f"[^,;]{{0,{most}}}"


_NOT = r"(?:\b(?:not|cannot|never|neither|unable|unwilling|no longer|no way|cant|wont|dont)\b|n't)"
_SIGN = r"(?:sign(?:s|ed|ing|ature)?|approv(?:e|es|ed|ing|al)|endors(?:e|ed|ing|ement)|consent|put my name|my vote)\b"
_BACK = rf"(?:{_SIGN}|(?:pass(?:ing)?|agreed?|accept(?:ed)?|support|back|vote|concur|stand behind|go along)\b)"
_GOOD = (
    r"(?:sound|fair(?:ly)?|accurate(?:ly)?|faithful(?:ly)?|correct(?:ly)?|right|fine|good|ok|okay|acceptable|ready)\b"
)
_WON_OVER = r"(?:convinced|persuaded|satisfied|sold|comfortable|happy)\b"
_MEND = (
    r"(?:fix|chang|correct|remov|add(?:s|ed|ress|\b)|revis[ei]\b|revised|amend|updat|resolv|drop|rewrit|delet|replac)"
)
_AS_IT_IS = r"(?: to)? (?:it|this|the)(?: text| draft)?(?: as (?:it is|is|written))?(?:$|:)"
_SIGN_ZH = "(?:签|同意(?!见)|赞成|赞同|认可|认同|接受|批准|署名|背书)"
_BACK_ZH = f"(?:{_SIGN_ZH}|通过|支持|pass)"
_NOT_ZH = "(?:不(?!过|错|同意见)|无法|没法|未|难以|拒绝?|并非)"
_NOT_ELSEWHERE = r"\b(?:nicht|kein|nein|pas|non|não|niet|nie)\b|(?:^| )нет? |ません|ない|않|없"
_CHECK = r"(?:check|verif|confirm|test|run|reproduc|see|find|tell|say|think of|sure|aware|fault|object)"
_CHECK_ZH = "(?:核|验|测|确[认定]|复现|运行|判断|找|反对)"
_MEND_ZH = "(?:修|改|补|删|更正|解决|去掉|加上)"
# "The assumption and the doubts are all stated" assumes nothing.
_NO_NOUN = "(?![和与及、已都均也])"

_REFUSAL = _any(
    rf"{_NOT}{_words(4)} {_SIGN}",
    rf"(?:^|\b(?:i|we)\b[\w']{{0,3}}{_words(3)} )\w{{0,6}}{_NOT}(?:,[^,]{{1,40}},)?{_words(4)} {_BACK}",
    rf"{_NOT}(?: (?:yet|quite|really|be|look|seem|an?|my))* (?:{_GOOD}|{_WON_OVER}|a pass|in favou?r|on board)",
    rf"(?:\b(?:draft|text|plan|this|it)\b){_words(1)} \w{{0,6}}{_NOT}(?: be)? (?:pass|accepted)",
    r"(?:^|\b(?:i|we)(?:'m| am)?(?: (?:\w{1,20}ly|still|must|do|have to|hereby))* )"
    r"(?:object|dissent|disagree|oppose|reject|refuse|decline|abstain|withhold|veto"
    r"|vote (?:no|against))(?:d|ed|ing)?\b",
    rf"\b(?:withdraw|retract|revoke) my (?:{_SIGN}|pass|support)",
    r"\bbut not (?:with |to |for )?(?:the|its|this) decision",
    rf"{_NOT} (?:think|believe|find|consider){_words(5)} {_GOOD}",
    r"\b(?:withheld|unconvinced|misre(?:present|port)s|count me out)\b",
    r"\b(?:this|it) is (?:an?|my) (?:dissent|objection|no)\b",
    r"\b(?:unacceptable|i(?:'m| am) against|(?:dissent|objection) (?:still )?(?:stands|remains))\b|^(?:no|nope)$|^no,",
    r"\b(?:draft|text|plan|decision|conclusion|this)(?: is|'s)(?: still| simply)?"
    r" (?:wrong|false|incorrect|misleading|unsound|unfair|untrue)\b",
    # What a voter cannot do is to sign, unless it is to check something or to find a fault.
    rf"\bi (?:can ?not|can't|won't|will not|am not|refuse)(?!{_words(2)} {_CHECK})",
    rf"我(?:仍然?|还|实在)?(?:不能|不会|不愿|无法|没法)(?!{_near(4)}{_CHECK_ZH})",
    rf"{_NOT_ZH}{_near(5)}{_SIGN_ZH}|(?:^|,|我|草案|方案){_near(2)}{_NOT_ZH}{_near(4)}{_BACK_ZH}",
    r"(?:^|我们?)(?:仍然?|坚决|强烈|表示|投|持|保留)*(?:反对|弃权|拒绝|有?异议)|否决|^不行?(?:$|,)",
    "(?:草案|方案|决定|结论)(?:仍然?|是|本身|目前|并)*(?:有误|错|不可[行靠]|不对|不准确|不合理|不成立|站不住)",
)
_CONDITION = _any(
    r"\b(?:only if|provid(?:ed|ing) (?:that|the|you|we|it|this)|(?:on|with|under) (?:\w+ )?conditions?"
    r"|(?:conditional|provisional)(?:ly)?|proviso|contingent|subject to|(?:as|so) long as|(?:my|one) condition)\b",
    r"^(?:provided|condition)\b",
    rf"(?:\bwould|\bcould|\bwill|'d|'ll){_words(2)} (?:{_SIGN}|pass\b)(?!{_AS_IT_IS})",
    r"\b(?:before|until|then|otherwise) i\b|\bthen,? (?:it|this)(?: is|'s)|\bon the (?:understanding|assumption)\b",
    rf"^(?:should|were|had|with) {_near(80)}, i\b",
    r"\bneeds (?:more )?work\b|(?<!no )\bchanges (?:are )?(?:required|needed)",
    r"\b(?:needs|requires)\b.{0,80}\bbefore (?:it|this|we)\b",
    rf"\b(?:must|needs?|has to|have to)(?: to)?(?: first)?(?: be)? {_MEND}",
    rf"(?:^|but |please ){_MEND}.{{0,60}}\b(?:first|before)\b",
    rf"(?<!我之)前提{_NO_NOUN}|条件(?:是|为|:)|[有附带]条件|除非|否则|只要|只有{_near(40)},?{_near(6)}才|(?:才|再|方可|即可|后){_near(3)}{_BACK_ZH}",
    rf"(?:必须|务必|需要?先|请先|^先|得先){_near(10)}{_MEND_ZH}|(?<![不无])需要?修改|改了再|(?:情况|条件)下,?{_near(3)}{_BACK_ZH}",
)
_IF = _any(
    r"\b(?:if|unless|once|until|assuming|provided|providing|pending|except|only (?:when|after|with))\b",
    f"如果|若(?!干)|假如|假设{_NO_NOUN}|一旦|的话",
)
_AFTER_MENDING = _any(
    rf"(?:{_IF.pattern}|\b(?:when|after|as soon as)\b){_near(80)}(?:\b{_MEND}|{_MEND_ZH})",
    rf"{_BACK}{_words(2)},? (?:when|after|as soon as|with{_near(40)}\b{_MEND})",
    rf"\b{_MEND}.{{0,60}}\band (?:i|it has my)\b",
)
_VOTE = r"(?:vote|signature|approval|sign-?off|yes|pass|support|endorsement|agreement|consent|assent|backing|name)\b"
_VOTE_ZH = "(?:签[字署名]?|署名|名字|赞成|赞同|同意|支持|认可|表决|投票|通过|票)"
# A mention of the vote is a doubt, once the plain ways to give it are taken out.
_OWN_VOTE = _any(
    rf"\bmy (?:full |final |own )?{_VOTE}|\b(?:this|that) (?:vote|pass|approval|sign-?off|endorsement)\b",
    r"\b(?:count|mark|record|list|put|treat|consider) me\b|\bas (?:an? )?(?:no$|dissent|objection|absten|veto)",
    r"\b(?:pre-?requisite|pre-?condition|deal-?breaker|blocker|non-negotiable|not optional)\b",
    rf"我的{_VOTE_ZH}|[本这此一]票|签字|署名|名字加|[成意]者|签不了|(?:把|将|算)我{_near(3)}(?:算|记|列|计|当)|(?:算|记|视|计)[作为成]{_near(2)}(?:反对|弃权|异议)",
    r"\bas it stands\b.{0,20}\b(?:not|no)$|\bnot (?:this|the current) (?:one|text|draft|version)",
    r"\bto sign\b(?! (?:in|out|up|with)\b)|\bsignator|\bnext (?:draft|revision|round)\b",
    rf"(?:以上|上述){_VOTE_ZH}|签的是|就(?:可以?|能){_SIGN_ZH}|下一[稿轮]",
    "(?:生效|先决|前置|必要|硬性)(?:条件|要求)",
)
_PLAINLY_GIVEN = _any(
    rf"\b(?:has|have|gets|earns|give(?: it| this)?|add|put(?:ting)?) my (?:full )?{_VOTE}",
    rf"\bmy (?:final )?{_VOTE}(?::| is)(?: an?| to)? (?:pass|yes|sign|approve|unconditional)\b",
    r"\b(?:happy|glad|pleased|content|ready|willing|prepared|fine|good|am(?: now)? able) to sign\b",
    "(?:^|,|我|并|可以|愿意?|同意|予以|确认|无条件|无保留地?)(?:为[^,;]{1,12}|在[^,;]{1,8}上)?(?:签字|署名)(?:确认|同意|通过|认可)?了?(?=$|[,:])",
    "^算我一票|投(?:赞成|一)票",
)
# "This does not affect my vote" has the words of a refusal, and means the opposite.
_NO_CONDITION = _any(
    rf"{_NOT} (?:affect|change|alter|block|hold up|qualify|an? (?:condition|prerequisite) (?:of|for|on)) my {_VOTE}",
    rf"\bmy {_VOTE} (?:stands(?: regardless| either way)?$|do(?:es)?(?: not|n't) (?:depend|hinge|rest|wait))",
    r"\b(?:not|n't|no|neither is|none is)(?: an?)? (?:blocker|prerequisite|precondition)",
    rf"不(?:影响|妨碍|改变|阻碍|阻塞)(?:我的?|本次|本)?{_VOTE_ZH}|不(?:是|作为|构成)(?![无没]){_near(6)}(?:条件|前提)",
)
_BACKS_A_PART = _any(
    rf"\bi\b[\w']{{0,3}}{_words(1)} (?:only|partly|partially){_words(1)} {_BACK}",
    rf"\bi\b[\w']{{0,3}}{_words(3)} {_BACK}.{{0,80}}\b(?:except|minus|apart from|other than|in part|not this)\b",
    rf"我(?!们|的){_near(2)}(?:才|便|只|仅|暂|部分|先|保留){_near(2)}(?:{_BACK_ZH}|认)|我{_BACK_ZH}的是",
)
_SIGNS = _any(rf"\b(?:{_SIGN}|pass\b)", "签|我(?:就|才)?(?:同意|通过)")
_APPROVES = _any(
    rf"\b(?:{_BACK}|{_GOOD}|lgtm|yes\b)|\b(?:no|nothing)(?: \w+)? (?:objection|concern|issue|problem|change|to add)",
    f"{_BACK_ZH}|准确|正确|是对的|合理|公允|如实|可以|(?<!不)(?:可行|成立|稳妥)|(?:没有?|无)(?:问题|异议|反对|不同意见|意见)",
)
_CAUTION = _any(r"\b(?:caution|caveat|note|nit|reminder|warning|remark|suggestion)s?\b", "提醒|注意|备注|提示|建议")
_SAID_OF_THINGS = _any(
    r"\bsign(?:s|ed|ing|[- ](?:in|out))\b",
    f"[重验标加续]签|签[发到]|签名(?!作废|无效|撤回|不算)|否则(?!.{{0,8}}(?:{_BACK_ZH}|反对|异议|弃权))",
)
_VOTER_OR_TEXT = _any(
    r"\b(?:i|me|my|we|our|it|this|draft|text|plan|decision)\b",
    "我|本人|草案|文本|正文|方案|决定|结论",
    rf"(?:^|: ?)(?:{_NOT}|{_NOT_ZH}|(?:only |will )?sign|签)",  # With no subject, it is the voter.
)
_I = _any(r"\b(?:i(?![/.]\w)|me)\b", "(?<!自)我(?![们方的])")
_I_ADVISE = _any(
    rf"\bi\b[\w']{{0,3}}{_words(3)} (?:{_CHECK}|suggest|recommend|advise|read|ran\b|found)",
    rf"我{_near(4)}(?:{_CHECK_ZH}|建议|读|查|异议|意见)",
    r"(?:\bi (?:accept|agree with)|我(?:接受|同意|认同|赞同)) ?\w+/\d",  # It answers a message.
    rf"^i\b.*\b(?:{_BACK}|{_GOOD}).*|^我{_near(4)}(?:{_BACK_ZH}|没有).*",
)
_RESERVE = _any(
    _IF.pattern,
    _NOT,
    r"\b(?:no|but|however|must|wrong|against)\b|<think>",
    "不|没|无法|但|必须|错|反对",
    _NOT_ELSEWHERE,
)


def doubt(reply: str) -> str | None:
    """Why these words and a pass do not make a plain signature, in terms for their author; None if they do."""
    words = words_in(reply)
    # The text of an edit is the draft's and not the voter's, but to ask for one is a reserve.
    has_edits = words != reply or has_broken_edit(reply)
    text = re.sub(r"[^\S\n]+", " ", unicodedata.normalize("NFKC", words).casefold().translate(_PLAIN)).strip()
    sentences = [part.strip(" ->#()") for part in re.split(r"[.!?;](?!\w)|[;!?。\n]", text, flags=re.ASCII)]
    for sentence, in_caution in _as_they_bear_on_the_vote([_NO_CONDITION.sub(" ", part) for part in sentences]):
        if _REFUSAL.search(sentence):
            return "it ends in [[pass]], but its words read as a refusal"
        if _sets_a_condition(sentence) or _qualifies_the_vote(sentence, in_caution):
            return "it ends in [[pass]], but its words read as a condition"
    if text.endswith(":") and not label_at_end(text) and not _SIGNS.search(sentences[-1]):
        return "its [[pass]] reads as a quotation"
    if has_edits and not _SIGNS.search(text):
        return "it ends in [[pass]], but it has edits, which only an objection can have made"
    if _RESERVE.search(text) and not _APPROVES.search(text) and not _CAUTION.search(text):
        return "it ends in [[pass]], but its words hold a reservation and do not say that you sign"
    return None


def _as_they_bear_on_the_vote(sentences: list[str]) -> Iterator[tuple[str, bool]]:
    """After "I sign. Caution:", words such as "not signed", "if" and "otherwise" may be about the user's system."""
    has_signed = in_caution = False
    for sentence in sentences:
        in_caution |= has_signed and bool(_CAUTION.match(sentence))
        has_signed |= bool(_SIGNS.search(sentence) or _APPROVES.search(sentence))
        if in_caution and not _VOTER_OR_TEXT.search(sentence):
            sentence = _SAID_OF_THINGS.sub("", sentence)
            # This "if" has a main clause of its own, and that is no approval.
            sentence = _IF.sub("", sentence) if "," in sentence and not _APPROVES.search(sentence) else sentence
        yield sentence, in_caution


def _qualifies_the_vote(sentence: str, in_caution: bool) -> bool:
    """Whether it speaks of the vote other than to give it. Advice needs no "I", but to offer it or to name a check."""
    rest = _PLAINLY_GIVEN.sub(" ", sentence)
    return bool(_OWN_VOTE.search(rest) or (in_caution and _I.search(_I_ADVISE.sub(" ", rest))))


def _sets_a_condition(sentence: str) -> bool:
    if _CONDITION.search(sentence) or _BACKS_A_PART.search(sentence):
        return True
    # In a caution, "if" is about what may happen later.
    label = _CAUTION.search(sentence)
    said, caution = (sentence[: label.start()], sentence[label.end() :]) if label else (sentence, "")
    if _IF.search(caution) and _SIGNS.search(caution):
        return True
    hangs = _IF.search(said) and (_APPROVES.search(said) or "," not in said.removeprefix("but,"))
    return bool(hangs or _AFTER_MENDING.search(said) or (_SIGNS.search(said) and _AFTER_MENDING.search(caution)))
