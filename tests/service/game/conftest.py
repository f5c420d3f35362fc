from types import SimpleNamespace

import pytest

from cohelm_service.game.controls import Controls
from cohelm_service.game.frame import setting
from cohelm_service.game.person import STEP_S
from cohelm_service.game.stage import Stage


@pytest.fixture
def staged():
    """The page's server with no game behind it: the test shows the frames and takes the input."""
    controls = Controls()
    stage = Stage(setting(simulated=False, frame_s=STEP_S), controls)
    with stage.open(0) as url:
        yield SimpleNamespace(url=url, show=stage.show, controls=controls)
