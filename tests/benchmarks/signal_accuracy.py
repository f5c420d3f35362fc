"""Heart and gaze measures against labelled public recordings, beside the peers, with their cost.

Run as `python -m tests.benchmarks.signal_accuracy` with COHELM_TEST_DATA set. Peers that are not
installed are left out.
"""

import os
import sys
import time
import warnings
from importlib.util import find_spec
from pathlib import Path

import numpy as np

from tests.models.signals import labelled
from tests.models.signals.rigs import ecg_meter, gaze_meter, simulated_ecg, simulated_gaze


def peer_windows(detect):
    """Heart rate and RMSSD as a peer gives them: from all that it detects in each window."""

    def windows(record):
        rate_hz, rows = float(record["fs"]), []
        for samples in record["signal"].astype(float).reshape(-1, round(10 * rate_hz)):
            rr_s = np.diff(detect(samples, rate_hz)) / rate_hz
            rows.append(labelled.rate_and_rmssd(rr_s, np.ones(len(rr_s), bool)))
        return np.array(rows)

    return windows


def neurokit_beats(samples, rate_hz):
    import neurokit2

    clean = neurokit2.ecg_clean(samples, sampling_rate=rate_hz)
    return neurokit2.ecg_peaks(clean, sampling_rate=rate_hz)[1]["ECG_R_Peaks"]


def pymovements_labels(threshold_deg_s):
    def labels(record):
        import pymovements
        from pymovements.transforms.numpy import pix2deg, pos2vel

        pixels = np.where((record["xy"] == 0).all(axis=1, keepdims=True), np.nan, record["xy"])
        degrees = pix2deg(
            pixels,
            screen_px=tuple(record["screen_px"]),
            screen_cm=tuple(100 * record["screen_m"]),
            distance_cm=100 * float(record["distance_m"]),
            origin="upper left",
        )
        events = pymovements.events.ivt(
            pos2vel(degrees, sampling_rate=250, method="smooth"),
            timesteps=4 * np.arange(len(degrees)),
            minimum_duration=80,
            velocity_threshold=threshold_deg_s,
        )
        still = np.zeros(len(degrees), bool)
        for onset, offset in events.frame.select("onset", "offset").iter_rows():
            still[int(onset) // 4 : int(offset) // 4 + 1] = True
        return still

    return labels


def report_heart(folder):
    from sleepecg import detect_heartbeats

    methods = {"cohelm": labelled.measured_windows, "sleepecg": peer_windows(detect_heartbeats)}
    if find_spec("neurokit2"):
        methods["neurokit2"] = peer_windows(neurokit_beats)
    print("Heart: 10 s windows of MIT-BIH, against the annotated normal-to-normal intervals")
    print(f"{'':22}windows  measured  HR error  off by >5  with RMSSD  RMSSD error")
    for group in ("sinus", "noise", "abnormal"):
        for name, method in methods.items():
            score = labelled.heart_score(labelled.ecg_records(folder, group), method)
            print(
                f"{group:10}{name:12}{score.windows:7}{score.measured:10.1%}"
                f"{score.hr_error_bpm:6.2f} bpm{score.wrong:11.1%}{score.with_rmssd:12.1%}"
                f"{score.rmssd_error_ms:10.1f} ms"
            )


def report_gaze(folder):
    records = labelled.gaze_records(folder)
    print("\nGaze: kappa against coder RA's fixation or pursuit, Lund2013 at 250 Hz")
    kappas = {
        "cohelm": labelled.gaze_kappa(records, labelled.measured_labels),
        "coder MN": labelled.gaze_kappa(records, lambda record: record["still_mn"]),
    }
    if find_spec("pymovements"):
        peer = {v: labelled.gaze_kappa(records, pymovements_labels(v)) for v in range(20, 81, 5)}
        best = max(peer, key=peer.get)
        kappas["pymovements I-VT, default 20 deg/s"] = peer[20]
        kappas[f"pymovements I-VT, tuned to {best} deg/s"] = peer[best]
    for name, kappa in kappas.items():
        print(f"{name:40}{kappa:.3f}")


def report_cost():
    print("\nCPU time on ten simulated minutes, pushed every 20 ms")
    for name, meter, (stamps, values, _), chunk in (
        ("ECG, 500 Hz", ecg_meter(), simulated_ecg(600), 10),
        ("gaze, 250 Hz", gaze_meter(), simulated_gaze(600), 5),
    ):
        push_s, measure_s = [], []
        for window in range(60):
            began = time.process_time()
            for i in range(window * 500 * chunk, (window + 1) * 500 * chunk, chunk):
                meter.push(stamps[i : i + chunk], values[i : i + chunk])
            pushed = time.process_time()
            meter.measure(10.0 * window, 10.0 * window + 10)
            measure_s.append(time.process_time() - pushed)
            push_s.append((pushed - began) / 500)
        print(
            f"{name:14}push {1e6 * np.mean(push_s):.1f} us; measure: median "
            f"{1e3 * np.median(measure_s):.2f} ms, first {1e3 * measure_s[0]:.2f} ms"
        )


if __name__ == "__main__":
    if "COHELM_TEST_DATA" not in os.environ:
        sys.exit("Set COHELM_TEST_DATA to the folder of real recordings.")
    warnings.simplefilter("ignore")
    data = Path(os.environ["COHELM_TEST_DATA"])
    report_heart(data)
    report_gaze(data)
    report_cost()
