"""From options to a discussion on disk."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from itertools import count
from pathlib import Path
from typing import TYPE_CHECKING, Any, Unpack

from msgspec.structs import replace

from meeting_api.discussion import Discussion
from meeting_api.launch import refuse_inside_a_seat, standby, starting
from meeting_fs import Directory
from meeting_setup.options import Options
from meeting_text import slug
from meeting_types import Codebase, Config, Probe, Setup, UserError, Wake, Write

if TYPE_CHECKING:
    from meeting_setup.build import Built
    from meeting_store.snapshot import Files


@dataclasses.dataclass(frozen=True)
class Plan:
    """A discussion that is validated and not yet created. `probes` say, by seat, what will answer and who pays."""

    setup: Setup
    probes: Mapping[str, Probe]
    directory: Directory
    snapshot: "Files"
    options: Mapping[str, Any]

    @property
    def most_turns(self) -> int:
        from meeting_formats import load_format

        return load_format(self.setup.config.format).most_turns(self.setup.config)

    def first_prompts(self) -> dict[str, str]:
        """By seat, the system text and the prompt of each wake that is due at the start."""
        from meeting_core import State, stamp, written
        from meeting_formats import load_format
        from meeting_host.seats import system_prompt
        from meeting_wake.prompt import compose

        rules, state = load_format(self.setup.config.format), State(self.setup)
        while write := next((action for action in rules.due(state) if isinstance(action, Write)), None):
            place = state.tip + 1
            state.add(stamp(written(write, state.config.lang), number=place, index=place, seen_at="", time=0))
        return {
            wake.seat: system_prompt(state, state.seats[wake.seat], self.directory.codebase)
            + f"\n\n{compose(state, wake, self.snapshot, fresh=True).text}"
            for wake in rules.due(state)
            if isinstance(wake, Wake)
        }

    def seated(self) -> "Plan":
        """With `auto_select`, ask a model who should sit at the table. `create` does it if the caller has not."""
        if not self.options.get("auto_select"):
            return self
        from meeting_api.personas import select
        from meeting_setup.build import build

        names, notes = select(self.setup, self.options.get("agents_dir"))
        # The background is kept as it was read: it may have come from standard input.
        kept = {name: value for name, value in self.options.items() if name not in ("auto_select", "context_file")}
        setup, options = build({"agents": names or None}, kept)
        config, probes = assign_here(setup.config, options.get("fallback", False))
        planned = self.setup.config
        config = replace(
            config, codebase=planned.codebase, output_dir=planned.output_dir, notes=(*notes, *config.notes)
        )
        setup = replace(setup, config=config, background=self.setup.background)
        return Plan(setup, probes, self.directory, self.snapshot, options)

    def create(self, *, clones: bool = True) -> Discussion:
        """Make the directory, whole or not at all, and start nothing. An engine makes missing `clones`."""
        from meeting_store.log import begin_log

        plan = self.seated()
        setup = plan.setup
        try:
            with self.directory.creating() as staging:
                self.snapshot.copy_to(staging.codebase)
                begin_log(staging.repository, setup)
        except UserError:
            if "dir" in self.options or not self.directory.exists():
                raise
            # A discussion on the same topic took the name in the meantime.
            return dataclasses.replace(plan, directory=unused_directory(slug(setup.config.topic))).create(clones=clones)
        if clones:
            from meeting_core import State
            from meeting_host.seats import lay_out

            for seat in setup.config.seats:
                lay_out(self.directory, State(setup), seat, self.directory.tip())
        return Discussion(self.directory.path)

    def start(self) -> Discussion:
        """Create the discussion, and return once its detached engine is up."""
        with standby() as begin:
            discussion = self.create(clones=False)
            with starting(discussion.directory):
                begin(discussion.directory)
        return discussion


def prepare(topic: str | None = None, /, **options: Unpack[Options]) -> Plan:
    """Check everything, create nothing and ask no model. Bad input raises UserError."""
    from meeting_setup.settings import load_settings

    given = {**options} if topic is None else {**options, "topic": topic}
    return _prepare(given, load_settings(os.environ).defaults)


def _prepare(given: Mapping[str, Any], saved: Mapping[str, Any]) -> Plan:
    from meeting_setup.build import build

    return plan_of(build(given, saved))


def assign_here(config: Config, fallback: bool) -> tuple[Config, dict[str, Probe]]:
    from meeting_runtimes import assign

    return assign(config, os.environ, fallback)


def choose_snapshot(paths: tuple[Path, ...], without: Sequence[Path] = ()) -> tuple["Files", Codebase | None]:
    from meeting_store.snapshot import choose_files

    snapshot = choose_files(paths, without)
    return snapshot, _describe(snapshot)


def plan_of(
    built: "Built",
    assign: Callable[[Config, bool], tuple[Config, dict[str, Probe]]] = assign_here,
    choose: Callable[[tuple[Path, ...]], tuple["Files", Codebase | None]] | None = None,
) -> Plan:
    """A batch passes its own `assign` and `choose`, to ask a worker for the runtimes and to list a codebase once."""
    from meeting_setup.typed import split_list

    refuse_inside_a_seat()
    setup, chosen = built
    directory = Directory.named(chosen["dir"]) if "dir" in chosen else unused_directory(slug(setup.config.topic))
    directory.check_free()
    config, probes = assign(setup.config, chosen.get("fallback", False))
    roots = tuple(Path(path).expanduser() for path in split_list(chosen.get("codebase", ()), "\n"))
    # A spec holds every seat's role, and a seat is told only its own.
    roles = (Path(chosen["spec"]).expanduser().resolve() / "agents",) if "spec" in chosen else ()
    snapshot, codebase = choose(roots) if choose else choose_snapshot(roots, roles)
    if "output_dir" in chosen:
        # Relative, so that the log holds no path of this machine and a moved discussion saves beside itself.
        output = Path(chosen["output_dir"]).expanduser().resolve()
        check_writable_folder(output)
        config = replace(config, output_dir=os.path.relpath(output, directory.path))
    return Plan(replace(setup, config=replace(config, codebase=codebase)), probes, directory, snapshot, chosen)


def start(topic: str | None = None, /, **options: Unpack[Options]) -> Discussion:
    """Create a discussion and start it in the background. Options have the names of the command's flags."""
    return prepare(topic, **options).start()


