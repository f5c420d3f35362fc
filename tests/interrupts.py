"""Press Ctrl-C during each long command, and look at what is left. It needs a POSIX system.

python -m tests.interrupts [COMMAND]...
"""

import os
import secrets
import signal
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.processes import COHELM, result_of, wait_until

WORKERS = "its first workers"
_MARK = "COHELM_TEST_INTERRUPTED"


def interrupted(arguments, folder, is_due, presses=1):
    """Signal the process group as a terminal does, and say what is wrong afterwards."""
    mark = secrets.token_hex(8)
    with tempfile.TemporaryDirectory() as scratch:
        log = Path(scratch, "log")
        with log.open("w") as file:
            process = subprocess.Popen(
                [*COHELM, *map(str, arguments)],
                cwd=folder,
                env=os.environ | {_MARK: mark},
                stdout=file,
                stderr=file,
                process_group=0,
                # A background job inherits a Ctrl-C that is ignored.
                preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
            )
        try:
            wait_until(lambda: process.poll() is not None or is_due(log.read_text(), process), 200)
            if process.poll() is not None:
                return [f"it ended before the key was pressed: {log.read_text()[-300:]}"]
            for _ in range(presses):
                os.killpg(process.pid, signal.SIGINT)
                time.sleep(0.01)
            process.wait(60)
            left = psutil.wait_procs(_marked(mark), timeout=3)[1]
            faults = [f"left running: {each.cmdline()}" for each in left if each in _marked(mark)]
        finally:
            for each in _marked(mark):
                each.kill()
            process.wait()
        said = log.read_text()
    if process.returncode not in (0, 130, -signal.SIGINT):
        faults.append(f"exit status {process.returncode}")
    if any(word in said for word in ("Traceback", "KeyboardInterrupt", "Warning")):
        faults.append(f"it said: {said[-1500:]}")
    return faults + [f"half written: {path}" for path in folder.rglob(".*draft*")]


def _marked(mark):
    found = []
    for process in psutil.process_iter():
        with suppress(psutil.Error):
            if process.environ().get(_MARK) == mark:
                found.append(process)
    return found


def after(seconds, words=""):
    """Due so long after the command has said these words, or has started `WORKERS`."""
    since = []

    def is_due(said, process):
        has_come = psutil.Process(process.pid).children() if words == WORKERS else words in said
        if has_come and not since:
            since.append(time.monotonic())
        return bool(since) and time.monotonic() - since[0] > seconds

    return is_due


def moments(source):
    """For each command: its arguments, and the delays after which words to interrupt it."""
    study, table = source / "study", source / "windows.csv"
    result_of("study", "rehearse", "--data", study, "--participants=4", "--longest=120")
    result_of("simulate", "--policy=random", "--people=12", "--missions=3", "--out", table)
    early = [(0.3, ""), (1.5, "")]
    return {
        "demo": (["--speed=20"], [*early, (1, "Starting the game"), (0, "window  1")]),
        "serve": (["--port=0", "--link=tcp://127.0.0.1:0"], [*early, (0, "Console")]),
        "game": (["--link=tcp://127.0.0.1:1"], [*early, (0, "is ready")]),
        "train": ([table, "--out=out"], [*early, (4, " of ")]),
        "train --recipe=thesis": ([table, "--out=out"], [(1, WORKERS), (8, WORKERS)]),
        "study": (["rehearse", "--data=data"], [*early, (3, " of ")]),
        "import": ([study, "--out=out.csv", "--unblind=a test"], [*early, (0.1, " of ")]),
        "export": ([study, "--out=out", "--unblind=a test"], [*early, (0.1, " of ")]),
    }


if __name__ == "__main__":
    os.environ[SESSION_VARIABLE] = f"cohelm-test-{secrets.token_hex(4)}"
    failed = False
    with tempfile.TemporaryDirectory() as scratch:
        for command, (options, delays) in moments(Path(scratch)).items():
            for seconds, words in delays if command in (sys.argv[1:] or [command]) else ():
                folder = Path(tempfile.mkdtemp(dir=scratch))
                faults = interrupted([*command.split(), *options], folder, after(seconds, words))
                faults += [f"written all the same: {path}" for path in folder.glob("out*")]
                print(f"{command}, {seconds} s after {words!r}:", *faults or ["clean"], flush=True)
                failed |= bool(faults)
    sys.exit(failed)
