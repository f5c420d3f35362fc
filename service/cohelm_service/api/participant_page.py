"""The participant's page, and where it finds the game."""

from pathlib import Path

from fastapi import APIRouter
from pydantic import BaseModel, Field
from starlette.routing import Mount

from cohelm_service.api.pages import MAY_FRAME, Pages
from cohelm_service.missions.daemon import Daemon

_PAGE = Path(__file__).parents[1] / "participant"


class GamePage(BaseModel):
    url: str | None = Field(description="Null unless a connected game has said that it has one.")


def participant_page() -> Mount:
    return Mount("/participant", Pages(_PAGE, MAY_FRAME))


def game_page_router(daemon: Daemon) -> APIRouter:
    router = APIRouter(tags=["participant"])

    @router.get("/participant/game")
    def game_page() -> GamePage:
        """The address of the game's own page. It takes the participant's token."""
        return GamePage(url=daemon.ask(lambda s: s.link.game_page if s.link.connected else None))

    return router
