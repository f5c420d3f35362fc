"""Simulated episodes of the thesis's adaptive policy beside pomdp-py, on one core, in CPU time.

Run as `python -m tests.benchmarks.episodes`.
"""

import random
import time

import numpy as np
from pomdp_py.utils.interfaces.conversion import AlphaVectorPolicy

from cohelm_models.bundle import load_bundle
from cohelm_offline.selection import evaluate
from cohelm_offline.selection.episodes import simulate_scores
from cohelm_offline.solving.solver import solve
from cohelm_offline.training.planning import as_pomdp
from tests.models.decision.peer import peer_agent, peer_update

POLICY, EPISODES, PEER_EPISODES, TARGET = "pomdp-0.98", 3_000_000, 200, 1e6


def peer_episode(pomdp, planner, horizon):
    agent, end = peer_agent(pomdp, pomdp.start), len(pomdp.states) - 1
    state, score = random.choices(range(end + 1), pomdp.start)[0], 0.0
    for _ in range(horizon):
        action = planner.plan(agent)
        score += pomdp.reward[action, state]
        if (state := agent.transition_model.sample(state, action)) == end:
            break
        peer_update(agent, action, agent.observation_model.sample(state, action))
    return score


def rate(name, run):
    began = time.process_time()
    scores = np.ravel(run())
    speed = len(scores) / (time.process_time() - began)
    error = scores.std() / len(scores) ** 0.5
    print(f"{name}: {speed:,.0f} episodes/s, mean score {scores.mean():.2f} +- {error:.2f}")
    return speed


def main():
    bundle = load_bundle("thesis")
    policy, horizon = bundle.policies[POLICY].policy, bundle.task.horizon
    evaluate(bundle, [POLICY], 10)
    each = EPISODES // len(bundle.posterior)
    ours = min(
        rate("cohelm, nominal model", lambda: evaluate(bundle, [POLICY], EPISODES)[POLICY]),
        rate(
            "cohelm, posterior models",
            lambda: simulate_scores(policy, bundle.model, bundle.posterior, horizon, each, 0),
        ),
    )

    pomdp = as_pomdp(bundle.model, list(bundle.task.actions))
    solution = solve(pomdp, 0.98)
    alphas = list(zip(solution.vectors, solution.actions.tolist(), strict=True))
    planner = AlphaVectorPolicy(alphas, range(len(pomdp.states)))
    random.seed(0)
    peer = rate(
        f"pomdp-py, {len(alphas)} vectors",
        lambda: [peer_episode(pomdp, planner, horizon) for _ in range(PEER_EPISODES)],
    )
    verdict = "met" if ours >= TARGET else "MISSED"
    print(f"{ours / peer:,.0f} times faster; target {TARGET:,.0f} episodes/s: {verdict}")


if __name__ == "__main__":
    main()
