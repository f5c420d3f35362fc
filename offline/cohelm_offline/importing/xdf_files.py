"""Reading XDF files: cohelm's own, LabRecorder's, and those that are cut short or damaged."""

import gzip
import json
import zlib
from collections.abc import Callable, Iterator
from pathlib import Path

from cohelm_models.errors import CohelmError
from cohelm_models.formats.files import check_size
from cohelm_models.formats.xdf import MAGIC, Tag
from cohelm_models.journal import DECISION_STREAM, ENTRY, JOURNAL_FORMAT, MARKER_STREAM, Entry
from cohelm_offline.importing.recording import RecordedStream, Recording
from cohelm_offline.importing.xdf_chunks import chunk_at
from cohelm_offline.importing.xdf_streams import Gathered, gather

MAX_XDF_MB = 2000
_COMPRESSED_SUFFIXES = (".xdfz", ".xdf.gz")
XDF_SUFFIXES = (".xdf", *_COMPRESSED_SUFFIXES)
_KNOWN_TAGS = frozenset(Tag)


def read_xdf(path: Path) -> Recording:
    check_size(path, MAX_XDF_MB)
    notes: list[str] = []
    is_compressed = path.name.lower().endswith(_COMPRESSED_SUFFIXES)
    content = _decompress(path, notes) if is_compressed else path.read_bytes()
    # A recorder that died at once leaves less than the first four bytes.
    if not MAGIC.startswith(content[: len(MAGIC)]):
        raise CohelmError(f"{path} is not an XDF file: it does not begin with XDF:.")

    found = gather(content)
    streams = {stream_id: stream.finish() for stream_id, stream in found.streams.items()}
    notes += _describe_losses(found)
    times_s = (stream.timed.times_s for stream in streams.values())
    origin_s = min((float(each.min()) for each in times_s if len(each)), default=0.0)

    texts: list[str] = []
    for stream_id, stream in list(streams.items()):
        name, kind = stream.description.name, stream.description.channel_format
        if name in (MARKER_STREAM, DECISION_STREAM) and kind == "string":
            texts += streams.pop(stream_id).values[:, 0].tolist()
    # Not the journal's: its stamps time nothing, and leap ahead with an accelerated game.
    notes += (note for stream in streams.values() for note in _describe_repairs(stream))
    journal = tuple(entry for text in texts if (entry := _read_entry(text, path)))
    if unreadable := len(texts) - len(journal):
        notes.append(f"{unreadable} of cohelm's own markers could not be read.")
    damaged = bool(found.damage or unreadable)
    return Recording(path, streams, journal, origin_s, damaged, tuple(notes))


def pick_streams(path: Path, is_wanted: Callable[[int], bool]) -> dict[int, RecordedStream]:
    """A few streams by id, without the time that decoding the others takes.

    Whatever follows a damaged place is left for `gather` to make sense of.
    """
    check_size(path, MAX_XDF_MB)
    content, at = path.read_bytes(), len(MAGIC)
    kept = [MAGIC]
    while (chunk := chunk_at(content, at)) and chunk.tag in _KNOWN_TAGS:
        if chunk.tag != Tag.SAMPLES or is_wanted(int.from_bytes(chunk.body[:4], "little")):
            kept.append(content[at : chunk.end])
        at = chunk.end
    found = gather(b"".join([*kept, content[at:]])).streams
    return {key: stream.finish() for key, stream in found.items() if is_wanted(key)}


def _decompress(path: Path, notes: list[str]) -> bytes:
    content = bytearray()
    try:
        with gzip.open(path) as file:
            while piece := file.read1():
                content += piece
                if len(content) > MAX_XDF_MB * 1e6:
                    raise CohelmError(f"{path} unpacks to over the limit of {MAX_XDF_MB:,} MB.")
    except (EOFError, gzip.BadGzipFile, zlib.error) as error:
        if not content:
            raise CohelmError(f"{path} is not a compressed XDF file: {error}.") from None
        notes.append(f"Unpacking stopped after {len(content):,} bytes: {error}.")
    return bytes(content)


def _describe_losses(found: Gathered) -> Iterator[str]:
    if found.damage:
        places = "1 place" if len(found.damage) == 1 else f"{len(found.damage):,} places"
        yield (
            f"It is damaged in {places}, from byte {found.damage[0].start:,}: "
            f"{sum(map(len, found.damage)):,} bytes were skipped."
        )
    if found.cut_off_bytes:
        yield f"It is cut off or damaged: its last {found.cut_off_bytes:,} bytes could not be read."
    for stream in found.streams.values():
        if (lost := stream.count_in_footer - stream.count) > 0:
            yield (
                f"{stream.description.name} lacks {lost:,} of the "
                f"{stream.count_in_footer:,} samples that its footer counts."
            )


def _describe_repairs(stream: RecordedStream) -> Iterator[str]:
    name = stream.description.name
    if undated := len(stream.stamps) - len(stream.timed.times_s):
        yield f"{undated:,} samples of {name} have no usable stamp, and were left out."
    if jumps_s := stream.timed.jumps_s:
        more = f", and {len(jumps_s) - 1:,} more times" if len(jumps_s) > 1 else ""
        yield (
            f"The stamps of {name} jump by {jumps_s[0]:+,.1f} s{more}. "
            "Its samples are taken to have carried on without a break."
        )


def _read_entry(text: str, path: Path) -> Entry | None:
    try:
        fields = json.loads(text)
        if isinstance(fields, dict) and int(fields.get("format", 0)) > JOURNAL_FORMAT:
            raise CohelmError(f"A newer cohelm recorded {path}. Upgrade to read it.")
        return ENTRY.validate_python(fields)
    except (TypeError, ValueError):
        return None
