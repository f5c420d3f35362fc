"""The first half of the default recipe: from a window table to models of the team."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from cohelm_models.decision.chance import seeds_of
from cohelm_models.decision.context import Context
from cohelm_models.decision.model import Ensemble
from cohelm_models.decision.policy import Policy
from cohelm_models.windows import WindowTable
from cohelm_offline.selection.workers import Workers
from cohelm_offline.selection.worlds import World
from cohelm_offline.training import gauges, levels
from cohelm_offline.training.evidence import Testimony, gather_evidence
from cohelm_offline.training.missions import Missions
from cohelm_offline.training.observations import count_cells
from cohelm_offline.training.options import Options
from cohelm_offline.training.teams import Team, Teams

_HELD_MISSIONS = 6
"""A fixed policy counts as tried once this many missions have held its action throughout."""


@dataclass(frozen=True, eq=False)
class Learned:
    missions: Missions
    testimony: Testimony
    gauge_gains: dict[str, float]
    foresights: dict[levels.Kind, float]
    teams: Teams
    halves: list[Team]

    @cached_property
    def context(self) -> Context:
        return self.teams.context(self.halves)

    @cached_property
    def world(self) -> World:
        """The nominal one."""
        return World(self.teams.nominal.model, self.context.nominal, self.context)

    @cached_property
    def posterior(self) -> Ensemble:
        return Ensemble.of([half.model for half in self.halves])

    @cached_property
    def logged_policy(self) -> Policy:
        """How often each action followed each situation in the training missions."""
        follows, actions = ~self.missions.firsts, self.missions.table.situations
        shape = self.context.layout.shape
        counts = count_cells(shape[:2], np.roll(actions, 1)[follows], actions[follows]) + 1e-9
        chances = counts / counts.sum(axis=1, keepdims=True)
        return Policy(np.zeros((shape[1], 1, shape[3])), chances[:, None])

    @cached_property
    def tried_actions(self) -> list[int]:
        """The fixed policies that were run. The value of any other is an extrapolation."""
        missions, count = self.missions, self.context.layout.shape[0]
        follows = ~missions.firsts
        cells = missions.missions[follows], missions.table.situations[follows]
        taken = count_cells((len(missions.scores), count), *cells)
        is_held = (taken == taken.sum(axis=1, keepdims=True)) & (
            taken >= missions.table.task.horizon / 4
        )
        return list(np.flatnonzero(is_held.sum(axis=0) >= _HELD_MISSIONS).tolist())


def learn(
    table: WindowTable, options: Options, models: int, seed: int, workers: Workers
) -> Learned:
    for_trees, for_gauges, for_levels, for_halves = map(
        np.random.default_rng, seeds_of(seed).spawn(4)
    )
    missions = Missions(table)
    testimony = gather_evidence(missions, options.grades, options.all_sensors, for_trees, workers)
    witnesses = testimony.witnesses
    layout, gains = gauges.plain_layout(missions), dict[str, float]()
    if options.gauges:
        layout, gains = gauges.choose_gauges(missions, for_gauges, workers)
    kind, foresights = levels.choose_kind(
        missions, layout, witnesses, options.levels, options.tempers, for_levels, workers
    )
    teams = Teams(levels.Learner(missions, layout, witnesses, kind))
    halves = teams.halves(models, for_halves, workers)
    return Learned(missions, testimony, gains, foresights, teams, halves)
