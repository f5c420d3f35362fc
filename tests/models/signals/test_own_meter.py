import math
import sys
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from cohelm_models import CohelmError, register_meter
from cohelm_models.signals.devices import Device
from cohelm_models.signals.inputs import as_input
from cohelm_models.signals.meters import open_meter
from cohelm_models.signals.registry import find_meter
from tests.own_task import EEG, SORTING, eeg, with_meter


def opened(task=SORTING, stream=EEG, devices=()):
    return open_meter(as_input(stream, task, devices).device, stream, task)


def measured(meter, stamps, values, windows=3):
    meter.push(stamps, values)
    return [meter.measure(4 * at, 4 * at + 4) for at in range(windows)]


def scripted(answer):
    """A meter that gives `answer(its own count of windows, stamps)`."""

    @register_meter
    class Scripted:
        id, version, measures = "scripted", 1, ("theta_db", "alpha_db")

        def __init__(self, stream):
            self.count = 0

        def measure(self, stamps, values):
            self.count += 1
            return answer(self.count, stamps)

    return opened(with_meter(id="scripted", options={}))


@pytest.mark.parametrize(
    ("stream", "channels"),
    [
        (EEG, None),
        (replace(EEG, type="eeg", labels=("PZ ", "CZ", "FZ")), None),
        (replace(EEG, type="ExG", labels=()), [2, 0]),
    ],
)
def test_band_power_is_that_of_the_right_channels(stream, channels):
    devices = [Device(name="Cap", signal="eeg", stream_name="cap", channels=channels or [0])]
    last = measured(opened(stream=stream, devices=devices * bool(channels)), *eeg(0, 12))[-1]
    powers_db = [10 * math.log10(amplitude**2 / 2) for amplitude in (10, 20)]
    assert [last["theta_db"], last["alpha_db"]] == pytest.approx(powers_db, abs=0.02)


@pytest.mark.parametrize("artefact", [4300, np.nan, np.inf])
def test_an_artefact_costs_its_window_and_not_the_next(artefact):
    stamps, values = eeg(0, 12)
    values[1995, 2] = artefact
    clean, spoilt, after = measured(opened(), stamps, values)
    assert (spoilt["artefact"], math.isnan(spoilt["theta_db"])) == (1, True)
    assert after == pytest.approx(clean, abs=1e-3)


@given(st.lists(st.integers(0, 3000), max_size=8), st.integers(0, 900))
def test_measures_depend_neither_on_chunks_nor_on_later_samples(cuts, ahead):
    stamps, values = eeg(0, 12)
    values += np.random.default_rng(0).normal(0, 3, values.shape)
    meter, pushed, found = opened(), 0, []
    for at in range(3):
        until = min(1000 * (at + 1) + ahead, 3000)
        for stop in sorted([*(cut for cut in cuts if pushed < cut < until), until]):
            meter.push(stamps[pushed:stop], values[pushed:stop])
            pushed = stop
        found.append(meter.measure(4 * at, 4 * at + 4))
    assert found == measured(opened(), stamps, values)


@given(st.lists(st.floats(-0.02, 0.02), min_size=3, max_size=3))
def test_a_wandering_clock_offset_repeats_and_skips_no_sample(offsets_s):
    seen = []
    meter = scripted(lambda _, stamps: seen.extend(stamps) or {})
    meter.push(*eeg(-1, 13))
    for at, offset_s in enumerate(offsets_s):
        meter.measure(4 * at + offset_s, 4 * at + 4 + offset_s)
    assert len(seen) > 2980
    assert np.diff(seen) == pytest.approx(0.004)


def test_a_dropout_is_unmeasured_and_the_meter_starts_afresh():
    stamps, values = eeg(0, 16)
    kept = (stamps < 9) | (stamps > 11)
    meter = scripted(lambda count, _: {"theta_db": count})
    counts = [window["theta_db"] for window in measured(meter, stamps[kept], values[kept], 4)]
    np.testing.assert_array_equal(counts, [1, 2, np.nan, 1])


@pytest.mark.parametrize(
    ("misdeed", "complaint"),
    [
        (lambda: 1 / 0, "raised ZeroDivisionError: division by zero (test_own_meter.py, line"),
        (sys.exit, "raised SystemExit"),
        (lambda: None, "returned NoneType, not a dict"),
        (lambda: {"thta_db": 1}, "returned 'thta_db', which is none of its measures"),
        (lambda: {"alpha_db": 1, "theta_db": "3"}, "returned str as theta_db, not one number"),
        (lambda: {"theta_db": np.ones(2)}, "returned ndarray as theta_db"),
        (lambda: {"theta_db": 10**400}, "OverflowError"),
    ],
)
def test_a_failure_costs_one_window_and_is_named(misdeed, complaint):
    meter = scripted(lambda count, _: misdeed() if count == 2 else {"theta_db": count})
    spoilt = measured(meter, *eeg(0, 12), windows=2)[1]
    assert np.isnan(list(spoilt.values())).all()
    assert complaint in meter.fault
    assert (meter.measure(8, 12)["theta_db"], meter.fault) == (1, None)


def test_none_and_infinity_are_unmeasured_and_no_failure():
    meter = scripted(lambda *_: {"theta_db": None, "alpha_db": -np.inf})
    assert np.isnan(list(measured(meter, *eeg(0, 4), windows=1)[0].values())).all()
    assert meter.fault is None


def test_a_meter_can_turn_a_stream_down():
    meter = opened(stream=replace(EEG, units=("volts",) * 3))
    assert "could not start on 'cap': ValueError: it needs microvolts" in meter.fault
    assert math.isnan(measured(meter, *eeg(0, 12))[-1]["theta_db"])


@pytest.mark.parametrize(
    ("changes", "complaint"),
    [
        ({"channels": ["Fz", "O1"]}, r"no channel 'O1' among its 3 \(Pz, Cz, Fz\)"),
        ({"version": 7}, "band-power version 7, and only version 1 "),
        ({"id": "antigravity"}, "antigravity version 1, which is not here"),
    ],
)
def test_what_is_lacking_is_named_and_no_module_is_imported_for_it(changes, complaint):
    with pytest.raises(CohelmError, match=complaint):
        opened(with_meter(**changes))
    assert "antigravity" not in sys.modules


def test_an_installed_package_offers_its_meter_by_an_entry_point(tmp_path, monkeypatch):
    (tmp_path / "lab_meters.py").write_text(
        "class Offered:\n    id, version, measures, measure = 'offered', 3, ['x'], print\n"
    )
    (record := tmp_path / "lab_meters-1.dist-info").mkdir()
    (record / "METADATA").write_text("Name: lab-meters\nVersion: 1\n")
    (record / "entry_points.txt").write_text("[cohelm.meters]\noffered = lab_meters:Offered\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert find_meter(with_meter(id="offered", version=3), "eeg").__name__ == "Offered"
