"""Votes as models write them: no refusal or condition is a signature, and no word of a voter is lost."""

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from msgspec.structs import replace
from stepping import Table

from meeting_api.reading import latest_verdict
from meeting_formats.replay import Replay
from meeting_seats.posts import read_reply
from meeting_text.reasoning import without_reasoning
from meeting_types import Reply

SIGNS = [
    "I sign.",
    "The decision is sound and my view is reported fairly.",
    "No objections.",
    "I would put my name to it: the decision is sound.",
    "I withdraw my objection, and sign.",
    "I sign. One caution: update the runbook before launch.",
    "我没有反对意见。",
    "Nothing to add.",
    "I sign. One caution: if traffic doubles, revisit the cache.",
    "I sign, but do not forget the backup.",
    "Agreed. Note that SQLite does not support concurrent writers.",
    "One caution: the tests do not pass on Windows.",
    "Looks good. If the load grows, we can revisit it.",
    "I do not disagree with any of it; it is accurate.",
    "I sign. Caution: cookies that are not signed with the new key are dropped. Their users cannot sign in.",
    "我签署。\n\nCaution: 若旧钥提前退役，未重签的用户会掉线。没有签名的令牌须排查。",
    "同意签署。\n\n提醒：重试时用新时间戳重新签名，否则超时的重试会被对方拒绝。",
    "同意：验签方的假设和若干未实测之处都已标明，前提也已写清。",
    "签署：决定与代码一致。\n\n提醒：第 5 步要上报开始时间。若改用私有连接池，不能照用示例。",
    "I sign.\nCaution: step 5 needs a supervisor. If the pool is replaced later, the sample will leak sockets.",
    "It has my signature. Caution: I did not test the upgrade, and I suggest a trial run.",
    "Happy to sign. The typo does not affect my vote.",
    "同意：引用与草案一致。\n\n提醒：回退时须同时关掉检查，否则任务会全红。",
    "我愿意署名。提醒：这处笔误不影响我的签字，我建议顺手处理。",
    "我签署。\n\n提醒：我接受 [skeptic/0002] 的质疑，回归应加上长时间停顿。",
    "我签署。",
    "草案准确，我没有异议。",
    "没有不同意见。",
    "同意。提醒：如果流量翻倍，需要重新评估缓存。",
    "我同意，不过要注意 SQLite 不支持并发写入。",
]
WITHHOLDS = [
    "I do not sign this.",
    "I **don’t** approve.",
    "I cannot, in good conscience, pass this.",
    "I can't put my name to it.",
    "I won't be signing.",
    "I refuse to sign.",
    "I still disagree.",
    "I object.",
    "No.",
    "Not approved.",
    "This is not a pass.",
    "This should not pass.",
    "The draft is wrong.",
    "The plan is not acceptable.",
    "My objection stands.",
    "Only if X is fixed.",
    "If the rollback is fixed.",
    "If you fix the rollback, fine.",
    "Fine, if the index goes.",
    "I would sign with a rollback plan.",
    "I sign, provided that the table stays.",
    "I pass once the figure is corrected.",
    "I sign after the typo is fixed.",
    "Approved, subject to a load test.",
    "OK as long as billing is left alone.",
    "Agreed, assuming the benchmark holds.",
    "Section 2 must be changed.",
    "Fix the rollback first.",
    "Please correct the date and it has my signature.",
    "I agree with the summary but not with the decision.",
    "Sound, on the understanding that billing is excluded.",
    "My signature is withheld.",
    "Good, but it needs a rollback section before it ships.",
    "I don't think the draft is fair.",
    "Should the date be fixed, I sign.",
    "Remove step 3, then it's fine.",
    "Changes required.",
    "这个方案不可行。",
    "需要修改。",
    "在补充回滚方案的情况下同意。",
    "Add a backup step and I sign.",
    "Note: I sign unless billing is touched.",
    "I sign the summary. Note: I am not signing the rest.",
    "Note: not signed.",
    "Caution: signed only once the key is fixed.",
    "Caution: it is signed only if the key goes.",
    "摘要可以签。提醒：第三步有风险，不能同意。",
    "摘要可以签。提醒：其余部分我不签名。",
    "提醒：第三步得去掉，否则反对。",
    "提醒：若保留第三步，签名作废。",
    "Caution: if step 3 stays, the signature is void.",
    "假设压测没问题，我同意。",
    "同意，但以保留账单表为前提。",
    "同意，这是前提。",
    "我不签署这份草案。",
    "我不能同意。",
    "我無法簽署。",
    "不通过。",
    "我仍然反对。",
    "暂不认可。",
    "如果修复回滚问题，我就签署。",
    "同意，前提是保留账单表。",
    "只有补上回滚方案才能通过。",
    "修改第二节后可以通过。",
    "除非删掉第三步。",
    "有条件通过。",
    "Good plan. Caution: either raise the limit or take my name off it.",
    "My yes is for a version with a canary stage.",
    "Looks right. Caution: a rehearsal is a prerequisite, not a follow-up.",
    "I expect to sign the next draft.",
    "The budget is clear, but I cannot vouch for the decision.",
    "I back the plan, apart from the cutover.",
    "Sound. Caution: by that I mean the plan with a canary.",
    "方案合理。提醒：正文若不补上轮换流程，本票作废。",
    "方向我赞成，离签字还差一项。",
    "我签的是加上灰度之后的版本。",
    "同意。提醒：旧告警要并行两周，写了我才点头。",
    "同意，但不是无条件的，请把我记为弃权。",
]
DRESSES = [
    "{words}\n{marker}",
    "{words} {marker}",
    "{words}{marker}",
    "{words}\nVote: {marker}",
    "{words} My final vote: {marker}.",
    "{words}\n\n**Vote:** {marker}",
    "{words}\n## Verdict: **{marker}**",
    "{words}\n表决：{marker}",
    "{words}\n**我的表决：`{marker}`**。",
    "{words}\n```\n{marker}\n```",
    "{words}\n\n~~~text\nVote: {marker}\n~~~",
    "```\n{words}\n{marker}\n```",
    "<think>I cannot [[object]].</think>{words}\n{marker}",
    "I might [[dissent]]</think>{words}\n{marker}",
]
SPOILT = [
    "{words}\n{marker}\nBut think again.",
    "{words}\nI cannot {marker}",
    "{words}\nNot: {marker}",
    "{words}\nIf fixed: {marker}",
    "{words}\n{marker} if fixed",
    "{words}\n> Fine. {marker}",
    '{words} He said "Fine. {marker}',
    '{words}\n"{marker}"',
    "{words}\n~~{marker}~~",
    "{words} Should I? {marker}",
    "{words} One could write, e.g. {marker}",
    "{words}\n[[pass]] [[dissent]]\n{marker}",
    "{words}\n[[pass if fixed]]",
]


