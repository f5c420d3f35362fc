"""What the default recipe chose, and what each alternative was worth on held-out people."""

from cohelm_offline.pages import Block, Paragraph, Section, Table, number
from cohelm_offline.training.choosing import Chosen
from cohelm_offline.training.gauges import LEAST_GAIN
from cohelm_offline.training.learning import Learned


def choices_section(learned: Learned, chosen: Chosen, sources: str) -> Section:
    toll = "There is no toll on leaving the best fixed policy."
    if chosen.toll:
        toll = (
            f"A plan pays a toll of {chosen.toll:.3g} for each window away from "
            f"{chosen.verdict.fixed}, so that it never leaves for a gain that a small error of the "
            "model would explain. --caution scales the toll. It is not part of any score here."
        )
    blocks = [*_sensors(learned, sources), *_gauges(learned), *_levels(learned), Paragraph(toll)]
    return Section("What was chosen on held-out people", blocks)


def _sensors(learned: Learned, used: str) -> list[Block]:
    errors = learned.testimony.errors
    rows = [
        [sources, f"{1 - error:.0%}", "used" * (sources == used)]
        for sources, error in errors.items()
    ]
    titles = ["Sources", "Variance of the missions' ranks explained", "Choice"]
    return [Table("Sensors", titles, rows, {at for at, row in enumerate(rows) if row[2]})]


def _gauges(learned: Learned) -> list[Block]:
    followed = learned.context.layout.gauges
    gains = sorted(learned.gauge_gains.items(), key=lambda pair: -pair[1])
    if not gains:
        return [Paragraph("The model follows no gauges.")]
    rows = [
        [
            name,
            number(gain, 1),
            f"cut at {', '.join(f'{cut:.4g}' for cut in followed[name])}"
            if name in followed
            else "not followed",
        ]
        for name, gain in gains
    ]
    strong = {at for at, (name, _) in enumerate(gains) if name in followed}
    return [
        Table("Gauges", ["Gauge", "Log-likelihood added", "Bands"], rows, strong),
        Paragraph(f"A gauge must add {LEAST_GAIN:g} in order to be followed.", quiet=True),
    ]


def _levels(learned: Learned) -> list[Block]:
    found, context = learned.foresights, learned.context
    counts, tempers = (sorted(set(each)) for each in zip(*found, strict=True))
    chosen = context.layout.levels, context.temper

    def cell(key: tuple[int, float]) -> str:
        return number(found[key] - found[chosen], 1) + " (chosen)" * (key == chosen)

    return [
        Table(
            "Hidden levels and temper: log-likelihood against the choice",
            ["Levels", *(f"Temper {temper:g}" for temper in tempers)],
            [[str(count), *(cell((count, temper)) for temper in tempers)] for count in counts],
            {counts.index(chosen[0])},
        ),
        Paragraph(
            "The temper is the weight of one window's evidence. Below 1 it allows for a person's "
            "windows being alike.",
            quiet=True,
        ),
    ]
