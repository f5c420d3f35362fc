"""The last steps of any recipe: plan, choose, and put the bundle together."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import cast

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.bundle import Bundle, Provenance
from cohelm_models.bundle.candidate import Candidate
from cohelm_models.decision.classifier import Classifier
from cohelm_models.decision.model import Ensemble, Model
from cohelm_models.decision.policy import Policy
from cohelm_models.task import Task
from cohelm_offline.parallel.workers import Workers
from cohelm_offline.selection.value_at_risk import CONFIDENCE, Choice, choose_policy
from cohelm_offline.training.histories import transition_of
from cohelm_offline.training.planning import DISCOUNTS, plan_candidates

KEPT_MODELS = 1_000


def models_of(moves: Floats, observations: Floats, reward: Floats) -> Ensemble:
    """M models that share a reward, and start in the first situation at any level."""
    start = np.zeros_like(reward)
    start[0] = 1 / reward.shape[1]
    shared = (np.tile(table, (len(moves), 1, 1)) for table in (reward, start))
    return Ensemble(transition_of(moves), observations, *shared)


def assemble(
    task: Task,
    classifiers: Sequence[Classifier],
    confusion: Ints,
    model: Model,
    posterior: Ensemble,
    provenance: Provenance,
    *,
    guests: Mapping[str, Policy],
    episodes: int | None,
    workers: Workers,
) -> Bundle:
    """Solve the nominal model, and select among the candidates over the whole posterior.

    The `guests` are scored beside them and kept, but never selected.
    """
    candidates = plan_candidates(model, list(task.actions), DISCOUNTS, workers)
    candidates |= {name: Candidate(policy) for name, policy in guests.items()}
    choice = choose_policy(
        {name: cast(Policy, candidate.policy) for name, candidate in candidates.items()},
        model,
        posterior,
        horizon=task.horizon,
        episodes=episodes,
        seed=provenance.seed,
        workers=workers,
        guests=guests,
    )
    return Bundle(
        task=task,
        classifiers=tuple(classifiers),
        confusion=confusion,
        model=model,
        posterior=posterior.part(slice(KEPT_MODELS)),
        policies={
            name: replace(one, scores=choice.scores[name]) for name, one in candidates.items()
        },
        selected=choice.selected,
        provenance=replace(provenance, notes=(*provenance.notes, _verdict(choice, len(posterior)))),
    )


def _verdict(choice: Choice, models: int) -> str:
    margin = f"a median more than {choice.tolerance:.2g} above that of {choice.selected}"
    if choice.doubts:
        return f"The choice is not settled: {', '.join(choice.doubts)} may have {margin}."
    return (
        f"The choice is settled over {models:,} models: with {CONFIDENCE:.0%} confidence no "
        f"candidate has {margin}, leaving aside any that hardly ever outscores it."
    )
