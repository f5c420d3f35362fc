"""What the game's messages show of its mission. None tells its start, score or end."""

import math

import numpy as np

from cohelm_models.firefighter.original import Message
from cohelm_models.signals.game import game_features, parse_field
from cohelm_models.task import QUIT, Task


class Progress:
    def __init__(self, task: Task) -> None:
        self._task = task
        self._numbers: dict[str, float] = {}
        self._trees: list[float] = []
        self.elapsed_s = math.inf
        self.score = 0.0
        self.has_just_begun = False
        """Whether the last message was the first of its mission to be heard."""

    def follow(self, message: Message) -> None:
        numbers, texts = ([each.name for each in stream.channels] for stream in self._task.streams)
        self._numbers = dict(zip(numbers, message.numbers, strict=True))
        elapsed_s = self._task.clock.elapsed_s(self._numbers[self._task.clock.channel])
        self.has_just_begun, self.elapsed_s = elapsed_s < self.elapsed_s, elapsed_s

        channel = self._task.channels[self._task.features[self._task.reward].of]
        trees = parse_field(channel, message.texts[texts.index(channel.name)])
        if self.has_just_begun:
            self.score = 0.0
        else:
            features = game_features(
                self._task, {channel.name: np.array([self._trees, trees])}, [1, 2]
            )
            self.score += float(np.nansum(features[self._task.reward]))
        self._trees = trees

    @property
    def settings(self) -> dict[str, str]:
        """Those that the last message shows: the mode, but not whether alarms are on."""
        return {
            name: setting.values[int(self._numbers[setting.channel])]
            for name, setting in self._task.settings.items()
            if setting.channel
        }

    @property
    def end(self) -> str:
        """Why the mission is over, if the last message was its last."""
        return self._task.ending_shown_by(self._numbers) or QUIT
