"""Features from the game's own messages."""

from collections.abc import Mapping, Sequence
from itertools import accumulate
from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.arrays import Floats, Ints
from cohelm_models.compiled import kernel
from cohelm_models.task import Channel, Task

Messages = Mapping[str, NDArray[Any]]
"""One array a channel: numbers (n,), flags (n, flags) or counts of tokens (n, tokens)."""

_FLAGS = {"true": 1.0, "false": 0.0}
_KINDS = ("gauge", "change", "count", "falls")
_GAUGE, _CHANGE, _COUNT, _FALLS = range(len(_KINDS))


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


class GameFeatures:
    """The features that some channels allow, from a table with a row for each message.

    The table's columns are those of `channels`, side by side: one for a number, and one for each
    flag or token.
    """

    def __init__(self, task: Task, channels: Sequence[str]) -> None:
        features = {
            name: feature
            for name, feature in task.features.items()
            if feature.source == "game" and feature.of in channels
        }
        self.names = tuple(features)
        self.channels = [task.channels[of] for of in dict.fromkeys(f.of for f in features.values())]
        widths = [len(channel.tokens) or channel.flags or 1 for channel in self.channels]
        places = {
            channel.name: range(end - width, end)
            for channel, width, end in zip(self.channels, widths, accumulate(widths), strict=True)
        }
        terms = []
        for at, feature in enumerate(features.values()):
            columns, tokens = places[feature.of], task.channels[feature.of].tokens
            chosen = [columns[tokens.index(token)] for token in feature.tokens] or columns
            terms += [(at, _KINDS.index(feature.kind), column) for column in chosen]
        self._terms = np.array(terms, np.int64).reshape(-1, 3)
        self._scales = np.array([feature.scale for feature in features.values()], float)

    def of_table(self, table: Floats, bounds: Ints) -> Floats:
        """(features, windows), for windows of one message or more.

        Window i holds the rows from bounds[i] up to bounds[i + 1], which it excludes. The row
        before a window, where there is one, is what its changes are measured from.
        """
        return _reduce(table, bounds, self._terms, self._scales)


def game_features(
    task: Task, messages: Messages, bounds: Ints | Sequence[int]
) -> dict[str, Floats]:
    """`GameFeatures` for a whole mission at once."""
    features = GameFeatures(task, list(messages))
    table = np.column_stack([messages[channel.name] for channel in features.channels])
    values = features.of_table(np.ascontiguousarray(table, float), np.array(bounds, np.int64))
    return dict(zip(features.names, values, strict=True))


@kernel
def _reduce(table: Floats, bounds: Ints, terms: Ints, scales: Floats) -> Floats:
    values = np.zeros((len(scales), len(bounds) - 1))
    for window in range(len(bounds) - 1):
        first, last = bounds[window], bounds[window + 1] - 1
        for term in range(len(terms)):
            feature, kind, column = terms[term, 0], terms[term, 1], terms[term, 2]
            total = 0.0
            if kind == _GAUGE:
                total = table[last, column]
            elif kind == _CHANGE:
                total = table[last, column] - table[max(first - 1, 0), column]
            else:
                for row in range(first, last + 1):
                    fall = table[max(row - 1, 0), column] - table[row, column]
                    total += table[row, column] if kind == _COUNT else np.maximum(fall, 0.0)
            values[feature, window] += scales[feature] * total
    return values
