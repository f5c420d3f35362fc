"""Which inputs drove a classifier's evidence: exact SHAP values of its forest.

These are the path-dependent values of Lundberg, Erion and Lee (2018). The daemon computes them
beside a live mission, so the kernel releases the interpreter and imports nothing heavy.
"""

from collections.abc import Collection, Mapping

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats, Ints
from cohelm_models.bundle import Bundle
from cohelm_models.compiled import kernel
from cohelm_models.decision.classifier import LEAF, Classifier
from cohelm_models.decision.senses import Senses


def drivers_of(
    bundle: Bundle,
    window: int,
    applied: Mapping[str, str],
    features: Mapping[str, float | None],
    previous: Mapping[str, float | None] | None = None,
    ignored: Collection[str] = (),
) -> dict[str, float]:
    """Each input's share of a window's evidence, the largest first. Empty if it gave none.

    `ignored` names the sensors that the mission ran without, and the features that it doubted.
    """
    senses = Senses(bundle, ignored)
    situation = bundle.situations.index(bundle.task.action_of(applied))
    inputs = senses.inputs.of(window, situation, features, previous or {})
    if (observer := senses.richest((*senses.missing(inputs), *ignored))) is None:
        return {}
    classifier = observer.classifier_in(situation)
    [shares] = shap_values(classifier, np.array([[inputs[name] for name in classifier.features]]))
    order = np.argsort(-np.abs(shares), kind="stable")
    return {classifier.features[at]: float(shares[at]) for at in order}


def shap_values(classifier: Classifier, rows: Floats) -> Floats:
    """(R, F) for (R, F) rows. A row's values sum to its evidence less the average evidence."""
    rows = np.ascontiguousarray(rows, dtype=np.float32)
    # A Shapley value is the integral of a polynomial (Owen 1972), which these points give exactly.
    points, weights = np.polynomial.legendre.leggauss(rows.shape[1] // 2 + 1)
    forks = np.flatnonzero(classifier.columns != LEAF)
    parents = np.full(len(classifier.columns), -1)
    parents[forks[:, None] + classifier.jumps[forks]] = forks[:, None]
    shares = np.zeros(rows.shape)
    nodes = classifier.columns, classifier.thresholds, classifier.jumps, classifier.covers
    _share_out(*nodes, classifier.votes, parents, (points + 1) / 2, weights / 2, rows, shares)
    return shares / len(classifier.roots)


@kernel
def _share_out(
    columns: Ints,
    thresholds: NDArray[np.float32],
    jumps: Ints,
    covers: Floats,
    votes: Floats,
    parents: Ints,
    points: Floats,
    weights: Floats,
    rows: NDArray[np.float32],
    shares: Floats,
) -> None:
    """A leaf is reached with a product of chances, one for each feature on its path: 0 or 1 if
    the feature is known, and the share of training rows that went that way if it is not."""
    width = rows.shape[1]
    low, high, unknown = np.empty(width), np.empty(width), np.empty(width)
    gap, chance = np.empty(width), np.empty(width)
    for leaf in np.flatnonzero(columns == LEAF):
        low[:], high[:], unknown[:] = -np.inf, np.inf, 1.0
        node = leaf
        while parents[node] >= 0:
            fork = parents[node]
            column = columns[fork]
            unknown[column] *= covers[node] / covers[fork]
            if node == fork + jumps[fork, 0]:
                high[column] = min(high[column], thresholds[fork])
            else:
                low[column] = max(low[column], thresholds[fork])
            node = fork
        tested = np.flatnonzero(np.isfinite(low) | np.isfinite(high))
        for row in range(len(rows)):
            for column in tested:
                gap[column] = (low[column] < rows[row, column] <= high[column]) - unknown[column]
            for at in range(len(points)):
                product = votes[leaf] * weights[at]
                for column in tested:
                    chance[column] = unknown[column] + points[at] * gap[column]
                    product *= chance[column]
                for column in tested:
                    shares[row, column] += product * gap[column] / chance[column]
