"""CPU time to read a recording, beside pyxdf, and to import a study of 72 like it.

python -m tests.benchmarks.importing RECORDING.xdf
"""

import sys
import tempfile
import time
from pathlib import Path

import pyxdf

from cohelm_offline.importing.reading import read_recording
from cohelm_offline.importing.sources import import_windows

MISSIONS = 72


def cpu_s(work, repeats=1):
    spent_s = []
    for _ in range(repeats):
        began_s = time.process_time()
        work()
        spent_s.append(time.process_time() - began_s)
    return min(spent_s)


def main(path):
    recording = read_recording(path)
    samples = sum(len(stream.stamps) for stream in recording.streams.values())
    print(f"{samples:,} samples, {path.stat().st_size / 1e6:.1f} MB")
    raw = {"synchronize_clocks": False, "dejitter_timestamps": False}
    print(f"read, pyxdf   {cpu_s(lambda: pyxdf.load_xdf(path, **raw), 3):6.3f} s")
    print(f"read, cohelm  {cpu_s(lambda: read_recording(path), 3):6.3f} s")
    print(f"import one    {cpu_s(lambda: import_windows([path]), 3):6.3f} s")

    content, name = path.read_bytes(), recording.started.mission
    with tempfile.TemporaryDirectory() as folder:
        for number in range(MISSIONS):
            other = f"{number:02}{name[2:]}"
            Path(folder, f"{other}.xdf").write_bytes(content.replace(name.encode(), other.encode()))
        print(f"import {MISSIONS}     {cpu_s(lambda: import_windows([folder])):6.3f} s")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
