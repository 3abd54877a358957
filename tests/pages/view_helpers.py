"""Helpers for the tests of single lessons: scene links, numeric readouts, and script checks without Streamlit."""

import pytest

from regview.lessons.introspection import describe_view
from tests.page_driver import PageDriver, run_python
from tests.pages.scene_helpers import find_scene


def open_scene(path, scene_id, *, revealed):
    """Open the lesson `path` with the settings of `scene_id`, before or after its answer is `revealed`."""
    scene = find_scene(path, scene_id)
    link = {**scene.setup, **scene.reveal} if revealed else scene.setup
    return PageDriver(path, **link)


def parse_readout(text):
    """Return the number in a formatted readout `text`. A percentage is not divided by 100."""
    return float(text.replace("−", "-").replace(",", "").rstrip("%"))


def assert_script_prints_readouts(path, link, labels, upload=None, rel=1e-7):
    """Check that the script of the lesson `path` under `link` prints the unrounded values of the readouts `labels`."""
    view = describe_view(path, {name: str(value) for name, value in link.items()}, upload)
    assert not view.ignored
    assert view.context.render_script
    printed = run_python(view.context.render_script())
    for label in labels:
        expected = view.readouts[label].value
        if isinstance(expected, str):
            assert printed[label] == expected, (label, link)
        else:
            assert float(printed[label]) == pytest.approx(expected, rel=rel), (label, link)
