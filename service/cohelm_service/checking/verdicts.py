"""Whether each part of the set-up is fit to record, and what to do if it is not."""

from cohelm_service.checking.excerpt import SPAN_S, Excerpt
from cohelm_service.checking.findings import Check, GazeView, HeartView, Verdict
from cohelm_service.checking.signals import Signal

SILENT_AFTER_S = 3.0
LEAST_DISK_MB = 500
_RATE_TOLERANCE = 0.15
"""Wide enough for a tracker that sends nothing during blinks."""
_LAG_LIMITS_S = (3.0, 3600.0)
"""Beyond the second, a mission sees that the sensor has a clock of its own, and follows it."""
_REMEDIES = {
    "heart": "Press the electrodes on or replace them, check the leads, and ask for stillness.",
    "gaze": "Seat the participant in the tracker's range, facing the screen, and calibrate again.",
}


def _check(
    name: str, title: str, verdict: Verdict, detail: str, remedy: str | None = None
) -> Check:
    return Check(name=name, title=title, verdict=verdict, detail=detail, remedy=remedy)


def absent(role: str) -> str:
    return f"No {role} stream is found."


def sensor_stream(
    role: str, excerpt: Excerpt | None, fault: str | None, busy_s: float | None
) -> Check:
    """`busy_s` is how long the rest or the mission has run, and None while idle."""
    return _check(role, f"{_capital(role)} stream", *_sensor_finding(role, excerpt, fault, busy_s))


def _sensor_finding(
    role: str, excerpt: Excerpt | None, fault: str | None, busy_s: float | None
) -> tuple[Verdict, str, str | None]:
    if fault:
        return "fail", fault, "Correct that, or close the program that sends the wrong stream."
    if excerpt is None:
        return (
            "fail",
            absent(role),
            "Switch the sensor on and start its LSL program.",
        )
    flow = excerpt.flow
    is_silent = excerpt.silent_s > SILENT_AFTER_S
    if flow.simulated and busy_s is None and (is_silent or excerpt.is_accelerated):
        return "standby", "An accelerated simulation sends only in rests and missions.", None
    if is_silent and busy_s is not None and busy_s < SILENT_AFTER_S:
        return "standby", "Waiting for its first samples.", None
    if is_silent:
        since = "nothing" if flow.age_s is None else f"nothing for {flow.age_s:.0f} s"
        remedy = "Check the sensor's battery and connection, then restart its LSL program."
        return "fail", f"{flow.name} is found, but has sent {since}.", remedy
    if not (flow.measured_hz and excerpt.covered_s >= SPAN_S):
        return "pass", f"{flow.name} has begun to arrive.", None
    if flow.nominal_hz and abs(flow.measured_hz / flow.nominal_hz - 1) > _RATE_TOLERANCE:
        return (
            "fail",
            f"{flow.name} arrives at {flow.measured_hz:.0f} Hz, not {flow.nominal_hz:g} Hz.",
            "Bring the sensor closer to its receiver, and check the rate set in its program.",
        )
    least_s, most_s = _LAG_LIMITS_S
    if least_s < abs(excerpt.lag_s) < most_s and not (flow.simulated or excerpt.is_accelerated):
        side = "behind" if excerpt.lag_s > 0 else "ahead of"
        return (
            "fail",
            f"The stamps of {flow.name} are {abs(excerpt.lag_s):.0f} s {side} LSL's clock.",
            "Restart its LSL program, and have it stamp samples from LSL's clock.",
        )
    return "pass", f"{flow.name} arrives at {flow.measured_hz:.4g} Hz.", None


def sensor_signal(stream: Check, signal: Signal | None) -> Check:
    """It waits for the check of its stream, so that one cause is one failure."""
    role = stream.name
    name, title = f"{role}-signal", f"{_capital(role)} signal"
    if stream.verdict != "pass":
        return _check(name, title, "standby", "Judged once the stream is in order.")
    if signal is None or signal.excerpt.covered_s < SPAN_S:
        verdict: Verdict = "standby" if signal and signal.excerpt.flow.simulated else "fail"
        detail = f"Less than {SPAN_S:g} s of {role} signal has arrived."
        return _check(name, title, verdict, detail, "Wait a few seconds.")
    if signal.is_usable:
        return _check(name, title, "pass", _describe(signal))
    if signal.fault:
        return _check(name, title, "fail", signal.fault, "Correct its code, and restart cohelm.")
    remedy = _REMEDIES.get(role, "Check how the sensor sits.")
    return _check(
        name, title, "fail", f"The {role} signal is too poor. {_describe(signal)}", remedy
    )


def _describe(signal: Signal) -> str:
    view = signal.view
    if isinstance(view, GazeView):
        return f"{view.valid_share:.0%} of the gaze is valid."
    if not isinstance(view, HeartView):
        return f"Its last {SPAN_S:g} s {'can' if signal.is_usable else 'cannot'} be measured."
    if view.rejected_share is None:
        return "No beats are found."
    rate = f"{view.hr_bpm:.0f} bpm. " if view.hr_bpm else ""
    return f"{rate}{view.rejected_share:.0%} of the beats are rejected."


def game_stream(
    role: str, excerpt: Excerpt | None, fault: str | None, playing_s: float | None
) -> Check:
    """`playing_s` is how long the mission has run, and None outside one."""
    title = f"Game stream {role}"
    if fault:
        return _check(role, title, "fail", fault, "Correct that, or close the other game.")
    if excerpt is None:
        return _check(role, title, "fail", absent(role), "Start the game.")
    if playing_s is None:
        return _check(role, title, "standby", "Found. A game sends only during missions.")
    if min(excerpt.silent_s, playing_s) > SILENT_AFTER_S:
        remedy = "Look at the game's window. If the game hangs, abort the mission and restart it."
        return _check(role, title, "fail", f"The {role} stream is silent.", remedy)
    return _check(role, title, "pass", "It is arriving.")


def game_link(game: str | None, address: str) -> Check:
    """`game` is the name of the one that is connected."""
    if game is None:
        remedy = f"Start the game with `cohelm game`, or connect your own to {address}."
        return _check("link", "Game link", "fail", "No game is on the link.", remedy)
    return _check("link", "Game link", "pass", f"{game or 'A game'} is connected.")


def disk(free_mb: float) -> Check:
    if free_mb < LEAST_DISK_MB:
        detail = f"Only {free_mb:,.0f} MB is free for the data folder."
        return _check("disk", "Disk", "fail", detail, f"Make room for {LEAST_DISK_MB} MB or more.")
    return _check("disk", "Disk", "pass", f"{free_mb / 1000:,.1f} GB is free.")


def _capital(role: str) -> str:
    return role[0].upper() + role[1:]
