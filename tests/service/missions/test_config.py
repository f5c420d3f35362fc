import shutil

import pytest

from cohelm_models import CohelmError
from cohelm_service.missions.config import LabConfig
from tests.own_task import EXAMPLE, SORTING

DEVICE = '\n[[devices]]\nname = "Cap"\nstream_name = "cap"\n'


@pytest.fixture
def lab(tmp_path):
    yield shutil.copytree(EXAMPLE, tmp_path / "my lab") / "lab.toml"
    LabConfig.read(EXAMPLE / "lab.toml")  # Puts the example's own meter back.


def test_paths_start_from_the_configuration_and_a_given_task_goes_first(lab):
    other = lab.with_name("other.toml")
    other.write_text(lab.with_name("task.toml").read_text().replace("horizon = 30", "horizon = 9"))
    assert LabConfig.read(lab).task == SORTING
    assert LabConfig.read(lab, other).task.horizon == 9


@pytest.mark.parametrize(
    ("file", "right", "wrong", "complaint"),
    [
        ("lab.toml", ":BandPower", "", "not of the form file.py:Class"),
        ("lab.toml", "band_power", "bandpower", "no Python file at .*bandpower.py"),
        ("lab.toml", "BandPower", "Power", "has no class Power"),
        ("lab.toml", "BandPower", "Band", "Band is not a meter: its class needs id = "),
        ("lab.toml", '"]', '", "./band_power.py:BandPower"]', "are both band-power version 1"),
        ("lab.toml", '"]', '"]\n[streams.heart]', "is none of eeg, sorting-game"),
        ("lab.toml", '"]', f'"]{DEVICE}signal = "ekg"', "ekg, which is none of ecg, rr"),
        ("lab.toml", '"]', f'"]{DEVICE}signal = "eda"\nchannels = [0]', r"no \[meters.eda\]"),
        ("lab.toml", '"]', '"]\nlsl_peers = ["a} ; b"]', "lsl_peers.0"),
        ("lab.toml", '"]', '"]\nlisten = "lab-pc"', "listen: Expected 4 octets"),
        ("band_power.py", "import numpy", "import nmpy", r"'nmpy' \(band_power.py, line 3\)"),
        ("band_power.py", "FLAT_UV = 0.5", "FLAT_UV = = 0.5", "SyntaxError.*line 7"),
        ("task.toml", '"theta_db"', '"theta"', "none of the eeg measures: theta_db, alpha_db"),
        ("task.toml", '"eeg", of = "theta_db"', '"heart", of = "hr"', "heart measures: hr_bpm"),
        ("task.toml", '"band-power"', '"band_power.py:BandPower"', "meters.eeg.id"),
        ("task.toml", "[meters.eeg]", "[meters.brain]", r"Declare .* under \[meters.eeg\]"),
        ("task.toml", "\nslips =", "\ntime =", "time is a column of cohelm's own"),
        ("task.toml", "\nslips =", "\naid =", "aid names two settings or features"),
        ("task.toml", '"off"', '"random"', "random is a policy of cohelm's own"),
        ("task.toml", '"off"', '"supervised"', "another name.*spellings = { supervised = "),
        ("task.toml", '"off"', '"full"', "two actions have the same name"),
        ("task.toml", '"slips" },', '"slips", flags = 2 },', "must be in a stream of numbers"),
        ("task.toml", 'of = "slips"', 'of = "slips", minus_rest = true', "has no rest"),
        ("task.toml", "tick_s = 0.5", "tick_s = 5", "tick_s is longer than window_s"),
        ("task.toml", "horizon = 30", "horizon = 30_000_000", "over the limit"),
    ],
)
def test_a_mistake_is_refused_before_anything_runs(lab, file, right, wrong, complaint):
    path = lab.with_name(file)
    text = path.read_text(encoding="utf-8")
    path.write_text(text.replace(right, wrong), encoding="utf-8")
    with pytest.raises(CohelmError, match=complaint):
        LabConfig.read(lab)
