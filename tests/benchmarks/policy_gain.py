"""What the selected policy gains over the best fixed one, with simulated `lab` players.

Run as `python -m tests.benchmarks.policy_gain [--keep FOLDER] [RECIPE:PEOPLE:SETS]...`. With
`--keep`, bundles and scores are stored there and used again, so empty it after any change.
"""

import argparse
import tempfile
from pathlib import Path

import numpy as np

from cohelm_models.bundle import load_bundle
from cohelm_offline import Measure, train
from cohelm_offline.cohort import TASK
from tests.benchmarks.closed_loop import against, fixed_scores, scores_under, training_set

RUNS = ["default:18:10", "thesis:18:10", "default:50:4", "default:180:2"]
NEW_PEOPLE, THESIS_MODELS = 4000, 1000


def kept(path, make):
    if not path.exists():
        np.save(path, make())
    return np.load(path)


def bundle_of(folder, recipe, people, number, jobs):
    path = folder / f"{recipe}-{people}-{number}"
    if not path.exists():
        models = THESIS_MODELS if recipe == "thesis" else None
        train(training_set(number, people), recipe, models=models, jobs=jobs).save(path)
    return load_bundle(path)


def run(folder, recipe, people, sets, fixed, jobs):
    best = max(fixed, key=lambda name: fixed[name].mean())
    found = []
    for number in range(sets):
        bundle = bundle_of(folder, recipe, people, number, jobs)
        scores = fixed.get(bundle.selected)
        if scores is None:
            path = folder / f"{recipe}-{people}-{number}.npy"
            scores = kept(path, lambda one=bundle: scores_under("selected", one, NEW_PEOPLE))
        found.append(scores)
        doubt = f", chance worse {bundle.verdict.chance_worse:.2f}" if bundle.verdict else ""
        print(
            f"  set {number}: {bundle.selected} {against(scores, fixed[best])}{doubt}", flush=True
        )
    gains = np.mean(found, axis=1) - fixed[best].mean()
    cvar = np.mean([Measure()(each) for each in found]) - Measure()(fixed[best])
    print(
        f"{recipe}, {people} people: {gains.mean():+.2f} over {best} on average, worst "
        f"{gains.min():+.2f}; q25 {np.quantile(found, 0.25):g}; CVaR 0.5 {cvar:+.2f}",
        flush=True,
    )


def main():
    parser = argparse.ArgumentParser()
    parser.add_argument("runs", nargs="*", default=RUNS)
    parser.add_argument("--keep", type=Path)
    parser.add_argument("--jobs", type=int, default=-1)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.keep or Path(scratch)
        folder.mkdir(exist_ok=True)
        fixed = {
            name: kept(folder / f"{name}.npy", lambda one=name: fixed_scores(one, NEW_PEOPLE))
            for name in TASK.actions
        }
        print("Simulated:", ", ".join(f"{name} {each.mean():.2f}" for name, each in fixed.items()))
        for recipe, people, sets in (each.split(":") for each in options.runs):
            run(folder, recipe, int(people), int(sets), fixed, options.jobs)


if __name__ == "__main__":
    main()
