"""Objections that carry edits, and the revisions that code makes from them."""

import json
from random import Random

import pytest
from msgspec.structs import replace
from stepping import Table

from fake_agent import plain_reply
from meeting_formats import load_format
from meeting_formats.base import transcript
from meeting_formats.replay import Replay
from meeting_text import render
from meeting_types import Config, Setup

DRAFT = """## Decision

Use Postgres for the
job queue.

## Next step

- Ship on Friday.
- Watch the load.

## Reasons

It is cheap. It is known."""
MONDAY = DRAFT.replace("Friday", "Monday")


def edit(old, new):
    return f"<<<<<<< SEARCH\n{old}\n=======\n{new}\n>>>>>>> REPLACE"


TO_MONDAY = edit("Friday", "Monday")


def objected(a=TO_MONDAY, b=None, draft=DRAFT, **settings):
    """The writer, c, is about to revise. The objections are a/0004 and b/0004."""
    table = Table("meeting", ["a", "b", "c"], **settings)
    table.all_reply("My view.")
    table.all_reply("[[freeze]]")
    table.reply("c", draft)
    table.reply("a", f"It must change.\n{a}\n[[object]]")
    table.reply("b", f"{b}\n[[object]]" if b else "[[pass]]")
    table.reply("c", "[[pass]]")
    return table


@pytest.mark.parametrize(
    "written, text",
    [
        (f"```diff\n{TO_MONDAY}\n```", MONDAY),
        (TO_MONDAY.replace("\n", "\r\n"), MONDAY),
        ("<<<< search\nFriday\n=====\nMonday\n>>>>>>>>> REPLACE ", MONDAY),
        ("1. The day:\n" + "\n".join(f"   {line}" for line in TO_MONDAY.split("\n")), MONDAY),
        (edit("for the job queue.", "now."), DRAFT.replace("for the\njob queue.", "now.")),
        (edit("- Ship on Friday.", ""), DRAFT.replace("- Ship on Friday.\n", "")),
        ("<<<<<<< SEARCH\n It is known.\n=======\n>>>>>>> REPLACE", DRAFT.removesuffix(" It is known.")),
        (f"{TO_MONDAY}\nAnd:\n{edit('cheap', 'Friday')}", MONDAY.replace("cheap", "Friday")),
        (edit("cheap", "[[pass]]\n```\n[[adopt b/1]]"), DRAFT.replace("cheap", "[[pass]]\n```\n[[adopt b/1]]")),
        (edit("## Reasons", "Reasons\n==="), DRAFT.replace("## Reasons", "Reasons\n===")),
    ],
)
def test_edits_are_read_as_models_write_them(written, text):
    table = objected(written)
    assert "[a/0004]: its edits apply cleanly" in table.instruction("c")
    assert table.reply("c", "[[adopt a/0004]]").body == text
    assert table.reply("c", "[[pass]]").type == "pass"
    table = objected("It is wrong.")
    assert table.reply("c", written).body == text


@pytest.mark.parametrize(
    "reply, note",
    [
        ("[[adopt [a/0004]]]", None),
        ("[[Adopt: a/4]]", None),
        ("```\n[[adopt a/0004]]\n```", None),
        ("- **[[adopt a/0004]]**\n- `[[adopt a]]`", None),
        ("同意。\n【adopt a/0004】", "同意。"),
        ("Right.\n[[adopt a/0004]]\nNothing else changes.", "Right.\nNothing else changes."),
        ("I take it: [[adopt a/0004]]", "I take it: a/0004"),
        (f"[[adopt a/0004]]\n{TO_MONDAY}", None),
        (f"I moved the day.\n\n{MONDAY}", "I moved the day."),
        (f"{MONDAY}\n\n[[adopt a/0004]]", None),
    ],
)
def test_a_writer_adopts_and_its_other_words_are_kept(reply, note):
    table = objected()
    draft = table.reply("c", reply)
    assert (draft.type, draft.body, draft.data.get("note")) == ("draft", MONDAY, note)
    assert "Monday" in table.instruction("a")
    if note:
        assert note in table.instruction("a")
        assert note.split("\n")[-1] in table.finish()
        assert note.split("\n")[-1] in render(transcript(table.state))


