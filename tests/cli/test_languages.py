"""Every phrase that code marks has its translation, and a language is one file."""

import ast
import re
import shutil

import pytest
from babel.messages.extract import DEFAULT_KEYWORDS, extract_from_dir, extract_from_file
from babel.messages.pofile import read_po
from user import ROOT

from meeting_api.setup.personas import persona_files, read_persona
from meeting_text.languages import languages

METHODS = [("**.py", "python"), ("**.j2", "jinja2.ext:babel_extract"), ("**.html", "jinja2.ext:babel_extract")]
KEYWORDS = {**DEFAULT_KEYWORDS, "Phrase": None}
SILENT = {pattern: {"silent": "false"} for pattern, _ in METHODS}


@pytest.mark.parametrize("lang", languages()[1:])
def test_a_catalogue_has_each_phrase_and_no_other(lang):
    folders = [ROOT / "templates", *ROOT.glob("meeting_*/")]
    found = [extract_from_dir(folder, METHODS, SILENT, KEYWORDS) for folder in folders]
    found += [extract_from_file("python", path, KEYWORDS) for path in ROOT.glob("*.py")]
    marked = {(context, text) for phrases in found for *_, text, _, context in phrases}
    marked |= {("persona", read_persona(path).role) for path in persona_files(ROOT / "templates/personas")}
    with (ROOT / f"templates/locale/{lang}.po").open("rb") as file:
        entries = [entry for entry in read_po(file) if entry.id and entry.context != "code"]
    assert marked ^ {(entry.context, entry.id) for entry in entries if entry.string} == set()
    places = re.compile(r"%[sd]|%\.\d+f|\{[\w:,.!]*\}")
    assert [
        entry.id for entry in entries if sorted(places.findall(entry.id)) != sorted(places.findall(entry.string))
    ] == []


def test_no_refusal_about_a_discussion_is_bare_english():
    """Batches, personas, coding agents and the command line's own syntax have no discussion, and so no language."""
    apart = re.compile(r"meeting_(batch|sim|cli/(?!web))|meeting_api/(personas|coding_agents)")
    errors = {"UserError", "EngineError", "Unreadable", "Unusable", "GitError", "Stop"}
    bare = [
        f"{path.relative_to(ROOT)}:{call.lineno}"
        for path in (*ROOT.glob("meeting_*.py"), *ROOT.glob("meeting_*/**/*.py"))
        if not apart.match(str(path.relative_to(ROOT)))
        for call in ast.walk(ast.parse(path.read_text()))
        if isinstance(call, ast.Call) and ast.unparse(call.func) in errors
        if any(isinstance(words, ast.Constant | ast.JoinedStr) for words in call.args)
    ]
    assert bare == []


def test_a_third_language_is_one_file(user, tmp_path, monkeypatch, request):
    shutil.copytree(ROOT / "templates/locale", tmp_path / "locale")
    (tmp_path / "locale/de.po").write_text('msgid "Question:"\nmsgstr "Frage:"\n')
    monkeypatch.setattr("meeting_text.languages.template_path", tmp_path.joinpath)
    languages.cache_clear()
    request.addfinalizer(languages.cache_clear)
    assert "**Frage:** Q?" in user.hold(lang="de").result()
