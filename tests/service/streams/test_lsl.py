import os
import re
import shlex
import shutil
import subprocess
import sys

import pytest

from cohelm_models.errors import CohelmError
from cohelm_service.streams.lsl import SESSION_VARIABLE, configuration, look_on, lsl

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
    assert "broke off" not in finished.stderr, "a stream's normal end must alarm nobody"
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


def test_a_named_peer_is_asked_directly_and_nobody_else(tmp_path, lab_environment):
    code = "from cohelm_service.streams.lsl import look_on; look_on(['127.0.0.9'])\n"
    output, reached = traced(
        [sys.executable, "-c", code + THROUGH_COHELM], tmp_path, lab_environment
    )
    assert output == "default"
    assert reached == {"127.0.0.1", "127.0.0.9"}


@pytest.mark.parametrize(
    "peer", ["224.0.0.183", "255.255.255.255", "0.0.0.0", "127.255.255.255", "4026531839"]
)
def test_a_peer_that_is_many_machines_is_refused(peer):
    with pytest.raises(CohelmError, match="not one machine"):
        look_on([peer])


def test_peers_that_come_too_late_are_not_silently_ignored():
    lsl()
    with pytest.raises(CohelmError, match="cannot change"):
        look_on(["127.0.0.9"])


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
