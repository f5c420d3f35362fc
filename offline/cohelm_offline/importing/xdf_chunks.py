"""The chunks of an XDF 1.0 file, and the samples in them.

pyxdf decodes a sample at a time in Python, which would be nine tenths of an import.
"""

import struct
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats
from cohelm_models.compiled import kernel
from cohelm_models.formats.xdf import STAMP_BYTES, VALUE_TYPES
from cohelm_models.signals.sources import StreamDescription


class Chunk(NamedTuple):
    tag: int
    body: bytes
    end: int
    """Where the next chunk starts."""


def chunk_at(content: bytes, at: int) -> Chunk | None:
    """The whole chunk that starts there, if one does."""
    try:
        length, at = _varint(content, at)
    except ValueError:
        return None
    if not 2 <= length <= len(content) - at:
        return None
    tag = int.from_bytes(content[at : at + 2], "little")
    return Chunk(tag, content[at + 2 : at + length], at + length)


def decode_samples(
    body: bytes, stream: StreamDescription, previous_s: float
) -> tuple[Floats, NDArray[Any]]:
    """Stamps (n,) and values (n, channels), or ValueError unless they fill `body` exactly.

    An omitted stamp is one period after the one before, which for the first is `previous_s`.
    """
    count, at = _varint(body, 0)
    if count * (1 + stream.channel_count) > len(body):
        raise ValueError("more samples than bytes")
    stamps = np.empty(count)
    values = np.empty((count, stream.channel_count), VALUE_TYPES[stream.channel_format])
    stamped = np.zeros(count, np.bool_)
    if stream.channel_format == "string":
        at = _unpack_texts(body, at, stamped, stamps, values)
    else:
        raw = np.frombuffer(body, np.uint8)
        at = _unpack_numbers(raw, at, stamped, stamps.view(np.uint8), values.view(np.uint8))
    if at != len(body):
        raise ValueError("the samples do not fill their chunk")
    _deduce_stamps(stamps, stamped, previous_s, 1 / stream.rate_hz if stream.rate_hz else 0.0)
    return stamps, values


def _varint(content: bytes, at: int) -> tuple[int, int]:
    """The number, and the position after it."""
    if at >= len(content) or content[at] not in (1, 4, 8):
        raise ValueError("no length starts here")
    end = at + 1 + content[at]
    return int.from_bytes(content[at + 1 : end], "little"), end


def _unpack_texts(
    body: bytes, at: int, stamped: NDArray[np.bool_], stamps: Floats, values: NDArray[Any]
) -> int:
    for row in range(len(values)):
        if at >= len(body) or body[at] not in (0, STAMP_BYTES):
            return -1
        if body[at]:
            stamped[row], (stamps[row],) = True, struct.unpack_from("<d", body, at + 1)
        at += 1 + body[at]
        for channel in range(values.shape[1]):
            length, at = _varint(body, at)
            values[row, channel] = body[at : at + length].decode(errors="replace")
            at += length
    return at


@kernel
def _unpack_numbers(
    raw: NDArray[np.uint8],
    at: int,
    stamped: NDArray[np.bool_],
    stamp_bytes: NDArray[np.uint8],
    value_bytes: NDArray[np.uint8],
) -> int:
    """Copy each sample's bytes. Returns the position after the last, or -1 if one is malformed."""
    width = value_bytes.shape[1]
    for row in range(len(stamped)):
        if at >= len(raw) or (raw[at] != 0 and raw[at] != STAMP_BYTES):
            return -1
        stamped[row] = raw[at] != 0
        values_at = at + 1 + STAMP_BYTES * stamped[row]
        if values_at + width > len(raw):
            return -1
        for byte in range(values_at - at - 1):
            stamp_bytes[STAMP_BYTES * row + byte] = raw[at + 1 + byte]
        for byte in range(width):
            value_bytes[row, byte] = raw[values_at + byte]
        at = values_at + width
    return at


@kernel
def _deduce_stamps(
    stamps: Floats, stamped: NDArray[np.bool_], previous_s: float, period_s: float
) -> None:
    for row in range(len(stamps)):
        if not stamped[row]:
            stamps[row] = previous_s + period_s
        previous_s = stamps[row]
