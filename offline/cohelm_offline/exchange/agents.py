"""Models and bundles as pomdp-py's agent, environment and planner.

States, actions and observations are pomdp-py's simple ones, holding their names, or with visible
context what `context_models` defines. Everything draws from the `random` module, as pomdp-py does.
"""

import random
from collections.abc import Sequence
from itertools import accumulate
from typing import Any

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.bundle import Bundle
from cohelm_models.decision.policy import SELECTED, choose_rule
from cohelm_models.decision.pomdp import Pomdp, SparseRows
from cohelm_models.errors import CohelmError
from cohelm_offline.exchange import context_models
from cohelm_offline.exchange.candidates import nominal_pomdp
from cohelm_offline.exchange.context_policy import ContextPolicy
from cohelm_offline.exchange.extra import ENDED, Agent, Item, pomdp_py, templates


def to_agent(source: Bundle | Pomdp) -> Agent:
    """An agent with a model, or a bundle's nominal one, and its start belief as a histogram."""
    if isinstance(source, Bundle) and source.context:
        return pomdp_py.Agent(
            context_models.start_belief(source),
            _AnyAction([*map(templates.SimpleAction, source.situations)]),
            context_models.Transitions(source, source.context),
            context_models.Observations(source),
            context_models.Rewards(source.context),
        )
    pomdp = nominal_pomdp(source) if isinstance(source, Bundle) else source
    states = [*map(templates.SimpleState, pomdp.states)]
    actions = [*map(templates.SimpleAction, pomdp.actions)]
    observations = [*map(templates.SimpleObservation, pomdp.observations)]
    pairs = [(state, action) for action in pomdp.actions for state in pomdp.states]
    return pomdp_py.Agent(
        pomdp_py.Histogram(dict(zip(states, pomdp.start.tolist(), strict=True))),
        _AnyAction(actions),
        _Transitions(pomdp.transition_rows, pairs, states),
        _Observations(pomdp.observation_rows, pairs, observations),
        _Rewards(dict(zip(pairs, pomdp.reward.ravel().tolist(), strict=True))),
    )


def to_environment(agent: Agent) -> Any:
    """A world that follows the agent's model, in a state drawn from its belief."""
    [state] = draw_states(agent, 1)
    return pomdp_py.Environment(state, agent.transition_model, agent.reward_model)


def draw_states(agent: Agent, count: int) -> list[Item]:
    chances = agent.belief.get_histogram()
    return random.choices(list(chances), list(chances.values()), k=count)


class ExactBeliefPlanner(pomdp_py.Planner):  # type: ignore[misc]
    """A planner that keeps its agent's histogram by pomdp-py's own Bayes' rule."""

    def updates_agent_belief(self) -> bool:
        return True

    def update(self, agent: Agent, real_action: Item, real_observation: Item) -> None:
        models = agent.observation_model, agent.transition_model
        states = agent.observation_model.states_showing(real_observation)
        belief = pomdp_py.update_histogram_belief(
            agent.belief, real_action, real_observation, *models, next_state_space=states
        )
        if not any(belief.get_histogram().values()):
            raise CohelmError(f"The model rules out {real_observation} after {real_action}.")
        agent.set_belief(belief)


class BundlePlanner(ExactBeliefPlanner):
    """Any of a bundle's policies, for one agent of that bundle at a time."""

    def __init__(self, bundle: Bundle, policy: str = SELECTED) -> None:
        self._policy = bundle.policies[bundle.resolve(policy)].policy
        self._shape = bundle.model.start.shape
        self._updated_belief, self._output = None, 0
        self._in_context = bundle.context and ContextPolicy(bundle, bundle.context, self._policy)

    def update(self, agent: Agent, real_action: Item, real_observation: Item) -> None:
        super().update(agent, real_action, real_observation)
        self._updated_belief = agent.belief
        if not self._in_context:
            self._output = agent.all_observations.index(real_observation) % self._shape[1]
        elif real_observation.data != ENDED:
            self._in_context.see(real_observation.data)

    def plan(self, agent: Agent) -> Item:
        chances = self._in_context.chances() if self._in_context else self._chances(agent)
        return random.choices(agent.all_actions, chances.tolist())[0]

    def _chances(self, agent: Agent) -> Floats:
        *playing, _ended = (agent.belief[state] for state in agent.all_states)
        belief = np.reshape(playing, self._shape)
        situation = int(belief.sum(axis=1).argmax())
        held = belief[situation]
        # Any other belief is a new mission's, in which nothing has been seen yet.
        if self._policy.reads == "output" and agent.belief is self._updated_belief:
            held = np.eye(len(held))[self._output]
        rule = choose_rule(self._policy.vectors_at(0, 0, 0), situation, held)
        return np.asarray(self._policy.probabilities[situation, rule])


class _Chances:
    """A distribution over `outcomes` for each pair of a state's and an action's names."""

    def __init__(
        self, rows: SparseRows, pairs: Sequence[tuple[str, str]], outcomes: list[Item]
    ) -> None:
        self._outcomes = outcomes
        self._chances: dict[tuple[str, str], dict[Item, float]] = {}
        for pair, first, last in zip(pairs, rows.indptr[:-1], rows.indptr[1:], strict=True):
            possible = (outcomes[column] for column in rows.indices[first:last])
            self._chances[pair] = dict(zip(possible, rows.data[first:last].tolist(), strict=True))
        self._draws = {
            pair: (list(row), list(accumulate(row.values()))) for pair, row in self._chances.items()
        }

    def probability(self, outcome: Item, state: Item, action: Item) -> float:
        return self._chances[state.data, action.name].get(outcome, 0.0)

    def sample(self, state: Item, action: Item) -> Item:
        possible, limits = self._draws[state.data, action.name]
        return random.choices(possible, cum_weights=limits)[0]


class _Transitions(_Chances, pomdp_py.TransitionModel):  # type: ignore[misc]
    def get_all_states(self) -> list[Item]:
        return self._outcomes


class _Observations(_Chances, pomdp_py.ObservationModel):  # type: ignore[misc]
    def get_all_observations(self) -> list[Item]:
        return self._outcomes

    def states_showing(self, observation: Item) -> None:
        """Any may, so the belief keeps all that it has."""


class _Rewards(pomdp_py.RewardModel):  # type: ignore[misc]
    def __init__(self, expected: dict[tuple[str, str], float]) -> None:
        self._expected = expected

    def sample(self, state: Item, action: Item, next_state: Item) -> float:
        return self._expected[state.data, action.name]


class _AnyAction(templates.UniformPolicyModel):  # type: ignore[misc]
    def rollout(self, state: Item, history: object = None) -> Item:
        """Several times as fast as the one inherited, and POMCP does little else."""
        return random.choice(self.actions)
