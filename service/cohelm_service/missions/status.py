"""What the station looks like from outside."""

import math

from pydantic import BaseModel

from cohelm_models.journal import Baseline
from cohelm_models.meta.supervision import Question
from cohelm_models.signals.inputs import roles
from cohelm_models.signals.sources import StreamDescription
from cohelm_service.link.protocol import Phase
from cohelm_service.missions.alerts import alerts_of
from cohelm_service.missions.mission import Mission
from cohelm_service.missions.plan import Plan
from cohelm_service.missions.rest import Rest
from cohelm_service.missions.station import Station
from cohelm_service.streams.inlet import Inlet


class StreamStatus(BaseModel):
    role: str
    stream: StreamDescription | None = None
    """Null while no stream plays the role."""
    device: str | None = None
    samples: int = 0
    silent_s: float | None = None
    """Since its last sample arrived; null if none has."""
    offset_s: float = 0.0
    simulated: bool = False


class Streams(BaseModel):
    roles: list[StreamStatus]
    unused: list[StreamDescription]


class GameStatus(BaseModel):
    address: str
    connected: bool
    name: str | None
    settings: dict[str, str]
    """What the game is being asked for."""
    acknowledged: bool
    """Whether it has answered that request."""


class OpenQuestion(Question):
    window: int
    """With the mission's id, it names the question."""
    left_s: float
    """Until it expires, on the game's clock."""


class MissionStatus(BaseModel):
    id: str
    participant: str | None
    policy: str
    bundle: str | None
    bundle_simulated: bool
    """Whether the bundle was trained on simulated players."""
    elapsed_s: float
    window: int | None
    """The last one closed."""
    belief: float | None
    action: str
    override: str | None
    steering_left_s: float | None
    """Until an override that was asked for lets go by itself, on the game's clock."""
    question: OpenQuestion | None
    carried_over: str | None
    """The mission whose weights this one started from."""
    score: float
    end: str | None
    recording: str


class TaskOutline(BaseModel):
    name: str
    window_s: float
    horizon: int
    rest_s: float
    actions: dict[str, dict[str, str]]
    sensors: list[str]


class Status(BaseModel):
    phase: Phase
    task: TaskOutline
    streams: Streams
    game: GameStatus
    rest_progress: float | None
    baseline: Baseline | None
    """The one that the next mission will use."""
    earlier_baselines: list[Baseline]
    """The same participant's, to compare it with."""
    mission: MissionStatus | None
    """The running mission, or else the last one."""
    alerts: list[str]
    neutral_alerts: list[str]
    """The same, in words that are alike under every policy."""
    blinded: bool = False


def status_of(station: Station) -> Status:
    task, link = station.task, station.link
    return Status(
        phase=station.phase,
        task=TaskOutline.model_validate(dict(task, actions=task.actions, sensors=task.sensors)),
        streams=Streams(
            roles=[_stream_status(role, station.inlets.get(role)) for role in roles(task)],
            unused=list(station.discovery.survey.unused),
        ),
        game=GameStatus(
            address=link.address,
            connected=link.connected,
            name=link.game_name,
            settings=link.state.settings,
            acknowledged=link.acknowledged_seq == link.state.seq,
        ),
        rest_progress=station.activity.progress if isinstance(station.activity, Rest) else None,
        baseline=station.baseline,
        earlier_baselines=station.earlier_baselines if station.baseline else [],
        mission=_mission_status(*station.latest) if station.latest else None,
        alerts=alerts_of(station, neutral=False),
        neutral_alerts=alerts_of(station, neutral=True),
    )


def _stream_status(role: str, inlet: Inlet | None) -> StreamStatus:
    if inlet is None:
        return StreamStatus(role=role)
    return StreamStatus(
        role=role,
        stream=inlet.source.description,
        device=inlet.source.device.name if inlet.source.device else None,
        samples=inlet.received,
        silent_s=inlet.silent_s if math.isfinite(inlet.silent_s) else None,
        offset_s=inlet.offset_s,
        simulated=inlet.source.description.simulated,
    )


def _mission_status(mission: Mission, plan: Plan) -> MissionStatus:
    def until_end_of(window: int) -> float:
        return max(0.0, (window + 1) * mission.started.task.window_s - mission.game_time_s)

    decided, operator, question = mission.last_decision, mission.operator, None
    steered = None if mission.ended else operator.steers_through
    if asked := operator.asked:
        left_s = until_end_of(asked.window + 1)
        question = OpenQuestion(**dict(asked.question), window=asked.window, left_s=left_s)
    return MissionStatus(
        id=mission.id,
        participant=mission.started.participant,
        policy=mission.started.policy,
        bundle=plan.named_bundle.name if plan.named_bundle else None,
        bundle_simulated=bool(plan.named_bundle and plan.named_bundle.bundle.simulated),
        elapsed_s=mission.game_time_s,
        window=decided.window if decided else None,
        belief=decided.belief if decided else plan.controller.opening.belief,
        action=mission.action,
        override=operator.override,
        steering_left_s=None if steered is None else until_end_of(steered),
        question=question,
        carried_over=plan.carried_over.mission if plan.carried_over else None,
        score=mission.ended.score if mission.ended else mission.score,
        end=mission.ended.cause if mission.ended else None,
        recording=str(mission.recorder.path),
    )
