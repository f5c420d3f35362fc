"""The endpoints for reading a bundle's report."""

import time

from fastapi import APIRouter, HTTPException
from fastapi.responses import HTMLResponse
from pydantic import BaseModel, Field

from cohelm_models.errors import CohelmError
from cohelm_service.api.access import new_token
from cohelm_service.missions.daemon import Daemon

_TICKET_LIFE_S = 600
_REPORT_POLICY = (
    "sandbox; default-src 'none'; style-src 'unsafe-inline'; img-src data:; frame-ancestors 'self'"
)
"""A bundle can come from anyone, so its report may run nothing and reach nothing."""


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
        if not self._daemon.catalog.take(bundle).bundle.report:
            raise CohelmError(f"The bundle {bundle} has no report.")
        ticket = new_token()
        self._tickets = self._valid() | {ticket: (bundle, time.monotonic() + _TICKET_LIFE_S)}
        return ReportLink(url=f"/reports/{ticket}")

    def _valid(self) -> dict[str, tuple[str, float]]:
        return {key: held for key, held in self._tickets.items() if held[1] > time.monotonic()}

    def _page(self, ticket: str) -> HTMLResponse:
        if not (held := self._valid().get(ticket)):
            raise HTTPException(404, "This link has expired. Open the report again.")
        report = self._daemon.catalog.take(held[0]).bundle.report
        return HTMLResponse(report, headers={"content-security-policy": _REPORT_POLICY})


def reports_router(reports: Reports) -> APIRouter:
    router = APIRouter(tags=["training"])

    @router.post("/reports")
    def open_report(request: ReportRequest) -> ReportLink:
        """Get an address at which a frame or a tab can show a bundle's report."""
        return reports.link(request.bundle)

    return router
