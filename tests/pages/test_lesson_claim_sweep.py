"""Checks each recognized claim in a sentence against the readouts, across data sets and control ranges."""

import re
from collections import Counter

import numpy as np
import pytest

from regcore import DataError
from regview.catalog import PAGES
from regview.formatting import format_number
from tests.page_driver import INVALID_NUMBER_PATTERN
from tests.pages.claim_helpers import NUMBER, UPLOADS, get_values, iter_frames, list_texts, open_view, parse_displayed

pytestmark = pytest.mark.exhaustive

GROUPED_YEAR_PATTERN = re.compile(r"(?<![\d,}])[12](,|\{,\})\d{3}(?![\d,{]| rows| validation)")
SETTINGS = {
    ("descent", "race"): [{"standardize": 1, "rate": rate} for rate in (0.01, 0.6, 1.01, 1.2)],
    ("descent", "path"): [{"standardize": 1, "rate": rate} for rate in (0.01, 0.9, 1.01)],
    ("polynomial", "degree"): [{"ridge": 0.001}, {"ridge": 10}],
    ("regularization", "geometry"): [{"method": "ridge"}],
    ("trees", "depth"): [{"leaf": 5}],
}


def is_rounding_of(text, value):
    """Return whether `text` is `value` to the digits that it shows."""
    return parse_displayed(text) in {parse_displayed(format_number(value, digits)) for digits in range(2, 16)}


def quote(label):
    """Return a check that a claim's first group is the readout `label`."""
    return lambda match, values, series: is_rounding_of(match[1], values[label])


def get_race_errors(values):
    return {label: value for label, value in values.items() if label.endswith(", MSE")}


def check_race_ranking(match, values, series):
    errors = get_race_errors(values)
    is_ordered = all(errors[f"{match[1]}, MSE"] <= error <= errors[f"{match[2]}, MSE"] for error in errors.values())
    return is_ordered and max(errors.values()) < 1000 * series[0]["Batch, MSE"]


def check_race_divergence(match, values, series):
    names = {label.removesuffix(", MSE") for label, error in get_race_errors(values).items() if error == "diverged"}
    return set(re.split(", | and ", match[1])) == names


def check_prediction_range(match, values, series):
    predictions = [value for label, value in values.items() if label != "Truth"]
    return is_rounding_of(match[1], np.nanmin(predictions)) and is_rounding_of(match[2], np.nanmax(predictions))


def compare_with_lowest(label, is_lowest):
    """Return a check that the readout `label` is, or with `is_lowest` False is not, the lowest along the slider."""
    return lambda match, values, series: (values[label] <= min(other[label] for other in series)) == is_lowest


def check_overfitting(match, values, series):
    best = series[int(match[1])]
    return values["Training MSE"] < best["Training MSE"] and values["Validation MSE"] > best["Validation MSE"]


def check_underfitting(match, values, series):
    best = series[int(match[1])]
    return values["Training MSE"] > best["Training MSE"] and values["Validation MSE"] > best["Validation MSE"]


def check_tree_overfitting(match, values, series):
    best = series[int(match[1])]
    return values["Training RMSE"] < best["Training RMSE"] and values["Validation RMSE"] > best["Validation RMSE"]


def check_tradeoff_rise(match, values, series):
    totals = [other["Bias² + variance"] for other in series]
    return is_rounding_of(match[1], min(totals)) and totals[-1] > min(totals)


