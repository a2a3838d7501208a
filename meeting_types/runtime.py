"""What passes between the engine and a runtime."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Annotated, Literal

from msgspec import Meta, Struct

from meeting_types.actions import Wake
from meeting_types.log import Usage
from meeting_types.setup import Seat

Dollars = Annotated[float, Meta(ge=0, le=1e6)]


class Desk(Struct, frozen=True, kw_only=True):
    """All that a runtime needs to serve one seat.

    `workdir` is the seat's clone and `codebase` the snapshot: the only places that it may read. `sessions` is a folder
    of this seat's own for conversation files. `session` names a conversation to continue, from an earlier engine.
    """

    seat: Seat
    system: str
    workdir: Path
    sessions: Path
    environment: Mapping[str, str]
    codebase: Path | None = None
    session: str | None = None
    tools: Literal["none", "read", "full"] = "read"
    extensions: bool = False


class Prompt(Struct, frozen=True, kw_only=True):
    """One turn's text. A `fresh` prompt stands alone and starts a new conversation.

    `wake` is what the format asked for. A runtime that has a model needs only the text.
    `shared` is how many characters at the start of a fresh prompt's text are the same for every seat.
    A runtime calls `on_text` with "" when a response begins, and then with each piece of the reply. It gives "" again
    for reasoning that comes apart from the reply, and for a further response, as after a tool call. A "" withdraws
    the pieces before it.
    """

    text: str
    fresh: bool
    wake: Wake | None = None
    shared: int = 0
    on_text: Callable[[str], None] | None = None


class Reply(Struct, frozen=True, kw_only=True):
    """A model's final text. `usage` covers this attempt alone; the engine fills in `calls` and `seconds`.

    `looked_up` is what the model did with its own tools, each as `read PATH`, `grep PATTERN` or `list FOLDER`.
    """

    text: str
    model: str
    usage: Usage = Usage()
    truncated: bool = False
    looked_up: tuple[str, ...] = ()


class Price(Struct, frozen=True, kw_only=True, forbid_unknown_fields=True):
    """US dollars per million tokens. Cached input costs the same as other input unless `cached` is given."""

    input: Dollars
    output: Dollars
    cached: Dollars | None = None

    def of(self, usage: Usage) -> float:
        uncached = (usage.input_tokens - usage.cached_tokens) * self.input
        cached = usage.cached_tokens * (self.input if self.cached is None else self.cached)
        return (uncached + cached + usage.output_tokens * self.output) / 1e6


class Probe(Struct, frozen=True, kw_only=True):
    """What can be told about a runtime without a paid request. It is usable if there is no `problem`."""

    problem: str | None = None
    fix: str = ""
    model: str | None = None
    thinking: str | None = None
    billing: str = ""
    reads_files: bool = False
    priced: bool = False
    #: What the tool's own settings say that the model costs.
    price: Price | None = None
    #: The model's context window, in tokens.
    window: int | None = None


class RuntimeFacts(Struct, frozen=True, kw_only=True):
    """What a runtime's module may state as `FACTS`. What depends on the user, such as billing, is in its Probe."""

    #: How to get it, in words that follow "To fix it,".
    install: str = "install it"
    #: Its command, which must be on PATH and answer `--version`; or else the Python packages whose versions count.
    program: str | None = None
    packages: tuple[str, ...] = ()
    #: Whose price list names its models. Without one, they are written PROVIDER/MODEL.
    provider: str | None = None
    reports_cost: bool = True
    #: False if a person or another program gives the replies.
    has_model: bool = True
    #: Whether its seats' requests begin with the same bytes, so that one can fill a cache for the others.
    shares_prefix: bool = False
    #: Settings of its own that hold keys. Values under names such as `apiKey` are kept out of logs and replies.
    credentials: Callable[[Desk], Mapping[str, object]] = lambda desk: {}
    #: Imports what is slow, for this model and environment, while a discussion is being prepared.
    preload: Callable[[str | None, Mapping[str, str]], object] = lambda model, environment: None
    #: In a shell of this tool's, the model (or "") and the thinking level of its session.
    shell_model: Callable[[Mapping[str, str]], tuple[str, str | None] | None] = lambda environment: None
    #: Whether the environment puts it first among the runtimes that are tried automatically.
    preferred: Callable[[Mapping[str, str]], bool] = lambda environment: False
