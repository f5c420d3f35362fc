"""Algorithm 8 of Angelotti 2023: make candidates, and keep the one that is best in the bad case."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_offline.evc.batch import Batch
from cohelm_offline.evc.bopah import can_tune
from cohelm_offline.evc.candidates import generate_policies, group_twins
from cohelm_offline.evc.environments import environment
from cohelm_offline.evc.risk import Estimate, evaluate_risks
from cohelm_offline.evc.settings import Settings
from cohelm_offline.parallel.workers import Workers


@dataclass(frozen=True, eq=False)
class Candidate:
    policy: Floats
    """(S, A): the probability of each action in each state."""
    estimate: Estimate
    twins: tuple[str, ...]
    """The later names under which the same policy came up."""


@dataclass(frozen=True, eq=False)
class Selection:
    batch: Batch
    settings: Settings
    candidates: dict[str, Candidate]

    def ranking(self, risk: str) -> list[str]:
        """Names, best first by `var` or `cvar`. A tie goes to the candidate made first."""
        return sorted(self.candidates, key=lambda n: -self.candidates[n].estimate.utility(risk))

    @property
    def selected(self) -> str:
        return self.ranking(self.settings.risk)[0]

    @property
    def policy(self) -> Floats:
        """(S, A): the selected policy."""
        return self.candidates[self.selected].policy

    @property
    def guarantee(self) -> tuple[float, float]:
        """Theorem 1: a performance, and the least probability that the policy reaches it."""
        chance = (1 - self.settings.level) * (1 - self.settings.alpha)
        return self.candidates[self.selected].estimate.var, chance

    @property
    def capped(self) -> list[str]:
        """The candidates whose intervals were still too wide at the cap."""
        return [name for name, one in self.candidates.items() if not one.estimate.settled]

    @property
    def models_sampled(self) -> int:
        """Posterior models drawn to judge the candidates. A shared one counts once."""
        each = [one.estimate.models for one in self.candidates.values()]
        return max(each) if self.settings.share_models else sum(each)

    @property
    def notes(self) -> list[str]:
        """What a user should know before trusting the result."""
        batch, notes = self.batch, list(self.batch.notes)
        if "bopah" in self.settings.baselines and not can_tune(batch):
            notes.append("BOPAH is left out: it needs two episodes or more, step by step.")
        if self.capped:
            notes.append(
                f"Sampling hit the cap of {self.settings.cap:,} models for {len(self.capped)} of "
                f"{len(self.candidates)} candidates. Their intervals are wider than the tolerance."
            )
        untried = ((self.policy > 0) & (batch.tries == 0)).any(axis=1) & ~batch.terminal
        if untried.any():
            notes.append(
                f"In {untried.sum()} of {len(untried)} states the selected policy takes an action "
                "that the batch never tried there."
            )
        return notes


def select(
    batch: Batch,
    settings: Settings | None = None,
    *,
    policies: Mapping[str, ArrayLike] | None = None,
    seed: int = 0,
    workers: Workers | None = None,
) -> Selection:
    """Run EvC. Your own (S, A) `policies` join the candidates. Workers never change the result."""
    settings = settings or Settings()
    own = {name: batch.check_policy(name, policy) for name, policy in (policies or {}).items()}
    made = generate_policies(batch, settings, seed)
    for name in own.keys() & made.keys():
        raise CohelmError(f"EvC has a candidate of its own named {name!r}. Rename yours.")
    named = own | made
    twins = group_twins(named, batch)
    distinct = np.array([named[name] for name in twins])
    estimates = evaluate_risks(batch, distinct, settings, seed, workers or Workers())
    candidates = {
        name: Candidate(named[name], estimate, tuple(others))
        for (name, others), estimate in zip(twins.items(), estimates, strict=True)
    }
    return Selection(batch, settings, candidates)


def load_kernels() -> None:
    """Compile the kernels, or load them from the cache, so that a timed selection need not."""
    select(environment("chain").collect(2), Settings(tolerance=1, round_size=100))
