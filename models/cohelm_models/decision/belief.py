"""The belief over hidden levels. The live controller and the episode simulator share this."""

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined


def sight_table(observation: Floats) -> Floats:
    """(..., V, O + 1, L) likelihoods from (..., V, L, O). The last, `UNMEASURED`, says nothing."""
    unmeasured = np.ones_like(observation[..., :1])
    return np.concatenate([observation, unmeasured], axis=-1).swapaxes(-1, -2)


def link_table(transition: Floats, observation: Floats) -> Floats:
    """(A, V, V, O + 1, L, L): a link for each action, origin, arrival and observation.

    A link holds the probability of that arrival and observation, from each level to each level.
    """
    links: Floats = np.einsum("aviwj,woj->avwoij", transition, sight_table(observation), order="C")
    return links


def levels_of_outputs(levels: int, observations: int) -> Ints:
    """(O,): the level that each output would mean, if it were taken at its word."""
    return np.arange(observations) * levels // observations


def output_links(levels: int, observations: int) -> Floats:
    """(O + 1, L, L): links that put all belief in the output seen. `UNMEASURED` changes nothing."""
    certain = np.eye(levels)
    meant = certain[levels_of_outputs(levels, observations)]
    return np.concatenate([meant[:, None].repeat(levels, axis=1), certain[None]])


@inlined
def update_belief(belief: Floats, links: Floats, link: int, updated: Floats) -> bool:
    """Bayes' rule: updated(j) is proportional to the sum over i of belief(i) links(link, i, j).

    If the model rules out what happened, `updated` is the old belief and the result is False.
    """
    total = 0.0
    for after in range(len(belief)):
        joint = 0.0
        for before in range(len(belief)):
            joint += belief[before] * links[link, before, after]
        updated[after] = joint
        total += joint
    possible = total > 0
    for level in range(len(belief)):
        updated[level] = updated[level] / total if possible else belief[level]
    return possible


@inlined
def weigh_belief(belief: Floats, chances: Floats, outcome: int) -> None:
    """Bayes' rule in place, for an outcome whose (L, K) `chances` are all above zero."""
    total = 0.0
    for level in range(len(belief)):
        belief[level] *= chances[level, outcome]
        total += belief[level]
    for level in range(len(belief)):
        belief[level] /= total
