import re

import pytest
from playwright.sync_api import expect

from benchmarks.harness import wait_until_idle
from regcore import examples
from tests.browser.helpers import drag_between, locate_readout, read_trace


@pytest.mark.exhaustive
def test_degree_slider_updates_curve_marker_and_coefficients(visit):
    page = visit("polynomial")
    slider = page.get_by_role("slider", name="Degree")
    initial_curve = read_trace(page, "Fit")
    for _ in range(3):
        slider.press("ArrowRight")
    expect(locate_readout(page, "Training MSE")).to_have_text("0.03010")
    wait_until_idle(page)
    assert read_trace(page, "Fit") != initial_curve
    assert read_trace(page, "Validation now", 1)[0] == [4]
    assert read_trace(page, "Coefficients", 2)[0][-2] == 4


def test_point_drag_updates_training_and_true_mse_before_release(visit):
    page = visit("polynomial?degree=15")
    drag_between(page, examples.sine().frame.to_numpy()[12], (0.5, 1.2), release=False)
    expect(locate_readout(page, "Training MSE")).not_to_have_text("0.01537")
    expect(locate_readout(page, "True MSE")).not_to_have_text("0.1032")
    page.mouse.up()
    expect(page).to_have_url(re.compile("points=13"))


@pytest.mark.exhaustive
def test_open_test_set_button_uses_current_degree(visit):
    page = visit("polynomial?view=test")
    page.get_by_role("slider", name="Degree").press("ArrowRight")
    expect(page).to_have_url(re.compile("degree=2"))
    page.get_by_role("button", name="Open the test set").click()
    expect(locate_readout(page, "Test MSE")).to_have_text("0.2551")


@pytest.mark.exhaustive
def test_cross_validated_degree_reaches_test_set_tab(visit):
    page = visit("polynomial?view=folds&ridge=0.001")
    expect(locate_readout(page, "Best degree")).to_have_text("4")
    page.get_by_role("tab", name="Test set").click()
    page.get_by_role("button", name="Open the test set").click()
    expect(page.locator(".live-sentence")).to_contain_text("degree 4 with λ = 0.001")
