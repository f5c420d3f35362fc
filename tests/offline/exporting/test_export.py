import gzip
import json
import os
import re
import struct
import subprocess
from importlib.resources import files

import numpy as np
import pandas as pd
import pytest
import pyxdf
from deno import find_deno_bin

from cohelm_models.errors import CohelmError
from cohelm_models.study import log
from cohelm_models.study.reading import read_study
from cohelm_models.task import firefighter_task
from cohelm_models.windows.reading import read_windows
from cohelm_offline.exporting import export as exporting
from cohelm_offline.exporting.export import export
from cohelm_offline.importing.xdf_files import read_xdf
from tests.recordings import cut_mission
from tests.studies import EPOCH_S, HOST, SERIAL, add_to_log, copy_of_study

NOTE = "=cmd|' /C calc'!A0 met Dr Secret"
RUN = "sub-{0}/beh/sub-{0}_task-firefighter_run-01"


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    """SIM2's recordings are cut off, lost, damaged and no XDF."""
    folder = copy_of_study(tmp_path_factory, people=2)
    note = log.Remarked(participant="SIM1", kind="note", step=None, text=NOTE)
    add_to_log(folder, note, log.Excluded(participant="SIM2", reason=NOTE))
    cut, lost, damaged, junk = (
        folder / a.file for a in read_study(folder).participants["SIM2"].attempts[-4:]
    )
    lost.unlink()
    cut.write_bytes(cut.read_bytes()[:150_000])
    content = damaged.read_bytes()
    damaged.write_bytes(content[:130_000] + b"\xff" * 99 + content[130_099:])
    junk.write_text(f"{HOST} crashed")
    return folder


@pytest.fixture(scope="module")
def full(folder):
    return export(folder)


@pytest.fixture(scope="module")
def shared(folder):
    return export(folder, shareable=True)


@pytest.fixture(params=["full", "shared"])
def either(request):
    return request.getfixturevalue(request.param)


def bids_errors(root, scratch):
    """The validator's own launcher allows it the network, so Deno is called directly."""
    script = files("bids_validator_deno") / "bids-validator.js"
    confined = ["--no-remote", "--deny-net", "--no-prompt", "--allow-read", "--allow-env"]
    done = subprocess.run(
        [find_deno_bin(), "run", *confined, "--allow-sys=osRelease", script, root, "--format=json"],
        env=os.environ | {"DENO_NO_UPDATE_CHECK": "1", "DENO_DIR": str(scratch)},
        capture_output=True,
    )
    assert done.stdout, done.stderr
    return [
        each for each in json.loads(done.stdout)["issues"]["issues"] if each["severity"] == "error"
    ]


def samples(root, name):
    sidecar = json.loads((root / f"{name}.json").read_bytes())
    return sidecar, pd.read_csv(root / f"{name}.tsv.gz", sep="\t", names=sidecar["Columns"])


def test_it_passes_the_bids_validator(either, tmp_path):
    assert bids_errors(either.folder, tmp_path) == []


def test_the_validator_does_look_at_the_signals(tmp_path):
    (tmp_path / "bids/sub-1/beh").mkdir(parents=True)
    (tmp_path / "bids/dataset_description.json").write_text(
        '{"Name": "x", "BIDSVersion": "1.11.0"}'
    )
    (tmp_path / "bids/sub-1/beh/sub-1_task-a_physio.tsv.gz").write_bytes(gzip.compress(b"1\n"))
    assert "SamplingFrequency" in {
        e.get("subCode") for e in bids_errors(tmp_path / "bids", tmp_path)
    }


def test_signals_are_the_recorded_ones_and_line_up_with_the_events(full):
    run = RUN.format("SIM1")
    streams, _ = pyxdf.load_xdf(
        full.folder / "sourcedata" / f"{run.replace('/beh', '')}.xdf", dejitter_timestamps=False
    )
    recorded = {each["info"]["type"][0]: each["time_series"] for each in streams}
    sidecar, ecg = samples(full.folder, f"{run}_recording-heart_physio")
    np.testing.assert_allclose(
        ecg["cardiac"], recorded["ECG"][:, 0], atol=1e-6 * ecg["cardiac"].max()
    )
    regular = sidecar["StartTime"] + np.arange(len(ecg)) / sidecar["SamplingFrequency"]
    np.testing.assert_allclose(ecg["timestamp"], regular, atol=1e-4)
    _, gaze = samples(full.folder, f"{run}_recording-eye1_physio")
    np.testing.assert_allclose(gaze[["x_coordinate", "y_coordinate"]], recorded["Gaze"], atol=0.006)

    window = pd.read_csv(full.tables[0].with_name("measures.csv")).query("window == 1").iloc[2]
    _, beats = samples(full.folder, f"{run}_recording-heart_physioevents")
    inside = beats.query("onset - interval > 10 and onset <= 20 and normal == 1")
    assert 60 / inside["interval"].mean() == pytest.approx(window["hr_bpm"], rel=0.002)
    events = pd.read_csv(full.folder / f"{run}_events.tsv", sep="\t")
    assert list(events["onset"]) == [0, 10, 20]


