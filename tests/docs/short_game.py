"""The `game` of the client's snippet, whose mission ends as soon as a real controller starts it."""

import time


class ShortGame:
    cause, score, elapsed_s = "time", 3, 600.0

    def __init__(self, controller):
        self.mission = None
        self.reported = set()
        self._controller = controller
        controller.command("mission", "first", None, controller.state.settings)

    @property
    def is_open(self):
        return "end" not in self.reported

    @property
    def has_just_ended(self):
        return self.mission is not None

    def follow(self, phase, mission, settings):
        assert (phase, settings) == ("mission", self._controller.state.settings)
        self.mission = mission

    def take_safe_state(self):
        pass

    def step(self):
        self.reported |= {report.type for report in self._controller.poll()}
        time.sleep(0.01)
