"""The daemon with its API and console, as `serve` and `demo` both run it."""

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from cohelm_service.addresses import EVERY_ADDRESS, LOOPBACK
from cohelm_service.api.access import folder_token, with_token
from cohelm_service.api.app import create_app
from cohelm_service.api.server import serving
from cohelm_service.missions.config import LabConfig
from cohelm_service.missions.daemon import Daemon
from cohelm_service.streams.lsl import look_on
from cohelm_service.study.manager import StudyManager


@dataclass(frozen=True)
class Service:
    daemon: Daemon
    manager: StudyManager
    url: str
    token: str

    @property
    def console_url(self) -> str:
        return with_token(self.url, self.token)

    def participant_url(self, listen: str) -> str:
        """The participant's page, as a browser reaches it that can reach `listen`."""
        url = self.url if listen == EVERY_ADDRESS else self.url.replace(LOOPBACK, listen)
        token = folder_token(self.daemon.folder, "participant-token")
        return with_token(f"{url}/participant", token)


@contextmanager
def running_service(
    folder: Path,
    config: LabConfig,
    bundle: str | None,
    study: Path | None = None,
    amendment: str | None = None,
) -> Iterator[Service]:
    look_on(config.lsl_peers)
    with Daemon(folder, config, bundle) as daemon:
        manager, token = StudyManager(daemon, study, amendment), folder_token(daemon.folder)
        with serving(create_app(daemon, manager, token), config.port, config.listen) as url:
            try:
                yield Service(daemon, manager, url, token)
            finally:
                try:
                    manager.catch_up()
                finally:
                    daemon.stopping.set()  # Ends the event streams, which the server waits for.
