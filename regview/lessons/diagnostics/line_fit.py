"""Accessors for a least-squares fit with one numeric predictor."""

from regcore.diagnostics.residuals import compute_fitted_values
from regcore.linalg.arrays import FloatArray
from regcore.models.ols import LeastSquaresFit


def compute_endpoints(fit: LeastSquaresFit) -> tuple[FloatArray, FloatArray]:
    """Return the x and y of the line of `fit` at the smallest and largest x."""
    (x,) = fit.model_frame.values.values()
    indices = [x.argmin(), x.argmax()]
    return x[indices], compute_fitted_values(fit)[indices]


def get_slope(fit: LeastSquaresFit, column: str = "estimate") -> float:
    """Return the slope's entry in `column` of the terms table of `fit`."""
    return float(fit.terms[column].iloc[1])
