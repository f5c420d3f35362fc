"""The web application: the API behind its token, and the console's files."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request, params
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.routing import Route

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_service.api.access import LocalOnly, folder_token, is_token
from cohelm_service.api.blinding import Blinding, refuse_if_revealing
from cohelm_service.api.browsing import browsing_router
from cohelm_service.api.giving_way import GivingWay
from cohelm_service.api.pages import Pages
from cohelm_service.api.participant_page import game_page_router, participant_page
from cohelm_service.api.participants import own_screen_router, roster_router
from cohelm_service.api.reports import Reports, reports_router
from cohelm_service.api.routes import PROBLEMS, api_router
from cohelm_service.api.sensors import sensor_router
from cohelm_service.api.study import study_router
from cohelm_service.api.training import training_router
from cohelm_service.missions.daemon import Daemon
from cohelm_service.study.manager import StudyManager
from cohelm_service.study.runner import UnknownNameError

_CONSOLE = Path(__file__).parents[1] / "console"
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(daemon: Daemon, manager: StudyManager, token: str) -> FastAPI:
    # The interactive docs would load their scripts from the internet.
    app = FastAPI(title="cohelm", version=version("cohelm"), docs_url=None, redoc_url=None)
    app.state.manager = manager
    _explain_errors(app)
    weak_token = folder_token(daemon.folder, "participant-token")
    operator = _holder_of([token], "the console's address or the data folder's file named token")
    participant = _holder_of([weak_token, token], "the address of the participant's page")
    reports = Reports(daemon)
    for router, holder in (
        (api_router(daemon, manager), operator),
        (study_router(manager, daemon.task, weak_token), operator),
        (roster_router(manager), operator),
        (sensor_router(daemon), operator),
        (training_router(daemon, manager), operator),
        (reports_router(reports), operator),
        (browsing_router(daemon), operator),
        (own_screen_router(manager), participant),
        (game_page_router(daemon), participant),
    ):
        guards = [holder, Depends(refuse_if_revealing)]
        app.include_router(router, prefix="/api", responses=PROBLEMS, dependencies=guards)
    app.include_router(reports.router)
    # A route for each file, since a mount at the root would also claim the API's requests.
    console = Pages(_CONSOLE)
    pages = [Route(path, console, methods=["GET"]) for path in console.paths]
    app.router.routes += [*pages, participant_page()]
    app.add_middleware(Blinding, is_blind=lambda: manager.blinded)
    app.add_middleware(GivingWay, run_up=daemon.run_up)
    app.add_middleware(LocalOnly)
    return app


def _holder_of(tokens: list[str], source: str) -> params.Depends:
    async def check_token(given: _Bearer) -> None:
        if not (given and any(is_token(given.credentials, token) for token in tokens)):
            advice = f"Send `Authorization: Bearer TOKEN`, with the token from {source}."
            raise HTTPException(401, advice, {"WWW-Authenticate": "Bearer"})

    return params.Depends(check_token)


def _explain_errors(app: FastAPI) -> None:
    @app.exception_handler(CohelmError)
    async def refuse(_: Request, error: CohelmError) -> JSONResponse:
        return JSONResponse(
            {"detail": str(error)}, 404 if isinstance(error, UnknownNameError) else 409
        )

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": describe_faults(error)}, 422)

    @app.exception_handler(405)
    async def list_methods(request: Request, error: HTTPException) -> JSONResponse:
        """The router names the methods of only the first route that has this path."""
        methods = ", ".join(app.openapi()["paths"].get(request.url.path, ())).upper()
        headers = {"Allow": methods} if methods else error.headers
        return JSONResponse({"detail": error.detail}, 405, headers)

    @app.exception_handler(OSError)
    async def report_disk(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"The data folder cannot be written: {error}"}, 409)
