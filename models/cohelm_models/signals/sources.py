"""What a stream says about itself, and what it takes to measure one."""

from dataclasses import dataclass
from typing import Protocol

from cohelm_models.arrays import Floats


@dataclass(frozen=True)
class StreamDescription:
    """The header of an LSL stream, live or recorded."""

    name: str
    type: str
    channel_count: int
    rate_hz: float
    """Nominal; 0 for an irregular stream."""
    channel_format: str = "float32"
    source_id: str = ""
    host: str = ""
    labels: tuple[str, ...] = ()
    units: tuple[str, ...] = ()


class Meter(Protocol):
    """Turns one sensor's samples into measures, a window at a time, on that sensor's clock.

    A window's measures depend only on the samples stamped up to its end, never on the chunks
    that they came in. That is what makes a replay exact.
    """

    def push(self, stamps: Floats, values: Floats) -> None:
        """Take samples as they arrived: stamps (n,) and values (n, channels)."""

    def measure(self, start_s: float, end_s: float) -> dict[str, float]:
        """The measures of (start_s, end_s], NaN where unmeasured. Windows come in order."""
