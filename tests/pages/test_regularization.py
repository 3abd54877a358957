import numpy as np
import pytest
from numpy.testing import assert_allclose
from sklearn.linear_model import Lasso
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler

from regcore.crossval import assign_folds
from regcore.penalties import examples
from regview.catalog import PAGES
from regview.formatting import format_number
from regview.lessons.introspection import describe_view
from tests.page_driver import PageDriver, run_python

SCENES = {scene.id: scene for scene in PAGES["regularization"].scenes}
SALES_RIDGE_WEIGHTS = [-8.05300878, -9.10376341, 5.28127637, 5.28127637]  # With a penalty of 10 added to SSE.


def open_view(**link):
    return describe_view("regularization", {key: str(value) for key, value in link.items()})


def open_scene(scene_id):
    """Return the views before and after the scene's reveal."""
    scene = SCENES[scene_id]
    return open_view(**scene.setup), open_view(**{**scene.setup, **scene.reveal})


def get_value(view, label):
    return view.readouts[label].value


def get_trace(view, name, figure_index=0):
    return next(trace for trace in view.frame.figures[figure_index]["data"] if trace["meta"]["label"] == name)


def get_bar_values(view, method):
    """Each horizontal bar is four vertices, of which the second is at its value."""
    return get_trace(view, method)["x"][1::4]


def compute_distance(point, polyline):
    """Return the distance from `point`, with shape (2, 1), to `polyline`, with shape (2, vertices)."""
    starts = polyline[:, :-1] - point
    segments = np.diff(polyline)
    fractions = (-(starts * segments).sum(axis=0) / ((segments**2).sum(axis=0) + 1e-30)).clip(0, 1)
    return np.hypot(*(starts + fractions * segments)).min()


def assert_script_matches(view, *required_labels):
    printed = run_python(view.context.render_script())
    assert set(required_labels) <= printed.keys()
    for label in printed.keys() & view.readouts.keys():
        expected = get_value(view, label)
        if isinstance(expected, str):
            assert printed[label] == expected, label
        else:
            # The page reports an exact fit as 0, and the script prints its rounding error.
            assert float(printed[label]) == pytest.approx(expected, rel=1e-5, abs=1e-12), label


def test_default_view_shows_one_sparse_solution_in_all_figures():
    page = PageDriver("regularization")
    assert (page.readouts["β₁"], page.readouts["β₂"]) == ("1.7", "0")  # 2.6 + 0.5 × 0.7 − 2.5 / 2
    assert "corner" in page.frame["sentence"]
    assert page.frame["figures"][0]["layout"]["yaxis"]["scaleanchor"] == "x"
    assert_allclose([page.get_trace("Solution")["x"], page.get_trace("Nonzero", 1)["y"]], 1.7)
    assert format_number(page.get_trace("Validation now", 2)["y"][0]) == page.readouts["Validation MSE"]
    assert page.sliders["penalty"]["values"][0] == 0


@pytest.mark.parametrize("method", ["lasso", "ridge", "net"])
def test_contour_and_constraint_boundary_pass_through_solution_in_every_frame(method):
    frames = PageDriver("regularization", method=method, b1=-1.5, b2=2, correlation=-0.3).frames
    assert frames
    for frame in frames:
        points = {trace["meta"]["label"]: np.array([trace["x"], trace["y"]]) for trace in frame["figures"][0]["data"]}
        for name in ("Equal MSE", "Allowed"):
            assert compute_distance(points["Solution"], points[name]) < 0.005  # A third of a pixel.


def test_center_and_correlation_sliders_change_validated_data():
    view = open_view(b1=-1, b2=2, correlation=0.8, penalty=0.123)
    table = examples.reshaped(examples.generate_two_predictors().frame, (-1, 2), 0.8).to_numpy()
    x = table[:, :2]
    y = table[:, 2]
    oracle = make_pipeline(StandardScaler(), Lasso(0.123 / 2, tol=1e-12))
    fold_errors = [
        np.mean((oracle.fit(x[split.train], y[split.train]).predict(x[split.test]) - y[split.test]) ** 2)
        for split in assign_folds(len(y))
    ]
    assert get_value(view, "Validation MSE") == pytest.approx(np.mean(fold_errors))
    assert_allclose(get_trace(view, "Nonzero", 1)["y"], oracle.fit(x, y)[-1].coef_)


def test_quarterly_sales_matches_reference_values():
    assert_allclose(get_bar_values(open_view(view="compare", penalty=10 / 120), "Ridge"), SALES_RIDGE_WEIGHTS)
    view = open_view(view="compare")
    lasso = get_bar_values(view, "Lasso")
    assert_allclose([*lasso[:2], lasso[2:].sum()], [-8.804743, -10.376127, 9.894875], atol=1e-6)
    assert [label for label in view.readouts if "not unique" in get_value(view, label)] == ["Least squares", "Lasso"]
    assert "gdp and advertising" in view.frame.sentence


def test_loss_convention_rescales_penalty():
    ridge = get_bar_values(open_view(view="compare", loss="sse", penalty=10), "Ridge")
    assert_allclose(ridge, SALES_RIDGE_WEIGHTS)
    assert_allclose(get_bar_values(open_view(view="compare", loss="half", penalty=5), "Ridge"), ridge)
    assert np.abs(get_bar_values(open_view(view="compare", penalty=10), "Ridge")).max() < 2


def test_condition_number_readout_and_sentence_follow_data():
    view = open_view(view="resample")
    x = examples.generate_correlated_groups().frame.drop(columns="y")
    assert get_value(view, "Condition number") == format_number(np.linalg.cond(x.corr()), 3)
    assert "nearly singular" in view.frame.sentence
    assert "far from singular" in open_view(view="resample", many_data="sparse").frame.sentence
    assert get_value(open_view(view="resample", many_data="wide"), "Condition number") == "infinite"


