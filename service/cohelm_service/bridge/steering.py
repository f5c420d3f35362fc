"""From the daemon's commands to the game's action codes."""

import math
import time
from collections.abc import Mapping

import numpy as np

from cohelm_models.firefighter.original import Message
from cohelm_models.task import Task
from cohelm_service.bridge.config import Actions
from cohelm_service.bridge.progress import Progress
from cohelm_service.bridge.publisher import ACTION_STREAM, event_outlet
from cohelm_service.bridge.tcp import Dialler, Notify
from cohelm_service.link.client import GameClient
from cohelm_service.streams.lsl import local_clock_s

MESSAGES_TO_OBEY = 5
_BETWEEN_CODES_S = 0.1
"""Nothing separates the codes, so a game would read a 1 and a 2 in quick succession as 12."""


class Steering:
    """Stands for the game on the daemon's link, for just as long as codes can reach the game.

    It acknowledges nothing, since the game never says what it applied. The daemon then reads the
    mode from the game's stream, and repeats each command, which `GameClient` passes on only once.
    """

    def __init__(
        self, task: Task, actions: Actions, link: str, quit_after_s: float, notify: Notify
    ) -> None:
        self._task = task
        self._codes = actions.codes
        self._link = link
        self._quit_after_s = quit_after_s
        self._notify = notify
        self._outlet = event_outlet(ACTION_STREAM, "int8")
        self._dialler = Dialler(actions.port) if actions.port else None
        self._client: GameClient | None = None
        self._progress = Progress(task)
        self._mission: str | None = None
        self._is_adrift = False
        """Whether the daemon went quiet in that mission."""
        self._heard_at = math.inf
        """When the game last spoke in that mission."""
        self._action: str | None = None
        self._is_sent = True
        self._sent_at = -math.inf
        self._contradictions = 0

    def follow(self, message: Message) -> None:
        """Take note of a message from the game."""
        self._progress.follow(message)
        self._heard_at = time.monotonic()
        if self._progress.has_just_begun:
            self._is_sent = False  # The game starts in manual mode, whatever it was told before.
        elif self._action and self._is_sent:
            self._check_obedience(self._action)

    def turn(self) -> None:
        """Listen to the daemon, and send the game what is due."""
        if not (client := self._join_or_leave()):
            return
        if command := client.poll():
            if command.mission != self._mission:
                self._mission, self._heard_at = command.mission, math.inf
            self._is_adrift = False
            self._want(command.settings)
        elif self._mission and self._action:
            self._watch_for_silence(client, self._mission)
        if self._wait_s <= 0:
            self._send()

    def close(self) -> None:
        if self._client:
            if self._mission:
                self._want(self._task.safe_settings)
                time.sleep(max(0.0, self._wait_s))
                self._send()
            self._client.close()
        if self._dialler:
            self._dialler.close()

    @property
    def _wait_s(self) -> float:
        return self._sent_at + _BETWEEN_CODES_S - time.monotonic()

    def _join_or_leave(self) -> GameClient | None:
        """Off the link, the daemon alerts its operator and takes no command for applied."""
        reachable = self._dialler.keep_open() if self._dialler else self._outlet.has_reader()
        if reachable and not self._client:
            self._client = GameClient(self._link, "the original game, through the bridge")
            self._notify("The game can be sent actions.")
        elif self._client and not reachable:
            self._client.close()
            self._client = self._action = None
            self._notify("The game can no longer be sent actions. Waiting for it to return.")
        return self._client

    def _watch_for_silence(self, client: GameClient, mission: str) -> None:
        if client.controller_quiet and not self._is_adrift:
            self._notify("The daemon has gone quiet, so the game is sent to its safe state.")
            self._is_adrift = True
            self._want(self._task.safe_settings)
        if time.monotonic() - self._heard_at >= self._quit_after_s:
            # The daemon waits for as long as a game is on its link, and the bridge stays there.
            self._heard_at, progress = math.inf, self._progress
            client.report_end(mission, progress.end, progress.score, progress.elapsed_s)

    def _want(self, settings: Mapping[str, str]) -> None:
        self._action, self._is_sent = self._task.action_of(settings), False

    def _send(self) -> None:
        if self._action is None or self._is_sent:
            return
        code = self._codes[self._action]
        if self._dialler:
            self._dialler.send(str(code))
        self._outlet.push(np.array([local_clock_s()]), np.array([[code]], dtype=np.int8))
        self._is_sent, self._sent_at, self._contradictions = True, time.monotonic(), 0

    def _check_obedience(self, action: str) -> None:
        shown = self._progress.settings
        if shown.items() <= self._task.actions[action].items():
            return
        self._contradictions += 1
        if self._contradictions == MESSAGES_TO_OBEY:
            self._notify(
                f"The game was sent {self._codes[action]} for {action}, but shows "
                f"{', '.join(shown.values())}. Either the code table is wrong, or this version of "
                "the game takes no actions."
            )
