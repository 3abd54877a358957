"""Invariants of every view of every registered lesson, on all its data and at the limits of its controls."""

import ast
import random

import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest

from regview.catalog import LESSON_PATHS, PAGES
from regview.figures import plotly_bundle
from regview.formatting import format_number
from regview.lessons.introspection import describe_view
from regview.state.upload import Upload
from tests.page_driver import INVALID_NUMBER_PATTERN, WIDGET_OPTIONS, PageDriver, run_python
from tests.pages.scene_helpers import find_scene

LESSON_VIEWS = [(path, view) for path in LESSON_PATHS for view in PAGES[path].views]
SCRIPT_LIBRARIES = {"numpy", "pandas", "scipy", "sklearn"}


def mark_all_but_first_exhaustive(cases):
    """Keep the first of each lesson's `cases`, which are (path, name, ...) tuples, in the default run."""
    first_cases = {case[0]: case for case in reversed(cases)}
    return [
        pytest.param(
            *case, id=f"{case[0]}-{case[1]}", marks=() if case is first_cases[case[0]] else pytest.mark.exhaustive
        )
        for case in cases
    ]


SAMPLED_VIEWS = mark_all_but_first_exhaustive(LESSON_VIEWS)
SCENE_IDS = [(path, scene.id) for path in LESSON_PATHS for scene in PAGES[path].scenes]

_RNG = np.random.default_rng(0)
_NOISE = _RNG.normal(size=(3, 40))
DEGENERATE_TABLES = {
    "one row": {"a": [1.0], "b": [4.0], "y": [2.0]},
    "two rows": {"a": [1.0, 2], "b": [4.0, 3], "y": [0.0, 1]},
    "equal x": {"a": [7.4] * 12, "b": [0.0] * 12, "y": [0.0, 1] * 6},
    "constant y": {"a": _NOISE[0], "b": _NOISE[1], "y": [7.4] * 40},
    "exact line": {"a": np.arange(12.0), "b": 2 * np.arange(12.0), "y": 3 * np.arange(12.0)},
    "timestamps": {
        "a": 1.7e9 + 60 * np.arange(40),
        "b": 1e-9 * _NOISE[1],
        "c": _NOISE[2] > 0,
        "y": 1e12 * np.exp(_NOISE[0]),
    },
    "dates, gaps and many rows": {
        "<b>a</b> $*": pd.date_range("2020-01-01", periods=900),
        'b"\\{': np.where(np.arange(900) % 7, _RNG.normal(size=900), np.nan),
        "![c](x)": _RNG.choice(["<i>no", "yes*"], 900),
        "y'_": _RNG.exponential(size=900).round(),
    },
}
# Realistic data with a large offset, mixed scales, a date, gaps, and quotes in the names and labels.
_YEARS = np.arange(1975, 2025)
_TREND = 1 + 9 * np.exp(-0.06 * (_YEARS - 1975)) + _RNG.normal(0, 0.4, 50)
AWKWARD_TABLE = {
    'year\'s "end"': _YEARS,
    "budget\n{€}": np.where(np.arange(50) % 9, _RNG.normal(4e6, 1e6, 50), np.nan),
    "day": pd.Timestamp("2020-01-01") + pd.to_timedelta(_RNG.integers(0, 900, 50), "D"),
    "class": np.where(_TREND + _RNG.normal(0, 2, 50) > 4, 'it\'s "high"', "low\\"),
    "revenue'); raise SystemExit #": 1e6 * _TREND * (np.arange(50) % 10 != 7),
}


def make_upload(title, columns=None):
    return Upload("mine.csv", pd.DataFrame(columns or DEGENERATE_TABLES[title]), title)


def assert_valid_page(page):
    assert page.content or any("warning" in message for message in page.messages), "no live view and no warning"
    assert not [text for text in page.visible_texts if INVALID_NUMBER_PATTERN.search(text)]
    assert not [message for message in page.messages if "was not understood" in message]
    for frame in [*page.frames, page.frame] if page.content else []:
        assert frame["sentence"]
        for layout in (figure["layout"] for figure in frame["figures"]):
            for name in {"xaxis", "yaxis"} & layout.keys():
                assert None not in layout[name]["range"]
                assert layout[name]["range"][0] != layout[name]["range"][1]


def list_imported_packages(source):
    nodes = list(ast.walk(ast.parse(source)))
    modules = [node.module for node in nodes if isinstance(node, ast.ImportFrom)]
    modules += [alias.name for node in nodes if isinstance(node, ast.Import) for alias in node.names]
    return {module.partition(".")[0] for module in modules}


def assert_script_matches(page):
    """The script is standalone, prints at least one readout, and prints none that differs from the page's."""
    assert list_imported_packages(page.script) <= SCRIPT_LIBRARIES
    readouts = page.readouts
    printed = {label: value for label, value in run_python(page.script).items() if label in readouts}
    assert printed
    for label, value in printed.items():
        if value != readouts[label]:  # A position on a column with a large offset has more than four digits.
            roundings = {format_number(float(value), digits) for digits in range(4, 16)}
            assert readouts[label] in roundings, (label, value, page.link)


