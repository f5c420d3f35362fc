"""`game`."""

import math
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_service.cli.output import AsJson, Seed, report, say

if TYPE_CHECKING:
    from cohelm_service.game.host import Outcome

Speed = Annotated[float, typer.Option(min=1, help="Times real time.")]


def game(
    headless: Annotated[
        bool, typer.Option("--headless", help="Let a simulated person play, with no page.")
    ] = False,
    link: Annotated[str, typer.Option(help="The controller's address.")] = "tcp://127.0.0.1:5577",
    population: Annotated[str, typer.Option(help="Of the simulated player: lab or crowd.")] = "lab",
    speed: Speed = 1.0,
    fast_rest: Annotated[bool, typer.Option("--fast-rest", help="Hurry through rests.")] = False,
    missions: Annotated[int | None, typer.Option(min=1, help="Exit after this many.")] = None,
    patience: Annotated[
        float, typer.Option(min=0, help="Exit when the controller is lost for this many seconds.")
    ] = math.inf,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Run the Firefighter game under a controller, with a simulated player and sensors."""
    from cohelm_models.task import firefighter_task
    from cohelm_service.game.host import Host
    from cohelm_service.game.simulated import SimulatedGame
    from cohelm_service.link.client import GameClient

    source = SimulatedGame(seed, population)
    with GameClient(link, source.name) as client, suppress(KeyboardInterrupt):
        host = Host(source, client, firefighter_task(), speed, fast_rest)
        say(f"A simulated player is ready for the controller at {link}.")
        for played, outcome in enumerate(host.missions(patience), start=1):
            report_outcome(outcome, as_json)
            if played == missions:
                break


def report_outcome(outcome: "Outcome", as_json: bool) -> None:
    result: dict[str, Any] = {
        "mission": outcome.mission,
        "commands": outcome.commands,
        "score": outcome.score,
        "end": outcome.end or "stopped",
        "latency_ms": {"p50": outcome.latency_ms(50), "p99": outcome.latency_ms(99)},
    }
    text = "Mission {mission}: score {score:g}, end {end}, {commands} commands."
    report(as_json, result, text.format_map(result))
