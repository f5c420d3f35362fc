"""A domain, ready to run: its states, its decisions, and what they lead to under each model."""

from functools import lru_cache
from typing import Literal, TypeAlias

import numpy as np

from cohelm_models.arrays import Ints
from cohelm_models.meta.roles import Step
from cohelm_offline.meta import steps
from cohelm_offline.meta.domain import Domain
from cohelm_offline.meta.grounding import Grounding
from cohelm_offline.meta.unknowns import Model, Unknowns

State: TypeAlias = bytes
"""The row that `steps` describes."""
Outcomes: TypeAlias = list[tuple[float, Step[State]]]
"""Each with its chance."""


def as_row(state: State) -> Ints:
    return np.frombuffer(state, np.int64).copy()


class Process:
    def __init__(self, domain: Domain) -> None:
        self.domain, self.unknowns = domain, Unknowns(domain)
        self._ground = ground = Grounding(domain)
        self._words = -(-len(ground.facts) // 64)
        self._operators = ground.decisions + ground.rules + ground.finishes
        self._masks = np.array([[*map(self._packed, one[:4])] for one in self._operators])
        self._timers = np.array([one.timer for one in self._operators], np.int64)
        self._rewards = np.array([one.reward for one in self._operators], float)
        self._any_model = self.unknowns.draw(np.random.default_rng(0))
        self._room = steps.room_for_outcomes(self._words + steps.SLOTS)
        self.dynamics = lru_cache(2_000)(self._dynamics)
        self.decisions = lru_cache(100_000)(self._decisions)
        self.outcomes = lru_cache(200_000)(self._outcomes)

    def start(self, model: Model) -> State:
        row = np.concatenate([self._packed(self._ground.start), np.zeros(steps.SLOTS, np.int64)])
        steps.chain(self.dynamics(model), row)
        return row.tobytes()

    def end(self, state: State) -> Literal["success", "failure"] | None:
        if state[0] & steps.SUCCESS:
            return "success"
        return "failure" if state[0] & steps.FAILURE else None

    def is_busy(self, state: State) -> bool:
        """Whether no activity can begin."""
        return all(one == steps.WAIT or self._timers[one] < 0 for one in self.decisions(state))

    def action_names(self, state: State) -> list[str]:
        decisions = self.decisions(state)
        return ["wait" if one == steps.WAIT else self._operators[one].name for one in decisions]

    def running(self, state: State) -> dict[str, int]:
        """For how many seconds each activity has."""
        timers = (divmod(one, steps.CLOCK) for one in as_row(state)[self._words :].tolist() if one)
        return {self._ground.activities[number - 1][0]: seconds for number, seconds in timers}

    def facts(self, state: State) -> list[str]:
        bits, running = int.from_bytes(state, "little"), self.running(state)
        held = (fact for fact, bit in self._ground.facts.items() if bits >> bit & 1)
        return sorted(fact for fact in held if fact not in running)

    def _packed(self, facts: int) -> Ints:
        return as_row(facts.to_bytes(8 * self._words, "little"))

    def _dynamics(self, model: Model) -> steps.Dynamics:
        """Unknown facts never change, so a model keeps or drops each rule once and for all."""
        facts, chosen = self.unknowns.facts(model), self.unknowns.spelt_out(model)
        kept = [
            at
            for at, one in enumerate(self._operators)
            if not one.hidden or all((fact in facts) == is_so for fact, is_so in one.hidden.items())
        ]

        def number(given: float | str) -> float:
            return float(chosen[given][0]) if isinstance(given, str) else given

        activities = [activity for _, activity in self._ground.activities]
        return steps.Dynamics(
            self._masks[kept],
            self._timers[kept],
            self._rewards[kept],
            len(self._ground.decisions),
            len(kept) - len(self._ground.finishes),
            np.array([number(activity.seconds) for activity in activities], np.int64),
            np.array([number(activity.chance) for activity in activities], float),
            float(self.domain.reward.second_cost),
        )

    def _decisions(self, state: State) -> list[int]:
        found = np.empty(len(self._ground.decisions) + 1, np.int64)
        count = steps.list_decisions(self.dynamics(self._any_model), as_row(state), found)
        return [int(decision) for decision in found[:count]]

    def _outcomes(self, model: Model, state: State, action: int) -> Outcomes:
        decision, (rows, chances, rewards) = self.decisions(state)[action], self._room
        count, passed = steps.list_outcomes(
            self.dynamics(model), as_row(state), decision, rows, chances, rewards
        )
        afters = (rows[one].tobytes() for one in range(count))
        return [
            (chances.item(one), Step(after, rewards.item(one), self.end(after), passed))
            for one, after in enumerate(afters)
        ]


class Simulation:
    """The world, in which `truth` holds."""

    def __init__(self, process: Process, truth: Model, seed: int | np.random.Generator = 0) -> None:
        self._process, self._truth = process, truth
        self._generator, self._steps = np.random.default_rng(seed), 0

    def start(self) -> State:
        self._steps = 0
        return self._process.start(self._truth)

    def step(self, state: State, action: int) -> Step[State]:
        chances, outcomes = zip(*self._process.outcomes(self._truth, state, action), strict=True)
        step: Step[State] = outcomes[
            self._generator.choice(len(chances), p=chances) if len(chances) > 1 else 0
        ]
        self._steps += 1
        if self._steps >= self._process.domain.horizon and not step.end:
            return step._replace(end="failure")
        return step
