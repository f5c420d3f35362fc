"""Which coalitions to simulate, and how their scores become one value for each player."""

import math
from collections.abc import Iterable
from itertools import accumulate

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_offline.explaining.graphs import Links

MOST_ENUMERATED = 18
"""Players. Past this, even listing the coalitions takes too long."""


class Plan:
    """`joined[i, k]` is a coalition with player i, and `before[i, k]` the same one without.

    Both are places in `coalitions`. `weights` says how much each such gain counts.
    """

    def __init__(
        self,
        coalitions: Iterable[int],
        joined: Ints,
        before: Ints,
        weights: Floats | float,
        links: Links | None,
    ) -> None:
        self._joined, self._before, self._weights = joined, before, weights
        players = len(joined)
        places = {0: 0, (1 << players) - 1: 1}
        parts = [
            (at, places.setdefault(group, len(places)))
            for at, coalition in enumerate(coalitions)
            # With nobody's score in each sum, no coalition is left without a part.
            for group in ((0, *links.groups(coalition)) if links else (coalition,))
        ]
        self._wholes, self._parts = np.array(parts).T
        self.present = _unpacked(places, players)
        """The distinct coalitions to simulate: nobody, everyone, then the rest."""

    def values(self, scores: Floats) -> Floats:
        worths = np.bincount(self._wholes, (scores - scores[0])[self._parts])
        gains = worths[self._joined] - worths[self._before]
        return np.asarray((gains * self._weights).sum(axis=1))


def exact_plan(players: int, links: Links | None, budget: int) -> Plan | None:
    """Every coalition, unless that takes more than `budget` runs of the simulator."""
    if players > MOST_ENUMERATED or (not links and 2**players > budget):
        return None
    every = np.arange(2**players)
    before = np.array([every[every >> at & 1 == 0] for at in range(players)])
    joined = before | 1 << np.arange(players)[:, None]
    by_size = np.array([1 / (players * math.comb(players - 1, size)) for size in range(players)])
    plan = Plan(range(2**players), joined, before, by_size[np.bitwise_count(before[0])], links)
    return plan if len(plan.present) <= budget else None


def sampled_plan(
    players: int, links: Links | None, budget: int, random: np.random.Generator
) -> Plan:
    """Players join in random orders, each also reversed, which cancels much of the noise."""
    drawn = [random.permutation(players) for _ in range(max(budget // (2 * players), 1))]
    orders = np.array(drawn + [order[::-1] for order in drawn])
    coalitions = [
        coalition
        for order in orders.tolist()
        for coalition in accumulate((1 << at for at in order), initial=0)
    ]
    before = orders.argsort(axis=1).T + (players + 1) * np.arange(len(orders))
    return Plan(coalitions, before + 1, before, 1 / len(orders), links)


def _unpacked(coalitions: Iterable[int], players: int) -> Bools:
    width = players // 8 + 1
    packed = b"".join(coalition.to_bytes(width, "little") for coalition in coalitions)
    rows = np.frombuffer(packed, np.uint8).reshape(-1, width)
    return np.unpackbits(rows, axis=1, count=players, bitorder="little").astype(bool)
