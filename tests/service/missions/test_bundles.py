import shutil

import pytest

from cohelm_models.bundle import BUILTIN_FOLDER
from cohelm_models.bundle.keeping import KEPT_FOLDER, find_bundle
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


def test_a_bundle_that_runs_is_kept_and_one_that_is_only_listed_is_not(tmp_path):
    ours = shutil.copytree(BUILTIN_FOLDER / "thesis", tmp_path / "bundles/ours")
    catalog = BundleCatalog(tmp_path, firefighter_task(), None)
    reference = catalog.take("ours").reference
    assert not (tmp_path / KEPT_FOLDER).exists()
    catalog.take_to_run("ours")
    shutil.rmtree(ours)
    assert find_bundle(reference, tmp_path)[1].parent == tmp_path / KEPT_FOLDER
