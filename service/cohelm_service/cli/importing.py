"""`import`."""

from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from cohelm_service.cli.lab_options import LabFile, TaskFile, read_lab
from cohelm_service.cli.output import (
    AsJson,
    check_apart,
    progress_bars,
)
from cohelm_service.cli.tables import OutTable, write_windows
from cohelm_service.cli.unblinding import Unblind, studies_unblinded


def import_sources(
    sources: Annotated[
        list[Path], typer.Argument(help="XDF files, record files, folders of them, or tables.")
    ],
    out: OutTable,
    config: LabFile = None,
    task: TaskFile = None,
    participant: Annotated[
        str | None, typer.Option(help="Whose missions these are; by default as in sub-P01.")
    ] = None,
    remeasure: Annotated[
        bool,
        typer.Option(
            "--remeasure", help="Use today's features and meters, not those in each recording."
        ),
    ] = False,
    unblind: Unblind = None,
    as_json: AsJson = False,
) -> None:
    """Turn recordings into a window table. A data folder gives the missions that count."""
    from cohelm_offline.importing.sources import import_windows

    check_apart(out, sources, ["mission", "window"])
    lab = replace(read_lab(config, task), remeasure=remeasure)
    with studies_unblinded(sources, unblind), progress_bars() as advance:
        table = import_windows(sources, partial(advance, "Reading files"), lab, participant)
    write_windows(table, out, as_json)
