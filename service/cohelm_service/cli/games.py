"""`game` and `play`."""

import math
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, Seed, report, say

if TYPE_CHECKING:
    from cohelm_service.game.host import Outcome

_Speed = Annotated[float, typer.Option(min=1, help="Times real time.")]


def game(
    headless: Annotated[
        bool, typer.Option("--headless", help="Let a simulated person play, with no page.")
    ] = False,
    link: Annotated[str, typer.Option(help="The controller's address.")] = "tcp://127.0.0.1:5577",
    population: Annotated[str, typer.Option(help="Of the simulated player: lab or crowd.")] = "lab",
    speed: _Speed = 1.0,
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
            _report_outcome(outcome, as_json)
            if played == missions:
                break


def play(
    file: Annotated[Path, typer.Argument(help="An XDF file, or a record file of the game.")],
    speed: _Speed = 1.0,
    link: Annotated[
        str | None,
        typer.Option(help="Stand in for the game at this controller: start when its mission does."),
    ] = None,
    rest: Annotated[
        Path | None, typer.Option(help="An XDF file to play when the controller takes a baseline.")
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Publish a recording as live LSL streams."""
    from cohelm_models.task import firefighter_task
    from cohelm_offline.importing.sources import read_recording
    from cohelm_service.game.host import Host
    from cohelm_service.game.playback import Playback, play_through
    from cohelm_service.link.client import GameClient

    if rest and not link:
        raise CohelmError("--rest needs --link, by which the controller says when to rest.")
    task = firefighter_task()
    playback = Playback(read_recording(file), task, read_recording(rest) if rest else None)
    names = [stream.name for stream in playback.streams]
    say(f"Publishing {', '.join(names)}.")
    if link is None:
        play_through(playback, task, speed)
        report(as_json, {"streams": names}, f"Played {file}.")
        return
    if not playback.has_game:
        raise CohelmError(f"{file} has no game stream, so it cannot stand in for a game.")
    with GameClient(link, playback.name) as client:
        host = Host(playback, client, task, speed)
        say(f"Waiting for a mission from the controller at {link}.")
        _report_outcome(next(host.missions()), as_json)


def _report_outcome(outcome: "Outcome", as_json: bool) -> None:
    result: dict[str, Any] = {
        "mission": outcome.mission,
        "commands": outcome.commands,
        "score": outcome.score,
        "end": outcome.end or "stopped",
        "latency_ms": {"p50": outcome.latency_ms(50), "p99": outcome.latency_ms(99)},
    }
    text = "Mission {mission}: score {score:g}, end {end}, {commands} commands."
    report(as_json, result, text.format_map(result))
