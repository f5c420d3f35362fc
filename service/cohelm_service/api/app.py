"""The web application: the API behind its token, and the console's files."""

from importlib.metadata import version
from pathlib import Path
from typing import Annotated

from fastapi import Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from fastapi.security import HTTPAuthorizationCredentials, HTTPBearer
from starlette.routing import Route

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_service.api.access import LocalOnly, is_token
from cohelm_service.api.browsing import browsing_router
from cohelm_service.api.pages import Pages
from cohelm_service.api.routes import _PROBLEMS, api_router
from cohelm_service.api.sensors import sensor_router
from cohelm_service.api.training import Reports, training_router
from cohelm_service.missions.daemon import Daemon

_CONSOLE = Path(__file__).parents[1] / "console"
_Bearer = Annotated[HTTPAuthorizationCredentials | None, Depends(HTTPBearer(auto_error=False))]


def create_app(daemon: Daemon, token: str) -> FastAPI:
    # The interactive docs would load their scripts from the internet.
    app = FastAPI(title="cohelm", version=version("cohelm"), docs_url=None, redoc_url=None)

    async def check_token(given: _Bearer) -> None:
        if not (given and is_token(given.credentials, token)):
            raise HTTPException(
                401,
                "Send `Authorization: Bearer TOKEN`, with the token from the console's address "
                "or from the file named token in the data folder.",
                {"WWW-Authenticate": "Bearer"},
            )

    @app.exception_handler(CohelmError)
    async def refuse(_: Request, error: CohelmError) -> JSONResponse:
        return JSONResponse({"detail": str(error)}, 409)

    @app.exception_handler(RequestValidationError)
    async def refuse_invalid(_: Request, error: RequestValidationError) -> JSONResponse:
        return JSONResponse({"detail": describe_faults(error)}, 422)

    @app.exception_handler(OSError)
    async def report_disk(_: Request, error: OSError) -> JSONResponse:
        return JSONResponse({"detail": f"The data folder cannot be written: {error}"}, 409)

    app.include_router(api_router(daemon), dependencies=[Depends(check_token)])
    reports = Reports(daemon)
    app.include_router(reports.router)
    for part in (sensor_router(daemon), training_router(daemon, reports), browsing_router(daemon)):
        app.include_router(
            part, prefix="/api", responses=_PROBLEMS, dependencies=[Depends(check_token)]
        )
    # A mount at the root would also claim requests that use the wrong method on the API.
    for path in ("/", "/{file}"):
        app.router.routes.append(Route(path, Pages(_CONSOLE), methods=["GET"]))
    app.add_middleware(LocalOnly)
    return app
