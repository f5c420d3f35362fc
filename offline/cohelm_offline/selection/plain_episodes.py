"""Simulated episodes of a policy, in worlds that may differ from the model it believes in."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.compiled import inlined, kernel
from cohelm_models.decision.belief import link_table, output_links, update_belief
from cohelm_models.decision.chance import uniform
from cohelm_models.decision.model import Ensemble, Model
from cohelm_models.decision.policy import Policy, choose_rule, draw_action

_Indices: TypeAlias = NDArray[Any]
"""Unsigned, which spares a kernel the test for a negative index at every access."""

_ABREAST = 128
"""Episodes that advance together, so that the processor never waits on any one of them."""


class _Agent(NamedTuple):
    vectors: Floats
    probabilities: Floats
    likeliest: _Indices
    start: Floats
    links: Floats


class _Worlds(NamedTuple):
    """M worlds of S states. An action in a state, row `a * S + s`, has at most W outcomes."""

    start_limits: Floats
    """(M, S), cumulative."""
    limits: Floats
    """(M, A * S, W), cumulative. A draw beyond the last ends the mission."""
    next_states: _Indices
    """(A * S, W)"""
    next_links: _Indices
    """(A * S, W): what the agent sees of the outcome, as an index into its links."""
    rewards: Floats
    """(M, S)"""


def simulate_scores(
    policy: Policy, believed: Model, worlds: Ensemble, horizon: int, episodes: int, key: int
) -> Floats:
    """(M, episodes): undiscounted scores in each world, with the belief following `believed`.

    As in Table 6.8 of Angelotti 2023, every window earns its expected reward, the first is spent
    in the start situation whatever the policy, and observations begin with the second. Policies
    that are given one `key` meet the same luck, which sharpens comparisons between them.
    """
    levels = believed.start.shape[1]
    links = link_table(believed.transition, believed.observation)
    if policy.reads == "output":
        links[:] = output_links(levels, believed.observation.shape[2])
    agent = _Agent(
        policy.vectors,
        policy.probabilities,
        policy.probabilities.argmax(axis=2).astype(np.uint32),
        believed.start.sum(axis=0),
        links.reshape(-1, levels, levels),
    )
    tables = _tabulate(worlds)
    scores = np.empty((len(worlds), episodes))
    # A tuple's length is part of its type, so the kernel is compiled with these loops unrolled.
    _play((0,) * levels, (0,) * tables.limits.shape[2], agent, tables, horizon, key, scores)
    return scores


def _tabulate(worlds: Ensemble) -> _Worlds:
    """List the possible outcomes, so that one draw settles the next state and its observation."""
    count, situations, levels, observations = worlds.observation.shape
    joint = worlds.transition[..., None] * worlds.observation[:, None, None, None]
    joint = joint.reshape(count, -1, situations * levels * observations)
    possible = joint.any(axis=0)
    width = max(possible.sum(axis=1).max(), 1)
    outcomes = np.argsort(~possible, axis=1, kind="stable")[:, :width]
    states, seen = np.divmod(outcomes, observations)
    departures = np.arange(len(outcomes))[:, None] // levels
    links = (departures * situations + states // levels) * (observations + 1) + seen
    return _Worlds(
        worlds.start.reshape(count, -1).cumsum(axis=1),
        np.ascontiguousarray(np.take_along_axis(joint, outcomes[None], axis=2).cumsum(axis=2)),
        states.astype(np.uint32),
        links.astype(np.uint32),
        worlds.reward.reshape(count, -1),
    )


@inlined
def _limits_passed(limits: Floats, row: Any, width: int, chance: float) -> np.uint32:
    passed = 0
    for at in range(width):
        passed += chance >= limits[row, at]
    return np.uint32(passed)


@kernel
def _play(
    each_level: tuple[int, ...],
    each_outcome: tuple[int, ...],
    agent: _Agent,
    worlds: _Worlds,
    horizon: int,
    key: int,
    scores: Floats,
) -> None:
    vectors, probabilities, likeliest, start, links = agent
    start_limits, all_limits, next_states, next_links, rewards = worlds
    levels, width, n_states = len(each_level), len(each_outcome), rewards.shape[1]
    stochastic = (probabilities % 1).any()
    belief, updated, beliefs = np.empty(levels), np.empty(levels), np.empty((_ABREAST, levels))
    episodes: _Indices = np.empty(_ABREAST, np.uint32)
    states, rows, seen = episodes.copy(), episodes.copy(), episodes.copy()

    for world in range(len(scores)):
        limits, reward, score = all_limits[world], rewards[world], scores[world]
        for first in range(0, len(score), _ABREAST):
            # Each episode owns two draws a window: one for the world, then one for the policy.
            draws, stride = world * len(score) * 2 * horizon, 2 * horizon
            alive = min(_ABREAST, len(score) - first)
            for lane in range(alive):
                episodes[lane] = first + lane
                chance = uniform(key, draws + episodes[lane] * stride)
                states[lane] = _limits_passed(start_limits, world, n_states - 1, chance)
                score[first + lane] = reward[states[lane]]
                for level in range(levels):
                    beliefs[lane, level] = start[level]

            for _ in range(1, horizon):
                draws += 2
                # The policy acts.
                for lane in range(alive):
                    situation = states[lane] // np.uint32(levels)
                    for level in range(levels):
                        belief[level] = beliefs[lane, level]
                    rule = choose_rule(vectors, situation, belief)
                    action = likeliest[situation, np.uint32(rule)]
                    if stochastic:
                        chance = uniform(key, draws + episodes[lane] * stride + 1)
                        action = np.uint32(draw_action(probabilities, situation, rule, chance))
                    rows[lane] = action * n_states + states[lane]

                # The world moves, and the episodes that go on close ranks.
                kept = np.uint32(0)
                for lane in range(alive):
                    episode, row = episodes[lane], rows[lane]
                    at = _limits_passed(limits, row, width, uniform(key, draws + episode * stride))
                    if at < width:
                        episodes[kept], states[kept] = episode, next_states[row, at]
                        score[episode] += reward[states[kept]]
                        seen[kept] = next_links[row, at]
                        for level in range(levels):
                            beliefs[kept, level] = beliefs[lane, level]
                        kept += np.uint32(1)
                alive = int(np.int64(kept))

                # The belief follows.
                for lane in range(alive):
                    for level in range(levels):
                        belief[level] = beliefs[lane, level]
                    update_belief(belief, links, seen[lane], updated)
                    for level in range(levels):
                        beliefs[lane, level] = updated[level]
