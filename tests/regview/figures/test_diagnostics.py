import numpy as np
import pandas as pd
import plotly.graph_objects as go
import pytest
import statsmodels.api as sm
from numpy.testing import assert_allclose

import regcore
from regcore import datasets
from regcore.diagnostics import generate_faulty_data
from regview.figures.diagnostics import ResidualPlots, compute_shared_ranges

FRAME = generate_faulty_data("extreme", 1).frame
FIT = regcore.fit(FRAME, "y", ["x"])


def build_all_figures(plots, ranges=None):
    methods = [
        plots.plot_against_fitted,
        plots.plot_normal_qq,
        plots.plot_scale_location,
        plots.plot_leverage,
        plots.plot_in_order,
    ]
    return [method(ranges) for method in methods]


def get_trace(figure, name="Residuals"):
    return next(trace for trace in figure["data"] if trace["name"] == name)


def get_points_by_id(figure):
    points = get_trace(figure)
    return pd.DataFrame({"x": points["x"], "y": points["y"]}, points["customdata"]).sort_index()


def test_plotted_values_match_statsmodels():
    reference = sm.OLS(FRAME["y"], sm.add_constant(FRAME["x"])).fit()
    influence = reference.get_influence()
    z = influence.resid_studentized_internal
    fitted, qq, scale, leverage, order = map(get_points_by_id, build_all_figures(ResidualPlots(FIT)))
    assert_allclose(fitted.T, [reference.fittedvalues, reference.resid])
    assert_allclose(qq["y"], z)
    assert_allclose(scale.T, [reference.fittedvalues, np.abs(z) ** 0.5])
    assert_allclose(leverage.T, [influence.hat_matrix_diag, z])
    assert_allclose(order.T, [np.arange(1, 101), reference.resid])
    labels = get_trace(ResidualPlots(FIT).plot_leverage(), "Influential rows")["text"]
    assert {int(label.split()[1]) for label in labels} == set(np.flatnonzero(influence.cooks_distance[0] > 0.5))


def test_subset_has_same_coordinates_as_in_full_plot():
    row_indices = np.array([90, 4, 33, 17])
    subset_figures = build_all_figures(ResidualPlots(FIT, row_indices, row_ids=row_indices + 1000))
    for full_figure, subset_figure in zip(build_all_figures(ResidualPlots(FIT)), subset_figures, strict=True):
        assert list(get_points_by_id(subset_figure).index) == [1004, 1017, 1033, 1090]
        assert_allclose(get_points_by_id(subset_figure), get_points_by_id(full_figure).loc[sorted(row_indices)])


def test_shared_ranges_contain_points_of_both_fits():
    all_plots = [ResidualPlots(FIT), ResidualPlots(regcore.fit(generate_faulty_data("funnel", 1).frame, "y", ["x"]))]
    for plots in all_plots:
        for figure in build_all_figures(plots, compute_shared_ranges(all_plots)):
            for name in "xy":
                assert get_points_by_id(figure)[name].between(*figure["layout"][f"{name}axis"]["range"]).all()


def test_row_with_leverage_one_is_plotted_and_labeled():
    frame = datasets.load("anscombe").frame.query("set == set.iloc[-1]")
    figure = ResidualPlots(regcore.fit(frame, "y", ["x"])).plot_leverage()
    row = frame["x"].idxmax()
    assert get_points_by_id(figure).loc[row].tolist() == [1, 0]
    assert get_trace(figure, "Influential rows")["text"][0].strip() == f"Row {row}"


@pytest.mark.parametrize(
    "columns",
    [{"x": [1.0], "y": [2.0]}, {"x": [1.0, 2, 3], "y": [2.0, 4, 6]}, {"x": [1.0] * 4, "y": [0.0, 1, 0, 2]}, FRAME],
)
def test_degenerate_fits_give_valid_figures_with_hints(columns):
    for figure in build_all_figures(ResidualPlots(regcore.fit(pd.DataFrame(columns), "y", ["x"]), unit="<b>")):
        go.Figure(figure)
        assert figure["layout"]["meta"]["hint"].startswith("Good")
        for name in ("xaxis", "yaxis"):
            low, high = figure["layout"][name]["range"]
            assert low < high
            assert "<b>" not in figure["layout"][name]["title"]["text"]


@pytest.mark.parametrize(("strength", "contour_count"), [(0, 0), (1, 2)])
def test_legend_lists_only_visible_cooks_contours(strength, contour_count):
    figure = ResidualPlots(regcore.fit(generate_faulty_data("extreme", strength).frame, "y", ["x"])).plot_leverage()
    assert sum(trace["showlegend"] for trace in figure["data"]) == contour_count
