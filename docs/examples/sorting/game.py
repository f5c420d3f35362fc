"""The sorting game, played by simulated people. It knows cohelm only through LSL and ZeroMQ."""

import argparse
import secrets
from contextlib import suppress
from pathlib import Path

import numpy as np
from sorter import LABELS, RATE_HZ, TICK_S, Sorter

from cohelm_models import StreamDescription, Task
from cohelm_service import GameClient, Outlet, local_clock_s

TASK = Task.read(Path(__file__).with_name("task.toml"))
AIDS = TASK.settings["aid"].values


class Game:
    """In real time it never waits. A `fast` one runs only while the controller needs samples."""

    def __init__(self, link, fast, missions_each, seed):
        self.link, self.fast, self.missions_each = link, fast, missions_each
        self.rng = np.random.default_rng(seed)
        # cohelm marks as simulated all that comes from a source id that starts like this.
        source = f"cohelm-sim-{secrets.token_hex(4)}"
        self.messages = Outlet(
            StreamDescription("sorting-game", "Game", 5, 0, source_id=f"{source}-game")
        )
        self.eeg = Outlet(
            StreamDescription("sorting-eeg", "EEG", 4, RATE_HZ, source_id=source, labels=LABELS)
        )
        self.now_s = local_clock_s()
        self.sorter = Sorter(self.rng)
        self.missions = 0
        self.command = None
        self.elapsed_s = 0.0
        self.is_playing = False

    def run(self):
        while True:
            wait_s = 0 if self.fast else self.now_s + TICK_S - local_clock_s()
            if command := self.link.poll(0.1 if self.is_held() else max(0, wait_s)):
                self.obey(command)
            elif not self.is_held():
                self.tick()

    def is_held(self):
        if not self.fast:
            return False
        if self.is_playing:
            answered = 0 if self.command.window is None else self.command.window + 1
            return self.elapsed_s >= (answered + 1) * TASK.window_s
        is_resting = self.command and self.command.phase == "rest"
        return not (is_resting and self.elapsed_s <= TASK.rest_s)

    def obey(self, command):
        before, self.command = self.command, command
        if before is None or command.mission != before.mission:
            if before and before.phase == "mission":
                self.missions += 1
                if self.missions % self.missions_each == 0:
                    self.sorter = Sorter(self.rng)
            self.sorter.begin()
            self.elapsed_s, self.is_playing = 0.0, command.phase == "mission"
            if self.is_playing:
                self.publish(command.settings["aid"])
        self.link.acknowledge(command, elapsed_s=self.elapsed_s if self.is_playing else None)

    def tick(self):
        self.eeg.push(*self.sorter.eeg(self.now_s))
        self.now_s += TICK_S
        self.elapsed_s += TICK_S
        if self.is_playing:
            settings = TASK.safe_settings if self.link.controller_quiet else self.command.settings
            self.sorter.work(settings["aid"])
            self.publish(settings["aid"])

    def publish(self, aid):
        sorter = self.sorter
        row = [self.elapsed_s, AIDS.index(aid), sorter.sorted, sorter.slips, sorter.backlog]
        self.messages.push(np.array([self.now_s]), np.array([row], np.float32))
        if end := TASK.ending_shown_by(dict(zip(TASK.channels, row, strict=True))):
            self.link.report_end(self.command.mission, end, sorter.sorted, self.elapsed_s)
            self.is_playing = False


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--link", default="tcp://127.0.0.1:5577")
    parser.add_argument("--fast", action="store_true", help="in lock-step, not in real time")
    parser.add_argument("--missions-each", type=int, default=2, help="before the next person")
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with suppress(KeyboardInterrupt), GameClient(options.link, "sorting") as client:
        Game(client, options.fast, options.missions_each, options.seed).run()
