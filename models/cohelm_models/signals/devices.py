"""Which sensor a stream comes from."""

import re
from collections.abc import Sequence
from fnmatch import fnmatchcase
from functools import cache
from pathlib import Path
from typing import Annotated, Literal, Self

from pydantic import Field, NonNegativeInt, PositiveFloat, PositiveInt, model_validator

from cohelm_models.formats.declarations import Declaration
from cohelm_models.formats.respelling import Usually
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task

ECG_RATES_HZ = (100, 20_000)

Column = NonNegativeInt | str
"""A channel, by its position from 0 or by its label."""

_COMMON_KEYS = {"name", "signal", "stream_name", "stream_type", "channel_count"}
_PLACE_KEYS = {"eyes", "unit", "origin", "invalid", "confidence", "min_confidence"}
_SIGNAL_KEYS = {
    "ecg": {"channel"},
    "rr": {"channel", "scale_s", "offset"},
    "gaze": _PLACE_KEYS | {"clock"},
    "fixations": _PLACE_KEYS | {"duration", "scale_s"},
}
_REQUIRED_KEYS = {"gaze": ("eyes", "unit"), "fixations": ("eyes", "unit", "duration", "scale_s")}

_GAZE_LABEL = re.compile(
    r"(?P<before>left|right|l|r)?(eye)?(gaze)?(screen)?(?P<axis>[xy])"
    r"(?P<after>left|right|l|r)?(?P<unit>px)?"
)
_PIXELS = ("px", "pix", "pixel", "pixels")
_HEAD_MOUNTED = ("pupil*", "*neon*", "*invisible*", "*glasses*")
"""These label and count their gaze alike, but in a camera that turns with the head."""


class Device(Declaration):
    """How to know a sensor's stream, and how to read its samples."""

    name: str = Field(min_length=1)
    signal: Annotated[str, Usually(lambda: _SIGNAL_KEYS)]
    """`ecg`, `rr`, `gaze`, `fixations`, or the name of one of the task's own sensors."""

    stream_name: str | tuple[str, ...] = "*"
    """A pattern, or several of which one must match. `*` stands for any text; case is ignored."""
    stream_type: str | tuple[str, ...] = "*"
    channel_count: PositiveInt | None = None

    channel: Column = 0
    scale_s: PositiveFloat | None = None
    """Seconds in one unit of an interval or a duration. Without it, intervals are in s or ms."""
    offset: float = 0.0
    """Added to an interval before it is scaled."""

    eyes: tuple[tuple[Column, Column], ...] = ()
    """The x and y channel of each eye."""
    unit: Literal["pixels", "fraction"] | None = None
    origin: Literal["top-left", "bottom-left"] = "top-left"
    invalid: tuple[float, ...] = ()
    """An eye is lost when its x and y both have one of these values, or either is NaN."""
    confidence: Column | None = None
    min_confidence: float = 0.6
    clock: Column | None = None
    """The tracker's own time, by which repeated samples are known."""
    duration: Column | None = None

    channels: tuple[Column, ...] = ()
    """Where the stream has each of the channels that the task's own meter reads."""

    @model_validator(mode="after")
    def _check_keys(self) -> Self:
        given = set(self.model_dump(exclude_defaults=True))
        if not given & {"stream_name", "stream_type"}:
            raise ValueError(f"{self.name} would match any stream: give stream_name or stream_type")
        if self.is_own and not self.channels:
            raise ValueError(
                f"{self.name} sends {self.signal}, which is none of {', '.join(_SIGNAL_KEYS)}. "
                "For a sensor of the task's own, give its channels"
            )
        if missing := [key for key in _REQUIRED_KEYS.get(self.signal, ()) if key not in given]:
            raise ValueError(f"{self.name} sends {self.signal}, so it needs {', '.join(missing)}")
        if idle := sorted(given - _COMMON_KEYS - _SIGNAL_KEYS.get(self.signal, {"channels"})):
            raise ValueError(f"{self.name} sends {self.signal}, which takes no {', '.join(idle)}")
        return self

    @property
    def is_own(self) -> bool:
        """Whether a lab's own meter reads it."""
        return self.signal not in _SIGNAL_KEYS

    @property
    def sensor(self) -> str:
        if self.is_own:
            return self.signal
        return "heart" if self.signal in ("ecg", "rr") else "gaze"

    def matches(self, stream: StreamDescription) -> bool:
        return (
            _fits(stream.name, self.stream_name)
            and _fits(stream.type, self.stream_type)
            and self.channel_count in (None, stream.channel_count)
        )

    def obstacle(self, stream: StreamDescription) -> str | None:
        """Why the stream cannot be read as this device, if it cannot."""
        if stream.channel_format == "string":
            return "it carries text, not numbers"
        lowest_hz, highest_hz = ECG_RATES_HZ
        if self.signal == "ecg" and not lowest_hz <= stream.rate_hz <= highest_hz:
            return f"its rate is {stream.rate_hz:g} Hz, and ECG needs {lowest_hz} to {highest_hz}"
        eyes = (column for eye in self.eyes for column in eye)
        extras = (self.confidence, self.clock, self.duration)
        for column in (self.channel, *self.channels, *eyes, *extras):
            if column is not None and channel_at(column, stream) >= stream.channel_count:
                labels = ", ".join(stream.labels) or "no labels"
                return f"it has no channel {column!r} among its {stream.channel_count} ({labels})"
        return None


