from types import SimpleNamespace

import pytest

from cohelm_service.game.controls import Controls
from cohelm_service.game.frame import page_setup
from cohelm_service.game.page_server import PageServer
from cohelm_service.game.person import STEP_S


@pytest.fixture
def served():
    """The page's server with no game behind it: the test shows the frames and takes the input."""
    controls = Controls()
    server = PageServer(page_setup(simulated=False, frame_s=STEP_S), controls)
    with server.open(0) as url:
        yield SimpleNamespace(url=url, show=server.show, controls=controls)
