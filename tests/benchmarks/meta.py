"""The meta policy in both built-in domains, simulated, on seeds that nothing was tuned on.

Run as `python -m tests.benchmarks.meta [methods] [arms] [oracles] [terms] [growth] [speed]`.
`growth` draws docs/images/meta-queries.png again.
"""

import sys
import time
from dataclasses import replace
from pathlib import Path

import numpy as np
from scipy.stats import sem

from cohelm_models.meta.roles import SimulatedOracle
from cohelm_offline.meta import Domain, Process, Uct, compare
from cohelm_offline.meta.domain import BUILT_IN
from cohelm_offline.meta.experiment import MEASURES, Run, Settings, summary
from cohelm_offline.meta.growth import draw_growth, fit_growth, measure_growth

SETTINGS = Settings(runs=50, seed=2017)
GROWTH_SIZES, GROWTH_RUNS = range(2, 7), 20
DOMAINS = {name: Domain.built_in(name) for name in BUILT_IN}


def show(title, runs):
    result = summary(runs)
    errors = result["standard_errors"]
    print(title, *(f"{key} {result[key]:.3f} ({errors[key]:.3f})" for key in MEASURES), sep=", ")
    return result["by_episode"]


def by_run(runs, measure):
    return np.array([np.mean([*map(MEASURES[measure], run)]) for run in runs])


def methods():
    for name, domain in DOMAINS.items():
        played = compare(Uct(Process(domain)), SETTINGS)
        for method, runs in played.items():
            by_episode = show(f"{name}, {method}", runs)
            for key in ("queries", "success_rate", "return"):
                print(f"    {key} by episode:", np.round(by_episode[key], 2))
            lead = by_run(played["meta"], "return") - by_run(runs, "return")
            print(f"    meta's lead in return: {lead.mean():+.2f} ({sem(lead):.2f})")


def arms():
    for name, domain in DOMAINS.items():
        for count in (1, 2):
            played = compare(Uct(Process(domain.with_counts({"arm": count}))), SETTINGS, ["meta"])
            times = [np.mean([one.seconds for one in run if one.success]) for run in played["meta"]]
            print(f"{name}, {count} arms: {np.mean(times):.1f} s ({sem(times):.1f}) to succeed")


def oracles():
    for name, domain in DOMAINS.items():
        planner = Uct(Process(domain))
        for noise in (0, 0.2, 0.4):
            played = compare(planner, replace(SETTINGS, noise=noise), ["meta"])
            show(f"{name}, noise {noise}", played["meta"])
        # As a person might, it takes whatever wastes up to 2 s for as good as the best.
        runs = [Run(planner, SETTINGS, number) for number in range(SETTINGS.runs)]
        rough = [
            list(run.play(SimulatedOracle(planner, run.truth, SETTINGS.noise, 0.2, number)))
            for number, run in enumerate(runs)
        ]
        show(f"{name}, rough oracle", rough)


def terms():
    for name, domain in DOMAINS.items():
        for changes in (
            {"gain": "value"},
            {"open_cost": 100, "yes_no_cost": 100, "observe_cost": 0.02},
            {"open_cost": 0.03, "yes_no_cost": 0.02},
            {"open_cost": 3, "yes_no_cost": 2},
        ):
            planner = Uct(Process(domain.with_terms(**changes)))
            for method, runs in compare(planner, SETTINGS, ["meta", "always"]).items():
                show(f"{name}, {changes}, {method}", runs)


def growth():
    settings = replace(SETTINGS, runs=GROWTH_RUNS)
    points = {name: measure_growth(one, GROWTH_SIZES, settings) for name, one in DOMAINS.items()}
    draw_growth(points, Path(__file__).parents[2] / "docs/images/meta-queries.png")
    for name, each in points.items():
        print(name, {key: value for key, value in fit_growth(each).items() if key != "points"})
        for size, length, bound, queries in each:
            mean = f"{np.mean(queries):.1f} ({sem(queries):.1f}), at most {max(queries)}"
            print(f"    size {size}, length {length:.1f}, bound {bound:.1f}: {mean}")


def speed():
    for name, domain in DOMAINS.items():
        for size in (4, 6, 8):
            process = Process(domain.with_counts({domain.size: size}))
            generator, times = np.random.default_rng(SETTINGS.seed), []
            for _ in range(11):
                planner, model = Uct(process), process.unknowns.draw(generator)
                began = time.process_time()
                planner.values(model, process.start(model))
                times.append(time.process_time() - began)
            print(f"{name}, size {size}: {1000 * np.median(times):.1f} ms to plan for one model")


if __name__ == "__main__":
    for part in (methods, arms, oracles, terms, growth, speed):
        if part.__name__ in sys.argv[1:] or not sys.argv[1:]:
            part()
