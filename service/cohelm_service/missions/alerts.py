"""What the operator should see to now."""

from collections.abc import Iterator

from cohelm_models.signals.baseline import resting_roles
from cohelm_models.signals.inputs import roles
from cohelm_service.missions.mission import Mission
from cohelm_service.missions.rest import Rest
from cohelm_service.missions.station import Station

_SILENCE_WORTH_AN_ALERT_S = 3.0


def alerts_of(station: Station, neutral: bool) -> list[str]:
    """The `neutral` ones are worded alike under every policy."""
    alerts = [station.notice, *station.discovery.survey.faults.values()]
    alerts += station.baseline.doubts if station.baseline else []
    if station.link.authenticator and (key := station.link.authenticator.last_refused):
        alerts.append(f"A game was refused, as allowed_games lacks its key: {key}")
    if isinstance(station.activity, Rest):
        alerts += _stream_alerts(station, resting_roles(station.task))
    if isinstance(station.activity, Mission):
        alerts += _mission_alerts(station, station.activity, neutral)
    if station.activity:
        alerts.append(station.activity.recorder.fault)
    return [alert for alert in alerts if alert]


def _stream_alerts(station: Station, watched: list[str]) -> Iterator[str]:
    for role in watched:
        inlet = station.inlets.get(role)
        if inlet is None:
            yield f"No {role} stream is found."
        elif min(inlet.silent_s, station.busy_s) > _SILENCE_WORTH_AN_ALERT_S:
            yield f"The {role} stream is silent."


def _mission_alerts(station: Station, mission: Mission, neutral: bool) -> Iterator[str]:
    task, started = station.task, mission.started
    watched = [role for role in roles(task) if role not in started.without]
    if neutral and mission.unmeasured:
        yield f"No usable {' or '.join(mission.unmeasured)} signal in the last window."
    elif mission.trouble and not neutral:
        yield mission.trouble
    yield from _stream_alerts(station, watched)
    if not station.link.connected:
        yield "No game is on the link, so commands reach nothing."
    if not started.rest and set(resting_roles(task)) & set(watched) & set(station.inlets):
        yield "There is no baseline, so the features that need one are unmeasured."
