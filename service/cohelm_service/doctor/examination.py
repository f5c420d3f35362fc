"""The order of the checks. None runs if it rests on one that has failed."""

from collections.abc import Callable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from cohelm_models.errors import CohelmError
from cohelm_service.doctor import installation
from cohelm_service.doctor.findings import Finding
from cohelm_service.streams.lsl import look_on

if TYPE_CHECKING:
    from cohelm_service.missions.config import LabConfig


def examine(
    read_lab: Callable[[], "LabConfig"], folder: Path, controller: str | None, ready: bool
) -> Iterator[Finding]:
    yield (packages := installation.packages())
    if packages.verdict == "fault":
        return
    yield (kernels := installation.kernels())
    yield installation.bundles()
    yield from installation.extras()
    try:
        lab = read_lab()
        look_on(lab.lsl_peers)
    except (CohelmError, OSError) as error:
        fix = "Correct that. The folder, ports and streams are checked once the file is in order."
        yield Finding("lab file", "fault", str(error), fix)
        yield installation.liblsl()
        return
    yield Finding("lab file", "ok", f"The task is {lab.task.name}.")
    yield (liblsl := installation.liblsl())
    can_read = "fault" not in (liblsl.verdict, kernels.verdict)
    yield from _examine_lab(lab, folder, controller, ready, can_read)


def _examine_lab(
    lab: "LabConfig", folder: Path, controller: str | None, ready: bool, can_read: bool
) -> Iterator[Finding]:
    from cohelm_service.doctor import ports, streams
    from cohelm_service.doctor.folder import data_folder

    if controller:
        yield ports.controller_link(controller)
    elif running := ports.ask_daemon(lab.port, folder):
        yield from data_folder(folder, has_daemon=True)
        yield Finding("port", "ok", f"The daemon answers on port {lab.port}, and reports the rest.")
        yield from streams.seen_by_daemon(running, lab, ready)
        return
    else:
        yield from data_folder(folder, has_daemon=False)
        yield ports.console_port(lab)
        yield ports.own_link(lab)
    if can_read:
        yield from streams.seen_afresh(lab, ready)
    else:
        yield Finding("streams", "note", "They are checked once liblsl and the kernels work.")
