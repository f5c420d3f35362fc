"""The bridge's LSL streams, under the names that the thesis's set-up gives them."""

import secrets
from collections.abc import Sequence

import numpy as np

from cohelm_models.firefighter.original import Message
from cohelm_models.signals.inputs import describe_game_stream
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_service.bridge.stamps import Stamper
from cohelm_service.streams.lsl import local_clock_s
from cohelm_service.streams.outlet import Outlet

ACTION_STREAM = "POMDPactionStream"
MARKER_STREAM = "nodejsMarkers"


def event_outlet(name: str, channel_format: str) -> Outlet:
    """A stream of one value now and then."""
    return Outlet(StreamDescription(name, "Markers", 1, 0.0, channel_format, _new_source_id()))


class Publisher:
    def __init__(self, task: Task) -> None:
        self._numbers, self._texts = (
            Outlet(describe_game_stream(stream, _new_source_id())) for stream in task.streams
        )
        self._markers = event_outlet(MARKER_STREAM, "string")
        self._clock = task.clock
        self._stamper = Stamper()

    def publish_messages(self, messages: Sequence[Message]) -> None:
        """Messages that arrived together, just now."""
        numbers, texts = zip(*messages, strict=True)
        elapsed_s = [self._clock.elapsed_s(remaining_s) for remaining_s, *_ in numbers]
        stamps = np.array(self._stamper.stamp(elapsed_s, local_clock_s()))
        # The numbers go last, since their clock closes a window.
        self._texts.push(stamps, np.array(texts, dtype=object))
        with np.errstate(over="ignore"):
            self._numbers.push(stamps, np.array(numbers, dtype=np.float32))

    def publish_markers(self, words: Sequence[str]) -> None:
        stamps = np.full(len(words), local_clock_s())
        self._markers.push(stamps, np.array(words, dtype=object)[:, None])


def _new_source_id() -> str:
    # With a lasting id, a reader whose bridge has died would attach itself to any other.
    return f"cohelm-bridge-{secrets.token_hex(4)}"
