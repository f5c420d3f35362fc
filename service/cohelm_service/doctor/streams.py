"""Checks of the streams, by the rules of the daemon's own sensor check."""

import time
from collections.abc import Iterator

from cohelm_models.signals.inputs import roles
from cohelm_service.checking import verdicts
from cohelm_service.checking.excerpt import Excerpt
from cohelm_service.checking.findings import Check, SensorCheck
from cohelm_service.doctor.findings import Finding
from cohelm_service.missions.config import LabConfig
from cohelm_service.streams.discovery import Discovery, Survey

_ELSEWHERE = (
    " If it is on another machine, list that under lsl_peers, and let TCP and UDP 16572-16603 "
    "through both firewalls."
)
_PULL_EVERY_S = 0.05


def seen_by_daemon(check: SensorCheck, lab: LabConfig, ready: bool) -> Iterator[Finding]:
    absent = {flow.role for flow in check.streams if flow.name is None}
    for each in check.checks:
        if each.name == "link" and each.verdict == "fail" and not ready:
            yield Finding(each.name, "note", each.detail, each.remedy)
        elif each.name != "disk" and each.name.removesuffix("-signal") not in absent - {each.name}:
            yield _finding(each, lab, ready)


def seen_afresh(lab: LabConfig, ready: bool) -> Iterator[Finding]:
    discovery = Discovery(lab.task, lab.devices, lab.streams)
    discovery.start()
    try:
        survey = _listen(discovery, lab)
    finally:
        discovery.stop()
    for role in roles(lab.task):
        inlet = survey.inlets.get(role)
        judge = verdicts.sensor_stream if role in lab.task.sensors else verdicts.game_stream
        check = judge(role, Excerpt.of(inlet) if inlet else None, survey.faults.get(role), None)
        yield _finding(check, lab, ready)
    if survey.unused:
        names = ", ".join(f"{each.name} ({each.type}, on {each.host})" for each in survey.unused)
        fix = "To use a device that cohelm does not know, describe it under [[devices]]."
        yield Finding("other streams", "note", f"Found and not used: {names}.", fix)


def _listen(discovery: Discovery, lab: LabConfig) -> Survey:
    """Until every sensor that is found has sent something, or has had its time."""
    while discovery.rounds < 3:
        time.sleep(_PULL_EVERY_S)
    survey = discovery.survey
    waiting = [inlet for role, inlet in survey.inlets.items() if role in lab.task.sensors]
    deadline = time.monotonic() + verdicts.SILENT_AFTER_S
    while not all(inlet.received for inlet in waiting) and time.monotonic() < deadline:
        for inlet in waiting:
            inlet.pull(_PULL_EVERY_S)
    return survey


def _finding(check: Check, lab: LabConfig, ready: bool) -> Finding:
    if check.verdict != "fail":
        return Finding(check.name, "ok" if check.verdict == "pass" else "note", check.detail)
    if check.detail != verdicts.absent(check.name):
        return Finding(check.name, "fault", check.detail, check.remedy)
    fix = f"{check.remedy}{_ELSEWHERE}"
    if check.name in lab.streams:
        return Finding(check.name, "fault", check.detail, f"Check [streams.{check.name}]. {fix}")
    # A machine that has only just been set up has no sensor yet, and nothing wrong with it.
    return Finding(check.name, "fault" if ready else "note", check.detail, fix)
