import shutil
import subprocess
import sys

import pytest


def test_a_lab_of_two_machines_shows_the_game_and_outlives_a_cut_cable(tmp_path, pytestconfig):
    if not all(map(shutil.which, ("unshare", "nsenter", "ip", "chromium"))):
        pytest.skip("needs Linux with unshare, nsenter, ip and chromium")
    if subprocess.run(["unshare", "-rnT", "true"]).returncode:
        pytest.skip("needs the right to make network and time namespaces")
    lab = ["unshare", "-rn", sys.executable, "-m", "tests.end_to_end.two_machines", tmp_path]
    finished = subprocess.run(lab, cwd=pytestconfig.rootpath, capture_output=True, text=True)
    assert finished.returncode == 0, finished.stderr
