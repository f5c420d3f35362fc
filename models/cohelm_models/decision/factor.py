"""One part of what happens in a window, as a multinomial logit."""

from dataclasses import dataclass

import numpy as np

from cohelm_models.arrays import Floats, Ints


@dataclass(frozen=True, eq=False)
class Factor:
    """The chances of K outcomes in each of N cells.

    A cell's group gives it a row of log-odds. Its P terms then tilt that row in J directions,
    such as "up" and "down", so that one weight serves every outcome that lies the same way.
    """

    terms: Floats
    """(N, P)"""
    groups: Ints
    """(N,), of G."""
    directions: Floats
    """(G, K, J)"""

    @property
    def base_size(self) -> int:
        """The weights begin with this many log-odds, (G, K). The (J, P) tilts follow."""
        return int(self.directions[..., 0].size)

    @property
    def size(self) -> int:
        return int(self.base_size + self.directions.shape[2] * self.terms.shape[1])

    def within(self, cells: Ints) -> "Factor":
        return Factor(self.terms[cells], self.groups[cells], self.directions)

    def logits(self, weights: Floats) -> Floats:
        """(..., N, K), for (..., size) weights."""
        models = weights.shape[:-1]
        base = weights[..., : self.base_size].reshape(*models, *self.directions.shape[:2])
        slopes = weights[..., self.base_size :].reshape(*models, -1, self.terms.shape[1])
        tilts = self.terms @ slopes.swapaxes(-1, -2)
        logits: Floats = np.einsum("nkj,...nj->...nk", self.directions[self.groups], tilts)
        return logits + base.take(self.groups, axis=-2)

    def chances(self, weights: Floats) -> Floats:
        """(..., N, K)"""
        odds = np.exp(self.logits(weights).clip(-40, 40))
        chances: Floats = odds / np.einsum("...k->...", odds)[..., None]
        return chances
