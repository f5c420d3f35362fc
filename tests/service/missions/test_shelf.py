import shutil

import pytest

from cohelm_models.bundle import BUILTIN_FOLDER
from cohelm_models.errors import CohelmError
from cohelm_models.task import firefighter_task
from cohelm_service.missions.shelf import Shelf


def test_a_bundle_is_loaded_again_only_once_its_files_change(tmp_path):
    shutil.copytree(BUILTIN_FOLDER / "demo", tmp_path / "ours")
    shelf = Shelf(tmp_path, firefighter_task(), None)
    assert shelf.take("ours") is shelf.take("ours")
    (tmp_path / "ours/bundle.json").write_text("{}")
    with pytest.raises(CohelmError):
        shelf.take("ours")
