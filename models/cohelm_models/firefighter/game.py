"""The game for a person to play: plain Python in and out, over the compiled rules."""

from collections import deque
from collections.abc import Mapping, Sequence
from dataclasses import dataclass

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter import messages, rules
from cohelm_models.firefighter.dice import WORLD_STREAM
from cohelm_models.firefighter.original import Message
from cohelm_models.firefighter.records import blank
from cohelm_models.firefighter.scene import Scene, scene_of
from cohelm_models.firefighter.tokens import EVENT_CHANNELS, NOTHING, TOKENS, Inputs
from cohelm_models.firefighter.world import END_CAUSES, new_world

ARROWS = ("front", "back", "left", "right")
KEYS = ("space", "minus", "plus", "push", "wrench", "otherkeyDown", "otherkeyUp")
CLICKS = (*EVENT_CHANNELS["clicks"], "otherClick")
STEPS_MS = (20, 25, 50, 100)
MAX_WAITING_PRESSES = 16


@dataclass(frozen=True)
class Hands:
    """What a person is doing, in the tokens of the game's messages."""

    arrows: Sequence[str] = ()
    """Held down, oldest first. Driving and turning do not combine: the newest counts."""
    keys: Sequence[str] = ()
    clicks: Sequence[str] = ()
    """Both since the last step."""


class Game:
    """One mission. It has the fires and leaks of the same simulated person's same mission."""

    def __init__(self, seed: int, person: int = 0, mission: int = 0, *, step_ms: int = 20) -> None:
        if step_ms not in STEPS_MS:
            raise CohelmError(f"A step lasts one of {STEPS_MS} milliseconds, not {step_ms}.")
        self.step_ms = int(step_ms)
        self._world = new_world(seed, WORLD_STREAM, person, mission)
        self._inputs = blank(Inputs)
        self._waiting: deque[tuple[int, bool]] = deque()
        self._log = messages.new_log()[:1]
        # Compile now, on a throwaway world, so that the first step is as fast as the rest.
        rules.step(new_world(seed), self._inputs, False, False, self.step_ms)

    @property
    def elapsed_s(self) -> float:
        return int(self._world.elapsed_ms) / 1000

    @property
    def score(self) -> int:
        return int(self._world.score)

    @property
    def end(self) -> str | None:
        """Why the mission ended, if it has: time, battery, heat or quit."""
        return END_CAUSES[self._world.end]

    @property
    def scene(self) -> Scene:
        return scene_of(self._world)

    def step(self, hands: Hands, settings: Mapping[str, str]) -> Message | None:
        """Advance by `step_ms`, unless the mission is over. Each whole second gives a message.

        A step takes one press. Others wait their turn, and a flood of them is dropped.
        """
        auto, alarms_on = rules.switches(settings)
        arrows = _codes(hands.arrows, ARROWS, "an arrow")
        presses = [(code, True) for code in _codes(hands.keys, KEYS, "a key")]
        presses += [(code, False) for code in _codes(hands.clicks, CLICKS, "a click")]
        self._waiting.extend(presses[: MAX_WAITING_PRESSES - len(self._waiting)])

        inputs = self._inputs
        inputs.arrow = arrows[-1] if arrows else NOTHING
        inputs.press, inputs.by_key = self._waiting.popleft() if self._waiting else (NOTHING, False)
        if not rules.step(self._world, inputs, auto, alarms_on, self.step_ms):
            return None
        self._log[0] = self._world
        return Message(messages.numbers(self._log)[0].tolist(), messages.texts(self._log)[0])


def _codes(tokens: Sequence[str], allowed: Sequence[str], kind: str) -> list[int]:
    for token in tokens:
        if token not in allowed:
            raise CohelmError(f"{token!r} is not {kind}. Choose from {', '.join(allowed)}.")
    return [TOKENS.index(token) for token in tokens]
