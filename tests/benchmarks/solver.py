"""The solver on the thesis's model and on public files, beside APPL SARSOP's recorded bounds.

Run `python -m tests.benchmarks.solver` with COHELM_TEST_DATA set. Times are CPU seconds.
"""

import csv
import os
import time
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from cohelm_offline.solving.cassandra import read_pomdp
from cohelm_offline.solving.solver import load_kernels, solve
from tests.offline.solving import classics
from tests.offline.solving.references import simulate

DISCOUNTS = (0.7, 0.8, 0.9, 0.97, 0.98, 0.99, 0.999)
THESIS_TARGET_S, HORIZON_TARGET_S, PUBLIC_TIMEOUT_S = 0.2, 1, 5
ROCKS = [(2, 0), (0, 1), (3, 1), (6, 3), (2, 4), (3, 4), (5, 5), (1, 6)]
PRINTED = 1e-4  # SARSOP's bounds have six digits
CUT_SHORT = 2e-4  # a simulation ends once the discount has fallen to about 1e-4


def timed(pomdp, discount, horizon=None):
    began_s = time.process_time()
    solution = solve(pomdp, discount, horizon=horizon, timeout_s=PUBLIC_TIMEOUT_S)
    return solution, time.process_time() - began_s


def report(name, solution, seconds, met, remark=""):
    bounds = f"[{solution.lower:.5f}, {solution.upper:.5f}]"
    print(f"{name:22} {bounds:21} {seconds:6.3f} s  {'met' if met else 'MISSED':6} {remark}")


def thesis_model(folder):
    pomdp, _ = read_pomdp(folder / "firefighter_0.98.pomdp")
    for discount in DISCOUNTS:
        solutions, times_s = zip(*(timed(pomdp, discount) for _ in range(5)), strict=True)
        met = solutions[0].converged and median(times_s) <= THESIS_TARGET_S
        report(f"thesis at {discount}", solutions[0], median(times_s), met)
    solution, seconds = timed(pomdp, 1, horizon=60)
    report(
        "thesis over 60 steps",
        solution,
        seconds,
        solution.converged and seconds <= HORIZON_TARGET_S,
    )


def public_files(folder):
    for sarsop in csv.DictReader((folder / "bounds.csv").read_text().splitlines()):
        pomdp, discount = read_pomdp(folder / sarsop["file"])
        solution, seconds = timed(pomdp, discount)
        lower, upper = float(sarsop["lower"]), float(sarsop["upper"])
        agrees = solution.lower <= upper + PRINTED and solution.upper >= lower - PRINTED
        as_good = solution.converged if sarsop["converged"] == "yes" else solution.lower >= lower
        mean, error = simulate(pomdp, discount, solution, episodes=1000)
        slack = 3 * error + CUT_SHORT * abs(solution.upper)
        earned = solution.lower - slack <= mean <= solution.upper + slack
        remark = (
            f"simulated {mean:.3f} +- {error:.3f}; "
            f"SARSOP [{lower}, {upper}] in {sarsop['cpu_seconds']} s"
        )
        report(sarsop["file"], solution, seconds, agrees and as_good and earned, remark)


def generated_files():
    """No peer's bounds are at hand for these, so the target is to stop on time."""
    texts = {
        "tag, 870 states": classics.tag(),
        "rocks, 12,545 states": classics.rock_sample(7, ROCKS),
        "network, 256 states": classics.network(8),
        "grid, 900 states": classics.grid(30),
        "MDP, 1,600 states": classics.grid(40, seen=True),
    }
    with TemporaryDirectory() as folder:
        for name, text in texts.items():
            (path := Path(folder, "model.pomdp")).write_text(text)
            solution, seconds = timed(*read_pomdp(path))
            report(name, solution, seconds, seconds <= 1.1 * PUBLIC_TIMEOUT_S)


if __name__ == "__main__":
    load_kernels()
    models = Path(os.environ["COHELM_TEST_DATA"]) / "pomdp"
    thesis_model(models)
    public_files(models)
    generated_files()
