"""UnO (Chandak et al. 2021): the distribution of a policy's return, by importance sampling.

It is here for comparison. One step that a policy would not take gives the whole episode no
weight, so short batches say next to nothing about deterministic policies.
"""

from collections.abc import Mapping

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch
from cohelm_offline.evc.settings import Settings

_LARGEST_LOG_RATIO = 600
"""Keeps sums of ratios times returns finite."""


def uno_risks(batch: Batch, policy: Floats, settings: Settings) -> dict[str, float]:
    """Point estimates of the `var` and `cvar` of the discounted return of an episode."""
    steps, level = batch.steps, settings.level
    if steps is None:
        raise CohelmError("UnO needs episodes step by step, and this batch has only counts.")
    taken = steps.state, steps.action
    moment = np.arange(len(steps.episode)) - steps.firsts[steps.episode]
    returns = np.bincount(steps.episode, steps.reward * settings.discount**moment)
    with np.errstate(divide="ignore"):
        log_ratios = np.bincount(steps.episode, np.log(policy[taken] / batch.behaviour[taken]))
    weights = np.exp(log_ratios.clip(max=_LARGEST_LOG_RATIO)) / len(returns)

    outcomes, outcome_of = np.unique(returns, return_inverse=True)
    mass = np.bincount(outcome_of, weights)
    at = min(int(mass.cumsum().searchsorted(level)), len(outcomes) - 1)
    return {"var": float(outcomes[at]), "cvar": float(outcomes[: at + 1] @ mass[: at + 1] / level)}


def uno_choices(batch: Batch, policies: Mapping[str, Floats], settings: Settings) -> dict[str, str]:
    """The first policy with the best estimate, by `var` and by `cvar`."""
    risks = {name: uno_risks(batch, policy, settings) for name, policy in policies.items()}
    return {risk: max(risks, key=lambda name: risks[name][risk]) for risk in ("var", "cvar")}
