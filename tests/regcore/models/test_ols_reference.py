import re

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose

import regcore
from tests import reference
from tests.regcore.models.helpers import list_note_kinds

NIST_DATASETS = ["Norris", "Pontius", "NoInt1", "NoInt2", "Filip", "Longley", *(f"Wampler{i}" for i in range(1, 6))]


@pytest.mark.parametrize("name", NIST_DATASETS)
def test_nist_estimates_have_13_digits_in_any_row_order(name):
    case = reference.load_json("nist/linear/certified.json")["datasets"][name]
    frame = reference.read_frame(f"nist/linear/{case['csv']}")
    for rows in [frame, *(frame.sample(frac=1, random_state=seed) for seed in range(20))]:
        fit = regcore.fit(rows, "y", case["predictors"], degree=case["degree"] or 1, intercept=case["intercept"])
        assert reference.count_correct_digits(fit.terms["estimate"], case["parameters"]) >= 13
    if float(case["rss"]):
        assert reference.count_correct_digits(fit.terms["std_error"], case["standard_deviations"]) >= 12
    else:
        assert "exact_fit" in list_note_kinds(fit)


def parse_r_formula(formula):
    return {
        "degree": {name: int(power) for name, power in re.findall(r"I\((\w+)\^(\d)\)", formula)},
        "interactions": re.findall(r"(\w+) \* (\w+)", formula),
        "log": re.findall(r"^log\((\w+)\)", formula),
        "intercept": not formula.endswith("- 1"),
    }


@pytest.mark.parametrize("case", reference.list_r_cases("ols", "polynomial"))
def test_ols_matches_r_lm(case):
    frame = reference.read_r_frame(case)
    r = case["values"]
    fit = regcore.fit(frame, case["target"], case["predictors"], **parse_r_formula(case["formula"]))
    assert [name.replace("=", "") for name in fit.terms.index] == [re.sub(r"I\((.*)\)", r"\1", n) for n in r["coef"]]
    for column, reference_key in zip(fit.terms, ["coef", "se", "t", "p", "ci95_lower", "ci95_upper"], strict=True):
        assert_allclose(fit.terms[column], list(r[reference_key].values()), rtol=1e-9, err_msg=column)
    r_keys = {"f_p_value": "f_p", "log_likelihood": "loglik"}
    for name in ["r2", "adj_r2", "f", "sigma", "df_residual", "rss", "aic", "bic", *r_keys]:
        assert_allclose(fit.summary[name], r[r_keys.get(name, name)], rtol=1e-9, err_msg=name)
    assert fit.summary["n"] == case["n_used"]
    for column, reference_key in [("leverage", "hat"), ("cooks_distance", "cooks"), ("studentized", "rstudent")]:
        assert_allclose(
            fit.rows[column].iloc[:5], np.array(r[f"{reference_key}_first5"], float), rtol=1e-7, err_msg=column
        )

    point = r["new_point"]
    predicted = fit.predict(pd.DataFrame([point["x"]])).iloc[0, :5].astype(float)
    assert_allclose(predicted, [point["fit"], *point["confidence95"], *point["prediction95"]], rtol=1e-9)

    robust = regcore.fit(
        frame, case["target"], case["predictors"], covariance="HC3", **parse_r_formula(case["formula"])
    )
    expected = np.array(list(r["se_hc3"].values()), float) if r["se_hc3"] else np.nan
    assert_allclose(robust.terms["std_error"], expected, rtol=1e-7)


@pytest.mark.parametrize(
    ("name", "note"),
    [
        ("mixed_scales", None),
        ("odd_column_names", None),
        ("dummy_trap", "west follows exactly from (Intercept), north and south"),
        ("constant_column", "ph has only one value"),
        ("no_intercept_r2", "worse than that mean: its centered R² is -835.3"),
        ("id_column", "sample_id is different in every row"),
    ],
)
def test_ill_conditioned_tables_match_reference(name, note):
    frame, case = reference.load_hard_case(name)
    expected = case["expected"]
    fit = regcore.fit(frame, case["target"], case["predictors"], intercept=case["settings"].get("intercept", True))
    estimated = fit.terms.drop(expected.get("aliased", []))
    for column, reference_key in [("estimate", "coef"), ("std_error", "std_error"), ("p_value", "p_value")]:
        assert_allclose(estimated[column], list(expected[reference_key].values()), rtol=case["rtol"])
    assert fit.terms.loc[expected.get("aliased", [])].isna().all(axis=None)
    assert_allclose(fit.summary["r2"], expected.get("r2", expected.get("r2_uncentred")), rtol=case["rtol"])
    assert [note in actual.message for actual in fit.notes] == ([True] if note else [])


def test_calendar_year_polynomial_matches_reference():
    frame, case = reference.load_hard_case("poly_calendar_years")
    expected = case["expected"]
    for degree, r2 in expected["r2_by_degree"].items():
        assert_allclose(regcore.fit(frame, "index", ["year"], degree=int(degree)).summary["r2"], r2, rtol=1e-12)
    fit = regcore.fit(frame, "index", ["year"], degree=4)
    predicted = fit.predict(pd.DataFrame({"year": map(int, expected["prediction_at"])}))
    assert_allclose(predicted["fitted"], list(expected["prediction_at"].values()), rtol=1e-12)
    assert predicted["extrapolated"].tolist() == [False, False, False, True]
    assert_allclose(fit.terms.iloc[-1, :2], [expected["leading_coef"], expected["leading_std_error"]], rtol=1e-11)
