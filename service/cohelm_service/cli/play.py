"""`play`."""

from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.game import Speed, report_outcome
from cohelm_service.cli.lab_options import LabFile, TaskFile, read_lab
from cohelm_service.cli.output import AsJson, report, say


def play(
    file: Annotated[Path, typer.Argument(help="An XDF file, or a record file of the game.")],
    speed: Speed = 1.0,
    link: Annotated[
        str | None,
        typer.Option(help="Stand in for the game at this controller: start when its mission does."),
    ] = None,
    mission: Annotated[
        int | None,
        typer.Option(
            min=1, help="Only this mission of the file; with --link, by default the first."
        ),
    ] = None,
    rest: Annotated[
        Path | None,
        typer.Option(help="An XDF file to play for a baseline; by default the mission's own rest."),
    ] = None,
    config: LabFile = None,
    task: TaskFile = None,
    as_json: AsJson = False,
) -> None:
    """Publish a recording as live LSL streams."""
    from cohelm_offline.importing.reading import read_recording
    from cohelm_service.game.host import Host
    from cohelm_service.game.playable import PlayableRecording
    from cohelm_service.game.playback import Playback, play_through
    from cohelm_service.link.client import GameClient

    if rest and not link:
        raise CohelmError("--rest needs --link, by which the controller says when to rest.")
    recording = read_recording(file)
    playable = PlayableRecording(recording, read_lab(config, task).task)
    for note in recording.notes:
        say(note)
    if link is None:
        streams = playable.streams if mission is None else playable.mission(mission).streams
        names = [stream.description.name for stream in streams]
        say(f"Publishing {', '.join(names)}.")
        played_s = play_through(streams, playable.task, speed)
        result = {"streams": names, "duration_s": played_s, "simulated": recording.simulated}
        kind = " simulated" * recording.simulated
        report(as_json, result, f"Played {played_s:,.0f}{kind} seconds of {file}.")
        return

    chosen = playable.mission(mission or 1, read_recording(rest) if rest else None)
    playback = Playback(chosen, lock_step=speed > 1)
    say(f"Publishing {', '.join(stream.name for stream in playback.streams)}.")
    if playable.count > 1:
        say(f"This is mission {mission or 1} of {playable.count}. --mission chooses another.")
    if not chosen.rest:
        say("There is no rest to play. If the controller needs a baseline, give --rest.")
    with GameClient(link, playback.name) as client:
        host = Host(playback, client, playable.task, speed)
        say(f"Waiting for a mission from the controller at {link}.")
        report_outcome(next(host.missions()), as_json)
