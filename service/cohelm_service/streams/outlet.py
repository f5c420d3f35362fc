"""Publishing a stream."""

from typing import Any

from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.signals.sources import StreamDescription
from cohelm_service.streams.lsl import lsl


class Outlet:
    def __init__(self, description: StreamDescription) -> None:
        info = lsl().StreamInfo(
            description.name,
            description.type,
            description.channel_count,
            description.rate_hz,
            description.channel_format,
            description.source_id,
        )
        if len(description.labels) == description.channel_count:
            info.set_channel_labels(list(description.labels))
        if len(description.units) == description.channel_count:
            info.set_channel_units(list(description.units))
        self._is_text = description.channel_format == "string"
        self._outlet = lsl().StreamOutlet(info)

    def push(self, stamps: Floats, values: NDArray[Any]) -> None:
        """Send samples (n, channels), each under its own stamp."""
        if len(stamps):
            self._outlet.push_chunk(values.tolist() if self._is_text else values, stamps.tolist())

    def has_reader(self) -> bool:
        """No sign of health: it stays true for a while after the reader has gone."""
        return bool(self._outlet.have_consumers())
