"""A simulator and its replacement rule, as a game between the things that may earn the score."""

import math
from collections.abc import Callable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohelm_models.arrays import Bools, Floats
from cohelm_models.errors import CohelmError
from cohelm_offline.explaining.graphs import Graph, Links
from cohelm_offline.user_code import describe_failure

MOST_PLAYERS = 500


@dataclass(frozen=True)
class Game:
    players: Sequence[str]
    scores: Callable[[Bools, int], Floats]
    """From a row of who is present for each coalition, and one seed for all, to their scores."""
    graph: Graph | None = None

    def __post_init__(self) -> None:
        if not 1 <= len(self.players) <= MOST_PLAYERS:
            raise CohelmError(
                f"A game has from 1 to {MOST_PLAYERS} players, not {len(self.players):,}."
            )
        if len({name for name in self.players if isinstance(name, str)}) < len(self.players):
            raise CohelmError("Each player needs a name of its own, as text.")
        if self.graph:
            Links(self.graph, self.players)

    @classmethod
    def from_simulator(
        cls,
        simulate: Callable[[dict[str, Any], int], float],
        players: Mapping[str, tuple[Any, Any]],
        graph: Graph | None = None,
    ) -> "Game":
        """`players` gives each one's own value, then the value that replaces it when it is absent.

        `simulate(values, seed)` plays once with a value for each, and draws only from that seed.
        """
        for name in players:
            pair = players[name] if isinstance(players, Mapping) else None
            if not isinstance(pair, tuple | list) or len(pair) != 2:
                raise CohelmError(f"Give each player as {name!r}: (its value, its replacement).")

        def score(present: list[bool], seed: int) -> float:
            absent = {name: not here for name, here in zip(players, present, strict=True)}
            values = {name: _fresh(players[name][gone]) for name, gone in absent.items()}
            try:
                if not math.isfinite(result := float(simulate(values, seed))):
                    raise ValueError(f"the score is {result}")
            except Exception as error:
                replaced = ", ".join(name for name in players if absent[name]) or "nobody"
                raise CohelmError(
                    f"The simulator gave no score with seed {seed} and {replaced} replaced: "
                    f"{describe_failure(error)}"
                ) from error
            return result

        def scores(coalitions: Bools, seed: int) -> Floats:
            return np.array([score(present, seed) for present in coalitions.tolist()])

        return cls(list(players), scores, graph)


def _fresh(value: Any) -> Any:
    """A simulator that uses up a list, say, must not leave less of it for the next coalition."""
    return copy(value) if isinstance(value, list | dict | set | np.ndarray) else value
