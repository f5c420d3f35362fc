"""EM over 10,000 sampled models beside hmmlearn, on one core, in process CPU time.

The missions are simulated from the thesis's model, as many as its middle quartiles had.
Run as `python -m tests.benchmarks.em`.
"""

import logging
import time

import numpy as np

from cohelm_models.bundle import load_bundle
from cohelm_offline.parallel.workers import Workers
from cohelm_offline.training.thesis.dynamics import as_hmm, first_guess, fit_sampled, hmm_sequences
from cohelm_offline.training.thesis.observations import sample_observations
from tests.offline.training.synthetic import sample_histories

MODELS, PEER_MODELS, TARGET = 10_000, 30, 100


def main():
    # With a pseudo-count the likelihood alone may dip, which hmmlearn would report each time.
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    rng, bundle = np.random.default_rng(0), load_bundle("thesis")
    histories = sample_histories(bundle.model, 36, rng)
    observations = sample_observations(bundle.confusion, MODELS, rng)
    fit_sampled(histories, observations[:2], Workers())

    began = time.process_time()
    fit = fit_sampled(histories, observations, Workers())
    ours_s = time.process_time() - began

    # hmmlearn at its fastest: scaled, and in one call for as many iterations as each model took.
    sequences = hmm_sequences(histories, observations[0])
    guess, peer_iterations = first_guess(histories, observations[0]), 0
    began = time.process_time()
    for observation, iterations in zip(observations[:PEER_MODELS], fit.iterations, strict=False):
        hmm = as_hmm(guess, observation).set_params(n_iter=iterations)
        hmm.monitor_.n_iter, hmm.monitor_.tol = iterations, -np.inf
        peer_iterations += hmm.fit(*sequences).monitor_.iter
    peer_s = time.process_time() - began

    windows = histories.lengths.sum()
    ours_ns = 1e9 * ours_s / (windows * fit.iterations.sum())
    peer_ns = 1e9 * peer_s / (windows * peer_iterations)
    print(f"{windows} simulated windows, {fit.iterations.mean():.0f} iterations a model")
    print(f"cohelm:   {MODELS} models in {ours_s:.1f} s, {ours_ns:.1f} ns a window and iteration")
    print(f"hmmlearn: {PEER_MODELS} models in {peer_s:.1f} s, {peer_ns:.0f} ns")
    ratio = peer_ns / ours_ns
    print(f"{ratio:.0f} times faster; target {TARGET}: {'met' if ratio >= TARGET else 'MISSED'}")


if __name__ == "__main__":
    main()
