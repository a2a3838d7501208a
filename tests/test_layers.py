"""Imports point down the list in docs/architecture.md, and the rules stay pure."""

import ast
import re
import sys

from user import ROOT

LAYERS = re.findall(r"^(\w+)(?:\.py|/) ", (ROOT / "docs/architecture.md").read_text(), re.MULTILINE)


def imports_of(layer):
    for path in [*ROOT.glob(f"{layer}.py"), *ROOT.glob(f"{layer}/*.py")]:
        for node in ast.walk(ast.parse(path.read_text())):
            if isinstance(node, ast.Import | ast.ImportFrom):
                names = [node.module] if isinstance(node, ast.ImportFrom) else [alias.name for alias in node.names]
                yield from ((path.name, name.partition(".")[0]) for name in names)


def test_imports_point_down():
    assert {path.stem for path in [*ROOT.glob("*.py"), *ROOT.glob("meeting_*/")]} <= set(LAYERS)
    upward = [
        (layer, *found) for at, layer in enumerate(LAYERS) for found in imports_of(layer) if found[1] in LAYERS[:at]
    ]
    assert upward == []


def test_the_rules_use_no_io_and_the_engine_knows_no_format_or_runtime():
    impure = {"os", "time", "datetime", "asyncio", "subprocess", "socket", "meeting_store", "meeting_fs"}
    assert [
        found for layer in ("meeting_core", "meeting_formats") for found in imports_of(layer) if found[1] in impure
    ] == []
    named = {"meeting_formats", "meeting_runtimes", "meeting_store", "meeting_fs"}
    assert [
        found for layer in ("meeting_engine", "meeting_wake") for found in imports_of(layer) if found[1] in named
    ] == []


def test_status_loads_nothing_slow(user):
    user.meeting("run", "Q?", "--dir", "d", "--runtime", "fake")
    loaded = user.run(
        sys.executable, "-X", "importtime", "-c", "from meeting_cli import main; main()", "status", "d"
    ).stderr
    assert not re.findall(r"\| +(asyncio|jinja2|yaml|rich|psutil|gitdb|filelock|openai)$", loaded, re.MULTILINE)
