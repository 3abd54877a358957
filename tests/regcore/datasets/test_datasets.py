import numpy as np
import pytest
from numpy.testing import assert_allclose

import regcore
from regcore import datasets, examples
from tests import reference


@pytest.mark.parametrize("name", datasets.TITLES)
def test_dataset_has_attribution_and_its_declared_columns(name):
    dataset = datasets.load(name)
    assert all([dataset.about, dataset.source, dataset.license])
    assert {dataset.target, *dataset.predictors, *dataset.units} <= set(dataset.frame)


@pytest.mark.parametrize(
    ("name", "column", "reference_name", "reference_column"),
    [
        ("wages", "wage", "cps1985_wages", "wage"),
        ("longley", "gnp", "longley", "gnp"),
        ("laguardia", "rain", "laguardia_rain_2013", "precip_mm"),
    ],
)
def test_columns_match_independent_copies(name, column, reference_name, reference_column):
    assert_allclose(
        datasets.load(name).frame[column],
        reference.read_frame(f"datasets/{reference_name}.csv")[reference_column],
        atol=0.006,
    )


def test_generated_examples_have_the_expected_fits():
    assert_allclose(
        regcore.fit(examples.curved().frame, "y", degree=2).terms["estimate"], [2.21405257, 2.95007469, -0.49682642]
    )
    errors = [regcore.fit(examples.sine().frame, "y", degree=degree).summary["rss"] / 25 for degree in (1, 4, 15)]
    assert_allclose(errors, [0.318872234, 0.030099706, 0.015372890])
    assert_allclose(regcore.fit(examples.descent().frame, "y").terms["estimate"], [2.89739945, 2.01532592])
    rain = regcore.fit(examples.rainfall().frame, "rain")
    assert (np.round(rain.summary["r2"], 6), (rain.rows["fitted"] < 0).sum()) == (0.498698, 49)
