"""A policy that training considered, with what it found out about it."""

from dataclasses import dataclass

from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import Policy


@dataclass(frozen=True)
class Bounds:
    """On the optimal discounted value of the nominal model, at the start belief."""

    discount: float
    lower: float
    upper: float


@dataclass(frozen=True)
class ScoreSummary:
    """The scores of simulated episodes."""

    mean: float
    sd: float
    q25: float
    median: float
    q75: float
    episodes: int


@dataclass(frozen=True, eq=False)
class Candidate:
    policy: Policy | Plan
    bounds: Bounds | None = None
    """None for a policy that no solver made."""
    scores: ScoreSummary | None = None
    """Pooled over the posterior models."""