class _Catalogue(Declaration):
    devices: tuple[Device, ...]


@cache
def built_in_devices() -> tuple[Device, ...]:
    return _Catalogue.read(Path(__file__).with_name("devices.toml")).devices


def devices_of(task: Task) -> list[Device]:
    """For each of the task's own sensors, any stream of its type, read by the channels' labels."""
    return [
        Device(name=own.meter, signal=name, stream_type=(own.stream_type,), channels=own.channels)
        for name, own in task.meters.items()
    ]


def recognise(description: StreamDescription, extra: Sequence[Device] = ()) -> Device | None:
    """The first device that matches: a lab's own, a built-in one, or one that the labels give.

    Nothing is guessed. A lab's device is returned even if it cannot read the stream, so that
    opening it says why.
    """
    if declared := next((device for device in extra if device.matches(description)), None):
        return declared
    for device in built_in_devices():
        if device.matches(description) and not device.obstacle(description):
            labelled = ecg_by_label(description) if device.signal == "ecg" else None
            return labelled if labelled and labelled.channel != 0 else device
    return gaze_by_labels(description)


def ecg_by_label(stream: StreamDescription) -> Device | None:
    """For a stream of any type that has one channel labelled ECG."""
    found = [at for at, label in enumerate(stream.labels) if label.lower() in ("ecg", "ekg")]
    if len(found) != 1:
        return None
    name = f"ECG in channel {found[0]}"
    device = Device(name=name, signal="ecg", stream_type=(stream.type,), channel=found[0])
    return None if device.obstacle(stream) else device


def gaze_by_labels(stream: StreamDescription, units: Sequence[str] = _PIXELS) -> Device | None:
    """For a screen tracker whose labels say which channels are x and y, in one of these units."""
    if not _fits(stream.type, "gaze") or _fits(stream.name, _HEAD_MOUNTED):
        return None
    stated = dict(enumerate(stream.units))
    channels: dict[tuple[str, str], list[int]] = {}
    for at, label in enumerate(stream.labels):
        match = _GAZE_LABEL.fullmatch(re.sub(r"[\W_]", "", label.lower()))
        if match and (stated.get(at, "").strip().lower() or match["unit"] or "") in units:
            side = (match["before"] or match["after"] or "both")[0]
            channels.setdefault((side, match["axis"]), []).append(at)
    eyes = {
        side: (x[0], y[0])
        for side in "blr"
        if len(x := channels.get((side, "x"), [])) == len(y := channels.get((side, "y"), [])) == 1
    }
    if not eyes:
        return None
    device = Device(
        name="Gaze in pixels from the top left",
        signal="gaze",
        stream_type="Gaze",
        eyes=(eyes["b"],) if "b" in eyes else tuple(eyes.values()),
        unit="pixels",
        invalid=(0, -1),
        confidence="confidence" if "confidence" in stream.labels else None,
    )
    return None if device.obstacle(stream) else device


def why_unrecognised(stream: StreamDescription) -> str:
    for device in built_in_devices():
        if device.matches(stream) and (obstacle := device.obstacle(stream)):
            return obstacle
    if not _fits(stream.type, "gaze"):
        return "it is no known sensor or game stream"
    if _fits(stream.name, _HEAD_MOUNTED):
        return "it follows the head: map it to the screen, and declare that under [[devices]]"
    return (
        "its header does not say which channels are x and y in pixels: declare it under "
        "[[devices]] in the configuration"
    )


def _fits(text: str, patterns: str | tuple[str, ...]) -> bool:
    choices = (patterns,) if isinstance(patterns, str) else patterns
    # Brackets are common in stream names, and stand for themselves.
    return any(fnmatchcase(text.lower(), choice.lower().replace("[", "[[]")) for choice in choices)


def channel_at(column: int | str, stream: StreamDescription) -> int:
    """Past the last channel for a label that the stream lacks."""
    if isinstance(column, int):
        return column
    if column in stream.labels:
        return stream.labels.index(column)
    # Amplifiers write Fz or FZ, and some pad their labels.
    alike = [at for at, each in enumerate(stream.labels) if each.strip().lower() == column.lower()]
    return alike[0] if len(alike) == 1 else stream.channel_count
