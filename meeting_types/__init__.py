"""Frozen records and the Protocols that the layers meet at."""

from meeting_types.actions import Action, Check, Gate, Marker, Stop, Text, Wait, Wake, Write
from meeting_types.failure import CAUSES, EngineError, Failure, Unreadable, UserError
from meeting_types.log import ENGINE, HUMAN, Citation, Message, Post, Reading, Usage
from meeting_types.protocols import Clock, Format, Log, Runtime, RuntimeKind
from meeting_types.runtime import Desk, Price, Probe, Prompt, Reply, RuntimeFacts
from meeting_types.setup import FORMAT_VERSION, Codebase, Config, Diff, Excerpt, Seat, Setup
from meeting_types.snapshot import Snapshot
from meeting_types.status import Event, Partial, SeatStatus, Status

VERSION = "0.2.0"

__all__ = [
    "CAUSES",
    "ENGINE",
    "FORMAT_VERSION",
    "HUMAN",
    "VERSION",
    "Action",
    "Check",
    "Citation",
    "Clock",
    "Codebase",
    "Config",
    "Desk",
    "Diff",
    "EngineError",
    "Event",
    "Excerpt",
    "Failure",
    "Format",
    "Gate",
    "Log",
    "Marker",
    "Message",
    "Partial",
    "Post",
    "Price",
    "Probe",
    "Prompt",
    "Reading",
    "Reply",
    "Runtime",
    "RuntimeFacts",
    "RuntimeKind",
    "Seat",
    "SeatStatus",
    "Setup",
    "Snapshot",
    "Status",
    "Stop",
    "Text",
    "Unreadable",
    "Usage",
    "UserError",
    "Wait",
    "Wake",
    "Write",
]
