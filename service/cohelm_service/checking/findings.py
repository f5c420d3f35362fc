"""What the sensor check reports."""

from typing import Literal

from pydantic import BaseModel, Field

Verdict = Literal["pass", "fail", "standby"]


class Check(BaseModel):
    name: str = Field(description="`ROLE`, `ROLE-signal`, `link` or `disk`.")
    title: str
    verdict: Verdict = Field(
        description="`standby`: silent, as it should be now. It blocks nothing."
    )
    detail: str
    remedy: str | None = None


class Flow(BaseModel):
    """How one stream is arriving. The rate and the gaps are those of its last seconds."""

    role: str
    name: str | None = Field(default=None, description="Null while no stream plays the role.")
    host: str | None = None
    device: str | None = None
    simulated: bool = False
    nominal_hz: float | None = Field(default=None, description="Null for an irregular stream.")
    measured_hz: float | None = None
    age_s: float | None = Field(default=None, description="Since its last sample arrived.")
    gaps: int | None = None
    offset_s: float | None = None
    samples: int = 0


class Beat(BaseModel):
    time_s: float
    rr_ms: float
    accepted: bool


class HeartView(BaseModel):
    """Times run from `-span_s` to 0, the newest sample."""

    span_s: float
    times_s: list[float] = Field(description="Empty for a device that sends only intervals.")
    ecg: list[float | None]
    beats: list[Beat]
    rejected_share: float | None
    hr_bpm: float | None


class AreaView(BaseModel):
    name: str
    x: tuple[float, float]
    y: tuple[float, float]
    share: float | None = Field(description="Of the time, spent in fixations on it.")


class GazeView(BaseModel):
    """Places are fractions of the screen, from its top left corner."""

    span_s: float
    aspect: float = Field(description="The screen's width over its height.")
    points: list[tuple[float, float]] = Field(description="The last 3 s, oldest first.")
    areas: list[AreaView]
    valid_share: float


class SensorCheck(BaseModel):
    ok: bool = Field(description="Whether no check fails.")
    checks: list[Check]
    streams: list[Flow]
    heart: HeartView | None
    gaze: GazeView | None
    free_disk_mb: float
