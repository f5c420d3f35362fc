"""One rest's or mission's recording, into the dataset."""

import shutil
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.journal import Decided, StreamAttached
from cohelm_models.study.records import Participant, Run
from cohelm_offline.analysis.dataset import Dataset
from cohelm_offline.exporting.names import Names
from cohelm_offline.exporting.physio import Place, write_sensors
from cohelm_offline.exporting.sharing import SharedRecording
from cohelm_offline.importing.lab import Lab
from cohelm_offline.importing.recording import rejoined
from cohelm_offline.importing.roles import StreamInRole, assign_roles
from cohelm_offline.importing.xdf_files import read_xdf

DERIVATIVES = Path("derivatives", "cohelm")


class RunWriter:
    def __init__(self, data: Dataset, names: Names, shareable: bool, root: Path) -> None:
        self._data, self._names, self._shareable, self._root = data, names, shareable, root
        attached = data.entries(StreamAttached, data.journals)
        # A rest's file does not say how its streams were read, but the missions' do.
        self._lab = Lab(data.task, list(dict.fromkeys(e.device for e in attached if e.device)))

    def write(self, person: Participant, run: Run) -> str | None:
        """Returns what is amiss with the recording, in words that can be shared."""
        name, subject = self._names.bids[run.id], self._names.subject(person.code)
        source = self._data.stored.recording(run)
        copy = self._root / "sourcedata" / subject / f"{name}.xdf"
        if run.outcome == "running" or not source.is_file():
            return f"{name} has no signals: its recording is unfinished or missing."
        if not self._shareable:
            copy.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(source, copy)
        try:
            recording = read_xdf(source)
            assigned = assign_roles(recording, self._lab)
        except CohelmError:
            return f"{name} has no signals: its recording cannot be read."
        parts = list(_whole(assigned.parts))
        journal = self._data.journals.get(run.id, [])
        starts_s = (entry.start_s for entry in journal if isinstance(entry, Decided))
        zero_s = next(starts_s, recording.origin_s)
        if shared := SharedRecording(recording, self._names) if self._shareable else None:
            parts, zero_s = list(map(shared.part, parts)), shared.time_of(zero_s)
        raw, derived = (self._root / each / subject / "beh" for each in (".", DERIVATIVES))
        write_sensors(parts, Place(raw, derived, name, assigned.task, zero_s))
        if recording.damaged:
            # Written anew, it would look whole, and a replay would count its samples wrongly.
            return f"The recording of {name} is damaged{', and has no XDF here' * self._shareable}."
        if shared:
            shared.write(copy, assigned.task, self._lab.devices)
        if recording.notes:
            return f"The recording of {name} is cut off or was repaired. All that was read is here."
        return None


def _whole(parts: list[StreamInRole]) -> Iterator[StreamInRole]:
    """A sensor that dropped out and came back gives one file."""
    sensors = sorted((part for part in parts if part.device), key=lambda part: part.role)
    for (role, device), own in groupby(sensors, lambda part: (part.role, part.device)):
        yield from (
            StreamInRole(role, stream, device) for stream in rejoined(each.stream for each in own)
        )
