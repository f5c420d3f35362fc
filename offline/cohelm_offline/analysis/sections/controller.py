"""The report's section on the controller: what it saw, believed and did."""

from collections.abc import Iterator
from typing import Any

from cohelm_offline.analysis.classifiers import CELLS, Confusions
from cohelm_offline.analysis.results import Results
from cohelm_offline.analysis.sections.figures import Figures
from cohelm_offline.analysis.sections.wording import counted, listed, percent, with_interval
from cohelm_offline.pages import Block, Notice, Paragraph, Section, Table, number

_NEARLY_ALWAYS = 0.95
_FEWEST_WINDOWS = 30


def controller(results: Results, figures: Figures) -> Iterator[Section]:
    parts = [Section("Actions", list(_actions(results)))]
    if rows := results.questions().to_numpy(str).tolist():
        titles = ["Condition", "Question", "Asked", "Answered"]
        parts.append(Section("Questions", [Table("To the operator", titles, rows)]))
    if results.confusions:
        blocks = [*_classifiers(results, results.confusions), *_doubts(results)]
        parts.append(Section("Classifiers, live against trained", blocks))
    if len(results.beliefs):
        blocks = [Paragraph(belief_verdict(results)), figures.beliefs(results.beliefs)]
        parts.append(Section("Belief against score", blocks))
    yield Section("Controller", parts)


def belief_verdict(results: Results) -> str:
    found = results.dependence
    if found.note:
        return found.note
    return (
        f"Over {counted(found.missions, 'mission')} of {found.participants} participants, "
        "Spearman's \N{GREEK SMALL LETTER RHO} is "
        f"{with_interval(found.spearman, found.spearman_low, found.spearman_high)}. The RDC, which "
        "also sees dependence that is not monotonic, is "
        f"{with_interval(found.rdc, found.rdc_low, found.rdc_high)}; chance alone gives up to "
        f"{number(found.rdc_chance)}."
    )


def _actions(results: Results) -> Iterator[Block]:
    shares, actions = results.action_shares(), results.data.task.actions
    rows = []
    for name, own in shares.iterrows():
        policies = list(results.missions[results.missions["condition"] == name]["policy"].unique())
        windows = results.windows[results.windows["condition"] == name]
        if own.max() >= _NEARLY_ALWAYS and not set(policies) <= set(actions):
            yield Notice(
                f"{name} was in effect a constant policy: it chose {own.idxmax()} in "
                f"{percent(own.max())} of its decisions."
            )
        imposed = percent((windows["chosen_by"] != "policy").mean())
        rows.append([str(name), ", ".join(policies), *map(percent, own), imposed])
    titles = ["Condition", "Policy", *actions, "Operator or fallback"]
    yield Table("Share of each policy's own decisions", titles, rows)


def _classifiers(results: Results, found: Confusions) -> Iterator[Block]:
    whose = "the training missions" if found.by_training else "this study's missions"
    yield Paragraph(
        f"Missions that scored up to {found.low:g} are labelled low (non-performant), and those "
        f"from {found.high:g} high (performant): the quartiles of {whose}. A window is seen as "
        "high when its evidence exceeds 0.5. Windows with a sensor missing, and missions that "
        "were given up, are left out. A balanced accuracy of 0.5 is chance."
    )
    if not results.bundle:
        yield Notice(
            "The study's bundle has moved or changed, so the trained figures are missing. Put it "
            "in the data folder's bundles folder, and analyse again."
        )
    rows = found.table.to_dict("records")
    for row in (row for row in rows if row["source"] == "live"):
        total = sum(row[cell] for cell in CELLS)
        high = row["low_seen_high"] + row["high_seen_high"]
        if total >= _FEWEST_WINDOWS and (most := max(high, total - high)) >= _NEARLY_ALWAYS * total:
            yield Notice(f"In {row['situation']}, {most:,} of {total:,} windows were seen alike.")
    titles = [cell.replace("_seen_", ", seen ").capitalize() for cell in CELLS]
    yield Table(
        "Confusion matrices: windows, with their share of the label; 95% intervals",
        ["Situation", "Windows", *titles, "Balanced accuracy"],
        [_confusion_row(row) for row in rows],
    )


def _confusion_row(row: dict[Any, Any]) -> list[str]:
    low, high = row["specificity"], row["sensitivity"]
    shares = zip(CELLS, (low, 1 - low, 1 - high, high), strict=True)
    return [
        row["situation"],
        row["source"],
        *(f"{row[cell]:,} ({percent(share)})" for cell, share in shares),
        with_interval(row["balanced_accuracy"], row["balanced_low"], row["balanced_high"]),
    ]


def _doubts(results: Results) -> Iterator[Block]:
    for column, lead in (
        ("missing", "Windows in which a source could not be measured"),
        ("doubted", "Windows in which an input was unlike any in training, and was discounted"),
    ):
        counts = results.windows[column].str.split().explode().value_counts()
        if len(counts):
            shares = [f"{name} {count:,}" for name, count in counts.items()]
            yield Paragraph(f"{lead}, of {len(results.windows):,}: {listed(shares)}.", quiet=True)
