"""Who the simulated players are: lasting traits, drawn from a population."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.dice import keys
from cohelm_models.firefighter.records import Record, blank
from cohelm_models.task import firefighter_task

N_AREAS = len(firefighter_task().areas)
TRAIT_STREAM, WORLD_STREAM, PLAYER_STREAM, POLICY_STREAM = range(4)
REST_STREAM, BODY_STREAM, SENSOR_STREAM = range(4, 7)
"""The second step of a seed path, which keeps apart the uses of one seed."""


class Traits(Record):
    skill: float
    """From 0, a novice, to 1, an expert. The three abilities scatter around it."""

    hesitation_s: float
    """The pause between one arrow key and the next."""
    aim_error_rad: float
    tank_action_s: float
    """The time from one action at the tank to the next."""
    tank_slips: float
    """The share of those actions that are pointless."""
    gauge_check_s: float
    """The mean time between looks at the gauges."""
    mode_notice_s: float
    heat_notice_s: float
    ignorance: float
    """The chance of not grasping, in a mission, that the robot needs charging; likewise water."""
    lapse_s: float
    """How long the player stops playing when their attention goes."""

    push_habit: float
    """How readily they open a tap that is already running."""
    tank_worry: float
    """The level below which the ground tank draws them away from driving."""
    rest_hr_bpm: float
    rest_sdnn_s: float
    load_hr_bpm: float
    """What full workload adds to the heart rate."""
    fixation_s: float
    area_habits: Annotated[Floats, float, N_AREAS]
    """Multiplies the chance of looking at each area."""


@dataclass(frozen=True)
class Span:
    """A trait's value for a novice and for an expert, and the ability that it follows."""

    ability: str
    novice: float
    expert: float

    def at(self, level: float) -> float:
        return float(self.novice * (self.expert / self.novice) ** level)


ABILITIES = ("driving", "tending", "vigilance")
ABILITY_SCATTER = 0.5
SPANS = {
    "hesitation_s": Span("driving", novice=1.8, expert=0.15),
    "aim_error_rad": Span("driving", novice=0.6, expert=0.06),
    "tank_action_s": Span("tending", novice=1.4, expert=0.3),
    "tank_slips": Span("tending", novice=0.8, expert=0.05),
    "gauge_check_s": Span("vigilance", novice=120.0, expert=4.0),
    "mode_notice_s": Span("vigilance", novice=5.0, expert=1.0),
    "heat_notice_s": Span("vigilance", novice=60.0, expert=2.0),
    "ignorance": Span("vigilance", novice=1.5, expert=0.01),
    "lapse_s": Span("vigilance", novice=12.0, expert=0.7),
}


@dataclass(frozen=True)
class Population:
    """Skill is the logistic function of a normal variable with this mean and deviation."""

    skill_mean: float
    skill_sd: float
    spans: Mapping[str, Span] = field(default_factory=lambda: SPANS)

    def person(self, seed: int, person: int) -> Traits:
        random = np.random.default_rng(keys(1, seed, TRAIT_STREAM, person))
        aptitude = random.normal(self.skill_mean, self.skill_sd)
        levels = {name: _logistic(random.normal(aptitude, ABILITY_SCATTER)) for name in ABILITIES}
        traits = blank(Traits)
        traits.skill = _logistic(aptitude)
        for name, span in self.spans.items():
            setattr(traits, name, span.at(levels[span.ability]))
        traits.push_habit = random.uniform(0.1, 0.9)
        traits.tank_worry = random.uniform(15, 55)
        traits.rest_hr_bpm = min(max(random.normal(72, 9), 50), 100)
        traits.rest_sdnn_s = 0.045 * random.lognormal(0, 0.35)
        traits.load_hr_bpm = random.normal(5, 2.5)
        traits.fixation_s = 0.25 * random.lognormal(0, 0.15)
        traits.area_habits = random.lognormal(0, 0.5, N_AREAS)
        return traits


POPULATIONS = {
    "lab": Population(skill_mean=1.0, skill_sd=0.8),
    "crowd": Population(skill_mean=-0.3, skill_sd=1.5),
}


def population_named(name: str) -> Population:
    if name not in POPULATIONS:
        raise CohelmError(f"No population is named {name!r}. Choose {' or '.join(POPULATIONS)}.")
    return POPULATIONS[name]


def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))
