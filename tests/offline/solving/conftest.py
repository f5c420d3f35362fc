from itertools import count
from types import SimpleNamespace

import pytest

from cohelm_offline.solving import deadline
from cohelm_offline.solving.cassandra import read_pomdp
from cohelm_offline.solving.solver import load_kernels


@pytest.fixture
def counting_clock(monkeypatch):
    """A second passes at each look at the clock, so a timeout always stops at the same place."""
    load_kernels()
    monkeypatch.setattr(deadline, "time", SimpleNamespace(monotonic=count().__next__))


@pytest.fixture
def read(tmp_path):
    def read_text(text):
        path = tmp_path / "model.pomdp"
        path.write_text(text)
        return read_pomdp(path)

    return read_text
