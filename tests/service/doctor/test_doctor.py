"""Each fault is caused, and must be named with its fix."""

import json
import os
import shutil
import socket
import subprocess
import sys
import threading
from contextlib import closing, contextmanager

import numpy as np
import pytest
from typer.testing import CliRunner

from cohelm_models import bundle
from cohelm_models.signals.sources import StreamDescription
from cohelm_service.api.service import running_service
from cohelm_service.checking import verdicts
from cohelm_service.cli.main import app
from cohelm_service.doctor import installation, ports
from cohelm_service.doctor.folder import data_folder
from cohelm_service.link.client import GameClient
from cohelm_service.link.keys import GAME_KEY_VARIABLE, game_key_file, public_key, secret_key
from cohelm_service.link.server import GameLink
from cohelm_service.missions.config import LabConfig
from cohelm_service.streams.outlet import Outlet
from tests.processes import wait_until
from tests.streams import TASK

ANY_PORT = "tcp://127.0.0.1:0"


@pytest.fixture
def doctor(tmp_path):
    def examine(*options, lab=""):
        (tmp_path / "lab.toml").write_text(lab)
        usual = ["--config", tmp_path / "lab.toml", "--data", tmp_path / "data"]
        usual += ["--port=0", f"--link={ANY_PORT}", "--json"]
        result = CliRunner().invoke(app, ["doctor", *map(str, [*usual, *options])])
        said = json.loads(result.stdout)
        faults = [each for each in said["checks"] if each["verdict"] == "fault"]
        assert said["ok"] == (not faults) == (result.exit_code == 0)
        assert all(fault["fix"] for fault in faults)
        return {each["check"]: f"{each['verdict']}: {each['detail']}" for each in said["checks"]}

    return examine


@contextmanager
def repeating(step):
    def repeat():
        while not done.wait(0.01):
            step()

    done, thread = threading.Event(), threading.Thread(target=repeat)
    thread.start()
    try:
        yield
    finally:
        done.set()
        thread.join()


def ecg_outlet(name):
    return Outlet(StreamDescription(name, "ECG", 1, 250.0, source_id=f"{name}-{os.getpid()}"))


def test_a_sound_machine_passes_and_is_left_as_it_was(doctor, tmp_path):
    heart = ecg_outlet("strap")
    with repeating(lambda: heart.push(np.ones(1), np.zeros((1, 1), np.float32))):
        found = doctor()
    assert not [finding for finding in found.values() if finding.startswith("fault")]
    assert found["heart"].startswith("ok: strap")
    assert found["gaze"] == "note: No gaze stream is found."
    assert not (tmp_path / "data").exists()


def test_faults_of_streams_and_ports(doctor):
    _rivals = ecg_outlet("ours"), ecg_outlet("next-door")
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        found = doctor(f"--link=tcp://127.0.0.1:{port}", lab='[streams.gaze]\nname = "Tobii"')
        assert "is not free" in ports.console_port(LabConfig(port=port)).detail
    assert found["link"].startswith(f"fault: Port {port} is not free")
    assert found["heart"].startswith("fault: 2 streams could be the heart stream")
    assert found["gaze"] == "fault: No gaze stream is found."


def test_a_silent_stream_and_an_open_link(doctor, monkeypatch):
    monkeypatch.setattr(verdicts, "SILENT_AFTER_S", 0.1)
    _silent = ecg_outlet("flat-battery")
    found = doctor("--link=tcp://0.0.0.0:0")
    assert found["heart"] == "fault: flat-battery is found, but has sent nothing."
    assert found["link"].startswith("fault: Other machines could reach")


@pytest.mark.parametrize(
    ("lab", "complaint"),
    [("prot = 1", "prot"), ('lsl_peers = ["224.0.0.1"]', "is not one machine")],
)
def test_a_faulty_lab_file(doctor, lab, complaint):
    assert complaint in doctor(lab=lab)["lab file"].partition("fault: ")[2]