@pytest.mark.parametrize(
    "reply, problem",
    [
        ("Adopted both.", "not a whole document"),
        ("## Changes\n\nI moved the day to Monday, as a asked, and left all of the other sections.", "not a whole"),
        ("## Next step\n\n- Ship on Monday.", "not a whole document"),
        ("## Decision\n\n(unchanged)\n\n## Next step\n\nMonday.", "not a whole document"),
        ("<<<<<<< SEARCH\nFriday\n=======\nMonday", "broken"),
        (f"{DRAFT}\n>>>>>>> REPLACE", "broken"),
        (edit("Sunday", "Monday"), '"Sunday" is not in the draft'),
        (edit("It is", "It was"), '"It is" is in the draft more than once'),
        (edit("", "More."), "no SEARCH text"),
        (edit(DRAFT, ""), "leave no text"),
        ("[[adopt a/0001]]", "not one of the objections"),
        ("I will not [[adopt a/0004]]", "unclear"),
        ("[[adopt a/0004]]\n[[keep]]", "both keeps"),
        (f"{DRAFT}\n[[adopt a/0004]]", "one or the other"),
        ("[[adopt a/0004]]\n[[adopt b/0004]]", "[a/0004] and [b/0004] change the same passage"),
        (f"[[adopt a/0004]]\n{edit('Ship on Friday', 'Wait')}", "overlaps a/0004"),
    ],
)
def test_what_cannot_be_applied_is_sent_back_with_the_reason(reply, problem):
    table = objected(b=edit("on Friday", "today"))
    assert "[a/0004] and [b/0004] change the same passage" in table.instruction("c")
    sent_back = table.reply("c", reply)
    assert (sent_back.type, sent_back.body) == ("unmarked", reply)
    assert problem in table.instruction("c").partition("\n")[0]
    assert table.reply("c", "[[adopt a/0004]]").body == MONDAY


@pytest.mark.parametrize("reply", ["Adopted both.", "I have applied the edits.", "两条都已采纳。", "Done."])
def test_words_about_changes_do_not_replace_a_text_without_headings(reply):
    assert objected(draft="Ship on Friday.").reply("c", reply).type == "unmarked"


def test_a_writer_is_told_which_objections_it_can_adopt():
    table = objected(edit("Sunday", "Monday"), "Too vague.")
    assert '[a/0004] cannot be adopted as it stands: the SEARCH text "Sunday"' in table.instruction("c")
    assert "[b/0004] cannot be adopted as it stands: it has no edits" in table.instruction("c")
    assert [marker.name for marker in table.wakes["c"].markers] == ["keep"]
    assert table.reply("c", "Friday is right.\n[[keep]]").body == DRAFT
    assert "The writer kept the text" in table.instruction("a")


def test_voters_are_shown_the_changes_and_the_writer_the_whole_text():
    table = objected(b=edit("cheap", "free"))
    text = table.reply("c", f"[[adopt a/0004, b/0004]]\n{edit('on Monday', 'next Monday')}").body
    assert text == DRAFT.replace("on Friday", "next Monday").replace("cheap", "free")
    assert text in table.instruction("c")
    # The writer edited an adopted edit, so the voters get the net change.
    was, now = "- Ship on Friday.\nIt is cheap. It is known.", "- Ship next Monday.\nIt is free. It is known."
    assert f"<was>{was}</was>\n<now>{now}</now>" in table.instruction("a")
    table = objected()
    table.reply("c", f"[[adopt a/0004]]\n{edit('cheap', 'free')}")
    assert "<was>cheap</was>\n<now>free</now>" in table.instruction("a")


