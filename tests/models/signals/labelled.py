"""Scores against public recordings that people labelled: MIT-BIH beats and Lund2013 gaze."""

from typing import NamedTuple

import numpy as np
from sklearn.metrics import cohen_kappa_score

from cohelm_models.task import Screen
from tests.models.signals.rigs import TASK, ecg_meter, gaze_meter, measure_all

NORMAL_BEATS = ["N", "L", "R"]
FIXATION_OR_PURSUIT = [1, 4]


class HeartScore(NamedTuple):
    windows: int
    measured: float
    hr_error_bpm: float
    wrong: float
    """The share of measured windows that are off by over 5 bpm."""
    with_rmssd: float
    rmssd_error_ms: float


def ecg_records(folder, group):
    records = (dict(np.load(path)) for path in sorted(folder.glob("signals/ecg/*.npz")))
    return [record for record in records if str(record["group"]).startswith(group)]


def rate_and_rmssd(rr_s, normal):
    changes_s = np.diff(rr_s)[normal[1:] & normal[:-1]]
    return (
        60 / rr_s[normal].mean() if normal.any() else np.nan,
        1000 * np.sqrt(np.mean(changes_s**2)) if len(changes_s) else np.nan,
    )


def annotated_windows(record):
    beats_s, normal = record["beats"] / record["fs"], np.isin(record["symbols"], NORMAL_BEATS)
    rows = []
    for start_s in range(0, round(len(record["signal"]) / record["fs"]), 10):
        inside = (beats_s > start_s) & (beats_s <= start_s + 10)
        pairs = normal[inside][1:] & normal[inside][:-1]
        rows.append(rate_and_rmssd(np.diff(beats_s[inside]), pairs))
    return np.array(rows)


def measured_windows(record):
    rate_hz, signal = float(record["fs"]), record["signal"]
    found = measure_all(ecg_meter(rate_hz), np.arange(len(signal)) / rate_hz, signal[:, None])
    return np.column_stack((found["hr_bpm"], found["rmssd_ms"]))


def heart_score(records, method=measured_windows):
    truth = np.concatenate([annotated_windows(record) for record in records])
    found = np.concatenate([method(record) for record in records])
    hr_errors, rmssd_errors = (errors[np.isfinite(errors)] for errors in abs(found - truth).T)
    measured, with_rmssd = np.isfinite(found).mean(axis=0)
    wrong = np.mean(hr_errors > 5)
    return HeartScore(
        len(truth), measured, hr_errors.mean(), wrong, with_rmssd, rmssd_errors.mean()
    )


def gaze_records(folder, every=2):
    """The 500 Hz recordings, thinned to 250 Hz unless told otherwise."""
    records = []
    for path in sorted(folder.glob("signals/gaze/*.npz")):
        record = dict(np.load(path))
        record["t"] = record["t"][::every]
        record["xy"] = np.column_stack((record["x"], record["y"]))[::every].astype(float)
        record["still_ra"] = np.isin(record["label"][::every], FIXATION_OR_PURSUIT)
        record["still_mn"] = np.isin(record["label2"][::every], FIXATION_OR_PURSUIT)
        records.append(record)
    return records


def measured_labels(record):
    """Whether each sample lies in one of the meter's fixations."""
    (width_px, height_px), (width_m, height_m) = record["screen_px"], record["screen_m"]
    screen = Screen(
        width_px=int(width_px),
        height_px=int(height_px),
        width_mm=1000 * width_m,
        height_mm=1000 * height_m,
        distance_mm=1000 * record["distance_m"],
    )
    meter = gaze_meter(task=TASK.model_copy(update={"screen": screen}), invalid=(0,))
    meter.push(record["t"], record["xy"])
    meter.measure(0.0, 10.0)
    found, times_s = meter.last_fixations, record["t"][:, None]
    return ((times_s >= found.start_s) & (times_s <= found.end_s)).any(axis=1)


def gaze_kappa(records, method=measured_labels):
    truth = np.concatenate([record["still_ra"] for record in records])
    return cohen_kappa_score(truth, np.concatenate([method(record) for record in records]))
