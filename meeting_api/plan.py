"""A discussion that is checked and not yet created, and creating it."""

import dataclasses
import os
from collections.abc import Mapping
from contextlib import nullcontext
from functools import cached_property
from itertools import cycle
from typing import Any

from msgspec.structs import replace

from meeting_api.discussion import Discussion
from meeting_api.estimate import Estimate, estimate
from meeting_api.launch import Standby, standby
from meeting_api.machine import assign_here
from meeting_api.persona_requests import select
from meeting_api.setup.build import build
from meeting_core import State, stamp
from meeting_evidence.evidence import Evidence
from meeting_evidence.snapshot import Files
from meeting_formats import load_format
from meeting_fs import Directory
from meeting_host.seat import lay_out, system_prompt
from meeting_seats.posts import written
from meeting_seats.prompt import Turn, opening_brief
from meeting_seats.runtimes.registry import AUTOMATIC, probe_seat
from meeting_seats.runtimes.windows import window_of
from meeting_seats.speaker import most_requests
from meeting_seats.window import room_in, size
from meeting_store.log import begin_log
from meeting_text import slug
from meeting_types import Probe, Reading, Seat, Setup, UserError, Wake, Write


@dataclasses.dataclass(frozen=True)
class Plan:
    """A discussion that is validated and not yet created. `probes` say, by seat, what will answer and who pays."""

    setup: Setup
    probes: Mapping[str, Probe]
    directory: Directory
    snapshot: Files
    options: Mapping[str, Any]

    @property
    def most_turns(self) -> int:
        return load_format(self.setup.config.format).most_turns(self.setup.config)

    @property
    def most_requests(self) -> int:
        return most_requests(self.setup.config, self.most_turns)

    @cached_property
    def readings(self) -> dict[str, Reading]:
        """By seat, how much of the snapshot its brief holds."""
        if not self.setup.config.codebase:
            return {}
        return {name: opening_brief(self._evidence, self.setup, room).reading for name, room in self._rooms.items()}

    @cached_property
    def cost(self) -> Estimate:
        """The likely and the highest use. Budgets are not counted in. It may load the slow price library."""
        sizes = {seat: size(prompt) for seat, prompt in self.first_prompts().items()}
        looks_up = not all(reading.whole for reading in self.readings.values())
        return estimate(self.setup.config, self.probes, self.most_turns, sizes, self._rooms, looks_up)

    def mixed_models(self) -> str | None:
        """If all seats share one model and several runtimes are usable, a `--models` that mixes them."""
        config, first = self.setup.config, self.setup.config.seats[0]
        if not config.seats[1:] or len({seat.served_by for seat in config.seats}) > 1 or first.runtime not in AUTOMATIC:
            return None
        probes = {name: probe_seat(Seat(name="", runtime=name), config, os.environ) for name in AUTOMATIC}
        others = [
            name
            for name, probe in probes.items()
            if name != first.runtime and not probe.problem and not (probe.model and probe.model == first.model)
        ]
        if not others:
            return None
        models = cycle([first.served_by.removesuffix(":default"), *others])
        return ",".join(f"{seat.name}={next(models)}" for seat in config.seats)

    def first_prompts(self) -> dict[str, str]:
        """By seat, the system text and the prompt of each wake that is due at the start."""
        rules, state = load_format(self.setup.config.format), State(self.setup)
        while write := next((action for action in rules.due(state) if isinstance(action, Write)), None):
            place = state.tip + 1
            state.add(stamp(written(write, state.config.lang), number=place, index=place, seen_at="", time=0))
        prompts = {}
        for wake in rules.due(state):
            if isinstance(wake, Wake):
                system = system_prompt(state, state.seats[wake.seat], self.directory.codebase)
                prompt = Turn(state, wake, self._evidence).fresh(self._rooms[wake.seat], system)
                prompts[wake.seat] = f"{system}\n\n{prompt.text}"
        return prompts

    @cached_property
    def _evidence(self) -> Evidence:
        return Evidence(self.snapshot, self.setup)

    @cached_property
    def _rooms(self) -> dict[str, int]:
        return {seat.name: room_in(window_of(seat, self.setup, os.environ)) for seat in self.setup.config.seats}

    def seated(self) -> "Plan":
        """With `auto_select`, ask a model who should sit at the table. `create` does it if the caller has not."""
        if not self.options.get("auto_select"):
            return self
        names, notes = select(self.setup, self.options.get("agents_dir"))
        # The background is kept as it was read: it may have come from standard input.
        kept = {name: value for name, value in self.options.items() if name not in ("auto_select", "context_file")}
        setup, options = build({"agents": names or None}, kept)
        config, probes = assign_here(setup.config, options.get("fallback", False))
        planned = self.setup.config
        config = replace(
            config, codebase=planned.codebase, output_dir=planned.output_dir, notes=(*notes, *config.notes)
        )
        setup = replace(setup, config=config, background=self.setup.background, ranking=self.setup.ranking)
        return Plan(setup, probes, self.directory, self.snapshot, options)

    def create(self, *, clones: bool = True) -> Discussion:
        """Make the directory, whole or not at all, and start nothing. An engine makes missing `clones`."""
        plan = self.seated()
        setup = plan.setup
        try:
            with self.directory.creating(self.snapshot.contents) as staging:
                self.snapshot.copy_to(staging.codebase)
                begin_log(staging.repository, setup)
        except UserError:
            if "dir" in self.options or not self.directory.exists():
                raise
            # A discussion on the same topic took the name in the meantime.
            return dataclasses.replace(plan, directory=Directory.unused(slug(setup.config.topic))).create(clones=clones)
        if clones:
            for seat in setup.config.seats:
                lay_out(self.directory, State(setup), seat, self.directory.tip())
        return Discussion(self.directory.path)

    def start(self, engine: Standby | None = None) -> Discussion:
        """Create the discussion, and return once its detached engine is up."""
        with nullcontext(engine) if engine else standby() as begin:
            discussion = self.create(clones=False)
            with discussion.directory.starting():
                begin(discussion.directory)
        return discussion
