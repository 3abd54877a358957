"""The curvature check: t tests for the next two powers of each numeric predictor and for the squared fitted values.

Each term is added alone and tested with HC3 errors, so that heteroscedasticity or an outlier is not read as curvature.
"""

from dataclasses import dataclass

import numpy as np
from scipy import special

from regcore.design import MAX_DEGREE, NumericVariable
from regcore.diagnostics.remedies import suggest_log_target
from regcore.diagnostics.residuals import SPAN_TOLERANCE, ResidualSpace, compute_fitted_values
from regcore.diagnostics.verdicts import (
    RSS_FRACTION_THRESHOLDS,
    TOO_FEW_ROWS_REASON,
    Check,
    Remedy,
    build_skipped_check,
    classify_severity,
    describe_passed_check,
)
from regcore.linalg.arrays import FloatArray, is_constant, iter_row_blocks
from regcore.models.common.linear.instruments import INSTRUMENTS
from regcore.models.ols import LeastSquaresFit

_MIN_DF = 3
_MIN_VARIANCE = 1e-30  # Keeps the t statistic finite when the added term fits the residuals exactly.


@dataclass(frozen=True)
class _CandidateTerm:
    """A `power` of `predictor`, or of the fitted values if that is None. (values − center)/scale lies within ±1."""

    predictor: str | None
    power: int
    values: FloatArray
    center: float
    scale: float


def check_curvature(fit: LeastSquaresFit, residuals: ResidualSpace) -> tuple[Check, ResidualSpace]:
    """Test `fit` for a missing nonlinear term. Also return `residuals` with any detected curvature removed."""
    if residuals.df < _MIN_DF:
        return build_skipped_check("curvature", TOO_FEW_ROWS_REASON), residuals
    candidates = _list_candidates(fit)
    statistics, rss_fractions = _evaluate_candidates(candidates, residuals)
    test_count = int(np.isfinite(statistics).sum())
    if not test_count:
        predictors = "numeric predictor" if fit.first_stage is None else "numeric predictor without instruments"
        reason = f"no {predictors} has enough different values to show a bend"
        return build_skipped_check("curvature", reason), residuals
    p_values = np.minimum(2 * test_count * special.stdtr(residuals.df - 1, -np.abs(statistics)), 1.0)  # Bonferroni.
    verdicts = [
        classify_severity(p_value, fraction, RSS_FRACTION_THRESHOLDS)
        for p_value, fraction in zip(p_values, rss_fractions, strict=True)
    ]
    alarm_indices = [index for index, verdict in enumerate(verdicts) if verdict != "fine"]

    remedies: tuple[Remedy, ...] = ()
    if alarm_indices:
        # A predictor's power takes precedence over the squared fitted values, because it has a direct remedy.
        best_index = max(alarm_indices, key=lambda i: (candidates[i].predictor is not None, rss_fractions[i]))
        term = candidates[best_index]
        variable = "the fitted values" if term.predictor is None else term.predictor
        sentence = (
            f"The residuals bend along {variable}: "
            f"a curve would remove {rss_fractions[best_index]:.0%} of the squared error."
        )
        remedies = _suggest_remedies(fit, term)
        powers = [candidate for candidate in candidates if candidate.predictor == term.predictor]
        for column in residuals.transform.transform_columns(_build_columns(powers, slice(None)).T).T:
            residuals = residuals.add_column(column)
    else:
        best_index = int(np.nanargmin(p_values))
        sentence = describe_passed_check(p_values[best_index], "a bend")
    check = Check(
        "curvature",
        verdicts[best_index],
        sentence,
        test="t for an added power (HC3)",
        statistic=float(statistics[best_index]),
        p_value=float(p_values[best_index]),
        measure="share of squared error",
        effect=float(rss_fractions[best_index]),
        remedies=remedies,
    )
    return check, residuals


