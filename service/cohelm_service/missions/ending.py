"""Whether a mission is over, from what its game reports, shows or no longer sends."""

import math

from cohelm_models.journal import Started
from cohelm_models.signals.cutter import WindowCutter
from cohelm_models.study.counting import INTERRUPTED
from cohelm_models.task import QUIT, TIME_UP
from cohelm_service.link.protocol import End
from cohelm_service.missions.commands import Commands
from cohelm_service.missions.recorder import LINGER_S

# Watchdogs, in seconds of wall time.
_WAIT_FOR_GAME_S = 1.0
_SILENCE_AFTER_ENDING_S = 3.0
_SILENCE_OF_A_LOST_GAME_S = 30.0


class EndWatch:
    def __init__(self, started: Started, cutter: WindowCutter, commands: Commands) -> None:
        self.report: End | None = None
        self._reported_s = math.inf
        self._task = started.task
        self._is_in_study = started.study is not None
        self._cutter = cutter
        self._commands = commands

    def hear(self, report: End, now_s: float) -> None:
        if not self.report:
            self.report, self._reported_s = report, now_s

    def cause(self, now_s: float, game_silent_s: float) -> str | None:
        """None while the mission goes on."""
        if self.report:
            return self.report.cause if self._has_settled(self.report, now_s) else None
        if self._cutter.game_restarted:
            return INTERRUPTED
        message = self._cutter.newest_message
        if message is None or game_silent_s < _SILENCE_AFTER_ENDING_S:
            return None
        shown = self._task.ending_shown_by(message)
        acknowledges = self._commands.applied.is_confirmed
        if self._commands.link.connected:
            # A game that acknowledges would have said so, if it had done more than pause.
            return shown if shown == TIME_UP or not acknowledges else None
        # A lost game or a cut cable must not pass for a participant who gave up, which would count.
        lost = INTERRUPTED if self._is_in_study or acknowledges else QUIT
        return shown or (lost if game_silent_s >= _SILENCE_OF_A_LOST_GAME_S else None)

    def _has_settled(self, report: End, now_s: float) -> bool:
        """The report travels apart from the streams, and can overtake their last samples."""
        last_tick_s = math.inf if report.elapsed_s is None else report.elapsed_s
        caught_up = max(0.0, self._cutter.elapsed_s) + self._task.clock.tick_s > last_tick_s
        is_quiet = caught_up and not self._commands.expects_acknowledgement
        waited_s = now_s - max(self._reported_s, self._commands.last_sent_s)
        return waited_s >= (LINGER_S if is_quiet else _WAIT_FOR_GAME_S)
