"""Correct digits in the worst coefficient of NIST's linear data sets, in the worst of 21 row orders."""

import sys
import warnings
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn.linear_model import LinearRegression

import regcore
from benchmarks.tables import print_header, print_row
from tests import reference

SHUFFLE_COUNT = 20
MAX_DIGITS = 15  # The precision of the certified values.


def count_digits_by_library(frame: pd.DataFrame, case: Mapping[str, Any]) -> list[float]:
    """Fit NIST's `case` to `frame`, and return the correct digits of regcore, statsmodels and scikit-learn."""
    predictors = case["predictors"]
    degree = case["degree"] or 1
    has_intercept = case["intercept"]
    x = np.hstack([frame[predictors].to_numpy(float) ** power for power in range(1, degree + 1)])
    sklearn_fit = LinearRegression(fit_intercept=has_intercept).fit(x, frame["y"])
    estimates = [
        regcore.fit(frame, "y", predictors, degree=degree, intercept=has_intercept).terms["estimate"],
        sm.OLS(frame["y"], sm.add_constant(x) if has_intercept else x).fit().params,
        [sklearn_fit.intercept_, *sklearn_fit.coef_] if has_intercept else sklearn_fit.coef_,
    ]
    return [reference.count_correct_digits(estimate, case["parameters"]) for estimate in estimates]


def main(arguments: Sequence[str] = ()) -> None:
    """Print one row for each data set. This benchmark has no options, so `arguments` is ignored."""
    if not reference.REFERENCE_DIRECTORY.is_dir():
        print(reference.SKIP_REASON, file=sys.stderr)
        return
    warnings.simplefilter("ignore")  # The peers warn about rank.
    print_header("Set", "regcore", "statsmodels", "scikit-learn")
    for name, case in reference.load_json("nist/linear/certified.json")["datasets"].items():
        frame = reference.read_frame(f"nist/linear/{case['csv']}")
        row_orders = [frame, *(frame.sample(frac=1, random_state=seed) for seed in range(SHUFFLE_COUNT))]
        digits = [count_digits_by_library(ordered_frame, case) for ordered_frame in row_orders]
        print_row(name, *np.min(digits, axis=0).clip(0, MAX_DIGITS).tolist())
