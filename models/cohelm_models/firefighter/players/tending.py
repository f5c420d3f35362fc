"""A simulated player at the ground tank."""

from cohelm_models.compiled import kernel
from cohelm_models.firefighter.dice import uniform
from cohelm_models.firefighter.players.mind import Mind, delay_s
from cohelm_models.firefighter.players.population import Traits
from cohelm_models.firefighter.tank import OPENING, OPENING_HALF_WIDTH, PERIOD_MS, open_leaks
from cohelm_models.firefighter.tokens import FIRST_LEAK, MINUS, NOTHING, PLUS, PUSH, WRENCH, Inputs
from cohelm_models.firefighter.world import N_LEAKS, World

SHORTCUT_SHARE = 0.93
SLIPS = (PUSH, PUSH, PUSH, MINUS, PLUS, WRENCH)


@kernel
def tend(mind: Mind, traits: Traits, world: World, inputs: Inputs) -> None:
    if uniform(mind.dice) < traits.tank_slips:
        inputs.press = SLIPS[int(uniform(mind.dice) * len(SLIPS))]
    else:
        inputs.press = _useful_action(mind, traits, world)
    inputs.by_key = inputs.press < FIRST_LEAK and uniform(mind.dice) < SHORTCUT_SHARE
    mind.pause_s = delay_s(mind, traits.tank_action_s)


@kernel
def _useful_action(mind: Mind, traits: Traits, world: World) -> int:
    offset = world.tap - OPENING
    # The wheel keeps moving the tap until the next action, so aim by where it will be.
    coming = offset + world.wheel * traits.tank_action_s * 1000 / PERIOD_MS
    strength = (abs(coming) > 3) + (abs(coming) > 18)
    wheel = -strength if coming > 0 else strength
    pouring_in = abs(offset) < OPENING_HALF_WIDTH and world.ground_tank < 95

    if world.wheel != wheel and world.wheel != 0:
        return PLUS if wheel > world.wheel else MINUS
    if pouring_in and world.flow_ms < 3000:
        return PUSH
    if world.wrench:
        for site in range(N_LEAKS):
            if world.leaks[site]:
                return FIRST_LEAK + site
    elif uniform(mind.dice) < open_leaks(world) / 4:
        return WRENCH
    if world.wheel != wheel:
        return PLUS if wheel > 0 else MINUS
    return PUSH if pouring_in and uniform(mind.dice) < traits.push_habit else NOTHING
