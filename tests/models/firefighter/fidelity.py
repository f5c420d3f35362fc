"""The figures that simulated players are calibrated to, for the tests and the benchmark."""

from typing import NamedTuple

import numpy as np
from scipy.stats import ks_2samp

from cohelm_models.firefighter.players.participant import Participant
from cohelm_models.firefighter.players.population import POPULATIONS
from cohelm_models.task import firefighter_task
from cohelm_offline.simulating import simulate

ACTIONS = firefighter_task().actions
LAB_MEAN_SCORES = {"random": (17, 23), "auto-on": (23.6, 27.6), "manual-on": (20.7, 24.7)}
"""Around Tables 6.1 and 6.12 of Angelotti 2023."""


class Figure(NamedTuple):
    name: str
    value: float
    low: float
    high: float

    @property
    def met(self):
        return self.low <= self.value <= self.high


def scores(frame):
    return frame.groupby("mission")["fires"].sum().to_numpy()


def fixed_policy_scores(action, people, seed):
    """Those that `simulate` gives, without the features that take most of its time."""
    played = [Participant(seed, POPULATIONS["lab"], person) for person in range(people)]
    for participant in played:
        participant.start_mission()
        participant.play(600, ACTIONS[action])
    return np.array([participant.log["score"][9::10][-1] for participant in played])


def lab_scores(people, seed):
    """One simulated mission a person under each policy."""
    return {
        policy: fixed_policy_scores(policy, people, seed)
        if policy in ACTIONS
        else scores(simulate(policy, people=people, missions=1, seed=seed).frame)
        for policy in LAB_MEAN_SCORES
    }


def lab_figures(played, seed):
    for policy, (low, high) in LAB_MEAN_SCORES.items():
        yield Figure(f"mean score, {policy}", played[policy].mean(), low, high)
    others_sd = min(played["random"].std(), played["manual-on"].std())
    yield Figure("sd, auto-on", played["auto-on"].std(), 0, others_sd)

    # Ranked by their skill: ranking by a score would favour the policy that gave it.
    skill = [POPULATIONS["lab"].person(seed, n).skill for n in range(len(played["random"]))]
    best = skill >= np.quantile(skill, 0.9)
    elsewhere = max(played["random"][best].mean(), played["auto-on"][best].mean())
    yield Figure("best tenth, manual-on", played["manual-on"][best].mean(), elsewhere, np.inf)


def crowd_figures(real, people, seed):
    """The simulated crowd under `random`, against a window table of real missions."""
    crowd = simulate("random", population="crowd", people=people, missions=1, seed=seed).frame
    distance = ks_2samp(scores(crowd), scores(real), method="asymp").statistic
    yield Figure("Kolmogorov-Smirnov distance of scores", distance, 0, 0.12)

    for end in ("time", "battery", "heat"):
        ours, theirs = ((f.groupby("mission")["end"].first() == end).mean() for f in (crowd, real))
        yield Figure(f"share ended by {end}", ours, theirs - 0.1, theirs + 0.1)
    for mode in ("manual", "auto"):
        for feature in ("nav", "tank", "fires"):
            ours, theirs = (f.loc[f["mode"] == mode, feature].mean() for f in (crowd, real))
            yield Figure(f"{feature} a window, {mode}", ours, 0.75 * theirs, 1.25 * theirs)
