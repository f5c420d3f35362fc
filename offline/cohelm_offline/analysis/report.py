"""From a study's data folder to its report, figures and tables."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from cohelm_models.errors import CohelmError
from cohelm_models.formats.tables import write_table
from cohelm_offline.analysis.comparisons import Comparison
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.analysis.results import Results
from cohelm_offline.analysis.sections import outcomes
from cohelm_offline.analysis.sections.accounting import exclusions, flow, methods
from cohelm_offline.analysis.sections.controller import controller
from cohelm_offline.analysis.sections.figures import Figures
from cohelm_offline.analysis.sections.wording import overview, verdict
from cohelm_offline.folders import creating, destination
from cohelm_offline.pages import Block, Facts, Notice, Page, Section

REPORT_FILE = "report.html"
_SECTIONS = (
    outcomes.scores,
    outcomes.forms,
    outcomes.changes,
    outcomes.physiology,
    outcomes.gaze,
    outcomes.order,
    controller,
)
_NOTICES = {
    "Simulated": "Every participant is simulated, and their answers are made up. Nothing here is "
    "evidence about people.",
    "Pilot": "This study is a pilot. Use it to check the set-up, not to draw conclusions.",
}


@dataclass(frozen=True, eq=False)
class Analysis:
    report: Path
    simulated: bool
    participants: int
    missions: int
    left_out: dict[str, str]
    """Why, by code."""
    summary: list[str]
    tables: dict[str, pd.DataFrame]


def analyze(
    folder: Path | str,
    out: Path | str | None = None,
    seed: int = 0,
    progress: Callable[[str, int, int], None] = lambda stage, done, total: None,
) -> Analysis:
    """Write a new folder, by default `analysis` in the data folder. A blinded study is refused."""
    target = destination(Path(out) if out else None, Path(folder), "analysis")
    data = Dataset(Path(folder))
    if not data.counted:
        raise CohelmError(f"There is nothing to analyse yet. {flow(data)}")
    with creating(target, Path(folder)) as draft:
        results, figures = Results(data, seed, progress), Figures(data)
        (draft / REPORT_FILE).write_bytes(_page(results, figures, progress).encode())
        tables = results.tables()
        for name, table in tables.items():
            write_table(table, draft / "tables" / f"{name}.csv")
        (draft / "figures").mkdir()
        for name, figure in figures.made.items():
            (draft / "figures" / f"{name}.svg").write_bytes(figure.svg.encode())
    summary = [f"{title}. {verdict(each)}" for title, each in _main(results).items()]
    counts = len(data.analysed), len(data.counted)
    return Analysis(target / REPORT_FILE, data.simulated, *counts, data.left_out, summary, tables)


def _page(results: Results, figures: Figures, progress: Callable[[str, int, int], None]) -> Page:
    data = results.data
    sections: list[Section] = []
    for done, make in enumerate(_SECTIONS, 1):
        sections += make(results, figures)
        progress("Drawing", done, len(_SECTIONS))
    counts = {
        "Participants": len(data.analysed),
        "Left out": len(data.left_out),
        "Missions": len(data.counted),
        "Windows": len(results.windows),
        "Deviations": len(data.deviations),
    }
    lead: list[Block] = [Notice(_NOTICES[data.mark])] if data.mark else []
    lead.append(Facts({name: f"{count:,}" for name, count in counts.items()}))
    lead += overview(_main(results), "conditions")
    return Page(
        data.study.title + f" ({data.mark.lower()})" * bool(data.mark),
        [*sections, exclusions(data), methods(results)],
        "The study's results, as analysed by cohelm",
        lead,
    )


def _main(results: Results) -> dict[str, Comparison]:
    main = (outcome for outcome in results.outcomes if outcome.is_main)
    return {outcome.title: results.by_condition[outcome.name] for outcome in main}
