"""What the game says that it applied, and when."""

from collections.abc import Mapping


class SettingsHistory:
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
