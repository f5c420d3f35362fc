"""72 simulations of Arena by each method, on one core. Name `all` for every pair of policies."""

import sys
import time
from itertools import product

import numpy as np

from cohelm_offline.explaining.arena import POLICIES, arena_game
from cohelm_offline.explaining.attribution import attribute

TARGETS_S = {"myerson": 5, "shapley": 120}

if __name__ == "__main__":
    attribute(arena_game("no-op", "no-op"), simulations=2)  # Compiles.
    pairs = product(POLICIES, repeat=2) if "all" in sys.argv[1:] else [("random", "random")]
    for team, enemy in pairs:
        samples = []
        for method, target_s in TARGETS_S.items():
            start = time.process_time()
            found = attribute(arena_game(team, enemy), method, budget=2**15)
            spent_s = time.process_time() - start
            samples.append(found.samples)
            print(
                f"{team} against {enemy}, {method}: {found.runs:,} matches in {spent_s:.2f} s of "
                f"processor time ({'within' if spent_s <= target_s else 'OVER'} {target_s} s)"
            )
        print(f"  The methods differ by at most {np.abs(samples[0] - samples[1]).max():.0e}.")
