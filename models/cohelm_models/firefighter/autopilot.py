"""The autonomous robot: battery first, then water, then the nearest fire.

Like the original, it ignores its temperature and cannot work the ground tank.
"""

import math

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.robot import shoot, spare_battery
from cohelm_models.firefighter.world import (
    BATTERY_ZONE,
    N_TREES,
    NOWHERE,
    TICK_MS,
    TICK_S,
    WATER_ZONE,
    World,
    bearing_to,
    distance_to,
    nearest_fire,
)

CRUISE_M_S = 1.67
TURN_RAD_S = 0.52
ON_COURSE_RAD = 0.05
APPROACH_PER_S = 0.3
"""Near its goal the robot covers this share of what is left each second."""
ARRIVED_WITHIN = 0.3

FOLLOWING, HALTING, BACKING_OFF, DODGING = range(4)
MANOEUVRE_MS = (0, 2500, 2500, 2500)


@kernel
def disengage(world: World) -> None:
    world.pilot.goal = NOWHERE
    world.pilot.recharging = False
    world.pilot.manoeuvre = FOLLOWING


@kernel
def steer(world: World) -> None:
    """Set the robot's motion for the coming tick."""
    pilot = world.pilot
    world.speed_m_s = world.turn_rad_s = 0.0
    if not pilot.recharging and spare_battery(world) <= 0:
        pilot.goal, pilot.recharging = BATTERY_ZONE, True
        pilot.manoeuvre, pilot.manoeuvre_ms = HALTING, 0
    if pilot.manoeuvre != FOLLOWING:
        _manoeuvre(world)
        return
    if pilot.goal == NOWHERE and world.elapsed_ms % 2000 == 0:
        fire = nearest_fire(world)
        if world.robot_water == 0:
            pilot.goal = WATER_ZONE
        else:
            pilot.goal = BATTERY_ZONE if fire == NOWHERE else fire
    if pilot.goal != NOWHERE:
        _follow(world)


@kernel
def _follow(world: World) -> None:
    """Turn on the spot, then drive straight."""
    pilot = world.pilot
    distance, bearing = distance_to(world, pilot.goal), bearing_to(world, pilot.goal)
    if pilot.goal >= N_TREES and distance < ARRIVED_WITHIN:
        thirsty = pilot.goal == WATER_ZONE and world.robot_water <= 50
        if not thirsty and not (pilot.recharging and world.battery < 99):
            disengage(world)
    elif pilot.goal < N_TREES and world.elapsed_ms % 1000 == 0 and _in_sights(distance, bearing):
        shoot(world)
        pilot.goal = NOWHERE
        pilot.manoeuvre, pilot.manoeuvre_ms = BACKING_OFF, 0
    elif abs(bearing) > ON_COURSE_RAD:
        world.turn_rad_s = math.copysign(min(TURN_RAD_S, abs(bearing) / TICK_S), bearing)
    else:
        world.speed_m_s = min(CRUISE_M_S, APPROACH_PER_S * distance)
        if world.elapsed_ms % 1000 == 0:
            _look_out(world, distance)


@kernel
def _in_sights(distance: float, bearing: float) -> bool:
    """Whether the target is within 1 m of the point 2 m ahead, or of the point 0.5 m ahead."""
    ahead, aside = distance * math.cos(bearing), distance * math.sin(bearing)
    return min(abs(ahead - 2), abs(ahead - 0.5)) ** 2 + aside**2 < 1


@kernel
def _look_out(world: World, goal_distance: float) -> None:
    """Start to dodge any tree that stands in the next 4 m of the way."""
    pilot = world.pilot
    for tree in range(N_TREES):
        distance = distance_to(world, tree)
        if tree != pilot.goal and distance < min(4.0, goal_distance):
            bearing = bearing_to(world, tree)
            if abs(bearing) < math.pi / 2 and abs(distance * math.sin(bearing)) < 0.8:
                pilot.manoeuvre, pilot.manoeuvre_ms = DODGING, 0
                pilot.dodge_side = -math.copysign(1.0, bearing)


@kernel
def _manoeuvre(world: World) -> None:
    pilot = world.pilot
    half_second = pilot.manoeuvre_ms // 500
    if pilot.manoeuvre == BACKING_OFF and half_second == 2:
        world.speed_m_s = -CRUISE_M_S
    elif pilot.manoeuvre == DODGING:  # Reverse, turn away, advance.
        if half_second == 0:
            world.speed_m_s = -CRUISE_M_S
        elif half_second <= 2:
            world.turn_rad_s = pilot.dodge_side * TURN_RAD_S
        else:
            world.speed_m_s = CRUISE_M_S
    pilot.manoeuvre_ms += TICK_MS
    if pilot.manoeuvre_ms >= MANOEUVRE_MS[pilot.manoeuvre]:
        pilot.manoeuvre = FOLLOWING
