"""`analyze` and `export`: what comes out of a study."""

import json
from collections.abc import Iterator
from contextlib import closing, contextmanager
from pathlib import Path
from typing import Annotated

import typer

from cohelm_models.errors import CohelmError
from cohelm_service.cli.output import AsJson, Seed, progress_bars, report, say

_Folder = Annotated[Path, typer.Argument(metavar="DIR", help="The study's data folder.")]
_Out = Annotated[Path | None, typer.Option(help="A new folder; by default one inside DIR.")]
Unblind = Annotated[
    str | None,
    typer.Option(metavar="REASON", help="Needed while the study is blinded, and logged."),
]
_MOST_LETTERS = 2000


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
    from cohelm_offline.exporting.dataset import export as export_study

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


@contextmanager
def unblinded(folder: Path, out: Path | None, reason: str | None) -> Iterator[None]:
    """A look at a study that is still under way leaves its console blind."""
    from cohelm_models.study.log import Reblinded, Unblinded
    from cohelm_models.study.reading import read_study
    from cohelm_offline.folders import destination
    from cohelm_service.missions.store import Store
    from cohelm_service.study.logbook import Logbook

    if reason is None or not read_study(folder).blinded:
        yield
        return
    if not 0 < len(reason := reason.strip()) <= _MOST_LETTERS:
        raise CohelmError(f"--unblind needs a reason, of {_MOST_LETTERS:,} letters at most.")
    destination(
        out, folder, "output"
    )  # A refusal after the fact would leave a needless unblinding.
    try:
        store = Store(folder)
    except CohelmError as error:
        raise CohelmError(f"{error} While it runs, unblind the study in its console.") from None
    # The store's lock keeps a daemon from opening the study while it is unblinded.
    with closing(store):
        logbook = Logbook(folder)
        logbook.add(Unblinded(reason=reason))
        try:
            yield
        finally:
            state = logbook.state
            if state.active or state.free_slot()[0] < state.study.participants:
                logbook.add(Reblinded())


def _warn_if_outside(folder: Path, out: Path) -> None:
    if not out.resolve().is_relative_to(folder.resolve()):
        say(f"{out} is outside the data folder, so a withdrawal will not erase it.")