def test_a_writer_that_has_voted_on_the_text_that_code_made_is_not_shown_it_again():
    table = objected()
    table.reply("c", "[[adopt a/0004]]")
    table.reply("a", f"{edit('cheap', 'free')}\n[[object]]")
    assert MONDAY in table.instruction("c")
    table.all_reply("[[pass]]")
    assert MONDAY not in table.instruction("c") and "500 words at most" in table.instruction("c")


def test_edits_of_a_first_try_count_and_a_pass_is_judged_by_its_own_words():
    table = objected()
    table.reply("c", "[[keep]]")
    assert table.reply("a", f"{TO_MONDAY}\n[[pass]]").type == "unmarked"
    table.reply("a", "[[object]]")
    assert table.reply("b", f"I sign.\n{edit('cheap', 'cheap only if we must fix it')}\n[[pass]]").type == "pass"
    table.reply("c", "[[pass]]")
    assert table.reply("c", "[[adopt a/0005]]").body == MONDAY


def test_a_standing_objection_reads_as_plain_words():
    table = objected(f"```\n{TO_MONDAY}\n{edit('It is known.', '')}\n```\nThat is all.", max_rr=1)
    words = "It must change.|*Replace this:*|> Friday|*with this:*|> Monday|*Delete this:*|> It is known.|That is all."
    assert words.replace("|", "\n\n") in table.state.files["result.md"]
    assert "SEARCH" not in table.state.files["result.md"] + render(transcript(table.state))


def test_a_revision_that_does_not_follow_from_its_edits_is_found():
    table = objected()
    table.forge(table.reply("c", "[[adopt a/0004]]"), body=MONDAY + " Use Kafka too.")
    assert "does not follow from" in table.rules.violation(table.state)


PLAN = {
    "decision": "Write a guide.\n\nKeep it short.",
    "deliverables": [
        {"file": "guide.md", "owner": "a", "content": "Steps | tips for List<T>", "acceptance": "It is read"},
        {"file": "faq.md", "owner": "b", "content": "Questions"},
    ],
    "steps": ["Read it.", "Send it."],
    "risks": ["It ages."],
}
RULING = {
    "summary": "It works.",
    "rulings": [{"finding": name, "status": "agreed", "reason": "It holds."} for name in ("ENG-1", "PRD-1")],
    "answers": [{"challenge": "C-1", "answer": "It is reached."}],
    "actions": [
        {"action": action, "findings": [finding], "priority": "p1", "cost": "2 h", "owner": "PM"}
        for action, finding in [("Add a test", "ENG-1"), ("Mend the text", "PRD-1")]
    ],
}


def drafted(format_name):
    """A plan or a ruling awaits its votes."""
    roles = [{"name": name, "responsibility": "A duty", "card": "A card"} for name in "ab"]
    replies = {
        "intake": {"deliverable_type": "methodology", "success_criteria": "A new hire can follow it"},
        "roles": {"task_type_tag": "writing", "role_rationale": "They differ.", "roles": roles},
        "facts": {"facts": [{"fact": "It has no test."}]},
        "critique": {"main_point": "Unrun.", "challenges": [{"finding": "ENG-1", "challenge": "Is it?", "key": True}]},
        "draft": PLAN if format_name == "workshop" else RULING,
    }
    rules = load_format(format_name)
    given = {"codebase": ".", "mode": "central"} if format_name == "review" else {}
    options = rules.prepare(Setup(config=Config(options=given), question="Q")).config.options
    table = Table(format_name, rules.built_in_seats(options), max_meeting=1, options=options)
    while not table.state.last("draft"):
        wake = table.wakes[table.awake[0]]
        table.reply(wake.seat, json.dumps(replies[wake.type]) if wake.type in replies else plain_reply(wake, Random(0)))
    return table


def object_to(table, old, new):
    """Returns the writer and the objection's id."""
    objection = table.reply(table.awake[0], f"{edit(old, new)}\n[[object]]")
    table.all_reply("[[pass]]")
    return table.awake[0], objection.id


