"""The data lesson's drag handles and download."""

import pytest

from benchmarks.harness import wait_until_idle
from tests.browser.helpers import drag_between, locate_readout

pytestmark = pytest.mark.exhaustive


def test_drag_handle_in_either_figure_sets_guess(visit):
    page = visit("data?view=slice")
    drag_between(page, (5, 8), (2.5, 3))
    wait_until_idle(page)
    assert abs(float(locate_readout(page, "Conditional mean").inner_text()) - 3) < 0.05
    drag_between(page, (3, 1), (7, 17), figure_index=1)
    wait_until_idle(page)
    assert abs(float(locate_readout(page, "Your expected MSE").inner_text()) - 17) < 1.5


def test_sample_downloads_as_csv(visit):
    page = visit("data?n=20&groups=2")
    page.get_by_role("button", name="Options").click()
    with page.expect_download() as download:
        page.get_by_role("button", name="Download as CSV").click()
    header, *rows = download.value.path().read_text().splitlines()
    assert (header, len(rows)) == ("x,y,group", 20)
