"""The Firefighter game with a real person at the controls."""

import secrets
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from itertools import count

import numpy as np

from cohelm_models.firefighter.game import Game, Hands
from cohelm_models.signals.inputs import describe_game_stream
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import firefighter_task
from cohelm_service.game.controls import DISMISS, START, SWAP_MODE, Controls
from cohelm_service.game.frame import Frame, Offer, frame_of
from cohelm_service.game.host import Situation
from cohelm_service.game.source import Chunks
from cohelm_service.streams.lsl import local_clock_s

STEP_MS = 20
STEP_S = STEP_MS / 1000
_PRACTISING_PERSON = 1
"""Practice has fires of its own, so that it neither reveals nor shifts those of a mission."""
_NO_SAMPLES: Chunks = ((np.empty(0), np.empty(0)),) * 2


class PersonsGame:
    """A source that takes one step of `STEP_S` at each call, and stamps from LSL's clock.

    Until a controller is heard the person may practise, which publishes nothing. With `on_ready`,
    the page asks instead whether they are ready for a mission, and their answer calls it.
    """

    name = "Firefighter in a browser"

    def __init__(
        self, seed: int, controls: Controls, on_ready: Callable[[], None] | None = None
    ) -> None:
        task = firefighter_task()
        # Compiling takes seconds, which the link's heartbeats cannot wait for later.
        Game(seed, step_ms=STEP_MS).step(Hands(), task.start_settings)

        self._controls = controls
        self._on_ready = on_ready
        self._said_ready = self._dismissed = False
        self._missions = (Game(seed, 0, n, step_ms=STEP_MS) for n in count())
        self._practices = (Game(seed, _PRACTISING_PERSON, n, step_ms=STEP_MS) for n in count())
        self._game: Game | None = None
        self._practice_settings: dict[str, str] | None = None
        """None unless the game is a practice."""
        # LSL reconnects by source id, so no two runs may share one.
        run = f"cohelm-game-{secrets.token_hex(4)}"
        numbers, texts = task.streams
        self.streams: Sequence[StreamDescription] = (
            describe_game_stream(texts, f"{run}-texts"),
            describe_game_stream(numbers, f"{run}-numbers"),
        )

    @property
    def elapsed_s(self) -> float:
        return self._game.elapsed_s if self._game else 0.0

    @property
    def score(self) -> float:
        return self._game.score if self._game else 0

    @property
    def end(self) -> str | None:
        return self._game.end if self._game else None

    def start_rest(self) -> None:
        self._begin(None)

    def rest(self, seconds: float) -> Chunks:
        hands = self._controls.take_hands()  # Taken in any case, or they would open a mission.
        if self._game and self._practice_settings:
            self._game.step(hands, self._practice_settings)
        return _NO_SAMPLES

    def start_mission(self) -> None:
        self._begin(next(self._missions))

    def play(self, seconds: float, settings: Mapping[str, str]) -> Chunks:
        hands = self._controls.take_hands()
        message = self._game.step(hands, self.applied(settings)) if self._game else None
        if message is None:
            return _NO_SAMPLES
        stamps = np.array([local_clock_s()])
        return (
            (stamps, np.array([message.texts], dtype=object)),
            (stamps, np.array([message.numbers], dtype=np.float32)),
        )

    def applied(self, settings: Mapping[str, str]) -> Mapping[str, str]:
        """A setting that is missing or unknown takes its safe value, and the person plays on."""
        task = firefighter_task()
        return task.safe_settings | {
            name: value
            for name, value in settings.items()
            if name in task.settings and value in task.settings[name].values
        }

    def present(self, situation: Situation) -> Frame:
        """Act on the page's buttons, and say what it should show."""
        for request in self._controls.take_requests():
            self._grant(request, self._frame(situation))
        return self._frame(situation)

    def _frame(self, situation: Situation) -> Frame:
        game = None if self._dismissed else self._game
        frame = frame_of(situation, game, practice=self._practice_settings is not None)
        return frame if frame.screen == "mission" else replace(frame, offer=self._offer(situation))

    def _offer(self, situation: Situation) -> Offer | None:
        if self._on_ready is None:
            return None if situation.heard else "practice"
        awaited = situation.heard and not situation.quiet and situation.phase == "idle"
        return "mission" if awaited and not self._said_ready else None

    def _grant(self, request: str, shown: Frame) -> None:
        if request == START and shown.offer == "practice":
            self._begin(next(self._practices))
            self._practice_settings = firefighter_task().start_settings
        elif request == START and shown.offer == "mission" and self._on_ready:
            self._said_ready = True
            self._on_ready()
        elif request == SWAP_MODE and self._practice_settings and shown.scene:
            self._practice_settings["mode"] = "manual" if shown.scene.auto else "auto"
        elif request == DISMISS and shown.screen == "end":
            self._dismissed = True

    def _begin(self, game: Game | None) -> None:
        self._game, self._practice_settings = game, None
        self._said_ready = self._dismissed = False
        self._controls.take_hands()
