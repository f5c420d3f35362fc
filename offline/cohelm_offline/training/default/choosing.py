"""The second half of the default recipe: plan, judge, and choose what is safe to run."""

from dataclasses import dataclass
from functools import partial

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle.provenance import Verdict
from cohelm_models.decision.chance import key_of
from cohelm_models.decision.context import Context, Tabulator
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.planner import Planner, Target, tolls_away_from
from cohelm_models.decision.policy import Policy, baseline_policies
from cohelm_offline.selection.context_episodes import World, play
from cohelm_offline.selection.judging import Entrant, Evaluator, gains_over, verdict_on
from cohelm_offline.training.default.learning import Learned
from cohelm_offline.training.default.posterior import TeamModel
from cohelm_offline.training.options import Options

ADAPTIVE, RISK_TRACKING = "adaptive", "adaptive-risk"

_MISJUDGED = 0.4
"""The share of a window's stakes by which a model may be wrong about a policy that never ran."""


@dataclass(frozen=True, eq=False)
class Chosen:
    policies: dict[str, Policy | Plan]
    scores: dict[str, Floats]
    """(M, episodes), in the posterior models."""
    gains: dict[str, Floats]
    """(M,) for each candidate that was judged: over the best fixed one, on the other half."""
    verdict: Verdict

    @property
    def selected(self) -> str:
        return self.verdict.adaptive if self.verdict.is_won else self.verdict.fixed


def choose(learned: Learned, options: Options, evaluator: Evaluator, patience: int) -> Chosen:
    world, measure = learned.world, options.measure
    actions = list(learned.missions.table.task.actions)
    baselines = baseline_policies(actions, *world.model.start.shape)
    scores = evaluator.scores_of("Scoring the fixed policies", Entrant(world, baselines))

    planner = world.planner(evaluator.horizon)
    toll = options.caution * _MISJUDGED * _stakes(learned, planner)
    fixed = _best_fixed(learned, [scores[name] for name in actions], options, toll)
    tolls, guard = tolls_away_from(fixed, len(actions), toll), (patience, fixed)

    targets: dict[str, Target | None] = {ADAPTIVE: None}
    if measure.kind != "mean":
        run = partial(
            play, horizon=evaluator.horizon, episodes=evaluator.episodes, key=key_of(evaluator.seed)
        )
        reached = run(planner.plan(tolls), world, world)
        targets[RISK_TRACKING] = Target(float(np.quantile(reached, measure.level)), measure.level)
    plans = {name: planner.plan(tolls, target) for name, target in targets.items()}
    scores |= evaluator.scores_of("Scoring the adaptive policies", Entrant(world, plans), guard)

    if not options.track_score:
        targets.pop(RISK_TRACKING, None)
    enter = partial(_enter, Tabulator(world.context.layout), world.context, evaluator.horizon)
    others = [learned.halves[at ^ 1] for at in range(len(learned.halves))]
    entrants = [partial(enter, half, tolls, targets) for half in others]
    judged = evaluator.scores("Judging on other people", entrants, guard)
    gains = {name: gains_over(scores[actions[fixed]], judged[name], measure) for name in judged}
    verdict = verdict_on(gains, actions[fixed], measure, options.confidence, toll)
    return Chosen({**baselines, **plans}, scores, gains, verdict)


def _stakes(learned: Learned, planner: Planner) -> float:
    """How far one window's moves of the gauges typically change what a mission can still earn.

    A model's small errors build up through these. Without gauges there are none.
    """
    prospects, follows = planner.prospects(), ~learned.missions.firsts
    contexts, situations = learned.fitter.learner.course.contexts, learned.missions.table.situations
    change = prospects[situations, contexts] - prospects[situations, np.roll(contexts, 1)]
    return float(np.abs((change * learned.fitter.shares).sum(axis=1))[follows].mean())


def _best_fixed(learned: Learned, scores: list[Floats], options: Options, toll: float) -> int:
    """One that never ran, and leaves a value that the task calls safe, must be surely better than
    the best of the others, even after its toll."""
    task, measure = learned.missions.table.task, options.measure
    ranking = sorted(range(len(scores)), key=lambda at: -measure(scores[at].ravel()))
    is_safe = [
        all(task.settings[name].safe in (None, value) for name, value in settings.items())
        for settings in task.actions.values()
    ]
    trusted = next(at for at in ranking if is_safe[at] or at in learned.tried_actions)

    def is_surely_better(action: int) -> bool:
        gains = gains_over(scores[trusted], scores[action], measure) - toll * task.horizon
        return bool(np.mean(gains > 0) >= options.confidence)

    return next(at for at in ranking if at == trusted or is_surely_better(at))


def _enter(
    tabulate: Tabulator,
    context: Context,
    horizon: int,
    half: TeamModel,
    tolls: Floats,
    targets: dict[str, Target | None],
) -> Entrant:
    world = World(half.model, tabulate(half.weights), context)
    planner = world.planner(horizon)
    return Entrant(world, {name: planner.plan(tolls, target) for name, target in targets.items()})
