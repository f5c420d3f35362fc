"""Time to analyse and to export a study, from the command's start to its end.

cohelm study rehearse --participants 24 --data DIR
python -m tests.benchmarks.results DIR
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

COMMANDS = ("analyze", "export --tables-only", "export", "export --shareable")


def children_cpu_s():
    times = os.times()
    return times.children_user + times.children_system


def main(folder):
    for command in COMMANDS:
        with tempfile.TemporaryDirectory() as out:
            arguments = [sys.executable, "-m", "cohelm_service", *command.split(), folder]
            began_s, cpu_s = time.perf_counter(), children_cpu_s()
            subprocess.run([*arguments, "--out", out], check=True, capture_output=True)
            wall_s, cpu_s = time.perf_counter() - began_s, children_cpu_s() - cpu_s
            size_mb = sum(path.stat().st_size for path in Path(out).rglob("*")) / 1e6
            print(f"{command:22}{wall_s:6.1f} s{cpu_s:7.1f} s of CPU{size_mb:8,.0f} MB", flush=True)


if __name__ == "__main__":
    main(sys.argv[1])
