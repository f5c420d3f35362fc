"""The belief over hidden levels. The live controller and the episode simulator share this."""

import numpy as np

from cohelm_models.arrays import Floats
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


def output_links(levels: int) -> Floats:
    """(L + 1, L, L): links that put all belief in the output seen. `UNMEASURED` changes nothing."""
    certain = np.eye(levels)
    return np.concatenate([certain[:, None].repeat(levels, axis=1), certain[None]])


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
