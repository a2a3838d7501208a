"""A tool that speaks the Agent Client Protocol, kept alive with its own tools off.

The protocol cannot confine a tool or keep the user's context from it. So each runs in a scratch folder that stands in
for its home, and holds our settings and links to the user's login. Nor can its `end_turn` be trusted: the tools say
that of a reply that was cut off, so a profile finds out why the model stopped.
"""

import tempfile
from abc import abstractmethod
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from msgspec.structs import replace

from meeting_seats.runtimes.agents.process import Child, Event
from meeting_seats.runtimes.agents.tool import ToolRuntime
from meeting_seats.runtimes.errors import classify
from meeting_seats.runtimes.history import History
from meeting_types import VERSION, Desk, Failure, Reply
from meeting_types.phrase import Phrase


class AcpRuntime(ToolRuntime):
    """The tool keeps its conversations in the history's folder, and the history's file names the one that is ours."""

    def __init__(self, desk: Desk) -> None:
        super().__init__(replace(desk, tools="none"), History(desk))
        self.session_id = ""
        self._writing = False

    @abstractmethod
    def furnish(self, scratch: Path) -> Mapping[str, str]:
        """Fill the scratch folder, and give the variables that point the tool to it.

        Also set `directory` outside the user's repository, where the tool would find context and leave files.
        """

    @abstractmethod
    def reply(self, result: Event) -> Reply:
        """Make a reply of a turn that the tool calls ended, or raise its Failure."""

    async def configure(self, child: Child, session: Event) -> None:
        """Check and adjust a session that has just been opened."""

    @abstractmethod
    def notice(self, event: Event) -> None:
        """See each event of a turn, and pass on to `wrote` what the model has written."""

    def wrote(self, piece: str) -> None:
        """The piece is empty for reasoning."""
        if not self._writing:
            self._writing = True
            self.tell("")
        self.tell(piece)

    def prepare(self) -> Mapping[str, str]:
        self.scratch = Path(tempfile.mkdtemp(prefix=f"agents-meeting-{self.program}-")).resolve()
        return self.furnish(self.scratch)

    async def greet(self, child: Child) -> None:
        client = {"name": "agents-meeting", "version": VERSION}
        await call(child, "initialize", {"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client})
        place: Event = {"cwd": str(self.directory), "mcpServers": []}
        if self.history.answered:
            self.session_id = self.history.path.read_text(errors="replace")
            try:
                session = await call(child, "session/load", place | {"sessionId": self.session_id})
            except Failure as failure:
                raise Failure("crash", Phrase("The conversation could not be loaded: {}", failure.detail)) from None
        else:
            session = await call(child, "session/new", place)
            self.session_id = session["sessionId"]
            self.history.path.write_text(self.session_id)
        await self.configure(child, session)

    async def turn(self, child: Child, text: str) -> Reply:
        self._writing = False
        # A leading / or $ runs a command, even after a space. Gemini CLI does not reload what begins with a ?.
        lead = "Message:\n" if text.lstrip().startswith(("/", "$", "?")) else ""
        prompt = [{"type": "text", "text": lead + text}]
        try:
            result = await call(child, "session/prompt", {"sessionId": self.session_id, "prompt": prompt}, self.notice)
        except Failure as failure:
            # The tools lose most statuses, but show whether the model had begun to write.
            failure.paid = self._writing
            raise
        return self.reply(result)


async def call(child: Child, method: str, parameters: Event, listen: Callable[[Event], None] | None = None) -> Event:
    child.send({"jsonrpc": "2.0", "id": method, "method": method, "params": parameters})
    while (event := await child.receive()).get("id") != method:
        if "id" in event and "method" in event:  # a question, which blocks the tool until it is answered
            child.send({"jsonrpc": "2.0", "id": event["id"], "error": {"code": -32601, "message": "Nobody is here."}})
        elif listen:
            listen(event)
    if error := event.get("error"):
        detail = f"{error['message']} {error.get('data') or ''}".strip()
        # The protocol's code for a missing login. Gemini CLI gives HTTP statuses, and 500 when it has lost one.
        if error["code"] == -32000:
            raise Failure("auth", detail)
        raise classify(detail, error["code"] if error["code"] >= 400 and error["code"] != 500 else None)
    return Event(event["result"] or {})


def link_login(source: Path, target: Path, names: Iterable[str]) -> None:
    """The tools save through a link, so a refreshed token reaches the user's file."""
    target.mkdir(parents=True, exist_ok=True)
    for name in names:
        if (source / name).exists():
            (target / name).symlink_to(source / name)
