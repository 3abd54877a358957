"""The standard errors that suit a model's residuals: clustered, serially correlated, robust, quasi or classical.

Each choice rests on a preliminary test. A missed dependence costs far more than a needless correction, so a test is
lenient where the table's structure makes the dependence likely and the test has little power.
"""

from collections.abc import Mapping
from contextlib import suppress
from copy import replace
from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from regcore import api
from regcore.analysis.dependence import (
    GroupCandidate,
    TimeCandidate,
    build_group_candidate,
    compute_group_test,
    find_time_candidate,
)
from regcore.design import CategoricalVariable
from regcore.diagnostics.autocorrelation import check_autocorrelation, compute_durbin_watson
from regcore.diagnostics.curvature import check_curvature
from regcore.diagnostics.generalized import check_overdispersion
from regcore.diagnostics.groups import MIN_CLUSTER_COUNT
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace, build_residual_space
from regcore.diagnostics.spread import has_unequal_spread
from regcore.diagnostics.verdicts import MIN_RESIDUAL_DF, SIGNIFICANCE_LEVEL
from regcore.errors import DataError
from regcore.limits import LOCAL, Limits
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.common.glm_errors import QUASI
from regcore.models.common.least_squares import fit_ols
from regcore.models.ols import LeastSquaresFit
from regcore.models.result import Fit
from regcore.models.spec import ModelSpec

INFERENCE_KEYWORDS = frozenset({"covariance", "cluster", "lags", "autocorrelation"})
MAX_TESTED_ROWS = 200_000

_SAMPLE_BLOCK_COUNT = 20
_FEW_UNITS_LEVEL = 0.2
_SHORT_SERIES_LEVEL = 0.1
_DEFAULT_LEVEL = 0.05
_SHORT_SERIES_LENGTH = 50
# Below these effect sizes, classical standard errors are off by about 5% or less.
_MIN_VARIANCE_RATIO = 1.1
_MIN_CORRELATION = 0.05
_MIN_CURVATURE_FRACTION = 0.5


@dataclass(frozen=True)
class InferenceChoice:
    """`keywords` for `regcore.fit`, empty for classical errors, and a `message` that names them and their reason.

    `group` and `time` are the columns, if any, by which cross-validation must split the rows.
    `is_label` says that the values of `group` are arbitrary, and so have no use as a numeric predictor.
    """

    keywords: Mapping[str, Any] = frozendict()
    message: str = ""
    group: str | None = None
    time: str | None = None
    is_label: bool = False


def choose_inference(
    frame: pd.DataFrame, model: ModelSpec, limits: Limits = LOCAL, max_rows: int = MAX_TESTED_ROWS
) -> InferenceChoice:
    """Return the inference for `model` on `frame`, from a classical fit to at most `max_rows` rows within `limits`.

    The choice is empty if `model` offers none, or if its residuals cannot be tested.
    """
    if not supports_inference_choice(model):
        return InferenceChoice()
    frame = _sample_blocks(frame, max_rows)
    try:
        fit = api.fit_spec(frame, remove_inference(model), limits=limits)
    except DataError:  # The caller's own fit reports it.
        return InferenceChoice()
    residuals = _build_residuals(fit)
    if residuals is None or residuals.is_exact_fit or residuals.df < MIN_RESIDUAL_DF:
        return InferenceChoice()
    positions = fit.model_frame.row_positions
    rows = frame if len(positions) == len(frame) else frame.iloc[positions]
    columns = {str(name): column for name, column in rows.items() if str(name) != fit.spec.target}
    time = find_time_candidate(columns.values())
    serial_choice = None
    with suppress(DataError):  # Such a series admits no AR(1) fit.
        serial_choice = _choose_for_time(fit, residuals, time) if time else None
    if serial_choice and time and time.is_calendar:
        return serial_choice
    return (
        _choose_for_groups(fit, residuals, columns)
        or serial_choice
        or _choose_for_variance(fit, residuals)
        or InferenceChoice(message="Classical standard errors: the residuals give no clear reason for others.")
    )


