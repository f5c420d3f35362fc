"""Symmetry tests on simulated batches: verdicts, gains and speed, on one core.

Run as `python -m tests.benchmarks.symmetry [speed] [grids] [level] [cartpole] [acrobot]`.
"""

import sys
import tempfile
import time
from collections import Counter
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd
from scipy.linalg import cho_factor, cho_solve
from scipy.stats import sem
from threadpoolctl import threadpool_limits

from cohelm_offline.evc import Batch, read_transitions
from cohelm_offline.symmetry import Density, Grid, assess, augment, control
from cohelm_offline.symmetry.grids import TRANSFORMATIONS
from cohelm_offline.symmetry.mappings import swap

TRUE = ("TRSAI", "ODAI", "TI")
GRIDS = {f"torus {n}": Grid(n) for n in (1, 2, 3, 4)} | {"bounded": Grid(4, bounded=True)}
GRID_BATCHES, FLOW_BATCHES, LEARNER_BATCHES, EPISODES = 20, 3, 10, 5
LEARNER_STEPS = {"cartpole": 1_000, "acrobot": 20_000}
TARGET_S = 2


def mean_and_error(values):
    return f"{np.mean(values):+.2f} (SE {sem(values):.2f})"


def speed():
    generator = np.random.default_rng(0)
    dense = generator.multinomial(1_000_000, np.full(4 * 256**2, 1 / (4 * 256**2)))
    walk = Grid(1).collect(1_000_000)
    for title, tally, known, transformation in (
        ("grid", partial(walk.steps.tally, walk.counts.shape), walk.actions, TRANSFORMATIONS["TI"]),
        ("largest table", partial(dense.reshape, 4, 256, 256), None, swap("0", "1")),
    ):
        began = time.process_time()
        assess(Batch.of(tally(), 0, 1, actions=known), transformation)
        print(f"A million, {title}: {time.process_time() - began:.2f} CPU s (target {TARGET_S})")
    with tempfile.TemporaryDirectory() as folder:
        path = Path(folder, "steps.csv")
        pd.DataFrame(walk.steps._asdict()).drop(columns="episode").to_csv(path, index=False)
        began = time.process_time()
        read_transitions(path)
        print(f"Reading a million from a CSV: {time.process_time() - began:.2f} CPU s")


def grids():
    for title, grid in GRIDS.items():
        large = [grid.collect(10_000, seed) for seed in range(GRID_BATCHES)]
        small = [grid.collect(1_000, seed) for seed in range(GRID_BATCHES)]
        for name, one in TRANSFORMATIONS.items():
            verdicts = [assess(batch, one) for batch in large]
            line = (
                f"{title} {name}: confidence {np.mean([v.confidence for v in verdicts]):.2f}, "
                f"accepted {sum(v.accepted for v in verdicts)} of {GRID_BATCHES}"
            )
            if name in TRUE:
                gains = [grid.value_of(augment(b, [one])) - grid.value_of(b) for b in small]
                findings = Counter(assess(batch, one).equivalence.finding for batch in small)
                line += f"; at 1,000 steps gain {mean_and_error(gains)}, {dict(findings)}"
            print(line, flush=True)


def level(runs=600):
    """How often a gap of just the tolerance passes for less. It should be 5% at most."""
    generator = np.random.default_rng(0)
    for states, tries in (2, 100), (2, 2_000), (50, 25), (50, 400):
        passed = 0
        for _ in range(runs):
            counts = np.zeros((2, states, states))
            for action, odds in enumerate(([0.7, 0.3], [0.6, 0.4])):
                counts[action, :, :2] = generator.multinomial(tries, odds, states)
            test = assess(Batch.of(counts, 0, 1), swap("0", "1")).equivalence
            passed += test.finding == "equivalent"
        print(f"{states} states, {tries} tries each: {passed / runs:.1%} wrongly equivalent")


def fitted_q_policy(samples, like, seed, width=300, discount=0.98, sweeps=150):
    """Fitted Q iteration, by ridge regression on random Fourier features. It is not tuned."""
    generator, spread = np.random.default_rng(seed), like.observations.std(axis=0)
    waves = generator.normal(0, 0.4, (len(spread), width)) / spread[:, None]
    phases = generator.uniform(0, 2 * np.pi, width)

    def features(states):
        return np.cos(states @ waves + phases)

    before, after = features(samples.observations), features(samples.next_observations)
    taken = [samples.actions == action for action in np.unique(samples.actions)]
    fits = [
        cho_solve(cho_factor(before[rows].T @ before[rows] + np.eye(width)), before[rows].T)
        for rows in taken
    ]
    # Both tasks pay a constant until they end, so values are learnt relative to never ending.
    ending = -np.median(samples.rewards)
    weights = np.zeros((width, len(taken)))
    for _ in range(sweeps):
        ahead = (after @ weights).max(axis=1).clip(*sorted((0, ending)))
        target = np.where(samples.terminals, ending, discount * ahead)
        weights = np.column_stack(
            [fit @ target[rows] for fit, rows in zip(fits, taken, strict=True)]
        )
    return lambda state: int((features(state) @ weights).argmax())


def mean_return(name, policy, seed):
    total = episodes = 0
    for *_, reward, ended, out_of_time in control.play(name, 1_000 + seed, policy):
        total, episodes = total + reward, episodes + (ended or out_of_time)
        if episodes == EPISODES:
            return total / EPISODES
    raise AssertionError


def continuous(name):
    alleged = control.TRANSFORMATIONS[name]
    flows = [Density(control.collect(name, 1_000, seed), seed=seed) for seed in range(FLOW_BATCHES)]
    for label, one in alleged.items():
        print(name, label, *(f"{flow.assess(one).confidence:.2f}" for flow in flows), flush=True)
    label, true = next(iter(alleged.items()))
    returns = []
    for seed in range(LEARNER_BATCHES):
        plain = control.collect(name, LEARNER_STEPS[name], seed)
        policies = (fitted_q_policy(one, plain, seed) for one in (plain, plain.augmented([true])))
        returns.append([mean_return(name, policy, seed) for policy in policies])
    without, with_it = np.transpose(returns)
    print(
        f"{name}, {LEARNER_STEPS[name]:,} steps: return {without.mean():.0f}, with {label} "
        f"{with_it.mean():.0f}, gain {mean_and_error(with_it - without)}"
    )


if __name__ == "__main__":
    parts = {"speed": speed, "grids": grids, "level": level}
    parts |= {name: partial(continuous, name) for name in LEARNER_STEPS}
    with threadpool_limits(1):
        for part in sys.argv[1:] or parts:
            parts[part]()
