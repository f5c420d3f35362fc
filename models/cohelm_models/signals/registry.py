"""Finding the code of a lab's own meter, which tasks, bundles and recordings only name.

A meter is known here if the lab's configuration or Python code registered it, or if an installed
package offers it. No name that comes from data is ever imported or opened.
"""

import hashlib
import sys
import traceback
from collections.abc import Callable, Mapping, Sequence
from importlib.metadata import entry_points
from importlib.util import module_from_spec, spec_from_file_location
from pathlib import Path
from typing import Any, ClassVar, Protocol, TypeVar

from cohelm_models.arrays import Floats
from cohelm_models.errors import CohelmError
from cohelm_models.signals.heart import HEART_MEASURES
from cohelm_models.task import Task

ENTRY_POINTS = "cohelm.meters"
METER_FAULTS = (Exception, SystemExit)
"""All that a lab's code may raise, short of the operator's Ctrl-C."""


class WindowMeter(Protocol):
    """What a lab writes. It is made as `Meter(stream, **options)`, for each rest and mission."""

    id: ClassVar[str]
    version: ClassVar[int]
    measures: ClassVar[Sequence[str]]

    def measure(self, stamps: Floats, values: Floats) -> Mapping[str, float | None]:
        """Take the next window: stamps (n,) and values (n, channels). Omit what is unmeasured."""


_Kind = TypeVar("_Kind", bound=type[WindowMeter])
_registered: dict[tuple[str, int], type[WindowMeter]] = {}


def register_meter(kind: _Kind) -> _Kind:
    """Make a meter's class known to this process. It also works as a decorator."""
    measures = getattr(kind, "measures", None)
    has = {
        'id = "some-name"': isinstance(getattr(kind, "id", None), str),
        "version = 1": isinstance(getattr(kind, "version", None), int),
        'measures = ["some_name"]': isinstance(measures, list | tuple)
        and all(isinstance(name, str) for name in measures),
        "def measure(self, stamps, values)": callable(getattr(kind, "measure", None)),
    }
    if lacking := [need for need, is_met in has.items() if not is_met]:
        name = getattr(kind, "__name__", kind)
        raise CohelmError(f"{name} is not a meter: its class needs {' and '.join(lacking)}.")
    _registered[kind.id, kind.version] = kind
    return kind


def load_meter(path: Path, class_name: str) -> type[WindowMeter]:
    """Run a Python file and register one of its classes. Only a lab's configuration may ask."""
    name = f"cohelm_meter_{hashlib.sha256(bytes(path.resolve())).hexdigest()[:12]}"
    spec = spec_from_file_location(name, path)
    if not (path.is_file() and spec and spec.loader):
        raise CohelmError(f"There is no Python file at {path}.")
    module, loader = module_from_spec(spec), spec.loader
    sys.modules[name] = module  # Dataclasses look their module up by name.
    _attempt(lambda: loader.exec_module(module), str(path))
    if not hasattr(module, class_name):
        raise CohelmError(f"{path} has no class {class_name}.")
    kind: type[WindowMeter] = getattr(module, class_name)
    return register_meter(kind)


def find_meter(task: Task, sensor: str) -> type[WindowMeter]:
    """The class that measures one of the task's own sensors."""
    own = task.meters[sensor]
    if (own.id, own.version) not in _registered:
        for point in entry_points(group=ENTRY_POINTS, name=own.id):
            kind = _attempt(point.load, f"The installed meter {point.value}")
            known = dict(_registered)
            register_meter(kind)
            _registered.update(known)  # The lab's configuration goes first.
    if found := _registered.get((own.id, own.version)):
        return found
    wanted = f"The task {task.name} measures {sensor} with {own.meter}"
    if others := sorted(version for name, version in _registered if name == own.id):
        raise CohelmError(
            f"{wanted}, and only version {' and '.join(map(str, others))} is here. List that "
            "version's code under meters in the lab's configuration too, or move on: update "
            "the task, `cohelm import --remeasure` and train again."
        )
    raise CohelmError(
        f"{wanted}, which is not here. Give the lab's configuration as --config, with "
        'meters = ["file.py:Class"], or install the package that provides it.'
    )


def check_measures(task: Task) -> None:
    """Raise unless every sensor feature of the task has a meter that gives it, and only one."""
    areas = [f"{area}_{what}" for area in task.areas for what in ("fixations", "dwell_s")]
    built_in = {"heart": HEART_MEASURES, "gaze": (*areas, "gaze_quality")}
    givers: dict[str, str] = {}
    for sensor in task.sensors:
        given = built_in.get(sensor) or find_meter(task, sensor).measures
        for measure in given:
            if givers.setdefault(measure, sensor) != sensor:
                raise CohelmError(
                    f"{givers[measure]} and {sensor} both have a measure {measure}. Rename one."
                )
        for name, feature in task.features.items():
            if feature.source == sensor and feature.of not in given:
                raise CohelmError(
                    f"The feature {name} reads {feature.of}, which is none of the {sensor} "
                    f"measures: {', '.join(given)}."
                )


def describe_failure(error: BaseException) -> str:
    """What a lab's code raised, and the line that it was on."""
    ours = str(Path(__file__).parent)
    frames = traceback.extract_tb(error.__traceback__)
    theirs = [frame for frame in frames if not frame.filename.startswith((ours, "<"))]
    lines = [frame for frame in theirs if frame.filename == theirs[0].filename]
    place = f" ({Path(lines[-1].filename).name}, line {lines[-1].lineno})" if lines else ""
    return f"{type(error).__name__}: {str(error)[:200]}{place}"


def _attempt(load: Callable[[], Any], what: str) -> Any:
    try:
        return load()
    except METER_FAULTS as error:
        raise CohelmError(f"{what} could not be loaded: {describe_failure(error)}") from error
