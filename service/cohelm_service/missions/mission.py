"""One mission under control: samples in, commands and journal entries out.

It opens no socket and reads no clock, so whatever feeds it decides how fast it runs.
"""

import math
from collections.abc import Callable, Mapping
from dataclasses import replace
from typing import Any, Protocol

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.decision.controller import FALLBACK_AFTER, Controller
from cohelm_models.errors import CohelmError
from cohelm_models.journal import (
    Acknowledged,
    Decided,
    Ended,
    Entry,
    Incident,
    Overridden,
    Started,
    nan_as_none,
)
from cohelm_models.signals.cutter import Window
from cohelm_models.signals.inputs import Input
from cohelm_models.study.counting import INTERRUPTED
from cohelm_models.task import QUIT, TIME_UP
from cohelm_service.link.protocol import Ack, End, Phase
from cohelm_service.missions.applied import AppliedSettings
from cohelm_service.missions.intake import Intake
from cohelm_service.missions.recorder import LINGER_S, Recorder
from cohelm_service.missions.trouble import trouble_of

# Watchdogs, in seconds of wall time.
_WAIT_FOR_SAMPLES_S = 1.5
_WAIT_WHEN_OVERDUE_S = 0.2
"""An accelerated source uses up the grace while its other streams are still in transit."""
_WAIT_FOR_GAME_S = 1.0
_SILENCE_AFTER_ENDING_S = 3.0
_SILENCE_OF_A_LOST_GAME_S = 30.0


class Link(Protocol):
    @property
    def connected(self) -> bool: ...

    def command(
        self, phase: Phase, mission: str | None, window: int | None, settings: Mapping[str, str]
    ) -> int: ...