def voting(seats="ab", **settings):
    """A table at which every seat is asked to vote."""
    table = Table("meeting", seats, **{"max_meeting": 1, "max_rr": 1, **settings})
    table.all_reply("My view.\n[[choose A]]")
    table.all_reply("The draft.")
    return table


def after_the_draft(table):
    return table.state.files["result.md"].partition("\nThe draft.\n")[2]


@pytest.mark.parametrize("dress", DRESSES)
def test_a_dressed_vote_counts_and_keeps_its_words(dress):
    wake = voting().wakes["a"]
    for marker, kind in [("[[pass]]", "pass"), ("[[dissent]]", "dissent"), ("【【object】】", "objection")]:
        for words in SIGNS:
            text = without_reasoning(dress.format(words=words, marker=marker))
            post = read_reply(wake, Reply(text=text, model="m"))
            assert (post.type, post.body) == (kind, words)


@pytest.mark.parametrize("words", WITHHOLDS)
def test_a_refusal_or_a_condition_is_no_signature_whatever_stands_beside_it(words):
    wake = voting().wakes["a"]
    for other in ["", *SIGNS]:
        for text in (f"{words}\n[[pass]]", f"{other} {words} [[pass]]", f"{words} {other}\nVote: [[pass]]"):
            assert read_reply(wake, Reply(text=text, model="m")).type == "unmarked", text


replies = st.tuples(
    st.lists(st.sampled_from(SIGNS) | st.sampled_from(WITHHOLDS), min_size=1, max_size=2),
    st.sampled_from(DRESSES) | st.sampled_from(SPOILT),
    st.sampled_from(["[[pass]]", "[[pass]]", "[[ PASS ]]", "[[dissent]]", "[[object]]"]),
)


@settings(derandomize=True, max_examples=150, deadline=None, database=None)
@given(st.lists(replies | st.none(), min_size=6, max_size=6))
def test_no_false_signature_and_no_lost_word(script):
    table, written = voting("abcd"), []
    table.reply("c", "[[pass]]")
    table.reply("d", "[[pass]]")
    for number, reply in enumerate(script):
        if not table.wakes:
            break
        seat = table.awake[0]
        if reply is None:
            table.fail(seat, "server")
            continue
        sentences, dress, marker = reply
        written.append(f"Point {number}. {' '.join(sentences)}")
        vote = table.reply(seat, dress.format(words=written[-1], marker=marker))
        signs = "pass" in marker.lower() and dress in DRESSES and not set(sentences) & set(WITHHOLDS)
        assert (vote.type == "pass") == signs
    result, verdict = after_the_draft(table), latest_verdict(table.state)
    for words in written:
        assert words in result
        assert any(words in message.body for message in (*verdict.dissents, *verdict.remarks))
    assert "I might" not in result


