import httpx
import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal

from cohelm_models.errors import CohelmError
from cohelm_offline.importing.reading import read_recording
from cohelm_service.api.service import running_service
from cohelm_service.game.playable import PlayableRecording
from cohelm_service.game.playback import Playback
from cohelm_service.missions.config import LabConfig
from cohelm_service.streams.lsl import lsl
from tests.offline.importing.studies import heart, study, write_xdf
from tests.processes import Served, started, wait_until


@pytest.fixture(scope="module")
def bursty_study(tmp_path_factory):
    """The ECG is stamped in bursts 0.7 s apart, and its clock leaps during the second mission."""
    sensor, *others = study()
    arrivals_s = 0.7 * np.ceil(sensor.times_s / 0.7)
    sensor.stamps = arrivals_s + 200_000 * (arrivals_s > 185)
    return write_xdf(tmp_path_factory.mktemp("study") / "study.xdf", [sensor, *others])


@pytest.fixture
def daemon(tmp_path):
    """In this process, which has already imported all that a daemon needs."""
    with running_service(tmp_path, LabConfig(port=0, link="tcp://127.0.0.1:0"), None) as service:
        headers = {"authorization": f"Bearer {service.token}"}
        addresses = {"link": service.daemon.link_address, "console": service.console_url}
        with httpx.Client(
            base_url=service.url, headers=headers, timeout=60, trust_env=False
        ) as http:
            yield Served(None, addresses, http)


def test_in_lock_step_a_bursty_sensor_passes_each_windows_end_with_the_game(bursty_study):
    playback = Playback(PlayableRecording(read_recording(bursty_study)).mission(1), lock_step=True)
    playback.start_mission()
    newest_s, leads_s = 0.0, []
    while playback.end is None:
        (ecg_s, _), *_, (clock_s, _) = playback.play(0.1, {})
        newest_s = max([newest_s, *ecg_s])
        if len(clock_s) and playback.elapsed_s % 10 == 0:
            leads_s.append(newest_s - clock_s[-1])
    assert len(leads_s) == playback.score == 3
    assert min(leads_s) >= 0


def test_what_cannot_be_played_is_refused(bursty_study, tmp_path):
    with pytest.raises(CohelmError, match="no mission 3: it holds 2"):
        PlayableRecording(read_recording(bursty_study)).mission(3)
    with pytest.raises(CohelmError, match="cannot stand in for a game"):
        PlayableRecording(read_recording(write_xdf(tmp_path / "a.xdf", [heart(0, 1)]))).mission(1)
    with pytest.raises(CohelmError, match="holds no samples"):
        PlayableRecording(read_recording(write_xdf(tmp_path / "a.xdf", [heart(0, 0)])))


def test_one_mission_of_a_study_runs_under_the_daemon_with_its_own_rest(bursty_study, daemon):
    options = ("--link", daemon.link, "--speed=200", "--mission=2")
    with started("play", bursty_study, *options) as player:
        daemon.wait_for_streams("heart", "nodejsFloat", "nodejsString")
        daemon.post("baseline")
        assert daemon.wait_for_idle()["baseline"]
        daemon.post("start", policy="random")
        assert player.wait(120) == 0
        decisions = daemon.get("decisions")
        assert daemon.get("missions")[0]["end"] == "battery"
    assert [decision["applied"]["mode"] for decision in decisions] == ["auto", "auto"]
    assert_allclose([decision["features"]["HRn"] for decision in decisions], [30, 30], atol=0.5)


def test_without_a_link_every_sample_goes_out_in_order(tmp_path):
    stream = heart(0, 8)
    stream.stamps = stream.times_s + 200_000 * (stream.times_s > 4)
    with started("play", write_xdf(tmp_path / "a.xdf", [stream]), "--speed=20") as player:
        name = stream.description.name
        (found,) = wait_until(lambda: lsl().resolve_byprop("name", name, timeout=1))
        inlet = lsl().StreamInlet(found)
        values, stamps = zip(*(inlet.pull_sample(30) for _ in stream.times_s), strict=True)
        del inlet
        assert player.wait(60) == 0
    assert_array_equal(values, stream.values)
    assert_allclose(np.diff(stamps), 1 / 250, atol=1e-6)
