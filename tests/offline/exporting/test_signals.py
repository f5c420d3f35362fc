import gzip
import json
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models.formats.xdf_writer import XdfWriter
from cohelm_models.signals.devices import Device, recognise
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import firefighter_task
from cohelm_offline.exporting.physio import Place, write_sensors
from cohelm_offline.exporting.sampling import grid_of
from cohelm_offline.exporting.sharing import SharedRecording
from cohelm_offline.exporting.writing import write_samples
from cohelm_offline.importing.recording import TimedStream
from cohelm_offline.importing.roles import StreamInRole
from cohelm_offline.importing.xdf_files import read_xdf


@given(st.lists(st.floats(-1e17, 1e17) | st.just(np.nan), min_size=1), st.integers(0, 18))
def test_any_sample_reads_back_to_its_decimals(tmp_path_factory, values, decimals):
    path = tmp_path_factory.getbasetemp() / "samples.tsv.gz"
    write_samples(np.column_stack((values, np.ones(len(values)))), [decimals, 3], path)
    rows = [line.split("\t") for line in gzip.decompress(path.read_bytes()).decode().splitlines()]
    assert {one for _, one in rows} == {"1"}
    found = [float(text.replace("n/a", "nan")) for text, _ in rows]
    assert found == pytest.approx(values, abs=0.51 * 10.0**-decimals, rel=1e-14, nan_ok=True)


@pytest.mark.parametrize("packet", [1, 25])
@pytest.mark.parametrize("true_hz", [499.9, 500.1])
def test_lost_samples_keep_their_rows_despite_drift_and_bursts(packet, true_hz):
    rows = np.delete(np.arange(150_003), np.r_[5000:5025, 90_000:92_000])
    stamps = 7 + (rows // packet * packet + packet - 1) / true_hz
    grid = grid_of(stamps, 500)
    assert np.abs(grid.rows - rows).max() <= 1
    assert (grid.rate_hz, grid.start_s) == pytest.approx((true_hz, 7), abs=0.005)
    assert np.isnan(grid.filled(np.ones((len(rows), 1)))).sum() == pytest.approx(2025, abs=1)


@pytest.mark.parametrize("declared_hz", [0, 60, 250])
def test_the_rate_is_the_measured_one(declared_hz):
    stamps = np.arange(3000) / 120 + np.random.default_rng(0).uniform(0, 0.001, 3000)
    grid = grid_of(stamps, declared_hz)
    assert (len(grid.times_s), grid.rate_hz) == pytest.approx((3000, 120), abs=0.05)


def test_other_sensors_than_the_simulated_ones(tmp_path):
    def part(role, description, times_s, values, device=None):
        stream = TimedStream(description, times_s, np.tile(values, (len(times_s), 1)))
        return StreamInRole(role, stream, device or recognise(description))

    times_s = np.arange(1, 1201) / 60
    own = Device(name="EEG", signal="eeg", stream_type="EEG", channels=("Fz",))
    parts = [
        part("heart", StreamDescription("Polar", "RR", 1, 0), 0.8 * np.arange(1, 26), [800]),
        part(
            "gaze", StreamDescription("Tobii", "Gaze", 6, 60), times_s, [0.2, 0.5, 3, 0.3, 0.5, 4]
        ),
        part(
            "eeg", StreamDescription("Amp", "EEG", 1, 60, labels=("Fz",)), times_s, [1.25e-6], own
        ),
    ]
    write_sensors(parts, Place(tmp_path, tmp_path / "derived", "run", firefighter_task(), 0.0))

    def first_row(label):
        titles = json.loads((tmp_path / f"run_recording-{label}_physio.json").read_bytes())[
            "Columns"
        ]
        return pd.read_csv(
            tmp_path / f"run_recording-{label}_physio.tsv.gz", sep="\t", names=titles
        ).iloc[0]

    assert list(first_row("eye1")[["x_coordinate", "y_coordinate", "channel5"]]) == [480, 540, 4]
    assert first_row("eeg")["channel0"] == pytest.approx(1.25e-6)
    beats = pd.read_csv(tmp_path / "derived/run_recording-heart_events.tsv", sep="\t")
    assert (len(beats), set(beats["interval"])) == (25, {0.8})


def test_sharing_hides_a_date_in_one_streams_stamps_or_in_a_channel(tmp_path):
    writer, times_s = XdfWriter(tmp_path / "own.xdf"), np.arange(100) / 10
    for start_s in (500, 1.8e9):
        header = StreamDescription("Tracker", "Gaze", 2, 10, "double64").to_xml()
        values = np.column_stack((times_s, 1.8e12 + 1000 * times_s))
        writer.append(writer.add_stream(header), start_s + times_s, values)
    writer.close()
    shared = SharedRecording(read_xdf(tmp_path / "own.xdf"), SimpleNamespace())
    shared.write(tmp_path / "shared.xdf", firefighter_task(), [])
    one, other = read_xdf(tmp_path / "shared.xdf").streams.values()
    for stream in (one, other):
        assert stream.stamps == pytest.approx(times_s, abs=1e-6)
        assert stream.values == pytest.approx(np.outer(times_s, [1, 1000]))
