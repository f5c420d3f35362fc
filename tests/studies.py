"""A small rehearsed study, made once a process, and ways to turn a copy into another kind."""

import json
import shutil
from dataclasses import replace
from functools import cache
from unittest import mock

from cohelm_models.study.log import LOG_FILE
from cohelm_models.study.templating import study_from, template_text
from cohelm_service.study.logbook import Logbook
from cohelm_service.study.rehearsal import rehearse
from cohelm_service.study.simulated_rig import SimulatedRig

PEOPLE = 8
HOST, SERIAL = "lab-pc-seven", "SN4711X"
EPOCH_S = 1_800_000_000
"""The sources stamp with the date, as some do."""


class _LabLikeRig(SimulatedRig):
    def seat(self, seed):
        super().seat(seed)
        self._stamp_s = EPOCH_S
        self._inputs = [_with_identity(source) for source in self._inputs]

    def _push(self, activity, chunks):
        super()._push(activity, [(stamps + EPOCH_S, values) for stamps, values in chunks])


def _with_identity(source):
    old = source.description
    name = f"Polar H10 {SERIAL}" if source.role == "heart" else old.name
    new = replace(old, name=name, host=HOST, source_id=f"{old.source_id}-{SERIAL}")
    return replace(source, description=new)


@cache
def _rehearsed(root, template, people):
    folder = root / f"rehearsed-{template}-{people}"
    with mock.patch("cohelm_service.study.rehearsal.SimulatedRig", _LabLikeRig):
        rehearse(folder, study_from(template_text(template, 30, seed=1)), people)
    return folder


def copy_of_study(tmp_path_factory, template="thesis", people=PEOPLE):
    source = _rehearsed(tmp_path_factory.getbasetemp(), template, people)
    return shutil.copytree(source, tmp_path_factory.mktemp("study") / "data")


def rewrite_log(folder, change):
    """`change` takes an entry as a dict, and returns it or, to drop it, None."""
    path = folder / LOG_FILE
    entries = (change(json.loads(line)) for line in path.read_bytes().splitlines())
    path.write_bytes(b"".join(json.dumps(each).encode() + b"\n" for each in entries if each))


def pass_for_real(folder, still_simulated=()):
    def change(entry):
        is_simulated = entry.get("participant") in still_simulated
        return entry | {"simulated": is_simulated} if "simulated" in entry else entry

    rewrite_log(folder, change)


def add_to_log(folder, *entries):
    logbook = Logbook(folder, durable=False)
    for entry in entries:
        logbook.add(entry)
