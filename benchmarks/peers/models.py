"""The statsmodels, scikit-learn and SciPy counterparts of each model, with their default settings."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import partial
from operator import attrgetter
from typing import Any

import numpy as np
import pandas as pd
import statsmodels.api as sm
from scipy import special
from scipy.optimize import curve_fit
from sklearn import linear_model
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import StandardScaler
from sklearn.tree import DecisionTreeRegressor

from regcore.linalg.arrays import FloatArray

type PredictFunction = Callable[[Any], Any]
type Peer = Callable[[Any, Any], PredictFunction]  # Fits predictors and a target, as arrays or as pandas objects.


class TargetKind(Enum):
    CONTINUOUS = auto()
    BINARY = auto()
    ZERO_INFLATED = auto()
    DECAY = auto()


@dataclass(frozen=True)
class Case:
    """A model's peers, and the `keywords` that make `regcore.fit` match them."""

    target_kind: TargetKind
    equivalent_peer: Peer
    minimal_peers: Sequence[Peer]
    keywords: Mapping[str, Any] = field(default_factory=dict)


def make_sklearn_peer(*steps: Any) -> Peer:
    """Return a peer that fits the estimator, or the pipeline, in `steps`."""
    estimator = make_pipeline(*steps) if len(steps) > 1 else steps[0]
    return lambda x, y: estimator.fit(x, y).predict


def make_estimates_peer(model_class: Callable[..., Any], **fit_options: Any) -> Peer:
    """Return a peer that computes only the coefficients of statsmodels' `model_class`, with `fit_options`."""

    def fit_model(x: FloatArray, y: FloatArray) -> PredictFunction:
        coefficients = np.asarray(model_class(y, sm.add_constant(x)).fit(**fit_options).params)
        return lambda new_x: new_x @ coefficients[1:] + coefficients[0]

    return fit_model


def make_inference_peer(
    model_class: Callable[..., Any], *attributes: str, has_intervals: bool = True, **fit_options: Any
) -> Peer:
    """Return a peer that fits statsmodels' `model_class` with `fit_options`, and reads its tests and lazy `attributes`.

    Its predictions include intervals if `has_intervals`.
    """

    def fit_model(x: pd.DataFrame, y: pd.Series) -> PredictFunction:
        result = model_class(y, x.assign(const=1.0)).fit(**fit_options)
        attrgetter("bse", "pvalues", "fittedvalues", *attributes)(result)
        result.conf_int()
        if model_class is sm.OLS:  # Externally studentized residuals are omitted: statsmodels refits for each row.
            attrgetter("hat_matrix_diag", "resid_studentized_internal", "cooks_distance")(result.get_influence())
        if has_intervals:
            return lambda new_x: result.get_prediction(new_x.assign(const=1.0)).summary_frame()
        return lambda new_x: result.predict(new_x.assign(const=1.0))

    return fit_model


def make_residuals_peer(peer: Peer) -> Peer:
    """Return `peer` extended to compute its residuals."""

    def fit_model(x: pd.DataFrame, y: pd.Series) -> PredictFunction:
        predict = peer(x, y)
        _ = y - predict(x)
        return predict

    return fit_model


def make_log1p_peer(peer: Peer) -> Peer:
    """Return `peer` applied to log(1 + y)."""
    return lambda x, y: peer(x, np.log1p(y))


def make_hurdle_peer(probability_peer: Peer, amount_peer: Peer) -> Peer:
    """Return a peer that fits `probability_peer` to y > 0, and `amount_peer` to the positive rows."""

    def fit_model(x: Any, y: Any) -> PredictFunction:
        predict_probability = probability_peer(x, (y > 0).astype(float))
        predict_amount = amount_peer(x[y > 0], y[y > 0])
        return lambda new_x: (predict_probability(new_x), predict_amount(new_x))

    return fit_model


def evaluate_decay(t: FloatArray, a: float, k: float, c: float) -> FloatArray:
    """Return `a` exp(-`k` `t`) + `c`."""
    return a * np.exp(-k * t) + c


def fit_decay(x: FloatArray, y: FloatArray) -> PredictFunction:
    """Fit `evaluate_decay` to the first column of `x` and `y`, without inference."""
    parameters, _ = curve_fit(evaluate_decay, x[:, 0], y, p0=[1, 1, 0])
    return lambda new_x: evaluate_decay(new_x[:, 0], *parameters)


