from cohelm_models.journal import (
    Acknowledged,
    BundleReference,
    Decided,
    Ended,
    Incident,
    Overridden,
    Started,
)
from cohelm_service.browsing.drivers import title_of
from cohelm_service.browsing.health import health_of
from cohelm_service.browsing.review import review_of
from tests.streams import TASK


def started(policy, bundle="a"):
    return Started(
        mission="m",
        started_at="",
        cohelm_version="",
        participant="P01",
        policy=policy,
        seed=0,
        bundle=BundleReference(name=bundle, hash=bundle),
        rest={},
        task=TASK,
    )


def decided(window, **changes):
    """Labels and actions alternate, unless they are given."""
    action = ("manual-on", "auto-on")[window % 2]
    usual = {
        "mission": "m",
        "window": window,
        "start_s": 500.0,
        "end_s": 510.0,
        "seq": window + 2,
        "applied": TASK.start_settings,
        "features": {"nav": window},
        "measures": {},
        "observation": window % 2,
        "evidence": 0.5,
        "belief": 0.5,
        "score": 0,
        "action": action,
        "settings": TASK.actions[action],
        "probabilities": {action: 1.0},
        "missing": (),
        "fallback": False,
        "overridden": False,
        "received": {},
        "offsets_s": {},
    }
    return Decided(**usual | changes)


def warnings_of(policy, windows=40, **changes):
    [health] = health_of([(started(policy), [decided(at, **changes) for at in range(windows)])])
    return health.warnings


def test_constant_labels_constant_policies_and_doubts_each_give_a_warning():
    assert warnings_of("mdp") == []
    assert "one label in 100% of 40" in warnings_of("mdp", observation=1)[0]
    assert "mdp chose auto-on in 100%" in warnings_of("mdp", action="auto-on")[0]
    assert "nav was unlike any" in warnings_of("mdp", doubted=("nav",))[0]


def test_no_warning_for_a_fixed_policy_an_override_or_a_few_windows():
    assert warnings_of("auto-on", action="auto-on") == []
    assert warnings_of("mdp", action="auto-on", overridden=True) == []
    assert warnings_of("mdp", windows=5, action="auto-on", observation=1) == []


def test_bundles_are_judged_apart_and_drift_is_in_standard_deviations():
    step = [decided(at, features={"nav": 10 * (at >= 20), "HRn": None}) for at in range(40)]
    first, second = health_of([(started("mdp"), step), (started("mdp", "b"), [decided(0)])])
    features = {each.feature: each for each in first.features}
    assert (first.windows, second.windows) == (40, 1)
    assert (features["nav"].mean, features["nav"].drift_sd) == (5, 2)
    assert (features["HRn"].measured_share, features["HRn"].mean) == (0, None)


def test_a_review_joins_answers_to_commands_and_places_what_happened():
    journal = [
        decided(0),
        Acknowledged(mission="m", seq=2, applied={"mode": "auto"}, elapsed_s=10),
        Incident(mission="m", message="Lost."),
        decided(1),
        Overridden(mission="m", action="auto-on", seq=4),
        Ended(mission="m", cause="stopped", score=0),
    ]
    review = review_of(started("mdp"), journal)
    assert [(w.end_s, w.acknowledged) for w in review.windows] == [
        (10, {"mode": "auto"}),
        (20, None),
    ]
    placed = [(each.window, each.kind) for each in review.happenings]
    assert (placed, review.end) == ([(1, "incident"), (2, "override"), (2, "end")], "stopped")


def test_drivers_are_named_in_words():
    titles = {
        "dtank": "ground tank change",
        "nav": "nav keys",
        "tank": "tank clicks",
        "HRn": "heart rate above rest",
        "dAOI4": "map dwell",
        "early robot_water": "early robot water",
    }
    assert {name: title_of(TASK, name) for name in titles} == titles
