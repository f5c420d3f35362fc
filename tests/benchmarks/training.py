"""Time and memory of the whole thesis recipe, worker processes included.

Run as `python -m tests.benchmarks.training [TABLE]`. With no table, it trains on 72 simulated
missions.
"""

import sys
import threading
import time
from contextlib import suppress

import psutil

from cohelm_models.window_files import read_windows
from cohelm_offline.simulating import simulate
from cohelm_offline.training.thesis import train

TARGET_S, TARGET_MB = 300, 1000


class Usage(threading.Thread):
    """Samples this process and its children. Pages that they share count once for each."""

    def __init__(self):
        super().__init__(daemon=True)
        self.peak_mb, self.cpu_s = 0.0, {}

    def run(self):
        while True:
            resident = 0
            for process in (psutil.Process(), *psutil.Process().children(recursive=True)):
                with suppress(psutil.NoSuchProcess):
                    resident += process.memory_info().rss
                    self.cpu_s[process.pid] = sum(process.cpu_times()[:2])
            self.peak_mb = max(self.peak_mb, resident / 1e6)
            time.sleep(0.1)


def main(path=None):
    table = read_windows(path) if path else simulate("random", people=18, missions=4, seed=0)
    kind = "simulated" if table.simulated else "real"
    print(f"{table.frame['mission'].nunique()} {kind} missions, {len(table.frame)} windows")
    usage, began, cpu_before = Usage(), time.perf_counter(), time.process_time()
    usage.start()

    def progress(stage, done, total):
        if done == total:
            print(f"{time.perf_counter() - began:6.1f} s  {stage}")

    bundle = train(table, jobs=2, progress=progress)
    wall_s, cpu_s = time.perf_counter() - began, sum(usage.cpu_s.values()) - cpu_before
    print(f"selected {bundle.selected}, hash {bundle.hash[:12]}")
    print(f"{wall_s:.0f} s on two workers, {cpu_s:.0f} s of CPU, peak {usage.peak_mb:.0f} MB")
    met = wall_s <= TARGET_S and usage.peak_mb <= TARGET_MB
    print(f"target {TARGET_S} s and {TARGET_MB} MB: {'met' if met else 'MISSED'}")


if __name__ == "__main__":
    main(*sys.argv[1:])
