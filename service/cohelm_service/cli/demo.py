"""`demo`."""

from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.game import STARTING, Faults, GameSeed, chosen_seed
from cohelm_service.cli.output import AsJson, report, say
from cohelm_service.faults.kinds import Fault

if TYPE_CHECKING:
    from cohelm_models.journal import Entry

_HEADLESS_SPEED = 100.0


def demo(
    headless: Annotated[
        bool, typer.Option("--headless", help="Serve no game page, and exit after one mission.")
    ] = False,
    play: Annotated[
        bool, typer.Option("--play", help="Play it yourself, with no sensors.")
    ] = False,
    speed: Annotated[
        float | None, typer.Option(min=1, help="Times real time; by default 1, or 100 if headless.")
    ] = None,
    policy: Annotated[str, typer.Option(help="Any policy of the demo bundle.")] = "selected",
    data: Annotated[
        Path | None,
        typer.Option(help="Where the missions go; by default cohelm-demo, or cohelm-play."),
    ] = None,
    fault: Faults = None,
    seed: GameSeed = None,
    as_json: AsJson = False,
) -> None:
    """Run the daemon, the game and a simulated player, over real LSL and ZeroMQ."""
    from cohelm_service.demo import running_demo

    faults = [Fault.parse(text) for text in fault or ()]
    if play and (headless or faults or speed not in (None, 1)):
        raise CohelmError("--play is for a person. Leave out --headless, --speed and --fault.")
    speed = speed or (_HEADLESS_SPEED if headless else 1.0)
    # Real and simulated missions are kept apart, so that neither is trained on by mistake.
    data = data or Path("cohelm-play" if play else "cohelm-demo")
    seed = chosen_seed(seed, simulated=not play)
    with running_demo(data, policy, seed, speed, headless, play, faults) as running:
        say(f"Console: {running.service.console_url}")
        say(STARTING)
        if not headless:
            say(f"Game:    {running.game.next_report()['game']}")
        running.service.daemon.listeners.append(_narrate)
        missions = running.missions(say)
        first = next(missions)
        report(as_json, first, _describe(first))
        if not headless:
            starter = "game's page" if play else "console"
            say(f"The {starter} stays open, and can start another mission. Ctrl-C quits.")
            with suppress(KeyboardInterrupt):
                for summary in missions:
                    say(_describe(summary))


def _describe(summary: dict[str, Any]) -> str:
    kind = "Simulated mission" if summary["simulated"] else "Mission"
    return kind + (
        " under {policy}: score {score:g}, ended by {end}.\n"
        "{windows} windows, {commands} commands, {acknowledged} acknowledged.\n"
        "Recording: {recording}"
    ).format_map(summary)


def _narrate(entry: "Entry") -> None:
    if entry.event == "decision":
        belief = "none" if entry.belief is None else f"{entry.belief:.2f}"
        say(f"window {entry.window:2}  belief {belief}  score {entry.score:2g}  -> {entry.action}")
    elif entry.event == "asked":
        request = "steer the" if entry.question.kind == "steer" else "which"
        say(f"           asks in the console: {request} {entry.question.setting}?")
    elif entry.event == "answered":
        say(f"           answered {entry.answer}")
