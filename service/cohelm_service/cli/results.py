"""`analyze` and `export`: what comes out of a study."""

import json
from pathlib import Path
from typing import Annotated

import typer

from cohelm_service.cli.output import AsJson, Seed, progress_bars, report, say
from cohelm_service.cli.unblinding import Unblind, unblinded

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's data folder.")]
_Out = Annotated[Path | None, typer.Option(help="A new folder; by default one inside DIR.")]


def analyze(
    folder: _Folder,
    out: _Out = None,
    unblind: Unblind = None,
    seed: Seed = 0,
    as_json: AsJson = False,
) -> None:
    """Compare a study's conditions, in a report with figures and tables."""
    from cohelm_offline.analysis.report import analyze as analyze_study

    with unblinded(folder, out, unblind), progress_bars() as progress:
        found = analyze_study(folder, out, seed, progress)
    _warn_if_outside(folder, found.report.parent)
    result = {
        "report": str(found.report),
        "simulated": found.simulated,
        "participants": found.participants,
        "missions": found.missions,
        "left_out": found.left_out,
        "tables": {
            name: str(found.report.parent / "tables" / f"{name}.csv") for name in found.tables
        },
    } | {
        name: json.loads(found.tables[name].to_json(orient="records", double_precision=15))
        for name in ("descriptives", "friedman", "pairs")
        if name in found.tables
    }
    heading = (
        f"{'Simulated participants' if found.simulated else 'Participants'} analysed: "
        f"{found.participants}, with {found.missions} missions. Left out: {len(found.left_out)}."
    )
    report(as_json, result, "\n".join([heading, *found.summary, f"Open {found.report}"]))


def export(
    folder: _Folder,
    out: _Out = None,
    shareable: Annotated[
        bool,
        typer.Option(
            "--shareable", help="Drop notes, codes, host names, serial numbers, paths and dates."
        ),
    ] = False,
    tables_only: Annotated[
        bool, typer.Option("--tables-only", help="Only the CSV tables, with no BIDS or signals.")
    ] = False,
    unblind: Unblind = None,
    as_json: AsJson = False,
) -> None:
    """Write a study as a BIDS dataset, with tidy tables and their dictionary."""
    from cohelm_offline.exporting.export import export as export_study

    with unblinded(folder, out, unblind), progress_bars() as progress:
        done = export_study(folder, out, shareable, tables_only, progress)
    for note in done.notes:
        say(note)
    _warn_if_outside(folder, done.folder)
    result = {
        "out": str(done.folder),
        "bids": None if tables_only else str(done.folder),
        "tables": {path.stem: str(path) for path in done.tables},
        "shareable": shareable,
        "simulated": done.simulated,
        "participants": done.participants,
        "missions": done.missions,
        "notes": done.notes,
    }
    text = (
        f"Exported {done.participants} {'simulated ' * done.simulated}participants and "
        f"{done.missions} missions, practice included, to {done.folder}.\n"
        f"The tables are in {done.tables[0].parent}."
    )
    report(as_json, result, text)


def _warn_if_outside(folder: Path, out: Path) -> None:
    if not out.resolve().is_relative_to(folder.resolve()):
        say(f"{out} is outside the data folder, so a withdrawal will not erase it.")
