"""Small made-up streams whose features are known."""

import numpy as np

from cohelm_models.signals.inputs import as_input, describe_game_stream
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import firefighter_task

TASK = firefighter_task()
NUMBERS, TEXTS = (as_input(describe_game_stream(stream), TASK) for stream in TASK.streams)
HEART = as_input(StreamDescription("test-ecg", "ECG", 1, 250.0), TASK)


def flags(*burning):
    return "'" + ",".join("true" if tree in burning else "false" for tree in range(9)) + "'"


def numbers(seconds, auto=0, battery=90):
    """Stamped with their second. The ground tank loses 0.5 a second."""
    rows = [[600 - second, auto, 0, 0, 0, battery, 50, 50, 50 - second / 2] for second in seconds]
    return np.array(seconds, dtype=float), np.array(rows, dtype=np.float32).reshape(-1, 9)


def texts(seconds):
    """Two drive keys a second, and a fire that burns from second 3 to 9 of every 10."""
    rows = [
        ["'-1'", flags(4) if s % 10 >= 3 else flags(), flags(), "'front,left'", *["'-1'"] * 3]
        for s in seconds
    ]
    return np.array(seconds) + 0.001, np.array(rows, dtype=object).reshape(-1, 7)


def ecg(start_s, end_s, bpm=60):
    """The samples of (start_s, end_s], with a spike at every beat."""
    stamps = np.arange(round(250 * start_s) + 1, round(250 * end_s) + 1) / 250
    phase_s = (stamps - 0.3) % (60 / bpm) - 30 / bpm
    signal = np.exp(-((phase_s / 0.012) ** 2)) + 0.01 * np.sin(40 * stamps)
    return stamps, signal[:, None].astype(np.float32)
