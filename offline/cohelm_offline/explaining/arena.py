"""The thesis's Arena, three against three, as a game between one team's policies and attributes."""

from collections.abc import Callable

import numpy as np

from cohelm_models.arrays import Bools, Floats, Ints
from cohelm_models.errors import CohelmError
from cohelm_offline.explaining import arena_rules as rules
from cohelm_offline.explaining.games import Game
from cohelm_offline.explaining.graphs import Agent, knowledge_graph
from cohelm_offline.user_code import describe_failure, load_named

ROLES = ("warrior", "mage", "priest")
ITEMS = ("max_health", "policy", "attack_power", "healing_power", "control_chance")
POLICIES = {"random": rules.RANDOM, "smart": rules.SMART, "no-op": rules.NO_OP}

Policy = Callable[[str, dict[str, int], dict[str, int], float], str | None]
"""From the acting role, the health of its side and of the other, and a draw from [0, 1), to the
role that it aims at, or None. It has no memory: matches that stand alike share one answer."""

_TARGETS = {None: rules.NOBODY} | {role: at for at, role in enumerate(ROLES)}
_PLACE_VALUES = (rules.FULL_HEALTH + 1) ** np.arange(rules.STEP + 1)


def arena_game(team: str | Policy, enemy: str | Policy) -> Game:
    """An absent attribute is 0, and an absent policy does nothing. The enemy is always whole."""
    sides = (team, enemy)
    for side in sides:
        if not callable(side) and side not in POLICIES:
            raise CohelmError(
                f"No Arena policy is named {side!r}. Choose from {', '.join(POLICIES)}, or give "
                "a function of your own as FILE.py:NAME."
            )
    policies = np.array([POLICIES[side] if isinstance(side, str) else rules.OWN for side in sides])
    own = {at: side for at, side in enumerate(sides) if callable(side)}

    def scores(coalitions: Bools, seed: int) -> Floats:
        present = coalitions.reshape(-1, len(ROLES), len(ITEMS))
        states, draws = rules.new_matches(present), rules.draws_of(seed)
        results = np.full(len(states), np.nan)
        while True:
            rules.advance(present, policies, draws, states, results)
            if not len(paused := np.flatnonzero(np.isnan(results))):
                return results
            positions = states[paused, : rules.STEP + 1] @ _PLACE_VALUES
            _, firsts, alike = np.unique(positions, return_index=True, return_inverse=True)
            answers = _ask(own, states[paused[firsts]], draws)
            states[paused, rules.ANSWER] = answers[alike]

    return Game(
        [f"{role}.{item}" for role in ROLES for item in ITEMS],
        scores,
        knowledge_graph(*(Agent(role, ITEMS[:1], ITEMS[2:]) for role in ROLES)),
    )


def policy_named(name: str) -> str | Policy:
    """A built-in policy's name, or the function in `file.py` or `file.py:name`."""
    if ".py" not in name.lower():
        return name.lower()
    policy: Policy = load_named(name, "policy")
    if not callable(policy):
        raise CohelmError(f"The policy in {name} must be a function.")
    return policy


def _ask(policies: dict[int, Policy], states: Ints, draws: Floats) -> Ints:
    answers = []
    for state in states.tolist():
        side, role = divmod(state[rules.ACTOR], len(ROLES))
        health = [dict(zip(ROLES, state[at : at + 3], strict=True)) for at in (0, 3)]
        draw = float(draws[state[rules.STEP], 0])
        try:
            target = policies[side](ROLES[role], health[side], health[1 - side], draw)
        except Exception as error:
            raise CohelmError(f"The policy failed: {describe_failure(error)}") from error
        if not isinstance(target, str | None) or target not in _TARGETS:
            raise CohelmError(f"A policy returns {', '.join(ROLES)} or None, not {target!r}.")
        answers.append(_TARGETS[target])
    return np.array(answers)
