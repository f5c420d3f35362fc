"""Writing XDF 1.0 as the samples arrive, so that a crash leaves a file that still opens."""

import struct
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.formats.xdf import BOUNDARY, MAGIC, STAMP_BYTES, VALUE_TYPES, Tag
from cohelm_models.signals.sources import StreamDescription

_PROLOGUE = '<?xml version="1.0"?>'


@dataclass
class _Stream:
    description: StreamDescription
    count: int = 0
    first_stamp: float = 0.0
    last_stamp: float = 0.0
    unwritten: list[tuple[Floats, NDArray[Any]]] = field(default_factory=list)


class XdfWriter:
    """Appending only queues; `flush` writes, streams in the reverse order of their adding.

    A stream of markers that is added first therefore never reaches the disk before the samples
    that it speaks of. An existing file is never written over.
    """

    def __init__(self, path: Path) -> None:
        path.parent.mkdir(parents=True, exist_ok=True)
        self.path = path
        self._file = path.open("xb")
        self._streams: dict[int, _Stream] = {}
        self._chunks = [MAGIC]
        self._queue(Tag.FILE_HEADER, f"{_PROLOGUE}<info><version>1.0</version></info>".encode())

    def add_stream(self, header_xml: str) -> int:
        """Declare a stream, and get the id to write it under."""
        stream_id = len(self._streams) + 1
        self._streams[stream_id] = _Stream(StreamDescription.from_xml(header_xml))
        self._queue(Tag.STREAM_HEADER, struct.pack("<I", stream_id) + header_xml.encode())
        return stream_id

    def append(self, stream_id: int, stamps: Floats, values: NDArray[Any]) -> None:
        if not len(stamps):
            return
        stream = self._streams[stream_id]
        if not stream.count:
            stream.first_stamp = float(stamps[0])
        stream.last_stamp = float(stamps[-1])
        stream.count += len(stamps)
        stream.unwritten.append((stamps, values))

    def count(self, stream_id: int) -> int:
        return self._streams[stream_id].count

    def note_offset(self, stream_id: int, now_s: float, offset_s: float) -> None:
        self._queue(Tag.CLOCK_OFFSET, struct.pack("<Idd", stream_id, now_s - offset_s, offset_s))

    def note_boundary(self) -> None:
        """A landmark from which readers can go on after a damaged stretch."""
        self._queue(Tag.BOUNDARY, BOUNDARY)

    def flush(self) -> None:
        self._queue_samples()
        chunks, self._chunks = self._chunks, []
        self._file.write(b"".join(chunks))
        self._file.flush()

    def close(self) -> None:
        self._queue_samples()
        for stream_id, stream in self._streams.items():
            footer = (
                f"{_PROLOGUE}<info><first_timestamp>{stream.first_stamp}</first_timestamp>"
                f"<last_timestamp>{stream.last_stamp}</last_timestamp>"
                f"<sample_count>{stream.count}</sample_count></info>"
            )
            self._queue(Tag.STREAM_FOOTER, struct.pack("<I", stream_id) + footer.encode())
        with self._file:
            self.flush()

    def abandon(self) -> None:
        """Close after a failed write. More chunks after half of one would be read as damage."""
        self._file.close()

    def _queue_samples(self) -> None:
        for stream_id, stream in reversed(self._streams.items()):
            if stream.unwritten:
                stamps, values = map(np.concatenate, zip(*stream.unwritten, strict=True))
                stream.unwritten = []
                head = struct.pack("<I", stream_id) + _varint(len(stamps))
                self._queue(Tag.SAMPLES, head + _encode(stream.description, stamps, values))

    def _queue(self, tag: Tag, content: bytes) -> None:
        self._chunks.append(_varint(len(content) + 2) + struct.pack("<H", tag) + content)


def _varint(number: int) -> bytes:
    width = 1 if number < 1 << 8 else 4 if number < 1 << 32 else 8
    return bytes([width]) + number.to_bytes(width, "little")


def _encode(description: StreamDescription, stamps: Floats, values: NDArray[Any]) -> bytes:
    if description.channel_format == "string":
        return b"".join(
            struct.pack("<Bd", STAMP_BYTES, stamp)
            + b"".join(_varint(len(raw)) + raw for raw in map(str.encode, row))
            for stamp, row in zip(stamps, values, strict=True)
        )
    channels = (VALUE_TYPES[description.channel_format], (description.channel_count,))
    samples = np.empty(len(stamps), [("width", "u1"), ("stamp", "<f8"), ("values", channels)])
    samples["width"], samples["stamp"], samples["values"] = STAMP_BYTES, stamps, values
    return samples.tobytes()
