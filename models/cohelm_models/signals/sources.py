"""What a stream says about itself."""

from dataclasses import dataclass
from itertools import zip_longest
from typing import Self
from xml.etree import ElementTree

SIMULATED_SOURCE = "cohelm-sim"
"""How the source id of every simulated stream begins."""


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

    @classmethod
    def from_xml(cls, header: str | bytes) -> Self:
        """Read the header as liblsl gives it and XDF stores it."""
        info = ElementTree.fromstring(header)
        channels = info.findall("desc/channels/channel")
        return cls(
            name=info.findtext("name", ""),
            type=info.findtext("type", ""),
            channel_count=int(info.findtext("channel_count", "0")),
            rate_hz=float(info.findtext("nominal_srate", "0")),
            channel_format=info.findtext("channel_format", ""),
            source_id=info.findtext("source_id", ""),
            host=info.findtext("hostname", ""),
            labels=tuple(
                channel.findtext("label") or channel.findtext("name", "") for channel in channels
            ),
            units=tuple(channel.findtext("unit", "") for channel in channels),
        )

    def to_xml(self) -> str:
        info = ElementTree.Element("info")
        for tag, value in {
            "name": self.name,
            "type": self.type,
            "channel_count": self.channel_count,
            "nominal_srate": self.rate_hz,
            "channel_format": self.channel_format,
            "source_id": self.source_id,
            "hostname": self.host,
        }.items():
            ElementTree.SubElement(info, tag).text = str(value)
        channels = ElementTree.SubElement(ElementTree.SubElement(info, "desc"), "channels")
        for label, unit in zip_longest(self.labels, self.units, fillvalue=""):
            channel = ElementTree.SubElement(channels, "channel")
            ElementTree.SubElement(channel, "label").text = label
            ElementTree.SubElement(channel, "unit").text = unit
        return ElementTree.tostring(info, encoding="unicode")

    @property
    def simulated(self) -> bool:
        return self.source_id.startswith(SIMULATED_SOURCE)
