"""The seven alarms. Each veils the whole screen until it is dismissed.

The original tosses a coin to decide whether an alarm shows; here the controller's setting decides.
"""

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.dice import uniform
from cohelm_models.firefighter.robot import spare_battery
from cohelm_models.firefighter.tokens import FIRST_ALARM
from cohelm_models.firefighter.world import MISSION_S, N_ALARMS, NO_ALARM, World, note

BATTERY_LOW, OVERHEATING, LAST_MINUTE, TWO_SHOTS_LEFT, ROBOT_IS_AUTO, ROBOT_IS_MANUAL = range(6)
TANK_LOW = 7  # The original reserves 6 for an alarm that it never raises.

ALARM_TEXTS = {
    BATTERY_LOW: "The battery is low",
    OVERHEATING: "The robot is overheating",
    LAST_MINUTE: "One minute left",
    TWO_SHOTS_LEFT: "Water for two more shots",
    ROBOT_IS_AUTO: "The robot is driving itself",
    ROBOT_IS_MANUAL: "The robot is waiting for you to drive",
    TANK_LOW: "The ground tank is nearly empty",
}
LONGEST_DELAY_S = 9


@kernel
def watch(world: World) -> None:
    """Once a second, show any alarm whose condition has just outlasted its random delay."""
    now_ms = world.elapsed_ms
    undriven = world.driven_at_ms < world.mode_since_ms and now_ms - world.mode_since_ms > 1000
    conditions = (  # In the order of the alarms' codes.
        spare_battery(world) <= 0,
        world.temperature > 200,
        now_ms == 1000 * (MISSION_S - 60),
        world.robot_water <= 20,
        world.auto and now_ms - world.driven_at_ms <= 1000,
        not world.auto and undriven,
        False,
        world.ground_tank < 15,
    )
    for alarm in range(N_ALARMS):
        if not conditions[alarm]:
            world.alarm_age_s[alarm] = 0
            continue
        if world.alarm_age_s[alarm] == 0 and alarm not in (LAST_MINUTE, TWO_SHOTS_LEFT):
            world.alarm_due_s[alarm] = int(uniform(world.alarm_dice) * (LONGEST_DELAY_S + 1))
        due = world.alarm_age_s[alarm] == world.alarm_due_s[alarm]
        if due and world.alarms_on and world.alarm == NO_ALARM:
            world.alarm = alarm
            note(world, FIRST_ALARM + alarm)
        world.alarm_age_s[alarm] += 1
