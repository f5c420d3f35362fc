"""Driving the game's page as a person does: look at the map, press an arrow, and look again."""

import math
import re

from cohelm_models.firefighter.robot import MANUAL_SPEED_M_S, MANUAL_TURN_RAD_S
from cohelm_models.firefighter.world import PLACES
from tests.processes import wait_until

NEAR_TREE = 3
NEAR_FIRE_SEED = 19
"""Within 6 s its first mission, and its first practice, have a leak and that tree on fire."""
_AIM_RAD = 0.2
_STAND_OFF_M = (3.0, 3.8)


def pose(page):
    """The robot's x, y and heading, as the map shows them."""
    transform = wait_until(lambda: page.get_attribute("#map-robot", "transform"))
    x, down, degrees = map(float, re.findall(r"-?[\d.]+", transform))
    return x, -down, -math.radians(degrees)


def pose_at_rest(page):
    """Where the robot is once the game has answered every key so far."""
    wrench = page.locator('[data-click="wrench"]')
    # The game takes presses in order, so the wrench moves only after the arrows have.
    for _ in range(2):
        before = wrench.get_attribute("aria-pressed")
        page.keyboard.press("a")
        wait_until(lambda before=before: wrench.get_attribute("aria-pressed") != before)
    page.evaluate("new Promise((drawn) => setTimeout(requestAnimationFrame, 50, drawn))")
    return pose(page)


def approach(page, tree):
    """Stop facing a tree, within range and too far to heat up, however slow the machine is."""

    def is_in_place():
        x, y, heading = pose_at_rest(page)
        east, north = PLACES[tree] - (x, y)
        bearing = math.remainder(math.atan2(north, east) - heading, math.tau)
        distance = math.hypot(east, north)
        if abs(bearing) > _AIM_RAD:
            _hold(page, "ArrowLeft", "ArrowRight", bearing / MANUAL_TURN_RAD_S)
        elif not _STAND_OFF_M[0] < distance < _STAND_OFF_M[1]:
            too_far = distance - sum(_STAND_OFF_M) / 2
            _hold(page, "ArrowUp", "ArrowDown", too_far / MANUAL_SPEED_M_S)
        else:
            return True
        return False

    wait_until(is_in_place)


def _hold(page, positive, negative, seconds):
    page.keyboard.press(positive if seconds > 0 else negative, delay=800 * abs(seconds))
