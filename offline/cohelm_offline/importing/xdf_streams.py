"""Gathering an XDF file's chunks into streams, past whatever damage lies between them."""

import math
import struct
from dataclasses import dataclass, field
from typing import Any
from xml.etree import ElementTree

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.formats.xdf import BOUNDARY, MAGIC, VALUE_TYPES, Tag
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.clocks import ClockOffsets
from cohelm_offline.importing.recording import RecordedStream
from cohelm_offline.importing.xdf_chunks import (
    Chunk,
    chunk_at,
    decode_samples,
)

_MAX_CHANNELS = 1_000_000


@dataclass
class GatheredStream:
    description: StreamDescription
    chunks: list[tuple[Floats, NDArray[Any]]] = field(default_factory=list)
    offsets: list[tuple[float, float]] = field(default_factory=list)
    count: int = 0
    count_in_footer: int = 0
    previous_s: float = 0.0
    """The stamp that an omitted one follows; NaN once damage may have taken it."""

    def finish(self) -> RecordedStream:
        value_type = VALUE_TYPES[self.description.channel_format]
        nothing = np.empty(0), np.empty((0, self.description.channel_count), value_type)
        stamps, values = map(np.concatenate, zip(nothing, *self.chunks, strict=True))
        return RecordedStream(self.description, stamps, values, ClockOffsets.of(self.offsets))


@dataclass
class Gathered:
    streams: dict[int, GatheredStream] = field(default_factory=dict)
    damage: list[range] = field(default_factory=list)
    """The bytes that were skipped, with more of the file after them."""
    cut_off_bytes: int = 0
    """Those after the last chunk that could be read."""


def gather(content: bytes) -> Gathered:
    found = Gathered()
    at = len(MAGIC)
    while at < len(content):
        chunk = chunk_at(content, at)
        if chunk and _take(chunk, found.streams):
            at = chunk.end
            continue
        resume_at = _end_of_damage(content, at, chunk)
        if resume_at is None:
            found.cut_off_bytes = len(content) - at
            break
        if found.damage and found.damage[-1].stop == at:
            at = found.damage.pop().start
        found.damage.append(range(at, resume_at))
        for stream in found.streams.values():
            stream.previous_s = math.nan
        at = resume_at
    return found


def _end_of_damage(content: bytes, at: int, chunk: Chunk | None) -> int | None:
    """A bad chunk of a sound length costs only itself, and any other all up to a boundary."""
    boundary_at = content.find(BOUNDARY, at)
    after = chunk_at(content, chunk.end) if chunk else None
    if chunk and after and after.tag in list(Tag) and not 0 <= boundary_at < chunk.end:
        return chunk.end
    return boundary_at + len(BOUNDARY) if boundary_at >= 0 else None


def _take(chunk: Chunk, streams: dict[int, GatheredStream]) -> bool:
    """Add a chunk to its stream, unless it is malformed."""
    if chunk.tag == Tag.FILE_HEADER:
        return not streams and BOUNDARY not in chunk.body
    if chunk.tag == Tag.BOUNDARY:
        return chunk.body == BOUNDARY
    stream_id, body = int.from_bytes(chunk.body[:4], "little"), chunk.body[4:]
    try:
        if chunk.tag == Tag.STREAM_HEADER:
            streams.setdefault(stream_id, GatheredStream(_read_header(body)))
        else:
            _extend(streams[stream_id], chunk.tag, body)
    except (ElementTree.ParseError, KeyError, ValueError, struct.error):
        return False
    return True


def _read_header(body: bytes) -> StreamDescription:
    description = StreamDescription.from_xml(body.decode(errors="replace"))
    if not (
        description.channel_format in VALUE_TYPES
        and 0 < description.channel_count <= _MAX_CHANNELS
        and 0 <= description.rate_hz < math.inf
    ):
        raise ValueError("no stream has such a layout")
    return description


def _extend(stream: GatheredStream, tag: int, body: bytes) -> None:
    if tag == Tag.SAMPLES:
        stamps, values = decode_samples(body, stream.description, stream.previous_s)
        if len(stamps):
            stream.chunks.append((stamps, values))
            stream.count += len(stamps)
            stream.previous_s = stamps[-1]
    elif tag == Tag.CLOCK_OFFSET:
        stream.offsets.append(struct.unpack("<dd", body))
    elif tag == Tag.STREAM_FOOTER:
        footer = ElementTree.fromstring(body.decode(errors="replace"))
        stream.count_in_footer = int(footer.findtext("sample_count") or 0)
    else:
        raise ValueError("XDF 1.0 has no such chunk")
