"""One model's dynamics, compiled.

A state is a row of words of facts, then `SLOTS` timers, largest first. A timer holds an activity's
number and the seconds that it has run: those that are left would give the model away.
"""

from typing import NamedTuple

import numpy as np

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import inlined, kernel
from cohelm_models.errors import CohelmError

SLOTS = 6
"""How many activities can run at once."""
MAX_OUTCOMES = 2**SLOTS
SUCCESS, FAILURE = 1, 2
"""Bits of a state's first word."""
WAIT = -1
CLOCK = 2**32
"""A timer is the activity's number, from 1, times this, plus its seconds."""

_NEEDS, _FORBIDS, _ADDS, _DELETES = range(4)
_MOST_PASSES = 1_000
_ENDLESS = "The domain's rules undo one another without end. Make each remove what sets it off."


class Dynamics(NamedTuple):
    masks: Ints
    """(operators, 4, words): the decisions, then the rules, then two finishes for each activity."""
    timers: Ints
    rewards: Floats
    first_rule: int
    first_finish: int
    seconds: Ints
    chances: Floats
    second_cost: float


@inlined
def _applies(masks: Ints, timers: Ints, operator: int, state: Ints) -> bool:
    for word in range(masks.shape[2]):
        if (~state[word] & masks[operator, _NEEDS, word]) | (
            state[word] & masks[operator, _FORBIDS, word]
        ):
            return False
    timer = timers[operator]
    if timer < 0:
        # What began this instant cannot be stopped, or decisions could go round in no time.
        for slot in range(masks.shape[2], len(state)):
            if state[slot] == -timer * CLOCK:
                return False
    return bool(timer <= 0 or state[-1] == 0)


@inlined
def _apply(masks: Ints, timer: int, operator: int, state: Ints) -> bool:
    """Returns whether a fact changed."""
    words, has_changed = masks.shape[2], False
    for word in range(words):
        after = state[word] & ~masks[operator, _DELETES, word] | masks[operator, _ADDS, word]
        has_changed |= after != state[word]
        state[word] = after
    if timer > 0:
        slot = len(state) - 1
        while slot > words and state[slot - 1] < timer * CLOCK:
            state[slot] = state[slot - 1]
            slot -= 1
        state[slot] = timer * CLOCK
    elif timer < 0:
        for slot in range(words, len(state)):
            if state[slot] // CLOCK <= -timer:
                state[slot] = state[slot + 1] if slot + 1 < len(state) else 0
    return has_changed


@kernel
def list_decisions(dynamics: Dynamics, state: Ints, decisions: Ints) -> int:
    """Fills `decisions`, and returns their number. WAIT comes first, if anything runs."""
    masks, timers, count = dynamics.masks, dynamics.timers, 0
    if state[-SLOTS]:
        decisions[0], count = WAIT, 1
    for operator in range(dynamics.first_rule):
        if _applies(masks, timers, operator, state):
            decisions[count] = operator
            count += 1
    return count


@kernel
def chain(dynamics: Dynamics, state: Ints) -> float:
    """Fire rules in place until none changes anything, and return their reward."""
    masks, timers, reward = dynamics.masks, dynamics.timers, 0.0
    for _ in range(_MOST_PASSES):
        has_fired = False
        for rule in range(dynamics.first_rule, dynamics.first_finish):
            if _applies(masks, timers, rule, state) and _apply(masks, timers[rule], rule, state):
                reward += dynamics.rewards[rule]
                has_fired = True
                break
        if state[0] & (SUCCESS | FAILURE):
            return reward
        if not has_fired:
            if not state[-SLOTS]:
                for operator in range(dynamics.first_rule):
                    if _applies(masks, timers, operator, state):
                        return reward
                state[0] |= FAILURE  # Nothing runs, and nothing can begin.
            return reward
    raise CohelmError(_ENDLESS)


@kernel
def list_outcomes(
    dynamics: Dynamics, state: Ints, decision: int, afters: Ints, chances: Floats, rewards: Floats
) -> tuple[int, int]:
    """Fills the last three. Returns the number of outcomes, and the seconds that pass."""
    masks, words = dynamics.masks, len(state) - SLOTS
    for word in range(len(state)):
        afters[0, word] = state[word]
    chances[0], count, passed = 1.0, 1, 0
    if decision != WAIT:
        _apply(masks, dynamics.timers[decision], decision, afters[0])
    else:
        running, passed = 0, CLOCK
        while running < SLOTS and state[words + running]:
            timer = state[words + running]
            passed = min(passed, max(1, dynamics.seconds[timer // CLOCK - 1] - timer % CLOCK))
            running += 1
        for slot in range(words, words + running):
            afters[0, slot] += passed
        for slot in range(words + running - 1, words - 1, -1):
            activity = state[slot] // CLOCK - 1
            if state[slot] % CLOCK + passed < dynamics.seconds[activity]:
                continue
            chance, done = dynamics.chances[activity], dynamics.first_finish + 2 * activity
            if 0 < chance < 1:
                for one in range(count):
                    for word in range(len(state)):
                        afters[count + one, word] = afters[one, word]
                    chances[count + one] = chances[one] * (1 - chance)
                    chances[one] *= chance
            first_failed = count if chance else 0
            count *= 2 if 0 < chance < 1 else 1
            for one in range(count):
                _apply(masks, -activity - 1, done + (one >= first_failed), afters[one])
    for one in range(count):
        rewards[one] = chain(dynamics, afters[one]) - passed * dynamics.second_cost
    return count, passed


@kernel
def room_for_outcomes(width: int) -> tuple[Ints, Floats, Floats]:
    return np.empty((MAX_OUTCOMES, width), np.int64), np.empty(MAX_OUTCOMES), np.empty(MAX_OUTCOMES)
