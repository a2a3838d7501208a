"""The public Python API. Every front end calls this, and holds no logic of its own.

    import meeting_api

    discussion = meeting_api.start("Should we move to Postgres?")
    discussion.wait()
    print(discussion.result())

Only what `meeting status` needs is imported here. Each other name is loaded from its module when it is first used.
The modules `coding_agents`, `live_pages`, `personas` and `setup.options` are public too, for building a front end.
"""

from importlib import import_module
from typing import TYPE_CHECKING, Unpack

from meeting_api.launch import doctor, own_this_process, standby
from meeting_api.monitor import Monitor, discussions
from meeting_api.records import Conclusion, PhaseChange, Verification
from meeting_api.verify import verify
from meeting_seats.runtimes import Checkup
from meeting_types import VERSION, EngineError, Event, Gate, Message, Partial, SeatStatus, Status, Usage, UserError

if TYPE_CHECKING:
    from meeting_api.adr import save_adr
    from meeting_api.control import approves
    from meeting_api.discussion import Discussion
    from meeting_api.estimate import Estimate
    from meeting_api.export import save_export
    from meeting_api.persona_requests import new_persona
    from meeting_api.plan import Plan
    from meeting_api.preparing import prepare, prepare_demo, prepare_with_default_seats, write_spec
    from meeting_api.requirement import Requirement
    from meeting_api.setup.options import Options
else:
    _MODULES = {"approves": "control", "Discussion": "discussion", "save_export": "export", "Plan": "plan"}
    _MODULES |= {"new_persona": "persona_requests", "Options": "setup.options"}
    _MODULES |= {"Estimate": "estimate", "Requirement": "requirement", "save_adr": "adr"}
    _MODULES |= dict.fromkeys(("prepare", "prepare_demo", "prepare_with_default_seats", "write_spec"), "preparing")

    def __getattr__(name):
        if name not in _MODULES:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"{__name__}.{_MODULES[name]}"), name)


def start(topic: str | None = None, /, **options: "Unpack[Options]") -> "Discussion":
    """Create a discussion and start it in the background. Options have the names of the command's flags."""
    with standby() as engine:
        # The engine is launched before the slow imports, so that the two overlap.
        from meeting_api.preparing import prepare

        return prepare(topic, **options).start(engine)


Verdict = Conclusion
__version__ = VERSION
__all__ = [
    "Checkup",
    "Conclusion",
    "Discussion",
    "EngineError",
    "Estimate",
    "Event",
    "Gate",
    "Message",
    "Monitor",
    "Options",
    "Partial",
    "PhaseChange",
    "Plan",
    "Requirement",
    "SeatStatus",
    "Status",
    "Usage",
    "UserError",
    "Verdict",
    "Verification",
    "approves",
    "discussions",
    "doctor",
    "new_persona",
    "own_this_process",
    "prepare",
    "prepare_demo",
    "prepare_with_default_seats",
    "save_adr",
    "save_export",
    "standby",
    "start",
    "verify",
    "write_spec",
]
