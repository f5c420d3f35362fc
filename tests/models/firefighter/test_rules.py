import math

import numpy as np
import pytest

from cohelm_models.firefighter import alarms, rules
from cohelm_models.firefighter.records import blank
from cohelm_models.firefighter.tokens import NOTHING, TOKENS, Inputs
from cohelm_models.firefighter.world import (
    BATTERY_ZONE,
    END_CAUSES,
    NO_ALARM,
    PLACES,
    WATER_ZONE,
    distance_to,
    new_world,
)


def world_with(fires=(), near=None, away=0.0, **fields):
    """A world whose robot faces the place `near`, from `away` metres to its west."""
    world = new_world(0)
    world.burning[list(fires)] = True
    if near is not None:
        world.x, world.y = PLACES[near] - (away, 0)
    for name, value in fields.items():
        setattr(world, name, value)
    return world


def run(world, seconds=0.1, arrow="", press="", by_key=True, auto=False, alarms_on=False):
    """Hold an arrow throughout, and press once at the start. Returns the tokens of the messages."""
    inputs, tokens = blank(Inputs), []
    inputs.arrow, inputs.press, inputs.by_key = TOKENS.index(arrow), TOKENS.index(press), by_key
    for _ in range(round(10 * seconds)):
        if rules.step(world, inputs, auto, alarms_on, 100):
            tokens += [TOKENS[code] for code in world.events if code]
        inputs.press = NOTHING
    return tokens


@pytest.mark.parametrize(
    ("arrow", "x", "heading"),
    [("front", 5.74, 0), ("back", -5.74, 0), ("left", 0, 1.06), ("right", 0, -1.06)],
)
def test_arrows_move_the_robot_at_the_original_speeds(arrow, x, heading):
    run(world := world_with(), 2, arrow)
    assert (world.x, world.y, world.heading) == pytest.approx((x, 0, heading))


def test_walls_and_trunks_are_solid():
    run(world := world_with(), 10, "front")
    assert world.x == 18
    run(world := world_with(near=3, away=2), 2, "front")
    assert distance_to(world, 3) == pytest.approx(0.5)


@pytest.mark.parametrize(
    ("away", "heading", "score"), [(3.9, 0, 1), (4.1, 0, 0), (3, 0.44, 1), (3, -0.46, 0)]
)
def test_a_shot_reaches_four_metres_within_its_cone_and_always_costs_water(away, heading, score):
    run(world := world_with([2], near=2, away=-away, heading=math.pi + heading), press="space")
    assert (world.score, world.burning[2], world.robot_water) == (score, 1 - score, 40)


def test_a_dry_robot_cannot_shoot():
    run(world := world_with([3], near=3, away=2, robot_water=0), press="space")
    assert (world.score, world.robot_water) == (0, 0)


def test_one_shot_can_put_out_two_trees():
    run(world := world_with([5, 6], x=16.1, y=-12.2, heading=-1.0), press="space")
    assert world.score == 2


def test_keys_are_recorded_but_do_nothing_in_automatic_mode():
    pressed, left_alone = world_with(), world_with()
    assert {"back", "space"} <= set(run(pressed, 1, "back", "space", auto=True))
    run(left_alone, 1, auto=True)
    assert (pressed.x, pressed.heading, pressed.robot_water) == (0, left_alone.heading, 50)


def test_an_uncharged_robot_is_lost_at_202_seconds_and_the_world_then_stands_still():
    run(world := world_with(), 300)
    assert (END_CAUSES[world.end], world.elapsed_ms) == ("battery", 202_000)


def test_a_robot_beside_a_fire_overheats():
    run(world := world_with([3], near=3, away=1), 30)
    assert (END_CAUSES[world.end], world.elapsed_ms) == ("heat", 17_000)


def test_time_runs_out_for_a_robot_left_on_its_charger():
    run(world := world_with(near=BATTERY_ZONE), 700)
    assert (END_CAUSES[world.end], world.elapsed_ms) == ("time", 600_000)


def test_the_robot_takes_water_only_while_the_tank_holds_a_shot():
    run(world := world_with(near=WATER_ZONE, ground_tank=25.0), 2)
    assert (world.robot_water, world.ground_tank) == (70, 5)


