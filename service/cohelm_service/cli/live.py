"""`serve` and `demo`."""

import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_service.cli.output import AsJson, Seed, report, say

if TYPE_CHECKING:
    from cohelm_models.journal import Entry

_HEADLESS_SPEED = 100.0


def serve(
    bundle: Annotated[
        str | None, typer.Option(help="The bundle that missions use unless they name another.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="The lab's TOML configuration.")] = None,
    data: Annotated[Path, typer.Option(help="Where all that is recorded goes.")] = Path(
        "cohelm-data"
    ),
    port: Annotated[
        int | None, typer.Option(min=0, max=65535, help="For the console; by default 8577.")
    ] = None,
    link: Annotated[
        str | None, typer.Option(help="Where the game connects; by default tcp://127.0.0.1:5577.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the daemon, its REST API and the console, until Ctrl-C."""
    from cohelm_service.api.service import running_service
    from cohelm_service.missions.config import LabConfig

    given = {name: value for name, value in (("port", port), ("link", link)) if value is not None}
    lab = (LabConfig.read(config) if config else LabConfig()).model_copy(update=given)
    with suppress(KeyboardInterrupt), running_service(data, lab, bundle) as service:
        daemon = service.daemon
        if daemon.shelf.default and daemon.shelf.default.bundle.simulated:
            say(f"The bundle {bundle} was trained on simulated players.")
        report(
            as_json,
            {
                "console": service.console_url,
                "url": service.url,
                "token": service.token,
                "link": daemon.link_address,
                "data": str(daemon.folder),
            },
            f"Console:   {service.console_url}\n"
            f"Game link: {daemon.link_address}\n"
            f"Data:      {daemon.folder}",
        )
        while True:
            time.sleep(1)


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
