"""What a screen needs to draw the game."""

import math
from dataclasses import dataclass

from cohelm_models.firefighter.alarms import ALARM_TEXTS
from cohelm_models.firefighter.world import MISSION_S, World


@dataclass(frozen=True)
class Scene:
    """Plain values, so that `dataclasses.asdict` gives JSON. The map is `world.PLACES`."""

    remaining_s: int
    score: int
    auto: bool
    alarm: str | None
    """The text on the veil, while there is one."""

    x: float
    y: float
    heading: float
    battery: int
    temperature: float
    robot_water: int
    shots: int
    """Fired so far: a rise calls for a splash."""
    burning: list[bool]

    ground_tank: float
    tap: float
    wheel: int
    pouring: bool
    wrench: bool
    leaks: list[bool]


def scene_of(world: World) -> Scene:
    return Scene(
        remaining_s=math.ceil(MISSION_S - world.elapsed_ms / 1000),
        score=int(world.score),
        auto=bool(world.auto),
        alarm=ALARM_TEXTS.get(world.alarm),
        x=float(world.x),
        y=float(world.y),
        heading=float(world.heading),
        battery=int(world.battery),
        temperature=float(world.temperature),
        robot_water=int(world.robot_water),
        shots=int(world.shots),
        burning=world.burning.astype(bool).tolist(),
        ground_tank=float(world.ground_tank),
        tap=float(world.tap),
        wheel=int(world.wheel),
        pouring=bool(world.flow_ms),
        wrench=bool(world.wrench),
        leaks=world.leaks.astype(bool).tolist(),
    )