class Mission:
    def __init__(
        self,
        started: Started,
        controller: Controller,
        link: Link,
        recorder: Recorder,
        publish: Callable[[Entry], None],
        now_s: float,
    ) -> None:
        self.id = started.mission
        self.started = started
        self.recorder = recorder
        self._intake = Intake(started, recorder, self._note)
        self.cutter = self._intake.cutter
        self.last_decision: Decided | None = None
        self.override: str | None = None
        self.ended: Ended | None = None
        self.trouble: str | None = None
        """What the controller is doing without, for the operator."""
        self.unmeasured: list[str] = []
        """The sensors that gave nothing in the last window."""
        self.score = 0.0
        self._last_window: int | None = None
        self._task = started.task
        self._controller = controller
        self._link = link
        self._publish = publish
        self._wanted = controller.opening
        self._settings_seen = AppliedSettings(self._task, now_s)
        self._unacknowledged: set[int] = set()
        self._game_answers = False
        self._reported_end: tuple[End, float] | None = None
        self._now_s = self._game_heard_s = self._commanded_s = now_s
        self._due_since_s: float | None = None
        self._note(started)
        self._command()

    @property
    def action(self) -> str:
        return self.override or self._wanted.action

    @property
    def progress(self) -> float:
        planned_s = (self.started.windows or self._task.horizon) * self._task.window_s
        return min(1.0, self._game_time_s / planned_s)

    @property
    def game_silent_s(self) -> float:
        return self._now_s - self._game_heard_s

    def attach(self, source: Input, header_xml: str) -> None:
        self._intake.attach(source, header_xml)

    def push(self, role: str, stamps: Floats, values: NDArray[Any], offset_s: float) -> None:
        self._intake.push(role, stamps, values, offset_s)
        if role == self._task.clock_stream.name:
            self._game_heard_s = self._now_s

    def hear(self, report: Ack | End) -> None:
        if report.mission != self.id:
            return
        if isinstance(report, End):
            self._reported_end = self._reported_end or (report, self._now_s)
            return
        elapsed_s = self._game_time_s if report.elapsed_s is None else report.elapsed_s
        # A reading from far ahead of the game's stream is left over from its last mission.
        if elapsed_s > self._game_time_s + self._task.window_s:
            elapsed_s = self._game_time_s
        self._settings_seen.confirm(elapsed_s, report.applied)
        self._unacknowledged = {seq for seq in self._unacknowledged if seq > report.seq}
        self._game_answers = True
        self._note(
            Acknowledged(
                mission=self.id, seq=report.seq, applied=report.applied, elapsed_s=elapsed_s
            )
        )

    def set_override(self, action: str | None) -> None:
        """Hold an action in place of the policy's, which goes on deciding; None lets go."""
        if action is not None and action not in self._task.actions:
            raise CohelmError(f"{action!r} is none of {', '.join(self._task.actions)}.")
        self.override = action
        self._note(Overridden(mission=self.id, action=action, seq=self._command()))

    def awaited_role(self) -> str:
        """The stream whose next sample is the most likely to close a window."""
        lagging = self.cutter.awaited() if self.cutter.is_due else []
        return lagging[0] if lagging else self._task.clock_stream.name

    def advance(self, now_s: float) -> None:
        """Decide every window that can close, and end the mission if it is over."""
        if self.ended:
            return
        self._now_s = now_s
        self._settings_seen.follow_link(self._link.connected, self._game_time_s, now_s)
        while self.cutter.is_due and self._has_waited_enough():
            if self._decide() + 1 == self.started.windows:
                self.finish(TIME_UP)
                return
        if not self.cutter.is_due and (cause := self._end_cause()):
            self.finish(cause)
            return
        if self.game_silent_s >= FALLBACK_AFTER * self._task.window_s:
            self._fall_back_without_game()
        self.recorder.keep_up(now_s, self.cutter.offsets_s)

    def finish(self, cause: str) -> None:
        score = self._reported_end[0].score if self._reported_end else self.score
        self.ended = Ended(mission=self.id, cause=cause, score=score)
        self.recorder.note(self.ended, self._stamp_s)
        # Whoever hears of the end may open the recording at once.
        self.recorder.close()
        self._publish(self.ended)

    @property
    def _stamp_s(self) -> float:
        """For the journal. An accelerated game's stamps run ahead of this machine's clock."""
        return max(self._now_s, self._intake.game_stamp_s)

    @property
    def _game_time_s(self) -> float:
        return max(0.0, self.cutter.elapsed_s)

    @property
    def _expects_acknowledgement(self) -> bool:
        return bool(self._game_answers and self._unacknowledged and self._link.connected)

    def _has_waited_enough(self) -> bool:
        if not self.cutter.awaited() and not self._expects_acknowledgement:
            return True
        if self._due_since_s is None:
            self._due_since_s = self._now_s
        patience_s = _WAIT_WHEN_OVERDUE_S if self.cutter.is_overdue else _WAIT_FOR_SAMPLES_S
        return self._now_s - self._due_since_s >= patience_s

    def _decide(self) -> int:
        """Returns the window's index."""
        self._due_since_s = None
        if self._unacknowledged:
            self._game_answers = False
        window = self._intake.cut(self._now_s)
        # The game's own stream is the best witness, for the settings that it shows.
        applied = self._settings_seen.in_window(window.index) | window.reported
        decision = self._wanted = self._controller.step(window.index, applied, window.features)
        self._last_window = window.index
        seq = self._command()
        self.unmeasured = self._unmeasured_sensors(window)
        self._set_trouble(trouble_of(decision, self.unmeasured))

        if math.isfinite(reward := window.features[self._task.reward]):
            self.score += reward
        self.last_decision = Decided(
            mission=self.id,
            window=window.index,
            start_s=window.start_s,
            end_s=window.end_s,
            applied=applied,
            features=nan_as_none(window.features),
            measures=nan_as_none(window.measures),
            observation=decision.observation,
            evidence=decision.evidence,
            belief=decision.belief,
            action=self.action,
            settings=self._settings,
            probabilities=decision.probabilities,
            missing=decision.missing,
            doubted=decision.doubted,
            fallback=decision.fallback,
            overridden=self.override is not None,
            seq=seq,
            score=self.score,
            received=self.recorder.received(),
            offsets_s=dict(self.cutter.offsets_s),
        )
        self._note(self.last_decision)
        return window.index

    @property
    def _settings(self) -> dict[str, str]:
        return self._task.actions[self.override] if self.override else self._wanted.settings

    def _fall_back_without_game(self) -> None:
        """With no stream from the game no window closes, yet the game may still be listening."""
        has_begun = self.cutter.newest_message is not None
        if has_begun and self._controller.is_adaptive and not self._wanted.fallback:
            safe = self._task.safe_settings
            action = self._task.action_of(safe)
            self._wanted = replace(self._wanted, action=action, settings=safe, fallback=True)
            self._command()
            self._set_trouble(f"The game's stream is silent: holding the fallback, {action}.")

    def _unmeasured_sensors(self, window: Window) -> list[str]:
        sources = (
            feature.source
            for feature in self._task.features.values()
            if math.isnan(window.measures.get(feature.of, 0.0))
        )
        return [source for source in dict.fromkeys(sources) if source not in self.started.without]

    def _set_trouble(self, trouble: str | None) -> None:
        if trouble != self.trouble:
            self._note(Incident(mission=self.id, message=trouble or "All is measured again."))
        self.trouble = trouble

    def _command(self) -> int:
        seq = self._link.command("mission", self.id, self._last_window, self._settings)
        self._commanded_s = self._now_s
        self._unacknowledged.add(seq)
        self._settings_seen.ask(self._settings, self._link.connected, self._game_time_s)
        return seq

    def _end_cause(self) -> str | None:
        if self._reported_end:
            # The report travels apart from the streams, and can overtake their last samples.
            end, heard_s = self._reported_end
            last_tick_s = math.inf if end.elapsed_s is None else end.elapsed_s
            caught_up = self._game_time_s + self._task.clock.tick_s > last_tick_s
            waited_s = self._now_s - max(heard_s, self._commanded_s)
            settled = caught_up and not self._expects_acknowledgement and waited_s >= LINGER_S
            return end.cause if settled or waited_s >= _WAIT_FOR_GAME_S else None
        if self.cutter.game_restarted:
            return INTERRUPTED
        message = self.cutter.newest_message
        if message is None or self.game_silent_s < _SILENCE_AFTER_ENDING_S:
            return None
        shown = self._task.ending_shown_by(message)
        if self._link.connected:
            # A game that acknowledges would have said so, if it had done more than pause.
            return shown if shown == TIME_UP or not self._settings_seen.is_confirmed else None
        # A lost game or a cut cable must not pass for a participant who gave up, which would count.
        lost = INTERRUPTED if self.started.study or self._settings_seen.is_confirmed else QUIT
        return shown or (lost if self.game_silent_s >= _SILENCE_OF_A_LOST_GAME_S else None)

    def _note(self, entry: Entry) -> None:
        self.recorder.note(entry, self._stamp_s)
        self._publish(entry)
