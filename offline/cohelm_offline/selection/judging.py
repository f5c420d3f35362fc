"""Whether an adaptive policy beats the best fixed one, for people it was not planned for."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle.provenance import Verdict
from cohelm_models.decision.chance import key_of, seeds_of
from cohelm_models.decision.context import Context, Tabulator
from cohelm_models.decision.model import Ensemble
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import Policy
from cohelm_offline.parallel.workers import Workers
from cohelm_offline.selection.context_episodes import World, play
from cohelm_offline.selection.faults import with_faults
from cohelm_offline.selection.measure import Measure

EPISODES = 2_000
"""For each policy in each model."""

_FAULTS, _LUCK = range(2)


class Entrant(NamedTuple):
    """Policies, and the model that their belief follows."""

    believed: World
    policies: Mapping[str, Policy | Plan]


@dataclass(frozen=True, eq=False)
class Evaluator:
    """Plays policies in the posterior models. In one model, all meet the same luck and faults."""

    posterior: Ensemble
    context: Context
    horizon: int
    seed: int
    workers: Workers
    episodes: int = EPISODES
    has_faults: bool = True

    def scores(
        self, stage: str, entrants: Sequence[Callable[[], Entrant]], guard: tuple[int, int] | None
    ) -> dict[str, Floats]:
        """(M, episodes) for each policy. Each model has an entrant of its own."""
        tabulate = Tabulator(self.context.layout)
        parts = [
            partial(
                _play_all,
                entrant,
                partial(_world, self.posterior, self.context, tabulate, at, self._fault_seeds(at)),
                partial(
                    play,
                    horizon=self.horizon,
                    episodes=self.episodes,
                    key=key_of(self.seed, _LUCK, at),
                    guard=guard,
                ),
            )
            for at, entrant in enumerate(entrants)
        ]
        played = list(self.workers.run(stage, parts))
        return {name: np.array([each[name] for each in played]) for name in played[0]}

    def scores_of(
        self, stage: str, entrant: Entrant, guard: tuple[int, int] | None = None
    ) -> dict[str, Floats]:
        return self.scores(stage, [lambda: entrant] * len(self.posterior), guard)

    def _fault_seeds(self, model: int) -> np.random.SeedSequence | None:
        return seeds_of(self.seed, _FAULTS, model) if self.has_faults else None


def gains_over(fixed: Floats, scores: Floats, measure: Measure) -> Floats:
    """(M,), from two policies' (M, episodes) scores."""
    return np.array([measure(ours) - measure(its) for ours, its in zip(scores, fixed, strict=True)])


def verdict_on(
    gains: Mapping[str, Floats], fixed: str, measure: Measure, confidence: float, toll: float
) -> Verdict:
    """On the candidate with the largest gain that is sure enough. A tie goes to the first."""
    name = max(gains, key=lambda name: np.quantile(gains[name], 1 - confidence))
    low, high = np.quantile(gains[name], [0.05, 0.95]).tolist()
    gain, chance_worse = float(gains[name].mean()), float(np.mean(gains[name] <= 0))
    return Verdict(
        name, fixed, measure.kind, measure.level, gain, (low, high), chance_worse, confidence, toll
    )


def _world(
    posterior: Ensemble,
    context: Context,
    tabulate: Tabulator,
    at: int,
    fault_seeds: np.random.SeedSequence | None,
) -> World:
    model = posterior[at]
    rng = np.random.default_rng(fault_seeds) if fault_seeds else None
    sights = with_faults(model.observation, rng) if rng else None
    return World(model, tabulate(context.samples[at]), context, sights)


def _play_all(
    enter: Callable[[], Entrant], make_world: Callable[[], World], play: Callable[..., Floats]
) -> dict[str, Floats]:
    (believed, policies), world = enter(), make_world()
    return {name: play(policy, believed, world) for name, policy in policies.items()}
