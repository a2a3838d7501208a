"""The language in which code writes for a discussion."""

import re
from collections.abc import Mapping
from typing import Any, Literal

from meeting_text.languages import languages


def language_of(text: str) -> Literal["en", "zh"]:
    """Chinese if the text is mostly so; technical Chinese is full of English words, and Japanese is not Chinese."""
    han, words = len(re.findall("[\u3400-\u9fff]", text)), len(re.findall("[A-Za-z]+", text))
    return "zh" if han and han * 1.5 >= words and not re.search("[\u3040-\u30ff]", text) else "en"


def asked_in(options: Mapping[str, Any]) -> str:
    """The language in which to refuse options that are not checked yet."""
    named = options.get("lang")
    return str(named) if named in languages() else language_of(str(options.get("topic") or "")[:200])
