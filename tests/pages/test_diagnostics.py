"""The diagnostics lesson's verdicts, scene claims and scripts."""

import numpy as np
import pytest
from scipy import stats

from regcore.diagnostics import FAULTS
from regcore.diagnostics.verdicts import CHECK_TITLES
from regview.lessons.diagnostics.lineup import locate_panel
from regview.lessons.introspection import describe_view
from tests.page_driver import WIDGET_OPTIONS, PageDriver
from tests.pages.test_lesson_contract import DEGENERATE_TABLES, assert_valid_page, make_upload
from tests.pages.view_helpers import assert_script_prints_readouts, open_scene, parse_readout

VERDICT_LABELS = [f"{title} check" for title in CHECK_TITLES.values()]


def parametrize_sampled(name, values, default_value):
    """Parametrize `name` over `values`, of which only `default_value` is in the default run."""
    cases = [pytest.param(value, marks=() if value == default_value else pytest.mark.exhaustive) for value in values]
    return pytest.mark.parametrize(name, cases)


def click_button(page, label):
    next(button for button in page.app.button if button.label == label).click()
    return page.run()


def read_verdicts(frame):
    return {readout["label"]: readout["text"] for readout in frame["readouts"]}


def assert_scripts_match_checks(link):
    assert_script_prints_readouts("diagnostics", link, VERDICT_LABELS)
    remedy_link = {name: str(value) for name, value in link.items()} | {"view": "remedy"}
    for remedy in describe_view("diagnostics", remedy_link).controls["remedy"].options:
        readouts = describe_view("diagnostics", remedy_link | {"remedy": remedy}).readouts
        if remedy in ("weights", "ar1"):
            labels = ["Slope, after", "Standard error, after"]
            assert_script_prints_readouts("diagnostics", remedy_link | {"remedy": remedy}, labels, rel=1e-4)
            continue
        labels = readouts.keys() & {"Alarms before", "Alarms after", "R², after", "Standard error, HC3"}
        assert_script_prints_readouts("diagnostics", remedy_link | {"remedy": remedy}, labels)


@parametrize_sampled("fault", FAULTS, "extreme")
def test_fault_goes_from_fine_to_problem_within_fixed_axes(fault):
    page = PageDriver("diagnostics", fault=fault)
    assert page.sliders["strength"]["label"] == "Strength"
    assert set(read_verdicts(page.frames[0]).values()) == {"Fine"}
    assert read_verdicts(page.frames[-1])[f"{CHECK_TITLES[FAULTS[fault].check_name]} check"] == "Problem"
    for frame in page.frames + PageDriver("diagnostics", fault=fault, view="plots").frames:
        for figure in frame["figures"]:
            points = next(trace for trace in figure["data"] if trace["meta"].get("rows"))
            for axis in "xy":
                low, high = figure["layout"][f"{axis}axis"]["range"]
                assert low <= min(points[axis]) <= max(points[axis]) <= high


@pytest.mark.parametrize(
    ("link", "button_label", "alarms_before", "alarms_after"),
    [
        ({}, "Add a quadratic term", "curvature", "no alarm"),
        ({"fault": "clusters"}, "Add the group", "spread, groups, normality", "no alarm"),
    ],
)
def test_suggestion_button_applies_remedy(link, button_label, alarms_before, alarms_after):
    page = click_button(PageDriver("diagnostics", **link), button_label)
    assert page.link["view"] == "remedy"
    assert (page.readouts["Alarms before"], page.readouts["Alarms after"]) == (alarms_before, alarms_after)
    assert page.run_script()["Alarms after"] == alarms_after


def test_ineffective_remedy_is_reported():
    assert "clears no alarm" in describe_view("diagnostics", {"view": "remedy", "fault": "time"}).frame.sentence


def test_autocorrelation_is_visible_only_in_row_order():
    page = open_scene("diagnostics", "hidden-in-time", revealed=True)
    against_fitted = page.get_trace("Residuals", 1)
    in_fitted_order = against_fitted["y"][np.argsort(against_fitted["x"])]
    assert abs(np.corrcoef(in_fitted_order[1:], in_fitted_order[:-1])[0, 1]) < 0.2
    in_row_order = page.get_trace("Residuals", 2)["y"]
    assert np.corrcoef(in_row_order[1:], in_row_order[:-1])[0, 1] > 0.8


def test_time_check_requires_ordered_rows():
    assert describe_view("diagnostics", {"data": "auto"}).readouts["Time check"].value == "Unchecked"
    assert describe_view("diagnostics", {"data": "auto", "ordered": "1"}).readouts["Time check"].value == "Problem"


def test_selected_rows_can_be_excluded_and_restored():
    page = PageDriver("diagnostics", scene="two-rows")
    residuals = page.get_trace("Residuals", 1)
    assert sorted(residuals["customdata"][np.argsort(residuals["y"])[:2]]) == page.content["selected"]
    click_button(page, "Exclude 2 rows")
    assert "slope from 1.80 to 1.97" in page.frame["notes"][0]
    assert len(page.get_trace("Residuals", 1)["x"]) == 98
    assert page.readouts["Influence check"] == page.run_script()["Influence check"] == "Fine"
    assert click_button(page, "Restore 2 rows").readouts["Influence check"] == "Problem"