def _list_candidates(fit: LeastSquaresFit) -> list[_CandidateTerm]:
    design = fit.model_frame.design
    # A power of an endogenous predictor, or of fitted values that contain one or the levels' mean errors, is
    # correlated with the errors even without curvature.
    endogenous = fit.spec.parameters.get(INSTRUMENTS.name, ())
    sources: list[tuple[str | None, FloatArray, range]] = [
        (
            key,
            design.compute_encoder_values(key, fit.model_frame.values),
            range(basis.degree + 1, min(basis.degree + 2, MAX_DEGREE) + 1),
        )
        for key, basis in design.polynomials.items()
        if not any(column in endogenous for column in design.list_columns(key))
    ]
    is_numeric = [isinstance(variable, NumericVariable) for variable in design.variables.values()]
    has_other_shape = len(is_numeric) > 1 or (any(is_numeric) and not design.polynomials)  # Such as a single spline.
    if has_other_shape and not endogenous and not fit.transform.absorber:
        sources.append((None, compute_fitted_values(fit), range(2, 3)))
    candidates = []
    for predictor, values, powers in sources:
        extremes = np.array([values.min(), values.max()])
        if is_constant(extremes):
            continue
        center = float(extremes.mean()) if design.has_intercept else 0.0
        scale = float(np.abs(extremes - center).max())
        candidates += [_CandidateTerm(predictor, power, values, center, scale) for power in powers]
    return candidates


def _build_columns(terms: list[_CandidateTerm], rows: slice) -> FloatArray:
    """Return s·Tₖ₋₁(s) with shape (terms, rows), for scaled values s, power k and Chebyshev polynomials T.

    That extends the model's span as sᵏ does, but is far less collinear with the lower powers.
    """
    columns = np.empty((len(terms), len(terms[0].values[rows])))
    for term, column in zip(terms, columns, strict=True):
        scaled = np.subtract(term.values[rows], term.center, out=column)
        scaled /= term.scale
        previous = np.ones(1)
        chebyshev = scaled
        for _ in range(term.power - 2):
            previous, chebyshev = chebyshev, 2 * scaled * chebyshev - previous
        scaled *= chebyshev
    return columns


def _evaluate_candidates(terms: list[_CandidateTerm], residuals: ResidualSpace) -> tuple[FloatArray, FloatArray]:
    """Return the HC3 t statistic and the fraction of the RSS removed for each of `terms`, or NaN if it is aliased."""
    if not terms:
        return np.empty(0), np.empty(0)
    e = residuals.values
    blocks = list(iter_row_blocks(residuals.row_count, len(terms) + residuals.rank))
    transformed = None
    original_squares: FloatArray | float = 0.0
    if not residuals.transform.is_identity:  # Absorption and the AR(1) filter need whole columns.
        original = _build_columns(terms, slice(None)).T
        original_squares = (residuals.transform.whiten_columns(original) ** 2).sum(axis=0)
        transformed = residuals.transform.transform_columns(original).T
    projections = np.zeros((len(terms), residuals.rank))
    squared_norms = np.zeros(len(terms))
    coefficients = np.zeros(len(terms))
    for rows in blocks:
        columns = _build_columns(terms, rows) if transformed is None else transformed[:, rows]
        projections += columns @ residuals.basis[:, rows].T
        squared_norms += np.vecdot(columns, columns)
        coefficients += columns @ e[rows]
    orthogonal_squares = squared_norms - (projections**2).sum(axis=1)
    norms = np.sqrt(
        np.where(
            orthogonal_squares > SPAN_TOLERANCE * np.maximum(squared_norms, original_squares),
            orthogonal_squares,
            np.nan,
        )
    )
    coefficients /= norms

    variances = np.zeros(len(terms))
    for rows in blocks:  # Updates are in place, because this loop dominates the run time of `diagnose`.
        basis = residuals.basis[:, rows]
        directions = _build_columns(terms, rows) if transformed is None else transformed[:, rows]
        directions -= projections @ basis
        directions /= norms[:, None]
        one_minus_leverage = np.square(directions)
        np.subtract(1 - np.einsum("ij,ij->j", basis, basis), one_minus_leverage, out=one_minus_leverage)
        if residuals.absorbed_leverage is not None:
            one_minus_leverage -= residuals.absorbed_leverage[rows]
        scores = directions * -coefficients[:, None]
        scores += e[rows]
        scores *= directions
        scores /= np.maximum(one_minus_leverage, SPAN_TOLERANCE, out=one_minus_leverage)
        variances += np.vecdot(scores, scores)
    statistics = coefficients / np.sqrt(np.maximum(variances, _MIN_VARIANCE))
    return statistics, np.minimum(coefficients**2 / residuals.rss, 1.0)


def _suggest_remedies(fit: LeastSquaresFit, term: _CandidateTerm) -> tuple[Remedy, ...]:
    if term.predictor is None:
        return suggest_log_target(fit)
    degrees = {name: basis.degree for name, basis in fit.model_frame.design.polynomials.items()}
    name = term.predictor
    label = f"Add a quadratic term in {name}" if term.power == 2 else f"Raise {name} to degree {term.power}"
    return (Remedy(label, {"degree": degrees | {name: term.power}}),)
