"""The values that the polynomial lesson's math and script templates substitute."""

from typing import Any

import numpy as np

from regcore import generalization
from regcore.bases import GAUSSIAN_WIDTH, Basis, expand
from regcore.degrees import DegreeCrossValidation, fit_degrees, get_truncation_tolerance
from regcore.generalization import LearningCurvePoint
from regview.lessons.polynomial.error_decomposition import REFIT_COUNT, simulate_refits
from regview.lessons.polynomial.learning_curve import list_sizes
from regview.lessons.polynomial.view_model import PolynomialViewModel
from regview.lessons.templating import render_math, render_script


def render_overfitting_math(model: PolynomialViewModel, degree: int, penalty: float, show_solver: bool) -> str:
    """Explain the fit to `model` at `degree` with ridge `penalty`, and scikit-learn's solver if `show_solver`."""
    fits = fit_degrees(model.train.x, model.train.y, penalty=penalty)
    weights = fits.weights[fits.basis.validate_degree(degree), : degree + 1]
    return render_math(
        "polynomial/overfitting",
        model=model,
        degree=degree,
        penalty=penalty,
        rescale=fits.basis.rescale,
        weights=weights,
        squared_norm=np.sum(weights[1:] ** 2),
        training_mse=fits.mse[degree],
        validation_mse=fits.compute_mse(*model.validation)[degree],
        solver_tolerance=get_truncation_tolerance() if show_solver else None,
    )


def render_overfitting_script(model: PolynomialViewModel, degree: int, penalty: float, show_solver: bool) -> str:
    """Return a script that fits `model` at `degree` with ridge `penalty`, also by scikit-learn if `show_solver`."""
    # LinearRegression needs at least one column.
    return _render_fit_script("overfitting", model, degree, penalty, show_solver=show_solver and degree > 0)


def render_basis_math(model: PolynomialViewModel, basis: Basis, function_count: int, penalty: float) -> str:
    """Explain the fit of `function_count` functions of `basis` to `model`, with ridge `penalty`."""
    train = model.train
    expansion = expand(basis, train.x, train.y, train.x, penalty)(function_count)
    weights = [expansion.constant, *expansion.weights]
    return render_math("polynomial/basis", basis=basis, weights=weights, n=len(train.x), penalty=penalty)


def render_basis_script(
    model: PolynomialViewModel, basis: Basis, function_count: int, penalty: float, fraction: float
) -> str:
    """Return a script that fits `function_count` functions of `basis` to `model` with ridge `penalty`.

    It sums the first `fraction` of the terms.
    """
    return _render_fit_script(
        "basis", model, function_count, penalty, basis=basis, fraction=fraction, gaussian_width=GAUSSIAN_WIDTH
    )


def render_bias_variance_math(model: PolynomialViewModel, degree: int, penalty: float) -> str:
    """Explain the bias and variance of refits to the truth of `model`, at `degree` with ridge `penalty`."""
    refits = simulate_refits(model, penalty)
    degree = refits.basis.validate_degree(degree)
    return render_math("polynomial/bias_variance", refits=refits, refit_count=REFIT_COUNT, degree=degree)


def render_bias_variance_script(model: PolynomialViewModel, degree: int, penalty: float) -> str:
    """Return a script that simulates refits to the truth of `model`, at `degree` with ridge `penalty`."""
    model.require_truth()
    return _render_fit_script("bias_variance", model, degree, penalty, refit_count=REFIT_COUNT)


def render_approximation_math(model: PolynomialViewModel, degree: int) -> str:
    """Explain the approximation and estimation errors of the fit to `model` at `degree`."""
    truth = model.require_truth()
    result = generalization.approximate(model.train.x, model.train.y, truth)
    return render_math(
        "polynomial/approximation",
        degree=degree,
        noise_variance=truth.noise_variance,
        approximation=result.approximation[result.fits.basis.validate_degree(degree)],
        estimation=result.estimation[degree],
    )


def render_approximation_script(model: PolynomialViewModel, degree: int) -> str:
    """Return a script that prints the approximation and estimation errors of the fit to `model` at `degree`."""
    model.require_truth()
    return _render_fit_script("approximation", model, degree)


def render_learning_curve_math(model: PolynomialViewModel, point: LearningCurvePoint, degree: int) -> str:
    """Explain the errors at `degree` for one `point` of the learning curve of `model`."""
    return render_math(
        "polynomial/learning_curve",
        n=len(point.x),
        p=point.fits.basis.validate_degree(degree) + 1,
        training_mse=point.training_mse[degree],
        holdout_mse=point.holdout_mse[degree],
        truth=model.truth,
    )


def render_learning_curve_script(model: PolynomialViewModel, size: int, degree: int) -> str:
    """Return a script that prints the learning curve of `model` at `degree`, and the readouts for `size` rows."""
    return _render_fit_script(
        "expected_learning_curve" if model.truth else "observed_learning_curve",
        model,
        degree,
        size=size,
        sizes=list(list_sizes(model)),
        refit_count=generalization.LEARNING_REFIT_COUNT,
    )


def render_cross_validation_math(validation: DegreeCrossValidation, degree: int) -> str:
    """Explain the error of `degree` in `validation`, and the degrees that it selects."""
    result = validation.result
    return render_math(
        "polynomial/cross_validation",
        degree=degree,
        max_degree=validation.max_degree,
        result=result,
        fold_errors=result.errors[:, degree].tolist(),
    )


def render_cross_validation_script(
    model: PolynomialViewModel, validation: DegreeCrossValidation, degree: int, penalty: float
) -> str:
    """Return a script that repeats `validation` of `model` with ridge `penalty`, with the readouts for `degree`."""
    return _render_fit_script(
        "cross_validation", model, degree, penalty, fold_count=len(validation.splits), max_degree=validation.max_degree
    )


def render_test_set_math(model: PolynomialViewModel, degree: int, penalty: float, is_tested: bool) -> str:
    """Explain the three sets of rows of `model`, with the test error at `degree` and `penalty` if `is_tested`."""
    fits = fit_degrees(model.train.x, model.train.y, penalty=penalty)
    degree = fits.basis.validate_degree(degree)
    test_mse = fits.compute_mse(*model.test)[degree] if is_tested else None
    return render_math("polynomial/test_set", model=model, degree=degree, degree_count=len(fits.mse), test_mse=test_mse)


def render_test_set_script(model: PolynomialViewModel, degree: int, penalty: float, is_tested: bool) -> str:
    """Return a script that scores `degree` with `penalty` on `model`. It contains the test rows only if `is_tested`."""
    return _render_fit_script("test_set", model, degree, penalty, is_tested=is_tested)


def _render_fit_script(stem: str, model: PolynomialViewModel, degree: int, penalty: float = 0.0, **values: Any) -> str:
    """Render the script `stem` with the values that the included templates need."""
    return render_script(
        f"polynomial/{stem}",
        model=model,
        sample=model.train,
        degree=degree,
        penalty=penalty,
        streams={stream.name: stream.value for stream in generalization.RandomStream},
        holdout_row_count=generalization.HOLDOUT_ROW_COUNT,
        node_count=generalization.QUADRATURE_NODE_COUNT,
        **values,
    )
