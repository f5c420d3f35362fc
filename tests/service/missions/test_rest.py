import pytest

from cohelm_service.missions.recorder import Recorder
from cohelm_service.missions.rest import Rest
from tests.streams import HEART, TASK, ecg

STEADY = [70] * 6


@pytest.fixture
def rest_of(tmp_path_factory):
    """A rest with a heart rate for each window; None is a flat line."""

    def take(rates_bpm, starts_s=None):
        rest = Rest("r", "p1", TASK, Recorder(tmp_path_factory.mktemp("rest") / "r.xdf"))
        rest.attach(HEART, HEART.description.to_xml())
        for start_s, bpm in zip(starts_s or range(0, 60, 10), rates_bpm, strict=True):
            stamps, values = ecg(start_s, start_s + 10, bpm or 60)
            rest.push("heart", stamps, values * bool(bpm), 0.0)
        rest.recorder.close()
        return rest

    return take


def test_a_steady_rest_raises_no_doubt(rest_of):
    earlier = rest_of([74] * 6).baseline("before", [])
    baseline = rest_of(STEADY).baseline(
        "now", [earlier.model_copy(update={"levels": {"hr_bpm": 74}})]
    )
    assert (baseline.usable, baseline.doubts) == (True, [])
    assert baseline.levels["hr_bpm"] == pytest.approx(70, abs=0.1)


def test_a_heart_that_is_still_settling_is_flagged(rest_of):
    (doubt,) = rest_of([90, 86, 82, 78, 74, 70]).baseline("now", []).doubts
    assert "heart rate drifted by -20 bpm" in doubt


@pytest.mark.parametrize(("spoilt", "usable"), [(2, True), (4, False)])
def test_artefacts_are_flagged_and_too_many_spoil_the_rest(rest_of, spoilt, usable):
    baseline = rest_of([*STEADY[spoilt:], *[None] * spoilt]).baseline("now", [])
    assert f"Artefacts hid heart rate in {spoilt} of 6 windows." in baseline.doubts
    assert baseline.usable == usable


def test_a_rest_far_from_the_persons_earlier_ones_is_flagged(rest_of):
    earlier = rest_of(STEADY).baseline("before", [])
    doubts = rest_of([100] * 6).baseline("now", [earlier]).doubts
    assert "At rest, heart rate is 100 bpm, against 70 in this person's earlier rests." in doubts


def test_a_jump_of_the_clock_starts_the_rest_again(rest_of):
    starts_s = [0, 10, 20, *range(200_000, 200_070, 10)]
    assert rest_of([90] * 3 + [70] * 3, starts_s[:6]).progress < 0.5
    baseline = rest_of([90] * 3 + [70] * 7, starts_s).baseline("now", [])
    assert baseline.levels["hr_bpm"] == pytest.approx(70, abs=0.1)
