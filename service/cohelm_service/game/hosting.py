"""The three ways to run Firefighter: a person's page, a simulated player's page, or no page."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass

from cohelm_models.task import firefighter_task
from cohelm_service.addresses import LOOPBACK, host_of
from cohelm_service.faults.kinds import Fault
from cohelm_service.faults.streams import FaultyBroadcast
from cohelm_service.game.controls import Controls
from cohelm_service.game.frame import page_setup
from cohelm_service.game.host import Host, Situation, slice_length_s
from cohelm_service.game.person import STEP_S, PersonsGame
from cohelm_service.game.simulated import SimulatedGame
from cohelm_service.link.client import GameClient


@dataclass(frozen=True)
class Hosted:
    host: Host
    page_url: str | None


@contextmanager
def hosting_person(
    link: str,
    port: int,
    seed: int,
    on_ready: Callable[[], None] | None = None,
    listen: str = LOOPBACK,
) -> Iterator[Hosted]:
    from cohelm_service.game.page_server import PageServer

    controls = Controls()
    game = PersonsGame(seed, controls, on_ready)
    server = PageServer(page_setup(simulated=False, frame_s=STEP_S), controls)
    with (
        server.open(port, listen, host_of(link)) as url,
        GameClient(link, game.name, url) as client,
    ):
        host = Host(
            game,
            client,
            firefighter_task(),
            speed=1,
            live_step_s=STEP_S,
            watch=lambda situation: server.show(game.present(situation)),
        )
        yield Hosted(host, url)


@contextmanager
def hosting_simulated(
    link: str,
    port: int | None,
    game: SimulatedGame,
    speed: float,
    fast_rest: bool,
    faults: Sequence[Fault] = (),
    listen: str = LOOPBACK,
) -> Iterator[Hosted]:
    """With no port, there is no page, and no web server is imported."""
    task = firefighter_task()
    broadcast = FaultyBroadcast(game, task, faults) if faults else None
    if port is None:
        with GameClient(link, game.name) as client:
            yield Hosted(Host(game, client, task, speed, fast_rest, broadcast=broadcast), None)
        return

    from cohelm_service.game.page_server import PageServer

    server = PageServer(page_setup(simulated=True, frame_s=slice_length_s(speed) / speed), None)

    def watch(situation: Situation) -> None:
        server.show(game.present(situation))

    with (
        server.open(port, listen, host_of(link)) as url,
        GameClient(link, game.name, url) as client,
    ):
        host = Host(game, client, task, speed, fast_rest, watch=watch, broadcast=broadcast)
        yield Hosted(host, url)
