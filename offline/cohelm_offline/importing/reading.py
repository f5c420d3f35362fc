"""Opening a recording of either format, and what to say of how it was read."""

from collections.abc import Iterator, Sequence
from pathlib import Path

from cohelm_models.formats.xdf import MAGIC
from cohelm_offline.importing.missions import RecordedMission
from cohelm_offline.importing.record_files import read_record_file
from cohelm_offline.importing.recording import Recording
from cohelm_offline.importing.roles import StreamRoles
from cohelm_offline.importing.xdf_files import XDF_SUFFIXES, read_xdf


def read_recording(path: Path | str) -> Recording:
    """An XDF file, or a record file of the original game."""
    path = Path(path)
    with path.open("rb") as file:
        is_xdf = file.read(len(MAGIC)) == MAGIC or path.name.lower().endswith(XDF_SUFFIXES)
    return read_xdf(path) if is_xdf else read_record_file(path)


def describe_reading(
    recording: Recording, assigned: StreamRoles, missions: Sequence[RecordedMission]
) -> Iterator[str]:
    """What was lost, repaired or doubtful."""
    yield from recording.notes
    yield from assigned.doubts()
    for mission in missions:
        prefix = f"Mission {mission.name}: " * (len(missions) > 1)
        yield from (prefix + note for note in mission.notes if mission.windows)
    yield from describe_meter_faults(
        [fault for mission in missions for window in mission.windows for fault in window.faults]
    )


def describe_meter_faults(faults: Sequence[str]) -> list[str]:
    if not faults:
        return []
    return [f"{faults[0]} Windows left unmeasured by a meter's failure: {len(faults):,}."]
