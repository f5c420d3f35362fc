"""Checks of the console's port and of the game link, at either end."""

import json
import time
from contextlib import closing, suppress
from http.client import HTTPConnection, HTTPException
from pathlib import Path
from typing import Any

import zmq
from zmq.utils.monitor import recv_monitor_message

from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import read_text
from cohelm_service.addresses import LOOPBACK, host_of
from cohelm_service.api.server import listener, listening
from cohelm_service.checking.findings import SensorCheck
from cohelm_service.doctor.findings import Finding
from cohelm_service.link.keys import secure_client
from cohelm_service.link.server import check_address
from cohelm_service.missions.config import LabConfig

_TIMEOUT_S = 5.0


def ask_daemon(port: int, folder: Path) -> SensorCheck | None:
    """The sensor check of this folder's daemon, if that is what holds the port."""
    with suppress(OSError, HTTPException, ValueError, CohelmError):
        token = read_text(folder / "token", limit_mb=1).strip()
        # Another program on the port is not to be shown the token.
        if "named token" in str(_get(port, "status", "")):
            return SensorCheck.model_validate(_get(port, "sensors", token))
    return None


def _get(port: int, path: str, token: str) -> Any:
    with closing(HTTPConnection(LOOPBACK, port, timeout=_TIMEOUT_S)) as http:
        http.request("GET", f"/api/{path}", headers={"Authorization": f"Bearer {token}"})
        return json.load(http.getresponse())


def console_port(lab: LabConfig) -> Finding:
    try:
        with listening(lab.port, lab.listen):
            return Finding("port", "ok", f"Port {lab.port} is free on {lab.listen}.")
    except CohelmError as error:
        fix = "Correct port or listen. If a daemon holds the port, give the doctor its --data."
        return Finding("port", "fault", str(error), fix)


def own_link(lab: LabConfig) -> Finding:
    """A plain socket stands in for the link, so that a waiting game is told nothing."""
    try:
        check_address(lab.link, is_guarded=bool(lab.allowed_games))
        listener(host_of(lab.link), int(lab.link.rpartition(":")[2])).close()
    except (CohelmError, OverflowError) as error:
        fix = "Correct link or allowed_games in the lab's file, or stop what holds the port."
        return Finding("link", "fault", str(error), fix)
    guard = f", encrypted, for {len(lab.allowed_games)} allowed keys" if lab.allowed_games else ""
    return Finding("link", "ok", f"The daemon can listen on {lab.link}{guard}.")


def controller_link(address: str) -> Finding:
    """Shake hands as this machine's game would. With no hello, no game loses its place."""
    endpoint = address.partition("#")[0]
    with zmq.Context() as context, context.socket(zmq.DEALER) as socket:
        socket.set(zmq.LINGER, 0)
        with socket.get_monitor_socket() as monitor:
            try:
                socket.connect(secure_client(socket, address))
            except CohelmError as error:
                return Finding("controller", "fault", str(error), "Correct --controller.")
            events = _events_of_handshake(monitor)
            socket.disable_monitor()
    if zmq.EVENT_HANDSHAKE_SUCCEEDED in events:
        return Finding("controller", "ok", f"{endpoint} lets this machine's game in.")
    if zmq.EVENT_HANDSHAKE_FAILED_AUTH in events:
        fix = "Add what `cohelm key` prints here to the daemon's allowed_games, and restart it."
        return Finding("controller", "fault", f"{endpoint} refuses this machine's key.", fix)
    if zmq.EVENT_CONNECTED in events:
        fix = "Copy the address again as `cohelm serve` prints it, with any key after the #."
        return Finding("controller", "fault", f"{endpoint} is not that controller.", fix)
    fix = "Start `cohelm serve` there. Check the cable, and that its firewall lets this port in."
    return Finding("controller", "fault", f"Nothing answers at {endpoint}.", fix)


def _events_of_handshake(monitor: "zmq.Socket[bytes]") -> set[int]:
    endings = {
        zmq.EVENT_HANDSHAKE_SUCCEEDED,
        zmq.EVENT_HANDSHAKE_FAILED_AUTH,
        zmq.EVENT_DISCONNECTED,
        zmq.EVENT_CONNECT_RETRIED,
    }
    events: set[int] = set()
    deadline = time.monotonic() + _TIMEOUT_S
    while not events & endings and time.monotonic() < deadline:
        if monitor.poll(100):
            events.add(recv_monitor_message(monitor)["event"])
    return events
