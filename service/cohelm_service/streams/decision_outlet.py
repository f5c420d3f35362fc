"""Decisions as an LSL stream, for LabRecorder or any other listener."""

import secrets

import numpy as np

from cohelm_models.journal import Decided
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_service.streams.outlet import Outlet

_SCALARS = ("window", "observation", "evidence", "belief")


class DecisionOutlet:
    """One sample a window, stamped at its end. `action` is an index into the task's actions."""

    def __init__(self, task: Task) -> None:
        self._actions = list(task.actions.values())
        labels = (*task.features, *_SCALARS, "action", "probability")
        self._outlet = Outlet(
            StreamDescription(
                name="cohelm",
                type="Decisions",
                channel_count=len(labels),
                rate_hz=0.0,
                channel_format="double64",
                source_id=f"cohelm-{secrets.token_hex(4)}",
                labels=labels,
            )
        )

    def publish(self, decided: Decided) -> None:
        row = [
            *decided.features.values(),
            *(getattr(decided, name) for name in _SCALARS),
            self._actions.index(decided.settings),
            decided.probability,
        ]
        self._outlet.push(np.array([decided.end_s]), np.array([row], dtype=float))
