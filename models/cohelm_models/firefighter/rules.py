"""One step of the game, the same for a person in a browser and for a simulated player."""

from collections.abc import Mapping

from cohelm_models.compiled import kernel
from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import alarms, autopilot, robot, tank
from cohelm_models.firefighter.dice import uniform
from cohelm_models.firefighter.tokens import (
    BACK,
    FRONT,
    GIVE_UP,
    KEYBOARD,
    LAST_LEAK,
    LEFT,
    MINUS,
    NOTHING,
    REMOVE_ALARM,
    RIGHT,
    SPACE,
    Inputs,
)
from cohelm_models.firefighter.world import (
    MISSION_S,
    N_LEAKS,
    N_TREES,
    NO_ALARM,
    QUIT,
    RUNNING,
    TICK_MS,
    TIME_UP,
    World,
    note,
)
from cohelm_models.task import firefighter_task

ARROW_REPEAT_MS = 140
"""A held arrow is recorded this often, whatever the keyboard's own repeat rate."""


def switches(settings: Mapping[str, str]) -> tuple[bool, bool]:
    """The controller's settings as `step` takes them: `auto` and `alarms_on`."""
    for name, setting in firefighter_task().settings.items():
        if settings.get(name) not in setting.values:
            choices = " or ".join(setting.values)
            raise CohelmError(f"The setting {name} must be {choices}, not {settings.get(name)!r}.")
    return settings["mode"] == "auto", settings["alarms"] == "on"


@kernel
def step(world: World, inputs: Inputs, auto: bool, alarms_on: bool, duration_ms: int) -> bool:
    """Advance by a tick, or by a whole fraction of one. True when a message is due.

    The message is the world as it then stands. As in the original, the second in which a mission
    is lost sends none.
    """
    if world.end != RUNNING:
        return False
    if world.elapsed_ms % 1000 == 0:
        _open_second(world)
    world.alarms_on = alarms_on
    if auto != world.auto:
        world.auto, world.mode_since_ms = auto, world.elapsed_ms
        world.speed_m_s = world.turn_rad_s = 0.0
        autopilot.disengage(world)

    _hold(world, inputs.arrow, duration_ms)
    if inputs.press != NOTHING:
        _press(world, inputs.press, inputs.by_key)
    if auto and world.elapsed_ms % TICK_MS == 0:
        autopilot.steer(world)
    robot.move(world, duration_ms / 1000)
    world.elapsed_ms += duration_ms

    if world.elapsed_ms % tank.PERIOD_MS == 0:
        tank.run(world)
    if world.elapsed_ms % 500 == 0:
        robot.resupply(world)
    return world.elapsed_ms % 1000 == 0 and world.end == RUNNING and _close_second(world)


@kernel
def _hold(world: World, arrow: int, duration_ms: int) -> None:
    if arrow != world.arrow:
        world.arrow, world.arrow_repeat_ms = arrow, 0
    if arrow != NOTHING:
        world.driven_at_ms = world.elapsed_ms
        world.arrow_repeat_ms -= duration_ms
        if world.arrow_repeat_ms < 0:
            world.arrow_repeat_ms += ARROW_REPEAT_MS
            note(world, arrow)
    if not world.auto:
        world.speed_m_s = robot.MANUAL_SPEED_M_S * ((arrow == FRONT) - (arrow == BACK))
        world.turn_rad_s = robot.MANUAL_TURN_RAD_S * ((arrow == LEFT) - (arrow == RIGHT))


@kernel
def _press(world: World, control: int, by_key: bool) -> None:
    if world.alarm != NO_ALARM and not by_key and control != REMOVE_ALARM:
        return  # The alarm's veil takes the click.
    at_tank = MINUS <= control <= LAST_LEAK
    if at_tank and not tank.work(world, control):
        return
    note(world, control)
    if at_tank and by_key:
        note(world, KEYBOARD)
    elif control == SPACE:
        world.driven_at_ms = world.elapsed_ms
        if not world.auto:
            robot.shoot(world)
    elif control == REMOVE_ALARM:
        world.alarm = NO_ALARM
    elif control == GIVE_UP:
        world.end = QUIT


@kernel
def _open_second(world: World) -> None:
    for event in range(world.n_events):
        world.events[event] = NOTHING
    world.n_events = 0
    for tree in range(N_TREES):
        world.wet[tree] = False


@kernel
def _close_second(world: World) -> bool:
    """Apply the rules that fall on whole seconds. False if they lose the mission."""
    second = world.elapsed_ms // 1000
    robot.heat(world)
    if second % 2 == 0:
        robot.drain_battery(world)
    if world.end != RUNNING:
        return False
    if second % 3 == 0:
        tree = int(uniform(world.fire_dice) * 3 * N_TREES)  # One draw in three names a tree.
        # A wet tree cannot catch, so every point scored shows in the messages as a fire gone out.
        if tree < N_TREES and not world.wet[tree]:
            world.burning[tree] = True
    if second % 5 == 0:
        site = int(uniform(world.leak_dice) * 2 * N_LEAKS)
        if site < N_LEAKS:
            world.leaks[site] = True
    alarms.watch(world)
    if second == MISSION_S:
        world.end = TIME_UP
    return True