def test_the_dictionary_describes_exactly_the_columns_that_there_are(either):
    *tables, dictionary = either.tables
    described = pd.read_csv(dictionary).dropna()
    actual = [(path.stem, column) for path in tables for column in pd.read_csv(path)]
    assert list(zip(described["table"], described["column"], strict=True)) == actual


def test_training_on_the_windows_could_not_use_the_controllers_own_outputs(full):
    table = read_windows(full.tables[0].with_name("windows.csv"), firefighter_task())
    assert table.features == tuple(firefighter_task().features)
    assert table.simulated


def test_notes_cannot_run_as_formulas(full):
    found = {path.stem: pd.read_csv(path) for path in full.tables}
    assert list(found["deviations"]["text"]) == [f"'{NOTE}"] * 2
    assert found["participants"]["exclusion"][1] == f"'{NOTE}"
    assert not any(b"Secret" in path.read_bytes() for path in full.folder.rglob("*.tsv"))


def test_bad_recordings_are_reported_and_cost_nothing_else(either):
    faults = ["cut off", "missing", "damaged", "cannot be read"]
    assert [re.search("|".join(faults), note)[0] for note in either.notes] == faults
    assert len(list(either.folder.glob("sub-*/beh/*firefighter*_events.tsv"))) == 8


def everything_in(root):
    paths = [path for path in root.rglob("*") if path.is_file()]
    unpacked = [gzip.decompress(path.read_bytes()) for path in paths if path.suffix == ".gz"]
    names = [path.relative_to(root).as_posix().encode() for path in paths]
    return b"\n".join([*names, *unpacked, *(path.read_bytes() for path in paths)])


def test_nothing_in_a_shareable_export_tells_who_where_or_when(folder, full, shared):
    stored = read_study(folder)
    runs = [run for person in stored.participants.values() for run in person.runs]
    days = {run.started_at[:10] for run in runs}
    secrets = [
        HOST,
        SERIAL,
        "Dr Secret",
        "SIM1_",
        '"SIM1"',
        "\nSIM2,",
        "recordings/",
        stored.study.title,
    ]
    secrets += [*days, *(f"{day.replace('-', '')}-" for day in days), str(EPOCH_S)[:-3]]
    secrets += [*(run.id for run in runs), f'"name":"{stored.frozen.bundle.name}"']
    private, public = everything_in(full.folder), everything_in(shared.folder)
    assert [each for each in secrets if each.encode() not in private] == []
    assert [each for each in secrets if each.encode() in public] == []
    # In XDF a stamp is its width, 8, and a double whose last bytes say that it is a date.
    dated = re.compile(b"\x08.{5}" + re.escape(struct.pack("<d", EPOCH_S)[5:]), re.DOTALL)
    assert dated.search(private)
    assert not dated.search(public)
    # A gzip header's flags would announce a name, and its next four bytes are a date.
    assert {path.read_bytes()[3:8] for path in shared.folder.rglob("*.gz")} == {bytes(5)}


def test_a_shared_recording_still_opens_and_gives_the_same_windows(full, shared):
    one, other = (
        next(e.folder.glob("sourcedata/*1/*firefighter_run-01.xdf")) for e in (full, shared)
    )
    before, after = cut_mission(read_xdf(one)), cut_mission(read_xdf(other))
    assert (after.name, after.participant, after.simulated) == (other.stem, "S001", True)
    assert len(after.windows) == 3
    for was, now in zip(before.windows, after.windows, strict=True):
        assert now.features == pytest.approx(was.features, abs=1e-3, nan_ok=True)
    assert all(0 <= each["time_stamps"].max() < 100 for each in pyxdf.load_xdf(other)[0])


def test_it_never_overwrites(folder, full, tmp_path):
    (tmp_path / "thesis.txt").write_text("years of work")
    for out in (tmp_path, tmp_path / "thesis.txt", full.folder):
        with pytest.raises(CohelmError, match="nothing is ever overwritten"):
            export(folder, out)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["years of work"]
    assert export(folder, tables_only=True).folder.name == "export-2"


@pytest.mark.parametrize("fault", [OSError(28, "No space left on device"), KeyboardInterrupt()])
def test_it_never_leaves_half(folder, tmp_path, monkeypatch, fault):
    def fail(*_):
        raise fault

    monkeypatch.setattr("cohelm_offline.exporting.runs.write_sensors", fail)
    with pytest.raises(type(fault)):
        export(folder, tmp_path / "out")
    assert not any(tmp_path.iterdir())


def test_a_withdrawal_meanwhile_voids_it(folder, tmp_path, monkeypatch):
    def sweep_and_write(table, path):
        for mark in tmp_path.glob(f"*/{log.DERIVED_MARK}"):
            mark.unlink()

    monkeypatch.setattr(exporting, "write_table", sweep_and_write)
    with pytest.raises(CohelmError, match="withdrew meanwhile"):
        export(folder, tmp_path / "out", tables_only=True)
    assert not any(tmp_path.iterdir())
