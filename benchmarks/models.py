"""Times `regcore.fit` and `predict` against peers: `python -m benchmarks models [MODEL | shapes | headlines ...]`.

An equivalent peer ("Same from a peer") starts from the data frame and computes the same results: tests, influence and
intervals where the model has them. The minimal peer ("Bare peer") is the fastest at estimates alone, from ready arrays.
"""

import time
import tracemalloc
import warnings
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import product
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from sklearn import linear_model
from sklearn.preprocessing import PolynomialFeatures, StandardScaler
from threadpoolctl import threadpool_limits

import regcore
from benchmarks.peers.models import CASES, PredictFunction, TargetKind, make_sklearn_peer
from benchmarks.tables import print_header, print_row
from regcore import examples, generalization
from regcore.linalg.arrays import FloatArray

SIZES = ((50, 3), (5_000, 12), (500_000, 12))  # Rows and predictors.
TIME_COLUMNS = ("Rows", "Fit, ms", "Same from a peer", "Bare peer", "Predict, ms", "Same from a peer", "Bare peer")
MIN_RUN_COUNT = 2
MAX_RUN_COUNT = 40
TIME_BUDGET_MS = 500

type FrameTransform = Callable[[pd.DataFrame], pd.DataFrame]


@dataclass(frozen=True)
class TableVariant:
    """A kind of predictor table. `transform` makes it; regcore gets `keywords`, and a peer must `encode` it."""

    predictor_count: int
    transform: FrameTransform = lambda x: x
    encode: FrameTransform = lambda x: x
    keywords: Mapping[str, Any] = field(default_factory=dict)


def bin_two_columns(x: pd.DataFrame) -> pd.DataFrame:
    """Replace the first two columns of `x` with text columns of 3 and 8 levels."""
    return x.assign(
        x0=pd.qcut(x["x0"], 3, list("abc")).astype(str), x1=pd.qcut(x["x1"], 8, list("abcdefgh")).astype(str)
    )


TABLE_VARIANTS = frozendict(
    {
        "Two text columns": TableVariant(6, bin_two_columns, partial(pd.get_dummies, drop_first=True, dtype=float)),
        "Degree 4": TableVariant(
            3,
            encode=lambda x: pd.concat([(x**power).add_suffix(f"^{power}") for power in range(1, 5)], axis=1),
            keywords={"degree": 4},
        ),
        "Interactions": TableVariant(
            6,
            encode=lambda x: x.assign(p=x["x0"] * x["x1"], q=x["x2"] * x["x3"]),
            keywords={"interactions": [("x0", "x1"), ("x2", "x3")]},
        ),
        "Missing values": TableVariant(
            8, lambda x: x.mask(np.random.default_rng(0).random(x.shape) < 0.01), pd.DataFrame.dropna
        ),
        "Integers and float32": TableVariant(
            8, lambda x: (10 * x).astype(np.float32).astype({"x0": int, "x1": np.int16}), lambda x: x.astype(float)
        ),
        "80 columns": TableVariant(80),
    }
)


def generate_data(target_kind: TargetKind, n: int, p: int) -> tuple[FloatArray, FloatArray, pd.DataFrame]:
    """Return `n` rows of `p` correlated predictors and a target of `target_kind`, as x, y and one data frame."""
    rng = np.random.default_rng([n, p])
    z = rng.normal(size=(n, p)) + 0.7 * rng.normal(size=(n, 1))
    x = z * rng.uniform(0.5, 4, p) + rng.normal(size=p)
    signal = z @ rng.normal(size=p) / np.sqrt(p)
    is_positive = signal + rng.logistic(size=n) > 0
    if target_kind is TargetKind.DECAY:
        x = rng.uniform(0, 9, (n, 1))
        y = 6 * np.exp(-0.6 * x[:, 0]) + 2 + rng.normal(0, 0.3, n)
    else:
        targets = {
            TargetKind.CONTINUOUS: signal + rng.standard_t(5, n),
            TargetKind.BINARY: is_positive.astype(float),
            TargetKind.ZERO_INFLATED: is_positive * rng.gamma(2, np.exp(signal / 2)),
        }
        y = targets[target_kind]
    return x, y, pd.DataFrame(x).add_prefix("x").assign(y=y)


def measure_min_time[T](function: Callable[[], T]) -> tuple[float, T]:
    """Call `function` repeatedly. Return its minimum time in milliseconds, and its last result."""
    times_ms: list[float] = []
    while len(times_ms) < MIN_RUN_COUNT or (len(times_ms) < MAX_RUN_COUNT and sum(times_ms) < TIME_BUDGET_MS):
        start_time = time.perf_counter()
        result = function()
        times_ms.append(1000 * (time.perf_counter() - start_time))
    return min(times_ms), result


def measure_peak_megabytes(function: Callable[[], object]) -> float:
    """Return the peak memory that `function` allocates."""
    tracemalloc.start()
    function()
    _, peak_bytes = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak_bytes / 1e6


