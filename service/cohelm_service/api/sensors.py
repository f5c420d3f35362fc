"""The sensor check's endpoint."""

from typing import Annotated

from fastapi import APIRouter, Query

from cohelm_service.checking.findings import SensorCheck
from cohelm_service.missions.daemon import Daemon
from cohelm_service.missions.sensor_check import check_sensors


def sensor_router(daemon: Daemon) -> APIRouter:
    router = APIRouter(tags=["sensors"])

    @router.get("/sensors")
    def sensors(
        without: Annotated[
            list[str], Query(default_factory=list, description="Sensors not to judge.")
        ],
    ) -> SensorCheck:
        """Whether data is arriving and fit to measure, with the last seconds of ECG and gaze."""
        return check_sensors(daemon, without)

    return router
