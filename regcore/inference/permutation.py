"""Permutation tests of one predictor or term, adjusted for the others."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np

from regcore.api import fit_model_frame
from regcore.design.sources import list_sources
from regcore.errors import DataError
from regcore.formatting import format_list
from regcore.inference.anova import build_source_contrasts
from regcore.inference.contrasts import ContrastSpace, JointTest
from regcore.inference.fit_properties import is_classical_least_squares
from regcore.inference.resampling import (
    BATCH_CELLS,
    ProgressCallback,
    create_generator,
    find_cluster_codes,
    is_constant_within,
    iter_batch_sizes,
)
from regcore.linalg.arrays import FloatArray, IntArray
from regcore.linalg.least_squares import factorize_gram
from regcore.models.result import Fit

_TIE_TOLERANCE = 1e-9  # Permutations that give the observed statistic differ from it by rounding error.


@dataclass(frozen=True, kw_only=True, eq=False)
class PermutationTest(JointTest):
    """`p_value` ranks `statistic` among `null_statistics`, one for each permutation. NaN counts as larger."""

    null_statistics: FloatArray = field(repr=False)


def permute_term(
    fit: Fit, term: str, resample_count: int = 2000, seed: int = 0, *, progress: ProgressCallback | None = None
) -> PermutationTest:
    """Test `term`, a row of `compute_anova` or a design term of `fit`, by `resample_count` permutations from `seed`.

    The statistic is the type 2 Wald test under the fit's own covariance. Classical least squares permutes the residuals
    of the model without `term` (Freedman and Lane). Other fits permute its predictor: between whole clusters if it is
    constant in each, and otherwise within them. `progress` receives the number of finished permutations and the total.
    """
    space = ContrastSpace.from_fit(fit)
    generator = create_generator(fit, resample_count, seed)
    model_frame = fit.model_frame
    if model_frame.frequencies is not None:
        raise DataError("A permutation test needs one row for each observation. Repeat the rows instead of frequency.")
    if "instruments" in fit.spec.parameters:
        raise DataError("Permuting a predictor would break its relation to the instruments. Use bootstrap_terms.")
    build_contrasts, columns = _resolve_term(space, term)
    observed = space.evaluate_jointly(build_contrasts(space))
    if math.isnan(observed.p_value):
        raise DataError(f"{term} has no test in this fit. Its notes give the reason. Choose another term.")
    if is_classical_least_squares(fit) and "absorb" not in fit.spec.parameters:
        compute_statistics = _prepare_residual_permutation(fit, build_contrasts(space))
        sizes = iter_batch_sizes(resample_count, BATCH_CELLS // model_frame.row_count, progress)
        statistics = np.concatenate([compute_statistics(generator, size) for size in sizes])
    else:
        draw_order = _prepare_row_permutation(fit, columns)
        statistics = np.array(
            [
                _refit_statistic(fit, columns, draw_order(generator), build_contrasts)
                for _ in iter_batch_sizes(resample_count, 1, progress)
            ]
        )
    extreme_count = int((~(statistics < observed.statistic * (1 - _TIE_TOLERANCE))).sum())
    test = replace(
        observed, method=f"Permutation of {observed.method}", p_value=(extreme_count + 1) / (resample_count + 1)
    )
    return PermutationTest(**vars(test), null_statistics=statistics)


def _resolve_term(space: ContrastSpace, term: str) -> tuple[Callable[[ContrastSpace], FloatArray], list[str]]:
    """Return a function that gives the contrasts for `term` in any refit, and the table columns that `term` uses."""
    design = space.fit.model_frame.design
    sources = list_sources(design)
    by_name = {
        design.terms[index].name: replace(source, indices=(index,)) for source in sources for index in source.indices
    }
    by_name |= {source.name: source for source in sources}
    if term not in by_name:
        names = format_list([source.name for source in sources], 12) or "none"
        raise DataError(f"“{term}” is not a predictor or term of the model. Choose from: {names}.")
    source = by_name[term]
    columns = sorted({column for key in source.keys for column in design.list_columns(key)})
    return partial(build_source_contrasts, sources=sources, source=source, anova_type=2), columns


def _prepare_residual_permutation(fit: Fit, contrasts: FloatArray) -> Callable[[np.random.Generator, int], FloatArray]:
    """Return a function that gives the F statistics of a number of permutations, without refitting."""
    model_frame = fit.model_frame
    scales = np.ones(model_frame.row_count) if model_frame.weights is None else np.sqrt(model_frame.weights)
    matrix = model_frame.build_basis_matrix() * scales[:, None]
    inverse_root = factorize_gram(matrix, column_errors=model_frame.design.column_errors).inverse_root
    orthonormal = matrix @ inverse_root
    tested = np.linalg.qr((contrasts @ inverse_root).T)[0]
    tested_columns = orthonormal @ tested
    residuals = fit.rows["residual"].to_numpy() * scales + tested_columns @ (model_frame.y * scales @ tested_columns)
    df_ratio = fit.summary["df_residual"] / len(contrasts)

    def compute_statistics(generator: np.random.Generator, size: int) -> FloatArray:
        effects = generator.permuted(np.tile(residuals, (size, 1)), axis=1) @ orthonormal
        rss = np.maximum(residuals @ residuals - (effects**2).sum(axis=1), 0.0)
        with np.errstate(divide="ignore", invalid="ignore"):
            return np.asarray(((effects @ tested) ** 2).sum(axis=1) / rss * df_ratio)

    return compute_statistics


def _prepare_row_permutation(fit: Fit, columns: Sequence[str]) -> Callable[[np.random.Generator], IntArray]:
    """Return a function that draws, for each row, the row from which it takes its values of `columns`."""
    model_frame = fit.model_frame
    row_count = model_frame.row_count
    codes = find_cluster_codes(fit)
    if codes is None:
        return lambda generator: generator.permutation(row_count)
    if all(is_constant_within(model_frame.values[name], codes) for name in columns):
        first_rows = np.unique(codes, return_index=True)[1]
        return lambda generator: generator.permutation(first_rows)[codes]
    ranks = np.argsort(np.argsort(codes, kind="stable"))
    return lambda generator: np.lexsort((generator.random(row_count), codes))[ranks]


def _refit_statistic(
    fit: Fit, columns: Sequence[str], order: IntArray, build_contrasts: Callable[[ContrastSpace], FloatArray]
) -> float:
    model_frame = fit.model_frame
    values = {**model_frame.values, **{name: model_frame.values[name][order] for name in columns}}
    try:
        space = ContrastSpace.from_fit(fit_model_frame(fit.spec, replace(model_frame, values=values)))
    except DataError:
        return math.nan
    return space.evaluate_jointly(build_contrasts(space)).statistic
