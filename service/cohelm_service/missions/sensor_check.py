"""The sensor check. The control loop only hands over what it holds; the caller does the work."""

import shutil
from collections.abc import Collection
from typing import NamedTuple

from cohelm_models.signals.inputs import roles, sensor_roles
from cohelm_service.checking import verdicts
from cohelm_service.checking.excerpt import Excerpt
from cohelm_service.checking.findings import Check, Flow, GazeView, HeartView, SensorCheck
from cohelm_service.checking.signals import Signal
from cohelm_service.link.protocol import Phase
from cohelm_service.missions.daemon import Daemon
from cohelm_service.missions.station import Station


class _Snapshot(NamedTuple):
    phase: Phase
    busy_s: float
    excerpts: dict[str, Excerpt]
    faults: dict[str, str]
    game: str | None


def failed_checks(daemon: Daemon, without: Collection[str] = ()) -> list[str]:
    """What stands in the way of a start, each with its remedy. Not for the control thread."""
    checks = check_sensors(daemon, without).checks
    return [f"{check.detail} {check.remedy}" for check in checks if check.verdict == "fail"]


def check_sensors(daemon: Daemon, without: Collection[str] = ()) -> SensorCheck:
    """The sensors in `without` are still shown, but not judged."""
    task, now = daemon.task, daemon.ask(_snapshot)
    busy_s = None if now.phase == "idle" else now.busy_s
    playing_s = busy_s if now.phase == "mission" else None
    checks: list[Check] = []
    views = []
    for role in roles(task):
        excerpt, fault = now.excerpts.get(role), now.faults.get(role)
        if role not in sensor_roles(task):
            checks.append(verdicts.game_stream(role, excerpt, fault, playing_s))
            continue
        signal = None
        if excerpt and excerpt.source.device and excerpt.covered_s > 0:
            signal = Signal(task, excerpt.source.device, excerpt)
            # The last trace of a sensor that has stopped would look like a healthy one.
            if excerpt.silent_s <= verdicts.SILENT_AFTER_S:
                views.append(signal.view)
        if role not in without:
            stream = verdicts.sensor_stream(role, excerpt, fault, busy_s)
            checks += [stream, verdicts.sensor_signal(stream, signal)]
    free_mb = shutil.disk_usage(daemon.folder).free / 1e6
    checks += [verdicts.game_link(now.game, daemon.link_address), verdicts.disk(free_mb)]
    return SensorCheck(
        ok=all(check.verdict != "fail" for check in checks),
        checks=checks,
        streams=[
            now.excerpts[role].flow if role in now.excerpts else Flow(role=role)
            for role in roles(task)
        ],
        heart=next((view for view in views if isinstance(view, HeartView)), None),
        gaze=next((view for view in views if isinstance(view, GazeView)), None),
        free_disk_mb=free_mb,
    )


def _snapshot(station: Station) -> _Snapshot:
    link = station.link
    return _Snapshot(
        station.phase,
        station.busy_s,
        {role: Excerpt.of(inlet) for role, inlet in station.inlets.items()},
        station.discovery.survey.faults,
        (link.game_name or "") if link.connected else None,
    )
