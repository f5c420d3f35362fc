"""Simulated XDF files laid out as LabRecorder's are, by a writer that shares no code with ours."""

import struct
from dataclasses import dataclass
from typing import Any

import numpy as np

from cohelm_models.signals.sources import StreamDescription
from tests.streams import HEART, NUMBERS, TEXTS, ecg, numbers, texts

BOUNDARY = bytes.fromhex("43A546DCCBF5410FB30ED5467383CBE4")
GAZE = StreamDescription("desk", "Gaze", 2, 250.0, labels=("x", "y"), units=("pixels",) * 2)
MARKERS = StreamDescription("events", "Markers", 1, 0.0, "string")
CODES = {"int8": "b", "int16": "h", "int32": "i", "int64": "q", "float32": "f", "double64": "d"}
EPOCH_S = 5000.0


def same_clock(times_s):
    return times_s


@dataclass
class Stream:
    description: StreamDescription
    times_s: Any
    """When each sample really came."""
    values: Any
    clock: Any = same_clock
    """What the source's clock showed at such times, as the recorder measured it."""
    stamps: Any = None
    """If they are not that clock's; NaN for one that is omitted."""


def heart(start_s, end_s, bpm=60, **changes):
    return Stream(
        **{"description": HEART.description} | changes, **_timed(ecg(start_s, end_s, bpm))
    )


def game(start_s, seconds, **state):
    ticks = range(1, seconds + 1)
    return [
        Stream(source.description, start_s + stamps, values)
        for source, (stamps, values) in ((NUMBERS, numbers(ticks, **state)), (TEXTS, texts(ticks)))
    ]


def markers(*events):
    times_s, words = zip(*events, strict=True)
    return Stream(MARKERS, np.array(times_s, float), np.array(words, object)[:, None])


def gaze(seconds, description=GAZE, screen_px=(1920, 1080)):
    """Fixations of 0.7 s, in turn at a quarter and at three quarters of the screen."""
    times_s = np.arange(round(250 * seconds)) / 250
    place = 0.25 + 0.5 * (np.arange(len(times_s)) // 175 % 2)
    noise = np.random.default_rng(0).normal(0, 0.2, (len(times_s), 2))
    return Stream(description, times_s, np.outer(place, screen_px) + noise)


def joined(*parts):
    times_s = np.concatenate([part.times_s for part in parts])
    return Stream(parts[0].description, times_s, np.concatenate([part.values for part in parts]))


def study():
    """Two missions of 30 and 20 s, at 10 and 30 bpm above the rest before each."""
    beats = [(0, 62, 60), (62, 100, 70), (100, 162, 50), (162, 190, 80)]
    return [
        joined(*(heart(*stretch) for stretch in beats)),
        *map(joined, game(66, 30), game(166, 20, auto=1, battery=0)),
        markers((1, "restBegin"), (61, "restEnd"), (101, "restBegin"), (161, "restEndkssBegin")),
    ]


def write_xdf(path, streams):
    """Samples every 0.5 s, clock offsets every 5 s and a boundary every 10 s."""
    chunks = [b"XDF:", _chunk(1, b"<info><version>1.0</version></info>")]
    for number, stream in enumerate(streams, 1):
        chunks.append(_chunk(2, struct.pack("<I", number) + stream.description.to_xml().encode()))
    stamps = [s.clock(s.times_s) if s.stamps is None else s.stamps for s in streams]
    last_s = max(np.max(stream.times_s, initial=0) for stream in streams)
    for now_s in np.arange(0, last_s + 1, 0.5):
        for number, stream in enumerate(streams, 1):
            (rows,) = np.nonzero((stream.times_s > now_s - 0.5) & (stream.times_s <= now_s))
            if len(rows):
                body = _samples(stream, stamps[number - 1][rows], stream.values[rows])
                chunks.append(_chunk(3, struct.pack("<IBI", number, 4, len(rows)) + body))
            if now_s % 5 == 0:
                there_s = float(stream.clock(now_s))
                chunks.append(
                    _chunk(4, struct.pack("<Idd", number, EPOCH_S + there_s, now_s - there_s))
                )
        if now_s % 10 == 0:
            chunks.append(_chunk(5, BOUNDARY))
    for number, stream in enumerate(streams, 1):
        footer = f"<info><sample_count>{len(stream.times_s)}</sample_count></info>"
        chunks.append(_chunk(6, struct.pack("<I", number) + footer.encode()))
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(b"".join(chunks))
    return path


def _timed(samples):
    return dict(zip(("times_s", "values"), samples, strict=True))


def _samples(stream, stamps, values):
    code = CODES.get(stream.description.channel_format)
    return b"".join(
        (b"\0" if stamp != stamp else struct.pack("<Bd", 8, EPOCH_S + stamp))
        + (struct.pack(f"<{len(row)}{code}", *row) if code else b"".join(map(_text, row)))
        for stamp, row in zip(stamps.tolist(), values.tolist(), strict=True)
    )


def _text(text):
    return struct.pack("<BI", 4, len(text.encode())) + text.encode()


def _chunk(tag, body):
    return struct.pack("<BIH", 4, len(body) + 2, tag) + body
