"""Who the simulated players are: lasting traits, drawn from a population."""

import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Annotated

import numpy as np

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.dice import TRAIT_STREAM, keys
from cohelm_models.firefighter.records import Record, blank
from cohelm_models.task import firefighter_task

N_AREAS = len(firefighter_task().areas)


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
    """The chance, certain from 1 up, of a mission spent unaware of charging; likewise of water."""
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
    "hesitation_s": Span("driving", novice=0.9, expert=0.19),
    "aim_error_rad": Span("driving", novice=0.55, expert=0.04),
    "tank_action_s": Span("tending", novice=1.7, expert=0.33),
    "tank_slips": Span("tending", novice=0.75, expert=0.27),
    "gauge_check_s": Span("vigilance", novice=250.0, expert=14.0),
    "mode_notice_s": Span("vigilance", novice=3.0, expert=2.5),
    "heat_notice_s": Span("vigilance", novice=200.0, expert=1.0),
    "ignorance": Span("vigilance", novice=6.0, expert=0.008),
    "lapse_s": Span("vigilance", novice=8.0, expert=0.7),
}
"""Fitted, like the populations below: docs/simulated-players.md says to what."""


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
    "lab": Population(skill_mean=1.35, skill_sd=0.65),
    "crowd": Population(skill_mean=-0.4, skill_sd=1.3),
}


def population_named(name: str) -> Population:
    if name not in POPULATIONS:
        raise CohelmError(f"No population is named {name!r}. Choose {' or '.join(POPULATIONS)}.")
    return POPULATIONS[name]


def _logistic(value: float) -> float:
    return 1 / (1 + math.exp(-value))
