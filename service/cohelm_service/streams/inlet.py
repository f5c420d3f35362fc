"""Reading a stream, with its stamps exactly as its source gave them."""

import math
import socket
import time
from contextlib import suppress
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.inputs import Input
from cohelm_service.streams.lsl import known_peers, lsl
from cohelm_service.streams.recent import Recent

CONNECT_TIMEOUT_S = 2.0
_SAME_CLOCK_S = 0.005
_TEXT_BATCH = 8
"""pylsl keeps a buffer for each size of pull of text, and clears all of it every time."""
_NO_SAMPLES = (np.empty(0), np.empty((0, 0)))


def lsl_faults() -> tuple[type[Exception], ...]:
    """What liblsl raises when a stream is gone or does not answer."""
    return lsl().util.LostError, lsl().util.TimeoutError


class Inlet:
    """An open stream. One thread pulls; another may refresh the clock offset."""

    def __init__(self, info: Any, source: Input, header_xml: str) -> None:
        self.uid: str = info.uid()
        self.source = source
        self.header_xml = header_xml
        self.offset_s = 0.0
        """What brings its stamps to this machine's clock."""
        self.received = 0
        self.recent = Recent()
        self._heard_at = -math.inf
        self._is_text = source.description.channel_format == "string"
        self._inlet = lsl().StreamInlet(info, as_numpy=True)
        self._inlet.open_stream(CONNECT_TIMEOUT_S)
        if len(known_peers()) > 1:
            # Another machine's stamps mean nothing here until the first estimate has come.
            self._inlet.time_correction(CONNECT_TIMEOUT_S)
        self.refresh_offset()

    @property
    def silent_s(self) -> float:
        return time.monotonic() - self._heard_at

    def pull(self, wait_s: float = 0.0) -> tuple[Floats, NDArray[Any]]:
        """All that has arrived, after waiting up to `wait_s` for a first sample."""
        batches = []
        try:
            # A game's messages come singly, and pylsl pulls one sample faster than a chunk of one.
            if wait_s or (self.source.device is None and self._inlet.samples_available()):
                sample, stamp = self._inlet.pull_sample(wait_s)
                if sample is None:
                    return _NO_SAMPLES
                batches.append((sample[None], np.array([stamp])))
            while waiting := self._inlet.samples_available():
                # Numbers get a buffer of just their size, as `recent` keeps it alive.
                batch = self._inlet.pull_chunk(0.0, _TEXT_BATCH if self._is_text else waiting)
                if len(batch[1]):
                    batches.append(batch)
        except lsl_faults():
            time.sleep(wait_s)  # Callers pace themselves by this wait.
        if not batches:
            return _NO_SAMPLES
        values, stamps = (
            batches[0] if len(batches) == 1 else map(np.concatenate, zip(*batches, strict=True))
        )
        if self._is_text:
            texts = [[raw.decode(errors="replace") for raw in row] for row in values.tolist()]
            values = np.array(texts, dtype=object)
        self.received += len(stamps)
        self._heard_at = time.monotonic()
        self.recent.add(self._heard_at, stamps, values)
        return stamps, values

    def refresh_offset(self) -> None:
        """Take liblsl's latest estimate, if it has one. This never waits."""
        with suppress(*lsl_faults()):
            offset_s = float(self._inlet.time_correction(0.0))
            # On one machine the estimate is only noise, which would move samples between windows.
            same_host = self.source.description.host == socket.gethostname()
            self.offset_s = 0.0 if same_host and abs(offset_s) < _SAME_CLOCK_S else offset_s
