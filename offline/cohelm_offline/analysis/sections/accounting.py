"""The report's sections on who was left out, what departed from the plan, and the methods."""

from collections import Counter
from collections.abc import Iterator
from importlib.metadata import version

from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.analysis.dependence import PROJECTIONS, RDC_RESAMPLES
from cohelm_offline.analysis.ranks import FEWEST_PEOPLE, LEVEL, RESAMPLES
from cohelm_offline.analysis.results import Results
from cohelm_offline.analysis.sections.wording import counted, listed
from cohelm_offline.pages import Block, Paragraph, Section, Table


def exclusions(data: Dataset) -> Section:
    blocks: list[Block] = [Paragraph(flow(data))]
    left_out = [
        [person.code, why, person.exclusion or "", _replacement(data, person.code)]
        for person in data.people
        if (why := data.left_out.get(person.code))
    ]
    if left_out:
        blocks.append(Table("Left out", ["Participant", "Why", "Reason", "Replaced by"], left_out))
    if gaps := list(_gaps(data)):
        blocks.append(Table("Analysed, with gaps", ["Participant", "Missing"], gaps))
    deviations = [
        [
            each.at[:16].replace("T", " "),
            each.participant or "",
            each.step or "",
            each.kind,
            each.text,
        ]
        for each in data.stored.deviations
    ]
    titles = ["Time (UTC)", "Participant", "Step", "Kind", "Note"]
    none = Paragraph("No deviation from the protocol was logged.")
    blocks.append(Table("Deviations and notes", titles, deviations) if deviations else none)
    return Section("Exclusions and deviations", blocks)


def flow(data: Dataset) -> str:
    enrolled = counted(len(data.people), "simulated " * data.simulated + "participant")
    analysed = f"{len(data.analysed)} {'was' if len(data.analysed) == 1 else 'were'} analysed"
    reasons = [f"{why} ({count})" for why, count in Counter(data.left_out.values()).items()]
    left_out = f" Left out: {', '.join(reasons)}." * bool(reasons)
    missions = counted(len(data.counted), "mission")
    return f"Of {enrolled} enrolled, {analysed}, with {missions}.{left_out}"


def methods(results: Results) -> Section:
    data = results.data
    study, frozen = data.study, data.stored.frozen
    ordering = "a Williams square" if study.order == "williams" else "a random draw"
    design = (
        f"{flow(data)} Each was to run {counted(study.blocks, 'mission')} of the {data.task.name} "
        f"task, under {listed(list(study.conditions))}"
        + f", in an order given by {ordering}" * (len(study.conditions) > 1)
        + ". "
        + "The conditions' labels were masked until any unblinding listed above. " * study.blinded
        + f"The {study.counts.replace('-', ' ')} attempt at each block was analysed. "
        + "A participant's missions under one condition were averaged. " * (study.repeats > 1)
        + f"A sensor's feature was averaged over a mission's {data.task.window_s:g} s windows, if "
        "at least half of them were measured."
    )
    tests = (
        "Conditions were compared within participants, among those with a value in every "
        "condition, by Friedman's test (mid-ranks, the correction for ties, and the χ² "
        "approximation) with Kendall's W = χ²/(n(k \N{MINUS SIGN} 1)). Pairs were compared by "
        "two-sided Wilcoxon signed-rank tests, with Hommel's correction over each outcome's pairs, "
        f"and were interpreted only where Friedman's p was below {LEVEL}. Differences were rounded "
        "to nine decimals, and tied ones took mid-ranks. Zero differences were dropped, except "
        "between a form's answers before and after, where their ranks were split between the two "
        "sums. T is the smaller rank sum. Its p is exact for up to 13 ranked differences, or up to "
        "50 with no ties or zeros, and is otherwise from the normal approximation, corrected for "
        "ties and not for continuity. Nothing was corrected across outcomes, and nothing was "
        f"tested on fewer than {FEWEST_PEOPLE} participants."
    )
    effects = (
        "Effect sizes are the Hodges-Lehmann shift, over all differences and with its "
        "distribution-free 95% interval, and the matched-pairs rank-biserial correlation. Every "
        f"other interval is a 95% percentile interval from {RESAMPLES:,} resamples of whole "
        f"participants ({RDC_RESAMPLES} for the RDC). The randomised dependence coefficient "
        f"(Lopez-Paz, Hennig and Schölkopf 2013) used {PROJECTIONS} sine projections of scale 1/6; "
        "it is biased upwards, and its chance level is the 95th percentile when scores are "
        "exchanged between participants. Intervals are not corrected for multiplicity."
    )
    software = listed([f"{name} {version(name)}" for name in ("cohelm", "SciPy", "statsmodels")])
    bundle = f" Bundle {frozen.bundle.hash[:12]}." if frozen.bundle else ""
    provenance = (
        f"Computed by {software}, with seed {results.seed}. Study {study.hash[:12]}.{bundle}"
    )
    return Section(
        "Methods", [*map(Paragraph, (design, tests, effects)), Paragraph(provenance, True)]
    )


def _replacement(data: Dataset, code: str) -> str:
    return ", ".join(person.code for person in data.people if person.replaces == code)


def _gaps(data: Dataset) -> Iterator[list[str]]:
    for person in data.analysed:
        had = {each.step for each in person.attempts if each.counts}
        had |= {each.step for each in person.answers if each.counts}
        steps = data.study.steps.values()
        wanted = [step.id for step in steps if step.form or (step.block and step.kind == "mission")]
        if lacking := [step for step in wanted if step not in had]:
            yield [
                person.code,
                "Still in session: " * (person.standing == "active") + ", ".join(lacking),
            ]
