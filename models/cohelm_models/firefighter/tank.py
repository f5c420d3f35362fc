"""The ground tank, with its wandering tap and its leaks."""

import math

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.tokens import FIRST_LEAK, MINUS, PLUS, PUSH, WRENCH
from cohelm_models.firefighter.world import FULL, N_LEAKS, World

PERIOD_MS = 200
RAIL_LENGTH = 80.0
OPENING = 40.0
"""Where on the rail the tap pours into the tank: the top of a hill, off which it rolls."""
OPENING_HALF_WIDTH = 6.0
WHEEL_LIMIT = 3
FLOW_S = 7


@kernel
def work(world: World, control: int) -> bool:
    """Use the wheel, the tap, the wrench or a leak. False if the wheel was at its limit."""
    if control in (MINUS, PLUS):
        wheel = world.wheel + (1 if control == PLUS else -1)
        if abs(wheel) > WHEEL_LIMIT:
            return False
        world.wheel = wheel
    elif control == PUSH:
        world.flow_ms = 1000 * FLOW_S
    elif control == WRENCH:
        world.wrench = not world.wrench
    elif world.wrench:
        world.leaks[control - FIRST_LEAK] = False
        world.wrench = False
    return True


@kernel
def open_leaks(world: World) -> int:
    count = 0
    for site in range(N_LEAKS):
        count += world.leaks[site]
    return count


@kernel
def run(world: World) -> None:
    """One period of the tap's motion and the water level."""
    if 0 <= world.tap <= RAIL_LENGTH:
        slope = math.pi / 4 * math.sin(math.pi * (world.tap - OPENING) / OPENING)
        world.tap += slope + world.wheel
    else:
        world.tap = min(max(world.tap, 0.0), RAIL_LENGTH)

    level = world.ground_tank
    if abs(world.tap - OPENING) < OPENING_HALF_WIDTH and level < FULL:
        level += math.ceil(world.flow_ms / 1000) / FLOW_S - open_leaks(world) / 18
    elif level > 1:
        level -= open_leaks(world) / 9
    world.ground_tank = min(max(level, 0.0), float(FULL))
    world.flow_ms = max(world.flow_ms - PERIOD_MS, 0)
