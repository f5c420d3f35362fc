"""The forward-backward pass for many models at once.

A mission is a chain of links. Each link is an (L, L) matrix of the probability of whatever was
seen, from one hidden level to the next. Models lie along the last axis, where the processor
handles several in one instruction.
"""

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel


def expected_counts(links: Floats, chain: Ints, lengths: Ints) -> Floats:
    """(K, L, L, M): how often each link is expected to have joined each pair of levels.

    `links` is (K, L, L, M). `chain` lists the links of all missions, `lengths` at a time, and each
    mission starts with every level equally likely (Rabiner 1989, equation 37, with scaling).
    """
    links = np.ascontiguousarray(links)
    weights = np.zeros_like(links)
    _forward_backward(links, chain, lengths, int(lengths.max()), weights)
    return weights * links


@kernel
def _forward_backward(
    links: Floats, chain: Ints, lengths: Ints, longest: int, weights: Floats
) -> None:
    _, levels, _, models = links.shape
    forward, scales = np.ones((longest + 1, levels, models)), np.empty((longest, models))
    backward, ahead = np.empty((levels, models)), np.empty((levels, models))
    first = 0
    for length in lengths:
        for step in range(length):
            link, scale = chain[first + step], scales[step]
            for model in range(models):
                scale[model] = 0.0
            for after in range(levels):
                reached = forward[step + 1, after]
                for model in range(models):
                    reached[model] = 0.0
                for before in range(levels):
                    held, move = forward[step, before], links[link, before, after]
                    for model in range(models):
                        reached[model] += held[model] * move[model]
                for model in range(models):
                    scale[model] += reached[model]
            for model in range(models):
                scale[model] = 1 / scale[model]
            for after in range(levels):
                reached = forward[step + 1, after]
                for model in range(models):
                    reached[model] *= scale[model]

        backward[:] = 1.0
        for step in range(length - 1, -1, -1):
            link, scale = chain[first + step], scales[step]
            for level in range(levels):
                for model in range(models):
                    ahead[level, model] = backward[level, model] * scale[model]
                    backward[level, model] = 0.0
            for before in range(levels):
                held, behind = forward[step, before], backward[before]
                for after in range(levels):
                    move, weight = links[link, before, after], weights[link, before, after]
                    rest = ahead[after]
                    for model in range(models):
                        behind[model] += move[model] * rest[model]
                        weight[model] += held[model] * rest[model]
        first += length
