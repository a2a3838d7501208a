"""`python fake_agent.py --runs N --seed S`: many simulations, and the seed of the first that fails."""

import sys
from collections import Counter

import click

from meeting_core import MAX_SEATS
from meeting_formats import BUILT_IN
from meeting_sim.run import Simulation
from meeting_sim.seats import Script


def main(script: Script) -> None:
    @click.command()
    @click.option("--runs", type=click.IntRange(1), default=1000, show_default=True)
    @click.option("--seed", default=0, show_default=True, help="The seed of the first run; each later one adds 1.")
    @click.option("--agents", type=click.IntRange(2, MAX_SEATS), help="Seats. Default: 2 to 8, by the seed.")
    @click.option("--format", "format_name", default="meeting", show_default=True, help=", ".join(BUILT_IN))
    def simulate(runs: int, seed: int, agents: int | None, format_name: str) -> None:
        """Run the real engine against random latency, failures, garbage, people and crashes."""
        totals = Counter[str]()
        for one in range(seed, seed + runs):
            simulation = Simulation(one, script, format_name, agents)
            try:
                totals += simulation.run()
            except Exception as error:
                for message in simulation.log.messages if runs == 1 else ():
                    click.echo(f"{message.index:4} {message.id} {message.type} ({message.mode}) saw {message.seen}")
                replay = f"--runs 1 --seed {one} --format {format_name}{f' --agents {agents}' if agents else ''}"
                click.echo(f"Violation at seed {one}: {error!r}\nTo replay it: python fake_agent.py {replay}")
                if runs == 1 and not isinstance(error, AssertionError):
                    raise
                sys.exit(1)
        click.echo(f"{runs} runs, no violation: {', '.join(f'{n} {what}' for what, n in sorted(totals.items()))}")

    simulate()
