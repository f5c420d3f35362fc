"""A few of a recording's streams, without the time that decoding the others takes."""

from collections.abc import Callable
from pathlib import Path

from cohelm_models.formats.files import check_size
from cohelm_models.formats.xdf import MAGIC, Tag
from cohelm_offline.importing.recording import RecordedStream
from cohelm_offline.importing.xdf_chunks import chunk_at
from cohelm_offline.importing.xdf_files import MAX_XDF_MB
from cohelm_offline.importing.xdf_streams import gather

_TAGS = frozenset(Tag)


def pick_streams(path: Path, is_wanted: Callable[[int], bool]) -> dict[int, RecordedStream]:
    """By id. Whatever follows a damaged place is left for `gather` to make sense of."""
    check_size(path, MAX_XDF_MB)
    content, at = path.read_bytes(), len(MAGIC)
    kept = [MAGIC]
    while (chunk := chunk_at(content, at)) and chunk.tag in _TAGS:
        if chunk.tag != Tag.SAMPLES or is_wanted(int.from_bytes(chunk.body[:4], "little")):
            kept.append(content[at : chunk.end])
        at = chunk.end
    found = gather(b"".join([*kept, content[at:]])).streams
    return {key: stream.finish() for key, stream in found.items() if is_wanted(key)}
