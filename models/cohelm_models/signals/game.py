"""Features from the game's own messages."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats, Ints
from cohelm_models.task import Channel, Feature, Task

Messages = Mapping[str, NDArray[Any]]
"""One array a channel: numbers (n,), flags (n, flags) or counts of tokens (n, tokens)."""

_FLAGS = {"true": 1.0, "false": 0.0}


def parse_field(channel: Channel, text: str) -> list[float]:
    """A quoted list such as `'front,front,space'`, as flags or as a count of each token.

    Tokens that the task does not declare count for nothing. Garbled flags are NaN.
    """
    items = text.strip().strip("'").split(",")
    if not channel.flags:
        return [items.count(token) for token in channel.tokens]
    if len(items) != channel.flags:
        return [np.nan] * channel.flags
    return [_FLAGS.get(item, np.nan) for item in items]


def game_features(
    task: Task, messages: Messages, bounds: Ints | Sequence[int]
) -> dict[str, Floats]:
    """The features that the given channels allow, for windows of one message or more.

    Window i holds the messages from bounds[i] up to bounds[i + 1], which it excludes. The message
    before a window, where there is one, is what its changes are measured from.
    """
    bounds = np.asarray(bounds)
    return {
        name: feature.scale * _reduce(task, feature, messages[feature.of], bounds)
        for name, feature in task.features.items()
        if feature.source == "game" and feature.of in messages
    }


def _reduce(task: Task, feature: Feature, values: NDArray[Any], bounds: Ints) -> Floats:
    values = np.asarray(values[: bounds[-1]], dtype=float)
    firsts, lasts = bounds[:-1], bounds[1:] - 1
    if feature.kind == "gauge":
        return values[lasts]
    if feature.kind == "change":
        return np.asarray(values[lasts] - values[np.maximum(firsts - 1, 0)])
    if feature.kind == "count":
        tokens = task.channels[feature.of].tokens
        events = values[:, [tokens.index(token) for token in feature.tokens]].sum(axis=1)
    else:
        events = np.zeros(len(values))
        events[1:] = np.maximum(values[:-1] - values[1:], 0).sum(axis=1)
    return np.add.reduceat(events, firsts)
