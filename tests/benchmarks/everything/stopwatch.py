"""Wall time, CPU time and memory, of a call or of a command."""

import subprocess
import tempfile
import threading
import time
from contextlib import contextmanager, suppress
from dataclasses import dataclass

import psutil

from tests.processes import COHELM

_LONGEST_S = 900
_SAMPLE_S = 0.025
_SAMPLES_A_CENSUS = 10
_REFUSALS = (b"cohelm:", b"Usage:", b"Traceback")


class FeatureError(Exception):
    """A feature did not do what it was timed on."""


@dataclass
class Timing:
    wall_s: float = 0.0
    cpu_s: float = 0.0
    peak_mb: float | None = None


def best_of(run, most=3, within_s=2.0):
    """Repeats only what is quick."""
    timings = [run()]
    while len(timings) < most and sum(timing.wall_s for timing in timings) < within_s:
        timings.append(run())
    return min(timings, key=lambda timing: timing.wall_s)


@contextmanager
def stopwatch(pid=None):
    """The CPU time is that of a process, by default this one, and of all that it starts."""
    timing, root = Timing(), psutil.Process(pid)
    cpu_s, began_s = _cpu_s(_family(root)), time.perf_counter()
    yield timing
    timing.wall_s = time.perf_counter() - began_s
    timing.cpu_s = _cpu_s(_family(root)) - cpu_s


def time_command(arguments, folder, ready_on=None):
    """To its end or, if it serves, to its first line on `ready_on`: stdout or stderr."""
    with tempfile.TemporaryFile() as log:
        streams = {"stdout": log, "stderr": log} | ({ready_on: subprocess.PIPE} if ready_on else {})
        reaped_s, began_s = _reaped_cpu_s(), time.perf_counter()
        with subprocess.Popen([*COHELM, *arguments], cwd=folder, **streams) as process:
            watch = _Watch(process)
            try:
                line = getattr(process, ready_on).readline() if ready_on else process.wait()
                wall_s = time.perf_counter() - began_s
                cpu_s = _cpu_s(watch.family) if ready_on else _reaped_cpu_s() - reaped_s
                # A refusal is a line on stderr too.
                has_worked = line and not line.startswith(_REFUSALS) if ready_on else line == 0
            finally:
                process.terminate()
        if not has_worked:
            log.seek(0)
            said = log.read()[-2000:] + (line if ready_on else b"")
            raise FeatureError(f"cohelm {' '.join(arguments)}\n{said.decode(errors='replace')}")
    return Timing(wall_s, cpu_s, watch.peak_mb)


class _Watch(threading.Thread):
    """Samples a command's memory, and ends it if it hangs. Shared pages count once a process."""

    def __init__(self, process):
        super().__init__(daemon=True)
        self._process, self.family, self.peak_mb = process, [psutil.Process(process.pid)], 0.0
        self.start()

    def run(self):
        deadline_s = time.monotonic() + _LONGEST_S
        while self._process.returncode is None and time.monotonic() < deadline_s:
            with suppress(psutil.Error):
                self.family = _family(self.family[0])
                for _ in range(_SAMPLES_A_CENSUS):
                    time.sleep(_SAMPLE_S)
                    resident = sum(each.memory_info().rss for each in self.family)
                    self.peak_mb = max(self.peak_mb, resident / 1e6)
        self._process.kill()


def _family(root):
    return [root, *root.children(recursive=True)]


def _cpu_s(processes):
    total_s = 0.0
    for process in processes:
        with suppress(psutil.NoSuchProcess):
            total_s += sum(process.cpu_times()[:4])
    return total_s


def _reaped_cpu_s():
    return sum(psutil.Process().cpu_times()[2:4])
