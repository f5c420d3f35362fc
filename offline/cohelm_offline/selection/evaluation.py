"""The scores that a bundle's policies earn under its nominal model."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import cast

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.bundle.candidate import ScoreSummary
from cohelm_models.decision.chance import key_of
from cohelm_models.decision.model import Ensemble
from cohelm_models.decision.policy import Policy
from cohelm_models.errors import CohelmError
from cohelm_offline.arguments import as_bundle
from cohelm_offline.selection.context_episodes import World, play
from cohelm_offline.selection.plain_episodes import simulate_scores

MOST_EPISODES = 10_000_000


def evaluate(
    bundle: Bundle | Path | str,
    policies: Sequence[str] | str | None = None,
    episodes: int = 100_000,
    seed: int = 0,
) -> dict[str, Floats]:
    """Simulated scores, under the names that were asked for. By default, of every candidate."""
    if not 1 <= episodes <= MOST_EPISODES:
        raise CohelmError(f"episodes is {episodes:,}. It must be from 1 to {MOST_EPISODES:,}.")
    bundle = as_bundle(bundle)
    names = [policies] if isinstance(policies, str) else policies or bundle.policies
    asked = {name: bundle.policies[bundle.resolve(name)] for name in names}
    model, horizon, key = bundle.model, bundle.task.horizon, key_of(seed)
    if context := bundle.context:
        nominal = World(model, context.nominal, context)
        run = partial(play, horizon=horizon, episodes=episodes, key=key, guard=guard_of(bundle))
        return {name: run(one.policy, nominal, nominal) for name, one in asked.items()}
    world = Ensemble.of([model])
    return {
        name: simulate_scores(cast(Policy, one.policy), model, world, horizon, episodes, key)[0]
        for name, one in asked.items()
    }


def guard_of(bundle: Bundle) -> tuple[int, int] | None:
    """As `play` takes it."""
    guard = bundle.guard
    return (guard.patience, bundle.situations.index(guard.fallback)) if guard else None


def summarize(scores: Floats) -> ScoreSummary:
    q25, median, q75 = np.quantile(scores, [0.25, 0.5, 0.75]).tolist()
    return ScoreSummary(float(scores.mean()), float(scores.std()), q25, median, q75, scores.size)
