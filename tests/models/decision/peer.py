"""A `Pomdp` as pomdp-py's agent, written with nothing but pomdp-py's own machinery."""

import random
from types import SimpleNamespace

import pomdp_py


class Table:
    """Serves as a transition or an observation model, over plain indices."""

    def __init__(self, table):
        self.rows = table.tolist()

    def probability(self, outcome, state, action):
        return self.rows[action][state][outcome]

    def sample(self, state, action):
        row = self.rows[action][state]
        return random.choices(range(len(row)), row)[0]


def peer_agent(pomdp, belief):
    return SimpleNamespace(
        belief=pomdp_py.Histogram(dict(enumerate(map(float, belief)))),
        transition_model=Table(pomdp.transition),
        observation_model=Table(pomdp.observation),
    )


def peer_update(agent, action, observation):
    agent.belief = pomdp_py.update_histogram_belief(
        agent.belief, action, observation, agent.observation_model, agent.transition_model
    )
