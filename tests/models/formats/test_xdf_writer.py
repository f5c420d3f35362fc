import numpy as np
import pytest
import pyxdf
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

from cohelm_models.formats.xdf_writer import XdfWriter
from cohelm_models.signals.sources import StreamDescription
from cohelm_offline.importing.reading import read_recording

FORMATS = {"int8": "i1", "int16": "i2", "int32": "i4", "float32": "f4", "double64": "f8"}


@st.composite
def streams(draw):
    kind = draw(st.sampled_from([*FORMATS, "string"]))
    shape = draw(st.integers(0, 300 if kind in FORMATS else 5)), draw(st.integers(1, 4))
    elements = st.text(max_size=300) if kind == "string" else None
    values = draw(arrays(FORMATS.get(kind, object), shape, elements=elements))
    stamps = draw(arrays(float, shape[0], elements=st.floats(-1e9, 1e9)))
    return StreamDescription("<a & é>", "Test", shape[1], 0.0, kind), stamps, values


@given(st.lists(streams(), max_size=3), st.integers(1, 100))
def test_pyxdf_reads_back_every_sample(tmp_path_factory, written, chunk):
    path = tmp_path_factory.mktemp("xdf") / "file.xdf"
    writer = XdfWriter(path)
    for description, stamps, values in written:
        stream_id = writer.add_stream(description.to_xml())
        for at in range(0, len(stamps), chunk):
            writer.append(stream_id, stamps[at : at + chunk], values[at : at + chunk])
            writer.flush()
    writer.close()

    loaded, _ = pyxdf.load_xdf(path, synchronize_clocks=False, dejitter_timestamps=False)
    for (description, stamps, values), stream in zip(written, loaded, strict=True):
        assert stream["info"]["name"] == [description.name]
        assert stream["footer"]["info"]["sample_count"] == [str(len(stamps))]
        np.testing.assert_array_equal(stream["time_stamps"], stamps)
        np.testing.assert_equal(list(map(list, stream["time_series"])), values.tolist())


def test_a_file_cut_at_any_byte_keeps_its_whole_chunks(tmp_path):
    writer = XdfWriter(tmp_path / "whole.xdf")
    stream_id = writer.add_stream(StreamDescription("ecg", "ECG", 1, 100.0).to_xml())
    for at in range(3):
        writer.append(stream_id, np.array([at, at + 0.5]), np.full((2, 1), at))
        writer.note_offset(stream_id, at, 0.25)
        writer.note_boundary()
        writer.flush()
    writer.close()

    content, counts = writer.path.read_bytes(), []
    for length in range(4, len(content) + 1):
        (tmp_path / "cut.xdf").write_bytes(content[:length])
        recorded = read_recording(tmp_path / "cut.xdf").streams.values()
        counts.append(sum(len(stream.stamps) for stream in recorded))
    assert counts == sorted(counts)
    assert set(counts) == {0, 2, 4, 6}
    assert read_recording(writer.path).streams[stream_id].offset_s == 0.25


def test_a_recording_is_never_written_over(tmp_path):
    (tmp_path / "taken.xdf").write_text("precious")
    with pytest.raises(FileExistsError):
        XdfWriter(tmp_path / "taken.xdf")
    assert (tmp_path / "taken.xdf").read_text() == "precious"
