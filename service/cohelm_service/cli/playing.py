"""`play`."""

from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.games import Speed, report_outcome
from cohelm_service.cli.output import AsJson, report, say


def play(
    file: Annotated[Path, typer.Argument(help="An XDF file, or a record file of the game.")],
    speed: Speed = 1.0,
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
        report_outcome(next(host.missions()), as_json)
