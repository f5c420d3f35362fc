"""How often the default recipe selects an adaptive policy, on simulated small known models.

Run as `python -m tests.benchmarks.choice [SETS]`.
"""

import sys
from collections import Counter

from cohelm_offline import train
from tests.offline.training.known import ADAPTING_WINS, FIXED_WINS


def main(sets=20):
    for title, models in (("Adapting wins", ADAPTING_WINS), ("A fixed policy wins", FIXED_WINS)):
        for name, known in models.items():
            chosen = Counter(train(known.table(seed=seed)).selected for seed in range(int(sets)))
            print(f"{title}, as {name}: {dict(chosen)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
