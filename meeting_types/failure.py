"""The errors that cross layers: a person's mistake, a model's, and a wake that gave no reply."""

from dataclasses import dataclass, field
from typing import NamedTuple

from meeting_types.log import Usage
from meeting_types.phrase import Phrase, series


def N_(text: str) -> str:
    """Mark words for the catalogues. They are translated where they are shown."""
    return text


class UserError(Exception):
    """Bad usage or input. The message names the cause and the fix."""

    #: The language of the message.
    lang = "en"


class EngineError(RuntimeError):
    """The engine did not come up, or would not go."""

    #: The language of the message.
    lang = "en"


class Unreadable(UserError):
    """A model's reply cannot be used. The model is told why, as it is of any UserError that reading its reply meets."""


class Cause(NamedTuple):
    lasting: bool
    text: str
    fix: str
    #: The code under which it is stored, if it is a finer one than every release knows.
    stored_as: str | None = None


# The keys are the reason codes of `absent` messages, so they are part of the stored format.
CAUSES = {
    "auth": Cause(True, N_("its key or login was refused"), N_("correct the key or log in again")),
    "model": Cause(True, N_("its model is unknown"), N_("name another model with --models")),
    "balance": Cause(True, N_("its account has no balance"), N_("top up, or name another model with --models")),
    "missing": Cause(True, N_("its runtime is not installed"), N_("install it (see `meeting doctor`)")),
    "rejected": Cause(True, N_("its request was rejected"), N_("read the error in wake-logs/ and correct it")),
    "rate-limit": Cause(False, N_("it was rate-limited"), N_("wait a little")),
    "server": Cause(False, N_("its provider failed"), N_("wait until the provider is back")),
    "network": Cause(False, N_("its connection failed or was cut"), N_("check the network and the base URL")),
    "empty": Cause(False, N_("it answered with nothing"), N_("try again, or name another model with --models")),
    "crash": Cause(False, N_("its process died"), N_("read the error in wake-logs/ and correct it")),
    "timeout": Cause(False, N_("it timed out"), N_("name a faster model, or start with a longer --wake-timeout")),
    "overflow": Cause(False, N_("its context window is too small"), N_("name a larger model with --models")),
    "limit": Cause(True, N_("its usage limit is used up"), N_("wait for the reset, or name another model"), "balance"),
    "access": Cause(
        True, N_("its account or region may not use that model"), N_("get access, or name another"), "auth"
    ),
    "thinking": Cause(True, N_("its model lacks that thinking level"), N_("name another level or model"), "rejected"),
}


def cause_in_words(code: str, status: int | None = None, resets: str | None = None) -> Phrase:
    http, reset = Phrase(" (HTTP {})", status) if status else "", Phrase(" (resets: {})", resets) if resets else ""
    return series([Phrase(CAUSES[code].text), http, reset], "")


@dataclass(eq=False)
class Failure(Exception):
    """One attempt gave no reply. `code` is a key of CAUSES; `detail` goes to the person, never into the log."""

    code: str
    detail: str = ""
    status: int | None = None
    retry_after: float | None = None
    usage: Usage = field(default_factory=Usage)
    #: When a limit ends, in the provider's own notation.
    resets: str | None = None
    #: It may have been paid for, though no usage was reported.
    paid: bool = False
    #: An overflow of a context that other requests were using too.
    crowded: bool = False

    def __str__(self) -> str:
        return self.detail or CAUSES[self.code].text

    @property
    def lasting(self) -> bool:
        return CAUSES[self.code].lasting
