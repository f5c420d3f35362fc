import numpy as np
import pandas as pd
import pytest

from cohelm_models.signals.sources import StreamDescription
from tests.offline.importing.studies import GAZE, Stream, gaze, heart, study, write_xdf
from tests.processes import result_of, run


def test_features_gives_plain_json_and_a_table_that_names_its_streams(tmp_path):
    motion = Stream(StreamDescription("motion", "Mocap", 1, 0.0), np.ones(1), np.ones((1, 1)))
    path = write_xdf(tmp_path / "a.xdf", [heart(0, 10, bpm=72), gaze(21), motion])
    result = result_of("features", path)
    first, second = result["windows"]
    assert (first["start_s"], first["hr_bpm"]) == (0, pytest.approx(72, abs=0.1))
    assert (second["start_s"], second["hr_bpm"], second["rmssd_ms"]) == (10, None, None)
    assert result["fixations"][-1]["end_s"] == pytest.approx(21, abs=0.01)
    assert [use["role"] for use in result["streams"]] == ["heart", "gaze"]

    lines = run("features", path).stdout.splitlines()
    assert lines[0] == "Read test-ecg as heart: ECG."
    assert lines[2].startswith("Left out motion")
    assert [line.split()[:2] for line in lines[5:7]] == [["0.0", "72.0"], ["10.0", "-"]]


def test_import_takes_the_labs_screen_and_the_participant(tmp_path):
    (tmp_path / "lab.toml").write_text("[screen]\nwidth_px = 1024\nheight_px = 768")
    path = write_xdf(tmp_path / "a.xdf", [*study(), gaze(77, screen_px=(1024, 768))])
    options = ("--config", tmp_path / "lab.toml", "--participant=P7")
    result_of("import", path, *options, "--out", tmp_path / "out.csv")
    first = pd.read_csv(tmp_path / "out.csv").iloc[0]
    assert (first["participant"], first["nAOI2"], first["nAOI5"]) == ("P7", 7, 7)


def test_real_ecg_and_gaze_in_one_file_agree_with_their_labels(real_data, tmp_path):
    ecg = dict(np.load(real_data / "signals/ecg/mitdb_122.npz"))
    eye = dict(np.load(real_data / "signals/gaze/UH21_img_Rome.npz"))
    (width, height), (width_m, height_m) = eye["screen_px"], eye["screen_m"]
    (tmp_path / "lab.toml").write_text(
        f"[screen]\nwidth_px = {width:.0f}\nheight_px = {height:.0f}\n"
        f"width_mm = {1000 * width_m}\nheight_mm = {1000 * height_m}\n"
    )
    signal, rate_hz = ecg["signal"][: 60 * 360, None], float(ecg["fs"])
    streams = [
        Stream(
            StreamDescription("mit", "ECG", 1, rate_hz), np.arange(len(signal)) / rate_hz, signal
        ),
        Stream(GAZE, eye["t"][::2], np.column_stack((eye["x"], eye["y"]))[::2]),
    ]
    path = write_xdf(tmp_path / "a.xdf", streams)
    result = result_of("features", path, "--config", tmp_path / "lab.toml")

    beats_s = ecg["beats"] / rate_hz
    rates = [60 / np.diff(beats_s[beats_s // 10 == window]).mean() for window in range(6)]
    assert [window["hr_bpm"] for window in result["windows"]] == pytest.approx(rates, abs=0.5)
    found = sum((eye["t"] >= f["start_s"]) & (eye["t"] < f["end_s"]) for f in result["fixations"])
    assert np.mean(found == np.isin(eye["label"], (1, 4))) > 0.95
