"""Analyses of models that only a formula can describe."""

import numpy as np
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import analysis, datasets
from regcore.diagnostics import diagnose

FRAME = datasets.load("auto").frame[["mpg", "weight", "horsepower", "origin"]]


@pytest.mark.parametrize(
    ("response", "invert"),
    [("sqrt(mpg)", np.square), ("log1p(mpg)", np.expm1), ("I(-log10(mpg))", lambda value: 10**-value)],
)
def test_predictions_are_smeared_back_to_the_target(response, invert):
    fit = regcore.fit(FRAME, formula=f"{response} ~ weight")
    expected = invert(fit.rows["fitted"].to_numpy()[:5, None] + fit.rows["residual"].to_numpy()).mean(axis=1)
    predictions = analysis.predict(fit, FRAME.head())
    assert_allclose(predictions["fitted"], expected)
    assert (np.diff(predictions[["pred_low", "conf_low", "fitted", "conf_high", "pred_high"]]) > 0).all()


def test_comparison_scores_formulas_in_the_target_units():
    models = {"keywords": {"target": "mpg"}, "dot": {"formula": "mpg ~ ."}, "scaled": {"formula": "scale(mpg) ~ ."}}
    errors = analysis.compare(FRAME, models, folds=2).scores["rmse"]
    assert_allclose(errors[["dot", "scaled"]], errors["keywords"])


def test_remedy_extends_the_formula():
    (remedy,) = diagnose(regcore.fit(FRAME, formula="mpg ~ horsepower"))["curvature"].remedies
    assert remedy.changes == {"formula": "mpg ~ poly(horsepower, 2)"}