@pytest.mark.parametrize(("tap", "gain"), [(40.0, 20), (70.0, 0)])
def test_one_press_pours_twenty_units_if_the_tap_is_over_the_tank(tap, gain):
    world = world_with(tap=tap)
    for second in range(8):
        run(world, 1, press="" if second else "push")
        world.leaks[:] = False
    assert world.ground_tank == pytest.approx(50 + gain)


def test_the_tap_rolls_off_its_hill_and_the_wheel_brings_it_back():
    run(world := world_with(), 40)
    assert world.tap > 79
    run(world, 30, press="minus")
    assert world.tap < 34


def test_the_wheel_is_not_recorded_at_its_limit():
    assert run(world_with(wheel=2), 1, press="plus") == ["plus", "keyboard"]
    assert run(world_with(wheel=3), 1, press="plus") == []


def test_a_repair_takes_the_wrench_and_drops_it():
    world = world_with()
    world.leaks[4] = True
    run(world, press="clickLeak4", by_key=False)
    assert world.leaks[4]
    run(world, press="wrench")
    run(world, press="clickLeak4", by_key=False)
    assert not world.leaks[4]
    assert not world.wrench


@pytest.mark.parametrize(
    ("alarm", "fields", "playing"),
    [
        (alarms.BATTERY_LOW, {"battery": 20}, {}),
        (alarms.OVERHEATING, {"temperature": 250.0}, {}),
        (alarms.LAST_MINUTE, {"elapsed_ms": 535_000}, {}),
        (alarms.TWO_SHOTS_LEFT, {"robot_water": 30}, {"press": "space"}),
        (alarms.ROBOT_IS_AUTO, {}, {"auto": True}),
        (alarms.ROBOT_IS_MANUAL, {}, {"arrow": ""}),
        (alarms.TANK_LOW, {"ground_tank": 10.0}, {}),
    ],
)
def test_each_alarm_shows_once_and_only_while_alarms_are_on(alarm, fields, playing):
    playing = {"arrow": "left"} | playing
    for alarms_on, shown in ((True, [str(alarm)]), (False, [])):
        world = world_with(**fields)
        tokens = run(world, 12, alarms_on=alarms_on, **playing)
        tokens += run(world, 12, alarms_on=alarms_on, **playing | {"press": "removeAlarm"})
        assert [token for token in tokens if token.isdigit()] == shown


def test_an_alarm_blocks_clicks_but_not_keys_until_it_is_dismissed():
    world = world_with(alarm=alarms.TANK_LOW)
    run(world, press="plus", by_key=False)
    assert world.wheel == 0
    run(world, press="plus")
    run(world, press="removeAlarm", by_key=False)
    assert (world.wheel, world.alarm) == (1, NO_ALARM)


@pytest.mark.parametrize("tree", range(9))
def test_the_autopilot_puts_out_any_tree(tree):
    world = world_with([tree])
    while world.burning[tree] and world.elapsed_ms < 60_000:
        run(world, auto=True)
    assert not world.burning[tree]


def test_the_autopilot_puts_the_battery_before_water_and_water_before_fires():
    world, visits = world_with([3], battery=23, robot_water=0, ground_tank=100.0), []
    for _ in range(100):
        run(world, 1, auto=True)
        world.leaks[:] = False
        done = {"battery": world.battery > 90, "water": world.robot_water > 50, "fire": world.score}
        visits += [name for name in done if done[name] and name not in visits]
    assert visits == ["battery", "water", "fire"]


def test_the_autopilot_waits_at_a_dry_tank():
    run(world := world_with([3], robot_water=0, ground_tank=0.0), 60, auto=True)
    assert distance_to(world, WATER_ZONE) < 1
    assert world.score == 0


def test_a_switch_to_manual_stops_the_robot():
    run(world := world_with(), 5, auto=True)
    stopped_at = np.array([world.x, world.y])
    run(world, 2)
    assert stopped_at.min() > 1
    assert (world.x, world.y) == tuple(stopped_at)
