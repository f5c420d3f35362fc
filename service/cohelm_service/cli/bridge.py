"""`bridge`."""

from contextlib import closing, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_service.cli.output import AsJson, report, say

if TYPE_CHECKING:
    from cohelm_service.bridge.config import Actions


def bridge(
    config: Annotated[
        Path | None,
        typer.Option(help="A TOML file of ports and action codes. Without it, nothing is steered."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Link the original Firefighter game to LSL and to the daemon, until Ctrl-C."""
    from cohelm_service.bridge.config import HOST, BridgeConfig
    from cohelm_service.bridge.relay import Bridge

    chosen = BridgeConfig.read(config) if config else BridgeConfig()
    with suppress(KeyboardInterrupt), closing(Bridge(chosen, say)) as running:
        ports = {"message_port": running.messages.port, "marker_port": running.markers.port}
        report(
            as_json,
            chosen.model_dump(exclude={"format"}) | ports,
            f"Messages: {HOST}:{running.messages.port}\n"
            f"Markers:  {HOST}:{running.markers.port}\n"
            f"Daemon:   {chosen.link}",
        )
        say(_describe_steering(chosen.actions))
        while True:
            running.turn()


def _describe_steering(actions: "Actions | None") -> str:
    from cohelm_service.bridge.publisher import ACTION_STREAM

    if actions is None:
        return "The game will not be steered: that takes its action codes, in a --config file."
    table = ", ".join(f"{code} for {action}" for action, code in actions.codes.items())
    way = f"to listen on port {actions.port}" if actions.port else f"to read {ACTION_STREAM}"
    return f"The game will be sent {table}. Waiting for it {way}."
