"""Which settings a game had in force, as far as the link shows."""

from collections.abc import Mapping

from cohelm_models.task import Task
from cohelm_service.link.protocol import QUIET_AFTER_S


class AppliedSettings:
    """A game's acknowledgements are believed. If it sends none, it is taken to obey."""

    def __init__(self, task: Task, now_s: float) -> None:
        self._task = task
        self._delivered = _History(task.start_settings)
        self._undelivered: Mapping[str, str] | None = None
        self._confirmed: _History | None = None
        self._is_in_touch = False
        self._last_turn = (0.0, now_s)

    @property
    def is_confirmed(self) -> bool:
        return self._confirmed is not None

    def ask(self, settings: Mapping[str, str], connected: bool, elapsed_s: float) -> None:
        self._undelivered = settings
        self._deliver(connected, elapsed_s)

    def confirm(self, elapsed_s: float, settings: Mapping[str, str]) -> None:
        self._confirmed = self._confirmed or _History(self._task.start_settings)
        self._confirmed.change(elapsed_s, settings)
        self._is_in_touch = True

    def follow_link(self, connected: bool, elapsed_s: float, now_s: float) -> None:
        """A game that hears nothing takes its safe state, whether the link or the daemon failed."""
        self._deliver(connected, elapsed_s)
        (before_s, then_s), self._last_turn = self._last_turn, (elapsed_s, now_s)
        has_stalled = now_s - then_s >= QUIET_AFTER_S
        if self._confirmed and self._is_in_touch and (has_stalled or not connected):
            self._is_in_touch = False
            self._confirmed.change(
                min(elapsed_s, before_s + QUIET_AFTER_S), self._task.safe_settings
            )

    def in_window(self, index: int) -> dict[str, str]:
        start_s = index * self._task.window_s
        history = self._confirmed or self._delivered
        return history.prevailing(start_s, start_s + self._task.window_s)

    def _deliver(self, connected: bool, elapsed_s: float) -> None:
        """A game that is away gets the command only when it returns."""
        if connected and self._undelivered:
            self._delivered.change(elapsed_s, self._undelivered)
            self._undelivered = None


class _History:
    """The settings in force over a mission, on the game's clock."""

    def __init__(self, start: Mapping[str, str]) -> None:
        self._changes: list[tuple[float, dict[str, str]]] = [(0.0, dict(start))]

    def change(self, elapsed_s: float, settings: Mapping[str, str]) -> None:
        """Settings that are not named keep their value, and unknown ones are ignored."""
        since_s, before = self._changes[-1]
        after = {name: settings.get(name, value) for name, value in before.items()}
        self._changes.append((max(elapsed_s, since_s), after))

    def prevailing(self, start_s: float, end_s: float) -> dict[str, str]:
        """For each setting, the value that held for most of that time."""
        held_ms: dict[str, dict[str, int]] = {name: {} for name in self._changes[0][1]}
        until_s = end_s
        for since_s, settings in reversed(self._changes):
            span_ms = max(0, round(1000 * (until_s - max(since_s, start_s))))
            for name, value in settings.items():
                held_ms[name][value] = held_ms[name].get(value, 0) + span_ms
            until_s = min(until_s, since_s)
            if since_s <= start_s:
                break
        return {name: max(spans, key=spans.__getitem__) for name, spans in held_ms.items()}