def supports_inference_choice(model: ModelSpec) -> bool:
    """Return whether `model` has standard errors to choose among. A penalized fit has none."""
    definition = model.definition
    has_options = definition.has_parameter("cluster") and definition.has_parameter("covariance")
    return has_options and not model.parameters.get("penalty")


def remove_inference(model: ModelSpec) -> ModelSpec:
    """Return `model` with classical standard errors."""
    parameters = {name: value for name, value in model.parameters.items() if name not in INFERENCE_KEYWORDS}
    return replace(model, parameters=frozendict(parameters))


def compute_classical_terms(fit: Fit) -> pd.DataFrame:
    """Return the `std_error` by term that `fit` would have classically, and the `estimate` if that would differ too."""
    if isinstance(fit, LeastSquaresFit) and fit.transform.autoregression:
        return fit_ols(fit.model_frame, remove_inference(fit.spec)).terms[["estimate", "std_error"]]
    errors = pd.Series(fit.estimates.compute_classical_errors(), fit.estimates.names)
    if fit.spec.parameters.get("covariance") == QUASI:
        errors /= np.sqrt(fit.summary["dispersion"])
    return errors.to_frame("std_error")


def _sample_blocks(frame: pd.DataFrame, max_rows: int) -> pd.DataFrame:
    """Return at most `max_rows` rows of `frame` in evenly spaced blocks, which keep neighboring rows together."""
    if len(frame) <= max_rows:
        return frame
    block_size = max(1, max_rows // _SAMPLE_BLOCK_COUNT)
    starts = np.linspace(0, len(frame) - block_size, _SAMPLE_BLOCK_COUNT).astype(np.intp)
    return frame.iloc[np.unique(starts[:, None] + np.arange(block_size))]


def _get_observed_values(fit: Fit) -> FloatArray:
    return fit.rows["observed"].to_numpy(np.float64) if fit.definition.is_classifier else fit.model_frame.y


def _build_residuals(fit: Fit) -> ResidualSpace | None:
    """Return the residuals of `fit`, or None if they are undefined. A generalized fit's are treated as linear ones."""
    if isinstance(fit, LeastSquaresFit):
        return build_residual_space(fit) if fit.summary["rss"] else None
    fitted = fit.rows["fitted"].to_numpy()
    values = _get_observed_values(fit) - fitted
    if not fit.definition.is_classifier:
        values /= np.sqrt(fitted.clip(SPAN_TOLERANCE))
    matrix = fit.model_frame.build_basis_matrix()
    if not np.isfinite(values).all() or not values.any() or not matrix.size:
        return None
    factorization = factorize_gram(matrix, column_errors=np.full(matrix.shape[1], SPAN_TOLERANCE))
    space = ResidualSpace(values / np.abs(values).max(), factorization.inverse_root.T @ matrix.T)
    return replace(space, values=space.orthogonalize_columns(space.values))


def _choose_for_groups(fit: Fit, residuals: ResidualSpace, columns: Mapping[str, pd.Series]) -> InferenceChoice | None:
    """Cluster by the one of `columns` whose levels most inflate the variance of the `residuals` of `fit`."""
    variables = fit.model_frame.design.variables
    modeled = {name for name, variable in variables.items() if isinstance(variable, CategoricalVariable)}
    modeled.update(fit.spec.auxiliary_columns)
    if len(fit.spec.terms.predictors) == 1:
        modeled.update(fit.spec.terms.predictors)  # Differences among its levels are lack of fit.
    target = _get_observed_values(fit)
    candidates = []
    for name, column in columns.items():
        predictors = (columns[other] for other in variables if other != name and other in columns)
        if name not in modeled and (candidate := build_group_candidate(column, predictors, target)):
            candidates.append(candidate)
    statistics = {}
    for candidate in candidates:
        statistic, p_value = compute_group_test(residuals, candidate.codes)
        if p_value < _get_group_level(candidate, len(candidates)) and statistic >= _MIN_VARIANCE_RATIO:
            statistics[candidate] = statistic, p_value
    if not statistics:
        return None
    group = max(statistics, key=statistics.__getitem__)
    verb = "are" if statistics[group][1] < SIGNIFICANCE_LEVEL else "may be"
    message = (
        f"Standard errors are clustered (CR2), because rows with the same {group.name} {verb} alike: "
        f"there are {group.level_count:,} such groups."
    )
    keywords = frozendict(covariance="CR2", cluster=group.name)
    return InferenceChoice(keywords, message, group=group.name, is_label=not group.has_trend)


def _get_group_level(candidate: GroupCandidate, candidate_count: int) -> float:
    if not candidate.has_nested_predictor:
        return _DEFAULT_LEVEL / 2 / candidate_count
    if candidate.has_trend:
        return _DEFAULT_LEVEL
    return _FEW_UNITS_LEVEL if candidate.level_count < MIN_CLUSTER_COUNT else 2 * _DEFAULT_LEVEL


def _choose_for_time(fit: Fit, residuals: ResidualSpace, time: TimeCandidate) -> InferenceChoice | None:
    """Allow for serial correlation if the `residuals` of `fit` have it in the order of `time`."""
    y = _get_observed_values(fit)
    is_sorted_by_target = (np.diff(y) >= 0).all() or (np.diff(y) <= 0).all()
    if fit.model_frame.frequencies is not None or (is_sorted_by_target and not time.is_calendar):
        return None
    level = SIGNIFICANCE_LEVEL
    if time.is_calendar:
        level = _SHORT_SERIES_LEVEL if residuals.row_count < _SHORT_SERIES_LENGTH else _DEFAULT_LEVEL
    d, _, p_value, _ = compute_durbin_watson(residuals)
    if p_value >= level or 1 - d / 2 < _MIN_CORRELATION:
        return None
    if isinstance(fit, LeastSquaresFit):
        # A bend also makes neighboring residuals alike, and its remedy is a term, not another standard error.
        curvature, detrended = check_curvature(fit, residuals)
        is_bend = curvature.alarm and (not time.is_calendar or curvature.effect >= _MIN_CURVATURE_FRACTION)
        if is_bend and not check_autocorrelation(fit, detrended, is_detrended=True).p_value < 2 * level:
            return None
    verb = "follows" if p_value < SIGNIFICANCE_LEVEL else "may follow"
    reason = f"in the order of {time.name} each residual {verb} the one before (correlation {1 - d / 2:.2f})"
    if isinstance(fit, LeastSquaresFit) and fit.is_ordinary:
        message = f"The fit allows for AR(1) errors, because {reason}."
        keywords = frozendict(autocorrelation="ar1")
        serial_fit = fit_ols(fit.model_frame, fit.spec, autocorrelation="ar1")
        spread_choice = _choose_for_variance(serial_fit, build_residual_space(serial_fit))
        if spread_choice:
            keywords |= frozendict(spread_choice.keywords)
            message += f" {spread_choice.message}"
        return InferenceChoice(keywords, message, time=time.name)
    message = f"Standard errors are Newey–West, because {reason}."
    return InferenceChoice(frozendict(covariance="HAC"), message, time=time.name)


def _choose_for_variance(fit: Fit, residuals: ResidualSpace) -> InferenceChoice | None:
    """Allow for unequal spread in the `residuals` of a least-squares `fit`, or for overdispersion in another."""
    if isinstance(fit, LeastSquaresFit):
        if not has_unequal_spread(fit, residuals):
            return None
        # A row of leverage 1, such as a category's only one, leaves every HC3 standard error undefined.
        kind = "HC2" if (fit.rows["leverage"] == 1).any() else "HC3"
        message = (
            f"Standard errors are robust ({kind}), because the spread of the residuals changes with the predictors."
        )
        return InferenceChoice(frozendict(covariance=kind), message)
    check = check_overdispersion(fit)
    is_overdispersed = check.p_value < _DEFAULT_LEVEL and check.effect >= _MIN_VARIANCE_RATIO
    if not is_overdispersed or QUASI not in fit.definition.parameters_by_name["covariance"].choices:
        return None
    family = "binomial" if fit.definition.is_classifier else "Poisson"
    message = (
        f"Standard errors are quasi-{family}, because the counts have {check.effect:,.1f} times "
        f"the variance that a {family} model assumes."
    )
    return InferenceChoice(frozendict(covariance=QUASI), message)
