"""CPU time of the example's EEG meter, with cohelm's guard around it, on simulated samples."""

import time

import numpy as np

from cohelm_models.signals.inputs import as_input
from cohelm_models.signals.meters import open_meter
from tests.own_task import EEG, SORTING, eeg

WINDOWS = 500
CHUNKS = 200

if __name__ == "__main__":
    meter = open_meter(as_input(EEG, SORTING).device, EEG, SORTING)
    pushes_s, measures_s = [], []
    for start_s in SORTING.window_s * np.arange(WINDOWS):
        stamps, values = eeg(start_s, start_s + SORTING.window_s)
        chunks = list(zip(np.split(stamps, CHUNKS), np.split(values, CHUNKS), strict=True))
        began_s = time.thread_time()
        for chunk in chunks:
            meter.push(*chunk)
        pushed_s = time.thread_time()
        meter.measure(start_s, start_s + SORTING.window_s)
        measures_s.append(time.thread_time() - pushed_s)
        pushes_s.append((pushed_s - began_s) / CHUNKS)
    print(f"Taking 20 ms of samples: {1e6 * np.median(pushes_s):.0f} µs")
    print(f"Measuring a window: {1e3 * np.median(measures_s):.2f} ms")
