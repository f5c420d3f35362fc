import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from cohelm_models.errors import CohelmError
from cohelm_service.streams.lsl import SESSION_VARIABLE, configuration

FIND_OWN_OUTLET = """
outlet = pylsl.StreamOutlet(pylsl.StreamInfo("probe", "Test", 1, 0, "float32", "probe"))
found = pylsl.resolve_byprop("name", "probe", timeout=20)
pylsl.resolve_streams(0.5)
print(*(info.session_id() for info in found))
"""
THROUGH_COHELM = "from cohelm_service.streams.lsl import lsl; pylsl = lsl()" + FIND_OWN_OUTLET


def traced(command, folder, environment):
    """Its output and all that it addressed or joined, in a network that has only loopback."""
    if not all(map(shutil.which, ("strace", "unshare", "ip"))):
        pytest.skip("needs Linux with strace, unshare and ip")
    if subprocess.run(["unshare", "-rn", "true"]).returncode:
        pytest.skip("needs the right to make a network namespace")
    calls = "trace=sendto,sendmsg,connect,setsockopt"
    strace = shlex.join(["strace", "-f", "-qq", "--seccomp-bpf", "-e", calls, "-o", "trace"])
    script = f"ip link set lo up && {strace} {shlex.join(command)}"
    finished = subprocess.run(
        ["unshare", "-rn", "sh", "-c", script],
        cwd=folder,
        env=environment,
        capture_output=True,
        text=True,
    )
    assert finished.returncode == 0, finished.stderr
    reached = r'inet_addr\("(.*?)"\)|inet_pton\(AF_INET6, "(.*?)"|(\w+_(?:MEMBERSHIP|JOIN_GROUP))'
    found = re.findall(reached, (folder / "trace").read_text())
    return finished.stdout.strip(), set(map("".join, found))


@pytest.fixture
def lab_environment():
    return {name: value for name, value in os.environ.items() if name != SESSION_VARIABLE}


def test_lsl_stays_on_loopback_in_the_session_of_real_devices(tmp_path, lab_environment):
    (tmp_path / "lsl_api.cfg").write_text("[multicast]\nResolveScope = site\n")
    environment = lab_environment | {"LSLAPICFG": "missing.cfg"}
    output, reached = traced([sys.executable, "-c", THROUGH_COHELM], tmp_path, environment)
    assert output == "default"
    assert reached == {"127.0.0.1"}


def test_the_trace_would_show_multicast(tmp_path, lab_environment):
    unconfined = "import pylsl; pylsl.resolve_streams(0.5)"
    _, reached = traced([sys.executable, "-c", unconfined], tmp_path, lab_environment)
    assert any(address.startswith(("224.", "239.")) for address in reached)


def test_every_process_of_the_demo_stays_on_loopback(tmp_path, lab_environment):
    demo = [sys.executable, "-m", "cohelm_service", "demo", "--headless", "--speed=1000"]
    output, reached = traced(demo, tmp_path, lab_environment)
    assert "Simulated mission" in output
    assert reached == {"127.0.0.1"}


@pytest.mark.parametrize("session", ["", "a b", "a ; comment", "a\nSessionID = b", "a\n"])
def test_a_session_that_would_break_the_configuration_is_refused(session):
    with pytest.raises(CohelmError, match=SESSION_VARIABLE):
        configuration(session)
