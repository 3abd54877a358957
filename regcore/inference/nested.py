"""The test of a model against a special case of it, on the same rows."""

import math
from dataclasses import replace

import numpy as np

from regcore.api import fit_model_frame
from regcore.design import SplineEncoder
from regcore.errors import DataError
from regcore.formatting import format_count, format_list
from regcore.inference.contrasts import ContrastSpace, JointTest, build_joint_test, find_complement
from regcore.inference.fit_properties import is_model_based
from regcore.linalg.arrays import FloatArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.base import Capability, Structure
from regcore.models.result import Fit
from regcore.notes import Note

# Two nested fits may differ in these. The full model's choice of covariance applies.
_FREE_PARAMETERS = frozenset({"covariance", "cluster", "lags", "reml", "random_intercept"})
_NESTING_TOLERANCE = 1e-7  # The part of a reduced model's column, relative to its norm, outside the full model.


def compare_nested(reduced_fit: Fit, fit: Fit) -> JointTest:
    """Test whether `fit` improves on `reduced_fit`, a special case that is refitted on the rows of `fit` if necessary.

    Least squares, curves and models with an estimated dispersion get an F test. Other likelihoods get a likelihood
    ratio, by ML for mixed models. With a robust or clustered covariance in `fit`, it is the Wald test under that.
    """
    is_curve = fit.definition.structure is Structure.CURVE
    space = ContrastSpace.from_fit(fit, needs_terms=False)
    ContrastSpace.from_fit(reduced_fit, needs_terms=False)
    _check_comparable(reduced_fit, fit, is_curve=is_curve)
    reduced_fit, notes = _align_rows(reduced_fit, fit)
    if is_curve:
        test = _compare_curves(reduced_fit, fit)
    elif fit.definition.supports(Capability.RANDOM_TERMS):
        _find_restrictions(reduced_fit, space)
        test = _compare_mixed(reduced_fit, fit)
    else:
        test = _compare_fixed(reduced_fit, space)
    return replace(test, notes=(*notes, *test.notes))


def _check_comparable(reduced_fit: Fit, fit: Fit, *, is_curve: bool) -> None:
    frames = (reduced_fit.model_frame, fit.model_frame)
    if len({(frame.target, frame.log_target) for frame in frames}) > 1:
        raise DataError("The two fits have different targets. Fit both to the same one, on the same scale.")
    are_curves = is_curve and reduced_fit.definition.structure is Structure.CURVE
    if reduced_fit.definition is not fit.definition and not are_curves:
        raise DataError(f"{reduced_fit.model} is not a special case of {fit.model}. Use the same model for both fits.")
    first, second = reduced_fit.spec.parameters, fit.spec.parameters
    names = {"weights", "frequency"} if is_curve else (first.keys() | second.keys()) - _FREE_PARAMETERS
    if different := sorted(name for name in names if first.get(name) != second.get(name)):
        raise DataError(f"The two fits differ in {format_list(different)}. Give both the same, and vary the terms.")


def _align_rows(reduced_fit: Fit, fit: Fit) -> tuple[Fit, list[Note]]:
    reduced = reduced_fit.model_frame
    full = fit.model_frame
    if reduced.target_column.equals(full.target_column):
        return reduced_fit, []
    positions = np.flatnonzero(np.isin(reduced.row_positions, full.row_positions))
    if not reduced.target_column.iloc[positions].equals(full.target_column):
        raise DataError(
            "reduced_fit lacks rows that fit uses. Fit both to one table, and give the smaller model first."
        )
    # Knots depend on the rows, so a spline that both models have must take the larger model's.
    splines = {
        key: encoder
        for key, encoder in full.design.encoders.items()
        if isinstance(encoder, SplineEncoder) and key in reduced.design.encoders
    }
    design = replace(reduced.design, encoders={**reduced.design.encoders, **splines})
    aligned = replace(reduced.select_rows(positions), design=design)
    message = f"The smaller model was refitted on the {format_count(full.row_count, 'row')} that the larger one uses."
    return fit_model_frame(reduced_fit.spec, aligned), [Note("refitted", message)]


