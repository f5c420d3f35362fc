"""The game's once-a-second messages, read from a log of the world at those seconds."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

from cohelm_models.firefighter.records import Records, layout
from cohelm_models.firefighter.tokens import EVENT_CHANNELS, TOKENS
from cohelm_models.firefighter.world import MISSION_S, World
from cohelm_models.task import firefighter_task

_NUMBERS, _TEXTS = (
    [channel.name for channel in stream.channels] for stream in firefighter_task().streams
)
_FLAG_FIELDS = {"trees": "burning", "leaks": "leaks"}


def new_log() -> Records:
    """Room for a whole mission: row i is the world at second i + 1."""
    return np.zeros(MISSION_S, layout(World))


def numbers(log: Records) -> NDArray[np.float32]:
    """The `nodejsFloat` samples, (seconds, 9)."""
    samples = np.empty((len(log), len(_NUMBERS)), np.float32)
    samples[:, 0] = MISSION_S - log["elapsed_ms"] // 1000
    for column, name in enumerate(_NUMBERS[1:], start=1):
        samples[:, column] = log[name]
    return samples


def texts(log: Records) -> list[list[str]]:
    """The `nodejsString` samples: seven quoted lists a second, `'-1'` for an empty one."""
    return [[f"'{','.join(_listed(world, name)) or -1}'" for name in _TEXTS] for world in log]


def channels(log: Records) -> dict[str, NDArray[Any]]:
    """Each channel by the second: numbers, flags, or counts of each of its tokens."""
    found: dict[str, NDArray[Any]] = dict(zip(_NUMBERS, numbers(log).T.astype(float), strict=True))
    found |= {name: log[field].astype(bool) for name, field in _FLAG_FIELDS.items()}
    events = log["events"][:, : log["n_events"].max(initial=0)]
    cells = np.arange(len(log))[:, None] * len(TOKENS) + events
    counts = np.bincount(cells.ravel(), minlength=len(log) * len(TOKENS)).reshape(-1, len(TOKENS))
    for name, tokens in EVENT_CHANNELS.items():
        first = TOKENS.index(tokens[0])
        found[name] = counts[:, first : first + len(tokens)]
    return found


def _listed(world: np.void, channel: str) -> list[str]:
    if channel in _FLAG_FIELDS:
        return ["true" if flag else "false" for flag in world[_FLAG_FIELDS[channel]]]
    events = (TOKENS[code] for code in world["events"][: world["n_events"]])
    return [token for token in events if token in EVENT_CHANNELS[channel]]