def get_data_selectors(page):
    return [menu for menu in page.app.selectbox if menu.label == "Data"]


def find_data_selector_name(path, view):
    controls = describe_view(path, {"view": view}).controls.values()
    return next((control.name for control in controls if control.label == "Data"), None)


@pytest.mark.parametrize(("path", "view"), LESSON_VIEWS)
def test_view_opens_with_valid_figures_fixed_axes_and_matching_script(path, view):
    page = PageDriver(path, view=view)
    assert_valid_page(page)
    assert page.frame["figures"]
    for figure in page.frame["figures"]:
        assert {trace.type for trace in go.Figure(figure).data} <= plotly_bundle.TRACE_TYPES
    axis_ranges = {
        repr(
            [figure["layout"].get(axis, {}).get("range") for figure in frame["figures"] for axis in ("xaxis", "yaxis")]
        )
        for frame in page.frames
        if frame["figures"]
    }
    assert len(axis_ranges) <= 1
    assert_script_matches(page)

    description = describe_view(path, {"view": view})
    assert description.readouts.keys() == page.readouts.keys()
    assert description.sliders.keys() == page.sliders.keys()
    widgets = [*page.app.toggle, *page.app.selectbox, *page.app.multiselect, *page.app.number_input]
    widget_keys = {widget.key for widget in [*widgets, *page.app.get("button_group")]}
    assert {f"{path}.{name}" for name in description.controls if name != "view"} == widget_keys


@pytest.mark.exhaustive
@pytest.mark.parametrize(("path", "view"), LESSON_VIEWS)
def test_every_data_set_renders_and_its_script_matches(path, view):
    page = PageDriver(path, view=view)
    for key in WIDGET_OPTIONS[get_data_selectors(page)[0].key] if get_data_selectors(page) else [None]:
        if key:
            get_data_selectors(page)[0].set_value(key)
            page.run()
        assert_valid_page(page)
        if page.frame["figures"]:
            assert_script_matches(page)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("path", "view"), LESSON_VIEWS)
def test_script_matches_on_upload_with_years_millions_and_quotes(path, view):
    selector_name = find_data_selector_name(path, view)
    link = {selector_name: "upload"} if selector_name else {}
    page = PageDriver(path, {"upload": make_upload("awkward", AWKWARD_TABLE)}, view=view, **link)
    assert_valid_page(page)
    if page.content and page.frame["figures"]:
        assert_script_matches(page)


@pytest.mark.exhaustive
@pytest.mark.parametrize(("path", "view"), LESSON_VIEWS)
def test_extreme_and_random_settings_render_and_round_trip_through_link(path, view):
    rng = random.Random(0)
    page = PageDriver(path, view=view)
    for choose_value in [min, max, rng.choice, rng.choice]:
        for toggle in page.app.toggle:
            toggle.set_value(rng.random() < 0.5)
        for widget in [*page.app.selectbox, *page.app.get("button_group")]:
            if not isinstance(widget.value, list):
                widget.set_value(rng.choice(WIDGET_OPTIONS[widget.key]))
        page.run()
        settings = page.app.session_state[f"settings.{path}"]
        settings.values |= {name: repr(choose_value(slider["values"])) for name, slider in page.sliders.items()}
        page.run()
        assert_valid_page(page)
        reopened_page = PageDriver(path, **page.link)
        assert_valid_page(reopened_page)
        assert reopened_page.frame["readouts"] == page.frame["readouts"], f"{page.link} reopens other settings"
        page = reopened_page


@pytest.mark.parametrize(("path", "view"), SAMPLED_VIEWS)
def test_degenerate_upload_renders_or_warns(path, view):
    selector_name = find_data_selector_name(path, view)
    for title in DEGENERATE_TABLES if selector_name else ():
        page = PageDriver(path, {"upload": make_upload(title)}, view=view, **{selector_name: "upload"})
        assert_valid_page(page)
        assert set(page.link) <= {"view"}, title


@pytest.mark.parametrize(("path", "scene_id"), mark_all_but_first_exhaustive(SCENE_IDS))
def test_scene_asks_before_it_answers(path, scene_id):
    scene = find_scene(path, scene_id)
    page = PageDriver(path, scene=scene.id)
    assert_valid_page(page)
    assert any("Predict:" in message for message in page.messages)
    page.app.button(key=f"option.{scene.right_index}").click()
    assert_valid_page(page.run())
    assert any("Right:" in message for message in page.messages)
    assert_valid_page(PageDriver(path, **{**scene.setup, **scene.reveal}))


@pytest.mark.parametrize("path", LESSON_PATHS)
def test_scene_settings_name_declared_controls(path):
    for scene in PAGES[path].scenes:
        assert not describe_view(path, {**scene.setup, **scene.reveal, "scene": scene.id, "answer": "0"}).ignored
