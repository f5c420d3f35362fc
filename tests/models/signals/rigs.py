"""Meters, and simulated signals whose true beats and fixations are known."""

import numpy as np

from cohelm_models.signals.devices import Device
from cohelm_models.signals.gaze import Fixations
from cohelm_models.signals.heart import Intervals, heart_measures
from cohelm_models.signals.meters import open_meter
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import firefighter_task

TASK = firefighter_task()
SCREEN_PX = np.array([1920, 1080])
NORMAL_WAVES = [
    (-0.16, 0.025, 0.12),
    (-0.03, 0.01, -0.1),
    (0, 0.011, 1),
    (0.03, 0.01, -0.25),
    (0.22, 0.045, 0.3),
]
"""The delay, width and height of P, Q, R, S and T."""
VENTRICULAR_WAVES = [(0, 0.03, -1.4), (0.07, 0.03, 0.5), (0.25, 0.06, 0.5)]


def meter_for(signal, channels, rate_hz, task=TASK, **keys):
    device = Device(name="rig", signal=signal, stream_name="rig", **keys)
    return open_meter(device, StreamDescription("rig", "", channels, rate_hz), task)


def ecg_meter(rate_hz=500):
    return meter_for("ecg", 1, rate_hz)


def rr_meter(**keys):
    return meter_for("rr", 1, 0, **keys)


def gaze_meter(rate_hz=250, **keys):
    return meter_for("gaze", 2, rate_hz, eyes=[(0, 1)], unit="pixels", **keys)


def fixation_meter():
    return meter_for("fixations", 3, 0, eyes=[(0, 1)], unit="fraction", duration=2, scale_s=0.001)


def as_columns(rows):
    return {name: np.array([row[name] for row in rows]) for name in rows[0]}


def measure_all(meter, stamps, values, edges_s=None):
    """Push a whole recording, then measure its windows: by default, every 10 s from 0."""
    if edges_s is None:
        edges_s = 10.0 * np.arange(round(stamps[-1] / 10) + 1)
    meter.push(stamps, values)
    return as_columns([meter.measure(*edges_s[i : i + 2]) for i in range(len(edges_s) - 1)])


def in_bursts(stamps, size, jitter_s, seed=0):
    """The stamps that a bridge gives when it stamps each packet's samples as they arrive."""
    packet = np.arange(len(stamps)) // size
    sent_s = stamps[np.minimum((packet + 1) * size, len(stamps)) - 1]
    delays_s = np.random.default_rng(seed).uniform(0, jitter_s, packet[-1] + 1)
    return sent_s + delays_s[packet] + 1e-6 * (np.arange(len(stamps)) % size)


def simulated_beats(duration_s, bpm=72, swing=0.04, seed=0):
    """Beat times that swing with breathing."""
    rng, beats_s = np.random.default_rng(seed), [0.31]
    while beats_s[-1] < duration_s:
        breath = np.sin(2 * np.pi * beats_s[-1] / 4.3) + rng.normal(0, 0.2)
        beats_s.append(beats_s[-1] + 60 / bpm * (1 + swing * breath))
    return np.array(beats_s[:-1])


def draw_beats(stamps, beats_s, waves=NORMAL_WAVES):
    ecg = np.zeros(len(stamps))
    for beat_s in beats_s:
        near = slice(*stamps.searchsorted((beat_s - 0.3, beat_s + 0.5)))
        for delay_s, width_s, height in waves:
            ecg[near] += height * np.exp(-0.5 * ((stamps[near] - beat_s - delay_s) / width_s) ** 2)
    return ecg[:, None]


def simulated_ecg(duration_s, rate_hz=500, bpm=72, seed=0):
    """Stamps, samples with noise and a wandering baseline, and the true beat times."""
    stamps = np.arange(1, duration_s * rate_hz + 1) / rate_hz
    beats_s = simulated_beats(duration_s, bpm, seed=seed)
    noise = np.random.default_rng(seed).normal(0, 0.01, len(stamps)) + 0.3 * np.sin(1.5 * stamps)
    return stamps, draw_beats(stamps, beats_s) + noise[:, None], beats_s


def simulated_gaze(duration_s, rate_hz=250, noise_px=1.5, seed=0):
    """Stamps, pixels and the true fixations, which are 40 ms apart and clear of areas' borders."""
    rng = np.random.default_rng(seed)
    places = np.array([[0.15, 0.1], [0.15, 0.6], [0.7, 0.3], [0.5, 0.8], [0.85, 0.8]])
    ends_s = np.cumsum(rng.uniform(0.2, 0.6, 5 * duration_s))
    ends_s = np.append(ends_s[ends_s < duration_s - 0.2], duration_s)
    starts_s = np.append(0, ends_s[:-1] + 0.04)
    x, y = places[np.cumsum(rng.integers(1, 5, len(ends_s))) % 5].T
    stamps = np.arange(1, duration_s * rate_hz + 1) / rate_hz
    knots_s = np.column_stack((starts_s, ends_s)).ravel()
    path = np.column_stack([np.interp(stamps, knots_s, axis.repeat(2)) for axis in (x, y)])
    pixels = path * SCREEN_PX + rng.normal(0, noise_px, path.shape)
    return stamps, pixels, Fixations(starts_s, ends_s, x, y)


def total(measures, suffix):
    """The sum over all areas of one kind of measure."""
    return sum(values for name, values in measures.items() if name.endswith(suffix))


def true_heart(beats_s, duration_s):
    rr_s = np.diff(beats_s)
    return heart_measures(
        Intervals(beats_s[1:], rr_s, rr_s > 0), np.arange(0, duration_s + 1, 10.0)
    )
