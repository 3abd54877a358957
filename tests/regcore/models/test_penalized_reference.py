import itertools

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regcore
from tests import reference
from tests.regcore.models.helpers import list_note_kinds


@pytest.mark.parametrize("case", reference.list_r_cases("ridge", "lasso", "elastic_net"))
def test_penalized_fits_match_r(case):
    l1 = 2 * case["settings"]["l1"]
    l2 = case["settings"]["l2"]
    frame = reference.read_r_frame(case)
    keywords = {"penalty": l1 + l2, "mix": l1 / (l1 + l2)}
    fit = regcore.fit(frame, case["target"], case["predictors"], case["family"], **keywords)
    assert_allclose(fit.terms["estimate"], list(case["values"]["coef"].values()), rtol=1e-9)
    assert_allclose(fit.weights, list(case["values"]["coef_standardised"].values()), rtol=1e-9)


def test_near_duplicate_columns_give_same_fit_in_any_order():
    frame, case = reference.load_hard_case("lasso_near_duplicates")
    expected = case["expected"]
    for order in itertools.permutations(case["predictors"]):
        fit = regcore.fit(frame, case["target"], order, "lasso", penalty=2 * case["settings"]["alpha"])
        assert_allclose(fit.weights, [expected["coef_standardised"][name] for name in order], rtol=1e-9)
        assert_allclose(fit.summary["objective"], 2 * expected["objective"], rtol=1e-12)
        assert list_note_kinds(fit) == ["no_inference"]


@pytest.mark.parametrize("column", ["least_squares", "lasso"])
def test_prostate_fit_matches_esl_table_3_3(column):
    tables = reference.load_json("esl/prostate_tables.json")
    frame = reference.read_frame("datasets/prostate.csv")
    names = tables["terms"][1:]
    expected = tables["table_3_3"][column]
    frame[names] = (frame[names] - frame[names].mean()) / frame[names].std()
    train = frame.query("train == 1")
    test = frame.query("train == 0")
    fit = regcore.fit(train, "lpsa", names, "lasso", penalty=2 * expected.get("lambda_", 0))
    assert_allclose(fit.terms["estimate"], expected["coef"]["recomputed"], rtol=1e-8)
    assert_allclose(fit.terms["estimate"], expected["coef"]["published"], atol=5e-4)
    error = np.mean((fit.predict(test)["fitted"] - test["lpsa"]) ** 2)
    assert_allclose(error, expected["test_mse_and_its_se"]["recomputed"][0], rtol=1e-8)
