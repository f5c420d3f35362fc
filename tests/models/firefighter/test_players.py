import numpy as np
import pandas as pd

from cohelm_models.firefighter.players.participant import Participant
from cohelm_models.firefighter.players.population import POPULATIONS, SPANS, Population, Span
from cohelm_models.firefighter.tokens import REMOVE_ALARM
from cohelm_models.task import firefighter_task
from cohelm_offline.simulating import simulate
from tests.models.firefighter.fidelity import (
    crowd_figures,
    fixed_policy_scores,
    lab_figures,
    lab_scores,
    scores,
)

ACTIONS = firefighter_task().actions
LAB = POPULATIONS["lab"]


def played(action, person, population=LAB):
    participant = Participant(0, population, person)
    participant.start_mission()
    participant.play(600, ACTIONS[action])
    return participant


def test_the_lab_scores_like_the_thesiss():
    figures = lab_figures(lab_scores(people=400, seed=2), seed=2)
    assert [figure for figure in figures if not figure.met] == []


def test_the_short_way_to_a_fixed_policys_scores_gives_those_of_simulate():
    for action in ("auto-on", "manual-on"):
        table = simulate(action, people=12, missions=1, seed=2)
        np.testing.assert_equal(fixed_policy_scores(action, 12, seed=2), scores(table.frame))


def test_the_crowd_plays_like_the_real_one(real_data):
    real = pd.read_csv(real_data / "missions" / "windows.csv")
    assert [figure for figure in crowd_figures(real, people=800, seed=2) if not figure.met] == []


def test_every_policy_meets_the_same_fires():
    manual, auto = (played(action, 0).log["burning"] for action in ("manual-on", "auto-off"))
    seconds = min(len(manual), len(auto))
    manual, auto = manual[:seconds].astype(int), auto[:seconds].astype(int)

    free = (manual[:-1] == 0) & (auto[:-1] == 0)
    assert manual[1:][free].sum() > 10
    np.testing.assert_equal(manual[1:][free], auto[1:][free])


def test_every_point_shows_in_the_messages_as_a_fire_gone_out():
    for person in range(60):
        log = played("manual-on", person).log
        assert (log["burning"][:-1] > log["burning"][1:]).sum() == log["score"][-1]


def test_alarms_save_a_player_who_never_looks_at_the_gauges():
    blind = Population(2, 0, SPANS | {"gauge_check_s": Span("vigilance", 1e9, 1e9)})
    lost = {
        action: np.mean([played(action, person, blind).end == "battery" for person in range(40)])
        for action in ("manual-on", "manual-off")
    }
    assert lost["manual-on"] < lost["manual-off"] - 0.3


def test_an_alarm_stops_the_hands_for_some_seconds():
    log = np.concatenate([played("manual-on", person).log for person in range(10)])
    veiled = (log["alarm"][:-1] >= 0) & (log["alarm"][1:] >= 0) & (np.diff(log["elapsed_ms"]) > 0)
    dismissals = (log["events"] == REMOVE_ALARM).any(axis=1)
    assert not log["n_events"][1:][veiled & ~dismissals[1:]].any()
    assert 2 < (log["alarm"] >= 0).sum() / dismissals.sum() < 5


def test_hearts_beat_a_little_faster_in_manual_mode():
    def rate_bpm(action, person):
        return 60 / np.diff(played(action, person).beats_since(0)).mean()

    rises = [rate_bpm("manual-on", person) - rate_bpm("auto-on", person) for person in range(40)]
    assert 1.5 < np.median(rises) < 5


def test_resting_heart_rates_wander_around_a_persons_own():
    def rests_bpm(person):
        participant = Participant(0, LAB, person)
        for _ in range(4):
            start_s = participant.time_s
            participant.rest(60)
            yield 60 / np.diff(participant.beats_since(start_s)).mean()
            participant.start_mission()

    rates = np.array([list(rests_bpm(person)) for person in range(100)])
    ranges = np.ptp(rates, axis=1)
    assert 4 < np.median(ranges) < rates.mean(axis=1).std() * 2
    assert ranges.max() > 20
