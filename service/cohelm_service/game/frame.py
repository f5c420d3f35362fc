"""All that the page is told: its set-up once, then a frame whenever anything changes."""

from dataclasses import dataclass
from typing import Any, Literal, Protocol

from cohelm_models.firefighter import robot, tank, world
from cohelm_models.firefighter.scene import Scene
from cohelm_models.task import firefighter_task
from cohelm_service.game.host import Situation

STOPPED = "stopped"
"""The ending of a mission that the controller left before it was over."""

Offer = Literal["practice", "mission"]


class Played(Protocol):
    @property
    def scene(self) -> Scene: ...

    @property
    def end(self) -> str | None: ...


@dataclass(frozen=True)
class Frame:
    """The whole picture, so that a page needs no history and can join at any moment."""

    screen: Literal["idle", "rest", "mission", "end"] = "idle"
    scene: Scene | None = None
    ending: str | None = None
    controller_quiet: bool = False
    practice: bool = False
    offer: Offer | None = None
    """What the Start button would start, if there is one."""
    gaze: tuple[float, float] | None = None
    """Where a simulated player looks, in fractions of the screen."""
    duration_s: float | None = None
    """Of a mission that the controller will end before the game does."""


def frame_of(situation: Situation, game: Played | None, practice: bool = False) -> Frame:
    quiet = situation.quiet
    if game is None:
        return Frame("rest" if situation.phase == "rest" else "idle", controller_quiet=quiet)
    if game.end is None and (practice or situation.phase == "mission"):
        return Frame("mission", game.scene, None, quiet, practice, duration_s=situation.duration_s)
    return Frame("end", game.scene, game.end or STOPPED, quiet, practice)


def page_setup(simulated: bool, frame_s: float) -> dict[str, Any]:
    """The figures that the page draws with, taken from the rules so that the two always agree."""
    task = firefighter_task()
    return {
        "simulated": simulated,
        "frame_s": frame_s,
        "areas": {name: area.model_dump() for name, area in task.areas.items()},
        "safe_settings": task.safe_settings,
        "mission_s": world.MISSION_S,
        "full": world.FULL,
        "reach": robot.REACH,
        "trees": world.PLACES[: world.N_TREES].tolist(),
        "zones": {
            "water": world.PLACES[world.WATER_ZONE].tolist(),
            "battery": world.PLACES[world.BATTERY_ZONE].tolist(),
        },
        "zone_half_width": world.ZONE_HALF_WIDTH,
        "shot": {
            "range": robot.SHOT_RANGE,
            "half_angle": robot.SHOT_HALF_ANGLE,
            "water": robot.SHOT_WATER,
        },
        "temperature": {"coolest": world.COOLEST, "fatal": robot.FATAL_TEMPERATURE},
        "tank": {
            "rail_length": tank.RAIL_LENGTH,
            "opening": tank.OPENING,
            "opening_half_width": tank.OPENING_HALF_WIDTH,
            "wheel_limit": tank.WHEEL_LIMIT,
            "period_s": tank.PERIOD_MS / 1000,
            "leaks": world.N_LEAKS,
        },
    }