def _find_restrictions(reduced_fit: Fit, space: ContrastSpace) -> FloatArray:
    """Return the estimable contrasts in `space` that `reduced_fit` sets to 0. Raise `DataError` unless it is nested."""
    model_frame = space.fit.model_frame
    matrix = model_frame.build_basis_matrix()
    reduced_matrix = reduced_fit.model_frame.build_basis_matrix()
    factorization = factorize_gram(matrix, column_errors=model_frame.design.column_errors)
    coefficients = np.zeros((matrix.shape[1], reduced_matrix.shape[1]))
    remainder = reduced_matrix
    for _ in range(2):  # The second pass corrects the rounding error of the normal equations.
        coefficients += factorization.apply_inverse(matrix.T @ remainder)
        remainder = reduced_matrix - matrix @ coefficients
    norms = np.linalg.norm(reduced_matrix, axis=0)
    if (is_outside := np.linalg.norm(remainder, axis=0) > _NESTING_TOLERANCE * norms).any():
        names = np.array(reduced_fit.model_frame.design.term_names)[is_outside]
        raise DataError(
            f"The models are not nested: fit lacks {format_list(names)}. Give the smaller model first, "
            "or compare the two by cross-validation."
        )
    directions = coefficients.T / np.where(norms > 0, np.linalg.norm(coefficients, axis=0), 1.0)[:, None]
    return space.select_estimable(space.expand_rows(find_complement(directions)))


def _compare_fixed(reduced_fit: Fit, space: ContrastSpace) -> JointTest:
    fit = space.fit
    restrictions = _find_restrictions(reduced_fit, space)
    has_deviance = is_model_based(fit) and "deviance" in fit.summary
    is_separated = any(note.kind == "separation" for note in fit.notes)
    df = len(restrictions)
    if is_separated:  # An infinite estimate is not estimable, yet it is a parameter.
        df = len(space.equation_maps) * (_compute_rank(fit) - _compute_rank(reduced_fit))
    _check_df(df)
    if not has_deviance:
        return (
            space.evaluate_jointly(restrictions) if df == len(restrictions) else build_joint_test("Wald", math.nan, df)
        )
    if "dispersion" in fit.summary:
        change = max(reduced_fit.summary["deviance"] - fit.summary["deviance"], 0.0)
        return build_joint_test("F", change / fit.summary["dispersion"], df, fit.summary["df_residual"])
    return _compare_likelihoods(reduced_fit, fit, df)


def _compare_mixed(reduced_fit: Fit, fit: Fit) -> JointTest:
    reduced_effects, effects = (_list_random_effects(item) for item in (reduced_fit, fit))
    if missing := reduced_effects - effects:
        raise DataError(f"The models are not nested: fit lacks {format_list(sorted(missing))}. Give the smaller first.")
    # Restricted likelihoods are not comparable between different fixed terms.
    reduced_fit, fit = (
        fit_model_frame(item.spec.replace_keywords(reml=False), item.model_frame) for item in (reduced_fit, fit)
    )
    df = fit.summary["parameter_count"] - reduced_fit.summary["parameter_count"]
    _check_df(df)
    notes = [Note("maximum_likelihood", "Both models were fitted by maximum likelihood for this test.")]
    if effects != reduced_effects:
        notes.append(Note("boundary", "A variance cannot be below 0, so this p-value is up to about twice too large."))
    return replace(_compare_likelihoods(reduced_fit, fit, df), notes=tuple(notes))


def _compare_curves(reduced_fit: Fit, fit: Fit) -> JointTest:
    df_residual = fit.summary["df_residual"]
    df = reduced_fit.summary["df_residual"] - df_residual
    _check_df(df)
    change = reduced_fit.summary["rss"] / fit.summary["rss"] - 1
    if change < -_NESTING_TOLERANCE:
        raise DataError("reduced_fit is closer to the data than fit, so it is not a special case. Check both curves.")
    note = Note("assumed_nested", "The test holds only if the smaller curve is a special case of the larger one.")
    return replace(build_joint_test("F", max(change, 0.0) * df_residual, df, df_residual), notes=(note,))


def _compare_likelihoods(reduced_fit: Fit, fit: Fit, df: int) -> JointTest:
    change = 2 * (fit.summary["log_likelihood"] - reduced_fit.summary["log_likelihood"])
    return build_joint_test("Likelihood ratio χ²", max(change, 0.0), df)


def _list_random_effects(fit: Fit) -> set[str]:
    return {f"({name} | {term.name})" for term in fit.model_frame.random_terms for name in term.design.term_names}


def _compute_rank(fit: Fit) -> int:
    return factorize_gram(fit.model_frame.build_basis_matrix(), column_errors=fit.model_frame.design.column_errors).rank


def _check_df(df: int) -> None:
    if df < 1:
        raise DataError("fit has no more parameters than reduced_fit. Give the smaller model first.")
