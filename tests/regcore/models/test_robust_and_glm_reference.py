import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from tests import reference


def fit_case(case, model, frame=None, **keywords):
    frame = reference.read_r_frame(case) if frame is None else frame
    return regcore.fit(frame, case["target"], case["predictors"], model, **keywords)


def assert_terms(fit, expected, names, rtol=1e-9):
    for column, reference_key in zip(fit.terms, names, strict=False):
        assert_allclose(fit.terms[column], list(expected[reference_key].values()), rtol=rtol, err_msg=column)


@pytest.mark.parametrize("case", reference.list_r_cases("huber"))
def test_huber_matches_r_rlm(case):
    fit = fit_case(case, "huber")
    r = case["values"]
    assert_terms(fit, r, ["coef"], rtol=1e-7)
    assert_allclose([fit.summary["scale"], *fit.rows["weight"][:5]], [r["scale"], *r["weights_first5"]], rtol=1e-7)


@pytest.mark.parametrize("case", reference.list_r_cases("quantile"))
def test_quantile_matches_r_rq(case):
    fit = fit_case(case, "quantile", quantile=case["settings"]["tau"])
    r = case["values"]
    assert_terms(fit, r, ["coef"])
    assert_allclose(fit.summary["loss"], r["pinball_sum"], rtol=1e-9)
    assert fit.summary["unique"] != r["nonunique_warning"]


@pytest.mark.parametrize("case", reference.list_r_cases("logistic", "gamma", "tweedie"))
def test_generalized_linear_models_match_r_glm(case):
    r = case["values"]
    if "hurdle" in case["id"]:
        fit = getattr(
            fit_case(case, "hurdle", reference.read_frame(f"datasets/{case['dataset']}")), case["id"].split("_")[-1]
        )
    else:
        fit = fit_case(case, case["family"])
    assert_terms(fit, r, ["coef", "se", "statistic", "p"])
    for name in ["deviance", "null_deviance", "df_residual", "aic" if "aic" in r else "dispersion"]:
        assert_allclose(fit.summary[name], r[name], rtol=1e-9, err_msg=name)
    assert_allclose(fit.predict(pd.DataFrame([r["new_point"]["x"]]))["fitted"], r["new_point"]["mean"], rtol=1e-9)


@pytest.mark.parametrize("case", reference.list_r_cases("log1p_ols"))
def test_log1p_matches_r(case):
    fit = fit_case(case, "log1p")
    r = case["values"]
    assert_terms(fit, r, ["coef", "se", "t", "p", "ci95_lower", "ci95_upper"])
    point = r["new_point"]
    predicted = fit.predict(pd.DataFrame([point["x"]]))[["fitted", "plain", "pred_low", "pred_high"]].iloc[0]
    assert_allclose(
        predicted, [point["smeared_mean"], point["naive_expm1"], *np.expm1(point["prediction95"])], rtol=1e-9
    )
    assert_allclose(fit.summary["smearing"], r["duan_smearing"], rtol=1e-9)


def test_complete_separation_gives_no_estimates():
    frame, case = reference.load_hard_case("complete_separation")
    fit = fit_case(case, "logistic", frame)
    assert fit.terms.isna().all(axis=None)
    assert "Complete separation: theory and practical together" in fit.notes[-1].message
    assert (fit_case(case, "logistic", frame, penalty=0.01).terms["estimate"].iloc[1:] > 0).all()


def test_text_labels_and_small_units_match_reference():
    frame, case = reference.load_hard_case("logistic_yes_no")
    fit = fit_case(case, "logistic", frame)
    assert_terms(fit, case["expected"], ["coef", "std_error"])
    assert_allclose(fit.terms["p_value"], list(case["expected"]["p_value"].values()), rtol=1e-9)
    assert ["germinated is yes" in note.message for note in fit.notes] == [True]
