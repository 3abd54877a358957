import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

from regcore import DataError, diagnostics
from tests.regcore.models.test_generalized import MODELS, fit_model, generate_frame


@pytest.mark.parametrize("model", [name for name in MODELS if name != "tweedie"])
def test_correct_model_has_normal_quantile_residuals_and_no_alarm(model):
    fit = fit_model(model, generate_frame(model, 2000))
    assert stats.kstest(diagnostics.compute_quantile_residuals(fit, seed=1), "norm").pvalue > 0.01
    assert not any(check.alarm for check in diagnostics.diagnose_generalized(fit).values())
    bins = diagnostics.compute_binned_residuals(fit)
    assert bins["count"].sum() == 2000
    assert (bins["residual"].abs() < bins["bound"]).mean() >= 0.85


def test_binned_residuals_reveal_curvature():
    frame = generate_frame("logistic", 2000)
    bins = diagnostics.compute_binned_residuals(
        fit_model("logistic", frame.assign(y=frame["y"] * (frame["x"] < 1))), 10
    )
    assert_allclose(bins["count"], 200, atol=1)
    assert (bins["residual"].abs() > bins["bound"]).mean() > 0.5


def test_overdispersion_remedies_clear_alarm():
    frame = generate_frame("negative_binomial", 1000)
    fit = fit_model("poisson", frame)
    check = diagnostics.check_overdispersion(fit)
    assert check.alarm
    assert_allclose(check.statistic, (fit.rows["residual"] ** 2 / fit.rows["fitted"]).sum())
    assert len(check.remedies) == 2
    for remedy in check.remedies:
        assert not diagnostics.check_overdispersion(
            fit_model(**{"model": "poisson", **remedy.changes}, frame=frame)
        ).alarm


def test_added_zeros_raise_alarm():
    frame = generate_frame("poisson", 1000)
    fit = fit_model("poisson", frame.assign(y=(frame["y"] + 2) * (frame["site"] > 12)))
    check = diagnostics.check_excess_zeros(fit)
    assert (check.title, check.verdict) == ("Zeros check", "problem")
    assert_allclose(check.effect, 13 / 40 - np.exp(-fit.rows["fitted"]).mean())


def test_model_without_distribution_has_no_quantile_residuals():
    with pytest.raises(DataError, match="binned"):
        diagnostics.compute_quantile_residuals(fit_model("tweedie", generate_frame("tweedie")))


def test_mixed_model_has_normal_quantile_residuals():
    frame = generate_frame("gamma")
    frame["y"] = frame["x"] + frame["site"] % 5 + np.random.default_rng(1).normal(size=len(frame))
    residuals = diagnostics.compute_quantile_residuals(fit_model("mixed", frame, random_intercept="site"))
    assert stats.kstest(residuals, "norm").pvalue > 0.01
