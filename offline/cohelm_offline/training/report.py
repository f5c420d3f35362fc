"""A bundle's report, in Markdown that also reads well as plain text."""

from collections.abc import Iterable, Sequence

import numpy as np

from cohelm_models.arrays import Bools
from cohelm_models.bundle import Bundle
from cohelm_models.decision.candidate import Candidate
from cohelm_models.decision.observer import by_source
from cohelm_models.windows import WindowTable
from cohelm_offline.training.forests import TunedClassifier
from cohelm_offline.training.labels import LEVELS, Split, mission_scores
from cohelm_offline.training.observations import balanced_accuracies


def write_report(bundle: Bundle, *sections: str) -> str:
    """The choice first, then the recipe's own `sections`, then the model."""
    origin = bundle.provenance
    opening = [
        f"# A controller for {bundle.task.name}",
        *(["**Trained on simulated missions.**"] if bundle.simulated else []),
        f"Selected: **{bundle.selected}**, for the highest median score over the posterior models."
        f"\nRecipe {origin.recipe}, seed {origin.seed}, cohelm {origin.cohelm_version}.",
        "\n".join(f"- {note}" for note in origin.notes),
    ]
    parts = [*opening, _candidates(bundle), _policy(bundle), *_output_policies(bundle), *sections]
    spares = [_lost_sensors(bundle)] if bundle.spares else []
    return "\n\n".join([*parts, _confusion(bundle), *spares, _model(bundle)]) + "\n"


def data_section(table: WindowTable, features: Sequence[str], measured: Bools, split: Split) -> str:
    scores = mission_scores(table)
    sets = {
        f"{name}, {use}": rows & (split.labels == label)
        for label, name in enumerate(LEVELS)
        for use, rows in (("training", split.training), ("test", split.testing))
    } | {"middle, for the dynamics": split.middle, "all": np.ones_like(measured)}
    return _section(
        "Data",
        f"Mission scores have mean {np.nanmean(scores):.1f} and sd {np.nanstd(scores):.1f}. Those "
        f"up to {split.quartiles[0]:g} are {LEVELS[0]}, and those from {split.quartiles[1]:g} "
        f"{LEVELS[1]}.\nFeatures: {', '.join(features)}.",
        ["set", "participants", "missions", "windows", "fully measured"],
        (
            [
                name,
                len(set(split.groups[rows])) if table.has_participants else "unknown",
                len(set(split.missions[rows])),
                rows.sum(),
                measured[rows].sum(),
            ]
            for name, rows in sets.items()
        ),
    )


def tuning_section(bundle: Bundle, tuned: Sequence[TunedClassifier]) -> str:
    return _section(
        "Classifiers",
        "Extra trees, tuned for balanced accuracy on shuffle splits of the training set.",
        ["situation", "candidates", "depth", "leaf size", "feature share", "balanced accuracy"],
        (
            [situation, one.candidates, *one.shape, f"{one.accuracy:.2f}"]
            for situation, one in zip(bundle.situations, tuned, strict=True)
        ),
    )


def _candidates(bundle: Bundle) -> str:
    def cells(candidate: Candidate) -> list[str]:
        scores, bounds = candidate.scores, candidate.bounds
        row = [""] * 6
        if scores:
            figures = scores.mean, scores.sd, scores.q25, scores.median, scores.q75
            row = [*(f"{figure:.2f}" for figure in figures), f"{scores.episodes:,}"]
        return [*row, f"{bounds.lower:.4f} to {bounds.upper:.4f}" if bounds else ""]

    return _section(
        "Candidates",
        "Scores are simulated in the learned models: they are predictions, not measurements.\n"
        "Bounds are on the optimal discounted value of the nominal model.",
        ["policy", "mean", "sd", "q25", "median", "q75", "episodes", "bounds"],
        ([name, *cells(candidate)] for name, candidate in bundle.policies.items()),
    )


def _policy(bundle: Bundle) -> str:
    policy, actions = bundle.policies[bundle.selected].policy, list(bundle.task.actions)

    def plan(situation: int) -> str:
        if policy.probabilities[situation].max() < 1:
            return "at random"
        first, *others = policy.regions(situation)
        changes = (f"{actions[region.action]} from {region.start:.2f}" for region in others)
        return ", ".join([actions[first.action], *changes])

    return _section(
        "The selected policy",
        f"The next action, as the belief in {LEVELS[1]} rises from 0 to 1.",
        ["situation", "action"],
        ([name, plan(situation)] for situation, name in enumerate(bundle.situations)),
    )


def _output_policies(bundle: Bundle) -> list[str]:
    actions = list(bundle.task.actions)
    return [
        _section(
            f"The {name} policy",
            "The next action, by the classifier's latest output.",
            ["situation", *(f"seen as {level}" for level in LEVELS)],
            (
                [situation, *(actions[action] for action in chances.argmax(axis=1))]
                for situation, chances in zip(
                    bundle.situations, one.policy.probabilities, strict=True
                )
            ),
        )
        for name, one in bundle.policies.items()
        if one.policy.reads == "output"
    ]


def _confusion(bundle: Bundle) -> str:
    return _section(
        "Confusion matrices",
        "Windows of the test missions.",
        ["situation", "label", *(f"seen as {level}" for level in LEVELS), "recall"],
        (
            [situation, LEVELS[level], *counts, f"{counts[level] / counts.sum():.2f}"]
            for situation, matrix in zip(bundle.situations, bundle.confusion, strict=True)
            for level, counts in enumerate(matrix)
        ),
    )


def _lost_sensors(bundle: Bundle) -> str:
    return _section(
        "With sensors lost",
        "Balanced accuracy on the test windows, of the classifiers for each set of sources.\n"
        "The candidates' scores suppose that no sensor is lost.",
        ["sources", "features", "test windows", *bundle.situations],
        (
            [
                ", ".join(by_source(bundle.task, one.features)),
                len(one.features),
                one.confusion.sum(),
                *(f"{accuracy:.2f}" for accuracy in balanced_accuracies(one.confusion)),
            ]
            for one in bundle.observers
        ),
    )


def _model(bundle: Bundle) -> str:
    model = bundle.model
    rises = model.transition[..., -1].sum(axis=-1).mean(axis=0)
    tables = model.reward, rises, model.ending.mean(axis=0)
    return _section(
        "The nominal model",
        "For one window, averaged over the actions.",
        ["situation", "level", "reward", f"{LEVELS[1]} next", "ends"],
        (
            [bundle.situations[at[0]], LEVELS[at[1]], *(f"{table[at]:.3f}" for table in tables)]
            for at in np.ndindex(model.reward.shape)
        ),
    )


def _section(title: str, text: str, header: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    cells = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*cells, strict=True)]
    cells.insert(1, ["-" * width for width in widths])
    lines = (f"| {' | '.join(map(str.ljust, row, widths))} |" for row in cells)
    return "\n".join([f"## {title}", "", text, "", *lines])
