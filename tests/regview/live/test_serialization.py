import numpy as np
import pytest
from numpy.testing import assert_array_equal

from regview.figures import marks
from regview.figures.axes import build_axis, build_figure
from regview.live.frame import Readout, ViewFrame
from regview.live.serialization import encode_frames, encode_packet
from tests.page_driver import apply_patch, decode_packet


def test_packet_round_trips_timestamps_and_nan():
    timestamps = np.append(1.7e9 + np.arange(40.0), np.nan)
    content, _ = decode_packet(encode_packet({"x": timestamps, "count": np.int64(3), "missing": np.nan}))
    assert_array_equal(content["x"], timestamps)
    assert content["count"] == 3
    assert content["missing"] is None


def test_unsupported_value_raises_type_error():
    with pytest.raises(TypeError):
        encode_packet({"value": object()})


def test_encode_frames_stores_constant_arrays_once_and_restores_every_frame():
    def build_frame(index):
        traces = [marks.build_points("Constant", np.arange(500.0), np.arange(500.0))]
        if index != 3:
            traces.append(marks.build_line("Varying", [0, 1], [0, index]))
        figure = build_figure("", traces, build_axis("", (0, 1)), build_axis("", (0, 1)))
        return ViewFrame([figure], [Readout("Index", index)], "Same")

    packet = encode_frames([build_frame(index) for index in range(20)])
    assert len(packet) < 9000
    content, _ = decode_packet(packet)
    frames = [apply_patch(content["base"], patch) for patch in content["changes"]]
    assert [frame["readouts"][0]["text"] for frame in frames] == [str(index) for index in range(20)]
    assert frames[7]["figures"][0]["data"][1]["y"] == [0, 7]
    assert len(frames[3]["figures"][0]["data"]) == 1
