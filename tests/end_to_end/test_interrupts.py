import subprocess
import sys

import pytest

from cohelm_offline.importing.reading import read_recording
from tests.interrupts import after, interrupted

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="needs process groups")

IN_A_FINALISER = """
import signal, time
from cohelm_service.cli import entry, main

class Doomed:
    def __del__(self):
        signal.raise_signal(signal.SIGINT)

signal.signal(signal.SIGINT, signal.default_int_handler)
main.main = lambda: (Doomed() is None, [time.sleep(0.1) for _ in range(600)])
entry.run()
"""


def test_ctrl_c_three_times_over_closes_the_demo_and_its_recording(tmp_path):
    assert interrupted(["demo", "--speed=50"], tmp_path, after(0, "window  1"), presses=3) == []
    (file,) = (tmp_path / "cohelm-demo" / "recordings").glob("*.xdf")
    assert b'"cause":"interrupted"' in file.read_bytes()
    assert not read_recording(file).notes


def test_a_ctrl_c_that_python_drops_still_stops_the_command():
    finished = subprocess.run([sys.executable, "-c", IN_A_FINALISER], capture_output=True)
    assert (finished.returncode, finished.stderr) == (130, b"")
