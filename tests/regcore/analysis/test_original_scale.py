import numpy as np
import pandas as pd
import pytest

import regcore
from regcore.analysis import predict

NEW_ROWS = pd.DataFrame({"x": [0.5, 9.0]})


def generate_lognormal(seed, row_count):
    rng = np.random.default_rng(seed)
    x = rng.uniform(0, 1, row_count)
    return pd.DataFrame({"x": x, "y": np.exp(1 + 2 * x + rng.normal(0, 0.7, row_count))})


def test_back_transformed_mean_is_unbiased_with_nominal_coverage():
    true_mean = np.exp(2 + 0.7**2 / 2)
    fits = (regcore.fit(generate_lognormal(seed, 200), "y", log=["y"]) for seed in range(150))
    predictions = pd.DataFrame([predict(fit, NEW_ROWS).iloc[0] for fit in fits])
    assert predictions["fitted"].mean() == pytest.approx(true_mean, rel=0.015)
    assert 0.9 <= ((predictions["conf_low"] < true_mean) & (true_mean < predictions["conf_high"])).mean() <= 0.99


def test_quantiles_are_exponentiated_and_flags_are_unchanged():
    frame = generate_lognormal(0, 50)
    mean, median = (regcore.fit(frame, "y", model=model, log=["y"]) for model in ("ols", "quantile"))
    np.testing.assert_allclose(predict(mean, NEW_ROWS)["pred_high"], np.exp(mean.predict(NEW_ROWS)["pred_high"]))
    np.testing.assert_allclose(predict(median, NEW_ROWS)["fitted"], np.exp(median.predict(NEW_ROWS)["fitted"]))
    assert predict(mean, NEW_ROWS)["extrapolated"].tolist() == [False, True]


def test_overflow_gives_nan():
    assert predict(regcore.fit(generate_lognormal(0, 50), "y", log=["y"]), NEW_ROWS * 1e6)["fitted"].isna().all()
