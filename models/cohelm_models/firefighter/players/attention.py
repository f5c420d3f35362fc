"""A simulated player: one focus of attention, shared between the robot and the ground tank.

The player reads what the screen shows and changes nothing but `Inputs`. Mode, battery, water and
heat count only once noticed, by a look at the gauges or from an alarm.
"""

import math

from cohelm_models.compiled import kernel
from cohelm_models.firefighter import alarms
from cohelm_models.firefighter.dice import around, normal, uniform
from cohelm_models.firefighter.players.driving import drive, nothing_to_drive_for, spare_time_s
from cohelm_models.firefighter.players.mind import (
    DRIVING,
    LAPSING,
    READING_ALARM,
    TENDING,
    Mind,
    delay_s,
    happens,
    hesitate,
)
from cohelm_models.firefighter.players.population import Traits
from cohelm_models.firefighter.players.tending import tend
from cohelm_models.firefighter.robot import SHOT_WATER, spare_battery
from cohelm_models.firefighter.tokens import NOTHING, REMOVE_ALARM, Inputs
from cohelm_models.firefighter.world import FULL, NO_ALARM, TICK_S, World

ATTENTION_SD = 0.25
ATTENTION_MEMORY_S = 60.0
FATIGUE_PER_S = (0.3 / 600, 0.1 / 600)
"""While driving, and otherwise."""
LAPSE_EVERY_S = 20.0
TANK_VISITS_PER_S = 0.02
TANK_VISIT_S = 5.0
ALARM_READING_S = 2.5
BATTERY_MARGIN = 5.0
NOTICEABLE_TEMPERATURE = 110.0


@kernel
def act(mind: Mind, traits: Traits, world: World, inputs: Inputs) -> None:
    """Decide the inputs for the coming tick."""
    inputs.press = NOTHING
    if world.elapsed_ms % 1000 == 0:
        _drift(mind)
    mind.focus_s -= TICK_S
    mind.pause_s -= TICK_S

    if world.alarm != NO_ALARM:
        _read_alarm(mind, world, inputs)
    else:
        if mind.focus != LAPSING:
            _notice(mind, traits, world)
        if mind.focus_s <= 0:
            _refocus(mind, traits, world, inputs.arrow)

    if mind.focus != DRIVING and not (mind.focus == TENDING and mind.coasting):
        inputs.arrow = NOTHING
    if mind.pause_s <= 0 and mind.focus == DRIVING:
        drive(mind, traits, world, inputs)
    elif mind.pause_s <= 0 and mind.focus == TENDING:
        tend(mind, traits, world, inputs)


@kernel
def _drift(mind: Mind) -> None:
    """One second of wandering attention and growing fatigue."""
    shock = ATTENTION_SD * math.sqrt(2 / ATTENTION_MEMORY_S) * normal(mind.dice)
    mind.attention += shock - mind.attention / ATTENTION_MEMORY_S
    mind.fatigue += FATIGUE_PER_S[0 if mind.focus == DRIVING else 1]
    mind.slowness = math.exp(mind.fatigue - mind.attention - mind.form)


@kernel
def _read_alarm(mind: Mind, world: World, inputs: Inputs) -> None:
    """An alarm stops everything for a few seconds, then tells the player one thing."""
    if mind.alarm != world.alarm:
        mind.alarm, mind.focus = world.alarm, READING_ALARM
        mind.focus_s = delay_s(mind, ALARM_READING_S)
    if mind.focus_s > 0:
        return
    inputs.press, inputs.by_key = REMOVE_ALARM, False
    mind.alarm = NO_ALARM
    if world.alarm == alarms.BATTERY_LOW:
        mind.wants_battery = True
    elif world.alarm == alarms.OVERHEATING:
        mind.feels_heat = True
    elif world.alarm in (alarms.ROBOT_IS_AUTO, alarms.ROBOT_IS_MANUAL):
        mind.believes_auto = world.auto
    elif world.alarm == alarms.TWO_SHOTS_LEFT:
        mind.wants_water = mind.wants_water or world.robot_water == 0
    elif world.alarm == alarms.TANK_LOW:
        mind.tank_warned = True


@kernel
def _notice(mind: Mind, traits: Traits, world: World) -> None:
    if mind.believes_auto != world.auto and happens(mind, traits.mode_notice_s):
        mind.believes_auto = world.auto
        # Whoever is handed the robot must first see where it is and what it needs.
        mind.focus_s = 0.0 if world.auto else delay_s(mind, traits.mode_notice_s)
    if world.temperature > NOTICEABLE_TEMPERATURE and happens(mind, traits.heat_notice_s):
        mind.feels_heat = not mind.believes_auto
    if happens(mind, traits.gauge_check_s):
        mind.gauge_checks += 1
        mind.wants_battery = mind.wants_battery or spare_battery(world) < BATTERY_MARGIN
        mind.wants_water = mind.wants_water or world.robot_water == 0

    if world.battery >= 95:
        mind.wants_battery = False
    if world.robot_water == FULL or (world.robot_water > 50 and world.ground_tank < SHOT_WATER):
        mind.wants_water = False


@kernel
def _refocus(mind: Mind, traits: Traits, world: World, arrow: int) -> None:
    """Choose what to attend to for the next moment. Moving the focus costs a hesitation."""
    before = mind.focus
    spare_s = spare_time_s(mind, world, arrow)
    worried = world.ground_tank < traits.tank_worry and uniform(mind.dice) < TANK_VISITS_PER_S
    mind.focus_s, mind.coasting = 1.0, False
    if uniform(mind.dice) * LAPSE_EVERY_S < mind.slowness:
        mind.focus, mind.focus_s = LAPSING, delay_s(mind, traits.lapse_s)
    elif mind.believes_auto or nothing_to_drive_for(mind, world):
        mind.focus = TENDING
    elif spare_s > 1 and uniform(mind.dice) < traits.skill:
        mind.focus, mind.focus_s, mind.coasting = TENDING, spare_s, True
    elif (mind.tank_warned or worried) and not mind.wants_battery:
        mind.focus, mind.focus_s = TENDING, around(mind.dice, TANK_VISIT_S)
    else:
        mind.focus = DRIVING
    mind.tank_warned = False
    if mind.focus != before:
        hesitate(mind, traits)
