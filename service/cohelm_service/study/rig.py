"""What a study's runner needs in order to record, and the daemon as one such thing."""

import secrets
from collections.abc import Collection
from pathlib import Path
from typing import Protocol

import numpy as np

from cohelm_models.journal import Stepped
from cohelm_models.signals.sources import StreamDescription
from cohelm_models.task import Task
from cohelm_service.missions.assignment import Assignment
from cohelm_service.missions.daemon import Daemon
from cohelm_service.missions.intake import load_kernels
from cohelm_service.missions.plan import Plan
from cohelm_service.missions.sensor_check import failed_checks
from cohelm_service.missions.station import Station
from cohelm_service.missions.store import Store
from cohelm_service.streams.lsl import local_clock_s
from cohelm_service.streams.outlet import Outlet

STEP_STREAM = "cohelm-steps"


class Rig(Protocol):
    task: Task
    folder: Path
    store: Store
    """Holds the outcome of a rest or a mission by the time that it is no longer running."""

    def failed_checks(self, without: Collection[str]) -> list[str]: ...

    def sensors(self) -> Collection[str]: ...

    def start_rest(self, marker: Stepped, rest_s: float) -> None: ...

    def start_mission(self, plan: Plan, assignment: Assignment) -> None: ...

    def progress(self) -> float | None:
        """Of the rest or the mission, from 0 to 1. None while idle."""

    def stop(self) -> None:
        """Whatever is running, if anything is."""

    def mark(self, marker: Stepped) -> None: ...

    def forget(self, participant: str) -> None:
        """Erase them from the database, and from memory."""


class LiveRig:
    def __init__(self, daemon: Daemon) -> None:
        self.task, self.folder, self.store = daemon.task, daemon.folder, daemon.store
        self._daemon = daemon
        self._rest_s = self.task.rest_s
        source_id = f"{STEP_STREAM}-{secrets.token_hex(4)}"
        steps = StreamDescription(STEP_STREAM, "Markers", 1, 0.0, "string", source_id=source_id)
        self._outlet = Outlet(steps) if daemon.publishes else None

    def failed_checks(self, without: Collection[str]) -> list[str]:
        return failed_checks(self._daemon, without)

    def sensors(self) -> Collection[str]:
        return self._daemon.ask(lambda station: list(station.inlets))

    def start_rest(self, marker: Stepped, rest_s: float) -> None:
        load_kernels(self.task)
        self._rest_s = rest_s
        self._daemon.ask(lambda station: station.start_rest(marker.participant, marker, rest_s))

    def start_mission(self, plan: Plan, assignment: Assignment) -> None:
        load_kernels(self.task)
        self._daemon.ask(lambda station: station.start_mission(plan, assignment))

    def progress(self) -> float | None:
        return self._daemon.ask(self._progress)

    def stop(self) -> None:
        def stop_if_busy(station: Station) -> None:
            if station.activity:
                station.stop()

        self._daemon.ask(stop_if_busy)

    def mark(self, marker: Stepped) -> None:
        self._daemon.announce(marker)
        if self._outlet:
            text = np.array([[marker.model_dump_json()]], dtype=object)
            self._outlet.push(np.array([local_clock_s()]), text)

    def forget(self, participant: str) -> None:
        self._daemon.ask(lambda station: station.forget(participant))

    def _progress(self, station: Station) -> float | None:
        if station.activity is None:
            return None
        done = station.activity.progress
        if station.phase == "mission":
            return done
        # A rest is measured a window at a time. Within one, the clock keeps the countdown moving.
        ceiling = min(1.0, done + self.task.window_s / self._rest_s)
        return max(done, min(ceiling, station.busy_s / self._rest_s))
