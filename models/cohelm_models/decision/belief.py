"""The belief over hidden levels. The live controller and the episode simulator share this."""

from cohelm_models.arrays import Floats
from cohelm_models.compiled import inlined


@inlined
def update_belief(belief: Floats, moves: Floats, likelihood: Floats, updated: Floats) -> bool:
    """Bayes' rule: updated(j) is proportional to likelihood(j) * sum_i belief(i) * moves(i, j).

    `moves` (L, L) is the part of the transition table between the two situations that were seen.
    If the model rules out what happened, `updated` is the old belief and the result is False.
    """
    total = 0.0
    for after in range(len(belief)):
        predicted = 0.0
        for before in range(len(belief)):
            predicted += belief[before] * moves[before, after]
        updated[after] = predicted * likelihood[after]
        total += updated[after]
    possible = total > 0
    for level in range(len(belief)):
        updated[level] = updated[level] / total if possible else belief[level]
    return possible
