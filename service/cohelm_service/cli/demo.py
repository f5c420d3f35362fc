"""`demo`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_service.cli.output import AsJson, Seed, report, say

if TYPE_CHECKING:
    from cohelm_models.journal import Entry

_HEADLESS_SPEED = 100.0


def demo(
    headless: Annotated[bool, typer.Option("--headless", help="Exit after one mission.")] = False,
    speed: Annotated[
        float | None, typer.Option(min=1, help="Times real time; by default 1, or 100 if headless.")
    ] = None,
    policy: Annotated[str, typer.Option(help="Any policy of the demo bundle.")] = "selected",
    data: Annotated[
        Path, typer.Option(help="Where the simulated missions go, apart from real ones.")
    ] = Path("cohelm-demo"),
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run the daemon, the game and a simulated player, over real LSL and ZeroMQ."""
    from cohelm_service.demo import running_demo

    speed = speed or (_HEADLESS_SPEED if headless else 1.0)
    with running_demo(data, policy, seed, speed) as running:
        say(f"Console: {running.service.console_url}")
        running.service.daemon.listeners.append(_narrate)
        summary = running.summary(running.run_mission(policy, seed, say))
        report(
            as_json,
            summary,
            "Simulated mission under {policy}: score {score:g}, ended by {end}.\n"
            "{windows} windows, {commands} commands, {acknowledged} acknowledged.\n"
            "Recording: {recording}".format_map(summary),
        )
        if not headless:
            say("The console stays open, and can start another mission. Ctrl-C quits.")
            with suppress(KeyboardInterrupt):
                running.wait_until(lambda _: False)


def _narrate(entry: "Entry") -> None:
    if entry.event == "decision":
        belief = "none" if entry.belief is None else f"{entry.belief:.2f}"
        say(f"window {entry.window:2}  belief {belief}  score {entry.score:2g}  -> {entry.action}")
