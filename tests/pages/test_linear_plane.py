import numpy as np
import pytest
import statsmodels.api as sm

from regcore import datasets
from regview.figures.projection import Projection3D
from tests.page_driver import PageDriver

CARS = datasets.load("auto").frame


def fit_oracle():
    return sm.OLS(CARS["mpg"], sm.add_constant(CARS[["horsepower", "weight"]])).fit()


def test_cross_section_is_same_line_in_both_figures():
    page = PageDriver("linear", view="plane", held=2500, turn=30)
    b, hp, weight = fit_oracle().params
    section = page.get_trace("Cut", figure_index=1)
    layout = page.frame["figures"][1]["layout"]
    assert section["y"] == pytest.approx(b + hp * np.array(section["x"]) + weight * 2500)
    padding = 0.06 * np.ptp(CARS["weight"])
    weight_range = CARS["weight"].min() - padding, CARS["weight"].max() + padding
    projection = Projection3D("xyz", [layout["xaxis"]["range"], weight_range, layout["yaxis"]["range"]], 30)
    projected_section = page.get_trace("Cut")
    assert np.array([projected_section["x"], projected_section["y"]]) == pytest.approx(
        np.array(projection.project_points(section["x"], 2500, section["y"])), abs=1e-6
    )


@pytest.mark.parametrize(("azimuth", "compare_residuals"), [(160, np.greater), (-20, np.less)])
def test_rows_above_plane_are_in_front_only_from_above(azimuth, compare_residuals):
    page = PageDriver("linear", view="plane", turn=azimuth)
    assert len(page.get_trace("Rows in front")["x"]) == compare_residuals(fit_oracle().resid, 0).sum()
    assert len(page.get_trace("Rows in front")["x"]) + len(page.get_trace("Rows behind")["x"]) == len(CARS)
