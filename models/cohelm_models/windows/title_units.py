"""The unit in a column's title, such as `HRV (ms)`, held against that of its feature."""

import re

from cohelm_models.errors import CohelmError
from cohelm_models.task import Feature

_SECONDS_IN = {
    **dict.fromkeys(("s", "sec", "secs", "second", "seconds"), 1.0),
    **dict.fromkeys(("ms", "msec", "millisecond", "milliseconds"), 0.001),
    **dict.fromkeys(("min", "mins", "minute", "minutes"), 60.0),
}
_BEATS_A_MINUTE = ("bpm", "beats/min", "1/min", "/min")
_RATE_OR_SHARE = re.compile(r"%|percent|^hz$|(/|per )(s|sec|second|min|minute)$")


def to_seconds(title: str) -> float:
    """What to multiply a column of times by."""
    unit = _unit_in(title) or "s"
    if unit not in _SECONDS_IN:
        raise _contradiction(title, "a time in s, ms or min")
    return _SECONDS_IN[unit]


def to_unit_of(feature: Feature, title: str) -> float:
    """What to multiply a feature's column by. A measure's name ends in its unit: `sdnn_ms`."""
    if not (unit := _unit_in(title)):
        return 1.0
    own = feature.of.rpartition("_")[2]
    if own in _SECONDS_IN:
        return to_seconds(title) / _SECONDS_IN[own] * feature.scale
    if own in _BEATS_A_MINUTE:
        if unit not in _BEATS_A_MINUTE:
            raise _contradiction(title, "in bpm")
        return feature.scale
    is_count = feature.kind in ("count", "falls", "heart", "gaze")
    if is_count and (unit in _SECONDS_IN or _RATE_OR_SHARE.search(unit)):
        raise _contradiction(title, "a count for each window")
    return 1.0


def _unit_in(title: str) -> str:
    found = re.search(r"[(\[](.*?)[)\]]", title.lower())
    return found[1].strip(" .").removeprefix("in ") if found else ""


def _contradiction(title: str, expected: str) -> CohelmError:
    return CohelmError(
        f"The unit in {title!r} does not fit, as that column is {expected}. Convert the values, "
        "or correct the title."
    )
