"""The faults that can be rehearsed, and when each strikes."""

from dataclasses import dataclass
from typing import Self

from cohelm_models.errors import CohelmError

SENSOR_FAULTS = ("dropout", "flatline", "bursts", "jump", "new-id")
STREAM_FAULTS = (
    *(f"{sensor}-{fault}" for sensor in ("heart", "gaze") for fault in SENSOR_FAULTS),
    "game-late",
    "game-silent",
)
"""Those that the game's process brings about."""
FAULTS = (*STREAM_FAULTS, "game-restart", "disk-full", "slow-console", "kill")

DEFAULT_START_S = 20
LASTS_S = 40
"""Long enough for a controller that has lost every sensor to reach its fallback."""


@dataclass(frozen=True)
class Fault:
    name: str
    start_s: int = DEFAULT_START_S
    """On the mission's clock."""

    @classmethod
    def parse(cls, text: str, known: tuple[str, ...] = FAULTS) -> Self:
        """`NAME` or `NAME@SECONDS`."""
        name, has_start, start = text.lower().partition("@")
        if name not in known or (has_start and not start.isdecimal()):
            raise CohelmError(
                f"{text!r} is not a fault. Give one of {', '.join(known)}, "
                "with @SECONDS after it to say when."
            )
        return cls(name, int(start) if has_start else DEFAULT_START_S)

    def __str__(self) -> str:
        return f"{self.name}@{self.start_s}"

    def has_begun(self, elapsed_s: float) -> bool:
        return elapsed_s > self.start_s

    def is_on(self, elapsed_s: float) -> bool:
        return self.start_s < elapsed_s <= self.start_s + LASTS_S