def compare_model(model: str, row_count: int, variant: TableVariant) -> list[str]:
    """Time `model` and its peers on `row_count` rows of `variant`, and return the cells for `TIME_COLUMNS`."""
    case = CASES[model]
    _, _, generated_frame = generate_data(case.target_kind, row_count, variant.predictor_count)
    predictors = variant.transform(generated_frame.drop(columns="y"))
    target = generated_frame["y"]
    frame = predictors.assign(y=target)
    encoded_predictors = variant.encode(predictors)
    x = encoded_predictors.to_numpy()
    y = target[encoded_predictors.index].to_numpy()

    def fit_equivalent_peer() -> PredictFunction:
        encoded = variant.encode(predictors)
        return case.equivalent_peer(encoded, target if len(encoded) == row_count else target[encoded.index])

    fit_ms, fit = measure_min_time(partial(regcore.fit, frame, "y", model=model, **case.keywords, **variant.keywords))
    equivalent_fit_ms, predict_equivalent = measure_min_time(fit_equivalent_peer)
    minimal_fits = [measure_min_time(partial(peer, x, y)) for peer in case.minimal_peers]
    minimal_fit_ms = min(time_ms for time_ms, _ in minimal_fits)
    predict_ms, _ = measure_min_time(partial(fit.predict, predictors))
    equivalent_predict_ms, _ = measure_min_time(lambda: predict_equivalent(variant.encode(predictors)))
    minimal_predict_ms = min(measure_min_time(partial(predict, x))[0] for _, predict in minimal_fits)
    return [
        f"{row_count:,}",
        *_format_times(fit_ms, equivalent_fit_ms, minimal_fit_ms),
        *_format_times(predict_ms, equivalent_predict_ms, minimal_predict_ms),
    ]


def run_model_benchmarks(models: Sequence[str]) -> None:
    """Compare each of `models` at every size."""
    print_header("Model", *TIME_COLUMNS)
    for model, (row_count, predictor_count) in product(models, SIZES):
        print_row(f"`{model}`", *compare_model(model, row_count, TableVariant(predictor_count)))


def run_variant_benchmarks() -> None:
    """Compare three models on each of `TABLE_VARIANTS`."""
    print_header("Table", "Model", *TIME_COLUMNS)
    for title, model, row_count in product(TABLE_VARIANTS, ["ols", "lasso", "logistic"], [2_000, 100_000]):
        print_row(title, f"`{model}`", *compare_model(model, row_count, TABLE_VARIANTS[title]))


def run_headline_benchmarks() -> None:
    """Compare time and memory on four large jobs."""
    print_header("Job", "Ours, ms", "Peer", "Peer, ms", "Ratio", "Our peak, MB", "Peer's peak, MB")
    sine = examples.sine()
    assert sine.truth is not None
    _compare_job(
        "Bias and variance, 15 degrees × 200 resamples",
        partial(generalization.bias_variance, sine.frame["x"].to_numpy(), sine.truth, 15, 200),
        "A pipeline loop",
        partial(_compute_sklearn_variances, sine),
    )
    x, y, frame = generate_data(TargetKind.CONTINUOUS, 1_000_000, 20)
    _compare_job(
        "Least squares with inference and influence, 1,000,000 × 20",
        partial(regcore.fit, frame, "y"),
        "statsmodels",
        partial(_compute_statsmodels_influence, x, y),
    )
    x, y, frame = generate_data(TargetKind.BINARY, 500_000, 20)
    _compare_job(
        "Logistic with inference, 500,000 × 20",
        partial(regcore.fit, frame, "y", model="logistic"),
        "statsmodels",
        lambda: sm.Logit(y, sm.add_constant(x)).fit(disp=0).bse,
    )
    x, y, frame = generate_data(TargetKind.CONTINUOUS, 100_000, 50)
    _compare_job(
        "Lasso with 10-fold cross-validation, 100,000 × 50",
        partial(regcore.fit, frame, "y", model="lasso"),
        "`LassoCV`",
        partial(make_sklearn_peer(StandardScaler(), linear_model.LassoCV(cv=10)), x, y),
    )


def main(arguments: Sequence[str] = ()) -> None:
    """Run the models and the groups "shapes" and "headlines" that `arguments` names, or all of them."""
    warnings.simplefilter("ignore")  # The peers warn about convergence.
    threadpool_limits(1)  # As in the app. With more threads, the peers' two BLAS libraries contend.
    models = [name for name in arguments or CASES if name in CASES]
    if models:
        run_model_benchmarks(models)
    if not arguments or "shapes" in arguments:
        run_variant_benchmarks()
    if not arguments or "headlines" in arguments:
        run_headline_benchmarks()


def _compare_job(title: str, run_regcore: Callable[[], object], peer_name: str, run_peer: Callable[[], object]) -> None:
    regcore_ms, _ = measure_min_time(run_regcore)
    peer_ms, _ = measure_min_time(run_peer)
    peak_megabytes = [measure_peak_megabytes(run_regcore), measure_peak_megabytes(run_peer)]
    print_row(title, regcore_ms, peer_name, peer_ms, f"{peer_ms / regcore_ms:,.1f}×", *peak_megabytes)


def _compute_statsmodels_influence(x: FloatArray, y: FloatArray) -> tuple[Any, Any]:
    result = sm.OLS(y, sm.add_constant(x)).fit()
    return result.bse, result.get_influence().cooks_distance


def _compute_sklearn_variances(dataset: examples.Dataset) -> list[FloatArray]:
    assert dataset.truth is not None
    x = dataset.frame[["x"]].to_numpy()
    samples = dataset.truth.mean(x.T) + dataset.truth.noise(np.random.default_rng(0), np.tile(x.T, (200, 1)))
    peers = (make_sklearn_peer(PolynomialFeatures(degree), linear_model.LinearRegression()) for degree in range(1, 16))
    return [np.var([fit_peer(x, y)(x) for y in samples], axis=0) for fit_peer in peers]


def _format_times(regcore_ms: float, *peer_times_ms: float) -> list[str]:
    peer_cells = [f"{_format_milliseconds(time_ms)} ({time_ms / regcore_ms:,.1f}×)" for time_ms in peer_times_ms]
    return [_format_milliseconds(regcore_ms), *peer_cells]


def _format_milliseconds(time_ms: float) -> str:
    if time_ms < 2:
        return f"{time_ms:.2f}"
    return f"{time_ms:.1f}" if time_ms < 20 else f"{time_ms:,.0f}"
