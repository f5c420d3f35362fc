"""The last seconds of a stream, kept at next to no cost to the thread that pulls it."""

from collections import deque
from typing import Any, NamedTuple

from numpy.typing import NDArray

from cohelm_models.arrays import Floats

KEPT_S = 15.0
_MOST_CHUNKS = 20_000
"""For a stream whose stamps stand still."""


class Chunk(NamedTuple):
    arrived_at: float
    end_s: float
    """Its last stamp."""
    stamps: Floats
    values: NDArray[Any]


class Recent:
    """Holds the chunks as they came. Whoever wants to look joins them, in a thread of their own."""

    def __init__(self) -> None:
        self.chunks: deque[Chunk] = deque(maxlen=_MOST_CHUNKS)

    def add(self, arrived_at: float, stamps: Floats, values: NDArray[Any]) -> None:
        chunks, end_s = self.chunks, stamps.item(-1)
        # This also forgets all that came before a jump of the clock, in either direction.
        while chunks and not abs(end_s - chunks[0].end_s) <= KEPT_S:
            chunks.popleft()
        chunks.append(Chunk(arrived_at, end_s, stamps, values))
