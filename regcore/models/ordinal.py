"""Proportional-odds regression: logit P(y ≤ j) = thresholdⱼ − X·β, as in R's `MASS::polr`."""

import itertools
from collections.abc import Sequence
from typing import override

import numpy as np

from regcore.design import ModelFrame
from regcore.design.variables import is_numeric_column
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.binary import POSITIVE_CLASS
from regcore.models.common.class_fit import SCORE_COVARIANCE, ClassPredictor, MulticlassFit, TermLayout, fit_multiclass
from regcore.models.common.covariance import CLUSTER, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.targets import LEVELS, encode_class_target, get_row_weights, has_declared_order
from regcore.models.links import LOGIT
from regcore.models.result import Fit
from regcore.models.solvers.multiclass import OrdinalLikelihood, build_threshold_matrix
from regcore.models.spec import ModelSpec


class OrdinalPredictor(ClassPredictor):
    """The differences of cumulative probabilities. The first column of a matrix is the constant."""

    @override
    def compute_probabilities(self, matrix: FloatArray) -> FloatArray:
        class_count = len(self.levels)
        logits = np.full((class_count + 1, len(matrix)), np.inf)
        logits[0] = -np.inf
        for index in range(class_count - 1):
            rows = build_threshold_matrix(matrix[:, 1:], index, class_count)
            logits[index + 1] = self.solution.compute_linear_predictor(rows)
        # Under separation, a weakly penalized logit can be out of order with an estimated one.
        logits = np.maximum.accumulate(logits)
        # Each difference is taken in the tail where it does not cancel.
        from_below = np.diff(LOGIT.compute_mean(logits), axis=0)
        from_above = np.abs(np.diff(LOGIT.compute_mean(-logits), axis=0))
        return np.where(logits[:-1] > 0, from_above, from_below).T

    @override
    def compute_gradients(self, matrix: FloatArray, probabilities: FloatArray, class_index: int) -> FloatArray:
        class_count = len(self.levels)
        gradients = np.zeros((len(matrix), len(self.solution.coefficients)))
        for index, sign in ((class_index, 1), (class_index - 1, -1)):
            if 0 <= index < class_count - 1:
                density = probabilities[:, : index + 1].sum(axis=1) * probabilities[:, index + 1 :].sum(axis=1)
                gradients += build_threshold_matrix(matrix[:, 1:], index, class_count) * (sign * density)[:, None]
        return gradients


def fit_ordinal(
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    positive: object,
    levels: Sequence[object] | None,
    covariance: str,
    lags: int | None,
) -> MulticlassFit:
    """Fit the classes of `model_frame`, in the order of `levels`, for `spec`, with errors by `covariance` and `lags`.

    The fitted values are the probabilities of the class `positive`.
    """
    target = encode_class_target(model_frame, levels, positive)
    column = model_frame.target_column
    if levels is None and len(target.levels) > 2 and not (is_numeric_column(column) or has_declared_order(column)):
        raise DataError(
            f"{model_frame.target} has classes with no known order: {format_list(target.levels)}. "
            "List them from lowest to highest in levels, or use the multinomial model."
        )
    if not model_frame.design.has_intercept:
        raise DataError("The ordinal model's thresholds are its intercepts, and it needs them. Keep the intercept.")
    basis, matrix = build_estimable_basis(model_frame)
    count = len(target.levels) - 1
    slope_names = model_frame.design.term_names[1:]
    # Equation j is logit P(y > j), whose constant is −thresholdⱼ.
    identity = np.eye(count + matrix.shape[1] - 1)
    layout = TermLayout(
        equations=[np.vstack([-identity[index], identity[count:]]) for index in range(count)],
        names=[*(f"{lower}|{upper}" for lower, upper in itertools.pairwise(target.levels)), *slope_names],
        equation_indices=np.append(np.arange(count), np.zeros(len(slope_names), np.intp)),
        design_indices=np.append(np.zeros(count, np.intp), np.arange(1, len(slope_names) + 1)),
        signs=np.repeat([-1.0, 1.0], [count, len(slope_names)]),
        threshold_count=count,
    )
    likelihood = OrdinalLikelihood(matrix[:, 1:], target.codes, len(target.levels), get_row_weights(model_frame))
    return fit_multiclass(spec, basis, matrix, target, likelihood, layout, OrdinalPredictor, covariance, lags)


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    left_side = f"log-odds({target} above a threshold) + that threshold"
    return (Equation(left_side, f"the odds of a higher {target} are", is_multiplicative=True),)


DEFINITION = ModelDefinition(
    name="ordinal",
    title="Ordinal",
    menu_group=MenuGroup.CLASSES,
    menu_order=40,
    fit=fit_ordinal,
    parameters=(POSITIVE_CLASS, LEVELS, SCORE_COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.CLASSES,
    link=LOGIT,
    capabilities=frozenset({Capability.THRESHOLDS, Capability.COVARIANCE}),
    build_equations=_build_equations,
    statistic_label="z",
    relative_cost=3,
)
