"""The multinomial and ordinal likelihoods of a target with K classes, as functions of q coefficients γ.

Both depend on γ only through *margins*, linear functions of γ of which each row has several, and both increase in every
margin. A separated margin is fixed at +∞, so the separation routines of a binary model apply to the margins unchanged.
"""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self, override

import numpy as np
from scipy import special

from regcore.linalg.arrays import BoolArray, FloatArray, IntArray, iter_row_blocks
from regcore.models.links import LOGIT


@dataclass(frozen=True)
class Derivatives:
    """A log-likelihood, its gradient (q,), and its negative Hessian (q, q)."""

    log_likelihood: float
    gradient: FloatArray
    information: FloatArray


@dataclass(frozen=True, eq=False)
class ClassLikelihood(ABC):
    """The likelihood of the class indices `codes` (n,), given `matrix` (n, p) and positive `weights` (n,).

    `separated` marks the margins that are fixed at +∞, in the order of `build_margin_matrix`.
    """

    matrix: FloatArray
    codes: IntArray
    class_count: int
    weights: FloatArray
    separated: BoolArray | None = None

    @property
    def class_totals(self) -> FloatArray:
        return np.bincount(self.codes, self.weights, self.class_count).astype(np.float64)

    @property
    @abstractmethod
    def max_margin_count(self) -> int:
        """The largest number of margins that a row has."""

    def fix_margins(self, separated: BoolArray) -> Self:
        """Return the likelihood with the margins `separated` at +∞."""
        return replace(self, separated=separated)

    @abstractmethod
    def compute_start(self) -> FloatArray:
        """Return coefficients with a finite likelihood."""

    @abstractmethod
    def compute_derivatives(self, coefficients: FloatArray) -> Derivatives:
        """Return the weighted log-likelihood at `coefficients`, with its derivatives."""

    @abstractmethod
    def compute_scores(self, coefficients: FloatArray) -> FloatArray:
        """Return each row's unweighted gradient at `coefficients`, as (n, q)."""

    @abstractmethod
    def build_margin_matrix(self) -> FloatArray:
        """Return the (margins, q) matrix that maps the coefficients to the margins."""

    @abstractmethod
    def compute_margin_gram(self, gram: FloatArray) -> FloatArray:
        """Return a (q, q) matrix on the scale of the margins' Gram matrix, given `gram`, that of `matrix`."""


