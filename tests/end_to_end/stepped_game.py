"""A simulated game in the test's own process."""

from cohelm_models.task import firefighter_task
from cohelm_service import GameClient
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.game.source import Broadcast
from tests.processes import wait_until

TASK = firefighter_task()


class SteppedGame:
    """Real LSL and ZeroMQ, and a clock that moves only when the test says so."""

    def __init__(self, served):
        self.served, self.link = served, GameClient(served.link)
        self.game = SimulatedGame(seed=1, population="lab")
        self.broadcast = Broadcast(self.game.streams, TASK)
        served.wait_for_streams("heart", "gaze", "nodejsFloat", "nodejsString")
        self.broadcast.wait_for_readers()
        self.command = wait_until(lambda: self.link.poll(1))

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.link.close()
        del self.broadcast  # Now, or the next test's daemon would find these streams too.

    def rest(self):
        """Through a rest that has been asked for."""
        self.served.wait_for(lambda status: status["phase"] == "rest")
        self.game.start_rest()
        self.broadcast.send(self.game.rest(TASK.rest_s))
        self.served.wait_for_idle()
        self.game.start_mission()

    def play(self, seconds):
        """Returns the mission's status, once the daemon has caught up."""
        wanted = self.served.wait_for(lambda status: status["phase"] == "mission")["game"][
            "settings"
        ]
        wait_until(lambda: self.obeys(wanted))
        self.broadcast.send(self.game.play(seconds, self.command.settings))
        now_s = self.game.elapsed_s
        closed = now_s // TASK.window_s - 1 if now_s >= TASK.window_s else None
        there = {"elapsed_s": now_s, "window": closed}.items()
        return self.served.wait_for(lambda status: there <= status["mission"].items())["mission"]

    def obeys(self, settings):
        if command := self.link.poll(0.02):
            self.command = command
            self.link.acknowledge(command, elapsed_s=self.game.elapsed_s)
        return self.command.phase == "mission" and self.command.settings == settings

    def play_until_asked(self):
        while not (mission := self.play(TASK.window_s - self.game.elapsed_s % TASK.window_s))[
            "question"
        ]:
            assert mission["window"] < 30, "it never asked"
        return {"mission": mission["id"], "window": mission["question"]["window"]}
