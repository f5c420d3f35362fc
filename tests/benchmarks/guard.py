"""The adaptive policy with a stuck classifier or a wrong baseline, and simulated `lab` players.

Run as `python -m tests.benchmarks.guard [BUNDLE]`. The bundle should read the heart, as demo does.
"""

import sys
from dataclasses import replace

import numpy as np

from cohelm_models import load_bundle
from tests.benchmarks.closed_loop import against, fixed_scores, scores_under

NEW_PEOPLE, BEST_FIXED = 2000, "auto-off"


def stuck(bundle, evidence):
    def jammed(classifiers):
        return tuple(replace(one, votes=np.full_like(one.votes, evidence)) for one in classifiers)

    spares = tuple(replace(one, classifiers=jammed(one.classifiers)) for one in bundle.spares)
    return replace(bundle, classifiers=jammed(bundle.classifiers), spares=spares)


def main(name="demo"):
    bundle, fixed = load_bundle(name), fixed_scores(BEST_FIXED, NEW_PEOPLE)
    cases = {
        "sound": (bundle, 0),
        "stuck at the top": (stuck(bundle, 1.0), 0),
        "stuck at the top, with no guard": (replace(stuck(bundle, 1.0), guard=None), 0),
        "stuck at the bottom": (stuck(bundle, 0.0), 0),
        "baseline 30 bpm too high": (bundle, 30),
        "baseline 30 bpm too low": (bundle, -30),
    }
    for case, (used, error_bpm) in cases.items():
        scores = scores_under("adaptive", used, NEW_PEOPLE, error_bpm)
        print(f"{case}: {against(scores, fixed)}", flush=True)


if __name__ == "__main__":
    main(*sys.argv[1:])
