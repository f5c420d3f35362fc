"""The decisions that a bundle makes on missions that have already been played."""

from collections.abc import Iterable, Iterator, Mapping
from pathlib import Path
from typing import Any

import pandas as pd

from cohelm_models.bundle import Bundle, load_bundle
from cohelm_models.decision.controller import Controller
from cohelm_models.errors import CohelmError
from cohelm_models.journal import Started
from cohelm_models.task import firefighter_task
from cohelm_models.window_files import read_windows
from cohelm_models.windows import WindowTable
from cohelm_offline.importing.missions import cut_mission
from cohelm_offline.importing.sources import import_windows, is_table, read_recording

_Step = tuple[int, Mapping[str, str], Mapping[str, float]]


def replay(
    source: Path | str, bundle: Bundle | None = None, policy: str | None = None, seed: int = 0
) -> pd.DataFrame:
    """A row a window: `mission`, `window`, `belief`, `action`, and what led to them.

    A recording of cohelm's own replays as it ran, overrides included, unless another bundle or
    policy is given. Any other source needs a bundle, and takes its selected policy by default.
    """
    source = Path(source)
    if source.is_file() and not is_table(source):
        recording = read_recording(source)
        if started := recording.started:
            mission = cut_mission(recording)
            as_it_ran = policy in (None, started.policy) and (
                bundle is None or (started.bundle and started.bundle.hash == bundle.hash)
            )
            if as_it_ran:
                policy, seed = started.policy, started.seed
            controller = Controller(
                started.task, policy or "selected", bundle or _bundle_that_ran(started), seed
            )
            steps = (
                (window.index, applied, window.features)
                for window, applied in zip(mission.windows, mission.applied, strict=True)
            )
            rows = list(_decide(controller, mission.name, steps))
            for row, decided in zip(rows, mission.decisions, strict=True):
                if as_it_ran and decided.overridden:
                    row |= {"action": decided.action, "probability": None}
            return _as_frame(rows)

    if bundle is None:
        raise CohelmError(f"{source} does not say which bundle to replay with. Give --bundle.")
    table = read_windows(source) if is_table(source) else import_windows([source])
    return replay_table(table, bundle, policy or "selected", seed)


def replay_table(
    table: WindowTable, bundle: Bundle, policy: str = "selected", seed: int = 0
) -> pd.DataFrame:
    """Settings that the table lacks are taken to have kept the value that they start with."""
    if missing := [name for name in bundle.features if name not in table.features]:
        raise CohelmError(f"The bundle reads {', '.join(missing)}, which these missions lack.")
    task = firefighter_task() if table.task.name == "firefighter" else table.task
    settings = table.frame[list(table.task.settings)].to_dict("records")
    features = table.frame[list(table.features)].to_dict("records")
    indices = table.frame["window"].tolist()
    rows: list[dict[str, Any]] = []
    for name, positions in table.frame.groupby("mission", sort=False).indices.items():
        steps: Iterable[Any] = (
            (indices[at], task.start_settings | settings[at], features[at]) for at in positions
        )
        rows += _decide(Controller(task, policy, bundle, seed), str(name), steps)
    return _as_frame(rows)


def _decide(
    controller: Controller, mission: str, steps: Iterable[_Step]
) -> Iterator[dict[str, Any]]:
    for window, applied, features in steps:
        decision = controller.step(window, applied, features)
        yield {
            "mission": mission,
            "window": window,
            "belief": decision.belief,
            "action": decision.action,
            "probability": decision.probabilities[decision.action],
            "observation": decision.observation,
            "evidence": decision.evidence,
        }


def _as_frame(rows: list[dict[str, Any]]) -> pd.DataFrame:
    if not rows:
        raise CohelmError("The recording ends before its first window does.")
    numbers = dict.fromkeys(("belief", "probability", "observation", "evidence"), float)
    return pd.DataFrame(rows).astype(numbers)


def _bundle_that_ran(started: Started) -> Bundle | None:
    if started.bundle is None:
        return None
    try:
        bundle = load_bundle(started.bundle.location)
    except CohelmError:
        bundle = None
    if bundle is None or bundle.hash != started.bundle.hash:
        raise CohelmError(
            f"This mission ran bundle {started.bundle.hash[:12]}, which is no longer at "
            f"{started.bundle.location}. Give it, or another, with --bundle."
        )
    return bundle