class MultinomialLikelihood(ClassLikelihood):
    """log(Pₖ/P₀) = B·γₖ, with the blocks γ₁, γ₂, … in order. A row's margins are log(P_observed/Pₖ) for each other k."""

    @property
    @override
    def max_margin_count(self) -> int:
        return self.class_count - 1

    @override
    def compute_start(self) -> FloatArray:
        return np.zeros((self.class_count - 1) * self.matrix.shape[1])

    @override
    def compute_derivatives(self, coefficients: FloatArray) -> Derivatives:
        block_count = self.class_count - 1
        p = self.matrix.shape[1]
        log_likelihood = 0.0
        gradient = np.zeros((block_count, p))
        information = np.zeros((block_count, p, block_count, p))
        for rows in iter_row_blocks(len(self.matrix), block_count * p):
            columns = self.matrix[rows].T
            weights = self.weights[rows]
            log_observed, probabilities, residuals = self._evaluate_rows(coefficients, rows)
            log_likelihood += float(log_observed @ weights)
            gradient += (residuals * weights) @ columns.T
            weighted = probabilities * weights
            for j, k in itertools.combinations_with_replacement(range(block_count), 2):
                information[j, :, k] += (columns * (weighted[j] * ((j == k) - probabilities[k]))) @ columns.T
        for j, k in itertools.combinations(range(block_count), 2):
            information[k, :, j] = information[j, :, k]
        return Derivatives(log_likelihood, gradient.ravel(), information.reshape(gradient.size, -1))

    @override
    def compute_scores(self, coefficients: FloatArray) -> FloatArray:
        _, _, residuals = self._evaluate_rows(coefficients, slice(None))
        return np.hstack([self.matrix * residual[:, None] for residual in residuals])

    @override
    def build_margin_matrix(self) -> FloatArray:
        others, rows = np.nonzero(~self._is_observed)
        return build_contrast_matrix(self.matrix[rows], self.codes[rows], others, self.class_count)

    @override
    def compute_margin_gram(self, gram: FloatArray) -> FloatArray:
        return np.kron(np.eye(self.class_count - 1), gram).astype(np.float64)

    @cached_property
    def _is_observed(self) -> BoolArray:
        return np.asarray(self.codes == np.arange(self.class_count)[:, None])

    @cached_property
    def _is_impossible(self) -> BoolArray:
        """By class and row, whether a separated margin gives the class a probability of 0."""
        is_impossible = np.zeros_like(self._is_observed)
        is_impossible[~self._is_observed] = self.separated
        return is_impossible

    def _evaluate_rows(self, coefficients: FloatArray, rows: slice) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return log P(observed class), and the (K − 1, rows) probabilities and residuals without the first class."""
        codes = self.codes[rows]
        logits = np.zeros((self.class_count, len(codes)))
        logits[1:] = coefficients.reshape(self.class_count - 1, -1) @ self.matrix[rows].T
        if self.separated is not None:
            logits[self._is_impossible[:, rows]] = -np.inf
        logits -= logits.max(axis=0)
        odds = np.exp(logits)
        totals = odds.sum(axis=0)
        probabilities = odds[1:] / totals
        log_observed = logits[codes, np.arange(len(codes))] - np.log(totals)
        return log_observed, probabilities, self._is_observed[1:, rows] - probabilities


class OrdinalLikelihood(ClassLikelihood):
    """logit P(y ≤ j) = τⱼ − B·β, with γ = (τ, β) and no constant column in B.

    The margins are τ_y − B·β for each row below the last class, and then B·β − τ_{y−1} for each row above the first.
    """

    @property
    @override
    def max_margin_count(self) -> int:
        return 2

    @override
    def compute_start(self) -> FloatArray:
        totals = self.class_totals.cumsum()
        return np.append(special.logit(totals[:-1] / totals[-1]), np.zeros(self.matrix.shape[1]))

    @override
    def compute_derivatives(self, coefficients: FloatArray) -> Derivatives:
        upper, lower, gap = self._compute_margins(coefficients)
        if not (gap > 0).all():  # The thresholds are out of order.
            return Derivatives(-np.inf, coefficients, np.eye(len(coefficients)))
        # P = σ(upper)·σ(lower)·(1 − exp(−gap)), which involves no cancellation.
        above = LOGIT.compute_mean(-upper)
        below = LOGIT.compute_mean(-lower)
        gap_slope = 1 / np.expm1(gap)
        log_observed = np.log(-np.expm1(-gap)) + LOGIT.compute_log_mean(upper) + LOGIT.compute_log_mean(lower)
        upper_curvature = self.weights * above * (1 - above)
        lower_curvature = self.weights * below * (1 - below)
        gap_curvature = self.weights * gap_slope * (1 + gap_slope)

        def sum_by_threshold(upper_values: FloatArray, lower_values: FloatArray) -> FloatArray:
            upper_sums = np.bincount(self.codes, upper_values, self.class_count)
            return np.asarray(upper_sums[:-1] + np.bincount(self.codes, lower_values, self.class_count)[1:])

        gradient = np.append(
            sum_by_threshold(self.weights * (above + gap_slope), -self.weights * (below + gap_slope)),
            (self.weights * (below - above)) @ self.matrix,
        )
        count = self.class_count - 1
        adjacent = np.diag(np.bincount(self.codes, gap_curvature, self.class_count)[1:-1], 1)
        diagonal = np.diag(sum_by_threshold(upper_curvature + gap_curvature, lower_curvature + gap_curvature))
        information = np.empty((len(gradient), len(gradient)))
        information[:count, :count] = diagonal - adjacent - adjacent.T
        for index, column in enumerate(self.matrix.T, count):
            cross = -sum_by_threshold(upper_curvature * column, lower_curvature * column)
            information[:count, index] = cross
            information[index, :count] = cross
        information[count:, count:] = (self.matrix.T * (upper_curvature + lower_curvature)) @ self.matrix
        return Derivatives(float(log_observed @ self.weights), gradient, information)

    @override
    def compute_scores(self, coefficients: FloatArray) -> FloatArray:
        upper, lower, gap = self._compute_margins(coefficients)
        above = LOGIT.compute_mean(-upper)
        below = LOGIT.compute_mean(-lower)
        gap_slope = 1 / np.expm1(gap)
        indicators = np.eye(self.class_count)[self.codes]
        thresholds = (
            indicators[:, :-1] * (above + gap_slope)[:, None] - indicators[:, 1:] * (below + gap_slope)[:, None]
        )
        return np.hstack([thresholds, self.matrix * (below - above)[:, None]])

    @override
    def build_margin_matrix(self) -> FloatArray:
        has_upper, has_lower = self._has_margin
        upper = build_threshold_matrix(self.matrix[has_upper], self.codes[has_upper], self.class_count)
        lower = build_threshold_matrix(self.matrix[has_lower], self.codes[has_lower] - 1, self.class_count)
        return np.vstack([upper, -lower])

    @override
    def compute_margin_gram(self, gram: FloatArray) -> FloatArray:
        count = self.class_count - 1
        margin_gram = np.eye(count + len(gram)) * len(self.matrix)
        margin_gram[count:, count:] = gram
        return margin_gram

    @cached_property
    def _has_margin(self) -> BoolArray:
        return np.array([self.codes < self.class_count - 1, self.codes > 0])

    def _compute_margins(self, coefficients: FloatArray) -> tuple[FloatArray, FloatArray, FloatArray]:
        """Return each row's upper and lower margin, which are +∞ at the end classes, and their sum."""
        count = self.class_count - 1
        thresholds = np.concatenate([[-np.inf], coefficients[:count], [np.inf]])
        linear_predictor = self.matrix @ coefficients[count:]
        margins = np.array([thresholds[self.codes + 1] - linear_predictor, linear_predictor - thresholds[self.codes]])
        if self.separated is not None:
            margins[self._has_margin] = np.where(self.separated, np.inf, margins[self._has_margin])
        return margins[0], margins[1], margins[0] + margins[1]


def build_contrast_matrix(
    matrix: FloatArray, first: IntArray | int, second: IntArray | int, class_count: int
) -> FloatArray:
    """Return the map from the coefficients of `class_count` classes to log(P_`first`/P_`second`) by row of `matrix`."""
    identity = np.eye(class_count)[:, 1:]
    contrasts = (identity[first] - identity[second])[..., None] * matrix[:, None, :]
    return np.asarray(contrasts.reshape(len(matrix), (class_count - 1) * matrix.shape[1]))


def build_threshold_matrix(matrix: FloatArray, indices: IntArray | int, class_count: int) -> FloatArray:
    """Return the map from an ordinal model of `class_count` classes to logit P(y ≤ `indices`) by row of `matrix`."""
    indicators = np.broadcast_to(np.eye(class_count - 1)[indices], (len(matrix), class_count - 1))
    return np.hstack([indicators, -matrix])