def test_excluding_every_row_is_reported_and_reversible():
    page = PageDriver("diagnostics", data="longley", excluded="_".join(map(str, range(1, 17))))
    assert "Every row is excluded" in page.frame["sentence"]
    assert click_button(page, "Restore 16 rows").frame["figures"]


def test_hc3_changes_only_intervals():
    before = PageDriver("diagnostics", scene="hc3")
    after = open_scene("diagnostics", "hc3", revealed=True)
    assert np.array_equal(after.get_trace("Fit")["y"], before.get_trace("Fit")["y"])
    assert np.array_equal(after.get_trace("Residuals", 1)["y"], before.get_trace("Residuals", 1)["y"])
    classical_margin = after.get_trace("Usual", 2)["y"]
    hc3_margin = after.get_trace("HC3", 2)["y"]
    assert hc3_margin[0] < classical_margin[0]  # The noise increases with x.
    assert hc3_margin[-1] > classical_margin[-1]
    assert float(after.readouts["Standard error, HC3"]) > float(after.readouts["Standard error, usual"])


def test_log_removes_skewness_of_wage_residuals():
    page = open_scene("diagnostics", "wages", revealed=True)
    assert stats.skew(page.get_trace("Residuals", 1)["y"]) > 1.5
    assert abs(stats.skew(page.get_trace("Residuals", 2)["y"])) < 0.2
    assert "clears the spread and normality alarms" in page.frame["sentence"]


def test_lineup_hides_real_panel_until_pick():
    page = PageDriver("diagnostics", view="lineup", faint=1)
    assert page.readouts["Real panel"] == "hidden"
    points = page.get_trace("Residuals")
    x, y = (points[axis].reshape(9, -1).astype(float) for axis in "xy")
    curved_index = int(np.argmax([np.polyfit(*panel, 2)[0] for panel in zip(x, y, strict=True)]))
    pick = locate_panel(x[curved_index].mean(), y[curved_index].mean())

    page = PageDriver("diagnostics", view="lineup", faint=1, pick=pick)
    assert page.frame["sentence"].startswith("You found it")
    assert click_button(page, "New lineup").readouts["Real panel"] == "hidden"
    assert not np.array_equal(page.get_trace("Residuals")["x"], points["x"])


@pytest.mark.parametrize("seed", ["0", "7"])
def test_lineup_script_selects_same_real_panel(seed, capsys):
    view = describe_view("diagnostics", {"view": "lineup", "deal": seed, "pick": "1"})
    assert view.context.render_script
    exec(view.context.render_script(), {})
    assert capsys.readouterr().out.endswith(f"in panel {view.readouts['Real panel'].value}\n")


def test_anscombe_sets_have_equal_summaries():
    readouts = open_scene("diagnostics", "quartet", revealed=True).readouts
    assert [set(text.split(" · ")) for text in readouts.values()] == [{"0.50"}, {"3.00"}, {"0.82"}, {"0.67"}]


def test_false_alarm_rate_is_low_and_detection_rate_is_high():
    readouts = describe_view("diagnostics", {"view": "alarms"}).readouts
    assert parse_readout(readouts["False alarms"].value) <= 10
    assert parse_readout(readouts["Faults caught"].value) >= 95


@parametrize_sampled("title", DEGENERATE_TABLES, "exact line")
def test_every_remedy_on_degenerate_upload_renders_or_warns(title):
    page = PageDriver("diagnostics", {"upload": make_upload(title)}, view="remedy", data="upload", ordered=1)
    for remedy in WIDGET_OPTIONS["diagnostics.remedy"]:
        page.app.session_state["settings.diagnostics"].values["remedy"] = remedy
        assert_valid_page(page.run())


def test_group_lines_share_one_slope():
    page = PageDriver("diagnostics", view="remedy", data="penguins", remedy="group")
    expected = float(page.readouts["Slope, after"])
    for species in ("Adelie", "Chinstrap", "Gentoo"):
        line = page.get_trace(f"Fit for {species}")
        assert np.diff(line["y"]) / np.diff(line["x"]) == pytest.approx(expected, rel=1e-3)


# The scripts implement the six checks a second time, without regcore. These tests keep the two in agreement.
@parametrize_sampled("strength", [0, 0.1, 0.2, 0.3, 0.5, 0.7, 1], 0.3)
@parametrize_sampled("seed", range(3), 0)
@pytest.mark.parametrize("fault", FAULTS)
def test_scripts_match_checks_on_generated_data(fault, seed, strength):
    assert_scripts_match_checks({"fault": fault, "seed": seed, "strength": strength})


@parametrize_sampled("data", ["auto", "wages", "penguins", "engel", "stars", "longley"], "stars")
def test_scripts_match_checks_on_real_data(data):
    assert_scripts_match_checks({"data": data, "ordered": 1})


@pytest.mark.parametrize("title", ["two rows", "equal x", "constant y", "exact line", "timestamps"])
def test_script_matches_checks_on_degenerate_upload(title):
    assert_script_prints_readouts("diagnostics", {"data": "upload", "ordered": 1}, VERDICT_LABELS, make_upload(title))
