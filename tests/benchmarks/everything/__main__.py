"""Time every feature through the command line, Python and REST, and print one Markdown table.

Cold is a new process with an empty Numba cache, as on the first run after installing. Warm is a new
process with a full one. Python is a call in a process that has made one before. A command that
serves is timed until it is ready. What takes under 2 s is the best of up to three runs.
"""

import argparse
import compileall
import json
import os
import secrets
import sys
import tempfile
import time
import traceback
from dataclasses import asdict
from functools import partial
from importlib import import_module
from pathlib import Path

from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.benchmarks.everything import rows, table
from tests.benchmarks.everything.features import FEATURES
from tests.benchmarks.everything.inputs import SIZES, Inputs

JOBS = {
    "help": rows.help_rows,
    **{feature.name: partial(rows.feature_rows, feature) for feature in FEATURES},
    "api live": rows.live_rows,
    "api stored": rows.stored_rows,
}
TEMPERATURES = ("cold", "warm")


def parse_options():
    parser = argparse.ArgumentParser("python -m tests.benchmarks.everything", description=__doc__)
    parser.add_argument("names", nargs="*", help=f"Starts of any of: {'; '.join(JOBS)}.")
    parser.add_argument("--size", action="append", choices=SIZES, help="By default not usual.")
    parser.add_argument("--temperature", choices=TEMPERATURES, help="By default both.")
    parser.add_argument("--seed", type=int, default=secrets.randbits(31), help="By default new.")
    parser.add_argument("--json", type=Path, help="Also write every timing to this file.")
    options = parser.parse_args()
    for name in options.names:
        if not any(job.startswith(name) for job in JOBS):
            parser.error(f"no feature starts with {name!r}")
    return options


def chosen_jobs(names):
    chosen = [job for job in JOBS if job.startswith(tuple(names or [""]))]
    real = [feature.name for feature in FEATURES if feature.is_real and feature.name in chosen]
    if real and not os.environ.get("COHELM_TEST_DATA"):
        print(f"Not timed, for want of COHELM_TEST_DATA: {'; '.join(real)}.\n")
        return [job for job in chosen if job not in real]
    return chosen


def measure(jobs, sizes, temperatures):
    """A failure is shown at once, and the others still run."""
    found, failed = {}, []
    for job in jobs:
        try:
            for row in JOBS[job](sizes, temperatures):
                if row.timings:
                    found.setdefault((row.feature, row.size), row).timings |= row.timings
                    print(table.row_line(row), file=sys.stderr, flush=True)
        except Exception:
            print(f"FAILED: {job}\n{traceback.format_exc()}", file=sys.stderr, flush=True)
            failed.append(job)
    order = list(dict.fromkeys(feature for feature, _ in found))
    return sorted(found.values(), key=lambda row: order.index(row.feature)), failed


def main():
    options, began_s = parse_options(), time.monotonic()
    print(f"Seed {options.seed}", file=sys.stderr)
    os.environ[SESSION_VARIABLE] = f"cohelm-bench-{secrets.token_hex(4)}"
    for package in ("cohelm_models", "cohelm_offline", "cohelm_service"):
        compileall.compile_dir(import_module(package).__path__[0], quiet=1)  # As pip does.
    with tempfile.TemporaryDirectory() as folder:
        os.environ["COHELM_GAME_KEY"] = str(Path(folder, "game.key"))
        names = [size for size in SIZES if size in (options.size or ("small", "tenfold"))]
        sizes = [Inputs(size, options.seed, Path(folder, size)) for size in names]
        temperatures = [options.temperature] if options.temperature else TEMPERATURES
        found, failed = measure(chosen_jobs(options.names), sizes, temperatures)
    print(table.markdown(found, options.seed))
    if options.json:
        result = {"hardware": table.hardware(), "seed": options.seed, "failed": failed}
        text = json.dumps(result | {"rows": list(map(asdict, found))}, indent=1)
        options.json.write_text(text, encoding="utf-8")
    print(f"It took {(time.monotonic() - began_s) / 60:.1f} minutes.", file=sys.stderr)
    if failed:
        sys.exit(f"FAILED: {'; '.join(failed)}")


if __name__ == "__main__":
    main()
