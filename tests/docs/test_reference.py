"""The reference lists all that exists, and nothing else."""

import re
from importlib import import_module
from typing import get_args

import pytest

from cohelm_models import Task
from cohelm_models.bundle import archive
from cohelm_models.journal import JOURNAL_FORMAT
from cohelm_models.study import log, outputs
from cohelm_models.study.definition import Study
from cohelm_offline.meta import Domain
from cohelm_offline.symmetry import Mapping, samples
from cohelm_service.api.app import create_app
from cohelm_service.bridge.config import BridgeConfig
from cohelm_service.link.protocol import PROTOCOL
from cohelm_service.missions.config import LabConfig
from cohelm_service.missions.daemon import Daemon
from cohelm_service.missions.store import STORE_FORMAT
from cohelm_service.study.manager import StudyManager
from cohelm_service.training import runs
from tests.docs.commands import COMMANDS, options_of, split_name
from tests.docs.pages import PAGES, REFERENCE, quoted


@pytest.fixture(scope="module")
def routes(tmp_path_factory):
    lab = LabConfig(link="tcp://127.0.0.1:0")
    with Daemon(tmp_path_factory.mktemp("data"), lab) as daemon:
        paths = create_app(daemon, StudyManager(daemon, None, None), "token").openapi()["paths"]
    return {(method.upper(), path) for path, methods in paths.items() for method in methods}


def test_it_lists_every_command_with_its_options():
    listed = {
        split_name(quoted(usage)[0].split())[0]: {*quoted(options), "--json"}
        for usage, _, options in REFERENCE.rows("Commands")
    }
    assert listed == {name: options_of(name) for name in COMMANDS}


def test_it_gives_keys_for_every_command():
    assert [quoted(name)[0] for name, _ in REFERENCE.rows("JSON")] == [
        split_name(quoted(usage)[0].split())[0] for usage, _, _ in REFERENCE.rows("Commands")
    ]


def test_it_lists_what_each_package_offers():
    for package, names in REFERENCE.rows("Python"):
        assert set(quoted(names)) == set(import_module(quoted(package)[0]).__all__)


def test_it_lists_every_route(routes):
    spans = (span for span in REFERENCE.spans if re.match(r"[A-Z]+ /", span))
    assert {tuple(span.split()) for span in spans} == routes


def test_no_page_names_a_path_that_is_not_served(routes):
    named = {path for page in PAGES.values() for path in re.findall(r"/api/[\w/{}-]+", page.text)}
    assert named == {path for _, path in routes}


def test_it_gives_each_format_s_version():
    def version_of(model):
        return max(get_args(model.model_fields["format"].annotation))

    listed = {
        re.sub(r"\[(.*)\]\(.*\)", r"\1", name): int(version)
        for name, version, _ in REFERENCE.rows("Stored formats")
    }
    assert listed == {
        "Task": version_of(Task),
        "Lab file": version_of(LabConfig),
        "Study file": version_of(Study),
        "Bridge file": version_of(BridgeConfig),
        "Bundle": archive.FORMAT,
        "Recording": JOURNAL_FORMAT,
        "Database": STORE_FORMAT,
        "Study log": version_of(log.Frozen),
        "List of trainings": version_of(runs._History),
        "List of an output's files": version_of(outputs._Inventory),
        "List of outputs elsewhere": version_of(outputs.OutsideOutput),
        "Domain": version_of(Domain),
        "Symmetry mapping": version_of(Mapping),
        "Transition arrays": samples.FORMAT,
        "Game link": PROTOCOL,
    }
