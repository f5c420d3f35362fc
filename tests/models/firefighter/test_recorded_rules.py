"""The rules, stepped for one second from states that the original game recorded."""

import numba
import pandas as pd
import pytest

from cohelm_models.firefighter import rules
from cohelm_models.firefighter.records import blank
from cohelm_models.firefighter.tokens import Inputs
from cohelm_models.firefighter.world import MISSION_S, new_world


@numba.njit
def step_a_second(world, inputs):
    for _ in range(10):
        rules.step(world, inputs, False, False, 100)


@pytest.fixture(scope="module")
def seconds(real_data):
    """Recorded states, the recorded next states, and the next states that the rules give."""
    rows = pd.read_csv(
        real_data / "missions" / "seconds.csv.xz", dtype={"trees": str, "leaks": str}
    )
    rows = rows[rows["remaining_time"] < MISSION_S]
    chosen = rows[rows["mission"] == rows["mission"].shift(-1)].sample(40_000, random_state=0).index
    before, after = rows.loc[chosen], rows.loc[chosen + 1]
    world, inputs, stepped = new_world(0), blank(Inputs), []
    for old, new in zip(before.itertuples(), after.itertuples(), strict=True):
        world.end, world.elapsed_ms = 0, 1000 * (MISSION_S - old.remaining_time)
        # The arrow keys were not recorded finely enough to drive by, so the robot is placed.
        world.x, world.y = new.x, new.y
        world.battery, world.temperature = old.battery, old.temperature
        world.burning, world.leaks = list(map(int, old.trees)), list(map(int, old.leaks))
        step_a_second(world, inputs)
        flags = ("".join(map(str, field.tolist())) for field in (world.burning, world.leaks))
        stepped.append((world.battery, world.temperature, *flags))
    ours = pd.DataFrame(stepped, columns=["battery", "temperature", "trees", "leaks"])
    return before.reset_index(drop=True), after.reset_index(drop=True), ours


def onset_rate(before, after, name):
    was, now = (rows[name].to_numpy("U9").view("U1") == "1" for rows in (before, after))
    return now[~was].mean()


def test_battery(seconds):
    before, after, ours = seconds
    assert (ours["battery"] == after["battery"]).mean() > 0.9
    charging = (after["battery"] > before["battery"]) & (ours["battery"] > before["battery"])
    gains = [(rows["battery"] - before["battery"])[charging].mean() for rows in (ours, after)]
    assert gains[0] == pytest.approx(gains[1], rel=0.1)


def test_temperature(seconds):
    before, after, ours = seconds
    changing = after["temperature"] != before["temperature"]
    errors = (ours["temperature"] - after["temperature"])[changing].abs()
    assert (errors < 0.1).mean() > 0.8


@pytest.mark.parametrize("flags", ["trees", "leaks"])
def test_rates_of_ignitions_and_leaks(seconds, flags):
    before, after, ours = seconds
    recorded = onset_rate(before, after, flags)
    assert onset_rate(before, ours, flags) == pytest.approx(recorded, rel=0.08)
