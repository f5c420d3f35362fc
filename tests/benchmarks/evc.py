"""EvC on simulated batches beside plain batched NumPy, on one core, in CPU time.

Run as `python -m tests.benchmarks.evc`.
"""

import threading
import time

import numpy as np
import psutil
from threadpoolctl import threadpool_limits

from cohelm_offline.evc import Settings, environment, select
from cohelm_offline.evc.risk import evaluate_risks
from cohelm_offline.evc.selection import load_kernels
from cohelm_offline.parallel.workers import Workers

RING_MODELS, RING_TARGET = 1_000_000, 500_000
LAKE_TARGET_S, LAKE_TARGET_MB = 30, 500
PEER_SHARE = 20
"""NumPy judges each of the lake's candidates on one in this many of the models it needed."""
RUNS, TRUTH_MODELS = 2_000, 5_000_000


def numpy_performances(batch, policy, count, rng):
    """The peer, too, draws only the rows that the policy takes, and in pieces that stay cached."""
    states, actions = np.nonzero(policy)
    counts, rewards = batch.counts[actions, states], batch.rewards[actions, states]
    identity = np.eye(len(policy))
    mixing = identity[states].T * policy[states, actions]
    found = []
    for piece in np.array_split(np.arange(count), max(count * counts.size // 2**17, 1)):
        rows = rng.standard_gamma(counts + 1, (len(piece), *counts.shape))
        rows /= rows.sum(axis=2, keepdims=True)
        earned = np.einsum("mrs,rs->mr", rows, rewards)[..., None]
        if len(states) > len(policy):
            rows, earned = mixing @ rows, mixing @ earned
        found.append(np.linalg.solve(identity - 0.9 * rows, earned)[..., 0] @ batch.start)
    return np.concatenate(found)


def timed(work):
    began = time.process_time()
    return work(), time.process_time() - began


def with_peak_mb(work):
    process, finished, sizes = psutil.Process(), threading.Event(), [0]

    def watch():
        while not finished.wait(0.02):
            sizes.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    result = work()
    finished.set()
    return result, max(sizes) / 1e6


def verdict(met):
    return "met" if met else "MISSED"


def ring_speed(batch, rng):
    fixed = Settings(round_size=RING_MODELS, cap=RING_MODELS)
    policies = {"deterministic": batch.trivial_model.optimal_policy(0.9), "random": batch.behaviour}
    for kind, policy in policies.items():
        [ours], ours_s = timed(lambda p=policy: evaluate_risks(batch, p[None], fixed, 0, Workers()))
        peer, peer_s = timed(lambda p=policy: numpy_performances(batch, p, RING_MODELS, rng))
        rate = RING_MODELS / ours_s
        print(
            f"Ring, a {kind} policy: {rate:,.0f} models/s, {peer_s / ours_s:.1f} times NumPy "
            f"(mean {ours.mean:.3f} and {peer.mean():.3f}); "
            f"target {RING_TARGET:,}: {verdict(rate >= RING_TARGET)}"
        )
    selection, seconds = timed(lambda: select(batch))
    print(f"Ring, a whole selection: {selection.models_sampled:,} models in {seconds:.3f} s")


def ring_coverage(batch, rng):
    """The truth is the quantile of very many of NumPy's models."""
    policy, settings = batch.trivial_model.optimal_policy(0.9), Settings()
    truth = np.quantile(numpy_performances(batch, policy, TRUTH_MODELS, rng), settings.level)
    runs = evaluate_risks(batch, np.array([policy] * RUNS), settings, 0, Workers())
    covered = np.mean([run.interval[0] <= truth < run.interval[1] for run in runs])
    error = (settings.alpha * (1 - settings.alpha) / RUNS) ** 0.5
    print(f"Ring: {covered:.2%} +- {error:.2%} of {RUNS:,} intervals at 99% hold the quantile")


def lake_selection(share_models, rng):
    lake = environment("lake")
    batch = lake.collect(lake.most_episodes)
    settings = Settings(solved_models=lake.solved_models, share_models=share_models)
    (selection, seconds), peak_mb = with_peak_mb(lambda: timed(lambda: select(batch, settings)))
    judged = [(one.policy, one.estimate.models) for one in selection.candidates.values()]
    _, peer_s = timed(
        lambda: [numpy_performances(batch, p, n // PEER_SHARE, rng) for p, n in judged]
    )
    print(
        f"Lake, {'shared' if share_models else 'fresh'} models: {len(judged)} candidates and "
        f"{selection.models_sampled:,} models in {seconds:.1f} s and {peak_mb:.0f} MB, "
        f"{peer_s * PEER_SHARE / seconds:.1f} times NumPy (fresh models, extrapolated); "
        f"target {LAKE_TARGET_S} s and {LAKE_TARGET_MB} MB: "
        f"{verdict(seconds <= LAKE_TARGET_S and peak_mb <= LAKE_TARGET_MB)}"
    )


def main():
    load_kernels()
    rng, ring = np.random.default_rng(0), environment("ring").collect(7)
    with threadpool_limits(1):
        lake_selection(False, rng)
        lake_selection(True, rng)
        ring_speed(ring, rng)
        ring_coverage(ring, rng)


if __name__ == "__main__":
    main()