# By lesson: a claim's pattern, and a check of its match, the frame's readouts, and the readouts of all frames.
CLAIMS = {
    "descent": {
        r"star, (\S+) has the lowest MSE now and (\S+) the highest": check_race_ranking,
        r"^([\w, -]+) diverged\. ": check_race_divergence,
        r"has risen from": lambda match, values, series: values["MSE"] > series[0]["MSE"],
        r"every step goes downhill": lambda match, values, series: values["MSE"] <= series[0]["MSE"],
    },
    "polynomial": {
        r"has the lowest validation error": compare_with_lowest("Validation MSE", True),
        r"^Overfitting.* at degree (\d+)": check_overfitting,
        r"too stiff.* at degree (\d+)": check_underfitting,
        rf"validation error (?:is|of) ({NUMBER})": quote("Validation MSE"),
        r"average error is lowest at degree (\d+)": quote("Best degree"),
        r"^Bias dominates": lambda match, values, series: values["Bias²"] > values["Variance"],
        r"^Variance outweighs": lambda match, values, series: values["Bias²"] <= values["Variance"],
    },
    "exponential": {
        rf"predictions run from ({NUMBER}) to ({NUMBER})": check_prediction_range,
        rf"mean reaches .* = ({NUMBER})": quote("Time to level"),
        rf"SSE falls from {NUMBER} to ({NUMBER})": quote("SSE"),
        rf"(?:halves|doubles) every {NUMBER}(.)": lambda match, values, series: match[1] == " ",
    },
    "logistic": {
        rf"has probability ({NUMBER})": quote("Probability"),
        r"multiplies the odds by (\S+)\.$": lambda match, values, series: parse_displayed(match[1]) != 1,
        r"finds (\d+) of the (\d+)": lambda match, values, series: int(match[1]) / int(match[2]) == values["Recall"],
        r"gets (\d+) of (\d+) rows wrong": (
            lambda match, values, series: np.isclose(1 - int(match[1]) / int(match[2]), values["Accuracy"])
        ),
    },
    "regularization": {
        r"lowest here": compare_with_lowest("Validation MSE", True),
        r"lowest with a": compare_with_lowest("Validation MSE", False),
        r"^The ellipse touches a corner.* so (β.) is exactly 0": lambda match, values, series: values[match[1]] == 0,
        rf"to ({NUMBER}) at λ = {NUMBER}, then rises": check_tradeoff_rise,
    },
    "rainfall": {
        r"“Least squares”.* below zero": lambda match, values, series: values["Least squares"] < 0,
        r"All are possible": lambda match, values, series: values["Least squares"] >= 0,
        rf"average ({NUMBER}).* overall": quote("Two-part"),
    },
    "metrics": {
        rf"RMSE from {NUMBER} to ({NUMBER})": quote("RMSE"),
        r"R² is below zero": lambda match, values, series: values["R²"] < 0,
        rf"and ({NUMBER}) on the rest": quote("Test R²"),
        r"at most (\d+)% of the points under": (
            lambda match, values, series: int(values["Points below the line"].rstrip("%")) <= int(match[1])
        ),
    },
    "trees": {
        r"has the lowest validation error": compare_with_lowest("Validation RMSE", True),
        r"too coarse": compare_with_lowest("Validation RMSE", False),
        r"lower than at depth (\d+) but validation": check_tree_overfitting,
        r"the (tree|line) does better": (
            lambda match, values, series: (values["Tree's RMSE"] < values["Line's RMSE"]) == (match[1] == "tree")
        ),
        r"No split does better": lambda match, values, series: np.isclose(values["Your SSE"], values["Best SSE"]),
    },
    "linear": {},
}


def iter_views(path):
    """Yield each view of the lesson `path` on its default data and on every upload that suits it."""
    for view_name in PAGES[path].views:
        for link in [{}, *SETTINGS.get((path, view_name), [])]:
            for upload in [None, *UPLOADS.values()]:
                try:
                    yield open_view(path, upload, view=view_name, **link)
                except DataError:
                    assert upload


@pytest.mark.parametrize("path", CLAIMS)
def test_claims_match_readouts(path):
    match_counts = Counter()
    for view in iter_views(path):
        frames = [frame for _, frame in iter_frames(view)]
        series = [get_values(frame) for frame in frames]
        assert not GROUPED_YEAR_PATTERN.search(view.context.render_math())
        for frame, values in zip(frames, series, strict=True):
            for text in list_texts(frame):
                assert not GROUPED_YEAR_PATTERN.search(text)
                assert not INVALID_NUMBER_PATTERN.search(text)
            for pattern, check_claim in CLAIMS[path].items():
                if match := re.search(pattern, frame.sentence):
                    match_counts[pattern] += 1
                    assert check_claim(match, values, series), (frame.sentence, values)
    assert match_counts.keys() == CLAIMS[path].keys()
