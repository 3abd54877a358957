import pytest

from regcore import examples
from regview.lessons.sample import build_sample
from regview.state.controls import MAX_EDIT_COUNT, EditablePoints, make_round_steps, make_steps
from regview.state.settings import Settings


@pytest.fixture
def points():
    sample = build_sample("salary", examples.salary(), "salary", ("experience",), 0)
    return EditablePoints(Settings(), "points", sample)


def test_steps_have_no_rounding_error():
    assert make_steps(-0.3, 0.3, 0.1) == [-0.3, -0.2, -0.1, 0, 0.1, 0.2, 0.3]
    assert make_round_steps((1.7e9 + 3, 1.7e9 + 998))[:2] == [1_700_000_010, 1_700_000_020]


def test_one_gesture_is_one_undo_step_and_keeps_axis_ranges(points):
    for gesture, y in [(1, 50), (1, 60), (2, 70)]:
        points.move_point(3, 1, y, gesture)
    points.move_point(None, 5, 1e6)
    points.delete_point(1)
    assert points.sample.get_range("salary") == points.original.get_range("salary")
    assert points.sample.row_ids.tolist() == list(range(2, 62))
    for _ in range(3):
        points.undo_edit()
    assert points.settings.values == {"points": "3~1~60"}


def test_edit_count_is_bounded(points):
    for _ in range(MAX_EDIT_COUNT + 5):
        points.move_point(None, 5, 100)
    assert len(points.edits) == MAX_EDIT_COUNT
