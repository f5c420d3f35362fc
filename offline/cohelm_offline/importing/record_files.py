"""Reading the record files that the original Firefighter game writes, one line a second."""

import re
from pathlib import Path

import numpy as np

from cohelm_models.errors import CohelmError
from cohelm_models.firefighter.original import split_fields
from cohelm_models.formats.files import read_text
from cohelm_models.signals.inputs import describe_game_stream
from cohelm_models.task import firefighter_task
from cohelm_offline.importing.recording import RecordedStream, Recording

MAX_RECORD_MB = 20
_OLD_FIRST_ROW = re.compile(r"^few\b")


def read_record_file(path: Path) -> Recording:
    """The game's two streams as they would have run live, stamped with the mission's seconds."""
    task = firefighter_task()
    lines = read_text(path, MAX_RECORD_MB).split("\n")
    numbers: list[list[float]] = []
    texts = []
    for line_number, line in enumerate(lines, start=1):
        if not line.strip() or line.lstrip().startswith("#"):
            continue
        try:
            row = split_fields(_OLD_FIRST_ROW.sub(f"{task.clock.counts_down_from}", line))
        except CohelmError as error:
            if line_number == len(lines) and numbers:
                break  # The game died in the middle of its last line.
            advice = "" if numbers else " (if it is a window table, end its name in .csv)"
            raise CohelmError(f"{path}, line {line_number}: {error}{advice}") from None
        if numbers and row.numbers[0] > numbers[-1][0]:
            raise CohelmError(
                f"{path}, line {line_number}: the game's clock goes back after "
                f"{task.clock.elapsed_s(numbers[-1][0]):g} s. A record file holds one mission."
            )
        numbers.append(row.numbers)
        texts.append(row.texts)
    if not numbers:
        raise CohelmError(f"{path} holds no game records.")

    values = (np.array(numbers, dtype=np.float32), np.array(texts, dtype=object))
    stamps = np.array([task.clock.elapsed_s(row[0]) for row in numbers])
    streams = {
        stream_id: RecordedStream(describe_game_stream(stream), stamps, values[stream_id])
        for stream_id, stream in enumerate(task.streams)
    }
    return Recording(path, streams, origin_s=float(stamps[0]))
