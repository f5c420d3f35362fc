"""From a study's data folder to its export."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

from cohelm_models.formats.tables import write_table
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.exporting.bids import BidsWriter
from cohelm_offline.exporting.names import Names
from cohelm_offline.exporting.runs import DERIVATIVES, RunWriter
from cohelm_offline.exporting.tidy import Tidy
from cohelm_offline.folders import creating, destination

_THREADS = 4


@dataclass(frozen=True)
class Export:
    folder: Path
    tables: list[Path]
    simulated: bool
    participants: int
    missions: int
    notes: list[str]
    """On recordings that are missing or damaged."""


def export(
    folder: Path | str,
    out: Path | str | None = None,
    shareable: bool = False,
    tables_only: bool = False,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Export:
    """Write a new folder, by default `export` in the data folder. A blinded study is refused."""
    name = "export-shareable" if shareable else "export"
    target = destination(Path(out) if out else None, Path(folder), name)
    within, notes = Path() if tables_only else DERIVATIVES, []
    data = Dataset(Path(folder))
    with creating(target, Path(folder)) as draft:
        names = Names(data, shareable)
        tidy = Tidy(data, names, shareable)
        tables = tidy.tables | {"dictionary": tidy.dictionary()}
        for title, table in tables.items():
            write_table(table, draft / within / f"{title}.csv")
        if not tables_only:
            notes = _write_runs(data, RunWriter(data, names, shareable, draft), progress)
            BidsWriter(data, names, tidy, draft).write(shareable, notes)
    people = sum(person.standing != "withdrawn" for person in data.people)
    paths = [target / within / f"{title}.csv" for title in tables]
    return Export(target, paths, data.simulated, people, len(data.attempts), notes)


def _write_runs(
    data: Dataset, writer: RunWriter, progress: Callable[[str, int, int], None]
) -> list[str]:
    pool, notes = ThreadPoolExecutor(_THREADS), []
    try:
        jobs = [pool.submit(writer.write, who, run) for who in data.people for run in who.runs]
        for done, job in enumerate(jobs, 1):
            if note := job.result():
                notes.append(note)
            progress("Writing recordings", done, len(jobs))
    finally:
        # No thread may still be writing when a failed draft is removed.
        pool.shutdown(cancel_futures=True)
    return notes
