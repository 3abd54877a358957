"""Average marginal effects on the scale of a fit's predictions, with delta-method standard errors."""

import math
from dataclasses import replace

import numpy as np
import pandas as pd
from scipy import special

from regcore.design import CategoricalVariable
from regcore.errors import DataError
from regcore.inference.contrasts import ContrastSpace, build_contrast_table
from regcore.inference.reference_grid import compute_steps
from regcore.inference.resampling import ProgressCallback
from regcore.linalg.arrays import FloatArray, iter_row_blocks
from regcore.models.base import TargetKind
from regcore.models.links import LOGIT
from regcore.models.result import Fit


def estimate_marginal_effects(fit: Fit, *, progress: ProgressCallback | None = None) -> pd.DataFrame:
    """Return each predictor's effect on the predictions of `fit`, averaged over its rows.

    It is the derivative for a number, through all its powers and interactions, and the difference from the baseline
    for a level. A target with several classes has the rows "class|term", for each class's probability. The columns
    are those of `fit.terms`, and `df`. `progress` is called after each predictor.
    """
    space = ContrastSpace.from_fit(fit)
    model_frame = fit.model_frame
    variables = model_frame.design.variables
    frequencies = np.ones(model_frame.row_count) if model_frame.frequencies is None else model_frame.frequencies
    weights = frequencies / frequencies.sum()
    labels = []
    effects = []
    for finished_count, (name, variable) in enumerate(variables.items(), 1):
        values = model_frame.values[name]
        if isinstance(variable, CategoricalVariable):
            baseline, *others = (
                _sum_predictions(space, name, np.full(len(values), float(index)), weights)
                for index in range(len(variable.levels))
            )
            labels += [f"{name}={level}" for level in variable.levels[1:]]
            effects += [other - baseline for other in others]
        else:
            steps = compute_steps(variable, values)
            low = values - steps
            high = values + steps
            slope_weights = weights / (high - low) / (np.exp(values) if variable.logged else 1.0)
            labels.append(name)
            effects.append(
                _sum_predictions(space, name, high, slope_weights) - _sum_predictions(space, name, low, slope_weights)
            )
        if progress:
            progress(finished_count, len(variables))
    if not effects:
        raise DataError("The model has no predictor that varies, so it has no marginal effects. Add one.")
    if fit.definition.target_kind is TargetKind.CLASSES:
        labels = [f"{level}|{label}" for level in fit.summary["levels"] for label in labels]
    stacked = np.stack(effects, axis=1).reshape(len(labels), -1)
    estimates = space.estimate_contrasts(stacked[:, 1:], labels)
    is_defined = np.isfinite(estimates.values) & stacked[:, 1:].any(axis=1)
    return build_contrast_table(replace(estimates, values=np.where(is_defined, stacked[:, 0], np.nan)), "term")


def _sum_predictions(space: ContrastSpace, name: str, column: FloatArray, weights: FloatArray) -> FloatArray:
    """Return (outcomes, 1 + q): the sum with `weights` of the predictions with `name` at `column`, and its gradient."""
    model_frame = space.fit.model_frame
    maps = space.equation_maps
    if count := space.threshold_count:  # Each cumulative logit is a threshold minus the latent variable.
        maps = np.repeat(-maps, count, axis=0)
        maps[:, 0, :count] = np.eye(count)
    coefficients = maps @ space.basis.coefficients
    values = {**model_frame.values, name: column}
    sums = []
    for rows in iter_row_blocks(len(column), maps.shape[1] + len(maps) ** 2):
        with np.errstate(all="ignore"):
            block = {key: item[rows] for key, item in values.items()}
            matrix = model_frame.design.build_basis_matrix(block, len(column[rows]))
            linear_predictors = coefficients @ matrix.T
            if model_frame.offset is not None:
                linear_predictors += model_frame.offset[rows]
            means, derivatives = _compute_response(space, linear_predictors)
            gradients = np.tensordot((derivatives * weights[rows]) @ matrix, maps, axes=2)
            sums.append(np.column_stack([means @ weights[rows], gradients]))
    return np.asarray(np.sum(sums, axis=0))


def _compute_response(space: ContrastSpace, linear_predictors: FloatArray) -> tuple[FloatArray, FloatArray]:
    """Return the means (outcomes, n) for `linear_predictors` (equations, n), and derivatives (outcomes, equations, n)."""
    fit = space.fit
    equation_count = len(linear_predictors)
    if fit.definition.target_kind is TargetKind.CLASSES and not space.threshold_count:
        means = special.softmax(np.pad(linear_predictors, ((1, 0), (0, 0))), axis=0)
        return means, means[:, None] * (np.eye(equation_count + 1)[:, 1:, None] - means[1:])
    if space.threshold_count:
        means = np.diff(LOGIT.compute_mean(linear_predictors), axis=0, prepend=0.0, append=1.0)
        signs = np.eye(equation_count + 1, equation_count) - np.eye(equation_count + 1, equation_count, -1)
        return means, signs[:, :, None] * LOGIT.compute_inverse_derivative(linear_predictors)
    if equation_count == 2:  # A hurdle: the probability of a positive amount, times that amount.
        probability = LOGIT.compute_mean(linear_predictors[0])
        mean = probability * np.exp(linear_predictors[1])
        return mean[None], np.array([[mean * (1 - probability), mean]])
    linear_predictors = linear_predictors + math.log(fit.summary.get("smearing", 1.0))
    return fit.link.compute_mean(linear_predictors), fit.link.compute_inverse_derivative(linear_predictors)[None]
