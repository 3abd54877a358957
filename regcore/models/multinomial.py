"""Multinomial logistic regression: log(Pₖ/P₀) = X·βₖ for each class k after the first, as in R's `nnet::multinom`."""

import itertools
from collections.abc import Sequence
from typing import override

import numpy as np
from scipy import special

from regcore.design import ModelFrame
from regcore.errors import DataError
from regcore.linalg.arrays import FloatArray
from regcore.models.base import Capability, Equation, MenuGroup, ModelDefinition, TargetKind
from regcore.models.common.binary import POSITIVE_CLASS
from regcore.models.common.class_fit import SCORE_COVARIANCE, ClassPredictor, MulticlassFit, TermLayout, fit_multiclass
from regcore.models.common.covariance import CLUSTER, FREQUENCY, LAGS, WEIGHTS
from regcore.models.common.estimable import build_estimable_basis
from regcore.models.common.targets import LEVELS, encode_class_target, get_row_weights
from regcore.models.links import LOGIT
from regcore.models.result import Fit
from regcore.models.solvers.multiclass import MultinomialLikelihood, build_contrast_matrix
from regcore.models.spec import ModelSpec


class MultinomialPredictor(ClassPredictor):
    """The softmax of one linear predictor for each class."""

    @override
    def compute_probabilities(self, matrix: FloatArray) -> FloatArray:
        class_count = len(self.levels)
        if not self.solution.separated.any():
            logits = np.zeros((class_count, len(matrix)))
            logits[1:] = self.solution.coefficients.reshape(class_count - 1, -1) @ matrix.T
            return np.asarray(special.softmax(logits, axis=0).T)
        # The odds of two classes can be finite although both diverge against the first: 1/Pⱼ = Σₖ Pₖ/Pⱼ.
        reciprocals = np.ones((class_count, len(matrix)))
        for j, k in itertools.combinations(range(class_count), 2):
            log_odds = self.solution.compute_linear_predictor(build_contrast_matrix(matrix, k, j, class_count))
            with np.errstate(over="ignore"):
                reciprocals[j] += np.exp(log_odds)
                reciprocals[k] += np.exp(-log_odds)
        return np.asarray((1 / reciprocals / (1 / reciprocals).sum(axis=0)).T)

    @override
    def compute_gradients(self, matrix: FloatArray, probabilities: FloatArray, class_index: int) -> FloatArray:
        indicator = np.arange(1, len(self.levels)) == class_index
        slopes = probabilities[:, [class_index]] * (indicator - probabilities[:, 1:])
        return np.asarray((slopes[:, :, None] * matrix[:, None, :]).reshape(len(matrix), -1))


def fit_multinomial(
    model_frame: ModelFrame,
    spec: ModelSpec,
    *,
    positive: object,
    levels: Sequence[object] | None,
    covariance: str,
    lags: int | None,
) -> MulticlassFit:
    """Fit each class of `model_frame` against the first of `levels`, for `spec`, with errors by `covariance` and `lags`.

    The fitted values are the probabilities of the class `positive`.
    """
    target = encode_class_target(model_frame, levels, positive)
    term_names = model_frame.design.term_names
    block_count = len(target.levels) - 1
    if block_count * len(term_names) > model_frame.limits.terms:
        raise DataError(
            f"{model_frame.target} has {len(target.levels)} classes, which makes {block_count * len(term_names):,} "
            f"coefficients, and the limit is {model_frame.limits.terms:,}. Merge classes or use fewer terms."
        )
    basis, matrix = build_estimable_basis(model_frame)
    equations = np.split(np.eye(block_count * matrix.shape[1]), block_count)
    equation_indices, design_indices = np.divmod(np.arange(block_count * len(term_names)), len(term_names))
    layout = TermLayout(
        equations=equations,
        names=[f"{level}|{name}" for level in target.levels[1:] for name in term_names],
        equation_indices=equation_indices,
        design_indices=design_indices,
        signs=np.ones(len(design_indices)),
    )
    likelihood = MultinomialLikelihood(matrix, target.codes, len(target.levels), get_row_weights(model_frame))
    return fit_multiclass(spec, basis, matrix, target, likelihood, layout, MultinomialPredictor, covariance, lags)


def _build_equations(fit: Fit, target: str) -> tuple[Equation, ...]:
    first, *others = fit.summary["levels"]
    return tuple(
        Equation(
            f"log-odds({target} = {level}, against {first})",
            f"the odds that {target} is {level} and not {first} are",
            is_multiplicative=True,
        )
        for level in others
    )


DEFINITION = ModelDefinition(
    name="multinomial",
    title="Multinomial",
    menu_group=MenuGroup.CLASSES,
    menu_order=30,
    fit=fit_multinomial,
    parameters=(POSITIVE_CLASS, LEVELS, SCORE_COVARIANCE, CLUSTER, LAGS, WEIGHTS, FREQUENCY),
    target_kind=TargetKind.CLASSES,
    link=LOGIT,
    capabilities=frozenset({Capability.COVARIANCE, Capability.DEFAULT_COMPARISON}),
    build_equations=_build_equations,
    statistic_label="z",
    relative_cost=4,
)
