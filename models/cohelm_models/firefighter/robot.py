"""The robot's body: how it moves, shoots, heats up, and fills and drains."""

import math

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.world import (
    BATTERY_EMPTY,
    BATTERY_ZONE,
    COOLEST,
    FULL,
    N_TREES,
    NOWHERE,
    OVERHEATED,
    PLACES,
    WATER_ZONE,
    World,
    bearing_to,
    distance_to,
    in_zone,
    nearest_fire,
    wrapped,
)

MANUAL_SPEED_M_S = 2.87
MANUAL_TURN_RAD_S = 0.53
REACH = 18.0
"""How far from the centre of the map the robot can go, on either axis."""
TRUNK_CLEARANCE = 0.5
SHOT_WATER = 10
SHOT_RANGE = 4.0
SHOT_HALF_ANGLE = math.acos(0.9)
FATAL_TEMPERATURE = 270.0


@kernel
def move(world: World, seconds: float) -> None:
    world.heading = wrapped(world.heading + world.turn_rad_s * seconds)
    if world.speed_m_s == 0:
        return
    travel = world.speed_m_s * seconds
    world.x = min(max(world.x + travel * math.cos(world.heading), -REACH), REACH)
    world.y = min(max(world.y + travel * math.sin(world.heading), -REACH), REACH)
    for tree in range(N_TREES):
        distance = distance_to(world, tree)
        if 0 < distance < TRUNK_CLEARANCE:  # Slide round the trunk.
            push = TRUNK_CLEARANCE / distance - 1
            world.x += push * (world.x - PLACES[tree, 0])
            world.y += push * (world.y - PLACES[tree, 1])


@kernel
def shoot(world: World) -> None:
    """Spend water, hit or miss. This is the only way to score."""
    if world.robot_water < SHOT_WATER:
        return
    world.robot_water -= SHOT_WATER
    world.shots += 1
    for tree in range(N_TREES):
        in_range = world.burning[tree] and distance_to(world, tree) < SHOT_RANGE
        if in_range and abs(bearing_to(world, tree)) < SHOT_HALF_ANGLE:
            world.burning[tree] = False
            world.wet[tree] = True
            world.score += 1


@kernel
def resupply(world: World) -> None:
    """Half a second of charging or refilling, for a robot in either zone."""
    if in_zone(world, BATTERY_ZONE):
        world.battery = min(world.battery + 5, FULL)
    if in_zone(world, WATER_ZONE) and world.robot_water < FULL and world.ground_tank >= SHOT_WATER:
        world.robot_water += SHOT_WATER
        world.ground_tank -= SHOT_WATER


@kernel
def drain_battery(world: World) -> None:
    if world.battery == 0:
        world.end = BATTERY_EMPTY
    else:
        world.battery -= 1


@kernel
def heat(world: World) -> None:
    """One second of heating or cooling. The two balance 3 m from a fire."""
    fire = nearest_fire(world)
    distance = 3.5 if fire == NOWHERE else min(distance_to(world, fire), 3.5)
    world.temperature = max(world.temperature + 20 / 3 * (3 - distance), COOLEST)
    if world.temperature > FATAL_TEMPERATURE:
        world.end = OVERHEATED


@kernel
def spare_battery(world: World) -> float:
    """Charge beyond what the game reckons is needed to get back. At 0 or less it is low."""
    return world.battery - 10 - 0.6 * distance_to(world, BATTERY_ZONE)