def fit_decay_with_inference(x: pd.DataFrame, y: pd.Series) -> PredictFunction:
    """Fit `evaluate_decay` to `x` and `y`, and derive tests and intervals from SciPy's covariance."""
    t = x["x0"].to_numpy()
    residual_df = len(y) - 3
    parameters, covariance = curve_fit(evaluate_decay, t, y, p0=[1, 1, 0])
    residuals = y - evaluate_decay(t, *parameters)
    residual_variance = residuals @ residuals / residual_df
    std_errors = np.sqrt(covariance.diagonal())
    critical_value = special.stdtrit(residual_df, 0.975)
    p_values = 2 * special.stdtr(residual_df, -abs(parameters / std_errors))
    pd.DataFrame({"estimate": parameters, "std_error": std_errors, "p_value": p_values})

    def predict_with_intervals(new_x: pd.DataFrame) -> pd.DataFrame:
        a, k, c = parameters
        new_t = new_x["x0"].to_numpy()
        exponential = np.exp(-k * new_t)
        fitted = a * exponential + c
        jacobian = np.array([exponential, -a * new_t * exponential, np.ones(len(new_t))])
        mean_variance = (covariance @ jacobian * jacobian).sum(axis=0)
        confidence_margin = critical_value * np.sqrt(mean_variance)
        prediction_margin = critical_value * np.sqrt(mean_variance + residual_variance)
        return pd.DataFrame(
            {
                "fitted": fitted,
                "conf_low": fitted - confidence_margin,
                "conf_high": fitted + confidence_margin,
                "pred_low": fitted - prediction_margin,
                "pred_high": fitted + prediction_margin,
            }
        )

    return predict_with_intervals


def _make_sklearn_case(*steps: Any, **keywords: Any) -> Case:
    peer = make_sklearn_peer(*steps)
    return Case(TargetKind.CONTINUOUS, make_residuals_peer(peer), [peer], keywords)


def _make_glm_peer(family: Any) -> Peer:
    return make_inference_peer(partial(sm.GLM, family=family), "resid_response", "deviance")


_LOG_LINK = sm.families.links.Log()
_OLS_CASE = Case(
    TargetKind.CONTINUOUS,
    make_inference_peer(sm.OLS, "resid", "rsquared", "f_pvalue", "aic"),
    [make_estimates_peer(sm.OLS), make_sklearn_peer(linear_model.LinearRegression())],
)
_LOGISTIC_CASE = Case(
    TargetKind.BINARY,
    make_inference_peer(sm.Logit, "resid_response", "aic", disp=0),
    [make_estimates_peer(sm.Logit, disp=0), make_sklearn_peer(linear_model.LogisticRegression(C=np.inf))],
)
CASES = frozendict(
    ols=_OLS_CASE,
    ridge=_make_sklearn_case(StandardScaler(), linear_model.Ridge(), penalty=0.02),
    lasso=_make_sklearn_case(StandardScaler(), linear_model.Lasso(0.01), penalty=0.02),
    elastic_net=_make_sklearn_case(StandardScaler(), linear_model.ElasticNet(0.015, l1_ratio=1 / 3), penalty=0.02),
    huber=Case(
        TargetKind.CONTINUOUS,
        make_inference_peer(sm.RLM, "resid", has_intervals=False),
        [make_estimates_peer(sm.RLM), make_sklearn_peer(linear_model.HuberRegressor())],
    ),
    quantile=Case(
        TargetKind.CONTINUOUS, make_residuals_peer(make_estimates_peer(sm.QuantReg)), [make_estimates_peer(sm.QuantReg)]
    ),
    logistic=_LOGISTIC_CASE,
    log1p=Case(
        TargetKind.ZERO_INFLATED,
        make_log1p_peer(_OLS_CASE.equivalent_peer),
        [make_log1p_peer(peer) for peer in _OLS_CASE.minimal_peers],
    ),
    tweedie=Case(
        TargetKind.ZERO_INFLATED,
        _make_glm_peer(sm.families.Tweedie(_LOG_LINK, 1.5)),
        [make_sklearn_peer(linear_model.TweedieRegressor(power=1.5, alpha=0))],
    ),
    hurdle=Case(
        TargetKind.ZERO_INFLATED,
        make_hurdle_peer(_LOGISTIC_CASE.equivalent_peer, _make_glm_peer(sm.families.Gamma(_LOG_LINK))),
        [
            make_hurdle_peer(peer, make_sklearn_peer(linear_model.GammaRegressor(alpha=0)))
            for peer in _LOGISTIC_CASE.minimal_peers
        ],
    ),
    exponential=Case(TargetKind.DECAY, fit_decay_with_inference, [fit_decay]),
    curve=Case(
        TargetKind.DECAY,
        fit_decay_with_inference,
        [fit_decay],
        {"expression": "a*exp(-k*x) + c", "start": {"a": 1, "k": 1, "c": 0}},
    ),
    tree=_make_sklearn_case(DecisionTreeRegressor(max_depth=3, min_samples_leaf=5)),
)
