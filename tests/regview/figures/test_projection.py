import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from regview.figures.projection import Projection3D, compute_azimuth

AXIS_RANGES = [(0, 10), (1990, 2020), (-5, 95)]


def get_trace(projection, name):
    return next(trace for trace in projection.build_figure("", [])["data"] if trace["name"] == name)


@given(st.floats(-179, 179))
def test_compute_azimuth_inverts_handle_position(azimuth):
    handle = get_trace(Projection3D("xyz", AXIS_RANGES, azimuth), "Turn")
    assert compute_azimuth(*handle["x"], *handle["y"]) == pytest.approx(azimuth, abs=1e-9)


@given(st.integers(-180, 180), st.integers(-30, 30), st.integers(-10, 10))
def test_plane_is_seen_from_above_if_projection_preserves_orientation(azimuth, x_slope, y_slope):
    projection = Projection3D("xyz", AXIS_RANGES, azimuth)
    x = np.array([0, 10, 0])
    y = np.array([1990, 1990, 2020])
    corners = np.array(projection.project_points(x, y, x_slope * x + y_slope * (y - 1990)))
    assert projection.is_seen_from_above(x_slope, y_slope) == (np.linalg.det(corners[:, 1:] - corners[:, :1]) > 0)


@pytest.mark.parametrize(
    ("limits", "expected_labels"),
    [((-5, 95), ["0", "20", "40", "60", "80"]), ((1000.01, 1000.08), ["1000.02", "1000.04", "1000.06", "1000.08"])],
)
def test_z_axis_ticks_are_round_and_at_projected_heights(limits, expected_labels):
    projection = Projection3D("xyz", [*AXIS_RANGES[:2], limits], 20)
    ticks = get_trace(projection, "Upright scale")
    assert [label.strip() for label in ticks["text"]] == expected_labels
    assert ticks["y"] == pytest.approx(
        projection.project_points(0, 1990, [float(label.replace(",", "")) for label in expected_labels])[1]
    )
