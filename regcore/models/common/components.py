"""Least squares on the first few components of the standardized terms, for `pcr` and `pls`."""

from collections.abc import Callable
from dataclasses import dataclass, replace

import numpy as np

from regcore.crossval import Split, assign_folds, cross_validate
from regcore.design import Design, ModelFrame
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.linalg.least_squares import factorize_gram
from regcore.models.common.estimable import summarize_errors
from regcore.models.common.penalized import FoldBuilder, build_slope_columns
from regcore.models.parameters import FOLDS, SEED, Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note

# Maps standardized x (n, p), standardized y and a count k to the (p, k) weights of components with orthogonal scores.
type RotationFinder = Callable[[FloatArray, FloatArray, int], FloatArray]

COMPONENT_PARAMETERS = (
    Parameter(
        name="components",
        kind=ParameterKind.INTEGER,
        default=None,
        label="Components",
        bounds=(1, 500),
        form_step=1,
        placeholder="Chosen by cross-validation",
    ),
    FOLDS,
    replace(SEED, label="Seed for choosing the components"),
)


@dataclass(frozen=True, eq=False)
class ComponentPath:
    """`slopes` (p, k) has the coefficients of the terms, measured from `center`, with 1 to k components."""

    center: FloatArray
    target_mean: float
    slopes: FloatArray

    def predict(self, x: FloatArray) -> FloatArray:
        """Return the (n, k) predictions for the terms `x` (n, p)."""
        return (x - self.center) @ self.slopes + self.target_mean


@dataclass(frozen=True, eq=False)
class ComponentPredictor:
    """Predicts from the terms of `design` as named, with a `path` that has one column."""

    design: Design
    path: ComponentPath

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return `fitted` for `rows`. There are no intervals, so `level` is unused."""
        return {"fitted": self.path.predict(self.design.build_raw_matrix(rows.values, rows.count)[:, 1:])[:, 0]}


def fit_components(
    find_rotations: RotationFinder,
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    components: int | None,
    folds: int | FoldBuilder,
    seed: int,
) -> Fit:
    """Fit `model_frame` for `spec` on `components` from `find_rotations`.

    If `components` is None, it is chosen on `folds`: a number of folds to shuffle with `seed`, or a `FoldBuilder`.
    """
    design = model_frame.design
    y = model_frame.y
    rank = factorize_gram(model_frame.build_basis_matrix(), column_errors=design.column_errors).rank - 1
    if not design.has_intercept or rank < 1 or is_constant(y):
        raise DataError(f"The {spec.model} model needs an intercept, and a target and a predictor that vary. Add them.")
    if components is not None and components > rank:
        raise DataError(
            f"components is {components}, but the terms vary in only {rank} directions. Use {rank} or fewer."
        )
    x = build_slope_columns(model_frame)
    message = "Estimates from a few components are shrunk on purpose, so standard errors and tests do not apply."
    notes = [*model_frame.notes, Note("no_inference", message)]
    summary = {}
    if components is None:
        rows: IntArray | slice = slice(None)
        if callable(folds):
            rows, assignment = folds(model_frame)
        else:
            assignment = assign_folds(model_frame.row_count, folds, seed)

        def compute_losses(split: Split) -> FloatArray:
            path = _fit_path(find_rotations, x[rows][split.train], y[rows][split.train], rank)
            return np.asarray(((path.predict(x[rows][split.test]) - y[rows][split.test, None]) ** 2).mean(axis=0))

        validation = cross_validate(assignment, compute_losses)
        components = validation.best + 1
        summary = {"folds": len(assignment), "cv_mse": float(validation.mean[validation.best])}
        notes += assignment.notes
    path = _fit_path(find_rotations, x, y, components)
    path = replace(path, slopes=path.slopes[:, -1:])
    fitted = path.predict(x)[:, 0]
    estimates = np.append(path.target_mean - path.center @ path.slopes, path.slopes)
    return Fit(
        spec=spec,
        estimates=TermEstimates(design.term_names, estimates),
        rows=build_rows_table(model_frame, fitted, y - fitted),
        summary=summarize_errors(y, fitted) | {"components": components} | summary,
        notes=tuple(notes),
        model_frame=model_frame,
        predictor=ComponentPredictor(design, path),
    )


def _fit_path(find_rotations: RotationFinder, x: FloatArray, y: FloatArray, count: int) -> ComponentPath:
    """Components beyond those that a training fold supports add nothing."""
    center = x.mean(axis=0)
    is_varying = np.array([not is_constant(column) for column in x.T])
    steps = np.zeros((x.shape[1], count))
    supported_count = min(count, int(is_varying.sum()), len(y) - 1)
    if supported_count and not is_constant(y):
        scale = x[:, is_varying].std(axis=0)
        standardized = (x - center)[:, is_varying] / scale
        deviations = y - y.mean()
        rotations = find_rotations(standardized, deviations / deviations.std(), supported_count)
        scores = standardized @ rotations
        squared_norms = (scores**2).sum(axis=0)
        squared_norms[squared_norms <= 1e-20 * squared_norms.max()] = np.inf  # Rounding error, not a direction.
        steps[is_varying, :supported_count] = rotations * (deviations @ scores / squared_norms) / scale[:, None]
    return ComponentPath(center, float(y.mean()), steps.cumsum(axis=1))
