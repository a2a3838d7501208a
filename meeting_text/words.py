"""Saying in a reader's language what code has said in English, and what the log says in codes.

A catalogue has the word for a code under the context `code`. One that it lacks, such as a plug-in's, stays as it is.
"""

from collections.abc import Callable, Iterator
from contextlib import contextmanager

from meeting_text.languages import translations
from meeting_text.recognising import recognised
from meeting_text.wording import printable
from meeting_types import CAUSES, EngineError, Message, UserError
from meeting_types.phrase import Code, Phrase, Stored, series

# Most codes are plain English already.
_IN_ENGLISH = {
    "waiting": "waiting for you",
    "not-exists": "removed",
    "human": "person",
    "freezing": "finished talking",
    "unmarked": "asked again",
    "config": "seats set",
    "approve": "approved",
    **{code: cause.text for code, cause in CAUSES.items()},
    "timeout": "out of time",
}


def word(code: str, lang: str) -> str:
    """A state, outcome, format, phase, message type, mode, kind, built-in seat or reason, as a reader would say it."""
    if (found := translated(Code(code), lang)) != code:
        return found
    return translations(lang).gettext(_IN_ENGLISH[code]) if code in _IN_ENGLISH else code


def translated(text: str, lang: str) -> str:
    """A Phrase, a Code or Stored words in this language. Other text is a person's or a model's, and stays as it is."""
    catalogue = translations(lang)
    if isinstance(text, Phrase):
        values = (translated(value, lang) if isinstance(value, str) else value for value in map(words_of, text.values))
        return catalogue.gettext(text.pattern).format(*values) if text.pattern else ""
    if isinstance(text, Code):
        return str(catalogue.pgettext("code", text))
    if isinstance(text, Stored) and text:
        return whole if (whole := catalogue.gettext(text)) != text else recognised(str(text), lang)
    return str(text)


def words_of(value: object) -> object:
    """An error's Phrase, if it is an error that has one."""
    said = value.args[0] if isinstance(value, Exception) and value.args else None
    return said if isinstance(said, Phrase) else value


def phrases(lang: str) -> Callable[..., str]:
    """The `_` of Python code that knows its reader's language: `_("Done: {}", Code(outcome))`."""
    return lambda pattern, *values: translated(Phrase(pattern, *values), lang)


def describe(message: Message, lang: str = "en", *, with_summary: bool = True) -> str:
    """One line on a message: its id, its type and its gist."""
    cause = CAUSES.get(message.reason or "") if message.type == "absent" else None
    gist = Phrase(cause.text) if cause else (with_summary and message.summary) or Code(message.reason or "")
    if message.type == "concluded":
        gist = Code(gist)
    to = "" if message.to == "all" else f" → {message.to}"
    answers = f" ↩ {message.in_reply_to}" if message.in_reply_to else ""
    head = series([f"[{message.id}] ", Code(message.type), to, answers], "")
    return printable(translated(Phrase("{}: {}", head, gist) if gist else head, lang))


def duration(seconds: float, lang: str = "en") -> str:
    """As `duration` in updates.js."""
    _ = phrases(lang)
    minutes, rest = divmod(int(seconds), 60)
    if minutes:
        return _("{} min {:02d} s", minutes, rest)
    return _("{:.1f} s", seconds) if seconds < 10 else _("{} s", rest)


@contextmanager
def refusing_in(lang: str) -> Iterator[None]:
    try:
        yield
    except (UserError, EngineError) as error:
        refuse_in(lang, error)
        raise


def refuse_in(lang: str, error: UserError | EngineError) -> None:
    """An error that is left in English can still be translated by a caller who knows better."""
    if lang != "en" and isinstance(words := words_of(error), Phrase):
        error.args, error.lang = (translated(words, lang),), lang
