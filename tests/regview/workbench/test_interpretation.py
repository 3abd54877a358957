"""The equations and sentences that describe a fit."""

import re

import numpy as np
import pandas as pd
import pytest
from scipy import stats

from regcore import ModelSpec
from regcore.project import Analysis, DataFile, FileSource
from regview.workbench.equations import format_equations
from regview.workbench.interpretation import interpret_terms, summarize_fit

X = np.arange(1.0, 9)
KIND = np.array(list("ab") * 4)


def make_analysis(y, predictors=("x", "kind"), x=X, **keywords):
    frame = pd.DataFrame({"x": x, "kind": np.resize(KIND, len(x)), "y": y})
    table = DataFile(FileSource("table.parquet"), frame.to_parquet()).table
    return Analysis(table, ModelSpec.from_keywords(target="y", predictors=predictors, **keywords))


def test_linear_model_with_category():
    analysis = make_analysis(-5 + 2 * X - 3 * (KIND == "b"))
    assert format_equations(analysis.fit) == ["y = −5 + 2 × x − 3 × [kind=b]"]
    assert interpret_terms(analysis) == [
        "With x at 0 and kind at a, predicted y is −5. No row is like that, so it only anchors the equation.",
        "For each extra unit of x, predicted y is 2 higher.",
        "Where kind is b rather than a, predicted y is 3 lower.",
    ]


@pytest.mark.parametrize(
    ("y", "keywords", "expected"),
    [
        (1.2**X, {"log": ["y"]}, "For each extra unit of x, typical y is 20% higher."),
        (X**2, {"log": ["x", "y"]}, "For each 10% rise in x, typical y is 21% higher."),
        (0.25**X, {"log": ["y"]}, "For each extra unit of x, typical y is divided by 4."),
        (X**2, {"degree": 2}, "Part of a curve in x. Read the whole curve from its effect plot."),
        (X * (1 + (KIND == "b")), {"interactions": [("x", "kind")]}, "x, with kind at a, predicted y is 1 higher."),
    ],
)
def test_slope_is_interpreted_on_transformed_scale(y, keywords, expected):
    assert interpret_terms(make_analysis(y, **keywords))[1].endswith(expected)


def test_logistic_coefficient_is_interpreted_as_odds_ratio():
    analysis = make_analysis([0, 0, 0, 1, 0, 1, 1, 1], ["kind"], model="logistic")
    assert interpret_terms(analysis)[1] == (
        "Where kind is b rather than a, the odds that y is 1 are multiplied by 9. "
        "The 95% interval also allows for no effect at all."
    )


def test_equation_in_calendar_years_reproduces_fitted_values():
    years = np.arange(1995.0, 2025)
    fit = make_analysis(np.sin(years / 5), ["x"], years, degree=3).fit
    texts = re.findall(r"(−? ?[\d.]+(?:e[-+]\d+)?)(?: × x(?:\^\d)?)?", format_equations(fit)[0])
    polynomial = np.polynomial.Polynomial([float(text.replace("−", "-").replace(" ", "")) for text in texts])
    np.testing.assert_allclose(polynomial(years), fit.rows["fitted"], atol=0.02)


@pytest.mark.parametrize(
    ("x", "expected"),
    [
        (X / 32, "For each extra 0.1 of x, predicted y is 4 higher."),
        (X % 2, "Where x is 1 rather than 0, predicted y is 40 higher."),
        (1 + X % 2, "For each extra unit of x, predicted y is 40 higher."),
    ],
)
def test_slope_step_is_within_predictor_range(x, expected):
    assert interpret_terms(make_analysis(40 * x, ["x"], x))[1] == expected


def test_equation_reports_terms_that_diverge_under_separation():
    (equation,) = format_equations(make_analysis([0, 1, 0, 0, 0, 1, 0, 0], model="logistic").fit)
    assert equation.endswith("× x + terms with no finite estimate")


def test_summary_reports_insignificant_f_test():
    y = np.sin(X * X)
    assert summarize_fit(make_analysis(y, ["x"])).endswith(f"chance (p = {stats.linregress(X, y).pvalue:.2f}).")
    assert "chance" not in summarize_fit(make_analysis(X + y / 9, ["x"]))
