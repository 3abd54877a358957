"""The features and results of scikit-learn's tree ensembles. Their terms are permutation importances."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, Self

import numpy as np

from regcore.design import CategoricalVariable, EncodedColumns, ModelFrame
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray, IntArray, is_constant
from regcore.models.base import Equation, build_default_equation
from regcore.models.common.estimable import summarize_errors
from regcore.models.common.importance import measure_importance
from regcore.models.parameters import Parameter, ParameterKind
from regcore.models.result import EncodedRows, Fit, TermEstimates, build_rows_table
from regcore.models.spec import ModelSpec
from regcore.notes import Note
from regcore.scores import compute_scores

TREE_COUNT = Parameter(
    name="tree_count", kind=ParameterKind.INTEGER, default=100, label="Trees", bounds=(10, 300), form_step=10
)
MIN_LEAF = Parameter(
    name="min_leaf",
    kind=ParameterKind.INTEGER,
    default=5,
    label="Fewest rows in a leaf",
    bounds=(1, 10**9),
    form_step=1,
)
MAX_IMPORTANCE_ROWS = 2000
_MIN_ROW_COUNT = 10
_REPEAT_COUNT = 3


@dataclass(frozen=True, eq=False)
class EnsembleFeatures:
    """Each number as its rank among the training `distinct_values`, and each category as indicators of its levels.

    scikit-learn's trees round features to float32, which would merge nearby timestamps. Ranks survive that.
    """

    distinct_values: Mapping[str, FloatArray]
    categories: frozenset[str]

    def build_matrix(self, values: EncodedColumns) -> FloatArray:
        """Return the (n, features) matrix for the encoded `values`."""
        blocks = [
            values[name][:, None] == distinct
            if name in self.categories
            else np.interp(values[name], distinct, np.arange(len(distinct)))
            for name, distinct in self.distinct_values.items()
        ]
        return np.column_stack(blocks).astype(np.float64)


@dataclass(frozen=True, eq=False)
class EnsembleData:
    """The rows of `model_frame` in a canonical order, so that a fit does not depend on the order of rows or columns.

    `y` is the target minus `center`, over `scale`, because scikit-learn's tolerances are absolute.
    """

    model_frame: ModelFrame
    features: EnsembleFeatures
    values: EncodedColumns
    y: FloatArray
    center: float
    scale: float

    @classmethod
    def from_model_frame(cls, model_frame: ModelFrame, spec: ModelSpec) -> Self:
        """Return the data of `model_frame`. Raise `DataError`, naming the model of `spec`, if they cannot be fitted."""
        variables = model_frame.design.variables
        y = model_frame.y
        if not variables or len(y) < _MIN_ROW_COUNT or is_constant(y):
            raise DataError(
                f"The {spec.model} model needs a predictor, and at least {_MIN_ROW_COUNT} rows among which "
                f"{model_frame.target} varies. Add them, or use least squares."
            )
        names = sorted(variables)
        categories = frozenset(name for name in names if isinstance(variables[name], CategoricalVariable))
        features = EnsembleFeatures({name: np.unique(model_frame.values[name]) for name in names}, categories)
        order = np.lexsort([y, *(model_frame.values[name] for name in names)])
        y = y[order]
        center = float(y.mean())
        scale = float(y.std())
        values = {name: model_frame.values[name][order] for name in names}
        return cls(model_frame, features, values, (y - center) / scale, center, scale)

    def build_fit(
        self, spec: ModelSpec, estimator: Any, held_out: IntArray, predict_held_out: Callable[[FloatArray], FloatArray]
    ) -> Fit:
        """Return the result for `spec` of the fitted `estimator`.

        `predict_held_out` predicts the features of the rows `held_out` from trees that were grown without them.
        """
        model_frame = self.model_frame
        values = {name: column[held_out] for name, column in self.values.items()}

        def predict_shuffled(name: str | None, order: IntArray) -> FloatArray:
            shuffled = values if name is None else values | {name: values[name][order]}
            return predict_held_out(self.features.build_matrix(shuffled))

        generator = np.random.default_rng(spec.resolved_parameters["seed"])
        importance = measure_importance(predict_shuffled, self.y[held_out], list(values), _REPEAT_COUNT, generator)
        names = list(model_frame.design.variables)
        held_out_r2 = compute_scores(self.y[held_out], predict_shuffled(None, held_out)).r2
        predictor = EnsemblePredictor(estimator, self.features, self.center, self.scale)
        fitted = predictor.predict(EncodedRows(model_frame.values, model_frame.row_count), level=0.95)["fitted"]
        message = (
            "This model has no coefficients or tests. Each estimate is a permutation importance: how much the mean "
            "squared error on held-out rows rises when that predictor is shuffled. Correlated predictors share theirs."
        )
        return Fit(
            spec=spec,
            estimates=TermEstimates(names, importance["importance"][names].to_numpy() * self.scale**2),
            rows=build_rows_table(model_frame, fitted, model_frame.y - fitted),
            summary=summarize_errors(model_frame.y, fitted) | {"held_out_r2": held_out_r2},
            notes=(*model_frame.notes, Note("no_inference", message)),
            model_frame=model_frame,
            predictor=predictor,
        )


@dataclass(frozen=True, eq=False)
class EnsemblePredictor:
    """Predicts with a fitted scikit-learn `estimator` of the target minus `center`, over `scale`."""

    estimator: Any
    features: EnsembleFeatures
    center: float
    scale: float

    def predict(self, rows: EncodedRows, level: float) -> dict[str, FloatArray]:
        """Return `fitted` for `rows`. There are no intervals, so `level` is unused."""
        if not rows.count:
            return {"fitted": np.empty(0)}
        return {"fitted": self.estimator.predict(self.features.build_matrix(rows.values)) * self.scale + self.center}


def build_ensemble_equations(right_side: str, fit: Fit, target: str) -> tuple[Equation, ...]:
    """Return the equation of `fit` for `target`, whose function is described by `right_side`."""
    return (build_default_equation(fit, target, right_side=right_side),)
