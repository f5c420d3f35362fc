"""What a policy's name stands for: who follows the person, and what chooses among which actions."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from cohelm_models.bundle import Bundle
from cohelm_models.decision.particle_tracker import ParticleTracker
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.policy import RANDOM, SELECTED, Policy, baseline_policies
from cohelm_models.decision.tracker import Tracker
from cohelm_models.errors import CohelmError
from cohelm_models.meta.personal import PersonalPolicy
from cohelm_models.meta.supervision import LEARNING_POLICIES, SUPERVISED, Supervision
from cohelm_models.task import Task


class Parts(NamedTuple):
    tracker: Tracker | None
    """None without a bundle."""
    rules: Policy | Plan | PersonalPolicy
    actions: Mapping[str, dict[str, str]]
    """Those that the rules choose among."""


def policy_names(task: Task, bundle: Bundle | None = None) -> list[str]:
    """Every name that `Controller` takes."""
    trained = [*bundle.policies, SELECTED, *LEARNING_POLICIES] if bundle else []
    return list(dict.fromkeys([RANDOM, *task.actions, *trained]))


def assemble(
    task: Task,
    policy: str,
    bundle: Bundle | None,
    without: Sequence[str],
    weights: Sequence[float] | None,
    supervision: Supervision,
) -> Parts:
    """For `Controller`, which explains the arguments and has put a name in place of `selected`."""
    _check(task, policy, bundle, without)
    if weights is not None and policy not in LEARNING_POLICIES:
        raise CohelmError(f"Only {' and '.join(LEARNING_POLICIES)} carry over, and not {policy}.")
    if bundle is None:
        return Parts(None, _baseline(task, policy, len(task.actions), levels=1), task.actions)

    trained = bundle.task
    if policy in LEARNING_POLICIES:
        particles = ParticleTracker(bundle, without, weights)
        asks = supervision if policy == SUPERVISED else None
        return Parts(particles, PersonalPolicy(task, trained, particles, asks), trained.actions)
    tracker = Tracker(bundle, without)
    if policy in bundle.policies:
        return Parts(tracker, bundle.policies[policy].policy, trained.actions)
    rules = _baseline(task, policy, len(trained.actions), len(tracker.belief))
    return Parts(tracker, rules, task.actions)


def _baseline(task: Task, policy: str, situations: int, levels: int) -> Policy:
    return baseline_policies(list(task.actions), situations, levels)[policy]


def _check(task: Task, policy: str, bundle: Bundle | None, without: Sequence[str]) -> None:
    if not set(without) <= set(task.sensors):
        raise CohelmError(
            f"A mission can run without {' or '.join(task.sensors) or 'nothing'}, "
            f"not without {without!r}."
        )
    if bundle:
        bundle.check_can_control(task)
    if policy not in (names := policy_names(task, bundle)):
        hint = "" if bundle else " Any other needs a bundle."
        raise CohelmError(f"No policy is named {policy!r}. Choose from {', '.join(names)}.{hint}")