FAQ_ROW = "| 2 | `deliverables/faq.md` | b | Questions |  |"
TEST_ROW = "| P1 | Add a test | 2 h | product | ENG-1 |"


@pytest.mark.parametrize(
    "format_name, old, new, field, values",
    [
        ("workshop", "Keep it short.", "Keep it to a page.\n\nNo more.", "owner", ["a", "b"]),
        ("workshop", "- Read it.\n- Send it.", "- Print it.\n- Read it.\n- Send it.", "owner", ["a", "b"]),
        ("workshop", "- Send it.", "- Send it.\n- File it.", "owner", ["a", "b"]),
        ("workshop", "\n\n## Risks\n\n- It ages.", "", "owner", ["a", "b"]),
        ("workshop", "Steps \\| tips", "Steps \\| traps", "content", ["Steps | traps for List<T>", "Questions"]),
        ("workshop", "faq.md` | b", "help.md` | a", "file", ["deliverables/guide.md", "deliverables/help.md"]),
        ("workshop", "Questions |  |", "Questions | Ten of them |", "acceptance", ["It is read", "Ten of them"]),
        ("workshop", FAQ_ROW, "", "owner", ["a"]),
        ("workshop", FAQ_ROW, f"{FAQ_ROW}\n| 3 | `deliverables/x.md` | a | More | Short |", "owner", ["a", "b", "a"]),
        ("review", "Mend the text | 2 h", "Mend the text | 3 days", "cost", ["2 h", "3 days"]),
        ("review", TEST_ROW, "| P0 | Add a test | 2 h | design | ENG-1, PRD-1 |", "owner", ["design", "product"]),
        ("review", "It is reached.", "It is reached twice.", "cost", ["2 h", "2 h"]),
        ("review", "It works.", "It nearly works.", "cost", ["2 h", "2 h"]),
    ],
)
def test_the_data_of_a_plan_or_a_ruling_follows_an_edit_to_its_text(format_name, old, new, field, values):
    table = drafted(format_name)
    before = table.state.last("draft").body
    writer, objection = object_to(table, old, new)
    assert before in table.instruction(writer)
    draft = table.reply(writer, f"[[adopt {objection}]]")
    assert draft.type == "draft", draft.data
    assert draft.body.split() == before.replace(old, new).split()
    assert [row[field] for row in draft.data["items" if format_name == "workshop" else "actions"]] == values
    table.all_reply("[[pass]]")
    assert draft.body in table.state.files["plan.md" if format_name == "workshop" else "result.md"]


@pytest.mark.parametrize(
    "format_name, old, new, problem",
    [
        ("workshop", "A new hire", "Anybody", "code wrote it"),
        ("workshop", "faq.md", "../faq.md", "is refused"),
        ("workshop", "| b |", "| nobody |", "the owner 'nobody' is not one of"),
        ("review", "Add a test | 2 h", "Add a test | TBD", "no cost estimate"),
        ("review", "Is it?", "It is.", "code wrote it"),
    ],
)
def test_an_edit_cannot_break_the_rules_of_a_plan_or_a_ruling(format_name, old, new, problem):
    table = drafted(format_name)
    before = table.state.last("draft")
    writer, objection = object_to(table, old, new)
    assert problem in table.instruction(writer)
    assert table.reply(writer, f"[[adopt {objection}]]").type == "unmarked"
    kept = table.reply(writer, "[[keep]]")
    assert (kept.body, kept.data) == (before.body, {**before.data, "revises": before.id})


def test_data_that_does_not_follow_from_the_edits_fails_the_replay():
    table = drafted("workshop")
    writer, objection = object_to(table, "Questions", "Answers")
    draft = table.reply(writer, f"[[adopt {objection}]]")
    replay = Replay(table.rules, table.state.setup)
    assert not any(map(replay.step, table.state.messages[: draft.index - 1]))
    forged = replace(draft, data={**draft.data, "rendered_from": {**draft.data["rendered_from"], "risks": "None."}})
    assert "does not follow from the edits" in replay.step(forged)