def test_least_squares_spread_grows_with_noise_and_fewer_rows():
    label = "Spread, least squares"
    baseline = get_value(open_view(view="resample"), label)
    assert get_value(open_view(view="resample", louder=2), label) == pytest.approx(2 * baseline)
    small_sample = open_view(view="resample", share=0.25, louder=2)
    assert get_value(small_sample, label) > 4 * baseline
    assert_script_matches(small_sample, "Spread, ridge", "Spread, lasso", "Spread, elastic net")


def test_negligible_unit_effect_is_described_as_unchanged():
    assert "in either unit" in open_view(view="units", many_data="longley").frame.sentence


def test_wide_data_without_penalty_interpolates_and_validates_worse():
    unpenalized = open_view(view="paths", many_data="wide", penalty=0)
    assert get_value(unpenalized, "Training MSE") == 0
    assert "one of many" in unpenalized.frame.notes[0]
    tuned = open_view(view="paths", many_data="wide", penalty=get_value(unpenalized, "Best λ"))
    assert get_value(tuned, "Validation MSE") < get_value(unpenalized, "Validation MSE")
    assert "3 of the 3 predictors that matter" in tuned.frame.sentence


def test_penalty_raises_bias_and_lowers_total_error():
    unpenalized = open_view(view="tradeoff", penalty=0)
    penalized = open_view(view="tradeoff")
    assert get_value(penalized, "Bias²") > get_value(unpenalized, "Bias²")
    assert get_value(penalized, "Bias² + variance") < get_value(unpenalized, "Bias² + variance")


def test_laplace_prior_zeroes_mode_and_gaussian_prior_shrinks_it():
    assert get_value(open_view(view="prior", prior="lasso", penalty=1.3), "Posterior mode") == 0
    view = open_view(view="prior", penalty=1)
    assert_allclose(get_value(view, "Posterior mode"), get_value(view, "Least squares") / 2)


def test_norm_readouts_match_solutions():
    view = open_view(view="both", b1=3, b2=-2, penalty=0)
    assert_allclose([get_value(view, "Lasso ‖β‖₁"), get_value(view, "Ridge ‖β‖₂²")], [5, 13])


@pytest.mark.parametrize(
    "data",
    [
        "sales",
        *(
            pytest.param(key, marks=pytest.mark.exhaustive)
            for key in ("sparse", "groups", "wide", "diabetes", "longley", "auto")
        ),
    ],
)
@pytest.mark.parametrize("position", [0, 1, -1], ids=["zero", "smallest", "largest"])
@pytest.mark.parametrize(
    ("link", "label"),
    [
        ({"view": "paths", "method": "lasso"}, "Validation MSE"),
        ({"view": "paths", "method": "ridge", "folds": 3}, "Validation MSE"),
        ({"view": "paths", "method": "net", "mix": 0.2}, "Validation MSE"),
        ({"view": "compare", "loss": "sse"}, "Lasso"),
        ({"view": "tradeoff", "method": "net", "draws": 3}, "Bias²"),
        ({"view": "units", "method": "lasso", "factor": 10, "rescaled": 2}, "Effect after"),
        ({"view": "units", "standardize": 1}, "Effect after"),
    ],
    ids=str,
)
def test_script_matches_readouts_at_limits_of_penalty_slider(link, label, position, data):
    penalty = open_view(many_data=data, **link).sliders["penalty"].values[position]
    assert_script_matches(open_view(many_data=data, penalty=penalty, **link), label)


@pytest.mark.parametrize("prior", ["ridge", "lasso"])
@pytest.mark.parametrize("penalty", [0, 0.5, 2])
def test_prior_script_matches_readouts(prior, penalty):
    assert_script_matches(open_view(view="prior", prior=prior, penalty=penalty), "Least squares", "Posterior mode")


def test_corner_scene_has_zero_only_for_lasso():
    lasso, ridge = open_scene("corner")
    assert get_value(lasso, "β₂") == 0
    assert round(get_value(ridge, "β₂"), 2) == 0.46


def test_twins_scene_splits_weight_equally_only_for_ridge():
    lasso, comparison = open_scene("twins")
    assert get_value(lasso, "Predictors kept") == "3 of 4"
    assert_allclose(get_bar_values(comparison, "Lasso")[2:], [9.9, 0], atol=0.05)
    assert_allclose(*get_bar_values(comparison, "Ridge")[2:])


def test_units_scene_suppresses_effect_unless_standardized():
    original, rescaled = open_scene("units")
    assert get_value(original, "Effect before") == get_value(original, "Effect after")
    assert abs(get_value(rescaled, "Effect after")) < abs(get_value(rescaled, "Effect before")) / 100
    assert get_value(open_view(view="units", factor=0.01, standardize=1), "Largest change in a prediction") == 0


def test_groups_scene_has_largest_spread_for_lasso():
    before, after = open_scene("groups")
    assert len({get_value(before, label) for label in before.readouts if label.startswith("Spread")}) == 1
    other_spreads = [get_value(after, "Spread, ridge"), get_value(after, "Spread, elastic net")]
    assert get_value(after, "Spread, lasso") > 3 * max(other_spreads)


def test_wide_scene_has_zero_training_mse():
    before, after = open_scene("wide")
    assert get_value(before, "Training MSE") > 0
    assert get_value(after, "Training MSE") == 0
    assert "40 predictors and an intercept outnumber the 30 rows" in after.frame.notes[0]
