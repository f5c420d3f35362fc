"""The endpoints for training in the background, and for reading a bundle's report."""

import time

from fastapi import APIRouter, HTTPException, Request
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cohelm_models.errors import CohelmError
from cohelm_models.study.counting import counted_in, judge_missions
from cohelm_service.api.access import new_token
from cohelm_service.missions.daemon import Daemon
from cohelm_service.training.runs import Run, TrainingRequest
from cohelm_service.training.trainer import Trainer

_TICKET_LIFE_S = 600
_REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)
"""A bundle can come from anyone, so its report may run nothing and reach nothing."""


class Training(BaseModel):
    missions: int = Field(description="How many a training would use now.")
    runs: list[Run] = Field(description="Oldest first. Only the last can be running.")


class ReportRequest(BaseModel):
    bundle: str = Field(description="A name from /api/bundles.")


class ReportLink(BaseModel):
    url: str = Field(description="Needs no token, opens nothing else, and lasts ten minutes.")


class Reports:
    """A frame cannot send a token, so each report gets an address that nobody can guess."""

    def __init__(self, daemon: Daemon) -> None:
        self._daemon = daemon
        self._tickets: dict[str, tuple[str, float]] = {}
        self.router = APIRouter(include_in_schema=False)
        """To be served without the token."""
        self.router.add_api_route("/reports/{ticket}", self._page)

    def link(self, bundle: str) -> ReportLink:
        if not self._daemon.shelf.take(bundle).bundle.report:
            raise CohelmError(f"The bundle {bundle} has no report.")
        ticket = new_token()
        self._tickets = self._valid() | {ticket: (bundle, time.monotonic() + _TICKET_LIFE_S)}
        return ReportLink(url=f"/reports/{ticket}")

    def _valid(self) -> dict[str, tuple[str, float]]:
        return {key: held for key, held in self._tickets.items() if held[1] > time.monotonic()}

    def _page(self, ticket: str) -> HTMLResponse:
        if not (held := self._valid().get(ticket)):
            raise HTTPException(404, "This link has expired. Open the report again.")
        report = self._daemon.shelf.take(held[0]).bundle.report
        return HTMLResponse(report, headers={"content-security-policy": _REPORT_POLICY})


def training_router(daemon: Daemon, reports: Reports) -> APIRouter:
    router = APIRouter(tags=["training"])
    trainer = Trainer(daemon)

    def missions(http: Request) -> list[str]:
        counted: list[str] | None = http.app.state.desk.counted_missions()
        if counted is not None:
            return counted
        return counted_in(judge_missions(daemon.store.missions()))

    @router.get("/training")
    def training(http: Request) -> Training:
        """The progress of the running training, and how the earlier ones went."""
        return Training(missions=len(missions(http)), runs=trainer.runs())

    @router.post("/training")
    def start_training(request: TrainingRequest, http: Request) -> Run:
        """Train a bundle on the missions that count, in another process and at low priority."""
        http.app.state.desk.check_may_train()
        return trainer.start(request, missions(http))

    @router.post("/training/cancel")
    def cancel_training() -> Run:
        """End the running training, and keep nothing of it."""
        return trainer.cancel()

    @router.post("/reports")
    def open_report(request: ReportRequest) -> ReportLink:
        """Get an address at which a frame or a tab can show a bundle's report."""
        return reports.link(request.bundle)

    return router
