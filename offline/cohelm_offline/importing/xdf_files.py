"""Reading XDF files: cohelm's own, LabRecorder's, and those that a crash cut short."""

import io
import json
from pathlib import Path
from xml.etree.ElementTree import ParseError

import numpy as np
import pyxdf
from pydantic import ValidationError

from cohelm_models.errors import CohelmError, describe_faults
from cohelm_models.files import check_size
from cohelm_models.journal import DECISION_STREAM, ENTRY, JOURNAL_FORMAT, MARKER_STREAM, Entry
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.recording import RecordedStream, Recording

XDF_MAGIC = b"XDF:"
MAX_XDF_MB = 2000
_STREAM_HEADER_TAG = b"\x02\x00"


def read_xdf(path: Path) -> Recording:
    check_size(path, MAX_XDF_MB)
    content = path.read_bytes()
    try:
        whole_length, descriptions = _walk_chunks(content, path)
        # pyxdf's own clock repair would smear gaps, and make a replay differ from what ran.
        loaded, _ = pyxdf.load_xdf(
            io.BytesIO(content[:whole_length]), synchronize_clocks=False, dejitter_timestamps=False
        )
    except (ParseError, KeyError, ValueError) as error:
        raise CohelmError(f"{path} has a damaged stream header: {error}") from None

    streams, texts = {}, []
    for stream in loaded:
        stream_id = stream["info"]["stream_id"]
        description = descriptions[stream_id]
        samples = stream["time_series"]
        if description.name in (MARKER_STREAM, DECISION_STREAM):
            texts += [text for (text,) in samples]
            continue
        if description.channel_format == "string":
            samples = np.array(samples, dtype=object).reshape(-1, description.channel_count)
        offset_s = float(np.median(stream["clock_values"] or [0.0]))
        streams[stream_id] = RecordedStream(description, stream["time_stamps"], samples, offset_s)
    return Recording(path, streams, _read_journal(texts, path))


def _walk_chunks(content: bytes, path: Path) -> tuple[int, dict[int, StreamDescription]]:
    """The length of the file without any cut-off last chunk, and its streams by id."""
    descriptions = {}
    at = len(XDF_MAGIC)
    while at < len(content) and any(content[at : at + 4096]):
        if content[at] not in (1, 4, 8):
            raise CohelmError(f"{path} is damaged at byte {at:,}: no XDF chunk starts there.")
        body = at + 1 + content[at]
        end = body + int.from_bytes(content[at + 1 : body], "little")
        if end > len(content):
            break
        if content[body : body + 2] == _STREAM_HEADER_TAG:
            stream_id = int.from_bytes(content[body + 2 : body + 6], "little")
            header = content[body + 6 : end].decode(errors="replace")
            descriptions[stream_id] = StreamDescription.from_xml(header)
        at = end
    return at, descriptions


def _read_journal(texts: list[str], path: Path) -> tuple[Entry, ...]:
    try:
        entries = [json.loads(text) for text in texts]
        if any(entry.get("format", 0) > JOURNAL_FORMAT for entry in entries):
            raise CohelmError(f"A newer cohelm recorded {path}. Upgrade to read it.")
        return tuple(map(ENTRY.validate_python, entries))
    except ValidationError as error:
        raise CohelmError(f"{path} has a damaged marker: {describe_faults(error)}") from None
    except json.JSONDecodeError as error:
        raise CohelmError(f"{path} has a damaged marker: {error}") from None
