"""Every Python name that a release's README or docs/ showed to users exists, with its documented keywords."""

import inspect
import pkgutil

import numpy as np
import pandas as pd
import pytest

import regcore
from regcore import analysis, crossval, datasets, diagnostics, examples, penalties

# By dotted name under `regcore`: the parameter names that the docs showed.
DOCUMENTED_CALLABLES = {
    "fit": "frame",
    "read_table": "limits",
    "DataError": "",
    "ChoiceError": "",
    "Fit": "",
    "Note": "kind message",
    "Table": "",
    "reading.ChoiceNote": "",
    "limits.Limits": "megabytes rows terms cells",
    "datasets.load": "name",
    "examples.salary": "seed",
    "examples.two_points": "seed",
    "examples.curved": "seed",
    "examples.sine": "seed",
    "examples.descent": "seed",
    "examples.recovery": "seed",
    "examples.outlier": "seed",
    "examples.quarterly_sales": "seed",
    "examples.rainfall": "seed",
    "analysis.describe": "frame",
    "analysis.first_model": "frame target",
    "analysis.suitable_models": "",
    "analysis.usable_predictors": "frame target",
    "analysis.compare": "frame models group time",
    "analysis.fit": "frame group time",
    "analysis.seal": "frame share",
    "analysis.score_test": "training test models group time",
    "analysis.predict": "fit frame level",
    "analysis.effect": "fit positions",
    "analysis.typical_row": "fit",
    "analysis.rows_to_plot": "columns",
    "diagnostics.diagnose": "fit time_ordered group",
    "diagnostics.simulation.simulate_alarms": "",
    "degrees.fit_degrees": "x y most penalty",
    "degrees.truncated_fit": "x y degree",
    "bases.expand": "",
    "generalization.true_errors": "",
    "generalization.approximate": "",
    "generalization.bias_variance": "",
    "generalization.expected_learning": "",
    "penalties.condense": "x y",
    "penalties.solve_path": "data penalties mix",
    "penalties.Path": "",
    "penalties.largest_penalty": "data mix",
    "penalties.penalty_grid": "data mix",
    "penalties.paths.changing_range": "data mix",
    "penalties.tune": "x y folds mix",
    "penalties.convert": "penalty mix n",
    "penalties.examples.reshaped": "",
    "crossval.assign_folds": "n count seed groups times",
    "crossval.hold_out": "n fraction seed groups times",
    "crossval.cross_validate": "folds losses",
    "reweighting.reweight": "",
    "models.huber.fit_huber": "matrix y start tolerance",
    "models.huber.huber_loss": "",
    "models.pinball.fit_quantile": "matrix y quantile start",
    "models.pinball.pinball_loss": "",
    "models.glm.fit_glm": "matrix",
    "models.glm.Binomial": "y",
    "models.glm.Tweedie": "y power",
    "models.glm.fit_ridge_logistic": "",
    "models.splits.first_splits": "x y",
    "classification.confusion": "",
    "classification.roc": "",
    "classification.auc": "",
    "classification.cross_entropy": "",
    "classification.calibration": "",
    "sigmoid.Sigmoid": "",
    "sigmoid.sigmoid_of": "fit",
    "sigmoid.centered_at": "midpoint steepness",
    "binning.bin_target": "y classes",
    "amounts.fit_amounts": "",
    "amounts.share_of_total": "",
}
DOCUMENTED_VALUES = [
    "datasets.TITLES",
    "limits.LOCAL",
    "limits.HOSTED",
    "penalties.geometry",
    "penalties.resampling",
    "penalties.bayes",
]
MODEL_ATTRIBUTES = {
    "ols": "anova vif",
    "lasso": "weights tuning",
    "logistic": "odds_ratios odds_ratios_per",
    "log1p": "log_scale",
    "hurdle": "occurrence amount",
    "exponential": "steps step_rss step_curves half_life doubling_time time_to",
    "tree": "nodes bounds cut",
}


def assert_attributes(value, names):
    assert not [name for name in names.split() if not hasattr(value, name)]


@pytest.mark.parametrize(("name", "parameter_names"), DOCUMENTED_CALLABLES.items())
def test_documented_callable_accepts_documented_parameters(name, parameter_names):
    value = pkgutil.resolve_name(f"regcore.{name}")
    assert value.__name__ == name.rpartition(".")[2], "the documented name must be the implementation, not an alias"
    if parameter_names:
        assert set(parameter_names.split()) <= inspect.signature(value).parameters.keys()


@pytest.mark.parametrize("name", DOCUMENTED_VALUES)
def test_documented_value_resolves(name):
    assert pkgutil.resolve_name(f"regcore.{name}")


@pytest.mark.parametrize(("model", "attribute_names"), MODEL_ATTRIBUTES.items())
def test_fit_has_documented_attributes(model, attribute_names):
    frame = examples.recovery().frame
    frame["positive"] = frame.index % 3 == 0
    frame["amount"] = frame["symptoms"].where(~frame["positive"], 0)
    target = {"logistic": "positive", "hurdle": "amount"}.get(model, "symptoms")
    fit = regcore.fit(frame, target=target, predictors=["time"], model=model)
    assert_attributes(fit, f"terms rows summary notes {attribute_names}")
    if model == "lasso":
        assert_attributes(fit.tuning, "path validation")
    prediction = fit.predict(frame=pd.DataFrame({"time": [1.0]}), level=0.9)
    assert {"fitted", "extrapolated", "unseen_category"} <= set(prediction)


def test_table_has_documented_attributes():
    table = regcore.read_table(b"x,y\n1,2\n3,4\n", name="table.csv")
    assert_attributes(table, "frame lines notes types name format sheets sheet encoding separator header_row decimal")
    assert regcore.read_table(b"x,y\n1,2\n3,4\n", name="table.csv", **table.overrides).frame.equals(table.frame)


def test_choice_error_has_documented_attributes():
    with pytest.raises(regcore.ChoiceError) as raised:
        regcore.read_table(b"day,y\n01/02/2024,2\n03/04/2024,4\n", name="table.csv")
    assert_attributes(raised.value, "reason")
    assert_attributes(raised.value.choices[0], "label overrides")


def test_dataset_comparison_and_check_have_documented_attributes():
    dataset = datasets.load("auto")
    assert_attributes(dataset, "frame units source license")
    keywords = {"target": "mpg", "predictors": ["horsepower"]}
    assert_attributes(analysis.compare(dataset.frame, {"line": keywords}), "scores folds notes")
    assert analysis.fit(dataset.frame, **analysis.first_model(dataset.frame, "mpg")[0]).summary["n"] == len(
        dataset.frame
    )
    assert "ols" in analysis.suitable_models(dataset.frame["mpg"])
    check = diagnostics.diagnose(regcore.fit(dataset.frame, **keywords))["curvature"]
    assert_attributes(check, "title verdict sentence")
    assert f"{check.verdict}" == "problem"


def test_path_and_cross_validation_have_documented_attributes():
    x = np.random.default_rng(0).normal(size=(30, 2))
    path = penalties.solve_path(penalties.condense(x, x[:, 0]), [0.1], 1)
    assert_attributes(path, "weights coefficients intercepts mse objective gap unique predict")
    validation = crossval.cross_validate(
        crossval.assign_folds(30, 3, 0), lambda split: [len(split.train), len(split.test)]
    )
    assert (validation.best, validation.one_se) == (1, 1)
