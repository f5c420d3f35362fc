"""Simulated missions in a model with visible context: random rewards, gauges and game over."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined, kernel
from cohelm_models.decision.belief import link_table, output_links, update_belief, weigh_belief
from cohelm_models.decision.chance import uniform
from cohelm_models.decision.classifier import UNMEASURED
from cohelm_models.decision.context import Context, Tables
from cohelm_models.decision.controller import FALLBACK_AFTER
from cohelm_models.decision.guard import sameness
from cohelm_models.decision.model import Model
from cohelm_models.decision.plan import Plan
from cohelm_models.decision.planner import Planner
from cohelm_models.decision.policy import Policy, choose_rule, draw_action

_NEVER = 2**30
_DRAWS = 6
"""A window takes this many, and one for each gauge."""


@dataclass(frozen=True, eq=False)
class World:
    """One model. Of its `context`, only what all of a bundle's models share is used."""

    model: Model
    tables: Tables
    context: Context
    sights: Floats | None = None
    """(F, V, L, O): what the classifier says, mission by mission in turn, if not as modelled."""

    def planner(self, horizon: int) -> Planner:
        return Planner(self.model, self.tables, self.context.layout, horizon)

    @cached_property
    def _arrays(self) -> "_World":
        layout, tables = self.context.layout, self.tables
        sights = self.model.observation[None] if self.sights is None else self.sights
        return _World(
            self.model.start.sum(axis=0),
            self.context.start.copy(),
            self.context.first_reward.copy(),
            self.model.drift,
            np.array(sights),
            tables.reward,
            tables.ending,
            np.concatenate([np.empty((*layout.shape, 0)), *tables.gauges], axis=-1),
            np.array(layout.bands, np.int64),
            np.array(self.context.couplings, float),
            np.array(layout.rewards),
            layout.opening,
        )


def play(
    policy: Policy | Plan,
    believed: World,
    world: World,
    *,
    horizon: int,
    episodes: int,
    key: int,
    guard: tuple[int, int] | None = None,
) -> Floats:
    """The scores of a controller that believes in one world and acts in another.

    `guard` holds its patience with a stuck classifier, and the action that it then falls back on.
    Policies that are given one `key` meet the same luck.
    """
    model = believed.model
    _, levels, grades = model.observation.shape
    links = link_table(model.transition, model.observation**believed.context.temper)
    links = np.einsum("avaoij->avoij", links).copy()
    if policy.reads == "output":
        links[:] = output_links(levels, grades)
    if isinstance(policy, Plan):
        vectors, cuts = policy.values, (policy.last_windows, policy.top_scores)
    else:
        vectors, cuts = policy.vectors[None, None, None], (np.zeros(1), np.zeros(1))
    is_adaptive = vectors.shape[4] > 1
    agent = _Agent(
        vectors,
        np.array(policy.probabilities),
        np.searchsorted(cuts[0][:-1], np.arange(horizon)),
        cuts[1][:-1].copy(),
        model.start.sum(axis=0),
        links,
        believed.tables.reward,
        is_adaptive,
        policy.reads == "belief",
        *(guard if guard and is_adaptive else (_NEVER, 0)),
    )
    scores = np.empty(episodes)
    _play(agent, world._arrays, horizon, key, scores)
    return scores


class _Agent(NamedTuple):
    vectors: Floats
    probabilities: Floats
    stages: Ints
    score_cuts: Floats
    start: Floats
    links: Floats
    reward: Floats
    is_adaptive: bool
    weighs_rewards: bool
    patience: int
    fallback: int


class _World(NamedTuple):
    start: Floats
    first_context: Floats
    first_reward: Floats
    drift: Floats
    sights: Floats
    reward: Floats
    ending: Floats
    gauges: Floats
    """Their tables side by side."""
    bands: Ints
    couplings: Floats
    worth: Floats
    opening: int


@inlined
def _draw(chances: Floats, first: int, count: int, chance: float) -> int:
    drawn, below = 0, 0.0
    for at in range(first, first + count - 1):
        below += chances[at]
        drawn += chance >= below
    return drawn


@inlined
def _coupled(chance: float, other: float, coupling: float) -> float:
    """A draw from [0, 1) that is sometimes the `other` one, or its mirror image."""
    share = abs(coupling)
    if chance >= share:
        return (chance - share) / (1 - share)
    return other if coupling > 0 else 1 - other


@kernel
def _play(agent: _Agent, world: _World, horizon: int, key: int, scores: Floats) -> None:
    vectors, probabilities, stages, score_cuts, _, links, believed_reward = agent[:7]
    start, first_context, first_reward, drift, sights, reward, ending = world[:7]
    gauges, bands, couplings, worth = world[7:11]
    levels, grades, rewards = len(start), sights.shape[3], len(worth)
    stride = _DRAWS + len(bands)
    belief, before = np.empty(levels), np.empty(levels)

    for episode in range(len(scores)):
        draw, sight = episode * horizon * stride, sights[episode % len(sights)]
        level = _draw(start, 0, levels, uniform(key, draw))
        context = _draw(first_context, 0, len(first_context), uniform(key, draw + 1))
        score = worth[_draw(first_reward, 0, rewards, uniform(key, draw + 2))]
        grade = _draw(sight[0, level], 0, grades, uniform(key, draw + 3))
        update_belief(agent.start, links[0, 0], grade, belief)
        situation = same = blind = 0

        for window in range(1, horizon):
            draw += stride
            if uniform(key, draw) < ending[situation, context, level]:
                break
            band = 0
            for cut in score_cuts:
                band += score > cut
            rules = vectors[stages[window - 1], band, min(context, vectors.shape[2] - 1)]
            rule = choose_rule(rules, situation, belief)
            action = draw_action(probabilities, situation, rule, uniform(key, draw + 1))
            if blind >= FALLBACK_AFTER:
                action = agent.fallback

            level = _draw(drift[action, level], 0, levels, uniform(key, draw + 2))
            phase = int(window >= world.opening)
            chances = reward[phase, action, situation, context, level]
            luck = uniform(key, draw + 3)
            earned = _draw(chances, 0, rewards, luck)
            score += worth[earned]

            if agent.is_adaptive:
                former, grade = (
                    grade,
                    _draw(sight[action, level], 0, grades, uniform(key, draw + 4)),
                )
                same = sameness(same, grade, former)
                blind = blind + 1 if same >= agent.patience else 0
                belief, before = before, belief
                update_belief(
                    before, links[action, situation], UNMEASURED if blind else grade, belief
                )
                if agent.weighs_rewards:
                    weigh_belief(belief, believed_reward[phase, action, situation, context], earned)

            moves, first, context = gauges[action, situation, context, level], 0, 0
            for gauge, count in enumerate(bands):
                chance = _coupled(uniform(key, draw + _DRAWS + gauge), luck, couplings[gauge])
                context = context * count + _draw(moves, first, count, chance)
                first += count
            situation = action
        scores[episode] = score