def test_beside_a_daemon_it_asks_the_daemon(doctor, tmp_path):
    with running_service(tmp_path / "data", LabConfig(port=0, link=ANY_PORT), None) as service:
        port = f"--port={service.url.rpartition(':')[2]}"
        assert doctor(port)["link"] == "note: No game is on the link."
        assert doctor(port, "--ready")["link"] == "fault: No game is on the link."
        with GameClient(service.daemon.link_address, "ours") as game, repeating(game.poll):
            wait_until(lambda: service.daemon.status().game.connected)
            assert ports.controller_link(service.daemon.link_address).verdict == "ok"
            assert doctor(port)["link"] == "ok: ours is connected."
        lost = next(data_folder(tmp_path / "data", has_daemon=False))
        assert (lost.verdict, "A daemon is using" in lost.detail) == ("fault", True)


def test_each_way_in_which_a_controller_turns_a_game_away(tmp_path, monkeypatch):
    monkeypatch.setenv(GAME_KEY_VARIABLE, str(tmp_path / "allowed.key"))
    allowed = public_key(secret_key(game_key_file())).hex()
    link = GameLink(ANY_PORT, TASK, secret_key(tmp_path / "link.key"), [allowed])
    endpoint = link.address.partition("#")[0]
    with closing(link), repeating(link.poll):
        assert ports.controller_link(link.address).verdict == "ok"
        assert "not that controller" in ports.controller_link(f"{endpoint}#{allowed}").detail
        assert "not that controller" in ports.controller_link(endpoint).detail
        monkeypatch.setenv(GAME_KEY_VARIABLE, str(tmp_path / "another.key"))
        assert "refuses this machine's key" in ports.controller_link(link.address).detail
    with socket.socket() as deaf:
        deaf.bind(("127.0.0.1", 0))
        nobody = f"tcp://127.0.0.1:{deaf.getsockname()[1]}"
        assert "Nothing answers" in ports.controller_link(nobody).detail


def test_a_folder_that_cannot_be_made_and_a_disk_that_is_too_full(tmp_path, monkeypatch):
    (tmp_path / "file").touch()
    assert [each.verdict for each in data_folder(tmp_path / "file" / "data", False)] == ["fault"]
    monkeypatch.setattr(verdicts, "LEAST_DISK_MB", 10**12)
    assert [each.verdict for each in data_folder(tmp_path, False)] == ["ok", "fault"]


def test_a_damaged_bundle(tmp_path, monkeypatch):
    monkeypatch.setattr(
        bundle, "BUILTIN_FOLDER", shutil.copytree(bundle.BUILTIN_FOLDER, tmp_path / "bundles")
    )
    (tmp_path / "bundles" / "thesis" / "arrays.npz").write_bytes(b"PK")
    assert installation.bundles().verdict == "fault"


def test_an_outdated_package(tmp_path, monkeypatch):
    (tmp_path / "pylsl-1.16.2.dist-info").mkdir()
    (tmp_path / "pylsl-1.16.2.dist-info" / "METADATA").write_text("Name: pylsl\nVersion: 1.16.2\n")
    monkeypatch.syspath_prepend(tmp_path)
    assert installation.packages().detail == "pylsl is 1.16.2, and cohelm needs >=1.18.5."


@pytest.mark.parametrize(
    ("check", "variable", "value", "fix"),
    [
        ("liblsl", "PYLSL_LIB", __file__, "Unset PYLSL_LIB"),
        ("kernels", "NUMBA_DISABLE_JIT", "1", "Unset NUMBA_DISABLE_JIT"),
        ("kernels", "NUMBA_CACHE_LOCATOR_CLASSES", "ZipCacheLocator", "Set NUMBA_CACHE_DIR"),
    ],
    ids=["a broken liblsl", "no compiler", "no place for a cache"],
)
def test_a_broken_environment(check, variable, value, fix):
    code = f"from cohelm_service.doctor.installation import {check}; print({check}())"
    environment = os.environ | {variable: value}
    said = subprocess.check_output([sys.executable, "-c", code], env=environment, text=True)
    assert "verdict='fault'" in said
    assert fix in said
