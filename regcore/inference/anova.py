"""Analysis of variance by Wald tests. With classical least squares these equal the F tests on sums of squares."""

import math
from collections.abc import Sequence

import numpy as np
import pandas as pd

from regcore.design import CategoryEncoder, Design
from regcore.design.sources import Source, list_sources
from regcore.errors import DataError
from regcore.inference.contrasts import ContrastSpace, attach_notes, find_complement, orthonormalize_rows
from regcore.inference.fit_properties import is_classical_least_squares
from regcore.linalg.arrays import FloatArray
from regcore.models.result import Fit


def compute_anova(fit: Fit, anova_type: int = 2) -> pd.DataFrame:
    """Test each predictor and interaction of `fit`. A category's levels, and a number's powers, are tested jointly.

    `anova_type` 1 adjusts each for those before it, 2 for all that do not contain it, and 3 for all others, with
    sum-to-zero contrasts and numeric predictors at 0.

    Returns, by source, `df`, `df_residual`, `sum_sq`, `statistic` and `p_value`. The statistic is F, or χ² where
    `df_residual` is infinite. `sum_sq` is defined only for least squares with classical errors.
    """
    if anova_type not in (1, 2, 3):
        raise DataError(f"anova_type is {anova_type!r}. Use 1, 2 or 3.")
    space = ContrastSpace.from_fit(fit)
    sources = list_sources(fit.model_frame.design)
    if not sources:
        raise DataError("The model has no predictor to test. Add one.")
    tests = [space.evaluate_jointly(build_source_contrasts(space, sources, source, anova_type)) for source in sources]
    variance = fit.summary["sigma"] ** 2 if is_classical_least_squares(fit) else math.nan
    table = pd.DataFrame(
        [
            (test.df, test.df_residual, test.statistic * test.df * variance, test.statistic, test.p_value)
            for test in tests
        ],
        pd.Index([source.name for source in sources], name="source"),
        ["df", "df_residual", "sum_sq", "statistic", "p_value"],
    )
    return attach_notes(table)


def build_source_contrasts(
    space: ContrastSpace, sources: Sequence[Source], source: Source, anova_type: int
) -> FloatArray:
    """Return the contrasts in `space` that test `source`, one of `sources`, in an analysis of `anova_type`."""
    design = space.fit.model_frame.design
    conversion = design.conversion_matrix
    if anova_type == 3:
        return _build_contrasts(space, _build_sum_coded_rows(design, source) @ conversion)
    containing = [other for other in sources if other.keys > source.keys]
    ignored = sources[sources.index(source) + 1 :] if anova_type == 1 else containing
    ignored_indices = [index for other in ignored for index in other.indices]
    restrictions = _build_contrasts(space, conversion[sorted([*source.indices, *ignored_indices])])
    if any(note.kind == "separation" for note in space.fit.notes):
        own_contrasts = _build_contrasts(space, conversion[list(source.indices)])
        if space.mark_non_estimable(own_contrasts).any():  # An infinite estimate has no Wald test.
            return own_contrasts
    restrictions = space.select_estimable(restrictions)
    if not ignored_indices:
        return restrictions
    nuisance = space.select_estimable(_build_contrasts(space, conversion[sorted(ignored_indices)]))
    tested = find_complement(nuisance @ restrictions.T) @ restrictions
    # Removing the covariance with the ignored terms gives the estimates of the model without them.
    root = space.basis.covariance_root
    return np.asarray(tested - np.linalg.lstsq((nuisance @ root).T, (tested @ root).T)[0].T @ nuisance)


def _build_contrasts(space: ContrastSpace, rows: FloatArray) -> FloatArray:
    return space.expand_rows(orthonormalize_rows(rows)[0])


def _build_sum_coded_rows(design: Design, source: Source) -> FloatArray:
    """Return the columns of `source` as combinations of raw terms, averaged equally over other categories' levels."""
    level_counts = {
        key: len(encoder.variable.levels)
        for key, encoder in design.encoders.items()
        if isinstance(encoder, CategoryEncoder)
    }
    rows = np.zeros((len(source.indices), len(design.terms)))
    for row, index in zip(rows, source.indices, strict=True):
        parts = set(design.terms[index].parts)
        for j, term in enumerate(design.terms):
            other_keys = [key for key, _ in set(term.parts) - parts]
            if parts <= set(term.parts) and all(key in level_counts for key in other_keys):
                row[j] = 1 / math.prod(level_counts[key] for key in other_keys)
    if not design.has_intercept and any(len(source.indices) == level_counts.get(key) for key in source.keys):
        # A category that replaces the intercept has the means of its levels as coefficients.
        for j, term in enumerate(design.terms):
            keys = [key for key, _ in term.parts]
            if len(source.keys) == 1 and source.keys.isdisjoint(keys) and all(key in level_counts for key in keys):
                rows[:, j] = 1 / math.prod(level_counts[key] for key in keys)
    return rows
