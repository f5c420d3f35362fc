"""`replay`."""

from pathlib import Path
from typing import Annotated

import typer

from cohelm_service.cli.lab_options import LabFile, TaskFile, read_lab
from cohelm_service.cli.output import (
    AsJson,
    Seed,
    check_apart,
    report,
    say,
    write_output,
)
from cohelm_service.cli.tables import OutTable
from cohelm_service.cli.unblinding import Unblind, studies_unblinded


def replay(
    source: Annotated[
        Path, typer.Argument(help="A recording, a record file, a folder of them or a window table.")
    ],
    out: OutTable,
    bundle: Annotated[
        str | None, typer.Option(help="By default the one that a recording ran with.")
    ] = None,
    policy: Annotated[
        str | None, typer.Option(help="By default the one that ran, or else the selected one.")
    ] = None,
    config: LabFile = None,
    task: TaskFile = None,
    unblind: Unblind = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Write the beliefs and actions that a bundle gives on missions already played."""
    from cohelm_models.bundle import load_bundle
    from cohelm_offline import replaying

    check_apart(out, [source], ["mission", "window", "belief", "action"])
    loaded = load_bundle(bundle) if bundle else None
    if loaded and loaded.simulated:
        say(f"The bundle {bundle} was trained on simulated players.")
    notes: list[str] = []
    lab = read_lab(config, task) if config or task else None
    with studies_unblinded([source], unblind):
        decisions = replaying.replay(source, loaded, policy, seed, lab, notes.append)
    write_output(decisions, out)
    for note in notes:
        say(note)
    simulated = "simulated" in decisions and bool(decisions["simulated"].any())
    result = {
        "out": str(out),
        "missions": decisions["mission"].nunique(),
        "windows": len(decisions),
        "simulated": simulated,
        "notes": notes,
    }
    kind = " on simulated missions" * simulated
    report(as_json, result, f"Wrote {len(decisions):,} decisions{kind} to {out}.")
