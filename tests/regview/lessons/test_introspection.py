import subprocess
import sys

import pytest

from regview.lessons.introspection import describe_view
from regview.state.control_group import ControlKind
from tests.page_driver import PROJECT_ROOT


def test_description_lists_controls_sliders_and_readouts():
    description = describe_view("linear", {"view": "predict", "at": "10", "intercept": "0", "slop": "3"})
    assert {name: control.kind for name, control in description.controls.items()} == {
        "view": ControlKind.TABS,
        "data": ControlKind.MENU,
        "reverse": ControlKind.TOGGLE,
        "seed": ControlKind.SEED,
        "intercept": ControlKind.TOGGLE,
    }
    assert description.controls["intercept"].value is False
    assert description.sliders["at"].value == 10
    assert description.readouts["Prediction"].value == pytest.approx(10 * description.readouts["Slope"].value)
    assert description.ignored == ["slop=3"]


def test_every_view_is_described_without_importing_streamlit():
    source = """
import sys

from regview.catalog import LESSON_PATHS, PAGES
from regview.lessons.introspection import describe_view
views = [describe_view(path, {"view": view}) for path in LESSON_PATHS for view in PAGES[path].views]
print(all(view.frame.figures for view in views), "streamlit" in sys.modules)
"""
    result = subprocess.run([sys.executable, "-c", source], cwd=PROJECT_ROOT, capture_output=True, text=True)
    assert result.stdout.split() == ["True", "False"], result.stderr
