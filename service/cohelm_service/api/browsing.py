"""The endpoints for looking back over missions."""

from typing import Annotated

from fastapi import APIRouter, HTTPException, Query

from cohelm_models.journal import Decided, Entry, Started
from cohelm_service.browsing.drivers import WindowDrivers, explain
from cohelm_service.browsing.health import ModelHealth, health_of
from cohelm_service.browsing.review import Review, review_of
from cohelm_service.missions.daemon import Daemon


def browsing_router(daemon: Daemon) -> APIRouter:
    router = APIRouter(tags=["browsing"])

    def read(mission: str) -> tuple[Started, list[Entry]]:
        journal = daemon.store.journal(mission)
        if not (journal and isinstance(journal[0], Started)):
            raise HTTPException(404, f"No mission has the id {mission!r}.")
        return journal[0], journal

    def read_decisions(mission: str) -> tuple[Started, list[Decided]]:
        started, journal = read(mission)
        return started, [entry for entry in journal if isinstance(entry, Decided)]

    @router.get("/missions/{mission}/review")
    def review(mission: str) -> Review:
        """Every window and incident of a mission, finished or not."""
        return review_of(*read(mission))

    @router.get("/missions/{mission}/drivers")
    def drivers(
        mission: str,
        window: Annotated[int | None, Query(ge=0, description="By default every one.")] = None,
    ) -> list[WindowDrivers]:
        """How far each feature moved the evidence."""
        return explain(*read_decisions(mission), window, daemon.catalog)

    @router.get("/health")
    def health(
        latest: Annotated[int, Query(ge=1, le=2000, description="Missions to look at.")] = 24,
    ) -> list[ModelHealth]:
        """For each bundle: label and action shares, doubted and drifting features, warnings."""
        missions = [each.id for each in daemon.store.missions() if each.windows]
        return health_of(map(read_decisions, missions[-latest:]))

    return router
