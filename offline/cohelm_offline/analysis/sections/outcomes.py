"""The report's sections on the participants' scores, answers and bodies."""

from collections.abc import Iterator, Sequence
from itertools import groupby

from cohelm_offline.analysis.comparisons import Comparison
from cohelm_offline.analysis.outcomes import Outcome, form_title
from cohelm_offline.analysis.reliability import POOLED
from cohelm_offline.analysis.results import Results
from cohelm_offline.analysis.sections.figures import Figures
from cohelm_offline.analysis.sections.wording import (
    listed,
    overview,
    pairs_table,
    percent,
    summary_table,
    verdict,
)
from cohelm_offline.pages import Block, Bullets, Details, Notice, Paragraph, Section, Table, number

_PAIRS = "Pairs of conditions (Wilcoxon); those that differ are in bold"


def scores(results: Results, figures: Figures) -> Iterator[Section]:
    comparison = results.by_condition["score"]
    plot = figures.boxes("score", {"Score": comparison.table}, "Scores by condition", shared=False)
    caption = "By condition; Q1 is the value at risk at 0.25"
    yield Section("Scores", [Paragraph(verdict(comparison)), plot, *_tables(comparison, caption)])


def forms(results: Results, figures: Figures) -> Iterator[Section]:
    asked = (outcome for outcome in results.outcomes if outcome.form)
    ordered = sorted(asked, key=lambda outcome: not outcome.is_main)
    for main in (outcome for outcome in ordered if outcome.is_main):
        assert main.form
        own = [each for each in ordered if (each.step, each.form) == (main.step, main.form)]
        comparison = results.by_condition[main.name]
        panels = {
            "overall" if each.is_main else each.title: results.by_condition[each.name].table
            for each in own
            if each.title != "raw"
        }
        blocks = [
            *_cautions(results, main.form),
            Paragraph(verdict(comparison)),
            figures.boxes(f"form-{main.step}", panels, f"{main.title} by condition", shared=True),
            *_tables(comparison),
            *_dimensions(results, own[1:]),
            *_reliability(results, main.form),
        ]
        yield Section(main.title, blocks)


def changes(results: Results, figures: Figures) -> Iterator[Section]:
    for form, comparison in results.before_and_after.items():
        title = form_title(results.data, form)
        in_order = Comparison(comparison.table.iloc[:, ::-1], None, [])
        blocks: list[Block] = [*_cautions(results, form), Paragraph(verdict(comparison))]
        if len(comparison.table.dropna()):
            blocks.append(figures.changes(f"change-{form}", comparison.table, title))
        blocks.append(summary_table(in_order, "Before and after", "Step"))
        blocks += _tests(comparison, "The change (Wilcoxon, with zeros split)")
        yield Section(f"{title}, before and after", blocks)


def physiology(results: Results, figures: Figures) -> Iterator[Section]:
    own = {
        o.title: results.by_condition[o.name] for o in results.outcomes if o.topic == "physiology"
    }
    if own:
        panels = {title: comparison.table for title, comparison in own.items()}
        plot = figures.boxes("physiology", panels, "Physiology by condition", shared=False)
        parts = (Section(t, [Paragraph(verdict(each)), *_tables(each)]) for t, each in own.items())
        yield Section("Physiology", [plot, *parts])


def gaze(results: Results, figures: Figures) -> Iterator[Section]:
    found = results.gaze
    blocks: list[Block] = [figures.heat_maps(found.maps)] if found.maps else []
    if len(found.dwell):
        shares = found.dwell.set_index(["condition", "area"])["share"]
        areas = list(found.dwell["area"].unique())
        rows = [
            [name, *(percent(shares[name, area]) for area in areas)]
            for name in results.data.study.conditions
            if name in shares
        ]
        blocks.append(Table("Share of fixation time by area", ["Condition", *areas], rows))
    if found.notes:
        blocks.append(Bullets(found.notes))
    if blocks:
        yield Section("Gaze", blocks)


def order(results: Results, figures: Figures) -> Iterator[Section]:
    titles = {outcome.name: outcome.title for outcome in results.outcomes}
    own = {titles[name]: comparison for name, comparison in results.by_position.items()}
    if not own:
        return
    missions, study = results.missions, results.data.study
    counts, blocks = missions.groupby(["condition", "block"]).size(), range(1, study.blocks + 1)
    rows = [[name, *(str(counts.get((name, at), 0)) for at in blocks)] for name in study.conditions]
    panels = {title: comparison.table for title, comparison in own.items()}
    yield Section(
        "Order effects",
        [
            Paragraph(
                "Whether a block's place in the session matters, as it would with learning or "
                "fatigue. Each condition's mean is subtracted first."
            ),
            *overview(own, "blocks"),
            figures.boxes("order", panels, "Each outcome by block", shared=False),
            Table("Missions at each place", ["Condition", *(f"Block {at}" for at in blocks)], rows),
        ],
    )


def _tables(comparison: Comparison, caption: str = "By condition") -> list[Block]:
    return [summary_table(comparison, caption), *_tests(comparison, _PAIRS)]


def _tests(comparison: Comparison, caption: str) -> Iterator[Block]:
    if any(not pair.test.note for pair in comparison.pairs):
        yield pairs_table(comparison, caption)
    if comparison.pairs and (absent := comparison.incomplete):
        yield Paragraph(f"Not in the tests, for a missing value: {listed(absent)}.", quiet=True)


def _cautions(results: Results, name: str) -> Iterator[Block]:
    form, answers = results.data.study.forms.get(name), results.data.answers
    if form and not form.validated:
        yield Notice("This form is unvalidated: its scores cannot be compared with published ones.")
    versions = answers[answers["analysed"] & (answers["form"] == name)]["version"].unique()
    if len(versions) > 1:
        yield Notice(f"These scores mix versions {listed(list(versions))} of the form.")


def _dimensions(results: Results, outcomes: Sequence[Outcome]) -> Iterator[Block]:
    parts = [
        Section(outcome.title, [Paragraph(verdict(comparison)), *_tables(comparison)])
        for outcome in outcomes
        for comparison in [results.by_condition[outcome.name]]
    ]
    if parts:
        note = Paragraph("Exploratory: nothing corrects for the number of dimensions.", quiet=True)
        yield Details("Tests of each dimension", [note, *parts])


def _reliability(results: Results, form: str) -> Iterator[Block]:
    table = results.reliability[results.reliability["form"] == form]
    rows = [
        [dimension, str(own[0]["items"]), *(number(each["alpha"]) for each in own)]
        for dimension, group in groupby(table.to_dict("records"), lambda row: row["dimension"])
        for own in [list(group)]
    ]
    if table["alpha"].notna().any():
        titles = [
            "All missions" if name == POOLED else name for name in table["condition"].unique()
        ]
        yield Table("Cronbach's alpha", ["Dimension", "Items", *titles], rows)
        yield Paragraph(
            "Over all missions, differences between conditions raise alpha.", quiet=True
        )
