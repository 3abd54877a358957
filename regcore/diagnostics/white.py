"""White's test for heteroscedasticity of any quadratic form in the terms."""

import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from regcore.diagnostics.residuals import SPAN_TOLERANCE, build_residual_space, build_variance_model, expand_frequencies
from regcore.errors import DataError
from regcore.linalg.least_squares import solve_least_squares
from regcore.models.ols import LeastSquaresFit
from regcore.scores import compute_scores


@dataclass(frozen=True)
class WhiteTest:
    """The `statistic` n·R², which is χ² with `df` degrees of freedom under a constant variance."""

    statistic: float
    df: int
    p_value: float


def compute_white_test(fit: LeastSquaresFit) -> WhiteTest:
    """Regress the squared residuals of `fit` on its terms, their squares and their products, less redundant ones."""
    fit = expand_frequencies(fit)
    if not fit.summary["rss"]:
        raise DataError("The fit passes through every point, so there are no residuals to test. Add rows or noise.")
    model, deflation = build_variance_model(fit, build_residual_space(fit))
    if model.rank < 2:
        raise DataError("White's test needs a predictor that varies. Add one to the model.")
    left, right = np.triu_indices(model.rank)
    fit.model_frame.limits.check_terms(model.row_count, len(left), widest_term="White's test")
    basis = model.basis * math.sqrt(model.row_count)
    products = np.empty((len(left), model.row_count))
    for product, left_index, right_index in zip(products, left, right, strict=True):
        np.multiply(basis[left_index], basis[right_index], out=product)
    # The product of two columns with disjoint support is rounding error, which would pass for a regressor.
    products[np.vecdot(products, products) < SPAN_TOLERANCE**2 * model.row_count] = 0.0
    squares = model.values**2
    solution = solve_least_squares(products.T, squares, column_errors=np.full(len(left), SPAN_TOLERANCE))
    df = solution.factorization.rank - 1
    if df + 1 >= model.row_count:
        raise DataError(
            f"White's test has {len(left):,} terms for {model.row_count:,} rows, and needs more rows than terms. "
            "Use fewer predictors, or the spread check."
        )
    is_constant = np.ptp(squares) < SPAN_TOLERANCE
    r2 = 0.0 if is_constant else max(compute_scores(squares, squares - solution.residuals).r2, 0.0)
    statistic = deflation * model.row_count * r2
    return WhiteTest(statistic, df, float(special.chdtrc(df, statistic)))
