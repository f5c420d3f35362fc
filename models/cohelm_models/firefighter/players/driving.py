"""A simulated player at the arrow keys."""

import math

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.dice import normal, uniform
from cohelm_models.firefighter.players.mind import Mind, hesitate
from cohelm_models.firefighter.players.population import Traits
from cohelm_models.firefighter.robot import MANUAL_SPEED_M_S, MANUAL_TURN_RAD_S, SHOT_WATER
from cohelm_models.firefighter.tokens import BACK, FRONT, LEFT, NOTHING, RIGHT, SPACE, Inputs
from cohelm_models.firefighter.world import (
    BATTERY_ZONE,
    N_TREES,
    NOWHERE,
    WATER_ZONE,
    World,
    bearing_to,
    distance_to,
    in_zone,
    nearest_fire,
)

SAFE_DISTANCE = 3.5
ALIGNED_RAD = 0.06
OFF_COURSE_RAD = 0.3


@kernel
def destination(mind: Mind, world: World) -> int:
    """Where the player wants the robot, going by the needs that they have noticed."""
    if mind.wants_battery and mind.grasps_battery:
        return BATTERY_ZONE
    if mind.wants_water and mind.grasps_water:
        return WATER_ZONE
    if 0 <= mind.goal < N_TREES and world.burning[mind.goal]:
        return mind.goal
    return nearest_fire(world)


@kernel
def nothing_to_drive_for(mind: Mind, world: World) -> bool:
    goal = destination(mind, world)
    return not mind.feels_heat and (goal == NOWHERE or (goal >= N_TREES and in_zone(world, goal)))


@kernel
def spare_time_s(mind: Mind, world: World, arrow: int) -> float:
    """How long the arrow that is held can stay down before the robot needs attention again."""
    if arrow in (NOTHING, BACK) or mind.goal == NOWHERE:
        return 0.0
    if arrow == FRONT:
        return (distance_to(world, mind.goal) - SAFE_DISTANCE) / MANUAL_SPEED_M_S - 1
    return abs(bearing_to(world, mind.goal)) / MANUAL_TURN_RAD_S - 1


@kernel
def drive(mind: Mind, traits: Traits, world: World, inputs: Inputs) -> None:
    goal = destination(mind, world)
    if goal != mind.goal:
        mind.goal = goal
        _take_aim(mind, traits)

    arrow = _escape(mind, world)
    if arrow == NOTHING and not nothing_to_drive_for(mind, world) and goal != NOWHERE:
        distance = distance_to(world, goal)
        bearing = bearing_to(world, goal) + mind.aim_error_rad
        turning = inputs.arrow in (LEFT, RIGHT)
        if abs(bearing) > (ALIGNED_RAD if turning else OFF_COURSE_RAD):
            arrow = LEFT if bearing > 0 else RIGHT
        elif goal >= N_TREES or distance > mind.shooting_distance:
            arrow = FRONT
        elif inputs.arrow == NOTHING:
            inputs.press, inputs.by_key = SPACE, True
            mind.wants_water = world.robot_water <= SHOT_WATER  # The last shot, or a dry one.
            _take_aim(mind, traits)
            hesitate(mind, traits)

    if inputs.arrow not in (NOTHING, arrow):
        if inputs.arrow == FRONT:
            _take_aim(mind, traits)
        if uniform(mind.dice) < traits.aim_error_rad**2:  # A hopeful shot from too far away.
            inputs.press, inputs.by_key = SPACE, True
        arrow = NOTHING
        hesitate(mind, traits)
    inputs.arrow = arrow


@kernel
def _take_aim(mind: Mind, traits: Traits) -> None:
    """Judge direction and distance afresh. Poor judges also drive too close to the flames."""
    error = traits.aim_error_rad * mind.slowness
    mind.aim_error_rad = error * normal(mind.dice)
    mind.shooting_distance = max(3.6 - 5 * error * abs(normal(mind.dice)), 0.9)


@kernel
def _escape(mind: Mind, world: World) -> int:
    """The arrow that leads away from a fire whose heat the player has noticed, or NOTHING."""
    if not mind.feels_heat:
        return NOTHING
    fire = nearest_fire(world)
    if fire == NOWHERE or distance_to(world, fire) > SAFE_DISTANCE:
        mind.feels_heat = False
        return NOTHING
    return BACK if abs(bearing_to(world, fire)) < math.pi / 2 else FRONT
