"""How questions grow with a task's length, against the bound of Wu 2017, 8.37 to 8.39."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from matplotlib.figure import Figure
from scipy import stats

from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import replacing
from cohelm_offline.meta.domain import Domain
from cohelm_offline.meta.experiment import Progress, Run, Settings, standard_error
from cohelm_offline.meta.planner import Uct
from cohelm_offline.meta.process import Process
from cohelm_offline.meta.unknowns import Model


class Point(NamedTuple):
    size: int
    length: float
    """The paper's d: decisions on the greedy path, on average over the runs."""
    bound: float
    queries: list[int]
    """Of each run. As in the paper, a demonstrated choice counts as one."""


def greedy_path(planner: Uct, truth: Model) -> list[float]:
    """For each decision on it (8.28), the chance of any outcome but the best."""
    process, state = planner.process, planner.process.start(truth)
    failures: list[float] = []
    while not process.end(state) and len(failures) < process.domain.horizon:
        outcomes = process.outcomes(truth, state, int(planner.values(truth, state).argmax()))
        chance, step = max(
            outcomes,
            key=lambda one: (
                one[1].reward + (0 if one[1].end else planner.values(truth, one[1].state).max())
            ),
        )
        failures.append(1 - chance)
        state = step.state
    return failures


def query_bound(failures: Sequence[float]) -> float:
    """|I| + d p / (1 - p), where one start makes |I| = d."""
    return len(failures) / (1 - float(np.mean(failures)))


def measure_growth(
    domain: Domain,
    sizes: Sequence[int],
    settings: Settings,
    progress: Progress = lambda stage, done, total: None,
) -> list[Point]:
    points = []
    for size in sizes:
        planner = Uct(Process(domain.with_counts({domain.sized_type(): size})))
        paths, queries = [], []
        for number in range(settings.runs):
            run = Run(planner, settings, number)
            queries.append(sum(len(episode.lessons) for episode in run.play()))
            paths.append(greedy_path(planner, run.truth))
            progress(f"Size {size}", number + 1, settings.runs)
        length, bound = np.mean([(len(path), query_bound(path)) for path in paths], axis=0)
        points.append(Point(size, float(length), float(bound), queries))
    return points


def fit_growth(points: Sequence[Point]) -> dict[str, Any]:
    """A line, and a parabola's curvature with a 95% interval. Above 0, that refutes the line.

    Both are fitted to each run apart, across the sizes, so that unequal spreads do no harm.
    """
    lengths, queries = [one.length for one in points], np.array([one.queries for one in points])
    if len(set(lengths)) <= 2:
        raise CohelmError(
            "Growth needs tasks of three lengths or more, and at these sizes the best path has "
            f"{', '.join(f'{one:g}' for one in lengths)} decisions. Let `size` name a type whose "
            "objects make the task longer."
        )
    slope, intercept = np.polyfit(lengths, queries.mean(axis=1), 1)
    curvatures = np.polyfit(lengths, queries, 2)[0]
    margin = stats.t.ppf(0.975, len(curvatures) - 1) * (standard_error(curvatures) or 0)
    low, high = float(curvatures.mean() - margin), float(curvatures.mean() + margin)
    return {
        "points": [one._asdict() for one in points],
        "slope": float(slope),
        "intercept": float(intercept),
        "curvature": [low, high],
        "faster_than_linear": round(low, 9) > 0,
        "within_bound": all(np.mean(one.queries) <= one.bound for one in points),
    }


def draw_growth(domains: dict[str, list[Point]], path: Path) -> None:
    figure = Figure(figsize=(0.6 + 4.2 * len(domains), 3.6), layout="constrained")
    row = figure.subplots(1, len(domains), sharey=True, squeeze=False)[0]
    for axes, (name, points) in zip(row, domains.items(), strict=True):
        lengths, fit = np.array([one.length for one in points]), fit_growth(points)
        axes.plot(lengths, [one.bound for one in points], "--", color="#d55e00", label="Bound")
        line = fit["intercept"] + fit["slope"] * lengths
        axes.plot(lengths, line, color="#999999", label=f"Line, of slope {fit['slope']:.2f}")
        means = [np.mean(one.queries) for one in points]
        errors = [standard_error(one.queries) or 0 for one in points]
        axes.errorbar(lengths, means, errors, fmt="o", color="#0072b2", label="Mean, with its SE")
        axes.set_title(f"{name} (simulated)", parse_math=False)
        axes.set_xlabel("Decisions on the best path")
        axes.legend(frameon=False)
    row[0].set(ylabel="Questions and demonstrated choices", ylim=(0, None))
    with replacing(path) as draft:
        figure.savefig(draft, format="png", dpi=100)
