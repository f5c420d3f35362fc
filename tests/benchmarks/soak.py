"""Eight hours of stream time through one daemon, accelerated. The streams are simulated.

Run as `python -m tests.benchmarks.soak [HOURS]`.
"""

import os
import secrets
import sys
import tempfile
import threading
from collections import Counter
from pathlib import Path

import numpy as np
import psutil

from cohelm_models.journal import Acknowledged, Decided
from cohelm_models.task import firefighter_task
from cohelm_offline.importing.reading import read_recording
from cohelm_service import GameClient
from cohelm_service.game.host import Host
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.streams.lsl import SESSION_VARIABLE
from tests.processes import serving, wait_until

TASK = firefighter_task()
SPEED = 2000


class CountingGame(SimulatedGame):
    """Keeps its own account of what it sent, for the files to be checked against."""

    def __init__(self):
        super().__init__(seed=0, population="lab")
        self.sent = Counter()
        self.windows = 0

    def rest(self, seconds):
        return self._count(super().rest(seconds))

    def play(self, seconds, settings):
        chunks = self._count(super().play(seconds, settings))
        self.windows += int(np.sum(chunks[-1][1][:, 0] % TASK.window_s == 0))
        return chunks

    def _count(self, chunks):
        for stream, (stamps, _) in zip(self.streams, chunks, strict=True):
            self.sent[stream.name] += len(stamps)
        return chunks

    @property
    def hours(self):
        return self.sent[self.streams[0].name] / self.streams[0].rate_hz / 3600


def soak(served, game, hours):
    """The daemon's memory in MB after each mission."""
    outcomes, memory_mb = [], []

    def host():
        with GameClient(served.link) as client:
            for outcome in Host(game, client, TASK, SPEED).missions():
                outcomes.append(outcome)
                if game.hours >= hours:
                    return

    thread = threading.Thread(target=host, daemon=True)
    thread.start()
    served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
    while game.hours < hours:
        served.post("baseline")
        served.wait_for_idle()
        served.post("start", policy="pomdp-0.98")
        wait_until(lambda: len(outcomes) > len(memory_mb))
        memory_mb.append(psutil.Process(served.process.pid).memory_info().rss / 1e6)
    thread.join()
    return memory_mb


def main():
    os.environ[SESSION_VARIABLE] = f"cohelm-test-{secrets.token_hex(4)}"
    game = CountingGame()
    with tempfile.TemporaryDirectory() as folder:
        with serving(folder, "--bundle=demo") as served:
            memory_mb = soak(served, game, float(sys.argv[1]) if sys.argv[1:] else 8)
        recorded, decided, answered = Counter(), 0, 0
        for path in Path(folder).glob("*/*.xdf"):
            recording = read_recording(path)
            for stream in recording.streams.values():
                recorded[stream.description.name] += len(stream.stamps)
            sent = {entry.seq for entry in recording.entries(Decided)}
            decided += len(sent)
            answered += len(sent & {entry.seq for entry in recording.entries(Acknowledged)})

    print(f"{game.hours:.1f} h of stream time, {len(memory_mb)} missions")
    quarters = ", ".join(f"{part.mean():.1f}" for part in np.array_split(memory_mb, 4))
    print(f"Memory in MB, by quarter: {quarters}")
    print(f"Windows played {game.windows}, decided {decided}, acknowledged {answered}")
    for name, count in game.sent.items():
        print(f"{name}: {count:,} samples sent, {recorded[name]:,} in the files")
    sys.exit(recorded != game.sent or not game.windows == decided == answered)


if __name__ == "__main__":
    main()
