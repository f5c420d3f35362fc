"""`serve`."""

import gc
import time
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from cohelm_service.cli.output import AsJson, report, say

if TYPE_CHECKING:
    from cohelm_service.missions.config import LabConfig

Data = Annotated[Path, typer.Option(help="Where all that is recorded goes.")]
DEFAULT_DATA = Path("cohelm-data")
Port = Annotated[
    int | None, typer.Option(min=0, max=65535, help="For the console; by default 8577.")
]


def serve(
    bundle: Annotated[
        str | None, typer.Option(help="The bundle that missions use unless they name another.")
    ] = None,
    config: Annotated[Path | None, typer.Option(help="The lab's TOML configuration.")] = None,
    data: Data = DEFAULT_DATA,
    port: Port = None,
    listen: Annotated[
        str | None,
        typer.Option(help="An address of this machine, to open the participant's page to others."),
    ] = None,
    link: Annotated[
        str | None, typer.Option(help="Where the game connects; by default tcp://127.0.0.1:5577.")
    ] = None,
    study: Annotated[
        Path | None, typer.Option(help="The study to run; by default the data folder's, if any.")
    ] = None,
    amend: Annotated[
        str | None,
        typer.Option(metavar="REASON", help="Accept, and log, a change to a study under way."),
    ] = None,
    as_json: AsJson = False,
) -> None:
    """Run the daemon, its REST API and the console, until Ctrl-C."""
    from cohelm_service.api.service import running_service

    lab = lab_config(config, port=port, listen=listen, link=link)
    with suppress(KeyboardInterrupt), running_service(data, lab, bundle, study, amend) as service:
        # Or each full collection would walk a large study's records, and hold up a decision.
        gc.freeze()
        gc.set_threshold(700)  # Python's own: from here on, short pauses matter more than few.
        daemon = service.daemon
        if daemon.catalog.default and daemon.catalog.default.bundle.simulated:
            say(f"The bundle {bundle} was trained on simulated players.")
        report(
            as_json,
            {
                "console": service.console_url,
                "participant": service.participant_url(lab.listen),
                "url": service.url,
                "token": service.token,
                "link": daemon.link_address,
                "data": str(daemon.folder),
            },
            f"Console:     {service.console_url}\n"
            f"Participant: {service.participant_url(lab.listen)}\n"
            f"Game link:   {daemon.link_address}\n"
            f"Data:        {daemon.folder}",
        )
        while True:
            time.sleep(1)


def lab_config(file: Path | None, **options: object) -> "LabConfig":
    """The lab's file, under the options that were given."""
    from cohelm_service.missions.config import LabConfig

    given = {name: value for name, value in options.items() if value is not None}
    return (LabConfig.read(file) if file else LabConfig()).model_copy(update=given)
