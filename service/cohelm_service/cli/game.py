"""`game`."""

import math
import secrets
from contextlib import suppress
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, report, say
from cohelm_service.faults.kinds import STREAM_FAULTS, Fault

if TYPE_CHECKING:
    from cohelm_service.game.host import Outcome

STARTING = "Starting the game. The first run compiles it, which takes a little while."

Speed = Annotated[float, typer.Option(min=1, help="Times real time.")]
Faults = Annotated[
    list[str] | None,
    typer.Option(help="Rehearse NAME or NAME@SECONDS, such as heart-dropout. May be repeated."),
]
GameSeed = Annotated[
    int | None,
    typer.Option(
        min=0,
        max=2**32 - 1,
        help="Fixes all that is drawn at random. By default 0, or a new one if a person plays.",
    ),
]


def game(
    simulated: Annotated[
        bool, typer.Option("--simulated", help="Let a simulated person play, and watch them.")
    ] = False,
    headless: Annotated[
        bool, typer.Option("--headless", help="Let a simulated person play, with no page.")
    ] = False,
    link: Annotated[str, typer.Option(help="The controller's address.")] = "tcp://127.0.0.1:5577",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="For the page; 0 takes any that is free.")
    ] = 0,
    listen: Annotated[
        str, typer.Option(help="For the page: 0.0.0.0 in a container that publishes its port.")
    ] = "127.0.0.1",
    population: Annotated[str, typer.Option(help="Of the simulated player: lab or crowd.")] = "lab",
    speed: Speed = 1.0,
    fast_rest: Annotated[bool, typer.Option("--fast-rest", help="Hurry through rests.")] = False,
    missions: Annotated[int | None, typer.Option(min=1, help="Exit after this many.")] = None,
    patience: Annotated[
        float, typer.Option(min=0, help="Exit when the controller is lost for this many seconds.")
    ] = math.inf,
    fault: Faults = None,
    # The demo reads a line for each outcome, and one whenever the person says that they are ready.
    for_demo: Annotated[bool, typer.Option("--for-demo", hidden=True)] = False,
    seed: GameSeed = None,
    as_json: AsJson = False,
) -> None:
    """Run the Firefighter game, for a person in a browser or for a simulated player."""
    from cohelm_service.game.hosting import hosting_person, hosting_simulated
    from cohelm_service.game.simulated import SimulatedGame

    simulated = simulated or headless
    seed = chosen_seed(seed, simulated)
    faults = [Fault.parse(text, STREAM_FAULTS) for text in fault or ()]
    if not for_demo:
        say(STARTING)
    if simulated:
        player = SimulatedGame(seed, population)
        hosting = hosting_simulated(
            link, None if headless else port, player, speed, fast_rest, faults, listen
        )
    elif speed != 1 or fast_rest or faults or population != "lab":
        raise CohelmError(
            "--speed, --fast-rest, --fault and --population are for a simulated player. "
            "Add --simulated or --headless."
        )
    else:
        hosting = hosting_person(link, port, seed, _report_ready if for_demo else None, listen)

    with suppress(KeyboardInterrupt), hosting as hosted:
        if url := hosted.page_url:
            address = {"game": url, "link": link, "seed": seed, "simulated": simulated}
            report(as_json, address, f"Game: {url}")
        who = "A simulated player" if simulated else "The game"
        say(f"{who} is ready for the controller at {link}.")
        for played, outcome in enumerate(hosted.host.missions(patience), start=1):
            if headless or for_demo:
                report_outcome(outcome, as_json)
            else:
                say(_describe(outcome)[1])
            if played == missions:
                break


def chosen_seed(seed: int | None, simulated: bool) -> int:
    """A person gets new fires at every run, or they would learn where to wait."""
    if seed is not None:
        return seed
    return 0 if simulated else secrets.randbits(32)


def report_outcome(outcome: "Outcome", as_json: bool) -> None:
    report(as_json, *_describe(outcome))


def _describe(outcome: "Outcome") -> tuple[dict[str, Any], str]:
    result = {
        "mission": outcome.mission,
        "commands": outcome.commands,
        "score": outcome.score,
        "end": outcome.end or "stopped",
        "latency_ms": {"p50": outcome.latency_ms(50), "p99": outcome.latency_ms(99)},
    }
    text = "Mission {mission}: score {score:g}, end {end}, {commands} commands."
    return result, text.format_map(result)


def _report_ready() -> None:
    report(True, {"ready": True}, "")