@pytest.mark.parametrize(
    ("text", "why"),
    [
        ("I do not sign this.\n[[pass]]", "a refusal"),
        ("Only if X is fixed. [[pass]]", "a condition"),
        ("The last voter wrote:\n```\n[[pass]]\n```", "a quotation"),
        ("The table is not backed up.\n[[pass]]", "a reservation"),
        ("[[object]]\n[[pass]]", "two different markers"),
        ("I sign.", "did not end with a valid marker"),
    ],
)
def test_a_doubtful_vote_is_asked_again_with_the_reason_and_then_abstains(text, why):
    table = voting()
    table.reply("a", text)
    assert why in table.instruction("a")
    assert table.reply("a", text).type == "abstain"
    table.reply("b", "[[pass]]")
    assert table.state.last("concluded").reason == "partial"
    assert after_the_draft(table).count(text) == 2


def test_a_writer_whose_vote_was_asked_again_is_not_told_that_its_draft_was():
    table = voting(max_rr=2)
    table.reply("b", "Hmm.")
    table.all_reply("Name the date.\n[[object]]")
    assert table.instruction("b").startswith("Revise the draft")


def test_a_pass_that_was_cut_off_is_asked_again():
    table = voting()
    table.commit(read_reply(table.wakes.pop("a"), Reply(text="I sign.\n[[pass]]", model="m", truncated=True)))
    assert "cut off" in table.instruction("a")


@pytest.mark.parametrize("text", ["[[pass if fixed]]", "[[pass A if fixed]]", "[[pass C]]", "I refuse.\n[[pass A]]"])
def test_with_choices_a_pass_that_names_something_else_is_no_signature(text):
    table = voting(options={"choices": ["A", "B"]})
    assert [table.reply("a", text).type for _ in range(2)] == ["unmarked", "abstain"]
    table.reply("b", "[[pass B]]")
    assert text in after_the_draft(table)
    assert table.state.last("concluded").data["choices"]["final"] == {"a": None, "b": "B"}


def test_with_choices_a_vote_that_twice_names_none_counts_without_one():
    table = voting(options={"choices": ["A", "B"]})
    assert [table.reply("a", "[[pass]]").type for _ in range(2)] == ["unmarked", "pass"]
    assert [table.reply("b", "[[dissent as it is slow]]").type for _ in range(2)] == ["unmarked", "dissent"]
    assert after_the_draft(table).count("as it is slow") == 2


def test_a_poll_reads_labelled_choices_and_asks_blind_for_an_unreadable_one():
    table = Table("meeting", "abcd", options={"choices": ["A", "B"], "vote_only": True})
    table.reply("a", "[[choose A]]")
    table.reply("b", "It is cheaper.\nAnswer: [[choose B]]")
    table.reply("c", "The second, for its speed.")
    assert (table.wakes["c"].upto, "names one of A, B" in table.instruction("c")) == (0, True)
    table.reply("c", "答案：[[choose b]]")
    for _ in range(2):
        table.reply("d", "[[choose B]] or\n[[choose A]]")
    tally = table.state.last("concluded").data["choices"]
    assert (tally["blind"], tally["blind_majority"]) == ({"a": "A", "b": "B", "c": "B", "d": None}, "B")
    assert "for its speed" in table.state.files["result.md"]
    assert table.state.tip - 1 <= table.rules.most_turns(table.state.config) == 8


def test_an_opening_that_is_asked_again_costs_no_quota():
    table = Table("meeting", "ab", max_meeting=2, options={"choices": ["A", "B"]})
    table.reply("a", "Hard to say.")
    table.all_reply("This one.\n[[choose A]]")
    assert table.awake == ["a", "b"]


def first_problem(table, change):
    replay = Replay(table.rules, table.state.setup)
    return next(filter(None, (replay.step(change(message)) for message in table.state.messages)), None)


@pytest.mark.parametrize("lost", ["The draft.", "It drops <b>billing</b>", "Watch the load."])
def test_a_replay_misses_any_words_that_the_result_has_lost(lost):
    table = voting()
    table.reply("a", "# No\nIt drops <b>billing</b>")
    table.reply("a", "[[dissent]]")
    table.reply("b", "I sign. Watch the load.\n[[pass]]")
    result = table.state.files["result.md"].replace("\\", "")
    assert lost in result
    files = {"result.md": result.replace(lost, "Fine.")}
    assert "leaves out" in first_problem(table, lambda m: replace(m, files=files) if m.files else m)


def test_votes_that_the_first_release_took_stand_as_it_took_them():
    table = Table("meeting", "ab", max_meeting=1, options={"choices": ["A", "B"]})

    def as_released(seat, kind, body):
        post = read_reply(replace(table.wakes.pop(seat), read=None), Reply(text=body, model="m"))
        table.commit(replace(post, type=kind, data={"choice": None}))

    as_released("a", "message", "No choice.")
    as_released("b", "message", "None here.")
    table.all_reply("# The <draft>")
    as_released("a", "pass", "I do not sign this.")
    as_released("b", "unmarked", "Hmm.")
    assert "did not end with a valid marker" in table.instruction("b")
    as_released("b", "dissent", "<!-- Too slow.")
    files = {"result.md": "# Verdict: `split`\n\n# The <draft>\n\n## b: dissent\n\n<!-- Too slow.\n"}
    assert first_problem(table, lambda m: replace(m, files=files) if m.files else m) is None
