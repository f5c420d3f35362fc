import shutil

import pytest

from cohelm_models.bundle import BUILTIN_FOLDER
from cohelm_models.errors import CohelmError
from cohelm_models.task import firefighter_task
from cohelm_service.missions.bundles import BundleCatalog


def test_a_bundle_is_loaded_again_only_once_its_files_change(tmp_path):
    shutil.copytree(BUILTIN_FOLDER / "demo", tmp_path / "bundles/ours")
    catalog = BundleCatalog(tmp_path, firefighter_task(), None)
    assert catalog.take("ours") is catalog.take("ours")
    (tmp_path / "bundles/ours/bundle.json").write_text("{}")
    with pytest.raises(CohelmError):
        catalog.take("ours")
