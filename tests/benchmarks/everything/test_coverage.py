"""The benchmark leaves nothing out, and cannot mistake a failure for speed. Nothing is timed."""

import pytest

from tests.benchmarks.everything.features import FEATURES
from tests.benchmarks.everything.routes import LIVE, STORED
from tests.benchmarks.everything.stopwatch import FeatureError, time_command
from tests.docs.commands import COMMANDS, options_of, split_name
from tests.docs.test_reference import routes  # noqa: F401


def test_every_command_is_timed():
    assert {split_name(feature.line.split())[0] for feature in FEATURES} == set(COMMANDS)


def test_every_option_that_it_gives_exists():
    for feature in FEATURES:
        name, arguments = split_name(feature.line.split())
        assert {word for word in arguments if word.startswith("--")} <= options_of(name)


def test_every_route_is_timed(routes):  # noqa: F811
    timed = [route for group in (LIVE | STORED).values() for route in group]
    assert sorted(timed) == sorted(f"{verb} {path.removeprefix('/api/')}" for verb, path in routes)


@pytest.mark.parametrize("ready_on", [None, "stdout", "stderr"])
def test_a_refusal_is_a_failure(tmp_path, ready_on):
    with pytest.raises(FeatureError, match=r"absent\.toml"):
        time_command(["study", "show", "absent.toml"], tmp_path, ready_on)