def prepare_demo(dir: str | None = None) -> Plan:
    """The scripted debate, untouched by the user's saved defaults."""
    from fake_agent import demo_script

    script = demo_script()
    seats = {"agents": list(script.seats), "models": "fake:demo"}
    return _prepare({"topic": script.question, "dir": dir or unused_directory("demo").path, **seats}, saved={})


def write_spec(folder: str | os.PathLike[str], agents: str | Sequence[str] | None = None, topic: str = "") -> Path:
    """Write a spec directory to fill in."""
    from meeting_setup.spec import write_skeleton
    from meeting_setup.table import default_table, named_table

    table = default_table() if agents is None else named_table({"agents": agents})
    write_skeleton(Path(folder).expanduser(), table.roles, topic)
    return Path(folder).expanduser().resolve()


def unused_directory(name: str) -> Directory:
    candidates = (Directory.named(name if number == 1 else f"{name}-{number}") for number in count(1))
    return next(directory for directory in candidates if not os.path.lexists(directory.path))


def check_writable_folder(folder: Path) -> None:
    nearest = next(path for path in (folder, *folder.parents) if path.exists())
    if not nearest.is_dir() or not os.access(nearest, os.W_OK):
        raise UserError(
            f"Nothing can be saved in {folder}: {nearest} is not a folder that you can write. Name another."
        )


def _describe(snapshot: "Files") -> Codebase | None:
    if not (paths := snapshot.paths()):
        return None
    from meeting_wake.prompt import quote_codebase

    left_out = quote_codebase(snapshot).left_out
    names = tuple(dict.fromkeys(path.partition("/")[0] for path in paths))
    return Codebase(names=names, files=len(paths), unquoted=len(left_out), unquoted_examples=tuple(left_out[:10]))
